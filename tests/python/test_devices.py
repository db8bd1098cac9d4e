import shutil

import clstats as cs
import pytest
from helpers import run_python


def test_the_current_device_is_one_of_those_found():
    device = cs.manager.default()
    assert device in cs.manager.discover() and cs.empty(1).device == device
    profile = cs.device_profile()
    assert profile.name == device.name and profile.has_fp64 == ("cl_khr_fp64" in profile.extensions)


@pytest.mark.parametrize(("name", "message"), [("Host", '"host" is none'), ("abacus", 'matches "abacus"')])
def test_a_request_that_no_device_meets_is_a_device_error(name, message):
    with pytest.raises(cs.DeviceError, match=message):
        cs.manager.use(name)


def test_the_pool_reuses_memory_and_gives_it_back():
    before = cs.statistics()
    x = cs.empty(1 << 20)
    assert cs.statistics().bytes_in_use - before.bytes_in_use >= 4 << 20
    del x
    cs.empty(1 << 20)
    assert cs.statistics().hits > before.hits and cs.statistics().idle_bytes >= 4 << 20
    cs.trim_pool()
    assert cs.statistics().idle_bytes == 0


def test_with_no_driver_the_error_names_what_to_install(tmp_path):
    code = "import clstats; print(clstats.manager.discover()); clstats.tensor([1.0])"
    run = run_python("-c", code, OCL_ICD_VENDORS=str(tmp_path), OCL_ICD_FILENAMES="")
    assert run.stdout == "[]\n"
    assert "DeviceError" in run.stderr and "pocl-opencl-icd" in run.stderr


def test_tensors_on_two_devices_do_not_mix_until_moved():
    script = """
import clstats as cs
devices = cs.manager.discover()
if len(devices) < 2: raise SystemExit("one device")
x, y = (cs.tensor([1.0, 2.0], True, device=device) for device in devices[:2])
x.to(y.device).backward([3.0, 4.0])
print(x.grad.device == x.device, x.grad.numpy(), *(device.name for device in devices[:2]), sep="\\n")
x + y
"""
    run = run_python("-c", script, POCL_DEVICES="pthread basic")
    if run.stderr == "one device\n":
        pytest.skip("needs two devices, as PoCL can give")
    same_device, gradient, first, second = run.stdout.splitlines()
    assert (same_device, gradient) == ("True", "[3. 4.]")
    assert f'add: the operands are on different devices, "{first}" and "{second}"' in run.stderr


@pytest.mark.skipif(not shutil.which("oclgrind"), reason="needs Oclgrind")
def test_the_gpu_schedule_has_no_race_and_no_stray_access(tmp_path):
    log = tmp_path / "log"
    oclgrind = ["oclgrind", "--data-races", "--log", str(log), "--build-options", "-cl-opt-disable"]
    run = run_python("-m", "pytest", "-q", "tests/python/test_layouts.py", under=oclgrind, CLSTATS_DEVICE="oclgrind")
    assert run.returncode == 0, run.stdout
    assert log.read_text() == ""
