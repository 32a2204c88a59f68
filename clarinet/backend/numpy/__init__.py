"""The reference backend: it runs each node of the graph with NumPy, unfused."""

from clarinet.backend.numpy.interpreter import NumpyBackend
