"""Time work on ever new shapes beside Keras on JAX, compilation included, and print one Markdown table.

    python benchmarks/lengths.py [--count 100]

Each figure comes from a process of its own. "Cold" starts with empty caches, and "warm" is the same run again.
"""

import argparse
import importlib
import json
import sys
import time

import numpy as np
from compare import empty_caches, print_table, run

BATCH_SIZE = 32


def predict(k, count):
    """A perceptron's `predict` on 1, 2, 3... rows."""
    dense = k.layers.Dense
    model = k.Sequential([k.Input((64,)), dense(128, "relu"), dense(128, "relu"), dense(10, "softmax")])
    x = np.random.default_rng(0).standard_normal((count, 64), "float32")
    for rows in range(1, count + 1):
        model.predict(x[:rows], BATCH_SIZE, verbose=0)


def fit(k, count):
    """An LSTM's `fit` on one batch each of 10, 11, 12... steps."""
    stack = [k.layers.Embedding(1000, 32), k.layers.LSTM(64), k.layers.Dense(1, "sigmoid")]
    model = k.Sequential([k.Input((None,), dtype="int32"), *stack])
    model.compile("adam", "binary_crossentropy")
    generator = np.random.default_rng(0)
    tokens = (generator.integers(1000, size=(BATCH_SIZE, 10 + extra), dtype="int32") for extra in range(count))
    history = model.fit(((x, x[:, :1] % 2) for x in tokens), steps_per_epoch=count, shuffle=False, verbose=0)
    assert np.isfinite(history.history["loss"][0])


TASKS = {"predict": (predict, "row counts"), "fit": (fit, "sequence lengths")}


def seconds(library, task, count, **variables):
    return run("lengths.py", "--count", str(count), "--only", library, task, **variables)["seconds"]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--count", type=int, default=100, help="how many shapes (default: %(default)s)")
    parser.add_argument("--only", nargs=2, metavar=("LIBRARY", "TASK"), help="time this alone, and print JSON")
    args = parser.parse_args()
    if args.only:
        sys.modules["tensorflow"] = None  # Keras would import it.
        library, (task, _) = importlib.import_module(args.only[0]), TASKS[args.only[1]]
        start = time.perf_counter()
        task(library, args.count)
        print(json.dumps({"seconds": time.perf_counter() - start}))
        return
    rows = []
    for task, (_, shapes) in TASKS.items():
        with empty_caches() as caches:
            cold, warm = (seconds("clarinet", task, args.count, **caches) for _ in range(2))
        keras = seconds("keras", task, args.count, KERAS_BACKEND="jax")
        figures = (f"{x:.3g}" for x in (cold, warm, keras))
        rows.append([f"`{task}` on {args.count} {shapes}", *figures, f"**{keras / cold:.2f}×**"])
    print_table(["seconds in all", "Clarinet, cold", "warm", "Keras", "speed-up, cold"], rows)


if __name__ == "__main__":
    main()
