"""Models that no kernel was tuned on: other layers, unround sizes and other optimizers."""

from workloads import Workload, classifier


def wide_tabular(k):
    x = inputs = k.Input((117,))
    for units in (300, 150, 75):
        x = k.layers.Activation("swish")(k.layers.BatchNormalization()(k.layers.Dense(units)(x)))
    return classifier(k, inputs, x, 7, "nadam")


def odd_convnet(k):
    inputs = k.Input((45, 37, 3))
    x = k.layers.AveragePooling2D(2)(k.layers.Conv2D(20, 5, activation="elu")(inputs))
    x = k.layers.Conv2D(44, 3, 2, "same", activation="relu")(x)
    x = k.layers.Concatenate()([x, k.layers.Conv2D(28, 3, padding="same", dilation_rate=2, activation="relu")(x)])
    return classifier(k, inputs, k.layers.Dense(100, activation="tanh")(k.layers.Flatten()(x)), 13, "adagrad")


def signal(k):
    x = inputs = k.Input((500, 6))
    for filters, size in ((24, 7), (48, 5), (72, 3)):
        x = k.layers.MaxPooling1D(3)(k.layers.Conv1D(filters, size, padding="causal", activation="relu")(x))
    return classifier(k, inputs, k.layers.GlobalMaxPooling1D()(x), 5, "adamax")


def hourglass(k):
    inputs = k.Input((36, 36, 2))
    skip = k.layers.Conv2D(20, 3, padding="same", activation="relu")(inputs)
    x = k.layers.GroupNormalization(4)(k.layers.SeparableConv2D(44, 3, 2, "same", activation="relu")(skip))
    x = k.layers.Conv2DTranspose(20, 3, 2, "same", activation="relu")(x)
    return classifier(k, inputs, k.layers.GlobalAveragePooling2D(2)(x + skip), 6, "lion")


def gru(k):
    inputs = k.Input((60,), dtype="int32")
    x = k.layers.GRU(90, return_sequences=True)(k.layers.Embedding(5000, 50)(inputs))
    return classifier(k, inputs, k.layers.GRU(44)(x), 9, "rmsprop")


def encoder(k):
    inputs = k.Input((75,), dtype="int32")
    x = k.layers.Embedding(3000, 72)(inputs)
    y = k.layers.LayerNormalization()(x)
    x = x + k.layers.MultiHeadAttention(3, 24, dropout=0.1)(y, y)
    x = x + k.layers.Dense(72)(k.layers.Dense(200, activation="silu")(k.layers.LayerNormalization()(x)))
    return classifier(k, inputs, k.layers.GlobalMaxPooling1D()(x), 11, "lamb")


WORKLOADS = {
    "wide_tabular": Workload(wide_tabular, (117,), 7, 50, 256, 512),
    "odd_convnet": Workload(odd_convnet, (45, 37, 3), 13, 50, 32, 256),
    "signal": Workload(signal, (500, 6), 5, 50, 32, 256),
    "hourglass": Workload(hourglass, (36, 36, 2), 6, 50, 16, 256),
    "gru": Workload(gru, (60,), 9, 50, 32, 128, vocabulary=5000),
    "encoder": Workload(encoder, (75,), 11, 50, 32, 256, vocabulary=3000),
}
