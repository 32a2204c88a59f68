import subprocess
import sys

SCRIPT = """
import sys

import keras.backend as K
from keras.layers import Dense
from keras.optimizers.schedules import CosineDecay
from keras.preprocessing.sequence import pad_sequences

import neighbour

assert __name__ == "__main__" and K.backend() == "numpy"
assert neighbour.keras.layers.Dense is Dense is sys.modules["clarinet"].layers.Dense
print(sys.argv[1:])
sys.exit(3)
"""


def run(*arguments):
    return subprocess.run([sys.executable, "-m", "clarinet", "run", *arguments], capture_output=True, text=True)


def test_a_script_that_imports_keras(tmp_path, monkeypatch):
    monkeypatch.setenv("CLARINET_BACKEND", "numpy")
    (tmp_path / "script.py").write_text(SCRIPT)
    (tmp_path / "neighbour.py").write_text("import keras")
    result = run(tmp_path / "script.py", "--help", "two words")
    assert (result.returncode, result.stdout, result.stderr) == (3, "['--help', 'two words']\n", "")


def test_a_missing_script_is_named(tmp_path):
    assert f"there is no file {tmp_path / 'lost.py'}" in run(tmp_path / "lost.py").stderr
