"""Time Clarinet beside its peers, each in its own process, and print one Markdown table.

    python benchmarks/compare.py [--gpu] [--rounds 3] [workload ...]

Each peer's column is its best set-up. Each figure is the best of the rounds, which are interleaved.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path

import workloads
from suites import WORKLOADS


def run(script, *arguments, **variables):
    environment = {k: v for k, v in os.environ.items() if not k.startswith("OPENBLAS_")} | variables
    command = [sys.executable, Path(__file__).with_name(script), *arguments]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    if result.returncode:
        sys.exit(f"{script} {' '.join(arguments)} failed:\n{result.stderr[-2000:]}")
    figures = json.loads(result.stdout.splitlines()[-1])
    print(script, *arguments, variables.get("KERAS_BACKEND", ""), figures, file=sys.stderr, flush=True)
    return figures


@contextmanager
def empty_caches():
    """The variables under which a process finds no compiled kernel."""
    with tempfile.TemporaryDirectory() as cache:
        yield dict.fromkeys(["CLARINET_CACHE", "POCL_CACHE_DIR", "CUDA_CACHE_PATH"], cache)


def print_table(headings, rows):
    for cells in [headings, ["---"] * len(headings), *rows]:
        print(f"| {' | '.join(cells)} |")


def keras_setups(name, gpu):
    """(backend, arguments) for each way of running Keras that wins somewhere."""
    grouped = ["--steps-per-execution", "256" if gpu and name == "tabular" else "32"]
    if gpu:
        return [("jax", [] if name.startswith("resnet50") else grouped)]
    has_convolutions = len(WORKLOADS[name].shape) > 1  # Grouped steps then take JAX minutes on a CPU.
    setups = [("jax", []), ("tensorflow", grouped)]
    return setups if has_convolutions else [*setups, ("jax", grouped), ("tensorflow", ["--jit"])]


def measure(name, gpu, rounds, plain_torch):
    """Each library's best of each figure."""
    where = ["--gpu"] * gpu
    results = defaultdict(list)
    for _ in range(rounds):
        with empty_caches() as caches:
            results["cold"].append(run("measure.py", "clarinet", name, *where, **caches))
            results["clarinet"].append(run("measure.py", "clarinet", name, *where, **caches))
        for backend, arguments in keras_setups(name, gpu):
            results["keras"].append(run("measure.py", "keras", name, *where, *arguments, KERAS_BACKEND=backend))
        if name in workloads.WORKLOADS:
            # torch.compile gains nothing on a CPU, and does not take an LSTM.
            compiled = ["--compile"] * (gpu and name != "lstm" and not plain_torch)
            results["torch"].append(run("measure_torch.py", name, *where, *compiled))
    results["check"].append(run("agreement.py", name, KERAS_BACKEND="jax", JAX_PLATFORMS="cpu"))
    best = defaultdict(dict)
    for library, runs in results.items():
        for figure in {figure for figures in runs for figure in figures} - {"workload"}:
            best[library][figure] = min(figures[figure] for figures in runs if figure in figures)
    return best


def speed_up(best):
    return min(best[peer].get("fit_ms", float("inf")) for peer in ("keras", "torch")) / best["clarinet"]["fit_ms"]


def row(name, best):
    def cell(figure, *libraries):
        return " / ".join(f"{best[x][figure]:.3g}" if figure in best[x] else "-" for x in libraries)

    return [
        name,
        *(cell("fit_ms", library) for library in ("clarinet", "keras", "torch")),
        f"**{speed_up(best):.2f}×**",
        cell("predict_ms", "clarinet", "keras"),
        cell("one_sample_ms", "clarinet", "keras"),
        cell("first_step_s", "cold", "clarinet", "keras"),
        " / ".join(f"{best[library]['peak_mb']:.0f}" for library in ("clarinet", "keras")),
        f"{best['check']['loss_error']:.0e}",
    ]


HEADINGS = [
    "workload",
    "`fit`, ms a step: Clarinet",
    "Keras",
    "PyTorch",
    "speed-up",
    "`predict`, ms a batch: Clarinet / Keras",
    "one sample, ms: Clarinet / Keras",
    "first step, s: cold / warm / Keras",
    "host memory, MB: Clarinet / Keras",
    "loss differs from Keras's by",
]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="workload", help=f"any of {', '.join(WORKLOADS)}")
    parser.add_argument("--gpu", action="store_true")
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--plain-torch", action="store_true", help="skip torch.compile, which takes minutes")
    args = parser.parse_args()
    names = args.names or [name for name, work in workloads.WORKLOADS.items() if args.gpu or work.cpu_steps]
    table = {name: measure(name, args.gpu, args.rounds, args.plain_torch) for name in names}
    print_table(HEADINGS, [row(name, best) for name, best in table.items()])
    print(f"\nGeometric mean of the speed-ups: {statistics.geometric_mean(map(speed_up, table.values())):.2f}×")


if __name__ == "__main__":
    main()
