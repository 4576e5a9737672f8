#!/usr/bin/env bash
# elsewhere.sh [older|newer]...: builds and tests tilingd against other versions of its libraries,
# each set in a Debian root of its own under build/elsewhere. It needs root, and micromamba for
# "older". It is not part of tests/run.sh, because of all that it downloads.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=deploy/packages.sh
source deploy/packages.sh

declare -A RELEASES=([older]=bullseye [newer]=trixie)
# Debian 11 has GCC 10, but its own versions of these are below our floors.
OLDER_LIBRARIES=(libcurl=7.79 libuv=1.42 'libmicrohttpd<1')
OLDER_TOOLS=(cmake=3.22 python=3.10 pytest)
# The end-to-end tests of the code that calls the libraries.
LIBRARY_TESTS=(tests/e2e/test_{access,awkward_peers,c_client,limits,profile,requests,startup}.py)

debian_mirror() {
    refresh_package_lists
    # shellcheck disable=SC2016 # apt expands this
    apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p
}

# inside COMMAND...: runs it in $root. The mounts end with it, so a root is always safe to delete.
inside() {
    # shellcheck disable=SC2016 # the inner shell expands these
    unshare --mount sh -ec 'for each in dev proc sys; do mount --rbind /$each "$0/$each"; done
        exec chroot "$0" "$@"' "$root" \
        env --chdir=/source LC_ALL=C.UTF-8 PATH=/opt/tools/bin:/usr/sbin:/usr/bin:/sbin:/bin \
        PKG_CONFIG_PATH=/opt/libraries/lib/pkgconfig "$@"
}

install_inside() {
    inside bash -ec 'source deploy/packages.sh; install_packages "$@"' bash "$@"
}

install_from_conda_forge() {
    local prefix=$1
    shift
    micromamba create --quiet --yes --override-channels --channel conda-forge \
        --prefix "$root$prefix" --relocate-prefix "$prefix" "$@"
}

prepare_older() {
    install_inside gcc libc6-dev ninja-build pkgconf libcjson-dev libcsv-dev libinih-dev \
        libxxhash-dev curl libcriterion-dev openssl
    [[ -d $root/opt/tools ]] || install_from_conda_forge /opt/tools "${OLDER_TOOLS[@]}"
    [[ -d $root/opt/libraries ]] || install_from_conda_forge /opt/libraries "${OLDER_LIBRARIES[@]}"
}

prepare_newer() {
    install_inside "${BUILD_PACKAGES[@]}" libcriterion-dev openssl python3-pytest
}

copy_sources() {
    rm -rf "$root/source"
    mkdir "$root/source"
    git ls-files -z --cached --others --exclude-standard | tar --null -T - -c |
        tar -C "$root/source" -x
}

print_versions() {
    local library
    echo "GCC $(inside gcc -dumpfullversion), $(inside cmake --version | sed -n 1p)"
    for library in libcjson libcurl libmicrohttpd libuv libxxhash; do
        echo "$library $(inside pkg-config --modversion "$library")"
    done
}

build_and_test() {
    inside cmake -S . -B /build -G Ninja --log-level=WARNING -DBUILD_TESTING=ON \
        -DTILINGD_WERROR=ON -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS_DEBUG=-O0 >/dev/null
    inside cmake --build /build -- -k 0
    inside ctest --test-dir /build --output-on-failure --no-tests=error
    inside env TILINGD_BUILD=/build python3 -m pytest -q --tb=short "${LIBRARY_TESTS[@]}"
}

(($# > 0)) || set -- older newer
for name; do
    if [[ ! -v RELEASES[$name] || $EUID -ne 0 ]]; then
        echo "Usage, as root: $0 [older|newer]..." >&2
        exit 2
    fi
done
install_packages debootstrap git
for name; do
    echo "== $name (at ${SECONDS}s)"
    root=$PWD/build/elsewhere/${RELEASES[$name]}
    # debootstrap removes its own directory once it has finished.
    [[ -d $root && ! -d $root/debootstrap ]] ||
        unshare --mount debootstrap --variant=minbase "${RELEASES[$name]}" "$root" "$(debian_mirror)"
    echo "127.0.0.1 localhost" >"$root/etc/hosts"
    copy_sources
    "prepare_$name"
    print_versions
    build_and_test
done
echo "== all passed in ${SECONDS}s"
