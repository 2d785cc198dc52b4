"""A sweep, for a terminal."""

import textwrap

from rich.text import Text

from constructions.constants import Certainty
from montecarlo.intervals import Rate
from montecarlo.sweeps.sweep import Bound, Conditions, Row, Sweep
from relubias.commands import terminal
from relubias.commands.terminal import say
from relubias.rates import sweep_tables
from relubias.rates.advice import advice, advice_on_each_bound
from relubias.text.wording import attack_name, rate_text, rounded_up
from theorems.evidence import Status


def print_sweep(sweep: Sweep, all_bounds: bool) -> None:
    laws = " and ".join(f"{law}(λ)" for law in sweep.laws)
    say(f"Masks from {laws}; {_attack(sweep.conditions)}.")
    _print_network(sweep.conditions)
    say(f"Chance rate C = {rate_text(sweep.chance)}{_remarks(sweep.chance, sweep.precision)}")
    if all_bounds:
        for row in sweep.rows:
            _print_row(sweep, row)
        lines = advice_on_each_bound(sweep)
    else:
        say(f"\n{sweep_tables.table(sweep, 'plain')}")
        remarks = (_remarks(row.attack_rate, sweep.precision) for row in sweep.rows)
        lines = [f"The rates were sampled{remark}." for remark in remarks if remark][-1:]
        lines += [*sweep_tables.violations(sweep), *advice(sweep)]
    say()
    for line in lines:
        _say_wrapped(line)
    clipped = "every step is clipped to [0, 1]" if sweep.conditions.clip else "nothing is clipped"
    closing = [
        f"Intervals hold together at {sweep.confidence:.0%}.",
        f"Success means that the bias part's label changed, and {clipped}.",
    ]
    if sweep.conditions.norm == "l2":
        closing.append("Chance is a uniform point of the sphere.")
    closing.append(
        "The direction's signs are tested at the first point."
        if all_bounds
        else "--all-bounds shows every bound."
    )
    _say_wrapped(" ".join(closing))


def _say_wrapped(text: str) -> None:
    say(textwrap.fill(text, min(terminal.console().width, 100), break_on_hyphens=False))


def _attack(of: Conditions) -> str:
    text = attack_name(of.attack)
    if of.attack == "multistep" or of.steps > 1:
        text += f", k = {of.steps}"
    if of.queries != of.steps or of.fresh_masks:
        masks = "a fresh mask for each" if of.fresh_masks else "one mask for all"
        text += f", q = {of.queries} queries, with {masks}"
    return text + ("" if of.step_size is None else f", in steps of {of.step_size:g}")


def _print_network(of: Conditions) -> None:
    gradient = of.largest_gradient
    seen = "" if gradient.sampled is None else f"; the largest sampled is {gradient.sampled:.4g}"
    norm = " in l2" if of.norm == "l2" else ""
    points = f"{of.points:,} points" if of.points > 1 else "1 point"
    _say_wrapped(
        f"n = {of.n}, m = {of.m}, ρ = {of.rho:g}{norm}, {points}. G1 = {gradient.G1:.4g}, "
        f"G2 = {gradient.G2:.4g}, G = {gradient.value:.4g} ({gradient.kind}{seen})."
    )
    if gradient.kind is Certainty.SAMPLED:
        say("No bound could use more of G, or intervals have no rule for the model.")
        say("The attack may meet a larger gradient than any sampled, so no hypothesis on G is met.")


def _print_row(sweep: Sweep, row: Row) -> None:
    sampled, ratio = row.attack_rate, row.ratio.estimate
    budget = f", q = {row.queries}" if len(sweep.budgets) > 1 else ""
    say(f"\nλ = {row.lam:g}{budget}" + (f", under {row.law}" if len(sweep.laws) > 1 else ""))
    say(
        f"  attack rate  {rate_text(sampled)}, from {sampled.trials:,} trials over "
        f"{sampled.draws:,} draws{_remarks(sampled, sweep.precision)}"
    )
    if row.exact_rate:
        say(f"  exactly      {rate_text(row.exact_rate)}")
    zero = "C is 0" if sweep.chance.high == 0 else "no random move changed the label"
    say(f"  blind rate   {rate_text(row.blind)}")
    say(f"  ratio to C   {f'undefined, since {zero}' if ratio is None else f'{ratio:.4g}'}")
    if row.uniformity and row.uniformity.p_value < 1 - sweep.confidence:
        say(f"  direction    not uniform: {row.uniformity.strongest}")
    else:
        say("  direction    no departure from uniform found")
    if row.comparisons:
        least = {each.claim: each.lam for each in sweep.least_lambda if each.law == row.law}
        cells = (_bound_cells(bound, least.get(bound.claim)) for bound in row.comparisons)
        terminal.print_table(("  Claim", "Bound", "Status", ""), cells)


def _remarks(rate: Rate, precision: float | None) -> str:
    remarks = ", by importance sampling" if rate.method == "importance" else ""
    if rate.unsampled:
        part = float(rounded_up(rate.unsampled))
        remarks += f"; a part of at most {part:g} is in the upper end only"
    if precision and rate.high - rate.low > precision:
        remarks += "; --trials ran out before --precision was reached"
    return remarks


def _bound_cells(bound: Bound, least: float | None) -> tuple[str, str, Text, str]:
    failed, value = bound.failed_hypothesis, ""
    remarks = ["a refuted claim"] if bound.refuted else []
    if failed:
        remarks.append(f"needs: {failed}")
    if least and bound.status in (Status.VACUOUS, Status.INAPPLICABLE):
        remarks.append(f"below 1 from λ = {float(rounded_up(least)):g}")
    remarks += [f"violated too: {c.clause}" for c in bound.clauses if c.status is Status.VIOLATED]
    if bound.attack_rate and not failed:
        remarks.append(
            f"points left out for |x|∞ ≠ 1: {bound.points_left_out}; "
            f"the rate on the rest is {rate_text(bound.attack_rate)}"
        )
    if not failed and bound.value is not None and bound.low is not None:
        straddles = bound.low < 1 <= bound.value  # or a bound above 1 would seem to hold
        value = f"[{bound.low:.3g}, {bound.high:.3g}]" if straddles else f"{bound.value:.4g}"
    return f"  {bound.claim}", value, terminal.styled(bound.status), "; ".join(remarks)
