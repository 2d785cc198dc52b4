"""Layers that between them use every entry of the table of operations."""

import torch
from torch import nn
from torch.nn import functional as fn

SHAPE = (2, 4, 4)


class Applying(nn.Module):
    def __init__(self, function, *modules):
        super().__init__()
        self.function, self.parts = function, nn.ModuleList(modules)

    def forward(self, h):
        return self.function(h, *self.parts)


def batch_norm():
    norm = nn.BatchNorm2d(2)
    for tensor in (norm.weight, norm.bias, norm.running_mean):
        nn.init.normal_(tensor)
    norm.weight.data[0] = -1.5
    nn.init.uniform_(norm.running_var, 0.1, 2)
    return norm


def prelu():
    layer = nn.PReLU(2)
    layer.weight.data = torch.tensor([-0.5, 3])
    return layer


def of(function):
    return lambda: Applying(function)


def in_dims(h, dims):
    """As a batch with one, two or three dimensions of space."""
    return {1: lambda: h.flatten(2), 2: lambda: h, 3: lambda: h.unsqueeze(1)}[dims]()


def normalised_in_place(h):
    h = h.clone()
    h[:, 1] = (h[:, 1] - 0.3) / -0.2
    return h


def overwritten(h):
    h = h.clone()
    h[:, :, 0].zero_()
    h[:, :, 1, 1].fill_(0.1)
    return h


def products(h):
    row, flat = torch.linspace(-1, 2, 32).to(h), h.flatten(1)
    matrix = SIGNS.view(1, 1, 2).to(h).expand(len(h), 1, 2)
    batched = torch.baddbmm(h[:, :1, 0], matrix, h[:, :, 1], beta=-1, alpha=0.5)
    vectors = flat @ row - torch.addmv(flat[:, 0], flat, row.flip(0), alpha=-2)
    return (
        batched[:, 0] + vectors[:, None] + flat @ row[:, None] + torch.bmm(matrix, h[:, :, 2])[:, 0]
    )


def scatters(h):
    places, some = PLACES[:2], h[..., 2:]
    h = h.index_copy(3, places, some).index_fill(2, places[:1], 0.1)
    h = h.scatter(3, (places - 1).abs().expand_as(some), -some)
    return h.slice_scatter(2 * some, 3, 0, 2).select_scatter(some[..., 0], 3, 3)


def accumulated(h):
    some = -h[..., :3]
    h = h.index_add(3, PLACES, some, alpha=2).scatter_add(3, PLACES.expand_as(some), some)
    h[..., PLACES[:2]] = some[..., :2]
    return h


def on_a_grid(h, dims):
    grid = torch.linspace(-1.2, 1.1, 4 * dims).view(1, 4, *[1] * (dims - 1), dims).to(h)
    mode = "bicubic" if dims == 2 else "bilinear"
    return fn.grid_sample(h, grid.expand(len(h), *grid.shape[1:]), mode, align_corners=False)


def unpooled(h, dims):
    places = 2 * torch.arange(h.shape[2:].numel()).view(h.shape[2:]).expand_as(h)
    return {2: fn.max_unpool2d, 3: fn.max_unpool3d}[dims](h, places, 2)


