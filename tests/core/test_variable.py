import pickle

import numpy as np
import pytest

from clarinet import Variable, ops
from tests import targets


@pytest.mark.device
@pytest.mark.parametrize("new", [np.float32([5, 6]), ops.array([5.0, 6.0])], ids=["array", "tensor"])
def test_earlier_reads_keep_the_earlier_value(new, backend):
    variable = Variable([1.0, 2.0])
    variable.assign_add(1)
    lazy, read = variable * 2, variable.value
    variable.assign(new)
    assert [x.tolist() for x in (lazy, read, variable)] == [[4, 6], [2, 3], [5, 6]]


@pytest.mark.device
def test_a_variable_follows_the_backend():
    variable = Variable([1, 2])
    for backend in ("opencl", "numpy", "opencl"):
        with targets.use(backend):
            variable.assign(variable[::-1] * 2)
    assert variable.tolist() == [16, 8]


def test_an_initializer_gets_the_shape_and_dtype():
    variable = Variable(np.ones, (2, 1), "int8")
    assert (variable.tolist(), variable.dtype) == ([[1], [1]], "int8")
    with pytest.raises(ValueError, match="needs a shape"):
        Variable(np.ones)


@pytest.mark.parametrize(("value", "message"), [([1], r"\(2,\), but got a value of shape \(1,\)"), ([1, 300], "300")])
def test_a_bad_assignment_changes_nothing(value, message):
    variable = Variable([1, 2], dtype="uint8")
    with pytest.raises(ValueError, match=message):
        variable.assign(value)
    assert variable.tolist() == [1, 2]


def test_a_pickled_variable_is_a_copy(reference):
    variable = Variable([1.0], trainable=False, name="count")
    copy = pickle.loads(pickle.dumps(variable))
    copy.assign_sub(3)
    assert (variable.item(), copy.item(), copy.name, copy.trainable) == (1, -2, "count", False)
