"""Write reference values: python3 tools/accuracy/truth.py SEED POINTS [NAME...] > FILE (needs mpmath).

Each family and special function is taken at POINTS random points, half of them ordinary and half hard: extreme
parameters and far tails. The columns are the function's name in the library, up to four numbers, the two flags and the
value. The value is that at the exact doubles which the numbers are read as.
"""

import math
import random
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import oracles as o
from mpmath import mp
from oracles import Real, Values

SKEW = math.sqrt(1.01)  # moves short decimals off the poles and zeros at whole and half-whole numbers


class Dice(random.Random):
    """Draws arguments, from wider ranges when `hard`."""

    hard = False

    def log_uniform(self, low: float, high: float) -> float:
        return math.exp(self.uniform(math.log(low), math.log(high)))

    def positive(self, low: float = 1e-6, high: float = 1e6) -> float:
        value = self.log_uniform(low, high) if self.hard else self.log_uniform(max(low, 0.5), min(high, 50))
        return float(f"{value:.4g}")

    def whole(self, high: float, low: float = 1) -> float:
        return round(self.positive(low, high))

    def signed(self, low: float, high: float) -> float:
        return self.choice((-1, 1)) * self.positive(low, high)

    def chance(self) -> float:
        small = self.positive(1e-9, 0.5) if self.hard else round(self.uniform(0.02, 0.5), 3)
        return self.choice((small, 1 - small))

    def deviate(self, far: float = 60) -> float:
        return self.signed(0.5, far) if self.hard else self.gauss(0, 1.3)

    def around(self, centre: float, spread: float, far: float = 60) -> float:
        """A positive number whose logarithm has about this standard deviation."""
        return centre * math.exp(max(-400, min(400, min(spread, 8) * self.deviate(far))))

    def count(self, mean: float, variance: float, least: float = 0, most: float = math.inf) -> float:
        return max(least, min(most, round(mean + math.sqrt(variance + 1) * self.deviate())))


def draw_location_scale(d: Dice, far: float) -> list[float]:
    location, scale = d.signed(0.1, 10), d.positive(1e-3, 1e3)
    return [location + scale * d.deviate(far), location, scale]


def draw_gamma(d: Dice, scale: float) -> list[float]:
    shape = d.positive(1e-10)
    return [min(d.around(max(shape, 0.5), shape**-0.5), 1e4 * (shape + 1)) * scale, shape, scale]


def draw_odds(d: Dice, high: float, ncp: float = 0) -> list[float]:
    a, b = d.positive(1e-4, high), d.positive(1e-4, high)
    return [d.around((a + ncp / 2) / b, math.sqrt(1 / (a + ncp / 4) + 1 / b)), a, b, ncp]


def as_beta(odds: float, *rest: float) -> list[float]:
    return [min(odds / (1 + odds), 1 - 2**-50), *rest]


def as_f(odds: float, a: float, b: float, ncp: float) -> list[float]:
    return [odds * b / a, 2 * a, 2 * b, ncp]


def draw_binomial(d: Dice) -> list[float]:
    n, p = d.whole(1e8), d.chance()
    return [d.count(n * p, n * p * (1 - p), most=n - 1), n, p]


def draw_negative_binomial(d: Dice, by_mu: bool) -> list[float]:
    size, parameter = d.positive(), d.positive() if by_mu else d.chance()
    mean = parameter if by_mu else size * (1 - parameter) / parameter
    return [d.count(mean, mean + mean * mean / size, most=1e15), size, parameter]


def draw_hypergeometric(d: Dice) -> list[float]:
    white, black = d.whole(2000), d.whole(2000)
    drawn = d.randrange(1, int(white + black))
    mean = drawn * white / (white + black)
    variance = mean * black / (white + black) * (1 - drawn / (white + black))
    return [d.count(mean, variance, max(0, drawn - black), min(drawn, white) - 1), white, black, drawn]


def draw_noncentral_t(d: Dice) -> list[float]:
    df, ncp = d.positive(1e-2, 1e5), d.signed(1e-2, 200) / 4
    return [(ncp + d.deviate(25)) * d.around(1, 0.5 / math.sqrt(df), 8), df, ncp]


class Family(NamedTuple):
    draw: Callable[[Dice], Sequence[float]]
    oracle: Callable[..., Values]
    kinds: str = "dpq"


