"""The elementwise functions that have default arguments. Densities take R's."""

from numpy.typing import ArrayLike

from clstats._core import Error, Tensor, elementwise

__all__ = [
    "dbeta",
    "dbinom",
    "dcauchy",
    "dchisq",
    "dexp",
    "df",
    "dgamma",
    "dgeom",
    "dhyper",
    "dlnorm",
    "dlogis",
    "dnbinom",
    "dnorm",
    "dpois",
    "dt",
    "dunif",
    "dweibull",
    "leaky_relu",
]

Operand = Tensor | ArrayLike


def leaky_relu(x: Operand, slope: Operand = 0.01) -> Tensor:
    """x where it is positive, and slope * x elsewhere."""
    return elementwise("leaky_relu", x, slope)


def _density(name: str, log: bool, *operands: Operand) -> Tensor:
    return elementwise("log_" + name if log else name, *operands)


def _scale(rate: Operand) -> Operand:
    return 1 / rate if isinstance(rate, int | float) and rate != 0 else elementwise("divide", 1.0, rate)


def dbeta(x: Operand, shape1: Operand, shape2: Operand, log: bool = False) -> Tensor:
    """The beta density."""
    return _density("dbeta", log, x, shape1, shape2)


def dbinom(x: Operand, size: Operand, prob: Operand, log: bool = False) -> Tensor:
    """The binomial density."""
    return _density("dbinom", log, x, size, prob)


def dcauchy(x: Operand, location: Operand = 0.0, scale: Operand = 1.0, log: bool = False) -> Tensor:
    """The Cauchy density."""
    return _density("dcauchy", log, x, location, scale)


def dchisq(x: Operand, df: Operand, log: bool = False) -> Tensor:
    """The chi-squared density."""
    return _density("dchisq", log, x, df)


def df(x: Operand, df1: Operand, df2: Operand, log: bool = False) -> Tensor:
    """The F density."""
    return _density("df", log, x, df1, df2)


def dgeom(x: Operand, prob: Operand, log: bool = False) -> Tensor:
    """The geometric density."""
    return _density("dgeom", log, x, prob)


def dhyper(x: Operand, m: Operand, n: Operand, k: Operand, log: bool = False) -> Tensor:
    """The hypergeometric density."""
    return _density("dhyper", log, x, m, n, k)


def dlnorm(x: Operand, meanlog: Operand = 0.0, sdlog: Operand = 1.0, log: bool = False) -> Tensor:
    """The log-normal density."""
    return _density("dlnorm", log, x, meanlog, sdlog)


def dlogis(x: Operand, location: Operand = 0.0, scale: Operand = 1.0, log: bool = False) -> Tensor:
    """The logistic density."""
    return _density("dlogis", log, x, location, scale)


def dnorm(x: Operand, mean: Operand = 0.0, sd: Operand = 1.0, log: bool = False) -> Tensor:
    """The normal density."""
    return _density("dnorm", log, x, mean, sd)


def dpois(x: Operand, lambda_: Operand, log: bool = False) -> Tensor:
    """The Poisson density."""
    return _density("dpois", log, x, lambda_)


def dt(x: Operand, df: Operand, log: bool = False) -> Tensor:
    """The Student's t density."""
    return _density("dt", log, x, df)


def dunif(x: Operand, min: Operand = 0.0, max: Operand = 1.0, log: bool = False) -> Tensor:
    """The uniform density."""
    return _density("dunif", log, x, min, max)


def dweibull(x: Operand, shape: Operand, scale: Operand = 1.0, log: bool = False) -> Tensor:
    """The Weibull density."""
    return _density("dweibull", log, x, shape, scale)


def dexp(x: Operand, rate: Operand = 1.0, log: bool = False) -> Tensor:
    """The exponential density."""
    return _density("dexp", log, x, _scale(rate))


def dgamma(
    x: Operand, shape: Operand, rate: Operand | None = None, scale: Operand | None = None, log: bool = False
) -> Tensor:
    """The gamma density, with a rate or a scale. The default is 1."""
    if rate is not None and scale is not None:
        raise Error("dgamma: give rate or scale, not both.")
    return _density("dgamma", log, x, shape, _scale(1.0 if rate is None else rate) if scale is None else scale)


def dnbinom(
    x: Operand, size: Operand, prob: Operand | None = None, mu: Operand | None = None, log: bool = False
) -> Tensor:
    """The negative binomial density, with the probability of a success or the mean."""
    if prob is not None and mu is None:
        return _density("dnbinom", log, x, size, prob)
    if mu is not None and prob is None:
        return _density("dnbinom_mu", log, x, size, mu)
    raise Error("dnbinom: give exactly one of prob and mu.")
