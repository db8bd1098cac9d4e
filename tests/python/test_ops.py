"""Every op of the table against NumPy or SciPy, and its derivatives against their finite differences."""

import clstats as cs
import numpy as np
import pytest
from helpers import assert_close, assert_same, long, normal, slope
from scipy import special, stats

ANY, POSITIVE, UNIT, ABOVE_ONE = (-3, 3), (0.3, 4), (-0.9, 0.9), (1.2, 5)
PROBABILITY, COUNT = (0.1, 0.9), range(6)


def softplus(x):
    return np.logaddexp(0, x)


# name: (oracle, each operand's domain)
UNARY = {
    **{
        name: (getattr(np, name), ANY)
        for name in ["negative", "square", "abs", "sign", "floor", "ceil", "trunc", "rint"]
    },
    **{name: (getattr(np, name), ANY) for name in ["exp", "expm1", "sin", "cos", "sinh", "cosh", "tanh"]},
    **{name: (getattr(np, name), POSITIVE) for name in ["sqrt", "log", "log1p", "log2", "log10"]},
    "tan": (np.tan, UNIT),
    "asin": (np.arcsin, UNIT),
    "acos": (np.arccos, UNIT),
    "atan": (np.arctan, ANY),
    "asinh": (np.arcsinh, ANY),
    "acosh": (np.arccosh, ABOVE_ONE),
    "atanh": (np.arctanh, UNIT),
    "erf": (special.erf, ANY),
    "erfc": (special.erfc, ANY),
}
ACTIVATIONS = {
    "relu": (lambda x: np.maximum(x, 0), ANY),
    "sigmoid": (special.expit, ANY),
    "softplus": (softplus, ANY),
    "silu": (lambda x: x * special.expit(x), ANY),
    "gelu": (lambda x: x * special.ndtr(x), ANY),
    "mish": (lambda x: x * np.tanh(softplus(x)), ANY),
}
SEVERAL = {
    **{name: (getattr(np, name), ANY, ANY) for name in ["add", "subtract", "multiply", "minimum", "maximum"]},
    **{name: (getattr(np, name), ANY, POSITIVE) for name in ["divide", "remainder", "floor_divide"]},
    "pow": (np.power, POSITIVE, ANY),
    "atan2": (np.arctan2, ANY, ANY),
    "leaky_relu": (lambda x, slope: np.where(x > 0, x, slope * x), ANY, UNIT),
    "clip": (np.clip, ANY, (-1, 0), (0.5, 1)),
}
COMMON_LIBRARY = {
    "lgamma": (special.gammaln, POSITIVE),
    "dnorm": (stats.norm.logpdf, ANY, ANY, POSITIVE),
    "dgamma": (lambda x, shape, rate: stats.gamma.logpdf(x, shape, scale=1 / rate), POSITIVE, POSITIVE, POSITIVE),
}
OTHER_LIBRARY = {
    "digamma": (special.digamma, POSITIVE),
    "dbeta": (stats.beta.logpdf, PROBABILITY, POSITIVE, POSITIVE),
    "dbinom": (stats.binom.logpmf, COUNT, range(6, 9), PROBABILITY),
    "dcauchy": (stats.cauchy.logpdf, ANY, ANY, POSITIVE),
    "dchisq": (stats.chi2.logpdf, POSITIVE, POSITIVE),
    "dexp": (lambda x, rate: stats.expon.logpdf(x, scale=1 / rate), POSITIVE, POSITIVE),
    "df": (stats.f.logpdf, POSITIVE, POSITIVE, POSITIVE),
    "dgeom": (lambda x, prob: stats.geom.logpmf(x + 1, prob), COUNT, PROBABILITY),
    "dhyper": (
        lambda x, m, n, k: stats.hypergeom.logpmf(x, m + n, m, k),
        COUNT,
        range(6, 9),
        range(9, 12),
        range(6, 9),
    ),
    "dlnorm": (lambda x, mean, sd: stats.lognorm.logpdf(x, sd, scale=np.exp(mean)), POSITIVE, UNIT, POSITIVE),
    "dlogis": (stats.logistic.logpdf, ANY, ANY, POSITIVE),
    "dnbinom": (stats.nbinom.logpmf, COUNT, POSITIVE, PROBABILITY),
    "dpois": (stats.poisson.logpmf, COUNT, POSITIVE),
    "dt": (stats.t.logpdf, ANY, POSITIVE),
    "dunif": (lambda x, low, high: -np.log(high - low) + 0 * x, UNIT, (-3, -1), ABOVE_ONE),
    "dweibull": (
        lambda x, shape, scale: stats.weibull_min.logpdf(x, shape, scale=scale),
        POSITIVE,
        POSITIVE,
        ABOVE_ONE,
    ),
}
ALL = UNARY | ACTIVATIONS | SEVERAL | COMMON_LIBRARY | OTHER_LIBRARY


