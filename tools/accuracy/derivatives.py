"""Write reference derivatives: python3 tools/accuracy/derivatives.py SEED POINTS [NAME...] > FILE (needs mpmath).

The points are those of truth.py, but for a third that lie near limits. Each row has the function's name, its numbers
and flags, and its derivative in each number for which there is a rule. Those are central differences at 120 digits.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from mpmath import mp
from oracles import Real
from truth import FAMILIES, SPECIAL, Dice, family_rows

mp.dps = 120
Draw = Callable[[Dice], Sequence[float]]

COUNTS = {"pois": [1], "binom": [2], "geom": [1], "nbinom": [1, 2], "nbinom_mu": [1, 2]}
WITH_DRIFT = {"norm", "cauchy", "logis", "unif", "exp", "lnorm", "weibull"}
CONTINUOUS = [*sorted(WITH_DRIFT), "gamma", "chisq", "beta", "t", "f", "nchisq", "nbeta", "nf", "nt"]


def vast(d: Dice) -> float:
    return d.positive(1e6, 1e18)


def either(first: Draw, second: Draw) -> Draw:
    return lambda d: d.choice((first, second))(d)


# Towards the limiting distributions, and out to where the logarithm of a tail is itself huge.
LIMITS: dict[str, Draw] = {
    "norm": lambda d: [d.signed(100, 1e12), 0.5, 2],
    "cauchy": lambda d: [d.signed(1e100, 1e200), 0.5, 2],
    "logis": lambda d: [d.signed(1e3, 1e15), 0.5, 2],
    "exp": lambda d: [d.positive(1e3, 1e15), 2],
    "lnorm": lambda d: [d.positive(1e-100, 1e100), 0.5, d.positive(1e-4, 0.1)],
    "weibull": lambda d: [d.positive(10, 1e4), d.positive(2, 10), 2],
    "gamma": either(lambda d: [d.positive(1e4, 1e15), 3.5, 2], lambda d: [d.positive(1e-100, 1), d.positive(1e3), 2]),
    "chisq": lambda d: [d.positive(1e4, 1e15), d.positive(0.1, 100)],
    "beta": either(
        lambda d: [d.positive(0.1, 10) / (b := vast(d)), d.positive(0.1, 10), b],
        lambda d: [d.chance(), d.positive(1e3, 1e9), d.positive(0.1, 10)],
    ),
    "t": either(lambda d: [d.signed(0.1, 9), vast(d)], lambda d: [d.signed(1e3, 1e200), d.positive(1, 1e9)]),
    "f": either(lambda d: [d.positive(0.1, 9), 5.5, vast(d)], lambda d: [d.positive(0.1, 9), vast(d), 5.5]),
    "nbinom": lambda d: [d.whole(9), size := d.positive(1e4, 1e12), size / (size + d.positive(0.1, 9))],
    "nbinom_mu": lambda d: [d.whole(9), vast(d), d.positive(0.1, 9)],
    "nchisq": lambda d: [d.positive(1e4, 1e6), d.positive(0.1, 100), d.positive(0.1, 10)],
    "nf": lambda d: [d.positive(0.1, 9), 5.5, vast(d), d.positive(0.1, 9)],
    "nt": lambda d: [d.signed(0.1, 4), vast(d), d.signed(0.1, 3)],
}


def of_any_size(d: Dice) -> list[float]:
    return [d.signed(1e-200, 1e200)]


def above_zero(d: Dice) -> list[float]:
    return [d.positive(1e-200, 1e200)]


def moderate(d: Dice) -> list[float]:
    return [d.signed(1e-6, 300) * 1.01]


def within_one(d: Dice) -> list[float]:
    return [d.choice((-1, 1)) * d.chance()]


def two_positive(d: Dice) -> list[float]:
    return [d.positive(1e-6, 1e15), d.positive(1e-6, 1e15)]


# The draw, the function, and in how many of its first numbers it has a derivative.
FUNCTIONS: dict[str, tuple[Draw, Callable[..., Real], int]] = {
    "divide": (lambda d: [d.signed(1e-90, 1e90), d.signed(1e-90, 1e90)], lambda a, b: a / b, 2),
    "power": (lambda d: [d.positive(1e-9, 1e9), d.signed(1e-9, 30)], mp.power, 2),
    "atan2": (lambda d: [x := d.signed(1e-200, 1e200), x * d.signed(1e-9, 1e9)], mp.atan2, 2),
    "log2": (above_zero, lambda x: mp.log(x, 2), 1),
    "log1p": (lambda d: [d.choice((d.positive(1e-20, 1e200), -d.chance()))], mp.log1p, 1),
    "acosh": (lambda d: [1 + d.positive(1e-15, 1e200)], mp.acosh, 1),
    "asinh": (of_any_size, mp.asinh, 1),
    "atan": (lambda d: [d.signed(1e-40, 1e40)], mp.atan, 1),
    "tanh": (moderate, lambda x: -2 * mp.sign(x) / (1 + mp.exp(2 * abs(x))), 1),  # less its limit
    "expm1": (moderate, mp.exp, 1),  # likewise
    "tanpi": (moderate, lambda x: mp.tan(mp.pi * x), 1),
    "lfactorial": (lambda d: [d.positive(1e-20, 1e15)], lambda x: mp.loggamma(x + 1), 1),
    **{name: (above_zero, getattr(mp, name), 1) for name in ("sqrt", "log", "log10")},
    **{name: (within_one, getattr(mp, name), 1) for name in ("asin", "acos", "atanh")},
    **{name: (moderate, getattr(mp, name), 1) for name in ("sin", "cos", "tan", "sinh", "cosh")},
    "exponential": (moderate, mp.exp, 1),
    **{name: (lambda d: [d.signed(1e-6, 300) * 1.0001], getattr(mp, name), 1) for name in ("sinpi", "cospi")},
    **{name: (*SPECIAL[name], 1) for name in ("gammafn", "lgammafn", "digamma", "trigamma", "psigamma")},
    **{name: (*SPECIAL[name], 1) for name in ("choose", "lchoose", "bessel_i", "bessel_k", "bessel_j", "bessel_y")},
    "betafn": (*SPECIAL["betafn"], 2),
    "lbeta": (two_positive, SPECIAL["lbeta"][1], 2),
}


def derivative(f: Callable[..., Real], numbers: Sequence[float], k: int) -> Real:
    """Raises ArithmeticError where the function is too flat for the digits that the oracles keep."""
    step = mp.mpf(abs(numbers[k]) or 1) * mp.mpf(10) ** -35
    above, below = ([mp.mpf(x) + (j == k) * side for j, x in enumerate(numbers)] for side in (step, -step))
    high, low = f(*above), f(*below)
    if 0 < abs(high - low) < 1e-75 * abs(high):
        raise ArithmeticError
    return (high - low) / (2 * step)


def row(name: str, numbers: Sequence[float], flags: Sequence[str], derivatives: dict[int, Real]) -> Iterator[str]:
    """Leaves out the derivatives that are not well within the range of a double."""
    kept = {k: repr(float(value)) for k, value in derivatives.items() if 1e-290 < abs(value) < 1e290}
    if kept:
        fields = [repr(x).removesuffix(".0") for x in numbers] + [""] * (4 - len(numbers))
        yield ",".join([name, *fields, *flags, *(kept.get(k, "") for k in range(4))])


def differentiated(family: str, line: str) -> Iterator[str]:
    """From one of truth.py's rows."""
    name, *fields, lower, log, value = line.split(",")
    numbers = [float(field) for field in fields if field]

    def density(*at: Real) -> Real:
        found = FAMILIES[family].oracle(*at).density
        return mp.log(found) if log == "1" else found

    def probability(*at: Real) -> Real:
        _, *tails = FAMILIES[family].oracle(*at)
        tail, other = tails if lower == "1" else reversed(tails)
        if tail < 0.49:
            return mp.log(tail) if log == "1" else tail
        return mp.log1p(-other) if log == "1" else -other  # less its limit

    everywhere = range(len(numbers))
    if name[0] == "d":
        found = {k: derivative(density, numbers, k) for k in COUNTS.get(family, everywhere)}
    elif family in COUNTS:
        return
    else:
        at = numbers if name[0] == "p" else [float(value), *numbers[1:]]
        movers = everywhere if family in WITH_DRIFT else [0, 2] if family == "gamma" else [0]
        found = {k: derivative(probability, at, k) for k in movers}
        if name[0] == "q":
            found = {k: (1 if k == 0 else -found[k]) / found[0] for k in movers}
    yield from row(name, numbers, [lower, log], found)


def rows(name: str, dice: Dice, at_limit: bool) -> Iterator[str]:
    if name in FUNCTIONS:
        yield from function_rows(name, dice)
        return
    family = FAMILIES[name]
    if at_limit and name in LIMITS:
        family = family._replace(draw=LIMITS[name])
    for line in family_rows(name, family, dice):
        yield from differentiated(name, line)


def function_rows(name: str, dice: Dice) -> Iterator[str]:
    draw, f, count = FUNCTIONS[name]
    numbers = draw(dice)
    if 1e-300 < abs(f(*map(mp.mpf, numbers))) < 1e300:
        yield from row(name, numbers, ["1", "0"], {k: derivative(f, numbers, k) for k in range(count)})


def main(seed: str, points: str, *names: str) -> None:
    print("fn,x,a,b,c,lower,log,in_x,in_a,in_b,in_c")
    for name in names or [*CONTINUOUS, *COUNTS, *FUNCTIONS]:
        dice = Dice(f"{seed} {name}")
        for point in range(int(points)):
            dice.hard = point % 3 > 0
            with suppress(ArithmeticError):
                for line in rows(name, dice, point % 3 == 2):
                    print(line)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
