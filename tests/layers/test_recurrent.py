import copy
import importlib
import pickle
import re
from dataclasses import dataclass, replace

import numpy as np
import optree
import pytest

import clarinet
from clarinet import config, layers, mixed_precision, ops
from clarinet.graph.node import walk
from tests import targets
from tests.checks import assert_close, normal
from tests.layers import cases
from tests.layers.cases import FIRST, MASK, STEPS, Masked

GAPS = np.array([[1, 0, 1, 1, 0], [0, 0, 1, 1, 1], [0, 0, 0, 0, 0]], bool)
PADDED, GAPPED = Masked(STEPS, MASK), Masked(STEPS, GAPS)
MANY = Masked(normal(16, 5, 4), normal(16, 5) > -0.5)  # Enough rows to share among cores.
H, C = normal(3, 2), normal(3, 2, seed=1)
ALL = {"return_sequences": True, "return_state": True}


@dataclass
class Case:
    """`make` takes a library's `layers` module."""

    name: str
    make: object
    inputs: tuple
    options: dict


def case(name, make, *inputs, **options):
    return Case(name, make, inputs, options)


CASES = [
    case("simple", lambda k: k.SimpleRNN(2, "relu", recurrent_regularizer="l2", **ALL), STEPS, H),
    case("simple_backwards", lambda k: k.SimpleRNN(2, use_bias=False, go_backwards=True), GAPPED),
    case("lstm", lambda k: k.LSTM(2), STEPS),
    case("lstm_masked", lambda k: k.LSTM(2, "elu", "hard_sigmoid", **ALL), STEPS, [H, C], mask=GAPS),
    case("lstm_backwards", lambda k: k.LSTM(2, go_backwards=True, dropout=0.5, recurrent_dropout=0.5, **ALL), MANY),
    case("lstm_zeros", lambda k: k.LSTM(2, zero_output_for_mask=True), GAPPED),
    case("gru", lambda k: k.GRU(2, bias_regularizer="l1", **ALL), STEPS, [H]),
    case("gru_reset_before", lambda k: k.GRU(2, reset_after=False, zero_output_for_mask=True, **ALL), GAPPED),
    case("gru_backwards", lambda k: k.GRU(2, use_bias=False, go_backwards=True, zero_output_for_mask=True), GAPPED),
    case("stack", lambda k: k.RNN([k.LSTMCell(3), k.GRUCell(4), k.SimpleRNNCell(2)], **ALL), GAPPED),
    case("rnn", lambda k: k.RNN(k.GRUCell(2), activity_regularizer="l2"), STEPS),
    case("lstm_cell", lambda k: k.LSTMCell(2), STEPS[:, 0], [H, C]),
    case("gru_cell", lambda k: k.GRUCell(2), STEPS[:, 0], H),
    case("both_ways", lambda k: k.Bidirectional(k.LSTM(2, return_sequences=True)), GAPPED),
    case("both_ways_last", lambda k: k.Bidirectional(k.GRU(2, return_state=True), "ave"), STEPS, [H, C], mask=MASK),
    case("both_ways_apart", lambda k: k.Bidirectional(k.SimpleRNN(2, return_sequences=True), None), PADDED),
    case("both_ways_sum", lambda k: k.Bidirectional(k.RNN(k.SimpleRNNCell(2)), "sum"), STEPS),
    case("both_ways_own", lambda k: k.Bidirectional(k.GRU(2), "mul", None, k.LSTM(2, go_backwards=True)), STEPS),
    case("conv_1d", lambda k: k.ConvLSTM1D(2, 2, dilation_rate=2, **ALL), normal(2, 3, 6, 3)),
    case("conv_2d", lambda k: k.ConvLSTM2D(2, (3, 2), 2, "same", go_backwards=True, **FIRST), normal(2, 3, 3, 5, 4)),
    case("conv_3d", lambda k: k.ConvLSTM3D(1, 2, use_bias=False), normal(2, 2, 3, 3, 3, 2)),
]
each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)


@pytest.fixture
def beside(reference, monkeypatch):
    """The comparisons with Keras, which the tests for a new device do without."""
    module = importlib.import_module("tests.layers.test_beside_keras")
    for kind in (module.keras.layers.RNN, module.keras.layers.Bidirectional):
        # Keras 3.16 computes the mask of a recurrent layer's output, but has this flag off and so drops it.
        monkeypatch.setattr(kind, "supports_masking", property(lambda self: True, lambda self, value: None))
    return module


