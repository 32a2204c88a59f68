import re

import numpy as np
import pytest

import clarinet
from clarinet import ops
from tests.ops.cases import HEADS, IMAGES, MATRIX, ROW, Case, X, ints

REFUSED = [
    (Case("add", X, MATRIX.T), "(2, 3, 4) and (4, 3)"),
    (Case("bitwise_and", X, 1), "integers or booleans"),
    (Case("where", X > 0, X), "both"),
    (Case("sum", X, 3), "Axis 3 is out of range"),
    (Case("sum", X, (0, -3)), "repeated"),
    (Case("max", X[:0]), "empty axis"),
    (Case("zeros", (2, -1)), "negative size"),
    (Case("full", 2, 300, "uint8"), "300"),
    (Case("arange", 300, dtype="uint8"), "299"),
    (Case("reshape", X, (5, -1)), "(2, 3, 4) cannot be reshaped to (5, -1)"),
    (Case("squeeze", X, 0), "size 1"),
    (Case("transpose", X, (0, 1)), "takes 3 axes"),
    (Case("broadcast_to", X, (3, 4)), "(2, 3, 4) cannot be broadcast to (3, 4)"),
    (Case("pad", X, ((1, 1), (1, 1))), "for each axis"),
    (Case("pad", X, 1, "mirror"), "'reflect'"),
    (Case("concatenate", [X, MATRIX]), "(2, 3, 4) and (3, 4)"),
    (Case("stack", [ROW, MATRIX]), "(3, 4) and (4,)"),
    (Case("split", X, 2, 1), "2 equal sections"),
    (Case("get_item", X, (0, 3)), "Index 3 is out of range for axis 1"),
    (Case("get_item", ROW, (0, 0)), "at most 1"),
    (Case("get_item", X, ROW > 0), "mask of shape (4,)"),
    (Case("take", X, ROW), "must be integers"),
    (Case("matmul", X, MATRIX), "(2, 3, 4) and (3, 4)"),
    (Case("tensordot", X, MATRIX, 1), "do not match"),
    *[(Case("einsum", text, MATRIX, MATRIX), "(3, 4) and (3, 4)") for text in ("ij,jk", "ij", "ij,i", "ij,ij->k")],
    (Case("quantile", X, 50), "but got 50"),
    (Case("top_k", ROW, 5), "no top 5"),
    (Case("slice", ROW, (3,), (2,)), "length 2 cannot start at 3"),
    (Case("scatter_update", ROW, [[0]], [1], "mul"), "'mul'"),
    (Case("norm", MATRIX, 2), "'fro'"),
    (Case("rearrange", X, "a b (c d) -> a b c d", c=3), "does not fit"),
    (Case("conv", IMAGES, np.ones((3, 3, 3, 2))), "(3, 3, 3, 2) does not fit inputs of shape (2, 7, 6, 4)"),
    (Case("conv", IMAGES, np.ones((3, 3, 4, 2)), padding="causal"), "'causal'"),
    (Case("max_pool", IMAGES, 7), "does not fit"),
    (Case("max_pool", IMAGES, 2, 0), "at least 1"),
    (Case("binary_crossentropy", ROW, MATRIX), "(4,) and (3, 4)"),
    (Case("categorical_crossentropy", MATRIX[:, :1], MATRIX[:, :1]), "binary cross-entropy"),
    (Case("sparse_categorical_crossentropy", ints(0, 1), MATRIX), "labels of shape (3,)"),
    (Case("one_hot", ints(1), 3, sparse=True), "no sparse"),
    (Case("dot_product_attention", *HEADS, flash_attention=True), "flash_attention"),
    (Case("image.crop_images", IMAGES, 1, 1), "exactly two"),
    (Case("image.resize", MATRIX, (2, 2)), "shape (3, 4)"),
]
FAULTY = [
    (Case("take", ROW, ints(0, 4)), "Index 4 is out of range for an axis of size 4"),
    (Case("take", ROW, np.array([2**32])), f"Index {2**32} "),
    (Case("get_item", MATRIX, ints(-4)), "Index -4 "),
    (Case("scatter", ints([5]), ROW[:1], (3,)), "Index 5 "),
    (Case("segment_sum", ROW, ints(0, 1, 2, 1), 2), "Segment id 2 is out of range for 2 segments"),
    (Case("bincount", ints(1, -1), minlength=3), "-1 is not one of 3 bins"),
    (Case("slice", ROW, ints(1), (4,)), "cannot start at 1"),
    (Case("slice_update", ROW, ints(-1), ROW[:2]), "cannot start at -1"),
    (Case("sparse_categorical_crossentropy", ints(0, 4, 1), MATRIX, True), "Label 4 is not one of the 4 classes"),
    (Case("sparse_categorical_crossentropy", np.float32([0, 0.5, 1]), MATRIX, True), "Label 0.5 "),
]


@pytest.mark.parametrize(("case", "message"), REFUSED, ids=repr)
def test_bad_arguments_raise_at_the_call(case, message):
    with pytest.raises((ValueError, TypeError, IndexError), match=re.escape(message)):
        case(*case.inputs)


@pytest.mark.device
@pytest.mark.parametrize(("case", "message"), FAULTY, ids=repr)
def test_bad_data_raises_when_it_is_computed(case, message, backend):
    with pytest.raises(IndexError, match=re.escape(message)):
        clarinet.function(case.__call__)(*case.inputs)


def test_a_shape_that_depends_on_data_cannot_be_compiled(reference):
    with pytest.raises(TypeError, match="being compiled"):
        clarinet.function(lambda x: ops.sum(x[x > 0]))(ROW)
