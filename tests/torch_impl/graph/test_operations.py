"""Each way of writing a piecewise-affine network, against equation (4) by autograd in float64."""

import copy

import pytest
import torch
import torch.nn.functional as F
from torch import nn
from torch.nn.utils.parametrizations import spectral_norm, weight_norm

from theorems import UnsupportedModelError
from torch_impl import BiasClassifier, decompose, jacobian, on_kink


class Between(nn.Module):
    """A convolution, the operation under test, and a linear layer."""

    def __init__(self, middle):
        super().__init__()
        torch.manual_seed(0)
        self.first, self.middle = nn.Conv2d(2, 4, 3, padding=1), middle
        self.last = nn.Identity()
        self.eval().double()

    def with_head(self):
        with torch.no_grad():
            self.last = nn.Linear(self(images(2)).shape[1], 3).double()
        return self

    def forward(self, x):
        h = self.middle(self.first(x))
        return self.last(h.reshape(len(h), -1).relu())


def images(count):
    return torch.rand(count, 2, 7, 7, generator=torch.Generator().manual_seed(1)).double()


def written_in_place(h):
    view = h[:, :2]
    h[:, 1:3] = F.relu(h[:, 2:]) + 1
    view.mul_(2).transpose(2, 3)[:, :, 0].clamp_(min=0.1)
    h += view.sum(1, keepdim=True)
    return h


def gathered_in_zeros(h):
    out = h.new_zeros(len(h), 8, 7, 7)
    out[:, ::2] = h.relu()
    out[:, 1] += 0.5
    return out + torch.ones_like(out)


def preallocated(h):
    out = torch.zeros(len(h), 4, 7, 7, dtype=h.dtype)
    out[:, :2], out[:, 2:] = h[:, 2:], h[:, :2].relu()
    return out


def mixed_types(h):
    low = torch.zeros_like(h, dtype=torch.float32)
    low += (h > 0).double()
    return h + low * h.clone().gt_(0.1) / torch.full_like(h, 2)


def zeroed_by_mask(h):
    h[h < 0.1] = 0.1
    return h


def unpooled(h):
    return F.max_unpool2d(*F.max_pool2d(h, 2, return_indices=True), 2, output_size=(7, 7)) + 0.1


def with_unused_softmax(h):
    h.softmax(1)
    return h


def trained_norm(norm):
    for tensor in norm.state_dict().values():
        if tensor.is_floating_point():
            tensor.uniform_(0.5, 1.5)
    return norm


class OwnReLU(torch.autograd.Function):
    @staticmethod
    def forward(ctx, h):
        ctx.save_for_backward(h)
        return h.clamp(min=0)

    @staticmethod
    def backward(ctx, gradient):
        return gradient * (ctx.saved_tensors[0] > 0)


