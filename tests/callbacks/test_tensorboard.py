import sys
import threading

import pytest
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator
from tensorboard.util.tensor_util import make_ndarray

from clarinet import callbacks
from tests.checks import assert_close
from tests.models.recipes import branching, compiled


def curve(run, tag):
    return {event.step: make_ndarray(event.tensor_proto) for event in run.Tensors(tag)}


def test_tensorboard_reads_what_it_writes(reference, tmp_path):
    model, data = compiled(branching)
    threads = threading.active_count()
    board = callbacks.TensorBoard(tmp_path, histogram_freq=2, update_freq=4, write_steps_per_second=True)
    logs = model.fit(**data, epochs=3, validation_split=0.1, callbacks=[board]).history
    assert threading.active_count() == threads

    train, validation = (EventAccumulator(str(tmp_path / name)).Reload() for name in ("train", "validation"))
    assert list(curve(train, "epoch_loss").values()) == pytest.approx(logs["loss"])
    assert list(curve(validation, "epoch_size_mae").values()) == pytest.approx(logs["val_size_mae"])
    assert list(curve(validation, "evaluation_loss_vs_iterations")) == [3, 6, 9]
    assert list(curve(train, "batch_loss")) == [4, 8]
    assert curve(train, "epoch_learning_rate")[2] == pytest.approx(0.01)
    assert curve(train, "epoch_steps_per_second")[0] > 0

    kernel = model.get_layer("kind").kernel
    histograms = curve(train, "kind/kernel/histogram")  # Each bucket is (left, right, count).
    assert list(histograms) == [0, 2]
    assert_close([histograms[2][0, 0], histograms[2][:, 2].sum()], [kernel.numpy().min(), kernel.numpy().size])
    nodes = {node.name: node for node in train.Graph().node}
    assert nodes[nodes["kind"].input[0]].op == "Concatenate"


def test_what_it_cannot_do(monkeypatch):
    for option in ("write_images", "embeddings_freq", "profile_batch"):
        with pytest.raises(NotImplementedError):
            callbacks.TensorBoard(**{option: 1})
    monkeypatch.setitem(sys.modules, "tensorboard", None)
    with pytest.raises(ImportError, match=r"clarinet\[tensorboard\]"):
        callbacks.TensorBoard()
