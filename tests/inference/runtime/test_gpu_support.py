import ctypes
from types import SimpleNamespace

import pytest

from inference.detector import Detector
from inference.errors import InferenceError
from inference.runtime import cuda, gpu_support


@pytest.fixture
def install(monkeypatch):
    """Stands in for the NVIDIA driver, and for an ONNX Runtime that fails to start on its GPU."""

    def install(name, capability, driver_version, wheel_cuda="13.0"):
        def answer(pointer, value):
            pointer[0] = value

        attributes = {20: 0, 75: capability[0], 76: capability[1]}
        driver = SimpleNamespace(
            cuDriverGetVersion=lambda version: answer(version, driver_version),
            cuDeviceGet=answer,
            cuDeviceGetName=lambda buffer, *_: ctypes.memmove(buffer, name.encode(), len(name)) and 0,
            cuDeviceGetAttribute=lambda value, attribute, _: answer(value, attributes[attribute]),
            cuDeviceTotalMem_v2=lambda memory, _: answer(memory, 80 * 2**30),
        )

        def fail():
            raise InferenceError("it did not start")

        monkeypatch.setattr(gpu_support, "_driver", lambda: driver)
        monkeypatch.setattr(gpu_support, "onnxruntime", lambda: SimpleNamespace(cuda_version=wheel_cuda))
        monkeypatch.setattr(cuda, "cuda_library", fail)

    return install


@pytest.mark.parametrize(
    ("machine", "cause"),
    [
        (("Tesla V100", (7, 0), 13000), "no kernels for the Tesla V100, whose compute capability is 7.0"),
        (("Tesla P100", (6, 0), 12020), "no kernels for the Tesla P100"),
        (("NVIDIA B200", (10, 0), 13000), "no kernels for the NVIDIA B200"),
        (("NVIDIA A100", (8, 0), 12080), "runs only CUDA 12, .* install driver 580 or later"),
        (("NVIDIA H100", (9, 0), 13010), "but it did not start$"),
        (("Tesla V100", (7, 0), 12080, "12.8"), "but it did not start$"),
    ],
)
def test_a_failed_start_names_a_gpu_or_driver_that_the_wheel_lacks(install, machine, cause):
    install(*machine)
    with pytest.raises(InferenceError, match=cause):
        Detector(device="cuda")


def test_auto_falls_back_to_the_cpu_and_says_why(install, caplog):
    install("Tesla V100", (7, 0), 13000)
    assert Detector(threads=1).device == "cpu"
    assert "no kernels for the Tesla V100" in caplog.text
