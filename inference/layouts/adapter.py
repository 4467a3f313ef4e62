"""Another family's detector as a first stage: fits the picture to the graph, and brings the boxes back."""

from collections.abc import Sequence

import cv2
import numpy as np
from msgspec.structs import replace

from inference.classes import FACE
from inference.detections import LOWEST_SCORE, DetectionBatch, Detections
from inference.errors import InferenceError
from inference.faces import CLASSES
from inference.layouts.catalogue import LAYOUTS
from inference.layouts.mtcnn import Cascade
from inference.layouts.network import Network
from inference.layouts.outputs import Array, DecodedBoxes
from inference.layouts.tiling import detect_in_tiles
from inference.models.manifest import MAX_SIZE, Manifest
from inference.pictures import Pixels
from inference.rule import Rule
from inference.runtime.sessions import round_up
from inference.stages.proposer import MAX_PROPOSALS
from inference.stages.pyramid import FramePyramid

MIN_SIDE = 64
"""Smaller pictures are padded, since a graph's pooling would leave nothing of them."""
MAX_CANDIDATES = 30_000
"""Only this many of the best boxes go into NMS, as in YOLO's own code."""


class ThirdPartyProposer:
    """It searches whole frames, as these models' libraries do. `to_frame_pixels` later drops what misses the region."""

    def __init__(self, manifest: Manifest, graphs: Sequence[bytes], rule: Rule, on_gpu: bool) -> None:
        self._layout = layout = LAYOUTS[str(manifest.layout)]
        manifest = replace(
            manifest, **{k: v for k, v in layout.defaults.items() if k not in manifest.explicit_fields()}
        )
        self._manifest, self._rule, self._stride = manifest, rule, manifest.stride or layout.stride
        # A cascade stays on the CPU: its shapes change with every level and frame, and cuDNN plans each one anew.
        networks = [Network(graph, manifest, on_gpu and layout.decode is not None) for graph in graphs]
        self._network = networks[0]
        if layout.decode is None:
            self._cascade = Cascade(networks, manifest.min_face or 0, manifest.stage_thresholds or ())
        self._fixed_size = np.array([self._network.width, self._network.height]) if self._network.width else None
        self._scales = manifest.scales or [1]
        if self._fixed_size is not None and manifest.size not in (None, self._fixed_size.max()):
            raise InferenceError(f"the graph's size is fixed at {self._fixed_size.max()}, not {manifest.size}")
        self.size = manifest.size if self._fixed_size is None else int(self._fixed_size.max())
        """The long side that pictures are brought to, if any."""
        if self._fixed_size is not None and max(self._scales) > 1:
            raise InferenceError("a graph of fixed size cannot take `scales` over 1: export it with a free size")
        if layout.letterbox and not self.size:
            raise InferenceError("the graph takes any size: give the one it was trained at as `size` in a manifest")
        classes = manifest.classes if isinstance(manifest.classes, dict) else {0: FACE}
        # The model's class numbers for each of ours. A face without a class is unsure.
        self._class_numbers = [
            [number for number, name in classes.items() if name == ours or (name, ours) == (FACE, "unsure")]
            for ours in CLASSES
        ]

    def propose(self, frames: Sequence[FramePyramid]) -> DetectionBatch:
        return DetectionBatch.of([self.detect(frame.pixels) for frame in frames])

    def detect(self, pixels: Pixels) -> Detections:
        found = Detections.concatenate([self._to_detections(self._search(pixels, scale)) for scale in self._scales])
        if len(found) > MAX_CANDIDATES:
            found = found[np.argsort(-found.face_score, kind="stable")[:MAX_CANDIDATES]]
        return found.with_nms(self._rule.nms_iou)[:MAX_PROPOSALS]

    def _search(self, pixels: Pixels, scale: float) -> DecodedBoxes:
        size = np.array(pixels.shape[1::-1])
        if self._fixed_size is not None:
            scale *= (self._fixed_size / size).min()
        else:
            scale = min(scale * (self.size or size.max()), MAX_SIZE) / size.max()
        resized = np.maximum(np.round(size * scale), 1).astype(int)
        padded = self._fixed_size
        if padded is None:
            padded = np.array([round_up(max(side, MIN_SIDE), self._stride) for side in resized])
        left, top = ((padded - resized) // 2 if self._layout.letterbox else np.zeros(2, int)).tolist()
        right, bottom = (padded - resized - (left, top)).tolist()
        canvas: Array = pixels
        if (resized != size).any():
            sampling = cv2.INTER_AREA if scale < 1 and not self._layout.letterbox else cv2.INTER_LINEAR
            canvas = cv2.resize(canvas, resized.tolist(), interpolation=sampling)
        grey = (self._layout.padding,) * 3
        canvas = cv2.copyMakeBorder(canvas, top, bottom, left, right, cv2.BORDER_CONSTANT, value=grey)
        found = detect_in_tiles(self._run, canvas, min(self._rule.thresholds.values()), self._layout.padding)
        return DecodedBoxes((found.boxes - (left, top) * 2) * np.tile(size / resized, 2), found.scores)

    def _run(self, canvas: Array) -> DecodedBoxes:
        decode = self._layout.decode
        return decode(self._network.run(canvas[None])) if decode else self._cascade(canvas)

    def _to_detections(self, found: DecodedBoxes) -> Detections:
        """Maps the model's classes to ours, such that `Detections.score` is the library's own confidence."""
        boxes, scores, _ = found
        ours = np.stack([scores[:, numbers].max(axis=1, initial=0) for numbers in self._class_numbers], axis=1).clip(
            0, 1
        )
        best = ours.max(axis=1)
        kept = (best >= LOWEST_SCORE) & (best >= scores.max(axis=1).clip(0, 1))
        kept &= (boxes[:, 2:] > boxes[:, :2]).all(axis=1) & np.isfinite(boxes).all(axis=1)
        face_score = np.minimum(ours[kept].sum(axis=1), 1)
        arrays = boxes[kept], face_score, ours[kept] / face_score[:, None]
        return Detections.of_faces(*(array.astype(np.float32) for array in arrays))
