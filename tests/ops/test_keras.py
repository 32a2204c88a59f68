import itertools

import jax
import keras
import optree
import pytest

import clarinet
from tests.checks import assert_close
from tests.ops.cases import AS_KERAS


@pytest.mark.filterwarnings("ignore:You passed `rms_scaling")
@pytest.mark.parametrize("family", AS_KERAS)
def test_values_are_keras(family, reference):
    cases = AS_KERAS[family]
    theirs = jax.jit(lambda inputs: [case.call(keras.ops, x) for case, x in zip(cases, inputs, strict=True)])
    for case, expected in zip(cases, theirs([case.inputs for case in cases]), strict=True):
        print(case)  # Names the op in the report of a failure.
        actual = clarinet.function(case.__call__)(*case.inputs)
        assert_close(actual, expected)
        assert [x.dtype for x in optree.tree_leaves(actual)] == [x.dtype.name for x in optree.tree_leaves(expected)]


def test_dtypes_are_keras():
    names = ["bool", "int8", "uint8", "int32", "float16", "bfloat16", "float32"]
    unary = ["sum", "prod", "mean", "var", "max", "cumsum", "argmax", "abs", "square", "exp", "floor", "sqrt"]
    calls = [(name, [dtype]) for name in unary for dtype in names[1:]]
    calls += [
        (name, pair) for name in ("add", "divide", "maximum", "less") for pair in itertools.combinations(names, 2)
    ]
    calls += [("multiply", [dtype, number]) for dtype in names for number in (2, 0.5)]
    calls += [("matmul", [dtype, dtype]) for dtype in names[1:]]

    def dtype(library, name, operands):
        tensors = [library.KerasTensor((2, 2), x) if isinstance(x, str) else x for x in operands]
        return getattr(library.ops, name)(*tensors).dtype

    assert [call for call in calls if dtype(clarinet, *call) != dtype(keras, *call)] == []
