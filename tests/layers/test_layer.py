import copy
import pickle

import numpy as np
import pytest

import clarinet
from clarinet import layers, metrics, mixed_precision, ops
from clarinet.core import SeedGenerator, Variable
from tests.checks import assert_close, normal

pytestmark = pytest.mark.usefixtures("reference")

ROWS = normal(4, 6)


class Block(layers.Layer):
    def __init__(self, units, **kwargs):
        super().__init__(**kwargs)
        self.denses, self.norms = [], {}
        for index in range(2):
            self.denses.append(layers.Dense(units, name=f"dense{index}", kernel_regularizer="l2"))
            self.norms[index] = [layers.BatchNormalization(name=f"norm{index}", scale=False, center=False)]
        self.dropout = layers.Dropout(0.5)

    def call(self, x):
        for index, dense in enumerate(self.denses):
            x = self.norms[index][0](dense(x))
        self.add_loss(ops.mean(x))
        return self.dropout(x)


class Spy(layers.Layer):
    """Notes what it was built and called with."""

    supports_masking = True

    def build(self, input_shape):
        self.shape = input_shape
        self.offset = self.add_weight((), "zeros")
        self.offset.assign(3.0)

    def call(self, x, training="default", mask=None):
        self.seen = {"training": training, "mask": mask, "dtypes": (x.dtype, ops.convert_to_tensor(self.offset).dtype)}
        return x + self.offset


class Nest(layers.Layer):
    def __init__(self, *inner, **kwargs):
        super().__init__(**kwargs)
        self.inner = inner

    def call(self, x):
        for layer in self.inner:
            x = layer(x)
        return x


def built_block(**options):
    block = Block(3, name="block", **options)
    block(ROWS)
    return block


def test_weights_come_in_the_order_that_layers_joined():
    expected = [
        f"block/{name}"
        for i in "01"
        for name in (f"dense{i}/kernel", f"dense{i}/bias", f"norm{i}/moving_mean", f"norm{i}/moving_variance")
    ]
    block = built_block()
    assert [w.path for w in block.weights] == expected
    assert [w.name for w in block.trainable_weights] == ["kernel", "bias"] * 2
    assert block.variables[-1] is block.dropout.seed_generator.state
    assert block.count_params() == 21 + 6 + 12 + 6


def test_state_in_attributes_is_found_once():
    holder, shared = layers.Layer(), layers.Dense(2)
    holder.count = Variable(0, trainable=False)
    holder.parts = {"a": [Variable(1.0), shared], "b": (shared, metrics.Mean(), SeedGenerator(1))}
    shared.parent = holder
    shared.build((None, 3))
    assert [w.shape for w in holder.weights] == [(), (), (3, 2), (2,)]
    assert holder.weights[1] is holder.count
    assert (len(holder.variables), len(holder.metrics)) == (5, 1)


def test_freezing_reaches_inside_and_is_noticed():
    block = built_block()
    order, thawed = [id(w) for w in block.weights], block.trainable_flags()
    block.trainable = False
    assert not block.trainable_weights and not block.denses[0].kernel.trainable
    assert block.trainable_flags() != thawed
    assert [id(w) for w in block.weights] == order
    block.trainable = True
    assert block.trainable_flags() == thawed
    block.denses[1].bias.trainable = False
    assert block.trainable_flags() != thawed and len(block.trainable_weights) == 3


def test_set_weights_assigns_all_or_nothing():
    dense = layers.Dense(2)
    dense.build((None, 3))
    before = dense.get_weights()
    with pytest.raises(ValueError, match=r'bias" has shape \(2,\), but got shape \(3,\)'):
        dense.set_weights([np.ones((3, 2)), np.ones(3)])
    with pytest.raises(ValueError, match="has 2 weights, but got 1"):
        dense.set_weights(before[:1])
    assert_close(dense.get_weights(), before)