@pytest.fixture
def strict_products():
    before = config.matmul_precision()
    config.set_matmul_precision("float32")
    yield
    config.set_matmul_precision(before)


class Smoothing(layers.Layer):
    """A cell whose output is not its state."""

    state_size = 3

    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.enter, self.leave = layers.Dense(3), layers.Dense(2)

    def call(self, inputs, states):
        level = (states[0] + self.enter(inputs)) / 2
        self.add_loss(ops.sum(level))
        return self.leave(level), level


class Doubled(layers.GRUCell):
    def call(self, inputs, states, training=False):
        return super().call(2 * inputs, states, training)


def graph_of(layer, x, **options):
    """The nodes behind a layer's output, and the loop among them."""
    with clarinet.core.Trace():
        nodes = walk([layer(x, **options).node], lambda node: node.inputs)
    return nodes, next(node.params["loop"] for node in nodes if node.op == "scan")


# Beside Keras


@each_case
def test_a_layer_computes_what_it_does_in_keras(beside, case, monkeypatch):
    beside.test_a_layer_computes_what_it_does_in_keras(case, monkeypatch)


@each_case
def test_each_library_reads_the_other_s_config(beside, case):
    beside.test_each_library_reads_the_other_s_config(case)


def tagger(k):
    tokens = k.Input((None,), dtype="int32")
    x = k.layers.Embedding(5, 3, mask_zero=True)(tokens)
    x, *states = k.layers.Bidirectional(k.layers.GRU(2, **ALL))(x)
    x = k.layers.RNN([k.layers.SimpleRNNCell(3), k.layers.GRUCell(2)], return_sequences=True)(x)
    y = k.layers.LSTM(2, return_sequences=True)(k.layers.Embedding(5, 2)(tokens), initial_state=states)
    model = k.Model(tokens, [x, y])
    model.compile(k.optimizers.SGD(0.1, momentum=0.9), [k.losses.MeanSquaredError()] * 2)
    return model


def test_a_model_trains_as_in_keras_and_each_loads_the_other_s_files(beside, tmp_path):
    keras = beside.keras
    ours, theirs = tagger(clarinet), tagger(keras)
    theirs.set_weights(ours.get_weights())
    for model in (ours, theirs):
        model.fit(cases.TOKENS, [normal(2, 4, 2)] * 2, epochs=3, shuffle=False, verbose=0)
    assert_close(ours.get_weights(), theirs.get_weights(), 1e-4)
    for name in ("model.keras", "model.h5"):
        for model, reader in ((ours, keras), (theirs, clarinet)):
            model.save(tmp_path / name)
            loaded = reader.models.load_model(tmp_path / name, compile=False)
            assert_close(loaded.get_weights(), model.get_weights(), 0)
        assert_close(loaded(cases.TOKENS), ours(cases.TOKENS), 1e-4)


# On a device


@pytest.mark.device
@pytest.mark.parametrize("name", ["lstm_backwards", "gru_reset_before", "stack", "both_ways", "conv_1d", "conv_2d"])
def test_opencl_agrees_with_numpy(strict_products, name):
    case = next(case for case in CASES if case.name == name)
    case = replace(case, options={"training": True})
    layer = case.make(layers)
    twin = copy.deepcopy(layer)
    with targets.use("numpy"):
        layer.build(cases.arrays(case)[0].shape)
        twin.build(cases.arrays(case)[0].shape)
        twin.set_weights(layer.get_weights())
        expected = [np.asarray(x) for x in optree.tree_leaves(cases.run(case, twin))]
    with targets.use("opencl"):
        assert_close(clarinet.function(lambda: cases.run(case, layer))(), expected, 1e-4)


@pytest.mark.device
def test_a_long_sequence_shared_among_cores(strict_products):
    layer, x = layers.LSTM(8), normal(32, 5000, 3)
    with targets.use("opencl"):
        result = layer(x).numpy()
    with targets.use("numpy"):
        assert_close(result, layer(x[:, -200:]), 1e-4)  # It has forgotten the rest.


