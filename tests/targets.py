"""The places where a test can run."""

from contextlib import contextmanager

from clarinet import config, settings


@contextmanager
def use(backend):
    before = settings.chosen.get("backend")
    config.set_backend(backend)
    try:
        yield
    finally:
        config.set_backend(before)
