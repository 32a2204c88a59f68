import inspect
import itertools
import re
from pathlib import Path

import jax
import keras
import optree
import pytest

import clarinet
from clarinet import ops
from tests.checks import assert_close
from tests.ops.cases import AS_KERAS

MODULES = [(keras.ops, ops), (keras.ops.image, ops.image), (keras.random, clarinet.random)]


def functions(module):
    return [name for name in dir(module) if inspect.isfunction(getattr(module, name)) and name[0] != "_"]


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


@pytest.mark.parametrize(("theirs", "ours"), MODULES, ids=["ops", "image", "random"])
def test_signatures_are_keras(theirs, ours):
    def parameters(module, name):
        found = inspect.signature(getattr(module, name)).parameters.values()
        # `multi_hot` takes keywords only for an old name of `num_classes`.
        return [(p.name, p.kind, p.default) for p in found if (name, p.kind) != ("multi_hot", p.VAR_KEYWORD)]

    shared = [name for name in functions(theirs) if hasattr(ours, name)]
    assert [name for name in shared if parameters(ours, name) != parameters(theirs, name)] == []


@pytest.mark.parametrize("name", ["numpy", "nn", "linalg"])
def test_submodules_hold_what_keras_has_there(name):
    theirs, ours = getattr(keras.ops, name), getattr(ops, name)
    assert [x for x in functions(theirs) if hasattr(ops, x) and not hasattr(ours, x)] == []


def test_the_manual_lists_what_is_missing():
    section = (Path(__file__).parents[2] / "docs/ops.md").read_text().split("## Missing")[1]
    missing = {name for theirs, ours in MODULES for name in functions(theirs) if not hasattr(ours, name)}
    assert set(re.findall(r"`(\w+)`", section)) == missing
    assert len(set(functions(keras.ops)) - missing) >= 280