def call(name, *operands):
    function = getattr(cs, name)
    return function(*operands, log=True) if "log" in getattr(function, "__annotations__", {}) else function(*operands)


def check_ops(ops, dtype=np.float64, wrap=cs.jit_compile):
    """Row k of the operands goes through op k, so that a whole table needs one forward and one backward kernel."""
    random = np.random.default_rng(1)
    arity = max(len(row) - 1 for row in ops.values())
    values = np.ones((arity, len(ops), 21), dtype)
    for k, (_, *domains) in enumerate(ops.values()):
        for j, domain in enumerate(domains):
            values[j, k] = random.choice(domain, 21) if isinstance(domain, range) else random.uniform(*domain, 21)
    operands = [cs.tensor(operand, requires_grad=True) for operand in values]
    which = cs.tensor(np.arange(len(ops))[:, None])

    @wrap
    def by_row():
        result = 0.0
        for k, (name, (_, *domains)) in enumerate(ops.items()):
            given = [
                x.detach() if isinstance(domain, range) else x for x, domain in zip(operands, domains, strict=False)
            ]
            result = cs.where(which == k, call(name, *given), result)
        return result

    result = by_row()
    assert result.dtype == dtype
    if result.requires_grad:
        result.backward(np.ones(result.shape, dtype))
    exact, rough = (1e-12, 1e-7) if dtype == np.float64 else (2e-5, 1e-4)
    for k, (name, (oracle, *domains)) in enumerate(ops.items()):
        at = list(values[: len(domains), k].astype(np.float64))
        np.testing.assert_allclose(result.numpy()[k], oracle(*at), rtol=exact, atol=exact, err_msg=name)
        for j in (j for j, domain in enumerate(domains) if not isinstance(domain, range)):
            expected = slope(lambda x: oracle(*at[:j], x, *at[j + 1 :]), at[j])  # noqa: B023
            np.testing.assert_allclose(
                operands[j].grad.numpy()[k], expected, rtol=rough, atol=rough, err_msg=f"{name} {j}"
            )


@pytest.mark.parametrize("ops", [UNARY, ACTIVATIONS | SEVERAL, COMMON_LIBRARY], ids=["unary", "several", "library"])
def test_values_and_derivatives(ops):
    check_ops(ops)


@long
@pytest.mark.parametrize("name", ALL)
def test_each_op_unfused_in_float32(name):
    check_ops({name: ALL[name]}, np.float32, wrap=lambda f: f)


@long
@pytest.mark.parametrize("name", OTHER_LIBRARY)
def test_each_density_in_float64(name):
    check_ops({name: ALL[name]})


@long
def test_densities_without_log_and_by_other_parameters():
    x = np.arange(5.0)
    assert_close(cs.dnorm(x, 1, 2), stats.norm.pdf(x, 1, 2))
    assert_close(cs.dgamma(x, 2, scale=3), stats.gamma.pdf(x, 2, scale=3))
    assert_close(cs.dnbinom(x.astype(np.int32), 2, mu=6), stats.nbinom.pmf(x, 2, 0.25))


