"""What changes when a face detector stands in for our own first stage.

Those learnt from bare faces, and score a masked one far lower. Under our own rule they lose more masked faces than bare
ones, and count too low a rate. These values make the losses alike; docs/results.md has the measurements.
"""

from dataclasses import replace

import msgspec

from inference.manifest import Manifest
from inference.rule import Rule

VERIFY_FROM = 0.05
FACTORS = {"mask": 0.77, "no_mask": 1.38}
P_NET_FACTORS = {"mask": 1.15, "no_mask": 1.28}
LOOSE_CASCADE = (0.6, 0.02, 0.02)


def paired(manifest: Manifest, graphs: int, rule: Rule) -> tuple[Manifest, Rule]:
    """`rule` is that of the model whose second stage is taken."""
    if manifest.layout == "mtcnn" and graphs == 1:  # P-Net's scores say little, so the second stage decides alone
        return manifest, _scaled(replace(rule, verify_weight=1.0), P_NET_FACTORS)
    if manifest.layout == "mtcnn" and not manifest.stage_thresholds:  # or R-Net and O-Net drop the masked faces
        manifest = msgspec.structs.replace(manifest, stage_thresholds=LOOSE_CASCADE)
    return manifest, _scaled(replace(rule, verify_from=VERIFY_FROM, verify_tiny_from=VERIFY_FROM), FACTORS)


def _scaled(rule: Rule, factors: dict[str, float]) -> Rule:
    scaled = {name: min(round(rule.thresholds[name] * factor, 3), 1) for name, factor in factors.items()}
    return replace(rule, thresholds=rule.thresholds | scaled)
