"""One of three answers for each image: certified, broken or undecided."""

from collections.abc import Iterable
from dataclasses import dataclass

from torch import Tensor, nn

from theorems.progress import working
from torch_impl.attacks.audits import attack_images, suitable
from torch_impl.attacks.budgets import Budget
from torch_impl.attacks.catalogue import audit_attacks
from torch_impl.attacks.defender import Defender
from torch_impl.attacks.referee import check_images, check_labels
from torch_impl.bias.decomposition import BiasClassifier
from torch_impl.certification.verifier import Verifier
from torch_impl.modules.forward import is_just

# Those that suit the classifier are run. They break most of what a whole audit does, far sooner.
_ATTACKS = ("apgd+logits", "apgd", "smoothed", "square+logits")


@dataclass(frozen=True)
class Certificate:
    """Bools for each image, of which just one of `certified`, `broken` and `undecided` is true.

    `adversarial` holds an input that breaks each broken image, and otherwise the image itself. One
    that is not `correct` is broken by itself. `by_intervals` marks those that intervals certified.
    """

    certified: Tensor
    broken: Tensor
    adversarial: Tensor
    correct: Tensor
    by_intervals: Tensor

    @property
    def undecided(self) -> Tensor:
        return ~(self.certified | self.broken)


@working("certifying")
def certify(
    model: nn.Module,
    x: Tensor,
    y: Tensor,
    eps: float | Tensor,
    *,
    head: str = "bias",
    linear_bounds: bool = True,
    attacks: Iterable[str] | None = None,
    seed: int = 0,
    bounds: tuple[float, float] | None = None,
) -> Certificate:
    """Whether the bias part (or the output) of `model` gives the label y all around each image.

    That is, within `eps` in l∞ and within `bounds`, in eval mode, rounding included. `eps` may be a
    tensor, which is broadcast against x. `bounds` is the inputs' range, by default (0, 1), and may
    be infinite.

    Intervals come first. The images that they leave open are attacked, and those still open get
    `linear_bounds`. `attacks` names the audit's attacks to run; `[]` runs none.
    """
    x = check_images(model, x, bounds)
    budget = Budget.of(eps, None, bounds=bounds, x=x)
    defender = Defender(model, x, "bias" if is_just(BiasClassifier, model) else head)
    verifier, y = Verifier(defender.model, x, defender.head), check_labels(y, x, defender.classes)
    chosen = audit_attacks(_ATTACKS if attacks is None else attacks)
    if attacks is None:
        chosen = suitable(defender, budget, chosen, with_surrogate=False)
        chosen = {
            name: a for name, a in chosen.items() if a.sees_logits or not defender.is_saturated
        }
    (attacked,) = attack_images(
        defender, x, y, [budget], chosen, seed=seed, verifier=verifier, skip_certified=True
    )
    by_intervals, broken = attacked.certified, ~attacked.robust
    assert by_intervals is not None
    certified = by_intervals.clone()
    still_open = (~(certified | broken)).nonzero().squeeze(1).tolist() if linear_bounds else []
    with working("linear bounds", len(still_open)) as advance:
        for row in still_open:
            one = slice(row, row + 1)
            certified[row] = verifier.by_linear_bounds(x[one], y[one], budget.of_rows(one))
            advance()
    return Certificate(certified, broken, attacked.adversarial, attacked.correct, by_intervals)
