import collections

import keras
import pytest

from clarinet import tree

Point = collections.namedtuple("Point", "y x")


@pytest.mark.parametrize("nest", [1, None, "text", [], {"b": [1, None], "a": (2, Point(3, 4))}], ids=str)
def test_beside_keras(nest):
    def results(library):
        leaves = library.flatten(nest)
        packed = library.pack_sequence_as(nest, list(range(len(leaves))))
        return library.is_nested(nest), leaves, packed, library.map_structure(lambda *x: str(x), nest, packed)

    assert results(tree) == results(keras.tree)


def test_structures_must_agree():
    with pytest.raises(ValueError, match="structures differ"):
        tree.map_structure(max, [1, 2], [1, [2]])
