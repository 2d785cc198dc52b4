"""The one place that checks range and budget, recomputes labels, and keeps first successes."""

import math
import reprlib
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor, nn

from theorems.errors import InputError
from theorems.progress import working
from theorems.seeds import derive
from torch_impl.attacks.budgets import Budget
from torch_impl.attacks.defender import Defender
from torch_impl.attacks.protocol import Attack, Images, Query, Settings, next_move
from torch_impl.bias.streams import check_batch
from torch_impl.runtime.devices import require_float64
from torch_impl.runtime.ranges import outside, read_range

# An attack's state is a few copies of this many values, however many images there are.
_CHUNK_ENTRIES = 2**21
# A gradient this many roundings of the logits in size, or less, is only noise.
_NOISE = 16


@dataclass(frozen=True)
class AttackOptions:
    """What is None is left to the attack. `search_scale` shortens the long searches."""

    steps: int | None = None
    step_size: float | None = None
    random_start: bool = False
    search_scale: float = 1.0


@dataclass(frozen=True)
class AttackOutcome:
    """For each image: its first success, or else its last iterate; and which of the two it is.

    `flat` marks the images at which the first gradient was zero or only rounding noise.
    """

    adversarial: Tensor
    broken: Tensor
    flat: Tensor

    def flat_warning(self, tried: int) -> str:
        if (flat := int(self.flat.sum())) <= tried / 10:  # a sound network may have a dead spot
            return ""
        return (
            f"the gradient is zero, or only rounding noise, at {flat} of {tried} images, so an "
            "attack that follows it finds nothing there; that is no sign of robustness"
        )


def check_floats(x: Tensor) -> None:
    require_float64(x.device)
    if x.dtype.itemsize < 4:
        raise InputError(f"an attack's steps would round away in {x.dtype}; use float32")


def check_images(model: nn.Module, x: Tensor, bounds: Any = None) -> Tensor:
    check_batch(model, x)
    check_floats(x)
    x, span = x.detach(), read_range(bounds)
    if not x.isfinite().all():
        raise InputError("x has entries that are not finite")
    if ((x < span[0]) | (x > span[1])).any():
        least, most = map(float, x.aminmax())
        raise InputError(
            f"the inputs go {outside(least, most, span)}; give their range as bounds=(low, high), "
            "or put any normalisation inside the model"
        )
    return x


def check_labels(y: Tensor, x: Tensor, classes: int) -> Tensor:
    """A binary loss wants its labels as a column of floats, so those serve too."""
    wanted = f"y must hold {len(x)} whole labels from 0 to {classes - 1}, one for each input"
    try:
        y = torch.as_tensor(y, device=x.device)
    except (TypeError, ValueError, RuntimeError):
        raise InputError(f"{wanted}, and is {reprlib.repr(y)}") from None
    if y.shape not in ((len(x),), (len(x), 1)) or y.is_complex():
        raise InputError(f"{wanted}, and is {y.dtype} of shape {tuple(y.shape)}")
    y, labels = y.flatten(), y.flatten().long()
    for row in ((labels != y) | (labels < 0) | (labels >= classes)).nonzero()[:1, 0].tolist():
        raise InputError(
            f"{wanted}, since the model has {classes} outputs; y[{row}] is {y[row].item()}"
        )
    return labels


def is_wrong(scores: Tensor, y: Tensor) -> Tensor:
    """Scores that are NaN give no label, and so no success."""
    return (scores.argmax(1) != y) & ~scores.isnan().any(1)


def chunk_size(x: Tensor) -> int:
    entries = _CHUNK_ENTRIES if x.device.type == "cpu" else 16 * _CHUNK_ENTRIES
    return max(1, entries // max(x.shape[1:].numel(), 1024))


def clean_pass(defender: Defender, x: Tensor, y: Tensor) -> Tensor:
    """Which images the defender gets right."""
    scores = torch.cat([defender.scores(chunk) for chunk in x.split(chunk_size(x))])
    if scores.isnan().any():
        raise InputError("the model returns NaN on clean images")
    return scores.argmax(1) == y


@torch.no_grad()
def run_refereed(
    defender: Defender,
    attack: Attack,
    budget: Budget,
    x: Tensor,
    y: Tensor,
    chosen: Tensor,
    seed: int,
    options: AttackOptions,
) -> AttackOutcome:
    """Attacks the `chosen` images, which the defender gets right, a chunk at a time."""
    generator = torch.Generator(x.device).manual_seed(derive(seed, attack.stream))
    # The longest step is a share of the inputs' range, or if that has no end, of the budget.
    width = budget.bounds[1] - budget.bounds[0]
    reach = budget.per_entry(x) / width if math.isfinite(width) else 1
    enough = max(attack.steps, math.ceil(reach / attack.longest_step - 1e-9))
    settings = Settings(
        replace(budget, queries=attack.queries, radii=None),
        generator,
        options.steps or enough,
        options.step_size,
        options.random_start,
        options.search_scale,
    )
    found = AttackOutcome(x.clone(), torch.zeros_like(chosen), torch.zeros_like(chosen))
    if chosen.any() and budget.size:
        with working(f"attack: {attack.name}", int(chosen.sum())) as advance:
            for rows in chosen.nonzero().squeeze(1).split(chunk_size(x)):
                record, own = Images(x=x[rows], y=y[rows], row=rows), budget.of_rows(rows)
                record.low, record.high = own.box(record.x)
                if own.radii is not None:
                    record.scale = (own.radii / own.size).to(x)
                _play(defender, attack, settings, record, found)
                advance(len(rows))
    return found


def _play(
    defender: Defender, attack: Attack, settings: Settings, record: Images, found: AttackOutcome
) -> None:
    x = record.point = record.x
    # The attack gets copies, so that nothing it does to them can sway the judgement.
    images = Images(**{name: tensor.clone() for name, tensor in vars(record).items()})
    moves, reply, first_gradient = attack.moves(images, settings), None, True
    while len(record.row) and (move := next_move(moves, reply)):
        if isinstance(move, Query):
            reply = defender.reply(attack, move.points)
            continue
        point, reply = settings.budget.project(record.x, move.point, record.low, record.high), None
        admitted = settings.budget.admits(record.x, point)
        if not admitted.all():
            point[~admitted] = record.point[~admitted]
        record.point, images.point = point, point.clone()
        answer = defender.answer(attack, move._replace(point=point), images)
        broken = is_wrong(answer.verdict, record.y)
        if broken.any():  # a success must stand outside the batch and the graph that found it
            broken[broken.clone()] = is_wrong(defender.scores(point[broken]), record.y[broken])
        if answer.scores is not None:
            images.scores = answer.scores
        if answer.gradient is not None and answer.scores is not None:
            images.gradient = answer.gradient.nan_to_num_()
            if first_gradient:
                noise = _NOISE * torch.finfo(x.dtype).eps * answer.scores.abs().amax(1)
                found.flat[record.row] = ~(images.gradient.flatten(1).abs().amax(1) > noise)
                first_gradient = False
        if broken.any():
            found.adversarial[record.row[broken]] = point[broken]
            found.broken[record.row[broken]] = True
            standing = (~broken).nonzero().squeeze(1)
            record = record.rows(standing)
            vars(images).update(vars(images.rows(standing)))
    found.adversarial[record.row] = record.point
