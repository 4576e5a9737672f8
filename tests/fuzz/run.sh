#!/usr/bin/env bash
# Builds the libFuzzer targets and runs them, one on each core. The arguments go to libFuzzer:
#
#     tests/fuzz/run.sh -max_total_time=600
#     TARGETS=requests tests/fuzz/run.sh -seed=1 -runs=10000
#
# An input that fails is saved in build/fuzz. To see it fail again: build/fuzz/bin/fuzz_TARGET FILE
set -euo pipefail
cd "$(dirname "$0")/../.."
# shellcheck source=deploy/packages.sh
source deploy/packages.sh

install_packages "${BUILD_PACKAGES[@]}" clang libclang-rt-dev python3
build=build/fuzz
cmake -S . -B $build -G Ninja --log-level=WARNING -DCMAKE_C_COMPILER=clang -DTILINGD_FUZZ=ON \
    -DTILINGD_SANITIZE=ON -DTILINGD_WERROR=ON -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS=-O1 >/dev/null
cmake --build $build

# Inputs left by an earlier run would send the same seed another way.
rm -rf $build/corpus
PYTHONPATH=tests/e2e python3 tests/fuzz/seeds.py $build/corpus

fuzz() {
    local target=$1 log=$build/$1.log
    shift
    if ! "$build/bin/fuzz_$target" -dict=tests/fuzz/json.dict -max_len=4096 -timeout=10 -reload=0 \
        -artifact_prefix="$build/$target-" "$@" "$build/corpus/$target" 2>"$log"; then
        tail -n 60 "$log"
        return 1
    fi
    sed -En "s/^Done/$target: &/p" "$log"
    if grep -E '^reached: (0 |.*, never )' "$log"; then
        echo "An operator or a strategy was never planned." >&2
        return 1
    fi
}
export -f fuzz
export build
tr ' ' '\n' <<<"${TARGETS:-requests logs configs profiles bodies dumps headers}" |
    xargs -P "$(nproc)" -I TARGET bash -c 'fuzz "$@"' fuzz TARGET "$@"