def test_activations_are_right_at_zero_and_far_out():
    x = np.array([-200, -30, 0, 30, 200, np.nan], np.float32)
    leaf = cs.tensor(np.tile(x, (len(ACTIVATIONS), 1)), requires_grad=True)
    which = cs.tensor(np.arange(len(ACTIVATIONS))[:, None])
    result = cs.jit_compile(
        lambda: sum(cs.where(which == k, call(name, leaf), 0) for k, name in enumerate(ACTIVATIONS))
    )()
    result.backward(np.ones(result.shape, np.float32))
    for k, (name, (oracle, _)) in enumerate(ACTIVATIONS.items()):
        with np.errstate(invalid="ignore"):
            np.testing.assert_allclose(result.numpy()[k], oracle(x.astype(float)), rtol=1e-5, atol=1e-30, err_msg=name)
        expected = [0, 0, 0, 1, 1] if name == "relu" else slope(oracle, x[:-1].astype(float))
        np.testing.assert_allclose(leaf.grad.numpy()[k, :-1], expected, rtol=1e-5, atol=1e-9, err_msg=name)


def test_a_missing_derivative_names_the_function_and_argument():
    x = cs.tensor([1.0, 2.0], requires_grad=True)
    with pytest.raises(cs.Error, match=r"dpois.*`x`"):
        cs.dpois(x, 2.0, log=True).backward(np.ones(2))
    assert x.grad is None


def integer_chain(m, a, b):
    """Wraps, and meets division by zero and by -1."""
    return (a * a * a - abs(b) + a // b + a % b + m.maximum(a, b) ** 3 + m.sign(-b)) * ((a < b) | ~(a != 3))


@pytest.mark.parametrize(
    "dtype", [np.int32, *(pytest.param(t, marks=long) for t in [np.int8, np.uint8, np.int16, np.uint32, np.int64])]
)
def test_integers_follow_numpy(dtype):
    limits = np.iinfo(dtype)
    edges = np.array([limits.min, -7, -1, 0, 1, 3, 100, limits.max]).astype(dtype)
    a, b = edges[:, None], edges
    with np.errstate(all="ignore"):
        assert_same(cs.jit_compile(integer_chain)(cs, cs.tensor(a), cs.tensor(b)), integer_chain(np, a, b))


def test_float16_is_rounded_after_each_op_and_summed_in_float32():
    x = normal(5000, dtype=np.float16)
    result = cs.jit_compile(lambda x: (x * 0.1 + 1).sum())(cs.tensor(x))
    assert_same(result, np.array((x * np.float16(0.1) + 1).sum(dtype=np.float64), np.float16))


@long
@pytest.mark.parametrize("to", ["bool", "uint8", "int32", "int64", "float16", "float32", "float64"])
@pytest.mark.parametrize("dtype", ["bool", "int16", "float16", "float32", "float64"])
def test_conversions(dtype, to):
    x = np.abs(40 * normal(999)).astype(dtype)
    assert_same(cs.tensor(x).astype(to), x.astype(to))


def test_floats_from_masks_adopt_the_width_beside_them():
    x = normal(9, dtype=np.float32)
    result = cs.jit_compile(lambda x: (x > 0) * 0.1 * x + np.float64(2))(cs.tensor(x))
    assert_same(result, (x > 0) * np.float32(0.1) * x + 2)


def test_powers_and_logarithms_of_doubles_are_exact_where_they_can_be():
    bases = np.arange(1.0, 2001.0)
    assert_same(cs.tensor(bases) ** cs.tensor(np.full(2000, 3.0)), bases * bases * bases)
    assert_same(cs.tensor(bases * bases) ** cs.tensor(np.full(2000, 0.5)), bases)
    assert_same(cs.log10(cs.tensor([float(10**k) for k in range(23)], dtype="float64")), np.arange(23.0))
