"""A build takes about half a second on a CPU device, so tests share kernels, and the wide ones are marked `long`."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import clstats as cs
import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
LONG = bool(os.environ.get("CLSTATS_TEST_LONG"))
long = pytest.mark.skipif(not LONG, reason="set CLSTATS_TEST_LONG=1")


def normal(*shape, dtype=np.float64):
    return np.random.default_rng(list(shape)).normal(size=shape).astype(dtype)


def assert_close(tensor, expected, rtol=1e-12, atol=1e-13):
    np.testing.assert_allclose(tensor.numpy(), expected, rtol=rtol, atol=atol, strict=True)


def assert_same(tensor, expected):
    np.testing.assert_array_equal(tensor.numpy(), expected, strict=True)


def slope(f, x, step=1e-4):
    """The derivative of an elementwise NumPy function, by a central difference of fourth order."""
    return (8 * (f(x + step) - f(x - step)) - (f(x + 2 * step) - f(x - 2 * step))) / (12 * step)


@contextmanager
def counting(field, expected):
    before = getattr(cs.statistics(), field)
    yield
    assert getattr(cs.statistics(), field) - before == expected


def run_python(*arguments, under=(), **environment):
    command = [*under, sys.executable, *arguments]
    return subprocess.run(command, env=os.environ | environment, cwd=ROOT, capture_output=True, text=True, timeout=500)
