"""Runs a module once on a small batch, and records every ATen operation on a tape.

This is cheap enough to repeat at every call, which is how any change to a model is noticed: its
mode, an attribute, a layer or a tensor that was replaced. Writes in place become new values, and
whatever would alter the model or draw a random number is refused before it runs.
"""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from types import FrameType
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

from theorems.errors import InputError, RelubiasError, UnsupportedModelError, is_out_of_memory
from torch_impl.graph import tape
from torch_impl.graph.operations import compares, spellings_of
from torch_impl.graph.randomness import RandomnessWatcher, profiled_by
from torch_impl.graph.selections import Selections
from torch_impl.graph.tape import Call, Ref, Tape, mapped, refs_in, refusal
from torch_impl.modules.logits import logits_in
from torch_impl.runtime.precision import full_precision

aten = torch.ops.aten

_RESHAPES, _BATCH_NORMS = spellings_of("reshape"), spellings_of("batch_norm")
_FILLS = {"empty": 0, "zeros": 0, "ones": 1}
_FILLS |= {form.format(k): v for k, v in _FILLS.items() for form in ("{}_like", "new_{}")}
_ESCAPES = {"numpy", "tolist", "__array__", "__dlpack__", "data_ptr", "untyped_storage"}
_DETACHING = {"detach", "detach_", "__get__"}  # the last is `.data`
# Of the functions that give no tensor, those whose answer is the same for a batch of any size.
_SIZELESS = {"dim", "ndim", "dtype", "device", "layout", "requires_grad", "__setitem__"}
_SIZELESS |= {"is_cuda", "is_cpu", "is_meta", "is_nested", "is_floating_point", "is_complex"}
_READS_DATA = "reads values that depend on the input into Python, as a branch on the data does"
_DATA_SHAPED = "gives a result whose shape depends on the data"
_NORMS: dict[float, Any] = {1: torch.sum, torch.inf: torch.amax, -torch.inf: torch.amin}
_ACTIVE = threading.local()


def is_tracing() -> bool:
    return getattr(_ACTIVE, "tracing", False)


def trace(model: nn.Module, probe: Tensor, locate: bool = False) -> tuple[Tape, Tensor]:
    """The tape of `model` on `probe`, and its output. `locate` fills in the tape's places."""
    for _ in range(2):  # a first call may import something, or set itself up, at random
        randomness = RandomnessWatcher(model)
        found = _trace(model, probe, locate, randomness)
        if not randomness.drew:
            return found
    raise UnsupportedModelError(
        "the model has no bias part: it draws random numbers from Python or NumPy, so its output "
        "may change from call to call; leave that out in eval mode"
    )


def _trace(
    model: nn.Module, probe: Tensor, locate: bool, randomness: RandomnessWatcher
) -> tuple[Tape, Tensor]:
    recorder = _Recorder(model, locate)
    watcher = _FunctionWatcher(recorder)
    with _undisturbed(model, probe.device):
        x = probe.clone()
        recorder.begin(x)
        try:
            with running_on(probe), watcher, recorder, randomness.watching():
                returned = model(x)
        except RelubiasError:
            if not recorder.refused:
                raise
    if recorder.refused:  # which the model may have caught, or turned into another error
        raise recorder.refused
    watcher.selections.require_none_in(output := logits_in(returned))
    if output.shape[:1] != probe.shape[:1] and len(probe) > 1:  # one row may be squeezed
        raise UnsupportedModelError(
            f"the model must return a row of logits for each input, and for {len(probe)} inputs "
            f"it returned shape {tuple(output.shape)}"
        )
    recorder.add(Call(aten.alias.default, (recorder.ref(output),)), output.shape)
    return recorder.tape, output


