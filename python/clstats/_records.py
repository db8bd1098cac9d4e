"""The Python objects that the native half makes."""

from dataclasses import dataclass

from numpy.typing import ArrayLike

from clstats._core import Tensor, tensor


@dataclass(frozen=True)
class DeviceProfile:
    """What a device is, and its limits. Sizes are in bytes."""

    name: str
    vendor: str
    platform: str
    version: str
    device_type: str
    extensions: tuple[str, ...]
    compute_units: int
    preferred_vector_width_float: int
    max_work_group_size: int
    global_mem_size: int
    local_mem_size: int
    max_allocation: int
    has_fp64: bool
    has_fp16: bool
    has_subgroups: bool


@dataclass(frozen=True)
class DeviceStatistics:
    """Counts since the process began. The pool served `hits` allocations, and the driver `misses`."""

    launches: int
    programs_built: int
    hits: int
    misses: int
    bytes_in_use: int
    peak_bytes_in_use: int
    idle_bytes: int


def restore_tensor(array: ArrayLike, requires_grad: bool) -> Tensor:
    """Pickles name this function, so it must keep its place and its arguments."""
    return tensor(array, requires_grad)
