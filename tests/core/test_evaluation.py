import gc

import numpy as np
import pytest

import clarinet
from clarinet import Variable, ops
from clarinet.backend import registry
from clarinet.backend.cl.executable import Binding
from clarinet.backend.cl.memory import Allocation
from clarinet.core.storage import Storage
from clarinet.graph import Node
from tests.checks import normal


def census():
    gc.collect()
    alive = gc.get_objects()
    return [sum(type(x) is kind for x in alive) for kind in (Node, Storage, Allocation, Binding)]


@pytest.mark.device
def test_a_loop_of_eager_steps_neither_recompiles_nor_grows(backend, monkeypatch):
    weight, optimizer = Variable(np.zeros((4, 1), "float32")), clarinet.optimizers.SGD(0.1, momentum=0.5)

    def train(steps):
        total = ops.zeros(())
        for step in range(steps):
            x = normal(8, 4, seed=step)
            with clarinet.GradientTape() as tape:
                loss = ops.mean(ops.square(x @ weight - x[:, :1]))
            optimizer.apply([tape.gradient(loss, weight)], [weight])
            total += loss
            float(total)

    train(5)
    monkeypatch.setattr(registry.current(), "compile", lambda graph: pytest.fail("compiled again"))
    before = census()
    train(200)
    assert census() == before
    np.testing.assert_allclose(weight.numpy().ravel(), [1, 0, 0, 0], atol=1e-4)
