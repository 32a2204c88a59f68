import gzip
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_digits

import clarinet
from tests import targets

ROOT = Path(__file__).parent.parent


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """Runs an example in an empty folder, and returns the number that it prints last."""
    monkeypatch.chdir(tmp_path)

    def last_figure(command, backend):
        script, *arguments = command.split()
        monkeypatch.setattr(sys, "argv", [script, *arguments])
        with targets.use(backend):
            runpy.run_path(str(ROOT / "examples" / script))
        return float(capsys.readouterr().out.split()[-1])

    return last_figure


# Compiling takes seconds, so the examples that are made of the same layers as others run on NumPy.
@pytest.mark.device
@pytest.mark.parametrize(
    ("command", "backend", "lowest", "highest"),
    [
        ("quickstart.py", "opencl", 0.96, 1),
        ("iris.py", "numpy", 0.9, 1),
        ("perceptron.py --epochs 3", "numpy", 0.9, 1),
        ("fine_tuning.py --epochs 5", "numpy", 0.75, 1),
        ("echo_rnn.py --pieces 150 --epochs 2", "opencl", 0.98, 1),
        ("char_transformer.py --width 32 --blocks 1 --steps 30 --epochs 2", "opencl", 2, 4.5),
        ("vae.py --epochs 10", "opencl", 20, 26.5),
        ("nearest_neighbour.py", "opencl", 0.97, 1),
        ("logistic_regression.py", "opencl", 0.95, 1),
        ("custom_kernel.py", "opencl", 0, 0.01),
        ("two_devices.py --size 64", "opencl", 0, 1e-5),
    ],
)
def test_the_last_figure(run, command, backend, lowest, highest):
    assert lowest <= run(command, backend) <= highest


def test_resume_and_classify_png(run):
    unbroken = run("resume.py --epochs 2 --model unbroken.keras", "numpy")
    assert run("resume.py --epochs 1", "numpy") < run("resume.py --epochs 1", "numpy") == unbroken > 0.9
    dark_on_light = 16 - load_digits().images[4].repeat(5, axis=0).repeat(5, axis=1)
    clarinet.utils.save_img("four.png", dark_on_light[..., np.newaxis])
    assert run("classify_png.py four.png", "numpy") == 4


@pytest.mark.device
def test_fashion_mnist(run, tmp_path):
    for part in ("train", "t10k"):
        for kind, shape in (("images-idx3", (40, 28, 28)), ("labels-idx1", (40,))):
            values = np.random.default_rng(0).integers(0, 10, shape, "uint8")
            header = bytes([0, 0, 8, len(shape)]) + np.array(shape, ">i4").tobytes()
            (tmp_path / f"{part}-{kind}-ubyte.gz").write_bytes(gzip.compress(header + values.tobytes()))
    assert run("fashion_mnist.py --data . --epochs 1", "opencl") < 1e-3
