"""These run on an NVIDIA GPU where there is one.

They also run anywhere with the CPU in its place, which checks the half-precision graph, the buckets and the batching.
"""

import functools

import numpy as np
import pytest

from inference.detector import Detector, Picture
from inference.errors import InferenceError
from inference.faces import CANDIDATE_SCORE
from inference.runtime import cuda, gpu_support
from tests.inference.scenes import crowd, jpeg

needs_gpu = pytest.mark.skipif(not gpu_support.has_gpu(), reason="needs an NVIDIA GPU")


@pytest.fixture(params=[pytest.param("real", marks=needs_gpu), "stand-in"])
def gpu(request, monkeypatch):
    if request.param == "stand-in":
        monkeypatch.setattr(cuda, "CUDA", "CPUExecutionProvider")
        monkeypatch.setattr(cuda, "OPTIONS", {})
        monkeypatch.setattr(cuda, "CROPS_PER_BATCH", 16)
        monkeypatch.setattr(cuda, "BUCKETS", ((3, 192, 192), (2, 480, 768)))
        monkeypatch.setattr(cuda, "ODD_STEP", 256)
        monkeypatch.setattr(cuda, "cuda_library", lambda: None)
        monkeypatch.setattr(cuda, "pinned", lambda shape: np.empty((*shape, 3), np.uint8))
    return Detector(device="cuda", threads=2)


@pytest.fixture
def pictures(request):
    sizes = [(640, 360), (650, 380), (360, 700)]
    if request.node.callspec.params["gpu"] == "real":
        sizes += [(1280, 720), (1920, 1080), (720, 1280), (3840, 2160)]
    return [Picture(jpeg(crowd(size, width, 18)[0])) for size in sizes for width in (14, 30)]


def compare(ours, theirs):
    """For each face that one side counts: how far the other side's is off in score and box, and if it counts alike."""
    rows = []
    for one, other in zip(ours, theirs, strict=True):
        for face in (face for face in one.faces if face.counted_as):
            width = face.box[2] - face.box[0]
            gaps = [np.abs(np.subtract(face.box, twin.box)).max() / width for twin in other.faces]
            twin = other.faces[np.argmin(gaps)] if gaps else None
            rows.append(
                (abs(face.score - twin.score), min(gaps), twin.counted_as == face.counted_as) if twin else (1, 1, 0)
            )
    return np.array(rows)


def assert_agreement(pictures, gpu):
    results = [list(detector.analyse(pictures, CANDIDATE_SCORE)) for detector in (gpu, Detector(device="cpu"))]
    score, box, alike = np.vstack([compare(*results), compare(*results[::-1])]).T
    print(f"{len(score)} faces; 95% within {np.quantile(score, 0.95):.3f} in score and {np.quantile(box, 0.95):.3f} of")
    print(f"the width in box; {alike.mean():.3f} counted alike")
    assert len(score) >= 200
    assert np.quantile(score, 0.95) <= 0.05
    assert np.quantile(box, 0.95) <= 0.1
    assert alike.mean() >= 0.95


@needs_gpu
def test_auto_takes_the_gpu():
    assert Detector().device == "cuda"


def test_the_gpu_agrees_with_the_cpu(gpu, pictures):
    assert_agreement(pictures, gpu)


@pytest.mark.parametrize("gpu", [pytest.param("real", marks=needs_gpu)], indirect=True)
def test_the_gpu_agrees_with_the_cpu_on_real_photos(gpu, shared_data):
    assert_agreement([Picture(file.read_bytes()) for file in sorted(shared_data.glob("dev/tight/images/*"))], gpu)


def test_a_frames_result_does_not_depend_on_its_batch(gpu, pictures):
    mixed = [*pictures, Picture(b"broken"), Picture(jpeg(np.zeros((360, 640, 3), np.uint8)))]
    alone = [next(gpu.analyse([picture], 0.05)) for picture in mixed]
    order = np.random.default_rng(0).integers(len(mixed), size=24)
    assert list(gpu.analyse([mixed[index] for index in order], 0.05)) == [alone[index] for index in order]


def test_frames_of_mixed_sizes_leave_no_slot_of_a_batch_blank(gpu, monkeypatch):
    run, filled = cuda.Bucket.run, []

    def note(bucket, pictures):
        if bucket._shape[1] > cuda.BUCKETS[0][1]:  # Smaller batches hold the coarse searches and the crops.
            filled.append(len(pictures) / bucket._shape[0])
        return run(bucket, pictures)

    monkeypatch.setattr(cuda, "BUCKETS", ((8, 192, 192), (4, 384, 640), (4, 480, 768)))
    monkeypatch.setattr(cuda.Bucket, "run", note)
    small, large = (jpeg(np.zeros((*size, 3), np.uint8)) for size in ((360, 640), (480, 768)))
    list(gpu.analyse([Picture(small), Picture(large), Picture(large), Picture(large, (0, 0, 0.5, 0.4))] * 2))
    assert filled == [1, 1]


@needs_gpu
def test_running_out_of_memory_shrinks_the_batch(monkeypatch, caplog):
    pictures = [Picture(jpeg(crowd((1920, 1080), 30, 12)[0]))] * 8
    monkeypatch.setitem(cuda.OPTIONS, "gpu_mem_limit", str(60 * 2**20))
    assert [len(result.faces) for result in Detector(device="cuda", threads=1).analyse(pictures)] == [12] * 8
    assert "out of memory" in caplog.text


def test_a_failure_that_smaller_batches_do_not_mend_leaves_their_size(gpu, pictures, monkeypatch):
    sizes = []

    def fail(bucket, _):
        sizes.append(bucket._shape[0])
        raise RuntimeError("some other fault")

    monkeypatch.setattr(cuda.Bucket, "run", fail)
    for _ in range(2):
        with pytest.raises(InferenceError, match="some other fault"):
            list(gpu.analyse(pictures[:1]))
    assert sizes[: len(sizes) // 2] == sizes[len(sizes) // 2 :]
    assert sizes[0] > sizes[-1] == 1


def test_running_out_of_pinned_memory_shrinks_the_batch_until_nothing_fits(gpu, pictures, monkeypatch):
    def pinned(shape, most, real=cuda.pinned):
        if np.prod(shape) > most:
            raise MemoryError("out of memory for pinned buffers")
        return real(shape)

    monkeypatch.setattr(cuda, "pinned", functools.partial(pinned, most=480 * 864 if cuda.OPTIONS else 480 * 768))
    assert [len(result.faces) for result in Detector(device="cuda").analyse(pictures[:4])] == [18] * 4
    monkeypatch.setattr(cuda, "pinned", functools.partial(pinned, most=0))
    with pytest.raises(InferenceError, match="out of memory"):
        Detector(device="cuda")
