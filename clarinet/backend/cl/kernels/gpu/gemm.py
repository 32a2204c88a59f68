"""Matrix products on a GPU. Convolutions are products too, whose loaders read image patches."""

from collections.abc import Callable, Container
from dataclasses import dataclass

from clarinet.backend.cl.hardware import Hardware
from clarinet.backend.cl.kernels.body import ceil_div
from clarinet.backend.cl.kernels.contraction import Product
from clarinet.backend.cl.kernels.emitter import Emitter
from clarinet.backend.cl.kernels.gpu.tiles import Tile
from clarinet.backend.cl.kernels.index import Index, lanes, variable
from clarinet.graph import Node, dtypes


@dataclass(frozen=True)
class Operand:
    """How a group brings `extent` rows of A, or columns of B, by `depth` steps of k into local memory."""

    name: str
    node: Node
    index: Index
    locating: str  # C that declares the variables of `index`, and whether it is `inside`, for place (`i`, `j`).
    extent: int
    depth: int
    width: int
    along_k: bool  # Which way its vectors lie in global memory,
    k_major: bool  # and its rows in local memory.
    pitch: int
    copied: bool  # It is a view of memory, which the device can copy without passing through registers.
    place: Callable[[str, str], tuple[str, str]] = lambda x, k: (x, k)  # Where the tile's element (x, k) is staged.

    @property
    def size(self) -> int:
        return self.pitch * (self.extent if self.k_major else self.depth)

    def at(self, x: object, k: object) -> str:
        """Its place in local memory."""
        return f"({x}) * {self.pitch} + ({k})" if self.k_major else f"({k}) * {self.pitch} + ({x})"


class Gemm(Product):
    """A group stages both operands in local memory while it multiplies the ones before.

    Its results go through local memory too, so that the epilogue is the same for every inner tile, and works on
    vectors that are contiguous in global memory.
    """

    template = "gpu/gemm.cl"

    def __init__(self, hardware: Hardware, node: Node) -> None:
        super().__init__(hardware, node)
        self.tile: Tile = node.params["tile"]
        self.parts, self.panels = ceil_div(self.m, self.tile.m), ceil_div(self.n, self.tile.n)
        self.tiles = self.splits * self.batch * self.parts * self.panels
        self.run = ceil_div(self.k, self.splits * self.tile.k) * self.tile.k
        # An operand that is computed cannot be copied ahead, which tensor cores need to stay busy.
        weight = 3 if self.tile.tensor_cores else 1
        self.reuse = (weight * self.panels, weight * self.parts)
        self.counts = {"rows": self.m, "depth": self.k, "run": self.run, "parts": self.parts, "matrices": self.batch}

    def prepare(self, kept: Container[Node]) -> None:
        tile, hardware = self.tile, self.hardware
        self.staged = self.a.dtype if tile.tensor_cores else self.dtype  # The operands' dtype in local memory.
        self.staged_bytes = dtypes.itemsize(self.staged)
        self.operands = [self.a_operand(kept), self._matrix(kept, "b", self.b, self.b_index, self.n, tile.n)]
        self.stage_size = sum(operand.size for operand in self.operands)
        stage_bytes = self.stage_size * self.staged_bytes
        # Many small tiles do better with more groups on a core than with deeper pipelines.
        crowded = tile.tensor_cores and tile.m * tile.n <= 4096 and self.tiles > 2 * hardware.cores
        room = max(hardware.local_bytes // 2, 2 * stage_bytes) if crowded else hardware.local_bytes
        deepest = 4 if any(operand.copied for operand in self.operands) else 2
        self.stages = min(min(room, hardware.local_bytes) // stage_bytes, deepest, self.run // tile.k)
        assert self.stages > 1 or deepest == 2 or self.run == tile.k, "A copy must not land in the stage in use."
        self.width = 4 if self.n % 4 == 0 else 1
        self.result_pitch = tile.n + (8 if tile.tensor_cores else 0)
        row_bytes = tile.slices * self.result_pitch * self.itemsize
        self.rows_per_pass = tile.m
        while self.rows_per_pass * row_bytes > max(self.stages * stage_bytes, hardware.local_bytes // 2):
            self.rows_per_pass //= 2
        needs = self.stages * stage_bytes, self.rows_per_pass * row_bytes, self.scratch_for_sums(self.width)
        self.local_bytes = max(needs)

    def a_operand(self, kept: Container[Node]) -> Operand:
        return self._matrix(kept, "a", self.a, self.a_index, self.m, self.tile.m)

    def _matrix(
        self, kept: Container[Node], name: str, node: Node, at: Callable[[Index, Index], Index], total: int, extent: int
    ) -> Operand:
        tile = self.tile
        full = 16 // self.staged_bytes if tile.tensor_cores else 4
        for width in (full, full // 2):
            across, along = self.gathers(kept, node, at, width)
            along_k = along < across or (along == across and name == "a")
            if min(across, along) == 0 and (self.k if along_k else total) % width == 0:
                break
        else:
            width = 1
        # With the step as a term of its own, what depends on it alone is worked out once for all of a thread's loads.
        k_unit, x_unit = (width, 1) if along_k else (1, width)
        k = variable("step", ceil_div(self.k, tile.k)) * (tile.k // k_unit) + variable("k", tile.k // k_unit)
        k, x = k.within(self.k // k_unit) * k_unit, variable("x", total // x_unit) * x_unit
        index = at(x, k + lanes(width, width)) if along_k else at(x + lanes(width, width), k)
        locating = (
            f"const bool inside = first_{name} + i < end_{name} && k0 + j < end_k; "
            f"const index_t x = (count_t)(first_{name} + i) / {x_unit}, k = (count_t)j / {k_unit}; "
            f"const index_t step = (count_t)k0 / {tile.k};"
        )
        return self.staging(kept, name, node, index, locating, extent, tile.k, width, along_k)

    def staging(
        self,
        kept: Container[Node],
        name: str,
        node: Node,
        index: Index,
        locating: str,
        extent: int,
        depth: int,
        width: int,
        along_k: bool,
    ) -> Operand:
        tensor_cores, full = self.tile.tensor_cores, 16 // self.staged_bytes
        copied = tensor_cores and width == full and Emitter(kept).block().address(node, index) is not None
        k_major = along_k and tensor_cores
        # Rows are padded so that a warp's accesses fall in different banks.
        pitch = depth + full if k_major else extent + (8 if tensor_cores else 4)
        return Operand(name, node, index, locating, extent, depth, width, along_k, k_major, pitch, copied)
