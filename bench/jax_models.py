"""The workloads of models.R in JAX (float64, jit + vmap): host arrays in, a host array out. Prints CSV."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax, random
from jax.scipy import linalg, special, stats
from jax_peer import replicate, share_of, time_workloads

jax.config.update("jax_enable_x64", True)
rng = np.random.default_rng(1)
State = tuple[Any, ...]


def each(function: Callable[..., Array]) -> Callable[..., Array]:
    return lambda xs, *args: jax.vmap(lambda x: function(x, *args))(xs[: share_of(len(xs))])


def logistic_power(key: Array) -> Array:
    a, b, c = random.split(key, 3)
    x = jnp.column_stack([jnp.ones(400), random.bernoulli(a, 0.5, (400,)), random.normal(b, (400, 3))])
    y = random.bernoulli(c, special.expit(x @ jnp.array([-0.5, 0.5, 0.3, -0.3, 0])))
    beta = jnp.zeros(5)
    for _ in range(6):
        p = special.expit(x @ beta)
        info = x.T @ (x * (p * (1 - p))[:, None])
        beta += jnp.linalg.solve(info, x.T @ (y - p))
    return beta[1] / jnp.sqrt(jnp.linalg.inv(info)[1, 1])


def boot_regression(key: Array, x: Array, y: Array) -> Array:
    rows = random.randint(key, y.shape, 0, y.size)
    x, y = x[rows], y[rows]
    return jnp.linalg.solve(x.T @ x, x.T @ y)[1]  # normal equations: less exact than R's QR, and JAX's fastest way


def particle_filter(key: Array, y: Array) -> Array:
    def step(h: Array, inputs: State) -> State:
        obs, key = inputs
        move, pick = random.split(key)
        h = 0.9 * h + 0.3 * random.normal(move, h.shape)
        w = stats.norm.pdf(obs, 0, jnp.exp(h / 2))
        total = jnp.cumsum(w)
        chosen = jnp.searchsorted(total, total[-1] * random.uniform(pick, h.shape), method="scan_unrolled")
        return h[chosen], jnp.log(w.mean())

    first, rest = random.split(key)
    return lax.scan(step, random.normal(first, (2000,)), (y, random.split(rest, y.size)))[1].sum()


def gillespie_sir(key: Array) -> Array:
    def step(state: State) -> State:
        s, i, t, k = state
        u = random.uniform(random.fold_in(key, k), (2,))
        infect = 1.5 * s * i / 1000
        hit = u[1] * (infect + i) < infect
        return s - hit, i + 2.0 * hit - 1, t - jnp.log1p(-u[0]) / (infect + i), k + 1

    return lax.while_loop(lambda state: state[1] > 0, step, (998.0, 2.0, 0.0, 0))[2]


def gaussian_process(scale: Array, d2: Array, y: Array) -> Array:
    root = jnp.linalg.cholesky(jnp.exp(-d2 / (2 * scale**2)) + 0.1 * jnp.eye(y.size))
    z = linalg.solve_triangular(root, y, lower=True)
    return -z @ z / 2 - jnp.log(jnp.diag(root)).sum()


def hmm_forward(stay: Array, y: Array, means: Array) -> Array:
    move = jnp.where(jnp.eye(4, dtype=bool), stay, (1 - stay) / 3)

    def step(state: State, obs: Array) -> State:
        a, loglik = state
        a = (a[:, None] * move).sum(0) * stats.norm.pdf(obs, means)
        return (a / a.sum(), loglik + jnp.log(a.sum())), None

    return lax.scan(step, (jnp.full(4, 0.25), 0.0), y, unroll=8)[0][1]


def predator_prey(a: Array) -> Array:
    def slope(x: Array, y: Array) -> State:
        return a * x - 0.4 * x * y, 0.1 * x * y - 0.4 * y

    def step(_: Array, u: State) -> State:
        h, (x, y) = 0.02, u
        k1 = slope(x, y)
        k2 = slope(x + h / 2 * k1[0], y + h / 2 * k1[1])
        k3 = slope(x + h / 2 * k2[0], y + h / 2 * k2[1])
        k4 = slope(x + h * k3[0], y + h * k3[1])
        return tuple(u[j] + h / 6 * (k1[j] + 2 * k2[j] + 2 * k3[j] + k4[j]) for j in range(2))

    return lax.fori_loop(0, 1000, step, (10.0, 5.0), unroll=4)[0]


def gene_spearman(gene: Array, trait: Array) -> Array:
    return jnp.corrcoef(stats.rankdata(gene), stats.rankdata(trait))[0, 1]


def gibbs_probit(key: Array, x: Array, y: Array) -> Array:
    v = jnp.linalg.inv(x.T @ x)
    root = jnp.linalg.cholesky(v)

    def step(s: Array, beta: Array) -> Array:
        a, b = random.split(random.fold_in(key, s))
        mu = x @ beta
        below, u = special.ndtr(-mu), random.uniform(a, y.shape)
        z = mu + special.ndtri(jnp.where(y == 1, below + u * (1 - below), u * below))
        return v @ (x.T @ z) + root @ random.normal(b, (10,))

    return lax.fori_loop(0, 2000, step, jnp.zeros(10))[1]


def kmeans_restarts(key: Array, x: Array) -> Array:
    def step(_: Array, state: State) -> State:
        centres = state[0]
        d = (x**2).sum(1)[:, None] - 2 * x @ centres.T + (centres**2).sum(1)
        member = jax.nn.one_hot(d.argmin(1), 5, dtype=x.dtype)
        count = member.sum(0)[:, None]
        return jnp.where(count > 0, member.T @ x / count, centres), d.min(1).sum()

    return lax.fori_loop(0, 10, step, (random.choice(key, x, (5,), replace=False), 0.0))[1]


def max_t_permutation(key: Array, genes: Array, group: Array) -> Array:
    g = random.permutation(key, group)
    a, aa = genes @ g, genes**2 @ g
    b, bb = genes.sum(1) - a, (genes**2).sum(1) - aa
    return (jnp.abs(a - b) / 30 / jnp.sqrt((aa - a**2 / 30 + bb - b**2 / 30) / (29 * 30))).max()


def ising_sweeps(key: Array) -> Array:
    black = jnp.indices((32, 32)).sum(0) % 2 == 0

    def step(k: Array, s: Array) -> Array:
        field = sum(jnp.roll(s, shift, axis) for shift in (1, -1) for axis in (0, 1))
        u = random.uniform(random.fold_in(key, k), s.shape)
        return jnp.where((black == (k % 2 == 0)) & (u < jnp.exp(-0.8 * s * field)), -s, s)

    return lax.fori_loop(1, 101, step, jnp.ones((32, 32))).mean()


def design(n: int, p: int) -> Any:
    return np.column_stack([np.ones(n), rng.normal(size=(n, p - 1))])


sites = np.sort(rng.uniform(0, 10, 200))
probit = design(2000, 10)
WORKLOADS = {
    "logistic_power": (replicate(10**5, logistic_power),),
    "boot_regression": (replicate(50_000, boot_regression), design(1000, 12), rng.standard_t(5, 1000)),
    "particle_filter": (replicate(1000, particle_filter), rng.normal(size=200)),
    "gillespie_sir": (replicate(500_000, gillespie_sir),),
    "gaussian_process": (
        each(gaussian_process),
        np.linspace(0.2, 3, 4000),
        (sites[:, None] - sites) ** 2,
        np.sin(sites),
    ),
    "hmm_forward": (
        each(hmm_forward),
        np.linspace(0.5, 0.99, 10**5),
        rng.normal(0, 2, 1000),
        np.array([-3.0, -1, 1, 3]),
    ),
    "predator_prey": (each(predator_prey), np.linspace(0.5, 1.5, 10**6)),
    "gene_spearman": (each(gene_spearman), rng.normal(size=(200_000, 100)), rng.normal(size=100)),
    "gibbs_probit": (replicate(32, gibbs_probit), probit, 1.0 * (rng.normal(size=2000) < 0.2 * probit.sum(1))),
    "kmeans_restarts": (
        replicate(5000, kmeans_restarts),
        rng.normal(size=(2000, 4)) + np.tile(np.arange(1, 6), 400)[:, None],
    ),
    "max_t_permutation": (replicate(20_000, max_t_permutation), rng.normal(size=(5000, 60)), np.tile([0.0, 1.0], 30)),
    "ising_sweeps": (replicate(20_000, ising_sweeps),),
}

if __name__ == "__main__":
    time_workloads(WORKLOADS)
