"""Distributions in high precision, by the plainest formulas: none shares a shortcut with the library."""

import math
from collections.abc import Callable
from functools import cache
from itertools import accumulate
from typing import Any, NamedTuple

from mpmath import mp
from mpmath.calculus.quadrature import GaussLegendre

Real = Any  # mpmath has no type stubs
mp.dps = 60


class Values(NamedTuple):
    """A distribution at one point, each to full relative precision."""

    density: Real
    lower: Real
    upper: Real


def continued_fraction(numerator: Callable[[int], Real], denominator: Callable[[int], Real]) -> Real:
    """denominator(0) + numerator(1) / (denominator(1) + ...), from ever deeper until it settles."""
    depth, previous = 32, mp.inf
    while True:
        value = denominator(depth)
        for n in range(depth, 0, -1):
            value = denominator(n - 1) + numerator(n) / value
        if abs(value - previous) <= 1e6 * mp.eps * abs(value):
            return value
        depth, previous = 3 * depth, value


def gamma_front(x: Real, a: Real) -> Real:
    return mp.exp(a * mp.log(x) - x - mp.loggamma(a))


def beta_front(odds: Real, a: Real, b: Real) -> Real:
    return mp.exp(a * mp.log(odds) - (a + b) * mp.log1p(odds) + mp.loggamma(a + b) - mp.loggamma(a) - mp.loggamma(b))


def log_gamma_variable(x: Real, a: Real) -> Values:
    """The density is that of log(x)."""
    front = gamma_front(x, a)
    if x < a + 20:
        lower = front / a * mp.hyp1f1(1, a + 1, x, maxterms=10**6)
        return Values(front, lower, 1 - lower)
    upper = front / continued_fraction(lambda n: n * (a - n), lambda n: x - a + 2 * n + 1)
    return Values(front, 1 - upper, upper)


def log_odds_variable(odds: Real, a: Real, b: Real) -> Values:
    """A beta variable at x / (1 - x) = odds. The density is that of log(odds)."""
    if odds > (a + 1) / (b + 1) * (1 + mp.mpf(10) ** -30):
        return mirrored(log_odds_variable(1 / odds, b, a))
    x = odds / (1 + odds)

    def numerator(n: int) -> Real:
        m = n // 2
        return x * (-(a + m) * (a + b + m) if n % 2 else m * (b - m)) / ((a + n - 1) * (a + n))

    front = beta_front(odds, a, b)
    lower = front / a / continued_fraction(numerator, lambda _: mp.one)
    return Values(front, lower, 1 - lower)


def mirrored(values: Values) -> Values:
    return Values(values.density, values.upper, values.lower)


def per(values: Values, unit: Real) -> Values:
    return values._replace(density=values.density / unit)


def normal(z: Real) -> Values:
    return Values(mp.npdf(z), mp.ncdf(z), mp.ncdf(-z))


def from_hazard(cumulative: Real, rate: Real) -> Values:
    return Values(rate * mp.exp(-cumulative), -mp.expm1(-cumulative), mp.exp(-cumulative))


def cauchy(z: Real) -> Values:
    return Values(1 / (mp.pi * (1 + z * z)), mp.atan2(1, -z) / mp.pi, mp.atan2(1, z) / mp.pi)


def logistic(z: Real) -> Values:
    return Values(mp.sech(z / 2) ** 2 / 4, 1 / (1 + mp.exp(-z)), 1 / (1 + mp.exp(z)))


def student(t: Real, df: Real) -> Values:
    square = log_odds_variable(t * t / df, mp.mpf(0.5), df / 2)
    values = Values(square.density / abs(t), 1 - square.upper / 2, square.upper / 2)
    return values if t > 0 else mirrored(values)


def poisson(k: Real, mean: Real) -> Values:
    return per(mirrored(log_gamma_variable(mean, k + 1)), mean)


def binomial(k: Real, n: Real, p: Real) -> Values:
    return per(mirrored(log_odds_variable(p / (1 - p), k + 1, n - k)), p * (n - k))


def negative_binomial(k: Real, size: Real, odds: Real) -> Values:
    return per(log_odds_variable(odds, size, k + 1), (size + k) / (1 + odds))


def tabulated(k: Real, counts: list[int]) -> Values:
    total = mp.mpf(sum(counts))
    return Values(counts[int(k)] / total, sum(counts[: int(k) + 1]) / total, sum(counts[int(k) + 1 :]) / total)


def hypergeometric_counts(white: int, black: int, drawn: int) -> list[int]:
    return [math.comb(white, k) * math.comb(black, drawn - k) for k in range(min(white, drawn) + 1)]


@cache
def signed_rank_counts(n: int) -> list[int]:
    counts = [1]
    for rank in range(1, n + 1):
        counts = [a + b for a, b in zip(counts + [0] * rank, [0] * rank + counts, strict=True)]
    return counts


