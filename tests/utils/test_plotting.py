import shutil

import pytest

from clarinet import Input, Model, Sequential, layers, utils
from tests.models.recipes import compiled


@pytest.fixture
def nested():
    inner = Sequential([layers.Dense(3, "relu", name="<first>"), layers.Dense(2, name="last")], name="inner")
    inputs = Input((2,), name="in")
    return Model(inputs, layers.Add(name="last")([inner(inputs), inputs]))


def edges(dot):
    nodes = [node for frame in (dot, *dot.get_subgraphs()) for node in frame.get_nodes()]
    titles = {node.get_name(): node.get_label().removeprefix("<<b>").split("</b>")[0] for node in nodes}
    return {(titles[edge.get_source()], titles[edge.get_destination()]) for edge in dot.get_edges()}


def test_edges(nested):
    start, first, last, end = "in (InputLayer)", "&lt;first&gt; (Dense)", "last (Dense)", "last (Add)"
    assert edges(utils.model_to_dot(nested)) == {
        (start, "inner (Sequential)"),
        ("inner (Sequential)", end),
        (start, end),
    }
    assert edges(utils.model_to_dot(nested, expand_nested=True)) == {
        (start, first),
        (first, last),
        (last, end),
        (start, end),
    }


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
def test_files(nested, tmp_path):
    assert utils.plot_model(nested, tmp_path / "model.png", dpi=30)._repr_png_().startswith(b"\x89PNG")
    options = dict.fromkeys(["show_shapes", "show_dtype", "show_layer_activations", "show_trainable"], True)
    drawing = utils.plot_model(nested, tmp_path / "model.svg", expand_nested=True, **options)._repr_svg_()
    for fact in ("Output shape: (None, 3)", "Output dtype: float32", "Activation: relu", "Trainable: True"):
        assert fact in drawing


def test_an_unbuilt_model_is_refused():
    with pytest.raises(ValueError, match="nothing to draw"):
        utils.plot_model(Sequential([layers.Dense(1)]))


def test_a_history(reference, tmp_path):
    model, data = compiled()
    history = model.fit(**data, epochs=4, validation_split=0.2, validation_freq=2)
    charts = {chart.get_title(): chart for chart in history.plot(tmp_path / "curves.png").axes}
    assert list(charts) == ["accuracy", "loss"] and (tmp_path / "curves.png").exists()
    training, validation = (line.get_xydata().T.tolist() for line in charts["loss"].lines)
    assert (training, validation) == ([[1, 2, 3, 4], history.history["loss"]], [[2, 4], history.history["val_loss"]])
