"""Builds programs, and keeps their binaries in the user's cache folder."""

import contextlib
import hashlib
import os
import threading
import uuid
import warnings
from collections import OrderedDict
from collections.abc import Sequence

import pyopencl as cl

from clarinet import settings
from clarinet.backend.cl.hardware import Hardware
from clarinet.backend.cl.kernels.custom import blaming_users_code
from clarinet.backend.cl.kernels.launch import Launch, program

MAX_KERNELS = 8192
_DIGEST_BYTES = 32

_filtering = threading.Lock()  # The filters of warnings are shared by all threads.


class Programs:
    def __init__(self, context: cl.Context) -> None:
        self.context = context
        (self.device,) = context.devices
        platform = self.device.platform
        self._options = ["-w"]
        if "cl_nv_compiler_options" in self.device.extensions:
            self._options.append("-cl-nv-maxrregcount=128")  # Or else a core often holds only one group.
        self._identity = "\n".join([platform.version, self.device.name, self.device.driver_version, *self._options])
        # PoCL compiles a kernel at its first launch, into a cache of its own. Asking for a binary compiles it twice.
        self._use_disk = platform.name != "Portable Computing Language"
        self._built: OrderedDict[tuple[str, bool], cl.Program] = OrderedDict()

    def kernels(self, launches: Sequence[Launch], hardware: Hardware, wide: bool) -> list[cl.Kernel]:
        """A new kernel object for each launch. Those not built before are built as one program, which is quicker."""
        if missing := [launch for launch in launches if (launch.name, wide) not in self._built]:
            built = self._build(program(missing, hardware, wide), hardware)
            self._built.update({(launch.name, wide): built for launch in missing})
        kernels = [cl.Kernel(self._built[launch.name, wide], launch.name) for launch in launches]
        while len(self._built) > MAX_KERNELS:
            self._built.popitem(last=False)
        return kernels

    def _build(self, source: str, hardware: Hardware) -> cl.Program:
        key = hashlib.sha256(f"{self._identity}\n{hardware.width}\n{source}".encode()).hexdigest()
        path = settings.cache_folder() / "programs" / key
        with _filtering, warnings.catch_warnings(action="ignore", category=cl.CompilerWarning):
            # A cache that is missing, corrupt or read-only costs only time.
            with contextlib.suppress(OSError, cl.Error):
                entry = path.read_bytes()
                if hashlib.sha256(entry[_DIGEST_BYTES:]).digest() == entry[:_DIGEST_BYTES]:
                    return cl.Program(self.context, [self.device], [entry[_DIGEST_BYTES:]]).build(self._options)
            with blaming_users_code(source, cl.Error):
                built = cl.Program(self.context, source).build(self._options, cache_dir=False)
        if self._use_disk:
            (binary,) = built.binaries
            with contextlib.suppress(OSError):
                path.parent.mkdir(parents=True, exist_ok=True)
                partial = path.with_suffix(f".{uuid.uuid4().hex}")
                partial.write_bytes(hashlib.sha256(binary).digest() + binary)
                os.replace(partial, path)
        return built
