"""The headline workloads in JAX (float64, jit + vmap), from host arrays to a host array.

Usage: jax_peer.py [WORKLOAD...]

Prints CSV for run.R: the seconds of the first call, and the median of five more.
"""

import math
import os
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, random
from jax.scipy import special, stats

jax.config.update("jax_enable_x64", True)
rng = np.random.default_rng(1)


def share_of(count: int) -> int:
    """The elements that run.R takes under --fraction."""
    return min(count, max(2, math.ceil(float(os.environ.get("BENCH_FRACTION", "1")) * count)))


def replicate(count: int, draw: Callable[..., Array]) -> Callable[..., Array]:
    return lambda *args: jax.vmap(lambda key: draw(key, *args))(random.split(random.key(1), share_of(count)))


def l1_grid(x: Array, y: Array, grid: Array) -> Array:
    return jax.vmap(lambda b: jnp.abs(y - (x * b).sum(1)).sum())(grid)


def logit_loglik(x: Array, y: Array, draws: Array) -> Array:
    return jax.vmap(lambda b: stats.bernoulli.logpmf(y, special.expit(x @ b)).sum())(draws)


def boot_median(key: Array, x: Array) -> Array:
    return jnp.median(random.choice(key, x, x.shape))


def perm_test(key: Array, z: Array) -> Array:
    s = random.permutation(key, z)
    return s[:80].mean() - s[80:].mean()


def asian_option(key: Array) -> Array:
    path = 100 * jnp.exp(jnp.cumsum(0.03 / 252 + 0.2 / 252**0.5 * random.normal(key, (252,))))
    return jnp.maximum(path.mean() - 100, 0)


def welch_power(key: Array) -> Array:
    z = random.normal(key, (2, 50))
    a, b = z[0], 0.5 + 1.5 * z[1]
    va, vb = a.var(ddof=1) / 50, b.var(ddof=1) / 50
    df = (va + vb) ** 2 / ((va**2 + vb**2) / 49)
    t2 = (a.mean() - b.mean()) ** 2 / (va + vb)
    return special.betainc(df / 2, 0.5, df / (df + t2))


def metropolis(key: Array, y: Array) -> Array:
    def log_post(m: Array | float) -> Array:
        return stats.cauchy.logpdf(y, m).sum() + stats.norm.logpdf(m, 0, 10)

    def step(s: Array, state: tuple[Array, Array]) -> tuple[Array, Array]:
        m, current = state
        move, accept = random.split(random.fold_in(key, s))
        proposal = m + 0.7 * random.normal(move)
        candidate = log_post(proposal)
        take = jnp.log(random.uniform(accept)) < candidate - current
        return jnp.where(take, proposal, m), jnp.where(take, candidate, current)

    return jax.lax.fori_loop(0, 2000, step, (0.0, log_post(0.0)))[0]


def kde_cv(widths: Array, x: Array) -> Array:
    def score(h: Array) -> Array:
        density = jnp.where(x[:, None] == x, 0.0, stats.norm.pdf(x[:, None], x, h))  # x has no ties
        return jnp.log(density.sum(1) / (x.size - 1)).sum()

    return jax.lax.map(score, widths)


WORKLOADS: dict[str, tuple[Any, ...]] = {
    "l1_grid": (l1_grid, rng.random((10_000, 2)), rng.random(10_000), rng.random((10**6, 2))),
    "logit_loglik": (
        logit_loglik,
        rng.normal(size=(5000, 8)),
        rng.integers(0, 2, 5000).astype(float),
        rng.normal(0, 0.3, (200_000, 8)),
    ),
    "top_k": (lambda a: jax.lax.top_k(a, 10)[1], rng.random((20_000, 2000))),
    "matmul_columns": (jnp.matmul, rng.random((3000, 3000)), rng.random((3000, 3000))),
    "boot_median": (replicate(200_000, boot_median), rng.exponential(size=1000)),
    "perm_test": (replicate(10**6, perm_test), rng.normal(size=200)),
    "asian_option": (replicate(4 * 10**6, asian_option),),
    "welch_power": (replicate(2 * 10**6, welch_power),),
    "metropolis": (replicate(10**5, metropolis), 1 + rng.standard_cauchy(20)),
    "kde_cv": (kde_cv, np.linspace(0.05, 1, 64), rng.normal(size=8000)),
}


def time_workloads(workloads: dict[str, Any]) -> None:
    print("workload,first,warm,device")
    for name in sys.argv[1:] or workloads:
        function, *args = workloads[name]
        compiled = jax.jit(function)
        seconds = []
        for _ in range(6):
            start = time.perf_counter()
            np.asarray(compiled(*args))
            seconds.append(time.perf_counter() - start)
        print(name, seconds[0], statistics.median(seconds[1:]), jax.devices()[0].device_kind, sep=",", flush=True)


if __name__ == "__main__":
    time_workloads(WORKLOADS)