def test_losses_are_those_of_the_last_call():
    block = built_block()
    block(ROWS)
    assert len(block.losses) == 3
    assert_close(block.losses[1], 0.01 * np.sum(block.denses[0].kernel.numpy() ** 2))
    block(layers.Input((6,)))
    assert len(block.losses) == 2
    assert_close(clarinet.function(lambda x: block(x) is None or len(block.losses))(ROWS), 3)


@pytest.mark.parametrize(("given", "seen"), [({}, "default"), ({"training": True}, True), ({"training": False}, False)])
def test_training_reaches_nested_calls(given, seen):
    spy = Spy()
    Nest(Nest(spy))(ROWS, **given)
    assert spy.seen["training"] == seen


def test_training_given_to_one_layer_does_not_reach_the_next():
    class Pair(Nest):
        def call(self, x):
            return self.inner[1](self.inner[0](x, False))

    first, second = Spy(), Spy()
    Pair(first, second)(ROWS, training=True)
    assert (first.seen["training"], second.seen["training"]) == (False, True)


def test_masks_pass_through_layers_that_support_them():
    spy, tokens = Spy(), np.array([[2, 0]])
    y = Nest(layers.Embedding(3, 2, mask_zero=True), layers.Dense(2), spy)(tokens)
    assert spy.seen["mask"].tolist() == y.mask.tolist() == [[True, False]]
    with pytest.warns(UserWarning, match="does not support masking"):
        assert layers.Flatten()(y).mask is None
    assert layers.Embedding(3, 2, mask_zero=True)(layers.Input((None,), dtype="int32")).mask.shape == (None, None)


def test_a_build_inside_a_trace_sees_unknown_sizes_and_keeps_its_assignments():
    spy = Spy()
    nest = Nest(spy)
    x = layers.Input((None, 5))
    y = nest(x)
    assert spy.shape == y.shape == (None, None, 5)
    assert spy.offset.numpy() == 3
    assert nest.input is x and nest.output is y and not spy.inbound_calls


def test_build_takes_a_shape_for_each_argument():
    class Two(layers.Layer):
        def build(self, left_shape, right_shape):
            self.kernel = self.add_weight((left_shape[-1], right_shape[-1]))

        def call(self, left, right):
            return left @ self.kernel + right

    two, again = Two(), Two()
    two(ROWS, right=normal(4, 2))
    again.build_from_config(two.get_build_config())
    assert again.kernel.shape == (6, 2)


def test_a_layer_without_build_is_rebuilt_by_tracing():
    again = layers.deserialize(layers.serialize(built_block()), {"Block": Block})
    assert (again.name, again.count_params()) == ("block", 45)


def test_output_shapes_leave_a_layer_unbuilt():
    conv = layers.Conv2D(8, 3, strides=2)
    assert conv.compute_output_shape((None, 9, None, 3)) == (None, 4, None, 8)
    assert not conv.built


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda layer: pickle.loads(pickle.dumps(layer))])
def test_a_copy_has_its_own_weights(clone):
    block = built_block()
    twin = clone(block)
    assert_close(twin(ROWS), block(ROWS))
    twin.denses[0].bias.assign(np.ones(3))
    assert [w.path for w in twin.weights] == [w.path for w in block.weights]
    assert not block.denses[0].bias.numpy().any()


@pytest.mark.parametrize("policy", ["float32", "float64", "mixed_bfloat16", "mixed_float16"])
def test_inputs_and_weights_take_the_compute_dtype(policy):
    mixed_precision.set_global_policy(policy)
    try:
        spy, nest = Spy(), Nest(layers.Dense(3), layers.BatchNormalization(), layers.LayerNormalization())
    finally:
        mixed_precision.set_global_policy(None)
    compute, stored = policy.removeprefix("mixed_"), "float64" if policy == "float64" else "float32"
    with clarinet.GradientTape() as tape:
        y = nest(spy(ROWS.astype("float64")), training=True)
    assert (*spy.seen["dtypes"], y.dtype) == (compute,) * 3
    assert {x.dtype for x in [*nest.weights, *tape.gradient(y, nest.trainable_weights)]} == {stored}
    assert layers.deserialize(layers.serialize(nest.inner[0])).dtype_policy.name == policy


