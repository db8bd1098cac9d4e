"""Times a fused forward and backward pass, beside PyTorch where that has a GPU.

Usage: python bench/tensor_fusion.py
"""

import importlib.util
import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import clstats as cs
import numpy as np

Step = Callable[[], object]


def chain(library: Any, x: Any, w: Any, b: Any) -> Any:
    h = x * w + b
    return library.tanh(h) * library.sigmoid(h) + 0.1 * library.relu(h)


def summed_chain(library: Any, x: Any, w: Any, b: Any) -> Any:
    return chain(library, x, w, b).sum()


def seconds(step: Step, wait: Step, steps: int) -> float:
    """The median time of one step, over batches of `steps` that each end with a wait."""
    times = []
    for _ in range(7 + 100 // steps):
        start = time.perf_counter()
        for _ in range(steps):
            step()
        wait()
        times.append((time.perf_counter() - start) / steps)
    return statistics.median(times[2:])


def training_step(function: Any, leaves: list[Any], seed: Any) -> None:
    for leaf in leaves:
        leaf.grad = None
    function(*leaves).backward(seed)


def compare(size: int, summed: bool, torch: Any) -> None:
    function = summed_chain if summed else chain
    arrays = np.tile(np.random.default_rng(1).standard_normal((4, 1024), np.float32), size // 1024)
    ours = [cs.tensor(array, requires_grad=True) for array in arrays[:3]]
    seed = None if summed else cs.tensor(arrays[3])
    steps: dict[str, tuple[Step, Step]] = {
        "clstats": (partial(training_step, partial(function, cs), ours, seed), cs.synchronize),
        "clstats fused": (partial(training_step, cs.jit_compile(partial(function, cs)), ours, seed), cs.synchronize),
    }
    if torch:
        theirs = [torch.tensor(array, device="cuda", requires_grad=True) for array in arrays[:3]]
        given = None if summed else torch.tensor(arrays[3], device="cuda")
        compiled = torch.compile(lambda x, w, b: function(torch, x, w, b), dynamic=False)
        steps["torch"] = (partial(training_step, partial(function, torch), theirs, given), torch.cuda.synchronize)
        steps["torch.compile"] = (partial(training_step, compiled, theirs, given), torch.cuda.synchronize)

    # Forward reads three arrays, and backward reads and writes three. Without the sum there are a result and a seed.
    traffic = (9 if summed else 11) * 4 * size
    print(f"\n2^{size.bit_length() - 1} elements, {'summed' if summed else 'with a seed'}")
    for name, (step, wait) in steps.items():
        before = cs.statistics().launches
        step()
        launches = cs.statistics().launches - before or "-"
        alone, queued = seconds(step, wait, 1), seconds(step, wait, 30)
        print(
            f"  {name:14} {launches:>2} launches  {alone * 1e6:8.1f} us alone  {queued * 1e6:8.1f} us queued"
            f"  {traffic / queued / 1e9:6.0f} GB/s"
        )
    if torch:
        for leaf, other in zip(ours, theirs, strict=True):
            torch.testing.assert_close(
                torch.tensor(np.asarray(leaf.grad), device="cuda"), other.grad, rtol=1e-4, atol=1e-4
            )


def main() -> None:
    torch = importlib.import_module("torch") if importlib.util.find_spec("torch") else None
    torch = torch if torch and torch.cuda.is_available() else None
    size = 1 << (26 if cs.device_profile().device_type == "gpu" else 20)
    print(cs.device_profile().name)
    copies = {"clstats": seconds(cs.zeros(size).copy, cs.synchronize, 30)}
    if torch:
        copies["torch"] = seconds(torch.zeros(size, device="cuda").clone, torch.cuda.synchronize, 30)
    for name, copy in copies.items():
        print(f"  copy by {name:8} {8 * size / copy / 1e9:6.0f} GB/s")
    for elements in (size, 1 << 10):
        for summed in (False, True):
            compare(elements, summed, torch)


if __name__ == "__main__":
    main()
