#!/usr/bin/env bash
# deb.sh [DIR]: builds the Debian package, with Debian's hardening flags, into DIR or else here.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck source=deploy/packages.sh
source "$root/deploy/packages.sh"

install_packages "${BUILD_PACKAGES[@]}" dpkg-dev file
build=$(mktemp -d)
trap 'rm -rf "$build"' EXIT
export DEB_BUILD_MAINT_OPTIONS=hardening=+all
CFLAGS="$(dpkg-buildflags --get CPPFLAGS) $(dpkg-buildflags --get CFLAGS)" \
LDFLAGS=$(dpkg-buildflags --get LDFLAGS) \
    cmake -S "$root" -B "$build" -G Ninja --log-level=WARNING -DCMAKE_INSTALL_PREFIX=/usr >/dev/null
cmake --build "$build" --target package >&2
install -v -D -m 644 -t "${1:-.}" "$build"/*.deb
