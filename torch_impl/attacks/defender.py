"""The classifier under attack, and its answers to each kind of attacker."""

from dataclasses import replace
from functools import cached_property
from itertools import repeat
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from theorems.errors import InputError, InternalError, unknown_name
from torch_impl.attacks.budgets import Budget
from torch_impl.attacks.masking import Answers, MaskLaw, mask_of, observe
from torch_impl.attacks.protocol import HEADS, Access, Attack, Images, Proposal
from torch_impl.bias.decomposition import BiasClassifier, Masked
from torch_impl.bias.saturation import Saturated
from torch_impl.bias.streams import Streams, differentiating
from torch_impl.graph.batch_sizes import require_rows_agree
from torch_impl.modules.classifiers import as_classifier
from torch_impl.modules.forward import is_just, tuned_streams
from torch_impl.modules.modes import evaluating
from torch_impl.runtime.precision import full_precision

_PLAIN_BLOCK = 128
_WITHOUT_WEIGHTS = (Access.VALUES, Access.GRADIENTS)


class Observation(NamedTuple):
    """`verdict` holds the classifier's scores, for the referee. The rest is for the attacker."""

    verdict: Tensor
    scores: Tensor | None = None
    gradient: Tensor | None = None


class _Network:
    """Any differentiable module, in eval mode, through its tuned graph if it has one."""

    def __init__(self, model: nn.Module, x: Tensor, streams: Streams | None = None) -> None:
        self._model = model
        with evaluating(model):
            self._streams = streams or tuned_streams(model, x)
        if not (self._streams or is_just(BiasClassifier, model)):  # which checks its own batches
            with torch.no_grad(), full_precision(x.device):
                require_rows_agree(model, self.plain, x)
        self.block = self._streams.block if self._streams else _PLAIN_BLOCK

    def tuned(self, x: Tensor) -> Tensor:
        if self._streams:
            return self._streams.output(x)
        return torch.cat([self.plain(part) for part in x.split(self.block)])

    def plain(self, x: Tensor) -> Tensor:
        with evaluating(self._model):
            return self._model(x.clone())  # it may write to its input


