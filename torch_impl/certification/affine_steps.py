"""Any affine operation as a step: from its own weights, or else from its own action."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any

import torch
from torch import Size, Tensor

from torch_impl.certification.bound_rules import Affine, BatchNorm, Map
from torch_impl.certification.step_graph import NoRule, StepBuilder
from torch_impl.certification.tensor_intervals import LARGEST_CONSTANT
from torch_impl.graph import operations
from torch_impl.graph.operations import OPERATIONS, Coefficients, OnACopy
from torch_impl.graph.program import Node, call
from torch_impl.graph.tape import Ref, refs_in
from torch_impl.graph.tuning import batch_statistics

# To read an operation's coefficients off its action takes its inputs times its results.
_MOST_PROBED, _PROBED_AT_ONCE = 2**28, 2**22
# A place that is found in floats is off by a few roundings of the side's length. In up to three
# dimensions, no kernel's result then moves by more than this many of them, times the largest entry.
_DRIFT = 256
_TRANSPOSE_TOLERANCE = 1e-11
_TYPES = (torch.float32, torch.float64)


def affine_step(builder: StepBuilder, node: Node, shape: Size) -> Ref:
    """The `node`'s arguments are values of the `builder`, and constants."""
    entry = OPERATIONS[node.name]
    assert isinstance(entry, operations.Affine)
    if not entry.is_affine_in(node.args, lambda value: any(True for _ in refs_in(value))):
        raise NoRule("takes a coefficient from a comparison")
    if entry.is_copy:
        return node.args[0]
    options = tuple(pair for pair in node.kwargs if pair != ("dtype", builder.dtype))
    node = replace(node, kwargs=options)
    if entry.coefficients is Coefficients.STATISTICS:
        return builder.add(_batch_norm(builder, node), shape)
    if entry.coefficients is Coefficients.ONES:
        return builder.add(_move(builder, node, entry, shape), shape)
    node = _with_signed_factor_as_held(builder, node, entry)
    exact = _map_of(builder, node)
    _require_transpose(builder, exact, _sources(node), entry)
    offset: Tensor | float = 0.0
    if entry.coefficients is Coefficients.ACTION:
        absolute, terms = _by_action(builder, node, exact, shape)
    else:
        absolute, offset = _by_arguments(builder, node, entry)
        shapes = (builder.shape(a) if isinstance(a, Ref | Tensor) else a for a in node.args)
        varying = sum(isinstance(node.args[place], Ref) for place in entry.addends)
        terms = max(entry.terms(tuple(shapes), shape), varying)
    if builder.checks and not _in_range(node):
        offset = math.nan
    step = Affine(_sources(node), exact, absolute, offset, terms, builder.rounding(terms))
    return builder.add(replace(step, drift=_drift(builder, node, entry, shape)), shape)


def _with_signed_factor_as_held(builder: StepBuilder, node: Node, entry: operations.Affine) -> Node:
    """In 1 − w, the rounding of w to the model's type is no small share of the result."""
    if len(set(entry.factors)) != 1:
        return node
    *values, given = node.args
    held = builder.constant(given)
    return replace(node, args=(*values, held if isinstance(given, Tensor) else float(held)))


def _sources(node: Node) -> tuple[int, ...]:
    return tuple(dict.fromkeys(node.inputs))


def _map_of(builder: StepBuilder, node: Node) -> Map:
    sources = _sources(node)

    def function(*values: Tensor) -> Tensor:
        given = dict(zip(sources, values, strict=True))
        filled, first = node, node.args[0]
        if isinstance(node.rule, OnACopy) and isinstance(first, Tensor):
            # Each row needs its own copy of a constant that is written to.
            own = values[0].new_zeros(first.shape, dtype=first.dtype).copy_(first)
            filled = replace(node, args=(own, *node.args[1:]))
        return call(filled, lambda a: given[a.index] if type(a) is Ref else a)

    return builder.map(function, sources)


