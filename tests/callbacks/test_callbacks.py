import csv
import re
import sys
import threading
from types import SimpleNamespace

import keras
import numpy as np
import pytest

import clarinet
from clarinet import callbacks
from tests.checks import assert_close
from tests.models.recipes import branching, compiled

pytestmark = pytest.mark.usefixtures("reference")

CURVE = [5.0, 4.0, 4.2, 3.98, 4.1, 4.3, 3.0, 3.1, 3.2, 3.3, 3.4, 3.5]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("EarlyStopping", {}),
        ("EarlyStopping", {"patience": 3, "restore_best_weights": True}),
        ("EarlyStopping", {"patience": 2, "min_delta": 0.1}),
        ("EarlyStopping", {"patience": 2, "baseline": 3.5}),
        ("EarlyStopping", {"patience": 1, "start_from_epoch": 5}),
        ("EarlyStopping", {"patience": 4, "mode": "max", "restore_best_weights": True}),
        ("ReduceLROnPlateau", {"patience": 1, "factor": 0.5}),
        ("ReduceLROnPlateau", {"patience": 2, "cooldown": 2, "min_delta": 0.1}),
        ("ReduceLROnPlateau", {"patience": 1, "min_lr": 0.003}),
        ("LearningRateScheduler", {"schedule": lambda epoch, rate: rate / (epoch + 1)}),
        ("LearningRateScheduler", {"schedule": lambda epoch: 0.5**epoch}),
    ],
)
def test_decisions_beside_keras(name, options):
    def decisions(k):
        restored, rates = [], []
        model = SimpleNamespace(optimizer=k.optimizers.SGD(), stop_training=False, set_weights=restored.append)
        model.get_weights = lambda: len(rates)
        callback = getattr(k.callbacks, name)(**options)
        callback.set_model(model)
        callback.on_train_begin()
        while len(rates) < len(CURVE) and not model.stop_training:
            logs = {"val_loss": CURVE[len(rates)]}
            callback.on_epoch_begin(len(rates))
            callback.on_epoch_end(len(rates), logs)
            rates.append(logs.get("learning_rate"))
        callback.on_train_end()
        return rates, restored

    assert decisions(clarinet) == decisions(keras)


@pytest.mark.parametrize(("monitor", "epochs"), [("size_mae", 1), ("val_kind_accuracy", 2), ("kind_loss", 1)])
def test_the_direction_comes_from_the_metric(monitor, epochs):
    model, data = compiled(branching)
    rising = callbacks.LambdaCallback(on_epoch_end=lambda epoch, logs: logs.update({monitor: epoch}))
    stopper = callbacks.EarlyStopping(monitor)
    model.fit(**data, epochs=2, callbacks=[rising, stopper])
    assert stopper.best_epoch + 1 == epochs


def test_an_unknown_direction_or_log_is_reported():
    model, data = compiled()
    scorer = callbacks.LambdaCallback(on_epoch_end=lambda epoch, logs: logs.update(bleu=0.5))
    with pytest.raises(ValueError, match="higher or a lower 'bleu'"):
        model.fit(**data, callbacks=[scorer, callbacks.EarlyStopping("bleu")])
    with pytest.warns(UserWarning, match="follows 'val_loss', but the logs are accuracy, loss"):
        model.fit(**data, callbacks=[callbacks.EarlyStopping()])


