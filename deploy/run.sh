#!/usr/bin/env bash
# Installs what is missing, builds tilingd and starts it. The arguments go to tilingd; try --help.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck source=deploy/packages.sh
source "$root/deploy/packages.sh"

install_build_packages
build=$root/build/release
cmake -S "$root" -B "$build" -G Ninja --log-level=WARNING >/dev/null
cmake --build "$build" >&2
exec "$build/bin/tilingd" --show-curl "$@"
