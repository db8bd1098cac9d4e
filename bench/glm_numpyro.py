"""NumPyro's NUTS on the kind of model that `Rscript bench/glm.R hmc` fits.

    python bench/glm_numpyro.py ROWS COLUMNS CHAINS DRAWS_A_CHAIN

It runs in JAX's default single precision, with 150 warm-up iterations. The warm-up and the draws are compiled as one
function beforehand. A call that takes under two seconds is repeated, and the second is timed.
"""

import sys
import time

import jax
import numpy as np
import numpyro
from numpyro import diagnostics, distributions, infer


def model(x: jax.Array, y: jax.Array) -> None:
    beta = numpyro.sample("beta", distributions.Normal(0, 2.5).expand([x.shape[1]]))
    numpyro.sample("y", distributions.Bernoulli(logits=x @ beta), obs=y)


def measure(rows: int, columns: int, chains: int, draws: int) -> None:
    rng = np.random.default_rng(1)
    x = np.column_stack([np.ones(rows), rng.normal(size=(rows, columns - 1))])
    y = rng.random(rows) < 1 / (1 + np.exp(-x[:, 1:] @ rng.normal(0, 0.3, columns - 1)))

    def sample(key: jax.Array, x: jax.Array, y: jax.Array) -> object:
        options = {"num_chains": chains, "chain_method": "vectorized", "progress_bar": False}
        mcmc = infer.MCMC(infer.NUTS(model), num_warmup=150, num_samples=draws, **options)
        mcmc.run(key, x, y)
        return mcmc.get_samples(group_by_chain=True)["beta"]

    arrays = jax.device_put(x), jax.device_put(y)
    compiled = jax.jit(sample).lower(jax.random.PRNGKey(0), *arrays).compile()
    for seed in range(2):
        key = jax.random.PRNGKey(seed)
        start = time.perf_counter()
        beta = np.asarray(compiled(key, *arrays))
        seconds = time.perf_counter() - start
        if seconds > 2:
            break
    size = diagnostics.effective_sample_size(beta).min()
    squares = (beta - beta.mean(axis=(0, 1), dtype=float)) ** 2
    of_squares = np.median(chains * squares.var(axis=(0, 1)) / squares.mean(axis=1).var(axis=0, ddof=1))
    print(
        f"{chains} chains of {draws}: {seconds:.3f} s, least effective size {size:.0f}, {size / seconds:.0f} a second;",
        f"{of_squares / seconds:.0f} for squares",
    )


if __name__ == "__main__":
    measure(*map(int, sys.argv[1:]))
