import pytest

from tests.backend import forms


@pytest.fixture(params=forms.TESTED)
def form(request):
    """An OpenCL backend, for each form of the kernels under test."""
    return forms.backend_for(request.param)
