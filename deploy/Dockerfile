# From the project's root:  docker build -f deploy/Dockerfile -t tilingd .
FROM debian:12-slim AS build
COPY . /source
RUN /source/deploy/deb.sh /packages

FROM debian:12-slim
COPY --from=build /packages /packages
RUN apt-get update && apt-get install -y --no-install-recommends /packages/*.deb \
    && rm -rf /var/lib/apt/lists/*
USER 65534:65534
EXPOSE 8470
ENTRYPOINT ["tilingd", "--listen", "0.0.0.0:8470"]
CMD ["--token-file", "/run/secrets/tilingd_token"]