PLACES = torch.tensor([3, 0, 3])
SIGNS = torch.tensor([2.0, -3.0]).view(2, 1, 1)
LAYERS = {
    "relu": nn.ReLU,
    "leaky": lambda: nn.LeakyReLU(0.3),
    "prelu": prelu,
    "abs": of(torch.abs),
    "hardtanh": lambda: nn.Hardtanh(-0.1, 0.3),
    "relu6": of(lambda h: fn.relu6(30 * h)),
    "clamp-above": of(lambda h: h.clamp(max=0.1)),
    "clamp-by-tensor": of(lambda h: h.clamp(min=SIGNS / 20)),
    "minimum": of(lambda h: torch.minimum(SIGNS / 20, h)),
    "maximum-with-zeros": of(lambda h: torch.max(h, torch.zeros_like(h))),
    "maxout": of(lambda h: torch.maximum(h[:, :1], h[:, 1:])),
    "amax": of(lambda h: h.amax((2, 3))),
    "max-along": of(lambda h: h.max(1, keepdim=True).values),
    "max-pool": lambda: nn.MaxPool2d(2),
    "padded-max-pool": lambda: nn.Sequential(Applying(lambda h: h - 2), nn.MaxPool2d(3, 2, 1)),
    "adaptive-max-pool": lambda: nn.AdaptiveMaxPool2d(3),
    "relu-and-pool": lambda: nn.Sequential(nn.ReLU(), nn.MaxPool2d(3, 1, ceil_mode=True)),
    "avg-pool": lambda: nn.AvgPool2d(3, 2, 1, count_include_pad=False),
    "adaptive-avg-pool": lambda: nn.AdaptiveAvgPool2d(3),
    "global-pool": lambda: nn.AdaptiveAvgPool2d(1),
    "sum": of(lambda h: h.sum(-1)),
    "convolution": lambda: nn.Conv2d(2, 4, 2, 1, 1, dilation=2, groups=2, padding_mode="reflect"),
    "transposed": lambda: nn.ConvTranspose2d(2, 3, 2, 2),
    "linear": lambda: nn.Linear(4, 3),
    "matrix-first": of(lambda h: SIGNS.view(1, 2).to(h) @ h.flatten(2)),
    "batch-norm": lambda: nn.Sequential(nn.Conv2d(2, 2, 1), batch_norm()),
    "normalise": of(lambda h: (h - SIGNS) / SIGNS),
    "scale": of(lambda h: 1 - (-h * SIGNS) * -0.7),
    "residual": lambda: Applying(lambda h, branch: h + branch(h).relu(), nn.Conv2d(2, 2, 1)),
    "difference": of(lambda h: h.relu() - h.mean(1, keepdim=True)),
    "twice": of(lambda h: h + h),
    "moves": of(lambda h: torch.cat([fn.pad(h, (1, 0))[..., :4].flip(2), h.relu().mT], 1)),
    "rows-swapped-and-back": of(lambda h: h.flip(0).relu().flip(0)),
    "add-with-alpha": of(lambda h: torch.add(h, h.flip(1), alpha=-2)),
    "subtract-with-alpha": of(lambda h: torch.rsub(torch.sub(h, h.mT, alpha=0.2), 3, alpha=-2)),
    "written-in-place": of(normalised_in_place),
    "overwritten": of(overwritten),
    "addcmul": of(lambda h: torch.addcmul(h, h.flip(2), SIGNS.to(h), value=-0.5)),
    "lerp": of(lambda h: torch.lerp(h, h.flip(2), 1.5)),
    "products": of(products),
    "old-convolution": of(
        lambda h: torch._convolution(
            h,
            SIGNS.to(h)[None],
            None,
            [1, 1],
            [0, 0],
            [1, 1],
            False,
            [0, 0],
            1,
            False,
            False,
            False,
            False,
        )
    ),
    "cumsum": of(lambda h: h.cumsum(2)),
    "fold": of(lambda h: fn.fold(fn.unfold(h, 2), 4, 2)),
    "copies": of(lambda h: h.clone().to(h.dtype, copy=True) + h[...]),
    "rearranged": of(
        lambda h: h.permute(0, 3, 1, 2).roll(1, 1).rot90(1, (2, 3)).repeat(1, 1, 2, 1)
    ),
    "transposed-matrix": of(lambda h: h.flatten(1).t().t()[:, None].expand(-1, 2, -1)),
    "pieces": of(
        lambda h: torch.stack([*h.split(2, 2), *h.split([2, 2], 2), *h.unsafe_split(2, 2)], 1)
    ),
    "unbind": of(lambda h: h.unbind(1)[1] - h[:, 0].unfold(1, 1, 1)[..., 0]),
    "index": of(lambda h: h[..., PLACES] - 2 * h.index_select(2, PLACES).mT),
    "gather": of(lambda h: h.gather(3, PLACES.expand(len(h), 2, 4, 3))),
    "diagonals": of(lambda h: h.diagonal(0, 2, 3).diag_embed() + h.tril() - 2 * h.triu()),
    "shuffles": of(lambda h: fn.channel_shuffle(fn.pixel_shuffle(fn.pixel_unshuffle(h, 2), 2), 2)),
    "scatters": of(scatters),
    "accumulated": of(accumulated),
    "fixed-mask": of(lambda h: torch.where(SIGNS > 0, h, h.mT).masked_fill(torch.eye(4) > 0, 0.1)),
    "padding-with-a-value": of(lambda h: fn.pad(h, (1, 1), value=0.1)),
    **{
        f"{mode}-padding-{d}": of(lambda h, d=d, mode=mode: fn.pad(in_dims(h, d), (1, 1) * d, mode))
        for d in (1, 2, 3)
        for mode in ("reflect", "replicate")
    },
    **{
        f"{mode}-{d}": of(
            lambda h, d=d, mode=mode: fn.interpolate(in_dims(h, d), scale_factor=2, mode=mode)
        )
        for d in (1, 2, 3)
        for mode in ("nearest", "nearest-exact")
    },
    **{
        mode: of(
            lambda h, d=d, mode=mode: fn.interpolate(in_dims(h, d), scale_factor=1.5, mode=mode)
        )
        for d, mode in ((1, "linear"), (2, "bilinear"), (2, "bicubic"), (3, "trilinear"))
    },
    **{
        f"antialiased-{mode}": of(
            lambda h, mode=mode: fn.interpolate(h, 3, mode=mode, antialias=True)
        )
        for mode in ("bilinear", "bicubic")
    },
    **{f"grid-{d}": of(lambda h, d=d: on_a_grid(in_dims(h, d), d)) for d in (2, 3)},
    **{f"unpool-{d}": of(lambda h, d=d: unpooled(in_dims(h, d), d)) for d in (2, 3)},
    "pools-3": of(
        lambda h: (
            fn.avg_pool3d(in_dims(h, 3), 2, 1) + fn.adaptive_avg_pool3d(in_dims(h, 3), (1, 3, 3))
        )
    ),
    "max-pools-3": of(
        lambda h: (
            fn.max_pool3d(in_dims(h, 3), 2, 1) - fn.adaptive_max_pool3d(in_dims(h, 3), (1, 1, 3))
        )
    ),
    "dilated-max-pool": lambda: nn.MaxPool2d(1, dilation=2),
    "minimum-of-two": of(lambda h: torch.minimum(h, h.flip(1)) - 2 * torch.fmin(h, h.mT.flip(2))),
    "other-spellings": of(lambda h: torch.fmax(h, h.flip(1)).clamp_min(-0.1).clamp_max(0.2)),
    "amin": of(lambda h: h.amin(2) - 2 * h.min(3).values),
    "clamp-by-value": of(lambda h: h.clamp(min=h.flip(1))),
    "hardsigmoid": of(lambda h: fn.hardsigmoid(20 * h)),
    "softshrink": lambda: nn.Softshrink(0.1),
    "hardshrink": lambda: nn.Hardshrink(0.1),
    "threshold": lambda: nn.Threshold(0.1, -2),
    "gated": of(lambda h: h * (h > 0) + (h <= 0.1).to(h)),
    "where": of(lambda h: torch.where(~(h >= h.flip(1)), 2 * h, 1 - h)),
    "comparison-as-factor": of(lambda h: torch.addcmul(h, h.mT, (h > 0).to(h), value=3)),
    "comparison-as-weight": of(lambda h: torch.lerp(h, 3 * h.mT, (h > 0).to(h))),
    "leaky-by-masks": of(lambda h: h * torch.where(h > 0, 1.0, -0.2) + 0.1 * (h <= 0) * h.mT),
    "moved-comparison": of(lambda h: h * (h[:, 0] > 0).unsqueeze(1).flip(3)),
    "steps": of(lambda h: h + (h > 0).to(h) @ torch.eye(4).to(h).roll(1, 0)),
    "circular-padding": lambda: nn.Conv2d(2, 2, 3, padding=1, padding_mode="circular"),
    "written-to-zeros": of(lambda h: torch.zeros_like(h).index_add_(3, PLACES, h[..., :3])),
    "int8": of(lambda h: h * torch.tensor([-128, 1, 2, 3], dtype=torch.int8)),
    "masked-fill": of(lambda h: h.masked_fill(h < 0, 0.5)),
}
# Those with a bias part, whose bounds are refused by name.
UNBOUNDED = {
    "sort": lambda h: h.sort(-1).values,
    "topk": lambda h: h.topk(2).values,
    **{
        name: lambda h, name=name: h + getattr(h, name)()
        for name in ("sign", "sgn", "floor", "ceil", "round", "trunc")
    },
    **{name: lambda h, name=name: h + getattr(h, name)(1).to(h) for name in ("eq", "ne")},
    **{
        name: lambda h, name=name: h + getattr(h, name)(1, True).to(h)
        for name in ("argmax", "argmin", "any", "all")
    },
}


def around(layer, gated=True):
    """With layers before and after, so that both streams and both passes have work to do."""
    torch.manual_seed(0)
    gate = nn.LeakyReLU(0.5) if gated else nn.Identity()
    model = nn.Sequential(nn.Conv2d(2, 2, 1), gate, nn.Conv2d(2, 2, 3, padding=1), layer())
    model.extend([nn.Flatten(), nn.LazyLinear(3)]).eval()(torch.zeros(1, *SHAPE))
    return model.requires_grad_(False)