FAMILIES = {
    "norm": Family(lambda d: draw_location_scale(d, 300), lambda x, m, s: o.per(o.normal((x - m) / s), s)),
    "cauchy": Family(lambda d: draw_location_scale(d, 1e40), lambda x, m, s: o.per(o.cauchy((x - m) / s), s)),
    "logis": Family(lambda d: draw_location_scale(d, 3000), lambda x, m, s: o.per(o.logistic((x - m) / s), s)),
    "unif": Family(lambda d: [d.chance() * (b := d.positive()), 0, b], lambda x, _, b: Values(1 / b, x / b, 1 - x / b)),
    "exp": Family(lambda d: [d.around(s := d.positive(), 0.5), s], lambda x, s: o.from_hazard(x / s, 1 / s)),
    "lnorm": Family(
        lambda d: [d.around(math.exp(m := d.signed(0.1, 3)), s := d.positive(0.1, 5)), m, s],
        lambda x, m, s: o.per(o.normal((mp.log(x) - m) / s), s * x),
    ),
    "weibull": Family(
        lambda d: [d.around(s := d.positive(), 0.5 / (k := d.positive(1e-2, 1e3))), k, s],
        lambda x, k, s: o.from_hazard((x / s) ** k, k / x * (x / s) ** k),
    ),
    "gamma": Family(lambda d: draw_gamma(d, d.positive()), lambda x, a, s: o.per(o.log_gamma_variable(x / s, a), x)),
    "chisq": Family(lambda d: draw_gamma(d, 1)[:2], lambda x, df: o.per(o.log_gamma_variable(x / 2, df / 2), x)),
    "beta": Family(
        lambda d: as_beta(*draw_odds(d, 1e7))[:3],
        lambda x, a, b: o.per(o.log_odds_variable(x / (1 - x), a, b), x * (1 - x)),
    ),
    "t": Family(lambda d: [d.deviate() * d.around(1, 0.5 / math.sqrt(df := d.positive(1e-3, 1e12))), df], o.student),
    "f": Family(
        lambda d: as_f(*draw_odds(d, 1e6))[:3], lambda x, m, n: o.per(o.log_odds_variable(x * m / n, m / 2, n / 2), x)
    ),
    "pois": Family(lambda d: [d.count(mean := d.positive(), mean), mean], o.poisson, "dp"),
    "binom": Family(draw_binomial, o.binomial, "dp"),
    "geom": Family(
        lambda d: [d.count(1 / (p := d.chance()), p**-2), p],
        lambda k, p: o.from_hazard(-(k + 1) * mp.log1p(-p), p / (1 - p)),
        "dp",
    ),
    "nbinom": Family(
        lambda d: draw_negative_binomial(d, False), lambda k, n, p: o.negative_binomial(k, n, p / (1 - p)), "dp"
    ),
    "nbinom_mu": Family(
        lambda d: draw_negative_binomial(d, True), lambda k, n, mu: o.negative_binomial(k, n, n / mu), "dp"
    ),
    "hyper": Family(draw_hypergeometric, lambda k, *urn: o.tabulated(k, o.hypergeometric_counts(*map(int, urn))), "dp"),
    "signrank": Family(
        lambda d: [d.count((n := d.whole(400)) * (n + 1) / 4, n**3 / 12, most=n * (n + 1) / 2 - 1), n],
        lambda k, n: o.tabulated(k, o.signed_rank_counts(int(n))),
        "dp",
    ),
    "wilcox": Family(
        lambda d: [d.count((m := d.whole(200)) * (n := d.whole(400)) / 2, m * n * (m + n) / 12, most=m * n - 1), m, n],
        lambda k, m, n: o.tabulated(k, o.rank_sum_counts(int(m), int(n))),
        "dp",
    ),
    "nchisq": Family(
        lambda d: [
            min(d.around(m := (df := d.positive(1e-3, 1e4)) + (ncp := d.positive(1e-3, 1e4)), 2 / m**0.5), 1e5),
            df,
            ncp,
        ],
        o.noncentral_chisq,
    ),
    "nbeta": Family(
        lambda d: as_beta(*draw_odds(d, 1e4, d.positive(1e-3, 3e3))),
        lambda x, a, b, ncp: o.per(o.noncentral_odds(x / (1 - x), a, b, ncp), x * (1 - x)),
    ),
    "nf": Family(
        lambda d: as_f(*draw_odds(d, 1e4, d.positive(1e-3, 3e3))),
        lambda x, m, n, ncp: o.per(o.noncentral_odds(x * m / n, m / 2, n / 2, ncp), x),
    ),
    "nt": Family(draw_noncentral_t, o.noncentral_t),
    "tukey": Family(
        lambda d: [d.around(3.5, 0.25, 5), d.choice((1, 1, 3)), d.whole(100, 2), d.whole(5000, 2)],
        o.studentised_range,
        "pq",
    ),
}


def draw_bessel(d: Dice) -> list[float]:
    order = d.signed(1e-6, 500)
    return [d.positive(1e-8, 3000), round(order) if d.random() < 0.3 else order]


def draw_choose(d: Dice) -> list[float]:
    n = d.whole(1e6)
    return [n if d.random() < 0.5 else d.signed(0.1, 1e3) * SKEW, d.whole(min(n, 2000))]


def polygamma(x: Real, n: Real) -> Real:
    return mp.psi(int(n), x)


