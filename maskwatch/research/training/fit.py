"""The training loop. It runs for a set time, so that the schedule ends well on a laptop and on a GPU alike."""

import copy
import logging
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from inference.detector import usable_cores
from maskwatch.errors import InputError
from maskwatch.research.training.balance import Balancer
from maskwatch.research.training.crops import choose_proposals, cut_crops, extent
from maskwatch.research.training.feed import Batch, feed
from maskwatch.research.training.loss import LOSS_NAMES, centre, proposer_loss, verifier_loss
from maskwatch.research.training.network import Cascade, Conv, decode, decode_maps, normalise
from maskwatch.research.training.scenes import Scenes

logger = logging.getLogger(__name__)

SAVE_EVERY = 60.0
MAX_WORKERS = 16
WARM_UP = 0.03
OUTPUT_RATE_FACTOR = 5
"""The output layers learn faster than the rest, since they must follow any change in what the labels mean."""


@dataclass(frozen=True)
class Plan:
    seconds: float
    batch: int
    proposer_rate: float
    verifier_rate: float
    fine_tune: bool
    """Keeps the batch norms' statistics, which small batches from a few cameras would only spoil."""
    seed: int = 0


class Trainer:
    def __init__(self, model: Cascade, plan: Plan, device: str, balancer: dict[str, Tensor] | None = None) -> None:
        """`balancer` is the state that the model's last run ended with. Without it, the model unlearns its balance."""
        self.plan, self.device = plan, device
        self.model = model.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
        self.average: Cascade = copy.deepcopy(self.model).eval()
        self.balancer = Balancer().to(device)
        if balancer:
            self.balancer.load_state_dict(balancer)
        self.steps, self.elapsed = 0, 0.0
        for module in self.model.modules():
            if plan.fine_tune and isinstance(module, nn.BatchNorm2d):
                module.eval()
            if plan.fine_tune and isinstance(module, Conv) and module.conv.groups > 1:
                # Depthwise layers hold few of the weights, but their gradients take a third of a step on a CPU.
                module.requires_grad_(False)
        if plan.fine_tune:
            # The second stage's first layers find edges, which need no tuning, and their large maps cost the most.
            for module in (model.verifier.stem, model.verifier.stages[0]):
                module.requires_grad_(False)
        outputs = {*model.proposer.heads.parameters(), *model.verifier.head.parameters()}
        groups = [
            {
                "params": [w for w in stage.parameters() if (w.ndim > 1) == decayed and (w in outputs) == last],
                "weight_decay": 0.05 * decayed,
                "lr": torch.zeros((), device=device),
                "peak": rate * OUTPUT_RATE_FACTOR if last else rate,
            }
            for stage, rate in ((model.proposer, plan.proposer_rate), (model.verifier, plan.verifier_rate))
            for decayed, last in product((True, False), repeat=2)
        ]
        self.optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True, capturable=device == "cuda")

    def state(self) -> dict[str, Any]:
        return {
            "weights": self.average.state_dict(),
            "live": self.model.state_dict(),
            "moments": self.optimiser.state_dict()["state"],
            "balancer": self.balancer.state_dict(),
            "steps": self.steps,
            "elapsed": self.elapsed,
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.average.load_state_dict(state["weights"])
        self.model.load_state_dict(state["live"])
        if "balancer" in state:  # A run of 0.2.0 has none, and its optimiser's moments do not fit these networks.
            self.balancer.load_state_dict(state["balancer"])
            self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": state["moments"]})
        self.steps, self.elapsed = state["steps"], state["elapsed"]

    def step(self, batch: Batch) -> Tensor:
        """Returns each stage's loss terms."""
        scenes = normalise(batch.pixels)
        fast_bfloat16 = self.device == "cuda" or torch.cpu._is_avx512_bf16_supported()
        autocast = partial(torch.autocast, self.device, torch.bfloat16, fast_bfloat16, cache_enabled=False)
        with autocast():
            maps = self.model.proposer(scenes)
        rows = decode_maps(maps)
        with torch.no_grad():
            proposals = choose_proposals(rows, batch.boxes, batch.labels)
            crops = cut_crops(scenes, proposals)
        with autocast():
            (raw,) = self.model.verifier(crops)
        verdicts = decode(raw.float().reshape(*proposals.shape[:2], -1), centre(proposals), extent(proposals))
        first, first_scores = proposer_loss(rows, batch, self.balancer)
        terms = torch.stack([first, verifier_loss(verdicts, proposals, first_scores, batch, self.balancer)])
        self.optimiser.zero_grad()
        terms.sum().backward()
        for stage in (self.model.proposer, self.model.verifier):
            nn.utils.clip_grad_norm_(stage.parameters(), 5.0)
        self.optimiser.step()
        return terms.detach()

    def recorded_step(self, first: Batch) -> Callable[[Batch], Tensor]:
        """The step as one CUDA graph: networks this small are otherwise bound by launching kernels."""
        torch.backends.cudnn.benchmark = True
        inputs, pinned = Batch(*(tensor.cuda() for tensor in first)), [tensor.pin_memory() for tensor in first]
        sent = torch.cuda.Event()
        torch.cuda.synchronize()
        with torch.cuda.stream(torch.cuda.Stream()):
            for _ in range(3):
                self.step(inputs)
        torch.cuda.synchronize()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, capture_error_mode="thread_local"):
            terms = self.step(inputs)

        def replay(batch: Batch) -> Tensor:
            sent.synchronize()
            for buffer, stage, fresh in zip(inputs, pinned, batch, strict=True):
                np.copyto(stage.numpy(), fresh.numpy())  # NumPy uses one core, and leaves the rest to make scenes.
                buffer.copy_(stage, non_blocking=True)
            sent.record()
            graph.replay()
            return terms

        return replay

    def fit(self, scenes: Scenes, save: Callable[[], None], advance: Callable[[int], None]) -> None:
        """Trains for what is left of the plan. `save` is called every minute and at the end, `advance` with seconds."""
        cv2.setNumThreads(0)
        torch.manual_seed(self.plan.seed + self.steps)
        cuda = self.device == "cuda"
        # On a CPU a scene takes far less to make than to learn from, so it needs no processes of its own.
        workers = min(usable_cores() - 1, MAX_WORKERS) if cuda else 0
        batches = feed(scenes, self.plan.batch, [self.plan.seed, self.steps], workers)
        step = self.recorded_step(next(batches)) if cuda else self.step
        live, smooth = (
            [t for t in m.state_dict().values() if t.is_floating_point()] for m in (self.model, self.average)
        )
        start, saved = time.monotonic() - self.elapsed, self.elapsed
        losses = torch.zeros(2, len(LOSS_NAMES), device=self.device)
        advance(int(self.elapsed))
        torch.set_flush_denormal(True)  # The background's tiny gradients would otherwise slow a CPU down.
        try:
            while (done := self.elapsed / self.plan.seconds) < 1:
                for group in self.optimiser.param_groups:
                    group["lr"].fill_(
                        group["peak"] * min(done / WARM_UP, 1) * (0.505 + 0.495 * math.cos(math.pi * done))
                    )
                losses.lerp_(step(next(batches)), max(1 / (self.steps + 1), 0.01))
                self.steps += 1
                torch._foreach_lerp_(smooth, live, max(8 / (self.steps + 7), 0.0005))
                before, self.elapsed = self.elapsed, time.monotonic() - start
                advance(int(self.elapsed) - int(before))
                if self.elapsed - saved >= SAVE_EVERY or self.elapsed >= self.plan.seconds:
                    self.report(losses)
                    save()
                    saved = self.elapsed
        except KeyboardInterrupt:
            save()
            raise
        finally:
            torch.set_flush_denormal(False)  # It changes all arithmetic in this thread, not only PyTorch's.

    def report(self, losses: Tensor) -> None:
        if not losses.isfinite().all():
            raise InputError("training diverged; the last checkpoint was kept")
        first, second = (", ".join(map("{} {:.3f}".format, LOSS_NAMES, row)) for row in losses.tolist())
        scenes = self.steps * self.plan.batch
        logger.info("%.0f s, %d scenes. First stage: %s. Second stage: %s", self.elapsed, scenes, first, second)
