"""What changes when a face detector stands in for our own first stage.

Face detectors learnt from bare faces, and score a masked one far lower. Under our own rule they would lose more masked
faces than bare ones, and count too low a rate. So they only propose, and the second stage decides.
"""

from dataclasses import replace

import msgspec

from inference.models.manifest import Manifest
from inference.rule import Rule

PROPOSAL_THRESHOLD = 0.05
THRESHOLD_ODDS_FACTOR = 2.5
"""Each threshold's odds are raised by this factor, since the score now comes from the second stage alone."""
HEAD_MODEL_ODDS_FACTOR = 1.5
"""The same for a model that counts people, whose second stage already has most of the say."""
CASCADE_THRESHOLDS = (0.6, 0.02, 0.02)
FACEBOXES_SCALES = [1.0, 2.0]
"""Its smallest anchor is 32 pixels, twice a webcam's usual face."""


def pair_with_face_detector(manifest: Manifest, rule: Rule, free_size: bool) -> tuple[Manifest, Rule]:
    """`rule` is that of the model whose second stage is taken."""
    if manifest.layout == "mtcnn" and not manifest.stage_thresholds:  # By default it drops masked faces.
        manifest = msgspec.structs.replace(manifest, stage_thresholds=CASCADE_THRESHOLDS)
    if manifest.layout == "faceboxes" and free_size and not (manifest.size or manifest.scales):
        manifest = msgspec.structs.replace(manifest, scales=FACEBOXES_SCALES)
    factor = HEAD_MODEL_ODDS_FACTOR if rule.counts_people else THRESHOLD_ODDS_FACTOR
    raised = {name: round(factor * at / (factor * at + 1 - at), 3) for name, at in rule.thresholds.items()}
    if rule.counts_people:  # A face detector proposes too few of the other heads for their number to mean anything.
        rule = replace(rule, ambiguous_from=1.0, crowd_from=1.0)
    return manifest, replace(
        rule, thresholds=raised, verify_weight=1.0, verify_from=PROPOSAL_THRESHOLD, verify_tiny_from=PROPOSAL_THRESHOLD
    )
