"""The portable GPU kernels under Oclgrind, which reports races, divergent barriers and accesses out of bounds."""

import os
import shutil
import subprocess
import sys

import pytest

SMALL_CASES = [
    "test_training.py",
    "test_contractions.py::test_products_in_each_orientation[gpu-3-13-17-19]",
    "test_contractions.py::test_loaders_epilogue_and_sums[gpu-33-20-44]",
    "test_contractions.py::test_loaders_epilogue_and_sums[gpu-16-16-1500]",
    "test_reductions.py::test_reductions[gpu-shape2-axes2]",
    "test_reductions.py::test_reductions[gpu-shape7-axes7]",
    "test_reductions.py::test_softmax_cross_entropy_with_its_gradient[gpu-130-10]",
    "test_reductions.py::test_take_and_scatter[gpu-700-50-20]",
    "test_reductions.py::test_argsort_is_stable_and_puts_nans_last[gpu-shape2]",
    "test_planning.py::test_updates_all_read_the_old_values[gpu-5]",
    "test_planning.py::test_a_fault_stops_its_step_and_those_behind_it[gpu-37]",
]


@pytest.mark.skipif(not shutil.which("oclgrind"), reason="needs Oclgrind")
def test_the_portable_kernels_are_clean(tmp_path):
    log = tmp_path / "oclgrind.log"
    # Oclgrind misreads some of its own optimised code.
    oclgrind = ["oclgrind", "--data-races", "--build-options", "-cl-opt-disable", "--log", log]
    command = [*oclgrind, sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
    environment = os.environ | {
        "CLARINET_TEST_FORMS": "gpu,small_gpu",
        "CLARINET_DEVICE": "oclgrind",
        "CLARINET_CACHE": str(tmp_path),
    }
    cases = [os.path.join(os.path.dirname(__file__), case) for case in SMALL_CASES]
    result = subprocess.run([*command, *cases], env=environment, capture_output=True, text=True, timeout=900)
    assert result.returncode == 0, result.stdout[-3000:] + result.stderr[-3000:]
    assert not log.read_text()[:3000]
