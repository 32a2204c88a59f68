"""Finds the OpenCL devices on this machine, and describes each as Hardware."""

import os
from collections import Counter
from dataclasses import dataclass
from functools import cache
from importlib import metadata

import pyopencl as cl

from clarinet.backend.cl.hardware import Hardware

HOW_TO_GET_A_DRIVER = (
    "Install your GPU's driver, or a CPU runtime: Clarinet's `cpu` extra, or PoCL (`apt install pocl-opencl-icd`)."
)


@dataclass(frozen=True)
class Device:
    name: str  # Such as "gpu:0".
    handle: cl.Device

    @property
    def description(self) -> str:
        return f"{self.handle.name.strip()} ({self.handle.platform.name})"

    def matches(self, request: str) -> bool:
        request = request.lower()
        if request.partition(":")[0] in ("gpu", "cpu"):
            return request in (self.name, self.name.partition(":")[0])
        return request == "auto" or request in self.description.lower()

    def hardware(self) -> Hardware:
        handle = self.handle
        cpu = self.name.startswith("cpu")
        threads = min(handle.max_work_group_size, handle.max_work_item_sizes[0], 256)
        return Hardware(
            threads=1 if cpu else 1 << threads.bit_length() - 1,
            width=min(max(handle.native_vector_width_float, 4), 16) if cpu else 4,
            cores=handle.max_compute_units,
            allocation_bytes=handle.max_mem_alloc_size,
            launch_work=400_000 if cpu else 120_000,
            pointers=handle.max_parameter_size // 8 - 4,
            local_bytes=min(handle.local_mem_size, 32 << 10),
            fp64=bool(handle.double_fp_config),
        )


def _expose_intel_runtime() -> None:
    """The wheel's own ICD file names a path that does not exist, so the loader is told where the library is."""
    try:
        files = metadata.files("intel-opencl-rt") or []
    except metadata.PackageNotFoundError:
        return
    found = [os.path.realpath(file.locate()) for file in files if file.name in ("libintelocl.so", "intelocl64.dll")]
    listed = filter(None, os.environ.get("OCL_ICD_FILENAMES", "").split(os.pathsep))
    os.environ["OCL_ICD_FILENAMES"] = os.pathsep.join(dict.fromkeys([*listed, *found]))


def _rank(handle: cl.Device) -> tuple[bool, ...]:
    """GPUs come first, discrete before integrated. Intel's CPU runtime launches and compiles faster than others."""
    return not handle.type & cl.device_type.GPU, bool(handle.host_unified_memory), "Intel" not in handle.platform.name


@cache
def devices() -> tuple[list[Device], list[str]]:
    """The devices, best first, and what went wrong with platforms that gave none."""
    _expose_intel_runtime()
    try:
        platforms = cl.get_platforms()
    except cl.Error:  # The loader reports a machine without drivers as an error.
        platforms = []
    handles, problems = [], []
    for platform in platforms:
        try:
            handles += platform.get_devices()
        except cl.Error as error:
            problems.append(f"{platform.name}: {error}")
    found, counts = [], Counter[str]()
    for handle in sorted(dict.fromkeys(handles), key=_rank):
        kind = "gpu" if handle.type & cl.device_type.GPU else "cpu"
        found.append(Device(f"{kind}:{counts[kind]}", handle))
        counts[kind] += 1
    return found, problems
