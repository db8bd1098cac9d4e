"""Six distribution functions in CuPy, on data that is already on the device.

Usage: cupy_peer.py VALUES

Prints CSV for distributions.R: the median seconds of a call and the wait for it.
"""

import statistics
import sys
import time

import cupy
from cupyx.scipy import special


def main() -> None:
    size = int(float(sys.argv[1]))
    uniform = cupy.random.uniform
    a, b, p = uniform(0.5, 20, size), uniform(0.5, 20, size), uniform(0, 1, size)
    calls = {
        "pnorm": (special.ndtr, cupy.random.standard_normal(size)),
        "qnorm": (special.ndtri, p),
        "pgamma": (special.gammainc, a, uniform(0, 30, size)),
        "qgamma": (special.gammaincinv, a, p),
        "pbeta": (special.betainc, a, b, p),
        "qbeta": (special.betaincinv, a, b, p),
    }
    print("name,seconds")
    for name, (function, *arguments) in calls.items():
        seconds = []
        for _ in range(8):
            start = time.perf_counter()
            function(*arguments)
            cupy.cuda.Device().synchronize()
            seconds.append(time.perf_counter() - start)
        print(name, statistics.median(seconds[1:]), sep=",", flush=True)


if __name__ == "__main__":
    main()
