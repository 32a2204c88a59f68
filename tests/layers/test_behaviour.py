"""What a comparison with Keras cannot show: random draws, adapting, faults, and the kernels of each backend."""

import numpy as np
import pytest

import clarinet
from clarinet import layers, mixed_precision
from tests import targets
from tests.checks import assert_close, normal
from tests.layers import cases

ON_DEVICE = ("Dense", "Embedding", "Conv2D", "DepthwiseConv2D", "BatchNormalization", "MultiHeadAttention")
ON_DEVICE += ("MaxPooling2D", "GroupNormalization", "Concatenate", "RandomRotation", "CategoryEncoding")


@pytest.mark.device
@pytest.mark.parametrize("name", ON_DEVICE)
def test_a_compiled_layer_agrees_with_eager_numpy(backend, name):
    case = next(case for case in cases.CASES if case.name == name)
    layer = case.make(layers)
    *results, gradients = clarinet.function(lambda: cases.run(case, layer))()
    with targets.use("numpy"):
        *expected, expected_gradients = cases.run(case, layer)
        assert_close(results, expected, 1e-3)
        flat = [np.concatenate([[], *map(np.ravel, side)]) for side in (gradients, expected_gradients)]
        assert_close(*flat, 1e-3)


@pytest.mark.parametrize("case", cases.CASES, ids=lambda case: case.name)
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
    outputs, _, _, gradients = cases.run(case, mixed)
    assert [y.dtype for y in outputs] == [y.dtype.replace("float32", "float16") for y in expected]
    assert {gradient.dtype for gradient in gradients} <= {"float32"}
    assert_close(outputs, expected, 0.01)


@pytest.mark.device
@pytest.mark.parametrize("token", [30, -31, 1.5])
def test_a_bad_token_is_named(backend, token):
    embedding = layers.Embedding(30, 4, name="words")
    with pytest.raises(IndexError, match=f'Embedding "words" has 30 tokens, 0 to 29, but got token {token}'):
        embedding(np.array([[1, token]])).numpy()


@pytest.mark.parametrize(
    ("layer", "mean", "variance"),
    [
        (layers.Dropout(0.2, seed=1), 0, 1.25),
        (layers.AlphaDropout(0.2, seed=1), 0, 1),
        (layers.GaussianDropout(0.5, seed=1), 0, 2),
        (layers.GaussianNoise(2, seed=1), 0, 5),
    ],
    ids=str,
)
def test_noise_has_its_moments_and_is_new_at_each_step(reference, layer, mean, variance):
    step = clarinet.function(lambda x: layer(x, training=True))
    first, second = (step(normal(200, 200)).numpy() for _ in range(2))
    np.testing.assert_allclose([first.mean(), first.var()], [mean, variance], rtol=0.03, atol=0.03)
    assert (first != second).any()


@pytest.mark.parametrize(("data_format", "space"), [("channels_last", (1, 2)), ("channels_first", (2, 3))])
def test_spatial_dropout_drops_whole_channels(reference, data_format, space):
    y = layers.SpatialDropout2D(0.5, data_format)(np.ones((6, 5, 5, 5)), training=True).numpy()
    assert set(y.mean(axis=space).ravel()) == {0, 2}


def test_attention_drops_out_only_in_training(reference):
    attention, x = layers.MultiHeadAttention(2, 3, dropout=0.5), cases.STEPS
    explicit, _ = attention(x, x, use_causal_mask=True, return_attention_scores=True)
    assert_close(attention(x, x, use_causal_mask=True), explicit)
    assert not np.allclose(attention(x, x, use_causal_mask=True, training=True), explicit)
    assert not np.allclose(attention.query_dense.kernel, attention.key_dense.kernel)


def test_a_projection_is_scaled_by_its_own_fans(reference):
    projection = layers.EinsumDense("ab,bcd->acd", (8, 25))
    projection.build((None, 100))
    assert_close(projection.kernel.numpy().var(), 2 / (100 + 200), 0.03)


def test_flips_and_crops_reach_every_outcome(reference):
    image = np.arange(4.0).reshape(2, 2, 1)
    flipped = layers.RandomFlip()(np.stack([image] * 64)).numpy()
    assert set(flipped[:, 0, 0, 0]) == {0, 1, 2, 3}
    crop = layers.RandomCrop(1, 1)
    assert {crop(image).item() for _ in range(40)} == {0, 1, 2, 3}
    assert crop(image, training=False).shape == (1, 1, 1)


def test_shear_slants_rows_both_ways(reference):
    ramp = np.broadcast_to(np.arange(9.0)[:, None], (32, 3, 9, 1))
    y = layers.RandomShear((0.5, 0.5))(ramp).numpy()
    assert set(y[:, 2, 4, 0]) == {3, 5} and set(y[:, 0, 4, 0]) == {4}


def test_a_pipeline_passes_training_on(reference):
    pipeline = layers.Pipeline([layers.RandomBrightness((0.5, 0.5), (0, 2)), layers.Rescaling(10)])
    black = np.zeros((1, 1, 1, 3))
    assert (pipeline(black).numpy().max(), pipeline(black, training=False).numpy().max()) == (10, 0)


def test_spectral_normalization_brings_the_largest_singular_value_to_one(reference):
    layer = layers.SpectralNormalization(layers.Dense(4, kernel_initializer="random_uniform"), 30)
    layer(cases.ROWS, training=True)
    assert_close(np.linalg.norm(layer.layer.kernel.numpy(), 2), 1.0, 1e-3)


@pytest.mark.parametrize(
    "form", [np.asarray, np.ndarray.tolist, lambda x: ((rows, None) for rows in np.array_split(x, 7))]
)
def test_normalization_adapts_to_arrays_and_streams(reference, form):
    data = normal(2500, 3, dtype="float64") * [1, 2, 3] + [1e4, 0, -5]
    layer = layers.Normalization()
    layer.build((None, 3))
    step = clarinet.function(layer)
    step(data[:4])
    layer.adapt(form(data))
    assert_close(layer.variance, data.var(axis=0, keepdims=True))
    assert_close(step(data[:4]), (data[:4] - data.mean(axis=0)) / data.std(axis=0), 2e-3)


def test_discretization_adapts_to_equally_full_bins(reference):
    layer, data = layers.Discretization(num_bins=4), normal(1000, 1)
    layer.adapt(data)
    again = layers.deserialize(layers.serialize(layer))
    assert_close(np.bincount(again(data).numpy().ravel()), [np.full(4, 250.0)], 0.01)
