import threading

import numpy as np
import pytest

from clarinet import Sequential, layers, utils
from clarinet.data import AUTOTUNE, Dataset


def numbers(count=5):
    return Dataset(lambda: range(count), count)


def listed(dataset):
    return [x.tolist() for x in dataset]


@pytest.mark.parametrize(
    ("change", "expected", "length"),
    [
        (lambda d: d.map(lambda x: x * 2, num_parallel_calls=AUTOTUNE), [0, 2, 4, 6, 8], 5),
        (lambda d: d.map(lambda x: (x, x + 1)).map(lambda x, y: x * y), [0, 2, 6, 12, 20], 5),
        (lambda d: d.filter(lambda x: x % 2), [1, 3], -2),
        (lambda d: d.take(d.cardinality() // 2), [0, 1], 2),
        (lambda d: d.take(9).skip(3), [3, 4], 2),
        (lambda d: d.take(2).repeat(2).concatenate(d.skip(4)), [0, 1, 0, 1, 4], 5),
        (lambda d: d.take(2).repeat().take(3), [0, 1, 0], -2),
        (lambda d: d.take(0).repeat(), [], -2),
        (lambda d: d.batch(2), [[0, 1], [2, 3], [4]], 3),
        (lambda d: d.batch(2, drop_remainder=True), [[0, 1], [2, 3]], 2),
        (lambda d: d.batch(2).unbatch(), [0, 1, 2, 3, 4], -2),
        (lambda d: d.cache().prefetch(AUTOTUNE), [0, 1, 2, 3, 4], 5),
    ],
)
def test_a_method_gives_the_same_elements_on_each_pass(change, expected, length):
    dataset = change(numbers())
    assert listed(dataset) == listed(dataset) == expected and dataset.cardinality().numpy() == length


def test_shuffling_differs_by_pass_and_repeats_by_seed():
    first, second = (listed(numbers(20).shuffle(20, seed=1).repeat(2)) for _ in range(2))
    assert first == second and first[:20] != first[20:] and sorted(first[:20]) == list(range(20))
    fixed = numbers(20).shuffle(4, reshuffle_each_iteration=False)
    assert listed(fixed) == listed(fixed) and all(x < place + 4 for place, x in enumerate(listed(fixed)))


def test_the_cache_keeps_only_a_whole_pass_and_hands_out_copies():
    calls = []
    dataset = numbers(3).map(lambda x: calls.append(x) or x).cache()
    assert listed(dataset.take(1)) == [0]
    for x in dataset.take(3):
        x += 1
    assert listed(dataset) == [0, 1, 2] and len(calls) == 4


def test_an_abandoned_prefetch_leaves_no_thread():
    before = threading.active_count()
    assert listed(numbers().repeat().prefetch(2).take(2)) == [0, 1] and threading.active_count() == before


def test_windows_are_paired_with_the_target_at_their_start():
    series = np.arange(20)
    windows = utils.timeseries_dataset_from_array(series, -series, 3, 4, 2, batch_size=2, start_index=1, end_index=15)
    assert [(x.tolist(), y.tolist()) for x, y in windows] == [
        ([[1, 3, 5], [5, 7, 9]], [-1, -5]),
        ([[9, 11, 13]], [-9]),
    ]
    singles = utils.timeseries_dataset_from_array(series, series[3:], 3, batch_size=None, shuffle=True)
    assert len(singles) == 17 and all(y == x[-1] + 1 for x, y in singles)
    with pytest.raises(ValueError, match="no window that spans 21 steps"):
        utils.timeseries_dataset_from_array(series, None, 21)


@pytest.mark.device
def test_a_model_trains_on_windows_that_a_layer_maps(backend):
    series, scale = np.sin(np.arange(100) / 2), layers.Rescaling(2.0)
    windows = utils.timeseries_dataset_from_array(series, series[4:], 4, batch_size=16, shuffle=True)
    model = Sequential([layers.Dense(1)])
    model.compile("sgd", "mse")
    losses = model.fit(windows.map(lambda x, y: (scale(x), y)).prefetch(2), epochs=8, verbose=0).history["loss"]
    assert losses[-1] < losses[0] / 5
