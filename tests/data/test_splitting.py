import numpy as np
import pytest

from clarinet.utils import split_dataset

X = np.arange(10)


@pytest.mark.parametrize(
    ("sizes", "left", "right"), [((0.8, None), 8, 2), ((None, 3), 7, 3), ((2, 0.5), 2, 5), ((0.26, None), 3, 7)]
)
def test_the_first_and_the_last(sizes, left, right):
    first, last = split_dataset([X, -X], *sizes)
    np.testing.assert_equal([*first.batch(10), *last.batch(10)], [(x, -x) for x in (X[:left], X[-right:])])


def test_a_shuffled_dataset():
    whole, _ = split_dataset(X, 9)
    values = [int(x) for part in split_dataset(whole, 4, shuffle=True, seed=0) for x in part]
    assert values != sorted(values) == list(range(9))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [((X,), "needs a"), ((X, 8, 3), "parts of 8 and 3"), ((X, 1.0), "10 and 0"), (((X, X[1:]), 2), "same number")],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        split_dataset(*arguments)
