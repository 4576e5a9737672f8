import pytest

pytest.register_assert_rewrite("harness")

from harness import Daemon  # noqa: E402


@pytest.fixture(scope="module")
def daemon():
    """For tests that do not care what is in the cache. Its connection idles during the others."""
    with Daemon("--timeout-seconds", 3600) as running:
        yield running