@contextmanager
def running_on(probe: Tensor) -> Iterator[None]:
    """Around a call of the user's model, so that its failure says what it was given."""
    try:
        yield
    except Exception as cause:
        if isinstance(cause, RelubiasError) or is_out_of_memory(cause):
            raise
        raise InputError(
            f"the model does not run on a batch of shape {tuple(probe.shape)} and type "
            f"{probe.dtype} on {probe.device}: {type(cause).__name__}: {cause}"
        ) from cause


@contextmanager
def _undisturbed(model: nn.Module, device: torch.device) -> Iterator[None]:
    """The same operations are seen in any grad mode, and a buffer that is rebound comes back."""
    buffers = [(m._buffers, dict(m._buffers.items())) for m in model.modules() if len(m._buffers)]
    unoptimised = torch.jit.optimized_execution(False)  # or TorchScript changes as it warms up
    _ACTIVE.tracing = True
    try:
        with torch.inference_mode(False), torch.no_grad(), full_precision(device), unoptimised:
            yield
    finally:
        _ACTIVE.tracing = False
        for live, before in buffers:
            for name, tensor in before.items():
                live[name] = tensor


@dataclass
class _Value:
    """A tensor's place on the tape. A view is taken again once its `base` has been written to."""

    tensor: Tensor
    ref: Ref
    base: "_Value | None" = None
    views: tuple[Call, ...] = ()
    taken_from: Ref | None = None


