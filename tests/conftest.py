import os

import pytest

import clarinet
from tests import targets

os.environ["KERAS_BACKEND"] = "jax"
os.environ["JAX_PLATFORMS"] = "cpu"
# Results are compared to float32's rounding. The kernel tests turn tensor cores on for themselves.
os.environ.setdefault("CLARINET_MATMUL_PRECISION", "float32")


@pytest.fixture(autouse=True)
def seeded():
    clarinet.core.set_random_seed(0)


@pytest.fixture(params=["numpy", "opencl"])
def backend(request):
    """Runs a test on each backend."""
    with targets.use(request.param):
        yield request.param


@pytest.fixture
def reference():
    """Runs a test on NumPy alone, for logic that no kernel takes part in."""
    with targets.use("numpy"):
        yield


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs all that the tests need, so nothing may skip there."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
    return report
