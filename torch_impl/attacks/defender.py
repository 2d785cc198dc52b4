"""The classifier under attack, and its answers to each kind of attacker."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from theorems.errors import InputError, InternalError, unknown_name
from torch_impl.attacks.protocol import Images, Proposal, Sight
from torch_impl.decomposition import BiasClassifier, Masked
from torch_impl.devices import full_precision
from torch_impl.forward import evaluating, tuned_streams
from torch_impl.streams import Streams, differentiating, gradient_of, jacobian_of

HEADS = ("bias", "output")
_PLAIN_BLOCK = 128


class Answer(NamedTuple):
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
        self.block = self._streams.block if self._streams else _PLAIN_BLOCK

    def tuned(self, x: Tensor) -> Tensor:
        if self._streams:
            return self._streams.output(x)
        return torch.cat([self.plain(part) for part in x.split(self.block)])

    def plain(self, x: Tensor) -> Tensor:
        with evaluating(self._model):
            return self._model(x.clone())  # it may write to its input


def is_just(wrapper: type[nn.Module], model: nn.Module) -> bool:
    """Whether `model` does what `wrapper` does, with no forward pass or hook of its own."""
    hooked = model._forward_hooks or model._forward_pre_hooks
    return type(model).forward is wrapper.forward and not hooked


class Defender:
    """`model` for inputs like `x`, classifying with its bias part or with its output.

    A mask changes what the paper's attacker sees, and never the bias part. It is added in float64,
    so that rounding does not hide F any better than the mask does.
    """

    def __init__(
        self,
        model: nn.Module,
        x: Tensor,
        head: str,
        mask: Tensor | None = None,
        surrogate: nn.Module | None = None,
    ) -> None:
        if head not in HEADS:
            raise unknown_name("head", head, HEADS)
        if head == "output" and mask is not None:
            raise InputError("a mask would change F's own labels; it only serves head='bias'")
        while head == "bias" and (is_just(Masked, model) or is_just(BiasClassifier, model)):
            if isinstance(model, Masked):
                mask = model.mask if mask is None else mask + model.mask
            model = model.get_submodule("model")
        self.head, self._like = head, x.new_zeros(1, *x.shape[1:])
        self._streams = Streams(model, x) if head == "bias" else None
        self._network = _Network(model, x, self._streams)
        self.surrogate: _Network | None = None
        if surrogate is not None:
            self.use(surrogate)
        scores = self.scores(self._like)
        if scores.ndim != 2 or scores.shape[1] < 2:
            raise InputError(
                f"a classifier returns 2 or more logits, not {tuple(scores.shape[1:])}"
            )
        self.classes = scores.shape[1]
        if self._streams and not scores.any():
            self._streams.warn_if_biasless()
        wanted = (self.classes, self._like.numel())
        if mask is not None and not (mask.shape == wanted and mask.isfinite().all()):
            raise InputError(
                f"the mask must be finite and of shape {wanted}, not {tuple(mask.shape)}"
            )
        self.mask = None if mask is None else mask.detach().to(x.device, torch.float64)

    def use(self, surrogate: nn.Module) -> None:
        self.surrogate = _Network(surrogate, self._like)

    @torch.no_grad()
    def scores(self, x: Tensor) -> Tensor:
        """As a user would compute them: for the output, by the module itself."""
        if self._streams:
            return self._streams.bias(x)
        with full_precision(x.device):
            return torch.cat([self._network.plain(part) for part in x.split(self._network.block)])

    def answer(self, sight: Sight, proposal: Proposal, images: Images, masked: bool) -> Answer:
        """For `proposal`, whose point is within the budget."""
        if proposal.weigh and sight in (Sight.NOTHING, Sight.VALUES):
            raise InternalError(f"an attack that sees {sight.value} asked for a gradient")
        if proposal.softness and sight is not Sight.WEIGHTS:
            raise InternalError(f"an attack that sees {sight.value} asked for smoothed gates")
        mask = self.mask if masked and sight is Sight.GRADIENTS else None
        size, answers = self._network.block, []
        for start in range(0, len(proposal.point), size):
            rows = slice(start, start + size)
            with differentiating(proposal.point[rows]) as x, full_precision(x.device):
                with torch.set_grad_enabled(proposal.weigh is not None):
                    verdict, bare = self._look(sight, x, proposal.softness)
                seen, gradient = bare, None
                if bare is not None and mask is not None:
                    seen = bare.detach() + x.detach().flatten(1).double() @ mask.T
                if proposal.weigh and bare is not None and seen is not None:
                    weights = proposal.weigh(seen.detach(), images.rows(rows))
                    gradient = gradient_of(bare, x, weights.to(bare.dtype))
                    if mask is not None:
                        gradient = gradient + (weights @ mask).view(x.shape)
            answers.append((verdict, seen, gradient))
        joined = (
            None if c[0] is None else torch.cat(c).detach() for c in zip(*answers, strict=True)
        )
        return Answer(*joined)  # type: ignore[arg-type]

    def reply(self, sight: Sight, points: Tensor, masked: bool) -> Tensor:
        """To a `Query`."""
        if sight is Sight.VALUES:
            with full_precision(points.device):
                return self.scores(points) if self._streams else self._network.tuned(points)
        if sight is not Sight.GRADIENTS:
            raise InternalError(f"an attack that sees {sight.value} asked for other points")
        mean = jacobian_of(self._network.tuned, points).double().mean(0)
        return mean + self.mask if masked and self.mask is not None else mean

    def _look(self, sight: Sight, x: Tensor, softness: float) -> tuple[Tensor, Tensor | None]:
        """The classifier's scores, and those that the attacker sees, before any mask."""
        source = x.detach() if sight is Sight.SURROGATE else x
        if self._streams:
            output, verdict = self._streams.parts(source, softness=softness)
        else:
            output = verdict = self._network.tuned(source)
        if sight is Sight.SURROGATE:
            if self.surrogate is None:
                raise InputError("the transfer attack needs a surrogate; see train_surrogate")
            return verdict, self.surrogate.tuned(x)
        return verdict, {Sight.NOTHING: None, Sight.GRADIENTS: output}.get(sight, verdict)
