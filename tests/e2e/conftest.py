import pytest

pytest.register_assert_rewrite("harness")

from harness import Daemon  # noqa: E402


@pytest.fixture(scope="module")
def daemon():
    """For tests that do not care what is in the cache."""
    with Daemon() as running:
        yield running
