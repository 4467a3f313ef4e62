"""What changes when a face detector stands in for our own first stage.

Those learnt from bare faces, and score a masked one far lower. Under our own rule they lose more masked faces than bare
ones, and count too low a rate. So they only propose, and the second stage decides. docs/results.md has the rates.
"""

from dataclasses import replace

import msgspec

from inference.manifest import Manifest
from inference.rule import Rule

VERIFY_FROM = 0.05
FACTORS = {"mask": 1.15, "no_mask": 1.38}
"""On the thresholds. Unchecked by a first stage, the second sees more bare faces than masked ones in look-alikes."""
LOOSE_CASCADE = (0.6, 0.02, 0.02)


def paired(manifest: Manifest, rule: Rule) -> tuple[Manifest, Rule]:
    """`rule` is that of the model whose second stage is taken."""
    if manifest.layout == "mtcnn" and not manifest.stage_thresholds:  # or R-Net and O-Net drop the masked faces
        manifest = msgspec.structs.replace(manifest, stage_thresholds=LOOSE_CASCADE)
    raised = {name: min(round(rule.thresholds[name] * factor, 3), 1) for name, factor in FACTORS.items()}
    rule = replace(rule, thresholds=rule.thresholds | raised, verify_weight=1.0)
    return manifest, replace(rule, verify_from=VERIFY_FROM, verify_tiny_from=VERIFY_FROM)