SPECIAL: dict[str, tuple[Callable[[Dice], Sequence[float]], Callable[..., Real]]] = {
    "gammafn": (lambda d: [d.signed(1e-4, 170) * SKEW], mp.gamma),
    "lgammafn": (lambda d: [d.signed(1e-4, 1e6) * SKEW], lambda x: mp.log(abs(mp.gamma(x)))),
    "lgamma1p": (lambda d: [d.positive(1e-20, 10) * d.choice((1, -0.09))], lambda x: mp.loggamma(1 + x)),
    "digamma": (lambda d: [d.signed(1e-4, 1e3) * SKEW], mp.digamma),
    "trigamma": (lambda d: [d.signed(1e-4, 1e3) * SKEW], lambda x: polygamma(x, 1)),
    "psigamma": (lambda d: [d.signed(1e-2, 1e3) * SKEW, d.whole(100)], polygamma),
    "betafn": (lambda d: [d.positive(), d.positive()], mp.beta),
    "lbeta": (lambda d: [d.positive(), d.positive()], lambda a, b: mp.log(mp.beta(a, b))),
    "choose": (draw_choose, mp.binomial),
    "lchoose": (draw_choose, lambda n, k: mp.log(abs(mp.binomial(n, k)))),
    "log1pmx": (lambda d: [d.positive(1e-20, 10) * d.choice((1, -0.09))], lambda x: mp.log1p(x) - x),
    "log1pexp": (lambda d: [d.signed(1e-6, 1e3)], lambda x: mp.log1p(mp.exp(x))),
    "log1mexp": (lambda d: [d.positive(1e-20, 600)], lambda x: mp.log1p(-mp.exp(-x))),
    "logspace_add": (lambda d: [d.signed(1, 1e4), d.signed(1, 1e4)], lambda a, b: mp.log(mp.exp(a) + mp.exp(b))),
    "logspace_sub": (lambda d: [d.positive(1, 1e4), -d.positive()], lambda a, b: mp.log(mp.exp(a) - mp.exp(b))),
    "bessel_i": (
        lambda d: [*draw_bessel(d), d.choice((1, 2))],
        lambda x, nu, expo: mp.besseli(abs(nu) if mp.isint(nu) else nu, x) * mp.exp((1 - expo) * x),
    ),
    "bessel_k": (
        lambda d: [*draw_bessel(d), d.choice((1, 2))],
        lambda x, nu, expo: mp.besselk(nu, x) * mp.exp((expo - 1) * x),
    ),
    "bessel_j": (draw_bessel, lambda x, nu: mp.besselj(nu, x)),
    "bessel_y": (draw_bessel, lambda x, nu: mp.bessely(nu, x)),
}


def row(name: str, numbers: Sequence[float], lower: bool, log: bool, value: Real) -> Iterator[str]:
    """Nothing when the value is not well within the range of a double."""
    if 1e-300 < abs(value) < 1e300:
        fields = [repr(x).removesuffix(".0") for x in numbers] + [""] * (4 - len(numbers))
        yield ",".join([name, *fields, str(int(lower)), str(int(log)), repr(float(value))])


def family_rows(name: str, family: Family, dice: Dice) -> Iterator[str]:
    numbers = family.draw(dice)
    lower, log = dice.random() < 0.5, dice.random() < 0.4
    values = family.oracle(*map(mp.mpf, numbers))
    tail, other = (values.lower, values.upper) if lower else (values.upper, values.lower)
    if "d" in family.kinds:
        yield from row("d" + name, numbers, True, log, mp.log(values.density) if log else values.density)
    p = (mp.log(tail) if log else tail) if tail < other else (mp.log1p(-other) if log else 1 - other)
    yield from row("p" + name, numbers, lower, log, p)

    # The quantile of p rounded to a double is one Newton step from the point, if that step is small.
    smaller = min(tail, other)
    is_well_conditioned = smaller * -mp.log(smaller) < 1e4 * values.density * abs(numbers[0])
    if "q" in family.kinds and 1e-300 < abs(p) < 1e6 and float(p) != 1 and is_well_conditioned:
        surplus = tail * mp.expm1(float(p) - p) if log else float(p) - p
        step = (surplus if lower else -surplus) / values.density
        if abs(surplus) < 1e-9 * smaller and abs(step) < 1e-9 * abs(numbers[0]):
            yield from row("q" + name, [float(p), *numbers[1:]], lower, log, numbers[0] + step)


def rows(name: str, dice: Dice) -> Iterator[str]:
    if name in FAMILIES:
        return family_rows(name, FAMILIES[name], dice)
    draw, oracle = SPECIAL[name]
    numbers = draw(dice)
    return row(name.replace("betafn", "beta"), numbers, True, False, oracle(*map(mp.mpf, numbers)))


def main(seed: str, points: str, *names: str) -> None:
    print("fn,x,a,b,c,lower,log,truth")
    for name in names or [*FAMILIES, *SPECIAL]:
        dice = Dice(f"{seed} {name}")
        for point in range(int(points)):
            dice.hard = point % 2 == 1
            with suppress(ArithmeticError):
                for line in rows(name, dice):
                    print(line)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
