"""The two networks. The exporter follows their `forward` by tracing, so they use only `Conv`, sums and enlarging."""

import torch
from torch import Tensor, nn

MEAN, SPREAD = 115.0, 58.0
STRIDES = (8, 16, 32)
PATCH = 4
CROP = 80
CONTEXT = 2.5
OUTPUTS = 9
"""Both stages give x, y, log width and log height, and then the logits that the three names below index."""
HEAD_LOGIT, CLASS_LOGITS, FACING_LOGIT = 4, slice(5, 8), 8
"""Is this a head? If its face shows, is it masked, bare or masked wrongly? Does its face show?"""
MAX_LOG_SIDE = 5.0


class Conv(nn.Module):
    """Convolution, batch norm and ReLU: one operator once exported."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        size: int = 3,
        stride: int = 1,
        *,
        groups: int = 1,
        pad: bool = True,
        relu: bool = True,
    ) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, size, stride, size // 2 if pad else 0, groups=groups, bias=False)
        self.bn = nn.BatchNorm2d(outputs)
        self.relu = relu

    def forward(self, x: Tensor) -> Tensor:
        if self.conv.groups > 1 and torch.is_autocast_enabled("cpu"):
            # On a CPU, a depthwise layer's backward pass is ten times slower in bfloat16 than in float32.
            with torch.autocast("cpu", enabled=False):
                return self.forward(x.float())
        conv = self.conv
        if self.bn.training:
            y: Tensor = self.bn(conv(x))
        else:  # Folding the batch norm into the weights saves two passes over the map.
            y = nn.functional.conv2d(x, *self.folded(), conv.stride, conv.padding, groups=conv.groups)
        return y.relu_() if self.relu else y

    def folded(self) -> tuple[Tensor, Tensor]:
        """The weight and bias that do the work of both layers."""
        assert self.bn.running_var is not None and self.bn.running_mean is not None
        gain = self.bn.weight / (self.bn.running_var + self.bn.eps).sqrt()
        return self.conv.weight * gain[:, None, None, None], self.bn.bias - self.bn.running_mean * gain


def output_layer(inputs: int, bias: list[float]) -> nn.Conv2d:
    layer = nn.Conv2d(inputs, OUTPUTS, 1)
    nn.init.normal_(layer.weight, std=0.01)
    layer.bias = nn.Parameter(torch.tensor(bias))
    return layer


def stack(inputs: int, outputs: int, depth: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(Conv(inputs, outputs, stride=stride), *(Conv(outputs, outputs) for _ in range(depth - 1)))


class Proposer(nn.Module):
    """Sees every pixel of every frame, so it is built for int8 on a CPU.

    Plain 3x3 convolutions run near the processor's peak, where depthwise ones wait on memory, and a first layer that
    takes 4x4 patches spares the costly maps at half size.
    """

    def __init__(self) -> None:
        super().__init__()
        self.stem = Conv(3, 32, PATCH, PATCH, pad=False)
        self.stages = nn.ModuleList([stack(32, 64, 3, 2), stack(64, 96, 3, 2), stack(96, 128, 3, 2)])
        self.lateral = nn.ModuleList([nn.Identity(), Conv(96, 64, 1), Conv(128, 64, 1)])
        self.towers = nn.ModuleList(stack(64, 64, depth) for depth in (1, 2, 2))
        self.heads = nn.ModuleList(output_layer(64, [0, 0, 0.7, 0.9, -5, 0, 0, 0, 1]) for _ in STRIDES)

    def forward(self, x: Tensor) -> list[Tensor]:
        """One raw map a stride, from normalised pixels."""
        x = self.stem(x)
        features = [x := stage(x) for stage in self.stages]
        maps: list[Tensor] = []
        for level in (2, 1, 0):
            own = self.lateral[level](features[level])
            x = own + nn.functional.interpolate(x, scale_factor=2.0) if maps else own
            maps.insert(0, self.heads[level](self.towers[level](x)))
        return maps


class Bottleneck(nn.Module):
    """MobileNetV4's universal inverted bottleneck. A kernel size of 0 leaves that depthwise layer out."""

    SKIP_CHANCE = 0.1

    def __init__(self, inputs: int, wide: int, outputs: int, start: int, middle: int, stride: int = 1) -> None:
        super().__init__()
        self.dw_start = Conv(inputs, inputs, start, groups=inputs, relu=False) if start else nn.Identity()
        self.pw_exp = Conv(inputs, wide, 1)
        self.dw_mid = Conv(wide, wide, middle, stride, groups=wide) if middle else nn.Identity()
        self.pw_proj = Conv(wide, outputs, 1, relu=False)
        self.residual = stride == 1 and inputs == outputs

    def forward(self, x: Tensor) -> Tensor:
        change: Tensor = self.pw_proj(self.dw_mid(self.pw_exp(self.dw_start(x))))
        if self.residual and self.training:  # Stochastic depth, as there are few masked faces to learn from.
            change = change * nn.functional.dropout(torch.ones_like(change[:, :1, :1, :1]), self.SKIP_CHANCE)
        return x + change if self.residual else change


