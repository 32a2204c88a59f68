"""Python's operators, for everything that acts as a tensor."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from clarinet.core.tensor import Tensor

OPERATIONS: dict[str, Callable[..., Any]] = {}  # The public ops by name, as `@operation` registers them.


def _operator(name: str) -> Callable[..., "Tensor"]:
    return lambda *operands, **options: OPERATIONS[name](*operands, **options)


def _reflected(name: str) -> Callable[..., "Tensor"]:
    return lambda self, other: OPERATIONS[name](other, self)


def _comparison(name: str) -> Callable[..., Any]:
    return lambda x, y: NotImplemented if y is None or isinstance(y, str) else OPERATIONS[name](x, y)


def _reduction(name: str) -> Callable[..., Any]:
    """`np.mean(tensor)` and its like call the method with `out`, and get NumPy's own result."""

    def method(x: Any, *args: Any, **options: Any) -> Any:
        if "out" in options:
            return getattr(x.numpy(), name)(*args, **options)
        return OPERATIONS[name](x, *args, **options)

    return method


class Operators:
    """Sends each operator to the public op of the same meaning."""

    __slots__ = ()
    __array_priority__ = 100  # `array + tensor` gives a tensor.

    @property
    def shape(self) -> tuple[Any, ...]:
        raise NotImplementedError

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return int(math.prod(self.shape))

    @property
    def T(self) -> Any:
        return OPERATIONS["transpose"](self)

    def reshape(self, *shape: Any) -> Any:
        return OPERATIONS["reshape"](self, shape[0] if len(shape) == 1 else shape)

    def __hash__(self) -> int:
        return id(self)

    __add__, __radd__ = _operator("add"), _reflected("add")
    __sub__, __rsub__ = _operator("subtract"), _reflected("subtract")
    __mul__, __rmul__ = _operator("multiply"), _reflected("multiply")
    __truediv__, __rtruediv__ = _operator("true_divide"), _reflected("true_divide")
    __floordiv__, __rfloordiv__ = _operator("floor_divide"), _reflected("floor_divide")
    __mod__, __rmod__ = _operator("mod"), _reflected("mod")
    __pow__, __rpow__ = _operator("power"), _reflected("power")
    __matmul__, __rmatmul__ = _operator("matmul"), _reflected("matmul")
    __and__, __rand__ = _operator("bitwise_and"), _reflected("bitwise_and")
    __or__, __ror__ = _operator("bitwise_or"), _reflected("bitwise_or")
    __xor__, __rxor__ = _operator("bitwise_xor"), _reflected("bitwise_xor")
    __lshift__, __rshift__ = _operator("left_shift"), _operator("right_shift")
    __lt__, __le__ = _operator("less"), _operator("less_equal")
    __gt__, __ge__ = _operator("greater"), _operator("greater_equal")
    __eq__, __ne__ = _comparison("equal"), _comparison("not_equal")
    __neg__, __abs__, __invert__ = _operator("negative"), _operator("absolute"), _operator("bitwise_invert")
    __getitem__ = _operator("get_item")
    astype = _operator("cast")
    flatten = _operator("ravel")  # With a `squeeze` or a `transpose`, NumPy's would return tensors, not arrays.
    sum, mean, std, max, min = map(_reduction, ("sum", "mean", "std", "max", "min"))
    argmax, argmin, any, all = map(_reduction, ("argmax", "argmin", "any", "all"))
