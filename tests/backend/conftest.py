import pytest

from tests.backend import forms


@pytest.fixture(params=forms.TESTED)
def form(request, monkeypatch):
    """An OpenCL backend, for each form of the kernels under test."""
    monkeypatch.setenv("CLARINET_MATMUL_PRECISION", "tf32")
    return forms.backend_for(request.param)
