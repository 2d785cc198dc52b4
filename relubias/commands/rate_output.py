"""The document of `relubias rate`, for a terminal."""

from typing import Any

from relubias.commands import terminal
from relubias.commands.terminal import say
from relubias.describing import ATTACK_NAMES, advice, rate_text, rounded_up


def print_rates(document: dict[str, Any]) -> None:
    attack, gradient = document["attack"], document["largest_gradient"]
    steps = f", k = {document['steps']}" if attack == "multistep" or document["steps"] > 1 else ""
    if (queries := document["queries"]) != document["steps"] or document["fresh_masks"]:
        masks = "a fresh mask for each" if document["fresh_masks"] else "one mask for all"
        steps += f", q = {queries} queries, with {masks}"
    seen = f"; the largest sampled is {gradient['sampled']:.4g}" if "sampled" in gradient else ""
    in_l2 = document["norm"] == "l2"
    if "model" in document:
        say(
            f"{document['model']} on test images of {document['data']}. "
            f"The bias part is right on {document['bias_accuracy']:.1%} of them."
        )
    laws = " and ".join(f"{law}(λ)" for law in document["laws"])
    least = {(found["law"], found["claim"]): found["lam"] for found in document["least_lambda"]}
    say(f"Masks from {laws}; {ATTACK_NAMES.get(attack, attack)}{steps}.")
    say(
        f"n = {document['n']}, m = {document['m']}, ρ = {document['rho']:g}{' in l2' * in_l2}, "
        f"{document['points']:,} point{'s' * (document['points'] > 1)}. "
        f"Largest gradient entry G = {gradient['value']:.4g} ({gradient['kind']}{seen})."
    )
    if gradient["kind"] == "sampled":
        say("No bound could use more of G, or intervals have no rule for the model.")
        say("The attack may meet a larger gradient than any sampled, so no hypothesis on G is met.")
    chance = document["random_rate"]
    say(f"Chance rate C = {rate_text(chance)}{_remarks(chance, document['precision'])}")
    for row in document["rows"]:
        sampled, ratio, test = row["attack_rate"], row["ratio"]["estimate"], row["uniformity"]
        say(f"\nλ = {row['lam']:g}" + f", under {row['law']}" * (len(document["laws"]) > 1))
        say(
            f"  attack rate  {rate_text(sampled)}, from {sampled['trials']:,} trials over "
            f"{sampled['draws']:,} draws{_remarks(sampled, document['precision'])}"
        )
        if row["exact_rate"]:
            say(f"  exactly      {rate_text(row['exact_rate'])}")
        zero = "C is 0" if chance["high"] == 0 else "no random move changed the label"
        say(f"  ratio to C   {f'undefined, since {zero}' if ratio is None else f'{ratio:.4g}'}")
        found = f"not uniform: {min(test['tests'], key=test['tests'].get)}"
        say(f"  direction    {found if test['rejected'] else 'no departure from uniform found'}")
        if row["bounds"]:
            cells = (_bound_row(b, least.get((row["law"], b["claim"]))) for b in row["bounds"])
            terminal.print_table(("  Claim", "Bound", "Status", ""), cells)
    if lines := advice(document):
        say("\nWhere no bound says anything:")
        for line in lines:
            terminal.say_indented(line)
    terminal.console().print(
        f"\nIntervals hold together at {document['confidence']:.0%}. Success means that the bias "
        "part's label changed, and nothing is clipped. The direction is tested at the first point"
        + (", by its signs. Chance is a uniform point of the sphere." if in_l2 else ".")
    )


def _remarks(rate: dict[str, Any], precision: float | None) -> str:
    remarks = [", by importance sampling"] if rate["method"] == "importance" else []
    if rate["unsampled"]:
        remarks.append(
            f"; a part of at most {float(rounded_up(rate['unsampled'])):g} is in the upper end only"
        )
    if precision and rate["high"] - rate["low"] > precision:
        remarks.append("; --trials ran out before --precision was reached")
    return "".join(remarks)


def _bound_row(entry: dict[str, Any], least: float | None) -> tuple[Any, ...]:
    failed = entry["failed_hypothesis"]
    remarks = ["a refuted claim"] * entry["refuted"] + [f"needs: {failed}"] * bool(failed)
    if least and entry["status"] in ("vacuous", "inapplicable"):
        remarks.append(f"below 1 from λ = {float(rounded_up(least)):g}")
    remarks += [
        f"violated too: {c['clause']}" for c in entry["clauses"] if c["status"] == "violated"
    ]
    if entry["points_left_out"] and not failed:
        remarks.append(
            f"points left out for |x|∞ ≠ 1: {entry['points_left_out']}; "
            f"the rate on the rest is {rate_text(entry['attack_rate'])}"
        )
    value = "" if failed else f"{entry['value']:.4g}"
    if not failed and entry["low"] < 1 <= entry["value"]:  # or a bound above 1 would seem to hold
        value = f"[{entry['low']:.3g}, {entry['high']:.3g}]"
    return f"  {entry['claim']}", value, terminal.styled(entry["status"]), "; ".join(remarks)