class Defender:
    """`model` for inputs like `x`, classifying with its bias part or with its output.

    A mask changes what the paper's attacker sees, and never the bias part. From a law,
    one is drawn with `seed`.
    """

    def __init__(
        self,
        model: nn.Module,
        x: Tensor,
        head: str,
        mask: Tensor | MaskLaw | None = None,
        surrogate: nn.Module | None = None,
        seed: int = 0,
    ) -> None:
        if head not in HEADS:
            raise unknown_name("head", head, HEADS)
        if head == "output" and mask is not None:
            raise InputError("a mask would change F's own labels; it only serves head='bias'")
        masks = [] if mask is None else [mask]
        while head == "bias" and (is_just(Masked, model) or is_just(BiasClassifier, model)):
            if isinstance(model, Masked):
                masks.append(pad(model.mask, (0, 0, 1, 0)) if len(model.mask) == 1 else model.mask)
            model = model.get_submodule("model")
        model = as_classifier(model, x)
        self.model, self.head, self._like = model, head, x.new_zeros(1, *x.shape[1:])
        self.is_saturated = is_just(Saturated, model)
        with evaluating(model):
            self._streams = Streams(model, x) if head == "bias" else None
        self._network = _Network(model, x, self._streams)
        self.surrogate: _Network | None = None
        if surrogate is not None:
            self.use(surrogate)
        scores = self.scores(self._like)
        self.classes = scores.shape[1]
        if self._streams and not scores.any():
            self._streams.warn_if_biasless()
        drawn = [mask_of(given, self.classes, self._like, seed) for given in masks]
        self._masks = torch.stack(drawn).sum(0, keepdim=True) if drawn else None

    @property
    def has_mask(self) -> bool:
        return self._masks is not None

    @cached_property
    def _under_head(self) -> "Defender":
        return Defender(self.model.get_submodule("model"), self._like, "output")

    def use(self, surrogate: nn.Module) -> None:
        self.surrogate = _Network(as_classifier(surrogate, self._like), self._like)

    def refusal(self, attack: Attack, budget: Budget) -> str:
        """Why the attack cannot be run here, if it cannot."""
        if budget.norm not in attack.norms:
            if budget.norm == "l2" and "linf" in attack.norms:
                return "has no form in the l2 norm"
            other = "eps" if budget.norm == "l0" else "pixels"
            return f"takes {other} (--{other}) as its budget"
        if self.head not in attack.heads:
            return f"has no meaning for head={self.head!r}"
        if attack.sees_logits and not (self.is_saturated and attack.access in _WITHOUT_WEIGHTS):
            return "needs a saturated head, and an attack on a network's output"
        return "needs a mask" if attack.masked and not self.has_mask else ""

    @torch.no_grad()
    def scores(self, x: Tensor) -> Tensor:
        """As a user would compute them: for the output, by the module itself."""
        if self._streams:
            return self._streams.bias(x)
        with full_precision(x.device):
            return torch.cat([self._network.plain(part) for part in x.split(self._network.block)])

    def answer(self, attack: Attack, proposal: Proposal, images: Images) -> Observation:
        """For `proposal`, whose point is within the budget."""
        if attack.sees_logits:  # the referee confirms each success on the whole classifier
            return self._under_head.answer(replace(attack, sees_logits=False), proposal, images)
        access = attack.access
        if proposal.weigh and access in (Access.NOTHING, Access.VALUES):
            raise InternalError(f"an attack that sees {access.value} asked for a gradient")
        if proposal.softness and access is not Access.WEIGHTS:
            raise InternalError(f"an attack that sees {access.value} asked for smoothed gates")
        masks = self._masks if attack.masked and access is Access.GRADIENTS else None
        size, answers = self._network.block, []
        for start in range(0, len(proposal.point), size):
            rows = slice(start, start + size)
            with differentiating(proposal.point[rows]) as x, full_precision(x.device):
                with torch.set_grad_enabled(proposal.weigh is not None):
                    verdict, bare = self._look(access, x, proposal.softness)
                seen, gradient = None, None
                if bare is not None:
                    seen, gradient = observe(bare, x, masks, proposal.weigh, images.rows(rows))
            answers.append((verdict, seen, gradient))
        joined = (
            None if c[0] is None else torch.cat(c).detach() for c in zip(*answers, strict=True)
        )
        return Observation(*joined)  # type: ignore[arg-type]

    def reply(self, attack: Attack, points: Tensor) -> Tensor | tuple[Tensor, Tensor]:
        """To a `Query`."""
        if attack.sees_logits:
            return self._under_head.reply(replace(attack, sees_logits=False), points)
        access = attack.access
        if access is Access.VALUES:
            with full_precision(points.device):
                return self.scores(points) if self._streams else self._network.tuned(points)
        if access is not Access.GRADIENTS:
            raise InternalError(f"an attack that sees {access.value} asked for other points")
        with full_precision(points.device):
            masks = repeat(self._masks) if self._masks is not None and attack.masked else ()
            return Answers(self._network.tuned, points).under(masks)

    def _look(self, access: Access, x: Tensor, softness: float) -> tuple[Tensor, Tensor | None]:
        """The classifier's scores, and those that the attacker sees, before any mask."""
        source = x.detach() if access is Access.SURROGATE else x
        if self._streams:
            output, verdict = self._streams.parts(source, softness=softness)
        else:
            output = verdict = self._network.tuned(source)
        if access is Access.SURROGATE:
            if self.surrogate is None:
                raise InputError("the transfer attack needs a surrogate; see train_surrogate")
            return verdict, self.surrogate.tuned(x)
        return verdict, {Access.NOTHING: None, Access.GRADIENTS: output}.get(access, verdict)