@pytest.mark.device
def test_a_stateful_layer_goes_on_from_batch_to_batch(backend, strict_products, tmp_path):
    layer, whole = layers.LSTM(2, return_sequences=True, stateful=True), layers.LSTM(2, return_sequences=True)
    model = clarinet.Sequential([clarinet.Input((None, 4), batch_size=3), layer])
    whole.build(STEPS.shape)
    whole.set_weights(layer.get_weights())
    expected = whole(STEPS).numpy()
    assert_close(model.predict(STEPS[:, :2], verbose=0), expected[:, :2])
    model.save(tmp_path / "model.keras")
    for resumed in (model, clarinet.models.load_model(tmp_path / "model.keras")):
        assert_close(resumed(STEPS[:, 2:]), expected[:, 2:])
    layer.reset_states()
    assert_close(model.predict(STEPS, verbose=0), expected)


# Behaviour


@pytest.mark.parametrize("kind", [layers.SimpleRNN, layers.LSTM, layers.GRU])
def test_the_loop_holds_one_product_whatever_the_length(reference, kind):
    layer = kind(2, dropout=0.5)
    (short, _), (long, loop) = (graph_of(layer, normal(3, steps, 4), training=True) for steps in (10, 5000))
    inside = [node.op for node in loop.inside]
    assert len(long) == len(short)
    assert inside.count("matmul") == 1
    assert len(loop.slices) == 1
    assert len(loop.carries) == len(layer.state_size)
    assert "stacked" not in [node.op for node in long]


@pytest.mark.parametrize("stacked", [False, True])
@pytest.mark.parametrize("rate", ["dropout", "recurrent_dropout"])
def test_dropout_holds_for_a_sequence_and_changes_between_calls(reference, rate, stacked):
    cell = layers.SimpleRNNCell(50, None, False, "identity", "identity", **{rate: 0.5})
    layer = layers.RNN([cell] if stacked else cell, return_sequences=True)
    x = np.ones((4, 3, 50), "float32")
    first, second = (layer(x, training=True).numpy() for _ in range(2))
    assert set(map(tuple, first.swapaxes(1, 2).reshape(-1, 3))) == (
        {(0, 0, 0), (2, 4, 6)} if rate == "dropout" else {(1, 1, 1), (1, 3, 7)}
    )
    assert (first != second).any()
    assert (first[0] != first[1]).any()
    assert_close(layer(x), x.cumsum(1))
    assert len(graph_of(layer, x, training=True)[1].carries) == 1  # No seed advances inside the loop.


@pytest.mark.parametrize(
    "make",
    [
        lambda **rates: layers.LSTM(2, **rates),
        lambda **rates: layers.GRU(2, **rates),
        lambda **rates: layers.GRU(2, reset_after=False, **rates),
        lambda **rates: layers.ConvLSTM1D(2, 2, **FIRST, **rates),
    ],
)
def test_a_mask_for_each_gate_that_drops_nothing_changes_nothing(reference, make):
    layer = make(dropout=1e-9, recurrent_dropout=1e-9)
    x = normal(3, 5, 4, 3) if layer.cell.rank else STEPS
    assert_close(layer(x, training=True), layer(x))


def test_a_cell_of_one_s_own(reference):
    layer = layers.RNN(Smoothing(), **ALL)
    outputs, state = layer(STEPS, mask=GAPS)
    (loss,) = layer.losses
    level, output, expected, total = np.zeros((3, 3), "float32"), np.zeros((3, 2)), [], 0
    for x, kept in zip(STEPS.swapaxes(0, 1), GAPS.T[..., None], strict=True):
        new_output, new_level = layer.cell(x, [level])
        output, level = np.where(kept, new_output, output), np.where(kept, new_level, level)
        expected.append(output)
        total += new_level.numpy().sum()
    assert_close([outputs, state, loss], [np.stack(expected, 1), level, total])
    assert_close(layers.RNN(layer.cell)(STEPS, mask=GAPS), output)
    assert layers.Bidirectional(layers.RNN(Smoothing())).compute_output_shape((None, None, 4)) == (None, 4)


def test_a_subclass_s_call_is_used(reference):
    doubled, plain = layers.RNN(Doubled(2)), layers.GRU(2)
    expected = plain(2 * STEPS)
    doubled.build(STEPS.shape)
    doubled.set_weights(plain.get_weights())
    assert_close(doubled(STEPS), expected)


def test_padding_changes_nothing_in_a_stack_or_with_an_initial_state(reference):
    first, second = layers.Bidirectional(layers.GRU(2, return_sequences=True)), layers.LSTM(2)
    padded = layers.Masking()(np.pad(STEPS, [(0, 0), (1, 2), (0, 0)]))
    assert_close(second(first(padded), initial_state=[H, C]), second(first(STEPS), initial_state=[H, C]))


