import gzip
import re
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

from tests import targets

ROOT = Path(__file__).parent.parent


def run(script, monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", [script, *map(str, arguments)])
    with targets.use("opencl"):
        runpy.run_path(str(ROOT / "examples" / script))


@pytest.mark.device
def test_quickstart(monkeypatch, capsys):
    run("quickstart.py", monkeypatch)
    assert float(capsys.readouterr().out.split()[-1]) > 0.96


@pytest.mark.device
def test_fashion_mnist(monkeypatch, capsys, tmp_path):
    for part in ("train", "t10k"):
        for kind, shape in (("images-idx3", (40, 28, 28)), ("labels-idx1", (40,))):
            values = np.random.default_rng(0).integers(0, 10, shape, "uint8")
            header = bytes([0, 0, 8, len(shape)]) + np.array(shape, ">i4").tobytes()
            (tmp_path / f"{part}-{kind}-ubyte.gz").write_bytes(gzip.compress(header + values.tobytes()))
    run("fashion_mnist.py", monkeypatch, "--data", tmp_path, "--output", tmp_path / "model.h5", "--epochs", 1)
    assert float(capsys.readouterr().out.split()[-1]) < 1e-3


@pytest.mark.parametrize("page", ["models.md", "training.md", "data.md", "layers.md"])
def test_the_examples_in_a_guide(reference, page, tmp_path, monkeypatch):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    assert blocks
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks), {"__name__": "__main__"})
