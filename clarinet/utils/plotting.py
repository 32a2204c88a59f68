"""Pictures of models, drawn by Graphviz."""

import html
import itertools
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from clarinet.extras import needed
from clarinet.models import Model, Sequential
from clarinet.models.network import name_of, outputs_of, owner_of, source_of
from clarinet.models.parts import Part
from clarinet.serialization import one_of


@dataclass
class Picture:
    """A file that a notebook shows."""

    path: Path

    def _repr_png_(self) -> bytes | None:
        return self.path.read_bytes() if self.path.suffix == ".png" else None

    def _repr_svg_(self) -> str | None:
        return self.path.read_text(encoding="utf-8") if self.path.suffix == ".svg" else None


def plot_model(
    model: Model,
    to_file: str | os.PathLike[str] = "model.png",
    show_shapes: bool = False,
    show_dtype: bool = False,
    show_layer_names: bool = False,
    rankdir: str = "TB",
    expand_nested: bool = False,
    dpi: int = 200,
    show_layer_activations: bool = False,
    show_trainable: bool = False,
    splines: str = "ortho",
) -> Picture:
    """Draws the layers and what joins them, in the format that `to_file` ends in. `rankdir="LR"` draws sideways."""
    dot = model_to_dot(
        model,
        show_shapes=show_shapes,
        show_dtype=show_dtype,
        show_layer_names=show_layer_names,
        rankdir=rankdir,
        expand_nested=expand_nested,
        dpi=dpi,
        show_layer_activations=show_layer_activations,
        show_trainable=show_trainable,
        splines=splines,
    )
    path = Path(to_file)
    ending = one_of("format", path.suffix[1:].lower() or "png", dot.formats)
    if not shutil.which("dot"):
        raise FileNotFoundError("`plot_model` needs the program `dot`; install Graphviz.")
    if ending == "svg":
        dot.set("dpi", 72)  # At any other, Graphviz crops the drawing.
    path.write_bytes(dot.create(format=ending, encoding="utf-8"))
    return Picture(path)


def model_to_dot(
    model: Model,
    show_shapes: bool = False,
    show_dtype: bool = False,
    show_layer_names: bool = True,
    rankdir: str = "TB",
    expand_nested: bool = False,
    dpi: int = 200,
    subgraph: bool = False,
    show_layer_activations: bool = False,
    show_trainable: bool = False,
    splines: str = "ortho",
) -> Any:
    """What `plot_model` draws, as a `pydot.Dot`; with `subgraph`, as a `pydot.Cluster`."""
    pydot = needed("pydot", "plot")
    if not model.built and not model.weights:
        raise ValueError(f"{model} has nothing to draw yet; call it on data, or call `build(input_shape)`.")
    one_of("value of `rankdir`", rankdir, ("TB", "LR", "BT", "RL"))

    def label(part: Part) -> str:
        outputs = [y for call in part.calls for y in outputs_of(call)]
        inputs = [x for call in part.calls for x in call.inputs]
        activation = getattr(part.layer, "activation", None)
        facts = {
            "Activation": show_layer_activations and activation and getattr(activation, "__name__", str(activation)),
            "Input shape": show_shapes and ", ".join(str(x.shape) for x in inputs),
            "Output shape": show_shapes and part.output_shape(),
            "Output dtype": show_dtype and ", ".join(y.dtype for y in outputs),
            "Trainable": show_trainable and part.layer and part.layer.weights and str(part.layer.trainable),
        }
        title = f"{part.name} ({part.kind})" if show_layer_names else part.kind
        lines = [f"<br/>{html.escape(f'{name}: {fact}')}" for name, fact in facts.items() if fact]
        return f"<<b>{html.escape(title)}</b>{''.join(lines)}>"

    dot = pydot.Cluster("model", label=model.name) if subgraph else pydot.Dot(rankdir=rankdir, dpi=dpi, splines=splines)
    _Drawing(pydot, label, expand_nested).add(model, dot)
    return dot


class _Drawing:
    def __init__(self, pydot: Any, label: Callable[[Part], str], expand_nested: bool) -> None:
        self.pydot, self.label, self.expand_nested = pydot, label, expand_nested
        self.names: Iterator[str] = map("n{}".format, itertools.count())  # Nested models may repeat a layer's name.
        self.edges: list[tuple[str, str]] = []

    def add(self, model: Model, dot: Any) -> None:
        self._place(model, dot)
        for edge in dict.fromkeys(self.edges):  # Inside a frame, an edge would pull its other end in.
            dot.add_edge(self.pydot.Edge(*edge))

    def _place(self, model: Model, frame: Any) -> tuple[list[str], list[str]]:
        """Adds the nodes, and returns those at which the model starts and those at which it ends."""
        parts = model._parts()
        starts, ends = {}, {}
        for part in parts:
            name = next(self.names)
            if self.expand_nested and isinstance(part.layer, Model) and part.layer.layers:
                cluster = self.pydot.Cluster(name, label=part.name, labeljust="l", style="dashed", fontname="Helvetica")
                starts[part.name], ends[part.name] = self._place(part.layer, cluster)
                frame.add_subgraph(cluster)
            else:
                style = {"shape": "box", "style": "rounded", "fontname": "Helvetica", "fontsize": 11}
                frame.add_node(self.pydot.Node(name, label=self.label(part), **style))
                starts[part.name] = ends[part.name] = [name]
        for part in parts:
            tails, heads = [tail for source in part.sources for tail in ends[source]], starts[part.name]
            in_turn = len(tails) % len(heads) == 0  # A nested model's calls each feed all its inputs.
            self.edges += zip(tails, itertools.cycle(heads)) if in_turn else itertools.product(tails, heads)
        first, last = _borders(model, list(starts))
        return [node for name in first for node in starts[name]], [node for name in last for node in ends[name]]


def _borders(model: Model, names: list[str]) -> tuple[Sequence[str], Sequence[str]]:
    if model._network:
        return [name_of(owner_of(source_of(x))) for x in model.inputs], model.output_names or ()
    return (names[:1], names[-1:]) if isinstance(model, Sequential) else (names, names)
