"""The OpenCL backend."""

from clarinet.backend.cl.selection import open_backend
