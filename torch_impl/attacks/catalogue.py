"""Every attack by name, with what its attacker may see."""

from functools import partial

from torch_impl.attacks import adaptive, baselines, climbing, square
from torch_impl.attacks.protocol import Attack, Sight

_LINF, _L0, _BOTH = ("linf",), ("l0",), ("linf", "l0")
_BIAS = ("bias",)

ATTACKS = {
    # The paper's.
    "noise": Attack(Sight.NOTHING, _BOTH, baselines.noise),
    "corner": Attack(Sight.NOTHING, _LINF, baselines.corner),
    "fgsm": Attack(Sight.GRADIENTS, _LINF, climbing.fgsm),
    "direct": Attack(Sight.GRADIENTS, _LINF, climbing.direct),
    "multistep": Attack(Sight.GRADIENTS, _LINF, climbing.multistep),
    "pgd": Attack(Sight.GRADIENTS, _LINF, climbing.pgd),
    "jsma": Attack(Sight.GRADIENTS, _L0, climbing.pgd),
    "original-model": Attack(Sight.GRADIENTS, _LINF, climbing.original_model, _BIAS),
    "correlation": Attack(Sight.GRADIENTS, _BOTH, climbing.correlation, _BIAS),
    "transfer": Attack(Sight.SURROGATE, _BOTH, climbing.pgd),
    # Those that it did not try.
    "unmasking-once": Attack(Sight.GRADIENTS, _BOTH, partial(climbing.unmasking, 1), _BIAS),
    "unmasking": Attack(Sight.GRADIENTS, _BOTH, partial(climbing.unmasking, 32), _BIAS),
    "adaptive": Attack(Sight.GRADIENTS, _LINF, adaptive.adaptive, ("output",)),
    "targeted": Attack(Sight.GRADIENTS, _LINF, adaptive.targeted, ("output",)),
    "smoothed": Attack(Sight.WEIGHTS, _BOTH, adaptive.smoothed, _BIAS),
    "smoothed-targeted": Attack(Sight.WEIGHTS, _LINF, adaptive.smoothed_targeted, _BIAS),
    "dimmed": Attack(Sight.GRADIENTS, _LINF, partial(adaptive.dimmed, 0.0)),
    "smoothed-dimmed": Attack(Sight.WEIGHTS, _LINF, partial(adaptive.dimmed, 0.3), _BIAS),
    "square": Attack(Sight.VALUES, _LINF, square.square),
}