def test_checkpoints(tmp_path):
    model, data = compiled()
    best = callbacks.ModelCheckpoint(tmp_path / "best" / "{epoch}.keras", "loss", save_best_only=True, mode="max")
    often = callbacks.ModelCheckpoint(tmp_path / "{epoch}-{batch}.weights.h5", save_weights_only=True, save_freq=2)
    assert not callbacks.CallbackList([best]).follows_batches("train")
    model.fit(**data, epochs=2, shuffle=False, callbacks=[best, often])
    names = sorted(str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*.*"))
    assert names == ["1-2.weights.h5", "2-1.weights.h5", "2-3.weights.h5", "best/1.keras"]
    twin = clarinet.models.load_model(tmp_path / "best" / "1.keras")
    twin.load_weights(tmp_path / "2-3.weights.h5")
    assert_close(twin.get_weights(), model.get_weights(), 0)


def test_the_csv_file_keeps_every_log(tmp_path):
    model, data = compiled()
    path = tmp_path / "logs.csv"
    path.write_text("stale")
    model.fit(**data, callbacks=[callbacks.CSVLogger(path, ";")])
    logger = callbacks.CSVLogger(path, ";", append=True)
    history = model.fit(**data, initial_epoch=1, epochs=3, validation_split=0.2, validation_freq=[3], callbacks=logger)
    rows = list(csv.DictReader(path.read_text().splitlines(), delimiter=";"))
    assert [row["epoch"] for row in rows] == ["0", "1", "2"]
    assert [row["val_loss"] for row in rows] == ["NA", "NA", str(history.history["val_loss"][0])]


def test_terminate_on_nan(capsys):
    model, data = compiled()
    data["x"][9] = np.inf
    history = model.fit(**data, epochs=3, shuffle=False, callbacks=[callbacks.TerminateOnNaN()]).history
    assert np.isnan(history["loss"]).tolist() == [True]
    assert "step 2" in capsys.readouterr().out
    assert int(model.optimizer.iterations) == 1
    with pytest.raises(FloatingPointError):
        model.fit(**data, callbacks=[callbacks.TerminateOnNaN(raise_error=True)])


@pytest.mark.parametrize("swap_on_epoch", [False, True])
def test_validation_sees_the_averages_and_training_does_not(swap_on_epoch):
    def run(*hooks):
        model, data = compiled(optimizer=clarinet.optimizers.SGD(0.5, use_ema=True, ema_momentum=0.8))
        history = model.fit(**data, epochs=2, shuffle=False, validation_data=(data["x"], data["y"]), callbacks=hooks)
        return history.history, model.evaluate(**data)[0]

    (swapped, final), (plain, plain_final) = run(callbacks.SwapEMAWeights(swap_on_epoch)), run()
    assert swapped["loss"] == plain["loss"]
    assert swapped["val_loss"][-1] == final == plain_final != plain["val_loss"][-1]


def test_predict_shows_each_batch_and_can_be_stopped():
    model, data = compiled()
    seen = []

    def look(batch, logs):
        seen.append(logs["outputs"])
        model.stop_predicting = batch == 1

    outputs = model.predict(data["x"], 8, verbose=0, callbacks=[callbacks.LambdaCallback(on_predict_batch_end=look)])
    assert outputs.shape == (16, 3)
    assert_close(np.concatenate(seen), outputs, 0)


def test_a_log_file_gets_one_line_an_epoch(capsys):
    model, data = compiled()
    model.fit(**data | {"verbose": "auto"}, epochs=2, validation_split=0.2)
    line = r"Epoch \d/2 - 2 steps in \S+ \(\S+/step\) - accuracy: \S+ - loss: \S+ - val_accuracy: \S+ - val_loss: \S+\n"
    assert re.fullmatch(f"({line}){{2}}", capsys.readouterr().out)


def test_a_terminal_gets_a_bar_that_changes_no_result(capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    threads = threading.active_count()

    def run(verbose):
        model, data = compiled()
        history = model.fit(**data | {"verbose": verbose, "batch_size": 1}, epochs=2, shuffle=False).history
        return history, model.predict(data["x"], batch_size=1, verbose=verbose)

    assert_close(run(1), run(0), 0)
    assert re.search(r"\rEpoch 1/2: +0%.* 0/20", capsys.readouterr().out)
    assert threading.active_count() == threads


def test_a_list_that_a_loop_of_ones_own_drives():
    hooks, model = callbacks.CallbackList(), SimpleNamespace()
    hooks.append(callbacks.History())
    hooks.set_model(model)
    hooks.set_params({"epochs": 2})
    hooks.on_epoch_end(0, {"loss": 2.0})
    hooks.on_epoch_end(epoch=1, logs={"loss": 1.0})
    assert (model.history.epoch, model.history.history) == ([0, 1], {"loss": [2.0, 1.0]})
    assert model.history.params == {"epochs": 2}
