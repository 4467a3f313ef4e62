"""The fully connected layers, and the graph that joins them to the trunk and the embedding."""

import math
from collections.abc import Callable

import torch
from torch import Tensor, nn

from inference.detections import GRAPH_COLUMNS
from inference.faces import CLASSES
from maskwatch.research.lle.descriptors import crop_model, write_descriptor
from maskwatch.research.lle.dictionary import Vectors
from maskwatch.research.lle.embedding import Embedding
from maskwatch.research.lle.proposals import Proposals
from maskwatch.research.training.builder import Graph
from maskwatch.research.training.crops import extent
from maskwatch.research.training.export import decoded
from maskwatch.research.training.loss import box_loss, centre, class_cross_entropy, focal_loss, iou, mean
from maskwatch.research.training.network import CONTEXT, HEAD_LOGIT, decode
from maskwatch.research.training.photos import IGNORE

WIDTHS = (256, 128)
DROPOUT = 0.1
BATCH = 256
EPOCHS = 10
MIN_STEPS = 200
PEAK_RATE = 2e-3


class Head(nn.Module):
    def __init__(self, inputs: Tensor, outputs: int) -> None:
        """`inputs` are centred, and scaled all alike: scaling each alone would amplify atoms that are seldom used."""
        super().__init__()
        self.mean, self.spread = inputs.mean(0), inputs.var(0).mean().sqrt().clamp(min=1e-6)
        sizes = inputs.shape[1], *WIDTHS, outputs
        self.layers = nn.ModuleList(map(nn.Linear, sizes, sizes[1:]))

    def forward(self, x: Tensor) -> Tensor:
        x = (x - self.mean) / self.spread
        for number, layer in enumerate(self.layers):
            x = layer(nn.functional.dropout(x.relu(), DROPOUT, self.training) if number else x)
        return x

    def write(self, graph: Graph, x: str) -> str:
        x = graph.op("Div", graph.op("Sub", x, graph.constant(self.mean)), graph.constant(self.spread))
        for number, layer in enumerate(self.layers):
            weights = (graph.constant(part.detach()) for part in layer.parameters())
            x = graph.op("Gemm", graph.op("Relu", x) if number else x, *weights, transB=1)
        return x


class Heads(nn.Module):
    """Two that give the box and face or non-face, from the embedding and from the descriptor, and one for the class.

    They share no weights. Learning side by side gives the first two the same batches, and the same classes.
    """

    def __init__(self, descriptors: Tensor, embedded: Tensor) -> None:
        super().__init__()
        self.embedded, self.plain = (Head(inputs, GRAPH_COLUMNS - len(CLASSES)) for inputs in (embedded, descriptors))
        self.classes = Head(descriptors, len(CLASSES))

    def forward(self, descriptors: Tensor, embedded: Tensor) -> list[Tensor]:
        classes = self.classes(descriptors)
        return [torch.cat([faces, classes], 1) for faces in (self.embedded(embedded), self.plain(descriptors))]

    def stage(self, trunk: nn.Module, embedding: Embedding | None) -> bytes:
        """A second stage as `inference.stages.verifier.Verifier` runs it, with the embedding or without."""
        graph = Graph()
        descriptors = write_descriptor(graph, trunk)
        if embedding:
            faces = self.embedded.write(graph, embedding.write(graph, descriptors))
        else:
            faces = self.plain.write(graph, descriptors)
        raw = graph.op("Concat", faces, self.classes.write(graph, descriptors), axis=1)
        verdicts = graph.op("Concat", *decoded(graph, raw, graph.constant(0.5), graph.constant(1 / CONTEXT)), axis=1)
        return bytes(crop_model(graph, verdicts, "verdicts", GRAPH_COLUMNS).SerializeToString())


def steps_for(proposals: Proposals) -> int:
    return max(math.ceil(EPOCHS * len(proposals.labels) / BATCH), MIN_STEPS)


def face_loss(rows: Tensor, truth: Tensor, labels: Tensor) -> Tensor:
    """The face, box and class terms. The score learns the IoU of its own box, and each class weighs the same."""
    is_face, known, classes = (labels > IGNORE).float(), labels >= 0, labels.clamp(min=0)
    face = focal_loss(rows[..., HEAD_LOGIT].sigmoid(), iou(rows, truth).detach() * is_face).mean()
    counts = classes[known].bincount(minlength=len(CLASSES)) + 1
    weights = known * (counts[:2].float().mean() / counts).clamp(max=4)[classes]
    return 6 * face + 2 * box_loss(rows, truth, labels, is_face) + mean(class_cross_entropy(rows, classes), weights)


def fit_heads(proposals: Proposals, embedded: Vectors, seed: int, advance: Callable[[int], None]) -> Heads:
    torch.manual_seed(seed)
    inputs = [torch.from_numpy(part) for part in (proposals.descriptors, embedded)]
    targets = [torch.from_numpy(part)[:, None] for part in (proposals.boxes, proposals.truth, proposals.labels)]
    heads, steps = Heads(*inputs), steps_for(proposals)
    optimiser = torch.optim.AdamW(heads.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, PEAK_RATE, steps, pct_start=0.1)
    for _ in range(steps):
        batch = torch.randint(len(embedded), (BATCH,))
        boxes, truth, labels = (part[batch] for part in targets)
        verdicts = [decode(raw[:, None], centre(boxes), extent(boxes)) for raw in heads(*(x[batch] for x in inputs))]
        optimiser.zero_grad()
        torch.stack([face_loss(rows, truth, labels) for rows in verdicts]).sum().backward()
        optimiser.step()
        schedule.step()
        advance(1)
    return heads.eval()
