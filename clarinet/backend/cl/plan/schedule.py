"""Lowers and fuses a graph into bodies, level by level."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from clarinet.backend.cl.hardware import Hardware
from clarinet.backend.cl.kernels.body import Body
from clarinet.backend.cl.kernels.transpose import Transpose
from clarinet.backend.cl.plan.fuse import Fusion
from clarinet.backend.cl.plan.keep import choose_kept, transparent
from clarinet.backend.cl.plan.loops import LoopBody
from clarinet.backend.cl.plan.lower import families, lower
from clarinet.backend.cl.plan.pieces import copy
from clarinet.graph import Graph, Node, walk


@dataclass
class Schedule:
    """The bodies of a level do not depend on each other. The `kept` values that others read are `stored`."""

    levels: list[list[Body]]
    outputs: list[Node]
    kept: set[Node]
    stored: set[Node]
    largest: int  # The elements in the largest value or view.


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
