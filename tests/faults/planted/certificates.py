"""Faults in the bounds behind certificates: at least one for each rule."""

from functools import partial

from tests.faults.running import Fault

_TESTS = "tests/torch_impl/certification/"
_RULES, _EXACT = f"{_TESTS}test_rules.py::", f"{_TESTS}test_exact_regions.py::"
_ESCAPES = _RULES + "test_no_value_bias_or_gradient_escapes[{}]"
_LINES = _RULES + "test_each_gates_lines_hold_where_they_are_tight[{}]"
_BETWEEN = _RULES + "test_a_gate_lies_between_its_lines_all_along_them[False-{}]"
_OPPOSED = _RULES + "test_the_gradient_is_largest_where_one_of_two_opposed_gates_is_off"


def _in(file, name, *edit_and_test, **more):
    return Fault(f"bounds: {name}", f"torch_impl/certification/{file}.py", *edit_and_test, **more)


steps, lowering, bounds = (partial(_in, file) for file in ("steps", "lowering", "bounds"))

FAULTS = [
    # Affine steps
    lowering(
        "filters keep their signs",
        "filters, bias = sizes[1:3]",
        "filters, bias = args[1], sizes[2]",
        _ESCAPES.format("convolution"),
    ),
    lowering(
        "a linear layer keeps its signs",
        "like(sizes[1:], aten.mm)",
        "like(args[1:], aten.mm)",
        _EXACT + "test_every_regions_bias_and_output_lie_within_the_bounds",
    ),
    lowering(
        "a matrix keeps its signs",
        "like(sizes), 0.0, self._shape",
        "like(args), 0.0, self._shape",
        _ESCAPES.format("matrix-first"),
    ),
    lowering(
        "a factor keeps its sign",
        "like(sizes), 0.0, 1",
        "like(args), 0.0, 1",
        _ESCAPES.format("normalise"),
    ),
    lowering(
        "batch norm keeps its sign",
        "radius * scale.abs()",
        "radius * scale",
        _ESCAPES.format("batch-norm"),
    ),
    lowering(
        "a sum has one term's radius",
        "sum(radii[1:], radii[0])",
        "radii[0]",
        _ESCAPES.format("residual"),
    ),
    lowering(
        "an average has no radius",
        "like(sizes), 0.0, max(args[1])",
        "like(args, lambda *a: 0 * node.rule(*a)), 0.0, max(args[1])",
        _ESCAPES.format("avg-pool"),
    ),
    lowering(
        "a sum is taken for a mean",
        "like(args), 0.0, math.prod(self._shape(args[0])) //",
        "like(args, aten.mean), 0.0, math.prod(self._shape(args[0])) //",
        _ESCAPES.format("sum"),
    ),
    steps(
        "a move takes one end for both",
        "self.map(*lows), self.map(*highs)",
        "self.map(*lows), self.map(*lows)",
        _ESCAPES.format("moves"),
    ),
    # Gates
    steps(
        "a clamp on the wrong side",
        "lower if self.below else upper",
        "upper",
        _ESCAPES.format("clamp-above"),
    ),
    steps(
        "a slope keeps its sign",
        "value.radius * slope.abs()",
        "value.radius * slope",
        _ESCAPES.format("prelu"),
    ),
    steps(
        "an undecided gate is on",
        "below.hull(above)",
        "above",
        _EXACT + "test_every_regions_bias_and_output_lie_within_the_bounds",
    ),
    steps(
        "an undecided gate is off",
        "below.hull(above)",
        "below",
        _EXACT + "test_a_certified_bias_part_wins_in_every_region_of_its_box",
    ),
    steps(
        "a gate at its kink is on",
        "z.low > self.level, below.hull",
        "z.low >= self.level, below.hull",
        _EXACT + "test_a_box_that_ends_on_a_kink_holds_the_unit_that_is_off_there",
    ),
    steps(
        "the surest rival always wins",
        "rivals.high < rivals.low.amax",
        "rivals.low < rivals.low.amax",
        _ESCAPES.format("max-pool"),
    ),
    steps(
        "padding can win", "t.where(~absent, -torch.inf)", "t", _ESCAPES.format("padded-max-pool")
    ),
    steps(
        "every rival gets the gradient",
        "gradient.where(alone, gradient.hull(zero))",
        "gradient",
        _OPPOSED,
    ),
    # Linear bounds
    steps(
        "a line misses the kink",
        "[z.low, self.level.clamp(z.low, z.high), z.high]",
        "[z.low, z.low]",
        _BETWEEN.format("relu"),
    ),
    steps(
        "a maximum is its leader",
        "Line(slope, intercept + error)",
        "Line(slope * 0 + 1, error)",
        _BETWEEN.format("max-pool"),
    ),
    bounds(
        "a negative weight takes the lower line",
        "_dot(negative, over.intercept)",
        "_dot(negative, under.intercept)",
        _LINES.format("leaky"),
    ),
    bounds(
        "a branch is lost on the way back",
        "pending[source] + part if source in pending else part",
        "part",
        _RULES + "test_bounds_close_in_on_a_point_off_the_kinks[residual]",
    ),
    # Rounding
    _in(
        "intervals",
        "float32 is exact",
        "growth + OWN_ERROR",
        "OWN_ERROR / 16",
        _RULES + "test_what_holds_only_in_real_numbers_is_not_certified",
        error="InternalError",
    ),
    _in(
        "intervals",
        "a sum rounds once",
        "terms + _SPARE_ROUNDINGS",
        "_SPARE_ROUNDINGS",
        _RULES + "test_a_sum_is_allowed_more_rounding_the_longer_it_is",
    ),
    steps(
        "nothing overflows",
        "radius > WIDEST",
        "radius < 0",
        _RULES + "test_what_overflows_in_float32_is_not_certified",
    ),
    bounds(
        "a goal is taken as met",
        "maximum(torch.cat(found, 1))",
        "clamp(min=least)",
        _EXACT + "test_a_pursued_goal_keeps_every_region_within_the_bounds",
    ),
    bounds(
        "optimised slopes keep the old intercepts",
        "weights, term = _along(weights, under, over)",
        "weights, term = _along(weights, under, over); term = term * (not tilts)",
        _LINES.format("hardtanh"),
    ),
    _in(
        "verifier",
        "one rival is enough",
        "ahead.sum(1) == ahead.shape[1] - 1",
        "ahead.any(1)",
        _EXACT + "test_a_certified_output_leads_throughout_its_box",
        error="InternalError",
    ),
    Fault(
        "an audit ignores a false certificate",
        "torch_impl/auditing.py",
        "require_consistent(certified, ~robust)",
        "pass",
        _TESTS + "test_certifying.py::test_an_image_both_certified_and_broken_is_an_internal_error",
    ),
]
