#!/usr/bin/env bash
# Builds the daemon for aarch64 as a release, with Debian's cross compiler, and replays the vectors
# against it under qemu-user. There, char is unsigned and the optimiser may fuse a multiplication
# with an addition. This is not part of tests/run.sh, because of all that it downloads.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=deploy/packages.sh
source deploy/packages.sh

build=$PWD/build/aarch64
sysroot=$build/sysroot
mapfile -t libraries < <(printf '%s\n' "${BUILD_PACKAGES[@]}" | grep '^lib' | grep -v '^libcurl')

# An apt with a state of its own, so that this machine need not know the architecture.
apt_for_arm64() {
    apt-get -qq -y -o APT::Architecture=arm64 -o APT::Architectures=arm64 \
        -o APT::Sandbox::User="$(id -un)" -o Dir::State="$build/apt" -o Dir::Cache="$build/apt" \
        -o Dir::State::status=/dev/null -o Debug::NoLocking=true "$@"
}

unpack_libraries() {
    local package
    mkdir -p "$build"/apt/{lists,archives}/partial
    apt_for_arm64 update
    apt_for_arm64 install --download-only --no-install-recommends "${libraries[@]}"
    for package in "$build"/apt/archives/*.deb; do
        dpkg-deb --extract "$package" "$sysroot"
    done
    echo "${libraries[*]}" >"$sysroot/unpacked"
}

install_packages cmake ninja-build pkgconf gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user \
    python3-pytest
grep -qsxF "${libraries[*]}" "$sysroot/unpacked" || unpack_libraries

export PKG_CONFIG_SYSROOT_DIR=$sysroot PKG_CONFIG_LIBDIR=$sysroot/usr/lib/aarch64-linux-gnu/pkgconfig
# The cross compiler brings an older glibc, whose headers would come first and not fit the others.
cmake -S . -B "$build/cross" -G Ninja --log-level=WARNING -DTILINGD_WERROR=ON \
    -DCMAKE_BUILD_TYPE=Release -DTILINGD_CLIENTS=OFF \
    -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_SYSROOT="$sysroot" \
    -DCMAKE_C_FLAGS="-isystem $sysroot/usr/include/aarch64-linux-gnu -isystem $sysroot/usr/include" \
    -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc >/dev/null
cmake --build "$build/cross" --target tilingd

mkdir -p "$build/bin"
printf '#!/usr/bin/env bash\nexec qemu-aarch64 -L %q %q "$@"\n' "$sysroot" "$build/cross/bin/tilingd" \
    >"$build/bin/tilingd"
chmod +x "$build/bin/tilingd"
TILINGD_BUILD=$build /usr/bin/python3 -m pytest -q tests/e2e/test_vectors.py
