#!/usr/bin/env bash
# Installs what is missing, builds a release, and runs the benchmarks. Try --help.
set -euo pipefail
cd "$(dirname "$0")/../.."
# shellcheck source=deploy/packages.sh
source deploy/packages.sh

install_packages "${BUILD_PACKAGES[@]}" libcriterion-dev python3 time valgrind wrk
unpack_packages build/tools nginx
cmake -S . -B build/bench -G Ninja --log-level=WARNING -DBUILD_TESTING=ON >/dev/null
cmake --build build/bench --target benchmarks >&2
export TILINGD_BUILD=build/bench PYTHONPATH=tests/e2e:clients/python
exec /usr/bin/python3 tests/bench/bench.py "$@"
