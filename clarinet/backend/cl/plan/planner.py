"""Orders a graph's bodies into launches, and places their values in memory."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from clarinet.backend.cl.hardware import Hardware
from clarinet.backend.cl.kernels.body import Body
from clarinet.backend.cl.kernels.launch import Routine
from clarinet.backend.cl.plan import memory
from clarinet.backend.cl.plan.schedule import Schedule, schedule
from clarinet.graph import Graph, Node

_STAGES = ("matmul", "conv", "conv_filter_gradient", "reduce", "variance", "loop")  # Each takes about one launch.


@dataclass
class Plan:
    """The bodies of each launch, in order. Values other than `inputs` and `outputs` have `places` in `arenas`."""

    hardware: Hardware
    inputs: Sequence[Node]
    outputs: Sequence[Node]
    launches: list[list[Routine]]
    places: dict[Node, tuple[int, int]]
    arenas: list[int]
    resident: bool  # The only launch is one group, which runs the bodies in order.
    wide: bool  # Indices take 64 bits.


def plan(source: Graph, hardware: Hardware) -> Plan:
    # A step that one core finishes sooner than it could be launched piece by piece stays on that core.
    stages = sum(node.op in _STAGES for node in source.nodes())
    resident = _work(source) < hardware.launch_work * min(stages, 32)
    if resident:
        hardware = replace(hardware, cores=1)
    steps = schedule(source, hardware)
    outputs = steps.outputs
    levels = [[_routine(body, steps) for body in level] for level in steps.levels]
    launches = (
        [[routine] for level in levels for routine in level]
        if resident
        else [launch for level in levels for launch in _share(level, hardware)]
    )
    outside = {*source.inputs, *outputs}
    touched = [
        dict.fromkeys(x for routine in launch for x in routine.buffers if x not in outside) for launch in launches
    ]
    places, arenas = memory.place([list(nodes) for nodes in touched], hardware.allocation_bytes)
    if resident and launches:
        launches = [[routine for launch in launches for routine in launch]]
    wide = hardware.cpu or steps.largest >= 2**31 - 2**20
    return Plan(hardware, source.inputs, outputs, launches, places, arenas, resident, wide)


def _work(source: Graph) -> int:
    """A rough count of the operations in the unfused graph."""
    total = 0
    for node in source.nodes():
        if node.op == "matmul":
            total += 2 * node.size * node.inputs[0].shape[-1]
        elif node.op in ("conv", "conv_filter_gradient"):
            total += 2 * node.size * node.inputs[1].size // max(node.shape[-1], 1)
        elif node.op == "loop":
            total += node.params["length"] * _work(node.params["step"])
        elif node.inputs and node.op not in ("reshape", "broadcast"):
            total += 4 * max(node.size, 0 if node.op in ("take", "slice") else node.inputs[0].size)
    return total


def _routine(body: Body, steps: Schedule) -> Routine:
    code = body.code(steps.kept, steps.stored)
    made = [*body.values, *(total.node for total in body.sums)]
    scopes = [node.inputs[0].scope if node.op == "commit" else node.scope for node in made]
    layers = [scope for scope in dict.fromkeys(scopes) if scope]
    return Routine(body.name, code, body.tiles, body.local_bytes, body.flops, layers, body.commits)


def _share(level: list[Routine], hardware: Hardware) -> list[list[Routine]]:
    """Independent bodies share a launch, products first. A large one gains nothing by it, and goes alone."""
    large = (4e7 if hardware.cpu else 2e7) * hardware.cores
    alone = [routine for routine in level if routine.work > large and routine.name not in ("update", "loop")]
    shared = [routine for routine in level if all(routine is not other for other in alone)]
    shared.sort(key=lambda routine: not routine.flops)
    return [[routine] for routine in alone] + ([shared] if shared else [])