def _move(builder: StepBuilder, node: Node, entry: operations.Affine, shape: Size) -> Affine:
    exact, sources = _map_of(builder, node), _sources(node)
    if entry.resamples:
        _require_sure_pixels(builder.shape(node.args[0]), shape, node.args[2:], entry.resamples)
    _require_transpose(builder, exact, sources, entry)
    if builder.checks and (filled := exact.constant[0]).any():
        # The model holds each constant in its own type.
        moved = (builder.constant(filled) - filled).where(filled.isfinite(), 0)
        exact = builder.map(lambda *values, plain=exact.of_row: plain(*values) + moved, sources)
    return Affine(sources, exact, rounding=builder.rounding(1))


def _require_transpose(
    builder: StepBuilder, exact: Map, sources: tuple[int, ...], entry: operations.Affine
) -> None:
    """Linear bounds take torch's backward pass for the transpose, so ⟨Av, u⟩ must be ⟨v, Aᵀu⟩."""
    if not builder.checks:
        return
    generator = torch.Generator().manual_seed(0)

    def drawn(shape: Size) -> Tensor:
        return torch.rand(1, *shape, generator=generator, device="cpu").to(builder.like)

    values, constant = [drawn(builder.shapes[source]) for source in sources], exact.constant
    weights, moved = drawn(constant.shape[1:]).where(constant.isfinite(), 0), exact(*values)
    (moved, constant) = (t.where(constant.isfinite(), 0) for t in (moved, constant))
    pulled = exact.transposed(weights.unsqueeze(0))
    terms = [part * value for part, value in zip(pulled, values, strict=True)]
    gap = (weights * (moved - constant)).sum() - sum(part.sum() for part in terms)
    size = sum(part.abs().sum() for part in (*terms, moved, constant.where(moved != constant, 0)))
    if gap.abs() > _TRANSPOSE_TOLERANCE * size:
        raise NoRule(
            "resizes by a factor at which torch's backward pass does not match its forward pass"
            if entry.resamples
            else "writes to one place twice"
        )


def _require_sure_pixels(before: Size, after: Size, scales: tuple[Any, ...], anchor: str) -> None:
    """Torch finds each pixel's source in floats, and not alike in every type and kernel."""
    for had, has, scale in zip(before[2:], after[2:], (*scales, None, None, None), strict=False):
        steps = [1 / scale] if scale else []
        steps += [had / has] if not scale or has in (had, 2 * had) else []
        places = torch.arange(has, device="cpu") + (0.5 if anchor == "from centres" else 0)
        found = [
            (places.double() * torch.tensor(step, dtype=held, device="cpu")).to(rounded).long()
            for step, held, rounded in product(steps, _TYPES, _TYPES)
        ]
        if not all(torch.equal(sources, found[0]) for sources in found):
            raise NoRule("resizes by a factor at which rounding chooses the pixels")


def _by_arguments(
    builder: StepBuilder, node: Node, entry: operations.Affine
) -> tuple[Map, Tensor | float]:
    """The linear part with its weights' sizes, and the size of what it adds."""

    def size(place: int, argument: Any) -> Any:
        is_float = isinstance(argument, Tensor) and argument.is_floating_point()
        is_signed = entry.factors == (place, place)  # which `positive` takes as it is
        if is_signed or not (is_float or entry.numbers_are_sizes or place in entry.addends):
            return argument
        return _size(argument)

    args = tuple(size(place, argument) for place, argument in enumerate(node.args))
    options = tuple((key, _size(value)) for key, value in node.kwargs)
    sized = replace(node, args=args, kwargs=options, rule=entry.positive or node.rule)
    added = [p for p in entry.addends if not isinstance(args[p], Ref) and args[p] is not None]
    # A product of two constants is added too.
    is_fixed = len(set(entry.factors)) == 2 and not any(
        isinstance(args[p], Ref) for p in entry.factors
    )
    added += entry.factors[:1] if is_fixed else ()
    zeroed = tuple(_zero_like(a) if place in added else a for place, a in enumerate(args))
    offset = _map_of(builder, sized).constant[0] if added and not builder.training else 0.0
    return _map_of(builder, replace(sized, args=zeroed)), offset