class _Recorder(TorchDispatchMode):
    def __init__(self, model: nn.Module, locate: bool) -> None:
        super().__init__()
        self.tape = Tape([], [], [], [])
        self.function = ""
        self.refused: UnsupportedModelError | None = None
        self._model, self._locate = model, locate
        self._values: dict[int, _Value] = {}
        self._from_input = {0}

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # or the first trace would import the compiler, which takes seconds

    def begin(self, x: Tensor) -> None:
        self._values[id(x)] = _Value(x, self.add(Call(tape.network_input), x.shape))

    def add(self, call: Call, shape: tuple[int, ...]) -> Ref:
        index = len(self.tape.calls)
        self.tape.calls.append(call)
        self.tape.shapes.append(tuple(shape))
        self.tape.places.append(self._place(call.name) if self._locate else "")
        if not self._from_input.isdisjoint(refs_in((call.args, call.kwargs))):
            self._from_input.add(index)
        return Ref(index)

    def ref(self, tensor: Any) -> Any:
        if not isinstance(tensor, Tensor):
            return tensor
        value = self._values.get(id(tensor))
        if value is None:
            call = Call(tape.leaf, (len(self.tape.leaves), tuple(tensor.shape), tensor.dtype))
            self.tape.leaves.append(tensor)
            value = self._values[id(tensor)] = _Value(tensor, self.add(call, tensor.shape))
        if value.base and value.taken_from != value.base.ref:
            value.ref, value.taken_from = self._viewed(value.base.ref, value), value.base.ref
        return value.ref

    def depends_on_input(self, tensor: Any) -> bool:
        return id(tensor) in self._values and self.ref(tensor).index in self._from_input

    def origin(self, tensor: Tensor) -> Call | None:
        """The call that gave a tensor its values, if they depend on the input."""
        return self.tape.calls[self.ref(tensor).index] if self.depends_on_input(tensor) else None

    def refuse(self, name: str, reason: str) -> UnsupportedModelError:
        self.refused = self.refused or refusal(self._place(name), reason)
        return self.refused

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if _is_composite(op):
            with self:  # only where autograd has not taken it apart already
                return op.decompose(*args, **kwargs)
        if op.__name__.startswith("rrelu_with_noise") and not any(args[4:5]):
            low, high = args[2] if args[2:] else 1 / 8, args[3] if args[3:] else 1 / 3
            with self:
                return nn.functional.leaky_relu(
                    args[0], (low + high) / 2, op._schema.name[-1] == "_"
                )
        if op is aten.linalg_vector_norm.default and args[1:] and args[1] in _NORMS and not kwargs:
            dims = (args[2] if args[2:] else None) or [*range(args[0].ndim)]
            with self:
                return _NORMS[args[1]](args[0].abs(), dims, any(args[3:]))
        call = Call(op, mapped(args, self.ref), mapped(tuple(kwargs.items()), self.ref))
        written = self._written_by(op, args, kwargs)
        self._screen(call, args, written)
        if call.name == "lift_fresh":  # a literal, which the model is free to write to
            op = aten.clone.default
            call = call._replace(op=op)
        if call.name == "detach" and self.function not in _DETACHING:  # as factories do inside
            call = call._replace(op=aten.alias.default)
        result = op(*args, **kwargs)
        if written:
            self._record_write(call, args, written[0])
        elif call.name in _BATCH_NORMS:
            self._record(Call(tape.batch_norm, call.args[:5] + call.args[6:8]), result[0], None)
        elif call.name == "_native_batch_norm_legit_no_training":  # from torch.export
            self._record(Call(tape.batch_norm, call.args), result[0], None)
        elif isinstance(result, Tensor):
            self._record(_portable(call, result), result, args[0] if op.is_view else None)
        elif isinstance(result, tuple | list):
            for part, tensor in enumerate(result):
                self._record(call._replace(part=part), tensor, args[0] if op.is_view else None)
        return result

    @staticmethod
    def _written_by(op: Any, args: Any, kwargs: Any) -> list[Tensor]:
        if not op._schema.is_mutable:
            return []
        given = dict(zip((a.name for a in op._schema.arguments), args, strict=False)) | kwargs
        marked = (a.name for a in op._schema.arguments if a.alias_info and a.alias_info.is_write)
        return [given[name] for name in marked if isinstance(given.get(name), Tensor)]

    def _screen(self, call: Call, args: Any, written: list[Tensor]) -> None:
        name, tags = call.name, call.op.tags
        if torch.Tag.nondeterministic_seeded in tags:
            raise self.refuse(name, "draws random numbers; is the model in eval mode?")
        if name in _BATCH_NORMS and args[5]:
            raise self.refuse(
                name,
                "normalises by statistics of its input; a batch norm needs eval mode and running "
                "statistics",
            )
        for value in (self._values[id(tensor)] for tensor in written):
            if self.tape.calls[(value.base or value).ref.index].op is tape.leaf:
                raise self.refuse(
                    name, "changes the model's state, as training mode does; call model.eval()"
                )
        if torch.Tag.data_dependent_output in tags:
            self.require_readable(name, args, _READS_DATA)
        if torch.Tag.dynamic_output_shape in tags:
            masks = (
                [t for t in args[1] if t is not None and t.dtype == torch.bool]
                if name == "index"
                else args
            )
            self.require_readable(name, masks, _DATA_SHAPED)

    def require_readable(self, name: str, tensors: Any, reason: str) -> None:
        if any(map(self.depends_on_input, tensors)):
            raise self.refuse(name, reason)
        if len(tensors) and torch.compiler.is_exporting():
            raise self.refuse(name, "reads a tensor's values, which an export does not have")

    def _record(self, call: Call, result: Any, viewed: Tensor | None) -> None:
        if not isinstance(result, Tensor):
            return
        value = _Value(result, self.add(call, result.shape))
        if viewed is not None:
            source = self._values[id(viewed)]
            value.base, value.views = source.base or source, (*source.views, call)
            value.taken_from = value.base.ref
        self._values[id(result)] = value

    def _record_write(self, call: Call, args: Any, tensor: Tensor) -> None:
        if torch.Tag.inplace_view in call.op.tags:
            as_view = getattr(getattr(aten, call.name, None), call.op._overloadname, call.op)
            self._record(_portable(call._replace(op=as_view), tensor), tensor, tensor)
            return
        value = self._values[id(tensor)]
        value.ref = self.add(call, tensor.shape)
        operands = (given.dtype for given in args if isinstance(given, Tensor))
        if compares(call.name) or any(dtype != tensor.dtype for dtype in operands):
            cast = Call(aten._to_copy.default, (value.ref,), (("dtype", tensor.dtype),))
            value.ref = self.add(cast, tensor.shape)  # a write keeps its target's type
        if base := value.base:
            shape = self.tape.shapes[base.ref.index]
            start = self.add(Call(tape.positions, (shape, tensor.device)), shape)
            write = Call(tape.overwritten, (base.ref, self._viewed(start, value), value.ref))
            value.taken_from = base.ref = self.add(write, shape)

    def _viewed(self, start: Ref, value: _Value) -> Ref:
        for view in value.views:
            last = view is value.views[-1]
            call = view._replace(args=(start, *view.args[1:]))
            start = self.add(call, value.tensor.shape if last else ())
        return start

    def _place(self, operation: str) -> str:
        """The innermost module of the model that is running, and the function that it called."""
        frame: FrameType | None = sys._getframe()
        names = {id(module): name for name, module in self._model.named_modules(prefix="model")}
        module = self._model
        while frame and frame.f_code is not _trace.__code__:
            if frame.f_code.co_name == "forward" and id(frame.f_locals.get("self")) in names:
                module = frame.f_locals["self"]
                break
            frame = frame.f_back
        function = operation if self.function in ("", "__get__") else self.function.strip("_")
        return f"{names[id(module)]} ({type(module).__name__}) uses {function}"


