import numpy as np
import pytest

import clarinet
from clarinet import Variable, ops


def test_one_trace_for_each_shape_and_plain_argument(reference):
    traces = []

    @clarinet.function
    def scale(x, by):
        traces.append((x.shape, by))
        return {"scaled": x * by, "note": "kept"}

    results = [scale(np.full(size, fill), by) for size, fill, by in ((1, 1, 2), (1, 5, 2), (2, 1, 2), (1, 1, 3))]
    assert [result["scaled"].tolist() for result in results] == [[2], [10], [2, 2], [3]]
    assert (traces, results[1]["note"]) == ([((1,), 2), ((2,), 2), ((1,), 3)], "kept")


@pytest.mark.device
def test_a_step_reads_its_own_assignments(backend):
    first, second = Variable(1.0), Variable(10.0)

    @clarinet.function
    def swap():
        old = first.value
        first.assign(second)
        second.assign(old + first)
        return old

    assert [swap().item(), swap().item(), first.item(), second.item()] == [1, 10, 11, 21]


@pytest.mark.device
def test_a_failed_check_commits_nothing(backend):
    count, total = Variable(0), Variable(0)

    @clarinet.function
    def step(index):
        count.assign_add(1)
        total.assign_add(ops.arange(3)[index])

    step(np.array(2))
    with pytest.raises(IndexError, match="Index 3"):
        step(np.array(3))
    assert (count.item(), total.item()) == (1, 2)


def test_replay_repeats_a_step(reference):
    count = Variable(0)
    assert clarinet.function(lambda: count.assign_add(2)).replay((), times=4).item() == count.item() == 8


def test_each_instance_compiles_its_own_method(reference):
    class Counter:
        def __init__(self, step):
            self.count, self.step = Variable(0), step

        @clarinet.function
        def advance(self):
            return self.count.assign_add(self.step)

    slow, fast = Counter(1), Counter(5)
    assert [counter.advance().item() for counter in (slow, fast, slow)] == [1, 5, 2]


def test_branching_on_a_traced_value_says_what_to_use(reference):
    with pytest.raises(TypeError, match=r"ops\.where"):
        clarinet.function(lambda x: 1 if x > 0 else 2)(np.array(1))
