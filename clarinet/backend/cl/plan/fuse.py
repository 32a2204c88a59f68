"""Gathers the kept values into bodies, and gives each body the earliest level at which it can run."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from clarinet.backend.cl.hardware import Hardware
from clarinet.backend.cl.kernels.body import Body, Sum
from clarinet.backend.cl.kernels.emitter import Emitter
from clarinet.backend.cl.kernels.index import Index
from clarinet.backend.cl.kernels.rows import Rows
from clarinet.backend.cl.kernels.sweep import Sweep
from clarinet.backend.cl.plan.keep import Expression
from clarinet.backend.cl.plan.pieces import copy
from clarinet.graph import Node

MAX_READS = 48  # Buffers that one body may read.


class Fusion:
    """A value joins the body that makes its operands, if it needs only its own element of each of them."""

    def __init__(self, hardware: Hardware, kept: Mapping[Node, Expression], anchored: Mapping[Node, Body]) -> None:
        self.hardware = hardware
        self.kept = set(kept)
        self.levels: dict[Body, int] = {}
        self.reads: dict[Body, set[Node]] = defaultdict(set)  # What each body takes from others.
        self._maker: dict[Node, Body] = {}
        self._read_from: set[Body] = set()
        self._readers: dict[Node, list[Body]] = defaultdict(list)
        self._finishers: dict[Body, Sweep] = {}
        for node, expression in kept.items():
            if node in anchored:
                self._enter(anchored[node], expression.leaves)
            elif node.op in ("reduce_rows", "reduce_columns"):
                self._reduce(node, expression.leaves)
            elif node.op not in ("input", "result", "commit"):
                self._elementwise(node, expression.leaves)
        self._commit({node: expression.leaves for node, expression in kept.items() if node.op == "commit"})

    def _earliest(self, leaves: Iterable[Node], without: Body | None = None) -> int:
        makers = {self._maker.get(leaf) for leaf in leaves} - {without}
        return max((self.levels[body] + 1 for body in makers if body), default=0)

    def _enter(self, body: Body, leaves: Iterable[Node]) -> None:
        """Notes what `body` now reads and makes."""
        self.levels[body] = max(self.levels.get(body, 0), self._earliest(leaves, body))
        for leaf in leaves:
            if leaf not in body.values and leaf not in self.reads[body]:
                self.reads[body].add(leaf)
                self._readers[leaf].append(body)
                if leaf in self._maker:
                    self._read_from.add(self._maker[leaf])
        self._maker.update(dict.fromkeys(body.values, body))

    def _hosts(self, leaves: Mapping[Node, None]) -> list[Body]:
        """The bodies that a value could join without running later than it would alone."""
        level = self._earliest(leaves)
        makers = dict.fromkeys(self._maker[leaf] for leaf in leaves if leaf in self._maker)
        last = [body for body in makers if self.levels[body] == level - 1]
        # Of two bodies at one level, either may wait for the other, as long as nothing waits for it.
        hosts = last if len(last) == 1 else [body for body in reversed(last) if body not in self._read_from]
        siblings = [body for leaf in leaves if leaf.size > 1 for body in self._readers[leaf][-4:]]
        hosts += [body for body in siblings if self.levels[body] == level and not body.anchor]
        return [body for body in hosts if len(self.reads[body]) + len(leaves) <= MAX_READS]

    def _accesses(self, node: Node, index: Index, operand: bool = False) -> list[tuple[Node, Index]]:
        emitter = Emitter(self.kept)
        block = emitter.block()
        (block.value if operand else block.compute)(node, index)
        return emitter.accesses

    def _in_reach(self, body: Body, leaves: Iterable[Node], node: Node, index: Index, operand: bool = False) -> bool:
        if not any(leaf in body.values for leaf in leaves):
            return True
        return all(body.values.get(leaf, at) == at for leaf, at in self._accesses(node, index, operand))

    def _elementwise(self, node: Node, leaves: Mapping[Node, None]) -> None:
        for body in self._hosts(leaves):
            index = body.place(node)
            if index is not None and self._in_reach(body, leaves, node, index):
                break
        else:
            body = Sweep(self.hardware, node.size)
        body.add(node)
        self._enter(body, leaves)

    def _reduce(self, node: Node, leaves: Mapping[Node, None]) -> None:
        operand = node.inputs[0]
        for body in self._hosts(leaves):
            if body.can_reduce(node) and self._in_reach(body, leaves, operand, body.element, operand=True):
                break
        else:
            rows = node.op == "reduce_rows"
            body = Rows(self.hardware, *operand.shape[:2]) if rows else Sweep(self.hardware, operand.size)
        unfinished = body.reduce(node)
        self._enter(body, leaves)
        if unfinished:
            self._finish(body, unfinished)

    def _finish(self, host: Body, total: Sum) -> None:
        """All the partial sums of one body are finished in one other, so that results can combine them."""
        self.kept.update(total.partials)
        if host not in self._finishers:
            self._finishers[host] = Sweep(self.hardware, total.partials[0].size)
        self._finishers[host].finish(total.node, total.partials)
        self._enter(self._finishers[host], total.partials)

    def _commit(self, commits: dict[Node, Mapping[Node, None]]) -> None:
        """Updates run last, and in place. Those that read each other's old elements share a body.

        One that reads any other element of an updated variable is computed beforehand, and only copied here.
        """
        writers = {node.params["target"]: node for node in commits}
        for node, leaves in commits.items():
            own = Sweep(self.hardware, node.size).element
            if any(x in writers and (x.size != node.size or at != own) for x, at in self._accesses(node, own)):
                early = copy(node.inputs[0])
                self.kept.add(early)
                self._elementwise(early, leaves)
                node.inputs, commits[node] = (early,), {early: None}
        groups = {node: [node] for node in commits}
        for node, leaves in commits.items():
            for other in (writers[leaf] for leaf in leaves if leaf in writers):
                if groups[other] is not groups[node]:
                    groups[node] += groups[other]
                    groups.update(dict.fromkeys(groups[other], groups[node]))
        last = max(self.levels.values(), default=-1) + 1
        for group in {id(group): group for group in groups.values()}.values():
            body = Sweep(self.hardware, group[0].size, commits=True)
            self.levels[body] = last
            for node in group:
                body.add(node)
                self._enter(body, commits[node])