class Verifier(nn.Module):
    """Sees only crops of proposals, so it can afford a deep trunk: that of MobileNetV4-Conv-Small."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = Conv(3, 32, stride=2)
        self.stages = nn.Sequential(
            nn.Sequential(Conv(32, 32, stride=2), Conv(32, 32, 1)),
            nn.Sequential(Conv(32, 96, stride=2), Conv(96, 64, 1)),
            nn.Sequential(
                Bottleneck(64, 192, 96, 5, 5, stride=2),
                *(Bottleneck(96, 192, 96, 0, 3) for _ in range(4)),
                Bottleneck(96, 384, 96, 3, 0),
            ),
            nn.Sequential(
                Bottleneck(96, 576, 128, 3, 3, stride=2),
                Bottleneck(128, 512, 128, 5, 5),
                *(Bottleneck(128, wide, 128, 0, size) for wide, size in ((512, 5), (384, 5), (512, 3), (512, 3))),
            ),
        )
        self.gather = Conv(128, 128, pad=False)
        self.head = output_layer(128, [0, 0, -0.1, 0.1, 0, 0, 0, 0, 1])

    def features(self, x: Tensor) -> Tensor:
        maps: Tensor = self.stages(self.stem(x))
        return maps

    def forward(self, x: Tensor) -> list[Tensor]:
        return [self.head(self.gather(self.features(x)))]


class Cascade(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.proposer, self.verifier = Proposer(), Verifier()


def normalise(pixels: Tensor) -> Tensor:
    """From [N,H,W,3] in 0 to 255."""
    return (pixels.permute(0, 3, 1, 2).float() - MEAN) / SPREAD


def decode(raw: Tensor, centres: Tensor, units: Tensor | float) -> Tensor:
    """Raw outputs, in `units` from `centres`, to rows of x1, y1, x2, y2 and the logits."""
    middle = centres + raw[..., :2] * units
    half = raw[..., 2:4].clamp(max=MAX_LOG_SIDE).exp() * units / 2
    return torch.cat([middle - half, middle + half, raw[..., 4:]], -1)


def decode_maps(maps: list[Tensor]) -> Tensor:
    """The proposer's rows, [N,cells,8], with the finest stride first."""
    rows = []
    for raw, stride in zip(maps, STRIDES, strict=True):
        ys, xs = (torch.arange(count, device=raw.device) + 0.5 for count in raw.shape[2:])
        centres = torch.stack(torch.meshgrid(xs, ys, indexing="xy"), -1) * stride
        rows.append(decode(raw.float().permute(0, 2, 3, 1), centres, stride).flatten(1, 2))
    return torch.cat(rows, 1)
