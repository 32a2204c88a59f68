"""Shares memory with PyOpenCL, without a copy."""

import numpy as np
import pyopencl as cl
from pyopencl.array import Array

from clarinet.backend import Backend, registry
from clarinet.backend.cl.backend import OpenCLBackend
from clarinet.backend.cl.memory import Allocation, DeviceArray
from clarinet.backend.cl.plan.memory import ALIGNMENT
from clarinet.core import Tensor, TensorLike, convert, evaluation
from clarinet.core.storage import Storage, arrays_on
from clarinet.graph import dtypes


def queue() -> cl.CommandQueue:
    """The in-order queue of the device in use. Work that is put on it runs in turn with Clarinet's."""
    return _opencl(registry.current()).queue.commands


def to_array(tensor: TensorLike) -> Array:
    """A `pyopencl.array.Array` over the tensor's own memory, on its device's queue. It is for reading."""
    node = convert(tensor).node
    backend = _opencl(node.place or registry.current())
    evaluation.run([node])
    (array,) = arrays_on(backend, [node.value])
    dtype = dtypes.NUMPY[node.dtype]
    return Array(backend.queue.commands, node.shape, dtype, data=array.allocation.buffer, offset=array.offset)


def from_array(array: Array) -> Tensor:
    """A tensor over the memory of an array in the context of `queue()`. The array must not change from then on."""
    if not isinstance(array, Array):
        raise TypeError(f"Expected a pyopencl.array.Array, but got {type(array).__name__}.")
    backend, dtype = _opencl(registry.current()), dtypes.standardize(array.dtype)
    if array.context != backend.queue.commands.context:
        raise ValueError(
            f"The array is not in the context of {backend.device_name}, so its memory cannot be shared. "
            "Make it on `clarinet.opencl.queue()`, or copy it with `.get()`."
        )
    if not array.size:
        return convert(np.empty(array.shape, array.dtype))
    if not array.flags.c_contiguous or array.offset % ALIGNMENT or not array.dtype.isnative:
        raise ValueError(
            f"A shared array must be row-major, in native byte order, and start at a multiple of {ALIGNMENT} bytes, "
            f"but got dtype {array.dtype}, strides {array.strides} and offset {array.offset}."
        )
    if array.queue != backend.queue.commands:
        array.finish()
        if array.queue:
            array.queue.finish()
    shared = DeviceArray(Allocation(array.base_data, array.base_data.size), array.offset, array.shape, dtype)
    return Tensor(evaluation.leaf(Storage(shared, backend), array.shape, dtype))


def _opencl(backend: Backend) -> OpenCLBackend:
    if not isinstance(backend, OpenCLBackend):
        raise RuntimeError(f"Sharing memory with PyOpenCL needs the opencl backend, but this is {backend.name}.")
    return backend