def test_nested_lists_of_numbers_are_one_tensor():
    assert layers.Normalization(mean=1, variance=4)([[3, 5]]).tolist() == [[1, 2]]


def test_a_first_layer_may_declare_its_input():
    dense = layers.Dense(2, input_dim=5)
    assert dense.batch_input_shape == layers.Flatten(input_shape=[5]).batch_input_shape == (None, 5)
    assert "input_dim" not in dense.get_config()
    assert layers.Embedding(9, 2, input_length=5).get_config()["input_dim"] == 9


def called_twice(layer, first, second):
    layer(first)
    layer(second)


def late_weight():
    built_block().add_weight((2,))


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (
            lambda: called_twice(layers.Dense(2, name="head"), normal(32, 64), normal(32, 48)),
            r'^Dense "head" was built for 64 features, but got shape \(32, 48\)\.$',
        ),
        (
            lambda: layers.Conv2D(2, 3)(layers.Input((28, 28))),
            r"4 axes, the batch included, but got shape \(None, 28, 28\)",
        ),
        (
            lambda: layers.Conv2D(2, 3)(layers.Input((2, 2, 1))),
            r"window of \(3, 3\), but its input has shrunk to \(2, 2\)",
        ),
        (lambda: layers.Conv1D(3, 1, groups=2)(normal(1, 2, 4)), "2 groups, which must divide"),
        (lambda: layers.Conv2D(2, 3, padding="causal"), "Unknown padding 'causal'"),
        (lambda: layers.Dense(2)(layers.Input((None,))), "size of its input must be known"),
        (lambda: layers.Dense(2)([ROWS, ROWS]), "takes 1 input, but got 2"),
        (lambda: layers.Dense(2.5), "`units` must be an integer of at least 1, but got 2.5"),
        (lambda: layers.Dense(2, activaton="relu"), "did you mean 'activation'"),
        (lambda: layers.Dense(2, lora_rank=4), "does not support `lora_rank`"),
        (lambda: layers.Dense(2, dtype="mixed_bfloat"), "did you mean 'mixed_bfloat16'"),
        (lambda: layers.Dense(2).count_params(), "no weights to count yet"),
        (lambda: layers.Dropout(20), "from 0 to 1, but got 20"),
        (lambda: layers.Input(784), r"such as \(784,\)"),
        (lambda: layers.Add()(ROWS), "takes a list of tensors"),
        (
            lambda: layers.add([layers.Input((3,)), layers.Input((4,))]),
            r"cannot merge shapes \(None, 3\) and \(None, 4\)",
        ),
        (lambda: layers.concatenate([normal(2, 3, 4), normal(2, 2, 4)]), "cannot merge shapes"),
        (lambda: layers.Reshape((4, -1))(ROWS), r"samples of shape \(6,\) into \(4, -1\)"),
        (lambda: layers.Cropping1D(3)(normal(1, 6, 2)), "would leave nothing"),
        (lambda: layers.LayerNormalization(axis=2)(ROWS), "axis=2, which does not fit"),
        (lambda: layers.EinsumDense("ab,bc->ac", (2, 3))(ROWS), "cannot take shape"),
        (lambda: layers.Normalization(mean=[1, 2], variance=[1, 1])(ROWS), r"statistics of shape \(2,\)"),
        (lambda: layers.Normalization().adapt(np.array([[np.nan]])), "data that holds nan"),
        (lambda: layers.Normalization().adapt(iter([])), "empty data"),
        (lambda: layers.Discretization(num_bins=3)(ROWS), "call `adapt"),
        (late_weight, "already built"),
    ],
)
def test_a_mistake_gets_a_clear_error(mistake, message):
    with pytest.raises((ValueError, TypeError, NotImplementedError), match=message):
        mistake()