def test_masked_frames_are_skipped(reference):
    layer, x = layers.ConvLSTM1D(2, 2), normal(2, 4, 5, 3)
    x[:, 1] = 0
    assert_close(layer(layers.Masking()(x)), layer(x[:, [0, 2, 3]]))


def test_the_forget_gate_starts_open(reference):
    layer = layers.LSTM(2, bias_initializer=clarinet.initializers.Constant(3))
    layer.build(STEPS.shape)
    assert layer.cell.bias.numpy().tolist() == [3, 3, 1, 1, 3, 3, 3, 3]


def test_bidirectional_takes_weights_and_resets_both_layers(reference):
    weights = [normal(*shape, seed=side) for side in range(2) for shape in [(4, 2), (2, 2), (2,)]]
    layer = layers.Bidirectional(layers.SimpleRNN(2, ops.sin, stateful=True), weights=weights)
    first = layer(STEPS).numpy()
    assert_close(layer.get_weights(), weights, 0)
    assert_close(np.concatenate(layer.states, 1), first)
    layer.reset_states()
    assert_close(layer(STEPS), first)


def test_no_steps_leave_the_state_as_it_was(reference):
    assert_close(layers.GRU(2, **ALL)(STEPS[:, :0], H), [np.zeros((3, 0, 2)), H])


def test_a_layer_survives_pickling(reference):
    layer = layers.Bidirectional(layers.LSTM(2, dropout=0.5))
    layer(STEPS, training=True)
    assert_close(pickle.loads(pickle.dumps(layer))(STEPS, training=True), layer(STEPS, training=True), 0)


@each_case
def test_a_mixed_policy_gives_16_bit_outputs_near_the_float32_ones(reference, case):
    full = case.make(layers)
    expected, *_ = cases.run(case, full)
    mixed_precision.set_global_policy("mixed_float16")
    try:
        mixed = case.make(layers)
    finally:
        mixed_precision.set_global_policy(None)
    cases.run(case, mixed)
    mixed.set_weights(full.get_weights())
    outputs, *_ = cases.run(case, mixed)
    assert {y.dtype for y in outputs} == {"float16"}
    assert_close(outputs, expected, 0.02)


def twice(layer, first, second):
    layer(first)
    layer(second)


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda: layers.LSTM(0), "`units` must be an integer of at least 1"),
        (lambda: layers.GRU(2, dropout=1.5), "`dropout` must be a number from 0 to 1"),
        (lambda: layers.LSTM(2, use_cudnn="yes"), "`use_cudnn` must be"),
        (lambda: layers.RNN(layers.Dense(2)), "needs a `state_size`"),
        (lambda: layers.RNN([]), "at least one cell"),
        (lambda: layers.LSTM(2)(H), "takes inputs with 3 axes"),
        (lambda: twice(layers.LSTM(2), STEPS, STEPS[..., :3]), "was built for 4 features"),
        (lambda: layers.LSTM(2)(STEPS, H), "has states of shapes [(3, 2), (3, 2)], but `initial_state` has shapes"),
        (lambda: layers.LSTM(2)(STEPS, mask=MASK.T), "needs a mask of shape (3, 5)"),
        (lambda: layers.GRU(2, stateful=True)(layers.Input((5, 4))), "its batch size must be fixed"),
        (lambda: twice(layers.GRU(2, stateful=True), STEPS, STEPS[:2]), "takes batches of 3 rows, but got 2"),
        (lambda: layers.ConvLSTM1D(2, 3)(layers.Input((5, None, 4))), "must know the size of a frame"),
        (lambda: layers.Bidirectional(layers.Dense(2)), "wraps a recurrent layer"),
        (lambda: layers.Bidirectional(layers.GRU(2), "concatenate"), "did you mean 'concat'"),
        (lambda: layers.Bidirectional(layers.GRU(2), backward_layer=layers.GRU(2)), "must differ in `go_backwards`"),
        (
            lambda: layers.Bidirectional(layers.GRU(2, **ALL), backward_layer=layers.GRU(2, go_backwards=True)),
            "must agree in `return_sequences`",
        ),
        (
            lambda: layers.Bidirectional(layers.GRU(2), "sum", None, layers.GRU(1, go_backwards=True))(STEPS),
            "needs outputs of one width",
        ),
    ],
)
def test_bad_input_is_named(reference, action, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        action()
