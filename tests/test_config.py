"""Choosing a backend and a device, the device list, the profiler and the program cache."""

import os
import subprocess
import sys

import numpy as np
import pytest

import clarinet
from clarinet import config, ops
from clarinet.backend import registry
from clarinet.backend.cl import discovery, selection
from clarinet.backend.numpy import NumpyBackend
from tests import targets

WHICH = "import clarinet; print(clarinet.config.backend())"
COMPUTE = "import numpy, clarinet; print(float(clarinet.ops.sum(numpy.arange(9.0, dtype='float32'))))"


@pytest.fixture
def python(tmp_path):
    """Runs Python as a new user, in an empty folder."""
    folders = {name: tmp_path / name for name in ("HOME", "TMPDIR", "work")}
    for folder in folders.values():
        folder.mkdir()
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("CLARINET_", "XDG_"))}

    def run(*arguments, **environment):
        variables = inherited | {name: str(folder) for name, folder in folders.items()} | environment
        command = [sys.executable, *arguments]
        return subprocess.run(command, env=variables, cwd=folders["work"], capture_output=True, text=True, timeout=120)

    return run


def write_config(python, content):
    code = "from clarinet import settings as s; p = s.config_file(); p.parent.mkdir(parents=True, exist_ok=True)"
    python("-c", f"{code}; p.write_bytes({content!r})")


def test_a_call_outranks_the_environment_which_outranks_the_file(python):
    assert python("-c", WHICH).stdout == "opencl\n"
    write_config(python, b'\xef\xbb\xbfbackend = "numpy"\r\n')  # As Windows saves it.
    assert python("-c", WHICH).stdout == "numpy\n"
    both = f"{WHICH}; clarinet.config.set_backend('numpy'); {WHICH}"
    assert python("-c", both, CLARINET_BACKEND="opencl").stdout == "opencl\nnumpy\n"


@pytest.mark.parametrize(
    ("content", "message"), [(b"backend = numpy", "is not a TOML file"), (b'devise = "gpu"', "sets 'devise'")]
)
def test_a_bad_config_file_is_named(python, content, message):
    write_config(python, content)
    assert f"config.toml {message}" in python("-m", "clarinet").stderr


def test_without_a_driver_numpy_is_used_and_says_so_once(python):
    no_devices = "from clarinet.backend.cl import discovery; discovery.cl.get_platforms = list"
    result = python("-c", f"{no_devices}; {WHICH}; clarinet.config.set_backend(None); {COMPUTE}")
    assert result.stdout == "numpy\n36.0\n"
    assert result.stderr.count("apt install pocl-opencl-icd") == 1


def test_importing_and_building_a_model_touch_no_device(python):
    model = "clarinet.Sequential([clarinet.Input((3,)), clarinet.layers.Dense(2)]).compile('adam', 'mse')"
    assert python("-c", f"import sys, clarinet; {model}; print('pyopencl' in sys.modules)").stdout == "False\n"


def test_the_device_list_marks_the_chosen_one(python):
    lines = python("-m", "clarinet").stdout.splitlines()
    (chosen,) = [line for line in lines if line.startswith("*")]
    assert "in use" in chosen
    assert sum(" works; " in line for line in lines) == len(discovery.devices()[0]) - 1


def test_programs_are_cached_in_the_cache_folder_alone(python, tmp_path):
    assert python("-c", COMPUTE).stdout == "36.0\n"
    assert not [*(tmp_path / "work").iterdir(), *(tmp_path / "TMPDIR").iterdir()]
    cached = [path for path in (tmp_path / "HOME").rglob("*") if path.is_file()]
    assert cached
    for path in cached:
        if path.parent.name == "programs":
            path.write_bytes(path.read_bytes()[:-40] + bytes(40))
    assert python("-c", COMPUTE).stdout == "36.0\n"


def test_a_missing_backend_or_device_is_an_error_that_lists_the_others():
    with targets.use("opencl"):
        device = config.device()
        with pytest.raises(ValueError, match=r"no backend named 'cuda'.*opencl, numpy"):
            config.set_backend("cuda")
        with pytest.raises(RuntimeError, match=rf"matches 'gpu:7'.*{device}"):
            config.set_device("gpu:7")
        assert (config.backend(), config.device()) == ("opencl", device)


def test_a_device_that_cannot_run_a_kernel_is_passed_over(monkeypatch):
    working = discovery.devices()[0][0]
    broken = discovery.Device("gpu:9", working.handle)
    monkeypatch.setattr(selection, "devices", lambda: ([broken, working], []))
    with monkeypatch.context() as patch:
        patch.setattr("clarinet.backend.cl.programs.program", lambda *arguments: "not OpenCL C")
        with pytest.raises(RuntimeError, match="gpu:9 was passed over because it failed to run a kernel"):
            selection.open_backend("gpu:9")
    assert selection.open_backend("auto").device_name == working.name


def test_training_goes_on_across_a_change_of_backend(monkeypatch):
    class Counting(NumpyBackend):
        name, compiled = "counting", 0

        def compile(self, graph):
            Counting.compiled += 1
            return super().compile(graph)

    monkeypatch.setattr(registry, "_FACTORIES", dict(registry._FACTORIES))
    config.register_backend("counting", lambda device: Counting())
    x = np.linspace(-1, 1, 40, dtype="float32").reshape(20, 2)

    def losses(*backends):
        clarinet.utils.set_random_seed(0)
        model = clarinet.Sequential([clarinet.Input((2,)), clarinet.layers.Dense(1)])
        model.compile("adam", "mse")
        for name in backends:
            with targets.use(name):
                assert config.backend() == name
                yield model.fit(x, x[:, 0], batch_size=5, verbose=0).history["loss"][0]

    np.testing.assert_allclose([*losses("opencl", "counting", "opencl")], [*losses(*["numpy"] * 3)], rtol=1e-5)
    assert Counting.compiled == 1


def test_the_profiler_gives_each_kernel_its_time_layer_and_source():
    with targets.use("opencl"):
        layer, x = clarinet.layers.Dense(256, name="wide"), np.ones((128, 512), "float32")
        with clarinet.Profile() as profile:
            ops.convert_to_numpy(layer(x))
    (kernel,) = [kernel for kernel in profile.kernels if kernel.flops]
    assert (kernel.layers, kernel.calls, kernel.flops) == (["wide"], 1, 2 * 128 * 512 * 256)
    assert kernel.seconds > 0
    assert "kernel void gemm" in kernel.source
    assert "wide" not in kernel.source
    assert "GFLOP/s" in str(profile)
