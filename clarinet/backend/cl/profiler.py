"""Times each kernel on the device."""

import re
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Self

import pyopencl as cl

from clarinet.backend.cl.kernels.launch import Launch, program
from clarinet.backend.cl.plan import Plan
from clarinet.backend.cl.queue import Queue

_active: ContextVar["Profile | None"] = ContextVar("profile", default=None)
active = _active.get


@dataclass
class KernelTime:
    """One launch of a step. `flops` counts the products of contractions, and `bytes` each buffer once."""

    name: str
    layers: list[str]
    flops: int
    bytes: int
    _plan: Plan = field(repr=False)
    _launch: Launch = field(repr=False)
    calls: int = 0
    seconds: float = 0.0

    @property
    def source(self) -> str:
        """The OpenCL C of this kernel, as a whole program."""
        lines, depth = [], 0
        text = program([self._launch], self._plan.hardware, self._plan.wide)
        for line in re.sub(r"\n{3,}", "\n\n", text).splitlines():
            lines.append("    " * (depth - line.startswith("}")) + line)
            depth += line.count("{") - line.count("}")
        return "\n".join(lines)

    def __str__(self) -> str:
        per_second = self.calls / max(self.seconds, 1e-9) / 1e9
        rate = f"{self.flops * per_second:.1f} GFLOP/s" if self.flops else f"{self.bytes * per_second:.1f} GB/s"
        layers = ", ".join(self.layers[:3]) + (", ..." if len(self.layers) > 3 else "")
        return f"{1e6 * self.seconds / self.calls:10.1f} {self.calls:6} {rate:>17}  {self.name:36} {layers}"


class Profile:
    """Inside `with Profile() as profile:`, each kernel runs alone and is timed. `print(profile)` shows them."""

    def __init__(self) -> None:
        self._times: dict[int, KernelTime] = {}
        self._timers: dict[Queue, cl.CommandQueue] = {}

    def __enter__(self) -> Self:
        self._token = _active.set(self)
        return self

    def __exit__(self, *error: object) -> None:
        _active.reset(self._token)

    @property
    def kernels(self) -> list[KernelTime]:
        """In the order of their first launch."""
        return list(self._times.values())

    def time(self, queue: Queue, plan: Plan, launch: Launch, kernel: cl.Kernel) -> None:
        queue.commands.finish()
        if queue not in self._timers:
            timed = cl.command_queue_properties.PROFILING_ENABLE
            self._timers[queue] = cl.CommandQueue(queue.commands.context, properties=timed)
        threads = plan.hardware.threads
        event = cl.enqueue_nd_range_kernel(self._timers[queue], kernel, (launch.groups * threads,), (threads,))
        event.wait()
        if id(launch) not in self._times:
            routines = launch.routines
            names = [routine.name for routine in routines]
            name = " + ".join(x if names.count(x) == 1 else f"{names.count(x)} {x}" for x in dict.fromkeys(names))
            layers = list(dict.fromkeys(layer for routine in routines for layer in routine.layers))
            flops, size = sum(x.flops for x in routines), sum(x.bytes for x in routines)
            self._times[id(launch)] = KernelTime(name, layers, flops, size, plan, launch)
        entry = self._times[id(launch)]
        entry.calls += 1
        entry.seconds += 1e-9 * (event.profile.end - event.profile.start)

    def __str__(self) -> str:
        total = sum(kernel.seconds for kernel in self.kernels)
        heading = f"{'µs a call':>10} {'calls':>6} {'rate':>17}  {'kernel':36} layers"
        return "\n".join([heading, *map(str, self.kernels), f"{1e3 * total:.3f} ms in all"])
