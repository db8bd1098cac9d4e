"""Prints device and host memory while the example network trains for 10,000 more steps, on a new batch each time.

Usage: python bench/tensor_memory.py
"""

import resource
import runpy
import time
from pathlib import Path

import clstats as cs
import numpy as np

STEPS = 10_000

network = runpy.run_path(str(Path(__file__).parents[1] / "examples/python/train_network.py"))
points = network["x"].numpy()
random = np.random.default_rng(1)
start = time.perf_counter()
for step in range(STEPS + 1):
    loss = network["train_on"](cs.tensor(points + random.normal(0, 0.01, points.shape), dtype="float32"))
    if step % 2000 == 0:
        pool = cs.statistics()
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        print(
            f"step {step:5}  {time.perf_counter() - start:5.1f} s  loss {loss:.4f}  device {pool.bytes_in_use} B in use"
            f" + {pool.idle_bytes} B idle, {pool.misses} driver allocations  host peak {peak} kB"
        )
