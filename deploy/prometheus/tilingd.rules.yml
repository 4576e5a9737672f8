groups:
  - name: tilingd
    rules:
      - alert: TilingdDown
        expr: up{job="tilingd"} == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} does not answer, or refuses Prometheus's token."

      # A replica that drains gives 503 on /healthz, which is no overload.
      - alert: TilingdOverloaded
        expr: >
          sum by (instance) (rate(tilingd_requests_total{status="503", route!="/healthz"}[5m]))
          / sum by (instance) (rate(tilingd_requests_total{route!="/healthz"}[5m])) > 0.01
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} turns requests away. Add a replica, or raise its limits."

      - alert: TilingdSlow
        expr: >
          histogram_quantile(0.99, sum by (instance, le)
          (rate(tilingd_request_duration_seconds_bucket{route="/v1/tile"}[5m]))) > 0.025
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} takes over 25 ms for one tiling in a hundred."

      - alert: TilingdVersionsDiffer
        expr: count(count by (version) (tilingd_build_info)) > 1
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "The replicas have different versions, so their answers may differ."