torch.manual_seed(0)
SUPPORTED = {
    "in-place ReLU": nn.ReLU(inplace=True),
    "ReLU6": lambda h: F.relu6(20 * h),
    "leaky": nn.LeakyReLU(0.2, inplace=True),
    "PReLU": nn.PReLU(4),
    "RReLU": nn.RReLU(),
    "abs": torch.abs,
    "hardtanh": nn.Hardtanh(-0.1, 0.2, inplace=True),
    "hardsigmoid": lambda h: F.hardsigmoid(20 * h),
    "threshold": nn.Threshold(0.1, 0.7),
    "softshrink": nn.Softshrink(0.1),
    "hardshrink": nn.Hardshrink(0.1),
    "clamp by tensors": lambda h: h[:, :2].clamp(h[:, 2:], torch.tensor(0.3)),
    "maxout": lambda h: torch.max(*h.chunk(2, 1)) + torch.min(*h.split(2, 1)),
    "where": lambda h: torch.where(h > 0.1, h, 0.3 * h - 1),
    "product with a mask": lambda h: h * (h > 0).double() + 0.1 * h * (1 - (h > 0).double()),
    "two masks": lambda h: h * ((h > 0) & (h < 0.3)),
    "sign": lambda h: h * h.sign(),
    "max over channels": lambda h: h.max(1).values - h.amin((2, 3), keepdim=True)[:, 0],
    "gather at the maximum": lambda h: h.gather(1, h.argmax(1, keepdim=True)),
    "sort": lambda h: h.sort(1).values + h.topk(2, 1).values.repeat(1, 2, 1, 1),
    "residual": lambda h: h + h.relu().flip(1),
    "concatenation": lambda h: torch.cat([h.relu(), -h, torch.ones(len(h), 1, 7, 7)], 1),
    "stack": lambda h: torch.stack(h.relu().unbind(1), -1),
    "writes to views": written_in_place,
    "writes to zeros": gathered_in_zeros,
    "writes to a new tensor": preallocated,
    "writes of other types": mixed_types,
    "writes by mask": zeroed_by_mask,
    "batch folded into rows": lambda h: h.view(-1, 7).relu().view(len(h), -1),
    "batch last": lambda h: h.permute(1, 2, 3, 0).relu().permute(3, 0, 1, 2),
    "squeeze": lambda h: F.adaptive_avg_pool2d(h.relu(), 1).squeeze(),
    "einsum": lambda h: torch.einsum("nchw,wk->nchk", h, torch.arange(14.0).view(7, 2).double()),
    "indexing": lambda h: h[:, [2, 0, 0], 1::2],
    "lerp": lambda h: torch.lerp(h, h.relu(), 0.3),
    "dead code": with_unused_softmax,
    "own autograd function": OwnReLU.apply,
    "dropout in eval mode": nn.Dropout2d(),
    "batch norm": trained_norm(nn.BatchNorm2d(4)),
    "bare batch norm": trained_norm(nn.BatchNorm2d(4, affine=False)),
    "batch norm after ReLU": nn.Sequential(nn.ReLU(), trained_norm(nn.BatchNorm2d(4))),
    "batch norm in 1-D": nn.Sequential(nn.Flatten(), trained_norm(nn.BatchNorm1d(196))),
    "grouped convolution": nn.Conv2d(4, 6, 3, stride=2, dilation=2, groups=2, padding=2),
    "same convolution": nn.Conv2d(4, 2, 3, padding="same", padding_mode="circular"),
    "transposed": nn.Sequential(nn.ConvTranspose2d(4, 3, 3, 2), trained_norm(nn.BatchNorm2d(3))),
    "1-D": nn.Sequential(nn.Flatten(2), nn.Conv1d(4, 3, 5), nn.ReLU(), nn.MaxPool1d(3, 2)),
    "3-D": nn.Sequential(nn.Unflatten(1, (1, 4)), nn.Conv3d(1, 2, 2), nn.MaxPool3d(2)),
    "weight norm": weight_norm(nn.Conv2d(4, 2, 1)),
    "spectral norm": spectral_norm(nn.Conv2d(4, 2, 1)),
    "max-pool": nn.Sequential(nn.ReLU(), nn.MaxPool2d(2)),
    "overlapping max-pool": nn.MaxPool2d(3, 2, 1, ceil_mode=True),
    "dilated max-pool": nn.MaxPool2d((2, 3), 1, dilation=2),
    "adaptive max-pool": nn.AdaptiveMaxPool2d((3, 2)),
    "unpooling": unpooled,
    "average pool": nn.AvgPool2d(3, 2, 1, count_include_pad=False),
    "adaptive average pool": nn.AdaptiveAvgPool2d(3),
    "constant padding": nn.ConstantPad2d((1, -1, 2, 0), 0.5),
    "reflection": nn.ReflectionPad2d(2),
    "replication": nn.ReplicationPad2d(1),
    **{
        mode: nn.Upsample(scale_factor=1.5, mode=mode)
        for mode in ("nearest", "nearest-exact", "bilinear", "bicubic", "area")
    },
    "antialiased": lambda h: F.interpolate(h, 4, mode="bilinear", antialias=True),
    "pixel shuffle": nn.PixelShuffle(2),
    "unfold and fold": nn.Sequential(nn.Unfold(2), nn.ReLU(), nn.Fold(7, 2)),
    "grid sample": lambda h: F.grid_sample(
        h,
        F.affine_grid(0.8 * torch.eye(2, 3).double().expand(len(h), 2, 3), h.shape, False),
        align_corners=False,
    ),
}


@pytest.mark.parametrize("name", SUPPORTED)
def test_the_parts_are_those_of_equation_4(name):
    model, x = Between(SUPPORTED[name]).with_head(), images(5).requires_grad_()
    output = model(x)
    rows = [torch.autograd.grad(c.sum(), x, retain_graph=True)[0] for c in output.unbind(1)]
    weight = torch.stack(rows, 1).flatten(2)
    bias = output - torch.einsum("nmi,ni->nm", weight, x.flatten(1))
    for count in (5, 1, 0):
        parts = decompose(model, x[:count])
        torch.testing.assert_close(parts.output, output[:count])
        torch.testing.assert_close(parts.bias, bias[:count])
    torch.testing.assert_close(jacobian(model, x), weight)
    smoothed = BiasClassifier(model, softness=0.3)(x)
    assert torch.equal(smoothed, decompose(model, x).bias)
    assert torch.autograd.grad(smoothed.sum(), x)[0].abs().sum() > 0
    assert not on_kink(model, x).any()