@cache
def _is_composite(op: Any) -> bool:
    return torch._C._dispatch_has_kernel_for_dispatch_key(op.name(), "CompositeImplicitAutograd")


def _portable(call: Call, result: Tensor) -> Call:
    """The same call in a form that does not depend on strides, or on tensors lent for a shape."""
    shape, name = tuple(result.shape), call.name
    restrides = name == "as_strided" and len(shape) == 4 and shape[2:] == (1, 1)  # global pooling
    if restrides or (name in _RESHAPES and call.op._overloadname != "dtype"):
        return Call(aten.reshape.default, (call.args[0], shape))
    if name in _FILLS or name in ("full_like", "new_full"):
        options = (("dtype", result.dtype), ("device", result.device))
        return Call(aten.full.default, (shape, _FILLS.get(name, call.args[-1])), options)
    return call


class _FunctionWatcher(TorchFunctionMode):
    """Sees the names that users write, and the ways out of torch that the dispatcher does not."""

    def __init__(self, recorder: _Recorder) -> None:
        super().__init__()
        self._recorder = recorder
        self.selections = Selections(recorder.origin, self._misused_selection)

    def _misused_selection(self) -> UnsupportedModelError:
        self._recorder.function = "__getitem__"
        return self._recorder.refuse("index", _DATA_SHAPED)

    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        result = None
        try:
            with profiled_by(None):  # which would only slow torch and the recorder down
                result = self._call(function, args, kwargs)
            return result
        finally:  # a failure tells as much as an answer does
            if not isinstance(result, Tensor) and _may_tell_the_size(function, args):
                self._recorder.tape.reads_sizes = True

    def _call(self, function: Any, args: Any, kwargs: Any) -> Any:
        name = self._recorder.function = getattr(function, "__name__", "")
        if name in _ESCAPES:
            self._recorder.require_readable(name, args[:1], _READS_DATA)
        if name == "__set__" and function.__self__.__name__ == "data":
            self._recorder.function = "data"
            raise self._recorder.refuse(name, "replaces a tensor's values by assigning to .data")
        return self.selections.call(function, name, args, kwargs or {})


def _may_tell_the_size(function: Any, args: Any) -> bool:
    name = getattr(function, "__name__", "")
    name = function.__self__.__name__ if name == "__get__" else name
    if name in _SIZELESS or (args and isinstance(args[0], nn.Parameter)):
        return False
    caller: Any = sys._getframe(2)
    while caller.f_globals.get("__name__") in ("torch._tensor", "torch.overrides"):
        caller = caller.f_back
    return not caller.f_globals.get("__name__", "").startswith("torch_impl.")