@cache
def rank_sum_counts(m: int, n: int) -> list[int]:
    counts = [1]
    for j in range(1, m + 1):
        counts = [a - b for a, b in zip(counts + [0] * (n + j), [0] * (n + j) + counts, strict=True)]
        for k in range(j, len(counts)):
            counts[k] += counts[k - j]
        del counts[j * n + 1 :]
    return counts


def mixture(
    component: Callable[[Real], Values],
    growth: Callable[[Real], Real],
    shape: Real,
    mean: Real,
    first: Real,
    reach: Real,
) -> Values:
    """The sum over j = first, first + 1, ... of Poisson weights times component(shape + j).

    One component's density is the last one's times growth(shape); over its shape, it is the step between their tails.
    """
    count = int(reach + 15 * mp.sqrt(reach)) + 60
    shapes = [shape + first + i for i in range(count)]
    bottom, top = component(shapes[0]), component(shapes[-1] + 1)
    fronts = list(accumulate(shapes[:-1], lambda front, a: front * growth(a), initial=bottom.density))
    steps = [front / a for front, a in zip(fronts, shapes, strict=True)]
    weights = accumulate(
        range(1, count), lambda weight, i: weight * mean / (first + i), initial=gamma_front(mean, first + 1) / mean
    )
    lowers = list(accumulate(reversed(steps), initial=top.lower))[:0:-1]
    uppers = list(accumulate(steps[:-1], initial=bottom.upper))
    listed = list(weights)
    return Values(mp.fdot(listed, fronts), mp.fdot(listed, lowers), mp.fdot(listed, uppers))


def noncentral_chisq(x: Real, df: Real, ncp: Real) -> Values:
    z = x / 2
    reach = max(ncp, mp.sqrt(ncp * x)) / 2
    return per(mixture(lambda a: log_gamma_variable(z, a), lambda a: z / a, df / 2, ncp / 2, 0, reach), x)


def noncentral_odds(odds: Real, a: Real, b: Real, ncp: Real, first: Real = 0) -> Values:
    x = odds / (1 + odds)
    reach = ncp / 2 + mp.sqrt(ncp * x * (a + b))
    return mixture(lambda s: log_odds_variable(odds, s, b), lambda s: x * (s + b) / s, a, ncp / 2, first, reach)


def noncentral_t(t: Real, df: Real, ncp: Real) -> Values:
    """Raises ArithmeticError where the series cancels more digits than it has."""
    if t < 0:
        return mirrored(noncentral_t(-t, df, -ncp))
    even, odd = (noncentral_odds(t * t / df, mp.mpf(0.5), df / 2, ncp * ncp, mp.mpf(first)) for first in (0, 0.5))
    density, lower, upper = (e + mp.sign(ncp) * o for e, o in zip(even, odd, strict=True))
    if upper < 1e-28 * even.upper:
        raise ArithmeticError
    return Values(density / t, mp.ncdf(-ncp) + lower / 2, upper / 2)


@cache
def gauss_legendre(low: float, high: float, panels: int) -> list[tuple[float, float]]:
    rule = GaussLegendre(mp).calc_nodes(3, 64)
    radius = (high - low) / panels / 2
    return [(low + radius * (2 * k + 1 + float(x)), radius * float(w)) for k in range(panels) for x, w in rule]


def studentised_range(q: Real, ranges: Real, means: Real, df: Real) -> Values:
    """In double precision, which suffices because every term is positive. Raises ArithmeticError in a far tail."""
    others = int(means) - 1

    def range_at(w: float) -> tuple[float, float, float]:
        density = lower = upper = 0.0
        for z, weight in gauss_legendre(-8.0, 12.0, 44):
            below, outside = math.erfc(-z / math.sqrt(2)) / 2, math.erfc((w - z) / math.sqrt(2)) / 2
            weight *= (others + 1) * math.exp(-z * z / 2) / math.sqrt(2 * math.pi)
            band = below - outside
            density += weight * others * band ** (others - 1) * math.exp(-((z - w) ** 2) / 2) / math.sqrt(2 * math.pi)
            lower += weight * band**others
            upper -= weight * below**others * (math.expm1(others * math.log1p(-outside / below)) if band > 0 else -1)
        n = int(ranges)
        return n * density * lower ** (n - 1), lower**n, upper * sum(lower**k for k in range(n))

    spread = 1 / math.sqrt(2 * df)
    total = [mp.zero] * 3
    for s, weight in gauss_legendre(max(0, 1 - 12 * spread), 1 + 13 * spread, 48):
        mass = weight * 2 * gamma_front(df * s * s / 2, df / 2) / s
        density, lower, upper = range_at(float(q * s))
        total = [total[0] + mass * s * density, total[1] + mass * lower, total[2] + mass * upper]
    if min(total[1:]) < 1e-8:
        raise ArithmeticError
    return Values(*total)
