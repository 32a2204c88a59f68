"""Check that Clarinet and Keras compute the same loss from the same weights; print one JSON line.

KERAS_BACKEND=jax python benchmarks/agreement.py convnet
"""

import json
import sys

import keras
from suites import WORKLOADS

import clarinet

ROWS = 8
TOLERANCE = {"float32": 2e-3, "mixed_bfloat16": 5e-2}  # On a GPU, Clarinet multiplies float32 in tf32.


def main():
    work = WORKLOADS[sys.argv[1]]
    x, y = (array[:ROWS] for array in work.data(1))
    models = []
    for library in (keras, clarinet):
        library.mixed_precision.set_global_policy(work.policy)
        models.append(work.build(library))
    theirs, ours = models
    # A few steps move the weights and the batch statistics away from where every model gives a loss of log(classes).
    ours.fit(x, y, epochs=2, verbose=0)
    theirs.set_weights(ours.get_weights())
    expected, loss = (float(model.evaluate(x, y, verbose=0)[0]) for model in models)
    if not abs(loss - expected) <= TOLERANCE[work.policy] * expected:
        sys.exit(f"{sys.argv[1]}: Clarinet's loss is {loss}, but Keras's is {expected}.")
    print(json.dumps({"loss_error": abs(loss - expected) / expected}))


if __name__ == "__main__":
    main()
