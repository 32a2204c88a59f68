import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import clarinet
from clarinet import Variable, config, layers, ops
from clarinet.backend import registry
from clarinet.backend.numpy import NumpyBackend
from clarinet.backend.numpy.interpreter import Interpreter
from tests import targets
from tests.checks import assert_close, normal


class Chip(NumpyBackend):
    """One of two devices that note what they are asked to do."""

    def __init__(self, name, chips, log):
        self.device_name, self.chips, self.log = name, chips, log

    def on(self, device):
        return self.chips[device]

    def upload(self, values):
        self.log.append(("upload", self.device_name))
        return super().upload(values)

    def compile(self, graph):
        chip = self

        class Noted(Interpreter):
            def run(self, *args):
                chip.log.append(("run", chip.device_name))
                return super().run(*args)

        return Noted(super().compile(graph).graph)


@pytest.fixture
def log(monkeypatch):
    chips, log = {}, []
    chips.update({name: Chip(name, chips, log) for name in ("gpu:0", "gpu:1")})
    monkeypatch.setattr(registry, "_current", chips["gpu:0"])
    return log


def runs(log):
    return [device for action, device in log if action == "run"]


@pytest.fixture
def pair():
    """The two best OpenCL devices, or the only one twice."""
    with targets.use("opencl"):
        yield (clarinet.devices() * 2)[:2]


def test_a_lazy_tensor_is_computed_where_it_was_made(log):
    outside = ops.arange(3) + 1
    with clarinet.device("gpu:1"):
        inside = ops.arange(3) * 2
        assert (outside.tolist(), outside.device, config.device()) == ([1, 2, 3], "gpu:0", "gpu:1")
    with clarinet.device("gpu:0"):
        both = inside + outside
    assert (both.tolist(), both.device, inside.device) == ([1, 4, 7], "gpu:0", "gpu:1")
    assert runs(log) == ["gpu:0", "gpu:1", "gpu:0"]


def test_ops_and_functions_follow_their_placed_operands(log):
    x = ops.array([1.0, 2.0])
    moved = x.to("gpu:1")
    results = [ops.ones(2) + moved, clarinet.function(ops.square)(moved), moved.fill(7), moved.to("gpu:1")]
    assert [y.tolist() for y in results] == [[2, 3], [1, 4], [7, 7], [1, 2]]
    assert ({y.device for y in results}, x.device, runs(log)) == ({"gpu:1"}, "gpu:0", ["gpu:1"] * 3)


def test_gradients_cross_devices(log):
    weight = Variable([1.0, 2.0])
    with clarinet.GradientTape() as tape:
        hidden = ops.scan(lambda total, x: (total + x * x, None), 0.0, weight.value.to("gpu:1"))[0]
        loss = hidden.to("gpu:0") * 3
    with clarinet.device("gpu:0"):
        assert tape.gradient(loss, weight).tolist() == [6, 12]


def test_each_device_keeps_its_copy_of_a_variable_until_it_changes(log):
    variable = Variable([1, 2])

    def doubled(device):
        with clarinet.device(device):
            return (variable + variable).tolist()

    assert [doubled(device) for device in ("gpu:0", "gpu:1") * 3] == [[2, 4]] * 6
    assert [device for action, device in log if action == "upload"] == ["gpu:0", "gpu:1"]
    for change, expected in [(clarinet.function(variable.assign_add), 4), (variable.assign_add, 6), (variable.fill, 2)]:
        with clarinet.device("gpu:1"):
            change(1)
        assert (variable.device, doubled("gpu:0")[0], doubled("gpu:1")[0]) == ("gpu:1", expected, expected)
    variable.assign([5, 5])
    assert doubled("gpu:0") == doubled("gpu:1") == [10, 10]


def test_a_compiled_function_stays_on_one_device(log):
    with pytest.raises(ValueError, match="one device, here gpu:0, but asked for 'gpu:1'"):
        clarinet.function(lambda x: x.to("gpu:1"))(np.ones(2))


def test_a_missing_device_is_named(backend):
    assert config.device() in clarinet.devices()
    with pytest.raises(RuntimeError, match="'gpu:7'"):
        clarinet.device("gpu:7")


@pytest.mark.device
def test_two_threads_train_on_two_devices_at_once(pair):
    x, together = ops.array(normal(32, 4)) * 2, threading.Barrier(2, timeout=60)

    def new_model():
        model = clarinet.Sequential([clarinet.Input((4,)), layers.Dense(1, kernel_initializer="ones")])
        model.compile("sgd", "mse")
        return model

    def train(device, model, meet=together.wait):
        with clarinet.device(device):
            meet()
            model.fit(ops.tanh(x), normal(32, 1), batch_size=8, epochs=5, shuffle=False, verbose=0)
            meet()
        return model.weights[0]

    with ThreadPoolExecutor(2) as pool:
        weights = list(pool.map(train, pair, [new_model(), new_model()]))
    assert [weight.device for weight in weights] == pair
    assert_close(weights, [train(pair[0], new_model(), lambda: None)] * 2)


@pytest.mark.device
def test_a_reader_on_another_device_sees_only_whole_updates(pair):
    counts = Variable(np.zeros(5000, "int32"))
    count, read = clarinet.function(lambda: counts.assign_add(1)[0]), clarinet.function(lambda: counts + 0)

    def repeat(device, function):
        with clarinet.device(device):
            return [np.unique(function()).item() for _ in range(300)]

    with ThreadPoolExecutor(2) as pool:
        written, seen = pool.map(repeat, pair, [count, read])
    assert (written, seen) == (list(range(1, 301)), sorted(seen))
    assert repeat(pair[1], read)[0] == 300
