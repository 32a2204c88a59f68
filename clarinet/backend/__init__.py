"""Where graphs run: the interface that a backend fills, and the registry that picks one."""

from clarinet.backend.interface import Backend, Executable, Watch
