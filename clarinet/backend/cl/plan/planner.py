"""Runs the planning passes, and orders the bodies into launches."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

from clarinet.backend.cl.hardware import Hardware
from clarinet.backend.cl.kernels.body import Body
from clarinet.backend.cl.kernels.launch import Routine
from clarinet.backend.cl.kernels.transpose import Transpose
from clarinet.backend.cl.plan import memory
from clarinet.backend.cl.plan.fuse import Fusion
from clarinet.backend.cl.plan.keep import choose_kept, transparent
from clarinet.backend.cl.plan.loops import LoopBody
from clarinet.backend.cl.plan.lower import families, lower
from clarinet.backend.cl.plan.pieces import copy
from clarinet.backend.cl.plan.schedule import Schedule
from clarinet.graph import Graph, Node, walk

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


def schedule(source: Graph, hardware: Hardware) -> Schedule:
    lowered = lower(source, hardware)
    outputs: list[Node] = []
    for node in lowered.outputs:
        outputs.append(copy(node) if node.op == "input" or node in outputs else node)
    commits = [Node("commit", [new], new.shape, new.dtype, target=old) for old, new in lowered.updates.items()]
    nodes = walk(node for node in (*outputs, *commits) if node.size)
    kinds = families(hardware)
    anchored = {node: kinds[node.op](hardware, node) for node in nodes if node.op in kinds}
    loops = {node: LoopBody(hardware, node, schedule) for node in nodes if node.op == "loop"}
    for node in nodes:
        if node.op == "result":
            loops[node.inputs[0]].attach(node)
    anchored |= loops | _transposes(nodes, hardware)
    in_memory = {*outputs, *(x for loop in loops for x in loop.inputs)}
    fusion = Fusion(hardware, choose_kept(nodes, anchored, in_memory, hardware), anchored)
    by_level = itertools.groupby(sorted(fusion.levels, key=fusion.levels.__getitem__), fusion.levels.__getitem__)
    levels = [list(bodies) for _, bodies in by_level]
    largest = max((node.size for node in nodes), default=0)
    return Schedule(levels, outputs, fusion.kept, set(outputs).union(*fusion.reads.values()), largest)


def _transposes(nodes: Sequence[Node], hardware: Hardware) -> dict[Node, Body]:
    """The transposes that get a body. A product reads its operands either way round, and needs none."""
    multiplied: set[Node] = set()
    for node in reversed(nodes):
        if node.op in ("gemm", "patch_conv") or (node in multiplied and transparent(node)):
            multiplied.update(node.inputs)
    bodies = [Transpose(hardware, node) for node in nodes if node.op == "transpose" and node not in multiplied]
    return {body.anchor: body for body in bodies if body.pays}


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
    """Independent bodies share a launch, the longest tiles first. A large one gains nothing by it, and goes alone."""
    large = (4e7 if hardware.cpu else 2e7) * hardware.cores
    alone = [routine for routine in level if routine.work > large and routine.name not in ("update", "loop")]
    shared = [routine for routine in level if all(routine is not other for other in alone)]
    shared.sort(key=lambda routine: not routine.flops)
    return [[routine] for routine in alone] + ([shared] if shared else [])
