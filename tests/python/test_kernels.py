import clstats as cs
import numpy as np
import pytest
from helpers import assert_close, assert_same, normal, run_python
from scipy import stats

SHIFT = cs.KernelSpec(
    "shift",
    ["__global const float* x", "__global float* y", "float by", "uint times"],
    cs.PRIMITIVE_PREAMBLE,
    "const int i = get_global_id(0);\nSTORE(y, i, ADD(LOAD(y, i), RELU(LOAD(x, i)) + MUL(by, times)));",
)


def zeros(size):
    return cs.tensor(np.zeros(size, np.float32))


@pytest.mark.parametrize("local_size", [None, 32])
def test_a_launch_stops_at_the_last_item(local_size):
    x, y = normal(300, dtype=np.float32), zeros(300)
    SHIFT.build()(257, cs.tensor(x), y, 1, 2, local_size=local_size)
    assert_same(y, np.where(np.arange(300) < 257, np.maximum(x, 0) + 2, np.float32(0)))


def test_a_chain_sees_its_inputs_as_they_were_before_a_kernel_wrote_to_them():
    def function(y):
        before = y + y
        SHIFT.build()(4, y.copy(), y, 1, 1)
        return before

    with pytest.warns(cs.FusionWarning, match="`shift`"):
        assert not cs.jit_compile(function)(zeros(4)).numpy().any()


def test_kernels_link_the_library():
    spec = cs.KernelSpec(
        "cdf", "__global double* x", body="x[get_global_id(0)] = pnorm(x[get_global_id(0)], 0, 1, 1, 0);"
    )
    x = cs.tensor(normal(5))
    spec.build()(5, x)
    assert_close(x, stats.norm.cdf(normal(5)))
    assert "double pnorm(" in spec.to_source(linked=True) and "double pnorm(" not in spec.to_source()


def test_launches_in_two_dimensions():
    body = "x[get_global_id(0) * 5 + get_global_id(1)] = 10 * get_global_id(0) + get_global_id(1);"
    x = cs.empty((3, 5), "int32")
    cs.KernelSpec("places", ["__global int* x"], body=body).build()(x.shape, x)
    assert x.numpy().tolist() == np.add.outer([0, 10, 20], range(5)).tolist()


def test_kernels_with_barriers_need_whole_groups():
    body = """row[get_local_id(0)] = x[get_global_id(0)];
              barrier(CLK_LOCAL_MEM_FENCE);
              x[get_global_id(0)] = row[3 - get_local_id(0)];"""
    reverse = cs.KernelSpec("reverse", ["__global long* x", "__local long* row"], "", body).build()
    x = cs.tensor(np.arange(8))
    with pytest.raises(cs.Error, match="7 work-items in groups of 4"):
        reverse(7, x, cs.LocalMemory(32), local_size=4)
    reverse(8, x, cs.LocalMemory(32), local_size=4)
    assert_same(x, np.array([3, 2, 1, 0, 7, 6, 5, 4]))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (lambda: [zeros(4), zeros(4), 1.0], "takes 4 arguments, and was given 3"),
        (lambda: [cs.tensor(np.zeros(4)), zeros(4), 1.0, 1], r"`x` of shift\(\) is float\*, and was given float64"),
        (lambda: [zeros(4), 0, 1.0, 1], "`y` .* a number"),
        (lambda: [zeros(4), zeros(8)[4:], 1.0, 1], "`y` .* a view"),
        (lambda: [zeros(4), np.zeros(4, np.float32), 1.0, 1], "not .*ndarray"),
        (lambda: [zeros(4), zeros(4), 1.0, 1.5], "`times` .*1.5"),
        (lambda: [zeros(4), zeros(4), 1.0, -1], "`times` .*-1"),
    ],
)
def test_arguments_are_checked(arguments, message):
    with pytest.raises(cs.Error, match=message):
        SHIFT.build()(4, *arguments())


def test_a_negative_count_of_items_is_refused():
    with pytest.raises(cs.ShapeError, match="negative, and this one is -4"):
        SHIFT.build()(-4, zeros(4), zeros(4), 1.0, 1)


def test_faulty_sources_are_named():
    with pytest.raises(cs.Error, match="not a C identifier"):
        cs.KernelSpec("two words", []).to_source()
    with pytest.raises(cs.Error, match="undeclared_name"):
        cs.KernelSpec("faulty", ["__global int* x"], body="x[0] = undeclared_name;").build()


def test_the_tuner_suggests_measures_and_remembers(tmp_path, monkeypatch):
    monkeypatch.setenv("CLSTATS_CACHE_DIR", str(tmp_path))
    tuner = cs.WorkGroupTuner(max_local=40)
    assert tuner.global_local_sizes(100) == (128, 32)
    y = zeros(100)
    assert tuner.remembered(SHIFT.build(), 100) is None
    size = tuner.tune(SHIFT.build(), 100, zeros(100), y, 1.0, 1)
    assert size in (16, 32) and tuner.remembered(SHIFT.build(), 120) == size
    assert not y.numpy().any()
    spec = (SHIFT.name, SHIFT.params, SHIFT.preamble, SHIFT.body)
    later = f"import clstats as cs; print(cs.WorkGroupTuner.remembered(cs.KernelSpec(*{spec}).build(), 100))"
    assert run_python("-c", later).stdout == f"{size}\n"


def test_pyopencl_shares_the_context_and_buffers():
    cl = pytest.importorskip("pyopencl")
    device = cs.manager.default()
    assert cs.device_profile(device.cl_device).name == device.cl_device.name.strip()
    theirs = cl.Buffer(device.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.ones(8, np.float32))
    ours = cs.Tensor.from_host(device.queue, np.arange(8, dtype=np.float32))
    cl.Program(device.context, SHIFT.to_source()).build().shift(
        device.queue, (8,), None, ours.buffer, theirs, np.float32(1), np.uint32(1)
    )
    assert_same(cs.Tensor.from_buffer(theirs, (2, 4), "float32"), np.arange(2, 10, dtype=np.float32).reshape(2, 4))
    with pytest.raises(cs.ShapeError, match="36 bytes.* 32"):
        cs.Tensor.from_buffer(theirs, 9, "float32")
    with pytest.raises(cs.DeviceError, match="none of clstats' devices"):
        cs.Tensor.from_buffer(cl.Buffer(cl.Context([device.cl_device]), 0, 32), 8, "float32")
