"""What a backend provides."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from clarinet.graph import Graph

Array = Any  # A backend's own handle to memory.


class NoDeviceError(RuntimeError):
    """The device that was asked for is not there, or does not work."""


class Watch:
    """Holds the first fault of the runs that it was passed to. Those from the faulty run on change nothing."""

    def __init__(self) -> None:
        self.error: Exception | None = None

    def check(self) -> None:
        """Waits for those runs and raises their fault, if there was one."""
        if self.error:
            raise self.error


class Executable(ABC):
    """A compiled graph."""

    @abstractmethod
    def run(self, inputs: Sequence[Array], watch: Watch | None = None, times: int = 1) -> list[Array]:
        """Runs the graph `times` times, updating inputs in place, and returns the last outputs in new arrays.

        It may return before the work is done. A fault goes to `watch`; without one, it is raised here.
        """


class Backend(ABC):
    name: str
    device_name = "cpu:0"
    # The bytes of one array that a data set may take, to stay on the device for the whole of a `fit`.
    resident_bytes = 1 << 30

    @abstractmethod
    def upload(self, values: Sequence[NDArray[Any]]) -> list[Array]:
        """Copies of `values` on the device. Arrays that are uploaded together may share an allocation."""

    @abstractmethod
    def download(self, array: Array) -> NDArray[Any]:
        """A copy of `array` on the host, once the work before this call is done."""

    @abstractmethod
    def write(self, array: Array, value: NDArray[Any]) -> None:
        """Overwrites `array`, after the work before this call."""

    @abstractmethod
    def copy(self, array: Array) -> Array: ...

    @abstractmethod
    def compile(self, graph: Graph) -> Executable: ...

    def watch(self) -> Watch:
        return Watch()

    def devices(self) -> list[str]:
        """The names of the devices that this kind of backend can use."""
        return [self.device_name]

    def on(self, device: str) -> "Backend":
        """The backend of this kind for `device`."""
        if device not in (self.device_name, self.device_name.partition(":")[0]):
            raise NoDeviceError(f"The {self.name} backend has only the device {self.device_name}, but got {device!r}.")
        return self
