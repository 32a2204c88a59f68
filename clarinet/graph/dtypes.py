"""Element types, named by strings as in Keras, and how they combine."""

from functools import cache, reduce
from typing import Any

import numpy as np

FLOATS = ("float16", "bfloat16", "float32", "float64")
INTEGERS = ("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64")
ALL = ("bool", *INTEGERS, *FLOATS)


class _NumpyDtypes(dict[str, np.dtype[Any]]):
    def __missing__(self, name: str) -> np.dtype[Any]:
        import ml_dtypes  # It takes longer to import than the rest of Clarinet, and only bfloat16 needs it.

        return self.setdefault(name, np.dtype(getattr(ml_dtypes, name)))


NUMPY = _NumpyDtypes({name: np.dtype(name) for name in ALL if name != "bfloat16"})
_NAMES: dict[Any, str] = {dtype: name for name, dtype in NUMPY.items()}
_ALIASES: dict[Any, str] = {float: "float32", "float": "float32", int: "int32", "int": "int32"}


def standardize(dtype: Any) -> str:
    """The name of a dtype given as a string, a Python type or a NumPy dtype."""
    if isinstance(dtype, np.dtype):
        name = _NAMES.get(dtype) or dtype.name
    elif dtype in _ALIASES:
        name = _ALIASES[dtype]
    else:
        name = np.dtype(dtype).name if isinstance(dtype, type) else dtype
    if name not in ALL:
        raise ValueError(f"Tensors cannot have dtype {name!r}; the dtypes are {', '.join(ALL)}.")
    return name


def itemsize(dtype: str) -> int:
    return NUMPY[dtype].itemsize


def limits(dtype: str) -> tuple[float, float]:
    """The lowest and the highest value, which are infinities for floats."""
    if dtype in FLOATS:
        return -np.inf, np.inf
    if dtype == "bool":
        return False, True
    info = np.iinfo(dtype)
    return info.min, info.max


def promote(*dtypes: str) -> str:
    """The dtype in which values of these dtypes meet. Any float outranks any integer."""
    return reduce(_promote_pair, dtypes)


@cache
def _promote_pair(first: str, second: str) -> str:
    if (first in FLOATS) != (second in FLOATS):
        return first if first in FLOATS else second
    if {first, second} == {"float16", "bfloat16"}:
        return "float32"
    return np.promote_types(NUMPY[first], NUMPY[second]).name
