import os
import subprocess
import sys

import numpy as np
import pytest
from numba.core.errors import NumbaError

from transforms.compiled import inner_kernel, kernel, lean_kernel


def test_a_changed_constant_two_imports_away_is_compiled_again(tmp_path):
    package = tmp_path / "shop"
    (package / "deep").mkdir(parents=True)
    (package / "prices.py").write_text("from shop.deep import (\n    tax,\n)\nRATE = tax.RATE\n")
    (package / "till.py").write_text(
        "from shop.prices import RATE\n"
        "from transforms.compiled import kernel\n"
        "@kernel\n"
        "def rate():\n"
        "    return RATE\n"
    )
    paths = os.pathsep.join([str(tmp_path), *sys.path])
    environment = os.environ | {"PYTHONPATH": paths, "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    command = [sys.executable, "-B", "-c", "from shop.till import rate; print(rate())"]
    for rate in (7, 8):
        (package / "deep/tax.py").write_text(f"RATE = {rate}\n")
        assert int(subprocess.check_output(command, env=environment)) == rate


@inner_kernel
def first(values):
    return values[0]


@lean_kernel
def twice_the_first(values):
    return 2 * first(values)


def allocate():
    return np.zeros(3)


def allocate_too():
    return np.zeros(3)


def test_numba_still_honours_its_undocumented_options():
    assert twice_the_first(np.array([21])) == 42
    assert len(kernel(allocate)()) == 3
    with pytest.raises((NumbaError, RuntimeError)):
        lean_kernel(allocate_too)()