def by_numpy(h):
    return torch.from_numpy(h.detach().numpy().clip(0))


class Counting(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("calls", torch.zeros(()))

    def forward(self, h):
        self.calls += 1
        return h


REFUSED = {
    "GELU": (nn.GELU(), r"model\.middle \(GELU\) uses gelu"),
    "SiLU in place": (nn.SiLU(inplace=True), "uses silu"),
    "LayerNorm": (nn.Sequential(nn.LayerNorm(7)), r"middle\.0 \(LayerNorm\) uses layer_norm"),
    "GroupNorm": (nn.GroupNorm(2, 4), "group_norm"),
    "InstanceNorm": (nn.InstanceNorm2d(4), "instance_norm"),
    "softmax": (lambda h: h.softmax(1), r"model \(Between\) uses softmax"),
    "hardswish": (nn.Hardswish(), "hardswish"),
    "square": (lambda h: h * h, "uses mul, which multiplies two"),
    "power": (lambda h: h**2, "pow"),
    "attention": (lambda h: h @ h.mT, "uses matmul, which multiplies two"),
    "quotient": (lambda h: h / h.abs().sum(1, keepdim=True), "div"),
    "no running statistics": (nn.BatchNorm2d(4, track_running_stats=False), "running statistics"),
    "active dropout": (F.dropout, "uses dropout, which draws random"),
    "noise": (lambda h: h + torch.randn_like(h), "uses randn_like"),
    "mean of the batch": (lambda h: h - h.mean(0), "uses mean, which mixes"),
    "largest of the batch": (lambda h: h - h.max(), "uses max, which mixes"),
    "first of the batch": (lambda h: h - h[0], "mixes"),
    "batch reversed": (lambda h: h.flip(0), "uses flip, which mixes"),
    "gates of a neighbour": (lambda h: h * (h.roll(1, 0) > 0), "mixes"),
    "batch size": (lambda h: h / len(h), "uses div, which depends on the size"),
    "loop over the batch": (lambda h: torch.stack([r.relu() for r in h]), "size of the batch"),
    "place in the batch": (lambda h: h + torch.arange(len(h)).view(-1, 1, 1, 1), "rest of the"),
    "pieces of the batch": (lambda h: torch.cat(h.split(16)), "cuts the batch"),
    "a slice of the batch": (lambda h: h[:16], "cuts the batch"),
    "assignment to data": (lambda h: setattr(h, "data", h.clamp(max=6)) or h, r"to \.data"),
    "numpy": (by_numpy, "uses numpy"),
    "tolist": (lambda h: torch.tensor(h.tolist()), "uses tolist"),
    "item": (lambda h: h - h.max().item(), "uses item"),
    "branch": (lambda h: h if h.sum() > 0 else -h, "branch on the data"),
    "selection by mask": (lambda h: h + h[h > 0].sum(), "shape depends on the data"),
    "a counter": (Counting(), r"\(Counting\) uses .*changes the model's state"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_is_not_piecewise_affine_is_refused_by_name(name):
    middle, message = REFUSED[name]
    model = Between(middle)
    before, random_state = copy.deepcopy(model.state_dict()), torch.get_rng_state()
    with pytest.raises(UnsupportedModelError, match=message):
        decompose(model, images(4))
    torch.testing.assert_close(model.state_dict(), before, rtol=0, atol=0)
    assert torch.equal(torch.get_rng_state(), random_state)


@pytest.mark.parametrize(
    ("size", "kernel", "padding"),
    [((8, 8), 3, 1), ((12, 8), 5, 0), ((7, 9), (2, 3), (0, 2)), ((5, 6), 1, 2)],
)
def test_the_tuned_first_layer_of_a_grey_network_has_autograds_gradient(size, kernel, padding):
    torch.manual_seed(0)
    first = nn.Conv2d(1, 3, kernel, padding=padding)
    pool = nn.MaxPool2d(2, padding=1)
    model = nn.Sequential(first, trained_norm(nn.BatchNorm2d(3)), nn.ReLU(), pool, nn.Flatten())
    model, x = model.eval().double(), torch.rand(2, 1, *size).double()
    expected = torch.func.vmap(torch.func.jacrev(lambda row: model(row.unsqueeze(0))[0]))(x)
    torch.testing.assert_close(jacobian(model, x), expected.flatten(2))
    linear = (expected.flatten(2) @ x.flatten(1).unsqueeze(2)).squeeze(2)
    torch.testing.assert_close(decompose(model, x).bias, model(x) - linear)
