#!/usr/bin/env bash
# Installs what is missing, then runs the linters and all tests. Name stages to run only those.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=deploy/packages.sh
source deploy/packages.sh

STAGES=(lint release sanitize threads fuzz browser)
TEST_PACKAGES=(clang-format clang-tidy dpkg-dev file flake8 g++ git groff-base libcriterion-dev
    mypy openssl python3 python3-jsonschema python3-pytest python3-pytest-xdist shellcheck)
TEST_PACKAGES+=(python3-build python3-numpy python3-onnx python3-pip python3-setuptools
    python3-setuptools-whl python3-venv python3-wheel python3-wheel-whl) # for the Python client
PYTHON=/usr/bin/python3 # the one that Debian's packages are for

# Criterion exits with 0 after a sanitizer's report unless the test aborts.
export ASAN_OPTIONS=abort_on_error=1 UBSAN_OPTIONS=abort_on_error=1:print_stacktrace=1

sources() {
    git ls-files -z --cached --others --exclude-standard "$@"
}

# A node or an npm from elsewhere is kept: Debian's would replace it, or conflict with it.
install_node_modules() {
    command -v node >/dev/null || install_packages nodejs
    command -v npm >/dev/null || install_packages npm
    [[ tests/browser/node_modules/.package-lock.json -nt tests/browser/package-lock.json ]] ||
        npm ci --prefix tests/browser --ignore-scripts --no-audit --no-fund --loglevel=error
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
    TILINGD_BUILD=$build "$PYTHON" -m pytest -q -n auto --dist loadfile tests/e2e "$@"
}

stage_lint() {
    configure lint -DCMAKE_BUILD_TYPE=Debug
    sources '*.c' '*.h' | xargs -0 clang-format --dry-run --Werror
    sources {core,proto,server,clients}/'*.[ch]' | xargs -0 "$PYTHON" tests/lint/includes.py
    sources '*.c' | xargs -0 -n 8 -P "$(nproc)" clang-tidy -p build/test-lint --quiet 2>&1 |
        { grep -v 'warnings\? generated\.$' || true; }
    sources '*.sh' .ci/run deploy/package/{postinst,prerm} | xargs -0 shellcheck --external-sources
    sources '*.py' | xargs -0 "$PYTHON" -m flake8
    "$PYTHON" -m mypy clients/python/tilingd
    install_node_modules
    local tools=tests/browser/node_modules/.bin
    sources '*.js' | xargs -0 "$tools/eslint" --config tests/browser/eslint.config.js
    "$tools/tsc" --project tests/browser
}

stage_release() {
    unpack_packages build/tools haproxy prometheus systemd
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

stage_browser() {
    command -v chromium >/dev/null || install_packages chromium
    install_node_modules
    unpack_packages build/tools haproxy
    configure release
    cmake --build build/test-release --target tilingd
    TILINGD_BUILD=build/test-release node --test --test-concurrency=2 --test-reporter=spec \
        tests/browser/*.test.js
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
