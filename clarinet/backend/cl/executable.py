"""Binds a plan's launches to memory once, and replays them."""

from collections.abc import Sequence

import numpy as np
import pyopencl as cl

from clarinet.backend.cl import profiler
from clarinet.backend.cl.kernels.launch import Address, Launch, Routine, assemble
from clarinet.backend.cl.memory import Allocation, DeviceArray, Memory
from clarinet.backend.cl.plan import Plan
from clarinet.backend.cl.plan.memory import bytes_of
from clarinet.backend.cl.programs import Programs
from clarinet.backend.cl.queue import FaultWord, Queue
from clarinet.backend.interface import Executable, Watch

TABLE, TIMES, FIRST_BUFFER = range(3)  # A kernel's parameters.
RESIDENT_STEPS = 256  # The most steps that one launch runs.
MAX_BINDINGS = 8


class Binding:
    """The kernels of a plan, for one layout of its inputs in buffers.

    Buffers are numbered: those of the inputs, then the outputs, the arenas, and last the fault word.
    """

    def __init__(self, plan: Plan, layout: Sequence[Address], queue: Queue, programs: Programs) -> None:
        addresses = dict(zip(plan.inputs, layout, strict=True))
        count = max((buffer for buffer, _ in layout), default=-1) + 1
        addresses |= {node: (count + number, 0) for number, node in enumerate(plan.outputs)}
        count += len(plan.outputs)
        addresses |= {node: (count + arena, offset) for node, (arena, offset) in plan.places.items()}

        def within_limit(routines: Sequence[Routine]) -> list[Sequence[Routine]]:
            buffers = {addresses[node][0] for routine in routines for node in routine.buffers}
            if len(buffers) <= plan.hardware.pointers or len(routines) == 1:
                return [routines]
            return within_limit(routines[: len(routines) // 2]) + within_limit(routines[len(routines) // 2 :])

        self.launches: list[Launch] = [
            assemble(part, plan.hardware, plan.resident, addresses.__getitem__, queue.fault_code)
            for routines in plan.launches
            for part in within_limit(routines)
        ]
        self.kernels = programs.kernels(self.launches, plan.hardware, plan.wide)
        sizes = [launch.groups * plan.hardware.threads for launch in self.launches]
        self.enqueue = queue.launcher(self.kernels, sizes, plan.hardware.threads)
        self.users: list[list[tuple[cl.Kernel, int]]] = [[] for _ in range(count + len(plan.arenas) + 1)]
        self.bound = [-1] * len(self.users)
        flags = cl.mem_flags.READ_ONLY | cl.mem_flags.COPY_HOST_PTR
        self.tables = [cl.Buffer(programs.context, flags, hostbuf=np.array(x.table, "int64")) for x in self.launches]
        for launch, kernel, table in zip(self.launches, self.kernels, self.tables, strict=True):
            kernel.set_arg(TABLE, table)
            kernel.set_arg(TIMES, np.int32(1))
            for position, buffer in enumerate(launch.slots, FIRST_BUFFER):
                self.users[buffer].append((kernel, position))

    def bind(self, allocations: Sequence[Allocation]) -> None:
        for number, allocation in enumerate(allocations):
            if self.bound[number] != allocation.serial:
                for kernel, position in self.users[number]:
                    kernel.set_arg(position, allocation.buffer)
                self.bound[number] = allocation.serial


class Replay(Executable):
    def __init__(self, plan: Plan, queue: Queue, memory: Memory, programs: Programs) -> None:
        self.plan, self.queue, self.memory, self.programs = plan, queue, memory, programs
        self.checks = any(routine.checks for launch in plan.launches for routine in launch)
        self.work = sum(routine.work for launch in plan.launches for routine in launch)
        self._bindings: dict[tuple[Address, ...], Binding] = {}
        self._own_word = FaultWord(queue, memory)

    def run(self, inputs: Sequence[DeviceArray], watch: Watch | None = None, times: int = 1) -> list[DeviceArray]:
        numbers: dict[Allocation, int] = {}
        layout = tuple([(numbers.setdefault(x.allocation, len(numbers)), x.offset) for x in inputs])
        word = watch or self._own_word
        assert isinstance(word, FaultWord)
        with self.queue:
            binding = self._bindings.get(layout) or self._bind(layout)
            outputs = [self.memory.allocate(bytes_of(node)) for node in self.plan.outputs]
            binding.bind([*numbers, *outputs, *self.memory.arenas(self.plan.arenas), word.allocation])
            word.unread |= self.checks
            try:
                self._enqueue(binding, times)
                if watch is None:
                    word.check()
            except BaseException:
                self._own_word.clear()
                raise
        return [DeviceArray(x, 0, node.shape, node.dtype) for x, node in zip(outputs, self.plan.outputs, strict=True)]

    def _bind(self, layout: tuple[Address, ...]) -> Binding:
        if len(self._bindings) >= MAX_BINDINGS:
            del self._bindings[next(iter(self._bindings))]
        binding = self._bindings[layout] = Binding(self.plan, layout, self.queue, self.programs)
        return binding

    def _enqueue(self, binding: Binding, times: int) -> None:
        if profile := profiler.active():
            for _ in range(times):
                for launch, kernel in zip(binding.launches, binding.kernels, strict=True):
                    profile.time(self.queue, self.plan, launch, kernel)
        elif self.plan.resident and len(binding.kernels) == 1 and times > 1:
            (kernel,) = binding.kernels
            try:
                for done in range(0, times, RESIDENT_STEPS):
                    steps = min(times - done, RESIDENT_STEPS)
                    kernel.set_arg(TIMES, np.int32(steps))
                    binding.enqueue(self.work * steps)
            finally:
                kernel.set_arg(TIMES, np.int32(1))
        elif binding.kernels:
            for _ in range(times):
                binding.enqueue(self.work)
