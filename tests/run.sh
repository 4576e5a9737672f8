#!/usr/bin/env bash
# Installs what is missing, then runs the linters and all tests. Name stages to run only those.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=deploy/packages.sh
source deploy/packages.sh

STAGES=(lint release sanitize threads fuzz)
TEST_PACKAGES=(clang-format clang-tidy dpkg-dev file flake8 git groff-base libcriterion-dev mypy
    openssl python3 python3-jsonschema python3-pytest shellcheck)
TEST_PACKAGES+=(python3-build python3-numpy python3-onnx python3-pip python3-setuptools
    python3-setuptools-whl python3-venv python3-wheel python3-wheel-whl) # for the Python client
PYTHON=/usr/bin/python3 # the one that Debian's packages are for

# Criterion exits with 0 after a sanitizer's report unless the test aborts.
export ASAN_OPTIONS=abort_on_error=1 UBSAN_OPTIONS=abort_on_error=1:print_stacktrace=1

sources() {
    git ls-files -z --cached --others --exclude-standard "$@"
}

configure() {
    local name=$1
    shift
    cmake -S . -B "build/test-$name" -G Ninja --log-level=WARNING -DBUILD_TESTING=ON \
        -DTILINGD_WERROR=ON "$@" >/dev/null
}

build_and_test() {
    local build=build/test-$1
    shift
    cmake --build "$build"
    ctest --test-dir "$build" --output-on-failure --no-tests=error
    TILINGD_BUILD=$build "$PYTHON" -m pytest -q tests/e2e "$@"
}

stage_lint() {
    configure lint -DCMAKE_BUILD_TYPE=Debug
    sources '*.c' '*.h' | xargs -0 clang-format --dry-run --Werror
    sources '*.c' | xargs -0 -n 8 -P "$(nproc)" clang-tidy -p build/test-lint --quiet 2>&1 |
        { grep -v 'warnings\? generated\.$' || true; }
    sources '*.sh' .ci/run | xargs -0 shellcheck --external-sources
    sources '*.py' | xargs -0 "$PYTHON" -m flake8
    "$PYTHON" -m mypy clients/python/tilingd
}

stage_release() {
    configure release
    build_and_test release
}

stage_sanitize() {
    configure sanitize -DTILINGD_SANITIZE=ON -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS=-Og
    build_and_test sanitize -m "not once"
}

# Criterion does not start under ThreadSanitizer, so this is the daemon alone.
stage_threads() {
    configure threads -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS=-fsanitize=thread
    cmake --build build/test-threads --target tilingd
    TILINGD_BUILD=build/test-threads "$PYTHON" -m pytest -q tests/e2e/test_threads.py
}

stage_fuzz() {
    tests/fuzz/run.sh -seed=1 -runs=15000
}

(($# > 0)) || set -- "${STAGES[@]}"
for stage; do
    if [[ " ${STAGES[*]} " != *" $stage "* ]]; then
        echo "There is no stage \"$stage\"; there are: ${STAGES[*]}" >&2
        exit 2
    fi
done
install_packages "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}"
for stage; do
    echo "== $stage (at ${SECONDS}s)"
    "stage_$stage"
done
echo "== all passed in ${SECONDS}s"
