"""What changes when a face detector stands in for our own first stage.

Those learnt from bare faces, and score a masked one far lower. Under our own rule they lose more masked faces than bare
ones, and count too low a rate. So they only propose, and the second stage decides. docs/results.md has the rates.
"""

from dataclasses import replace

import msgspec

from inference.models.manifest import Manifest
from inference.rule import Rule

LOOSE = 0.05
ODDS = 2.5
"""The factor on each threshold's odds, since no first stage now vouches for a face."""
LOOSE_CASCADE = (0.6, 0.02, 0.02)
FACEBOXES_SCALES = [1.0, 2.0]
"""Its smallest anchor is 32 pixels, twice a webcam's usual face."""


def paired(manifest: Manifest, rule: Rule, free_size: bool) -> tuple[Manifest, Rule]:
    """`rule` is that of the model whose second stage is taken."""
    if manifest.layout == "mtcnn" and not manifest.stage_thresholds:  # or R-Net and O-Net drop the masked faces
        manifest = msgspec.structs.replace(manifest, stage_thresholds=LOOSE_CASCADE)
    if manifest.layout == "faceboxes" and free_size and not (manifest.size or manifest.scales):
        manifest = msgspec.structs.replace(manifest, scales=FACEBOXES_SCALES)
    raised = {name: round(ODDS * at / (ODDS * at + 1 - at), 3) for name, at in rule.thresholds.items()}
    return manifest, replace(rule, thresholds=raised, verify_weight=1.0, verify_from=LOOSE, verify_tiny_from=LOOSE)
