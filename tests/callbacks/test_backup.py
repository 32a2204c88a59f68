import itertools
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import clarinet
from clarinet import callbacks, layers
from tests.checks import normal

X, Y = normal(20, 3), normal(20, 1, seed=1)


class Noisy(clarinet.Model):
    """It is built by its first step, and draws from the global generator as well as from its own."""

    def __init__(self):
        super().__init__()
        self.stack = clarinet.Sequential([layers.Dense(4), layers.Dropout(0.3), layers.Dense(1)])

    def call(self, x):
        return self.stack(x + 0.1 * clarinet.random.normal(x.shape))

    def train_step(self, data):
        logs = super().train_step(data)
        return logs | {"not_a_metric": 2 * logs["loss"]}


class Batches(clarinet.utils.PyDataset):
    def __len__(self):
        return 3

    def __getitem__(self, index):
        return X[index::4], Y[index::4]


DATA = {
    "arrays": lambda: {"x": X, "y": Y, "batch_size": 8},
    "unfinished passes": lambda: {"x": X, "y": Y, "batch_size": 4, "steps_per_epoch": 3},
    "generator": lambda: {"x": ((X[i % 5 :: 5], Y[i % 5 :: 5]) for i in itertools.count()), "steps_per_epoch": 3},
    "PyDataset": lambda: {"x": Batches()},
}


def trained(folder, *others, data="arrays", epochs=4, **options):
    """The history and all the state after a `fit` in which the callbacks change the rate and the weights."""
    clarinet.utils.set_random_seed(0)
    model = Noisy()
    model.compile(clarinet.optimizers.Adam(0.1), "mse", metrics=["mae"])
    plateau = callbacks.ReduceLROnPlateau("loss", patience=2, min_delta=9)
    stopping = callbacks.EarlyStopping("loss", patience=9, mode="max", restore_best_weights=True)
    slowing = callbacks.LearningRateScheduler(lambda epoch, rate: 0.9 * rate)
    backup = callbacks.BackupAndRestore(folder, **options)
    history = model.fit(
        **DATA[data](), epochs=epochs, verbose=0, callbacks=[backup, slowing, plateau, stopping, *others]
    )
    return history.epoch, history.history, [x.numpy() for x in model.weights + model.optimizer.variables]


class Interrupt(callbacks.Callback):
    def __init__(self, after=None):
        self.after, self.steps = after, 0

    def on_train_batch_begin(self, batch, logs=None):
        if self.steps == self.after:
            raise KeyboardInterrupt
        self.steps += 1


@pytest.mark.filterwarnings("ignore:The data ran out", "error:.*not loaded")
@pytest.mark.parametrize("data", DATA)
@pytest.mark.parametrize(("save_freq", "after", "repeated"), [("epoch", 4, 1), (2, 7, 1), (1, 5, 0)])
def test_it_resumes_exactly(reference, tmp_path, data, save_freq, after, repeated):
    whole, rest = Interrupt(), Interrupt()
    expected = trained(tmp_path, whole, data=data)
    with pytest.raises(KeyboardInterrupt):
        trained(tmp_path, Interrupt(after), data=data, save_freq=save_freq)
    np.testing.assert_equal(trained(tmp_path, rest, data=data, save_freq=save_freq), expected)
    assert after + rest.steps == whole.steps + repeated
    assert not list(tmp_path.iterdir())


def test_it_resumes_from_the_folder_as_it_is_at_any_moment(reference, tmp_path, monkeypatch):
    """The folder is copied before each change to it, as a kill would leave it."""
    moments = []

    def copying(change):
        def changed(*args, **kwargs):
            moments.append(shutil.copytree(tmp_path / "run", tmp_path / str(len(moments))))
            return change(*args, **kwargs)

        return changed

    with monkeypatch.context() as patch:
        for name in ("fsync", "replace", "unlink"):
            patch.setattr(os, name, copying(getattr(os, name)))
        expected = trained(tmp_path / "run", epochs=1, save_freq=3)
    assert len(moments) > 12
    for folder in moments:
        np.testing.assert_equal(trained(folder, epochs=1, save_freq=3), expected)
        assert not list(folder.iterdir())


@pytest.mark.device
def test_it_survives_a_kill(backend, tmp_path, monkeypatch):
    monkeypatch.setenv("CLARINET_BACKEND", backend)
    script = f"""
import os, clarinet, tests.callbacks.test_backup as test
kill = clarinet.callbacks.LambdaCallback(on_epoch_end=lambda epoch, logs: epoch == 2 and os.kill(os.getpid(), 9))
test.trained({str(tmp_path)!r}, kill, data="PyDataset")
"""
    expected = trained(tmp_path, data="PyDataset")
    assert subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parents[2]).returncode == -signal.SIGKILL
    assert list(tmp_path.iterdir())
    np.testing.assert_equal(trained(tmp_path, data="PyDataset"), expected)


@pytest.mark.parametrize("damaged", ["backup-2.npz", "backup-2.weights.h5"])
def test_a_damaged_backup(reference, tmp_path, damaged):
    (tmp_path / "notes.txt").touch()
    expected = trained(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        trained(tmp_path, Interrupt(7), double_checkpoint=True)
    (tmp_path / damaged).write_bytes(b"damage")
    with pytest.raises(ValueError, match=f"Cannot load .*{damaged}"):
        trained(tmp_path)
    with pytest.warns(UserWarning, match="before the last"):
        np.testing.assert_equal(trained(tmp_path, double_checkpoint=True, delete_checkpoint=False), expected)
    assert {path.name.split(".")[0] for path in tmp_path.iterdir()} == {"notes", "backup-3", "backup-4"}
