"""Another family's detector as a first stage: fits the picture to the graph, and brings the boxes back."""

from collections.abc import Sequence

import cv2
import numpy as np
from msgspec.structs import replace

from inference.classes import FACE
from inference.errors import InferenceError
from inference.faces import CLASSES
from inference.frame import Frame
from inference.layouts.catalogue import LAYOUTS
from inference.layouts.mtcnn import Cascade
from inference.layouts.network import Network
from inference.layouts.outputs import Array, Found
from inference.layouts.tiling import uncut
from inference.models.manifest import MAX_SIZE, Manifest
from inference.nms import suppress
from inference.pictures import Pixels
from inference.rule import LOWEST_SCORE, Rows, Rule
from inference.runtime.sessions import round_up
from inference.stages import MAX_PROPOSALS

MIN_SIDE = 64
"""Smaller pictures are padded, since a graph's pooling would leave nothing of them."""
MAX_CANDIDATES = 30_000
"""Before suppression, the best first; YOLO's own limit."""


class Finder:
    """It searches whole frames, as these models' libraries do; `Frame.finish` keeps what touches the region."""

    def __init__(self, manifest: Manifest, graphs: Sequence[bytes], rule: Rule, on_gpu: bool) -> None:
        self._layout = layout = LAYOUTS[str(manifest.layout)]
        manifest = replace(manifest, **{k: v for k, v in layout.defaults.items() if k not in manifest.given()})
        self._manifest, self._rule, self._stride = manifest, rule, manifest.stride or layout.stride
        # A cascade's shapes change with every level and frame, and cuDNN plans each shape anew.
        networks = [Network(graph, manifest, on_gpu and layout.decode is not None) for graph in graphs]
        self._network = networks[0]
        if layout.decode is None:
            self._cascade = Cascade(networks, manifest.min_face or 0, manifest.stage_thresholds or ())
        self._fixed = np.array([self._network.width, self._network.height]) if self._network.width else None
        self._scales = manifest.scales or [1]
        if self._fixed is not None and manifest.size not in (None, self._fixed.max()):
            raise InferenceError(f"the graph's size is fixed at {self._fixed.max()}, not {manifest.size}")
        self.size = manifest.size if self._fixed is None else int(self._fixed.max())
        """The long side that pictures are brought to, if any."""
        if self._fixed is not None and max(self._scales) > 1:
            raise InferenceError("a graph of fixed size cannot take `scales` over 1: export it with a free size")
        if layout.letterbox and not self.size:
            raise InferenceError("the graph takes any size: give the one it was trained at as `size` in a manifest")
        classes = manifest.classes if isinstance(manifest.classes, dict) else {0: FACE}
        self._numbers = [
            [number for number, name in classes.items() if name == ours or (name, ours) == (FACE, "unsure")]
            for ours in CLASSES
        ]

    def propose(self, frames: Sequence[Frame]) -> list[Rows]:
        return [self.find(frame.pixels) for frame in frames]

    def find(self, pixels: Pixels) -> Rows:
        """A face without a class is unsure."""
        rows = np.concatenate([self._rows(self._search(pixels, scale)) for scale in self._scales])
        if len(rows) > MAX_CANDIDATES:
            rows = rows[np.argsort(-rows[:, 4], kind="stable")[:MAX_CANDIDATES]]
        return suppress(rows, self._rule.nms_iou)[:MAX_PROPOSALS]

    def _search(self, pixels: Pixels, scale: float) -> Found:
        own = np.array(pixels.shape[1::-1])
        if self._fixed is not None:
            scale *= (self._fixed / own).min()
        else:
            scale = min(scale * (self.size or own.max()), MAX_SIZE) / own.max()
        inner = np.maximum(np.round(own * scale), 1).astype(int)
        outer = self._fixed
        if outer is None:
            outer = np.array([round_up(max(side, MIN_SIDE), self._stride) for side in inner])
        left, top = ((outer - inner) // 2 if self._layout.letterbox else np.zeros(2, int)).tolist()
        right, bottom = (outer - inner - (left, top)).tolist()
        canvas: Array = pixels
        if (inner != own).any():
            sampling = cv2.INTER_AREA if scale < 1 and not self._layout.letterbox else cv2.INTER_LINEAR
            canvas = cv2.resize(canvas, inner.tolist(), interpolation=sampling)
        grey = (self._layout.padding,) * 3
        canvas = cv2.copyMakeBorder(canvas, top, bottom, left, right, cv2.BORDER_CONSTANT, value=grey)
        found = uncut(self._run, canvas, min(self._rule.thresholds.values()), self._layout.padding)
        return Found((found.boxes - (left, top) * 2) * np.tile(own / inner, 2), found.scores)

    def _run(self, canvas: Array) -> Found:
        decode = self._layout.decode
        return decode(self._network.run(canvas[None])) if decode else self._cascade(canvas)

    def _rows(self, found: Found) -> Rows:
        """A row's score, the face score times the likeliest class's share, is the library's own confidence."""
        boxes, scores, _ = found
        ours = np.stack([scores[:, numbers].max(axis=1, initial=0) for numbers in self._numbers], axis=1).clip(0, 1)
        best = ours.max(axis=1)
        kept = (best >= LOWEST_SCORE) & (best >= scores.max(axis=1).clip(0, 1))
        kept &= (boxes[:, 2:] > boxes[:, :2]).all(axis=1) & np.isfinite(boxes).all(axis=1)
        face = np.minimum(ours[kept].sum(axis=1, keepdims=True), 1)
        return np.hstack([boxes[kept], face, ours[kept] / face]).astype(np.float32)
