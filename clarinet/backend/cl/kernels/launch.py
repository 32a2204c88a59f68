"""A launch: a list of bodies in one kernel, and the table of their arguments."""

import hashlib
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from clarinet.backend.cl.hardware import Hardware
from clarinet.backend.cl.kernels import scalars
from clarinet.backend.cl.kernels.body import Code, render
from clarinet.backend.cl.kernels.emitter import Check
from clarinet.graph import Node, dtypes

Address = tuple[int, int]  # A buffer's number, and an offset in bytes.
WORK_PER_BYTE = 8  # Operations that take as long as moving a byte.
FAULT_WORD = -1  # The last buffer.


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


@dataclass
class Routine:
    """A body that is ready to be called."""

    name: str
    code: Code
    tiles: int
    local_bytes: int
    flops: int
    layers: list[str]
    commits: bool

    @cached_property
    def checks(self) -> bool:
        return any(isinstance(x, Check) for x in self.code.arguments.values())

    @property
    def watches(self) -> bool:
        """Whether it takes the fault word. Each buffer that a kernel takes adds to the cost of its launch."""
        return self.commits or self.checks

    @cached_property
    def buffers(self) -> list[Node]:
        return [x for x in self.code.arguments.values() if isinstance(x, Node)]

    @cached_property
    def bytes(self) -> int:
        """The traffic, if each buffer is passed over once."""
        return sum(x.size * dtypes.itemsize(x.dtype) for x in self.buffers)

    @property
    def work(self) -> int:
        return self.flops + WORK_PER_BYTE * self.bytes

    @cached_property
    def function(self) -> tuple[str, str]:
        """Its name and its C."""
        parameters = ["const index_t tile", "local float4 *scratch"] + ["global volatile int *fault"] * self.watches
        for name, argument in self.code.arguments.items():
            if isinstance(argument, Node):
                constant = "" if argument in self.code.written else "const "
                parameters.append(f"global {constant}{scalars.STORED[argument.dtype]} *restrict {name}")
            else:
                kind = "int32" if isinstance(argument, Check) else argument[1]
                parameters.append(f"const {scalars.HELD.get(kind, 'index_t')} {name}")
        text = f"({', '.join(parameters)})\n{{\n{self.code.text}}}\n"
        name = f"{self.name}_{_digest(text)}"
        return name, f"WIDE_VECTORS void {name}{text}"


@dataclass
class Launch:
    """A kernel with everything but its buffers: it takes those that `slots` numbers."""

    name: str
    source: str
    functions: dict[str, str]
    groups: int
    slots: list[int]
    table: list[int]
    routines: Sequence[Routine]


def assemble(
    routines: Sequence[Routine],
    hardware: Hardware,
    resident: bool,
    address: Callable[[Node], Address],
    fault_code: Callable[[Check], int],
) -> Launch:
    slots: dict[int, int] = {}
    calls: dict[str, int] = {}
    header: list[int] = []
    values: list[int] = []
    tiles = 0
    for routine in routines:
        arguments, first = ["tile", "scratch"], len(values)
        if routine.watches:
            arguments.append(f"(global volatile int *)memory{slots.setdefault(FAULT_WORD, len(slots))}")
        for argument in routine.code.arguments.values():
            cell = f"arguments[{len(values) - first}]"
            if isinstance(argument, Node):
                buffer, value = address(argument)
                slot = slots.setdefault(buffer, len(slots))
                cell = f"(global {scalars.STORED[argument.dtype]} *)(memory{slot} + {cell})"
            elif isinstance(argument, Check):
                value = fault_code(argument)
            else:
                value, cell = _packed(*argument, cell)
            values.append(value)
            arguments.append(cell)
        call = calls.setdefault(f"{routine.function[0]}({', '.join(arguments)})", len(calls))
        tiles += routine.tiles
        header += [tiles, call, 3 * len(routines) + first]
    source = render(
        "launch.cl",
        hardware=hardware,
        name="KERNEL_NAME",
        slots=len(slots),
        calls=list(calls),
        order=header[1::3],
        resident=resident,
        local_bytes=max(routine.local_bytes for routine in routines),
    )
    name = f"{'step' if resident else routines[0].name}_launch_{_digest(source)}"
    functions = dict(routine.function for routine in routines)
    groups = 1 if resident else tiles
    return Launch(name, source.replace("KERNEL_NAME", name), functions, groups, list(slots), header + values, routines)


def _packed(number: float, dtype: str, cell: str) -> tuple[int, str]:
    """A number as an entry of the table, and the C that reads it from `cell`."""
    if dtype == "float64":
        return struct.unpack("q", struct.pack("d", number))[0], f"as_double({cell})"
    if dtype in dtypes.FLOATS:
        rounded = dtypes.NUMPY[dtype].type(number).astype("float32")
        return int(rounded.view("int32")), f"as_float((int){cell})"
    return (int(number) + 2**63) % 2**64 - 2**63, cell


def program(launches: Sequence[Launch], hardware: Hardware, wide: bool) -> str:
    """The source of these launches. `wide` asks for 64-bit indices."""
    functions = "\n".join({name: text for launch in launches for name, text in launch.functions.items()}.values())
    prelude = render("prelude.cl", hardware=hardware, wide=wide, halves="_half" in functions)
    return "\n".join([prelude, functions, *{launch.name: launch.source for launch in launches}.values()])
