import numpy as np
import pyopencl as cl
import pyopencl.array
import pytest

import clarinet
from clarinet import ops
from tests import targets
from tests.checks import assert_close, normal

pytestmark = pytest.mark.device


@pytest.fixture(autouse=True)
def queue():
    with targets.use("opencl"):
        yield clarinet.opencl.queue()


def test_memory_is_shared_both_ways(queue):
    array = cl.array.to_device(queue, normal(5, 32))[1:]
    tensor = clarinet.opencl.from_array(array)
    back = clarinet.opencl.to_array(tensor)
    assert (back.base_data.int_ptr, back.offset) == (array.base_data.int_ptr, 128)
    assert_close(clarinet.opencl.to_array(tensor.T * 2).get(), normal(5, 32)[1:].T * 2)


def test_an_array_keeps_its_tensors_memory():
    array = clarinet.opencl.to_array(ops.arange(4) * 2)
    for _ in range(3):
        (ops.arange(4) - 9).numpy()
    assert array.get().tolist() == [0, 2, 4, 6]


@pytest.mark.parametrize("value", [np.float32(2), np.zeros((0, 3), "int8"), np.array([True, False])])
def test_scalars_empty_tensors_and_bools_cross(value):
    assert_close(clarinet.opencl.from_array(clarinet.opencl.to_array(value)), value)


def test_work_on_another_queue_is_waited_for(queue):
    array = cl.array.to_device(cl.CommandQueue(queue.context), normal(1 << 20), async_=True)
    assert_close(clarinet.opencl.from_array(array) + 1, normal(1 << 20) + 1)


def test_what_cannot_be_shared_is_refused(queue):
    array = cl.array.to_device(queue, normal(4, 3))
    for view in (array.T, array[1:]):
        with pytest.raises(ValueError, match="row-major"):
            clarinet.opencl.from_array(view)
    context = cl.Context([queue.device])
    with pytest.raises(ValueError, match="not in the context"):
        clarinet.opencl.from_array(cl.array.to_device(cl.CommandQueue(context), normal(3)))
    with targets.use("numpy"), pytest.raises(RuntimeError, match="needs the opencl backend"):
        clarinet.opencl.to_array([1.0])
