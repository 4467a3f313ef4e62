"""Asks the NVIDIA driver what it has, and explains why ONNX Runtime's wheel cannot use that."""

import ctypes
from dataclasses import dataclass

from inference.runtime.sessions import onnxruntime

MODE_ATTRIBUTE, MAJOR_ATTRIBUTE, MINOR_ATTRIBUTE = 20, 75, 76
"""CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, _COMPUTE_CAPABILITY_MAJOR and _COMPUTE_CAPABILITY_MINOR, from cuda.h."""
WHEEL_CUDA, WHEEL_DRIVER = 13, 580
"""The wheel on PyPI is built for this major version of CUDA, which needs at least this driver."""
WHEEL_CAPABILITIES = ("7.5", "8.0", "8.6", "8.9", "9.0", "12.0")
"""What `cuobjdump --list-elf` finds in the CUDA provider of onnxruntime-gpu 1.32.

It holds no PTX, from which a driver could compile kernels for other GPUs.
"""


@dataclass(frozen=True)
class Gpu:
    name: str
    capability: str
    driver_cuda: int
    """The newest major version of CUDA that the driver runs."""
    memory: int
    """In bytes."""
    exclusive: bool
    """Its compute mode admits only one process."""


def has_gpu() -> bool:
    """Asks the driver, since ONNX Runtime lists CUDA as available even where there is no GPU."""
    return _driver() is not None


def first_gpu() -> Gpu | None:
    if (driver := _driver()) is None:
        return None
    device, version, major, minor, mode = (ctypes.c_int() for _ in range(5))
    name, memory = ctypes.create_string_buffer(256), ctypes.c_size_t()
    failed = (
        driver.cuDriverGetVersion(ctypes.pointer(version))
        or driver.cuDeviceGet(ctypes.pointer(device), 0)
        or driver.cuDeviceGetName(name, len(name), device)
        or driver.cuDeviceGetAttribute(ctypes.pointer(major), MAJOR_ATTRIBUTE, device)
        or driver.cuDeviceGetAttribute(ctypes.pointer(minor), MINOR_ATTRIBUTE, device)
        or driver.cuDeviceGetAttribute(ctypes.pointer(mode), MODE_ATTRIBUTE, device)
        or driver.cuDeviceTotalMem_v2(ctypes.pointer(memory), device)
    )
    capability = f"{major.value}.{minor.value}"
    return (
        None if failed else Gpu(name.value.decode(), capability, version.value // 1000, memory.value, mode.value != 0)
    )


def why_unsupported() -> str | None:
    """Why PyPI's wheel cannot run on this GPU or driver, if that is so.

    This only explains a start that has failed, since a user's own build of ONNX Runtime may support more.
    """
    gpu = first_gpu()
    if gpu is None or not getattr(onnxruntime(), "cuda_version", "").startswith(f"{WHEEL_CUDA}."):
        return None
    if gpu.capability not in WHEEL_CAPABILITIES:
        return (
            f"onnxruntime-gpu has no kernels for the {gpu.name}, whose compute capability is {gpu.capability}:"
            f" it supports {', '.join(WHEEL_CAPABILITIES)}"
        )
    if gpu.driver_cuda < WHEEL_CUDA:
        return (
            f"the NVIDIA driver runs only CUDA {gpu.driver_cuda}, and onnxruntime-gpu needs CUDA {WHEEL_CUDA}:"
            f" install driver {WHEEL_DRIVER} or later"
        )
    return None


def _driver() -> ctypes.CDLL | None:
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None
    return driver if driver.cuInit(0) == 0 else None
