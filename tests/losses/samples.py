"""Targets and predictions of each kind that losses and metrics take."""

import numpy as np

from tests.checks import normal

ROWS, CLASSES = 12, 4


def sample(kind, seed=0):
    """(y_true, y_pred) for a `kind` such as "labels probabilities"."""
    scores = 2 * normal(ROWS, CLASSES, seed=seed)
    noisy = scores + 2 * normal(ROWS, CLASSES, seed=seed + 100)
    arrays = {
        "reals": noisy,
        "counts": np.abs(noisy).round(),
        "bits": (noisy > 0).astype("float32"),
        "signs": np.sign(noisy),
        "labels": noisy.argmax(-1).astype("int32"),
        "one_hot": np.eye(CLASSES, dtype="float32")[noisy.argmax(-1)],
        "words": np.array([[1, 2, 2], [3, 0, 0], [0, 0, 0], [2, 1, 0]], "int32"),
        "frames": normal(4, 6, CLASSES, seed=seed),
        "scores": scores,
        "guesses": scores.argmax(-1).astype("int32"),
        "ranking": np.argsort(-scores).astype("int32"),
        "chances": 1 / (1 + np.exp(-scores)),
        "probabilities": np.exp(scores) / np.exp(scores).sum(-1, keepdims=True),
        "directions": scores / np.linalg.norm(scores, axis=-1, keepdims=True),
    }
    return [arrays[word] for word in kind.split()]
