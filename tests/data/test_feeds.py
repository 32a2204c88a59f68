import itertools
import threading

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import clarinet
from clarinet import callbacks, utils
from tests.checks import assert_close, normal
from tests.models.recipes import compiled

pytestmark = pytest.mark.usefixtures("reference")


class Echo(clarinet.Model):
    """Trains nothing; notes each batch."""

    def __init__(self):
        super().__init__()
        self.seen = []
        self.compile(run_eagerly=True)

    def train_step(self, x):
        self.seen.append(x.numpy().tolist())
        return {}


class Numbers(utils.PyDataset):
    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.offset = 0

    def __len__(self):
        return 4

    def __getitem__(self, index):
        return np.array([self.offset + index])

    def on_epoch_end(self):
        self.offset += 10


def batches_of(x, **options):
    model = Echo()
    model.fit(x, verbose=0, **options)
    return model.seen


def trained(x, y, **options):
    utils.set_random_seed(1)
    model, data = compiled()
    return model.fit(**data | {"x": x, "y": y} | options, epochs=2).history, model.get_weights()


X, Y = np.round(4 * normal(20, 5)), np.arange(20) % 3


@pytest.mark.parametrize(
    "form",
    [
        np.ndarray.tolist,
        np.asfortranarray,
        lambda x: x.astype(">f8"),
        lambda x: x.astype("int8"),
        lambda x: x.astype("float16"),
        lambda x: x.astype(object),
        lambda x: np.repeat(x, 2, axis=0)[::2],
        lambda x: pd.DataFrame(x) if x.ndim > 1 else pd.Series(x, index=range(100, 120)),
        lambda x: sparse.coo_matrix(x) if x.ndim > 1 else x,
        clarinet.ops.convert_to_tensor,
    ],
)
def test_any_form_of_array_trains_alike(form):
    assert_close(trained(form(X), form(Y)), trained(X, Y))


def test_arrays_on_disk_train_alike(tmp_path):
    np.save(tmp_path / "x.npy", X.astype("float64"))
    expected = trained(X, Y, validation_split=0.25)
    assert_close(trained(np.load(tmp_path / "x.npy", mmap_mode="r"), Y, validation_split=0.25), expected)
    with h5py.File(tmp_path / "data.h5", "w") as file:
        file["x"], file["y"] = X, Y
        assert_close(trained(file["x"], file["y"], validation_split=0.25), expected)


def test_text_in_a_data_frame_is_located():
    frame = pd.DataFrame({"age": [1.0, 2.0], "member": [True, False], "city": [3, "Oslo"]})
    assert batches_of(frame[["age", "member"]], shuffle=False) == [[[1, 1], [2, 0]]]
    with pytest.raises(TypeError, match="'Oslo' in row 1, column 'city'"):
        batches_of(frame)


def test_numbers_are_not_narrowed():
    tokens = clarinet.Input((), dtype="int32")
    assert clarinet.Model(tokens, tokens + 0).predict_on_batch(np.array([2.0**24 + 1])).item() == 2**24 + 1
    precise = clarinet.Input((), dtype="float64")
    assert clarinet.Model(precise, precise * 1).predict_on_batch(np.array([0.1])).item() == 0.1
    with pytest.raises(ValueError, match="float32 cannot hold"):
        batches_of(np.array([1e300]))


def test_each_epoch_has_every_row_once_in_a_new_order():
    seen = batches_of(np.arange(10), batch_size=4, epochs=2)
    first, second = np.concatenate(seen).reshape(2, 10).tolist()
    assert list(map(len, seen)) == [4, 4, 2] * 2
    assert sorted(first) == sorted(second) == list(range(10)) != first != second


def test_rows_can_be_shuffled_within_their_batches():
    seen = batches_of(np.arange(12), batch_size=6, shuffle="batch")
    assert list(map(sorted, seen)) == [list(range(6)), list(range(6, 12))] != seen


def test_short_epochs_continue_the_pass():
    seen = batches_of(np.arange(4), batch_size=1, epochs=3, steps_per_epoch=2, shuffle=False)
    assert seen == [[0], [1], [2], [3], [0], [1]]
    with pytest.warns(UserWarning, match="ran out"):
        assert len(batches_of(np.arange(4), batch_size=2, steps_per_epoch=3)) == 2


def test_a_generator_loses_no_batch_and_may_reuse_its_buffer():
    def counting(buffer):
        for buffer[0] in itertools.count():
            yield buffer

    generator = counting(np.zeros(1, "int32"))
    assert batches_of(generator, epochs=2, steps_per_epoch=3) == [[number] for number in range(6)]
    assert next(generator) == 6


def test_an_iterable_starts_again_each_epoch():
    class Loader:
        length = 1

        def __iter__(self):
            self.length += 1
            return iter(np.arange(self.length).reshape(-1, 1))

    assert batches_of(Loader(), epochs=2) == [[0], [1], [0], [1], [2]]
    with pytest.raises(ValueError, match="A generator lasts for one pass"):
        batches_of(iter(Loader()), epochs=2)


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("options", [{}, {"workers": 3}, {"workers": 2, "use_multiprocessing": True}])
def test_a_py_dataset_is_shuffled_and_told_of_each_epoch(options):
    first, second = np.reshape(batches_of(Numbers(**options), epochs=2), (2, 4)).tolist()
    assert sorted(first) + sorted(second) == [0, 1, 2, 3, 10, 11, 12, 13] != first + second


def test_a_stream_trains_and_predicts_as_arrays_do():
    def batches():
        return ((X[start : start + 8], Y[start : start + 8]) for start in (0, 8, 16))

    options = {"class_weight": {1: 2.0}, "shuffle": False}
    assert_close(trained(itertools.cycle(batches()), None, steps_per_epoch=3, **options), trained(X, Y, **options))
    model, _ = compiled()
    assert_close(model.predict(batches(), verbose=0), model.predict(X, verbose=0))


def test_a_nan_in_a_stream_is_found():
    model, _ = compiled()
    with pytest.raises(FloatingPointError, match=r"step 2: .* holds a NaN"):
        model.fit(iter([(X, Y), (X * np.nan, Y), (X, Y)]), verbose=0)


def test_no_thread_outlives_a_failure_or_a_stop():
    def failing():
        yield X, Y
        raise OSError("The disk is gone.")

    model, _ = compiled()
    threads = threading.active_count()
    with pytest.raises(OSError, match="disk is gone"):
        model.fit(failing(), verbose=0)
    stop = callbacks.LambdaCallback(on_batch_end=lambda batch, logs: setattr(model, "stop_training", True))
    model.fit(itertools.repeat((X, Y)), epochs=2, callbacks=[stop], verbose=0)
    assert threading.active_count() == threads