def _size(argument: Any) -> Any:
    is_flag = isinstance(argument, bool) or getattr(argument, "dtype", None) == torch.bool
    if is_flag or not isinstance(argument, Tensor | int | float):
        return argument
    if isinstance(argument, Tensor) and not argument.is_floating_point():
        return argument.long().abs()  # int8 has no +128
    return abs(argument)


def _zero_like(constant: Any) -> Any:
    return torch.zeros_like(constant) if isinstance(constant, Tensor) else 0


def _by_action(builder: StepBuilder, node: Node, exact: Map, shape: Size) -> tuple[Map, int]:
    """Each result's largest coefficients and their places. It has no others."""
    inputs, results = builder.shape(node.args[0]).numel(), shape.numel()
    if inputs * results > _MOST_PROBED or not builder.checks:
        raise NoRule(
            "is too large to be bounded from its action"
            if builder.checks
            else "cannot be trained with bounds"
        )

    def rows() -> Iterator[Tensor]:
        places = torch.arange(results, device=builder.like.device)
        for some in places.split(max(_PROBED_AT_ONCE // max(inputs, results), 1)):
            picks = builder.like.new_zeros(len(some), results).scatter_(1, some[:, None], 1)
            yield exact.transposed(picks.view(1, -1, *shape))[0].reshape(len(some), -1).abs()

    terms = max(1, *(int(part.count_nonzero(1).max()) for part in rows()))
    sizes, places = map(torch.cat, zip(*(part.topk(terms) for part in rows()), strict=True))
    return builder.map(
        lambda z: (z.flatten()[places] * sizes).sum(1).view(shape), _sources(node)
    ), terms


def _drift(builder: StepBuilder, node: Node, entry: operations.Affine, shape: Size) -> float:
    if not entry.resamples or not builder.checks:
        return 0.0
    reach = float(max(*builder.shape(node.args[0])[2:], *shape[2:]))
    if entry.resamples == "on a grid":
        if node.args[2:3] == (1,):
            raise NoRule("takes the nearest pixel, which rounding may choose")
        reach *= 1 + float(node.args[1].abs().max())
    return _DRIFT * reach * torch.finfo(builder.dtype).eps


def _batch_norm(builder: StepBuilder, node: Node) -> Affine | BatchNorm:
    source, weight, bias, means, variances, momentum, eps = node.args
    shape, before = builder.shapes[source.index], builder.steps.get(source.index)
    # The bias stream folds it into a convolution, whose sum then starts from this shift.
    rounding = builder.rounding(before.terms if isinstance(before, Affine) else 1)

    def step(mean: Tensor, variance: Tensor) -> Affine:
        scale = (variance + eps).rsqrt() * (1 if weight is None else weight)
        shift = torch.zeros_like(mean) if bias is None else bias
        if builder.checks:
            sound = (variance >= 0) & (variance + eps >= 1 / LARGEST_CONSTANT)
            scale = scale.where(sound & (eps >= 0 and _in_range(node)), torch.nan)
        scale, mean, shift = (t.view(-1, *[1] * (len(shape) - 2)) for t in (scale, mean, shift))
        exact = builder.map(lambda z: (z * scale).add_(shift - mean * scale), (source.index,))
        absolute = builder.map(lambda radius: radius * scale.abs(), (source.index,))
        offset = shift.abs() + (mean * scale).abs()
        return Affine((source.index,), exact, absolute, offset, 1, rounding)

    def given(centres: Tensor) -> Affine:
        return step(*batch_statistics(centres.flatten(0, 1), means, variances, momentum))

    return BatchNorm((source.index,), given) if builder.training else step(means, variances)


def _in_range(node: Node) -> bool:
    """Whether no constant of it is so large that a product on the way might overflow."""
    given = (*node.args, *(value for _, value in node.kwargs))
    constants = [a for a in given if isinstance(a, Tensor | int | float)]
    sizes = [
        torch.as_tensor(a, dtype=torch.float64, device=getattr(a, "device", "cpu")).abs()
        for a in constants
    ]
    if node.name == "div" and sizes:
        sizes.append(1 / sizes[-1])
    # With a further factor, such as alpha, three numbers are multiplied.
    largest = LARGEST_CONSTANT ** (0.5 if node.kwargs else 1)
    return all((size <= largest).all() for size in sizes)
