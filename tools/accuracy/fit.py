"""Write inst/cl/nmath/coefficients.cl: python3 tools/accuracy/fit.py (needs mpmath and clang-format).

Each approximation is a least-squares fit of the relative error on Chebyshev nodes, which is close to the
minimax fit. A rational fit is linearised and reweighted by its last denominator (Sanathanan and Koerner).
"""

import subprocess
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from mpmath import mp

Real = Any  # mpmath has no type stubs
Function = Callable[[Real], Real]

mp.dps = 90
OUTPUT = Path(__file__).resolve().parents[2] / "inst/cl/nmath/coefficients.cl"


def nodes(low: float, high: float, count: int) -> list[Real]:
    return [low + (mp.mpf(high) - low) * mp.sinpi(mp.mpf(2 * k + 1) / (4 * count)) ** 2 for k in range(count)]


def fit(function: Function, points: Sequence[Real], above: int, below: int) -> tuple[list[Real], list[Real], Real]:
    """Numerator and denominator with that many terms, lowest power first, and the worst relative error."""
    values = [function(x) for x in points]
    numerator, denominator = [mp.one], [mp.one]
    for _ in range(5 if below > 1 else 1):
        rows, targets = [], []
        for x, y in zip(points, values, strict=True):
            weight = 1 / (y * mp.polyval(denominator[::-1], x))
            rows.append([weight * x**k for k in range(above)] + [-weight * y * x**k for k in range(1, below)])
            targets.append(weight * y)
        solution = list(mp.qr_solve(mp.matrix(rows), mp.matrix(targets))[0])
        numerator, denominator = solution[:above], [mp.one, *solution[above:]]
    fitted = (mp.polyval(numerator[::-1], x) / mp.polyval(denominator[::-1], x) for x in points)
    return numerator, denominator, max(abs(f / y - 1) for f, y in zip(fitted, values, strict=True))


def table(name: str, values: Sequence[Real]) -> str:
    return f"__constant double NM_{name}[{len(values)}] = {{{', '.join(repr(float(v)) for v in values)}}};\n"


def approximation(name: str, what: str, function: Function, points: Sequence[Real], above: int, below: int = 1) -> str:
    numerator, denominator, error = fit(function, points, above, below)
    comment = f"// {what}; relative error {float(error):.0e}.\n"
    if below == 1:
        return comment + table(name, numerator)
    return comment + table(f"{name}_ABOVE", numerator) + table(f"{name}_BELOW", denominator)


def stirling_error(a: Real) -> Real:
    return mp.loggamma(a) - (a - 0.5) * mp.log(a) + a - mp.log(2 * mp.pi) / 2


def probit_ratio(w: Real) -> Real:
    centred = mp.sqrt(-mp.expm1(-w))
    return 2 * mp.sqrt(2) * mp.erfinv(centred) / centred


def temme_series(terms: int) -> list[Real]:
    """Taylor coefficients of f = eta / v, which satisfies f - eta f' = f^3 + eta f^2."""
    f, square = [mp.one], [mp.one]
    for k in range(1, terms):
        inner = mp.fsum(f[j] * f[k - j] for j in range(1, k))
        f.append(-(inner + mp.fsum(square[j] * f[k - j] for j in range(1, k)) + square[k - 1]) / (k + 2))
        square.append(inner + 2 * f[k])
    return f


def sections() -> Iterator[str]:
    yield "// Written by tools/accuracy/fit.py. Coefficients run from the lowest power up.\n"
    yield approximation(
        "LOG",
        "(log(1 + f) - f) / f^2 for 1 + f between sqrt(1/2) and sqrt(2)",
        lambda f: (mp.log1p(f) - f) / f**2,
        nodes(-0.2929, 0.4143, 60),
        20,
    )
    yield approximation(
        "ATANH",
        "(atanh(v) - v) / v^3 in v^2, for |v| <= 1/2",
        lambda s: (mp.atanh(mp.sqrt(s)) / mp.sqrt(s) - 1) / s,
        nodes(0, 0.25, 50),
        14,
    )
    yield approximation(
        "GAUSS",
        "(exp(-u / 2) - 1) / u for |u| <= log(2)",
        lambda u: mp.expm1(-u / 2) / u,
        nodes(-0.6932, 0.6932, 40),
        11,
    )
    yield approximation(
        "MILLS",
        "exp(z^2 / 2) times the normal tail beyond z >= 0",
        lambda z: mp.exp(z * z / 2) * mp.erfc(z / mp.sqrt(2)) / 2,
        [mp.zero] * 8 + [4 * t / (1 - t) for t in nodes(0, 1, 60)],  # the extra weight makes it exactly 1/2 at 0
        11,
        12,
    )
    yield approximation(
        "PROBIT",
        "The normal quantile over p - 1/2, in w = -log(4 p (1 - p)) <= 8",
        probit_ratio,
        nodes(0, 8, 60),
        10,
        10,
    )
    yield approximation(
        "LGAMMA",
        "log(gamma(1 + x)) / (x (x - 1)) for -1/2 <= x <= 3",
        lambda x: mp.loggamma(1 + x) / (x * (x - 1)),
        nodes(-0.5, 3, 60),
        10,
        10,
    )
    yield approximation(
        "STIRLING",
        "a times the error of Stirling's formula for log(gamma(a)), in 1 / a <= 2",
        lambda t: stirling_error(1 / t) / t,
        [s * s / 2 for s in nodes(0.001, 2, 60)],
        10,
        10,
    )
    root = mp.findroot(mp.digamma, 1.46)
    yield approximation(
        "DIGAMMA",
        "digamma(1 + x) over the distance from its root, for 0 <= x <= 1",
        lambda x: mp.digamma(1 + x) / (1 + x - root),
        nodes(0, 1, 40),
        7,
        7,
    )
    yield "// Taylor series of eta / v, where eta^2 / 2 = v - log(1 + v).\n" + table("TEMME", temme_series(28))
    yield "// log(k!).\n" + table("LOG_FACTORIAL", [mp.loggamma(k + 1) for k in range(16)])
    yield "// Bernoulli numbers B(2k) / (2k)!, from k = 1.\n" + table(
        "BERNOULLI", [mp.bernoulli(2 * k) / mp.factorial(2 * k) for k in range(1, 13)]
    )


if __name__ == "__main__":
    OUTPUT.write_text("\n".join(sections()))
    subprocess.run(["clang-format", "-i", str(OUTPUT)], check=True)
