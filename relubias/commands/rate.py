"""`relubias rate`."""

from collections.abc import Mapping
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from constructions import files
from constructions.scenario import load_scenario
from relubias.commands import terminal
from relubias.commands.running import (
    RESUME_FOLDER,
    Precision,
    ResumeFolder,
    Scheduler,
    Workers,
    check_options,
    running,
)
from relubias.commands.terminal import ClaimFiles, Json, Seed, say
from relubias.defaults import RATE_TRIALS
from relubias.describing import ATTACK_NAMES, rate_text
from relubias.user_claims import load_ledger
from theorems.claims import RateBound
from theorems.errors import InputError
from theorems.parsing import conjecture

_MOST_SCALES = 100


def _text_option(help_text: str, default: str, metavar: str = "NUMBER") -> Any:
    return typer.Option(help=help_text, show_default=default, metavar=metavar)


def rate(
    scenario: Annotated[Path, typer.Argument(help="A JSON file: layers, points, labels and rho.")],
    law: Annotated[str | None, _text_option("M, U or gaussian.", "U", "NAME")] = None,
    attack: Annotated[
        str | None, _text_option("direct, fgsm or multistep.", "fgsm", "NAME")
    ] = None,
    steps: Annotated[int | None, _text_option("The steps of multistep.", "10", "K")] = None,
    lam: Annotated[str | None, _text_option("Scales, as in 2,20.", "1,10,100", "LIST")] = None,
    rho: Annotated[str | None, _text_option("The attack's radius.", "the file's")] = None,
    mu: Annotated[str | None, _text_option("The bounds' μ.", "the least allowed")] = None,
    trials: Annotated[
        int | None,
        typer.Option(
            min=1, help="For each λ; with --precision, the most.", show_default=str(RATE_TRIALS)
        ),
    ] = None,
    precision: Precision = None,
    claims: ClaimFiles = None,
    scheduler: Scheduler = None,
    workers: Workers = None,
    resume_folder: ResumeFolder = RESUME_FOLDER,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Measure an attack on your own network, against chance and each bound that applies."""
    check_options(precision, scheduler, workers)
    scales = None if lam is None else _read_scales(lam.rstrip(", ").split(","), "--lam")
    given = {} if mu is None else {"mu": files.read_positive(mu, "--mu")}
    loaded = load_scenario(scenario, None if rho is None else files.read_number(rho, "--rho"))
    saved = loaded.settings
    attack = attack or saved.get("attack", "fgsm")
    with files.reading(scenario):
        if scales is None:
            listed = saved.get("lam", [1, 10, 100])
            scales = _read_scales(listed if isinstance(listed, list) else [listed], "lam")
        if steps is None:
            steps = (
                files.read_whole(saved.get("steps", 10), "steps") if attack == "multistep" else 1
            )
        bounds = _saved_conjecture(saved)
    bounds += load_ledger(claims)[0].rate_bounds()

    with terminal.progress() as bar:
        total = None if precision else (trials or RATE_TRIALS) * (len(scales) + 4)
        task = bar.add_task("sampling", total=total)
        from montecarlo.evidence import fixed_constants
        from montecarlo.precision import Effort
        from montecarlo.rate_table import rate_table
        from montecarlo.scenarios import ExactSubject

        subject, law = ExactSubject(loaded), law or saved.get("law", "U")
        effort = Effort.asked(trials, precision, RATE_TRIALS)
        settings = ["rate", subject.digest, law, attack, steps, scales, effort, seed]
        advance = partial(bar.advance, task)
        with running(settings, claims, resume_folder, scheduler, workers, advance) as runner:
            document = rate_table(
                subject, bounds, law=law, attack=attack, steps=steps, scales=scales, effort=effort,
                seed=seed, constants=fixed_constants({**saved, **given}), runner=runner,
            )  # fmt: skip
    if json:
        terminal.print_json(document)
    else:
        _print_rates(document)


def _saved_conjecture(saved: Mapping[str, Any]) -> list[RateBound]:
    """The bound that `relubias falsify` saved beside its witness."""
    if "bound" not in saved:
        return []
    assumed = files.read_list(saved["assume"], "assume") if saved.get("assume") else []
    return [conjecture(saved.get("law", "U"), saved.get("attack", "fgsm"), saved["bound"], assumed)]


def _read_scales(entries: list[Any], place: str) -> list[Fraction]:
    if not 0 < len(entries) <= _MOST_SCALES:
        raise InputError(f"{place} takes 1 to {_MOST_SCALES} scales, not {len(entries)}")
    return list(dict.fromkeys(files.read_positive(entry, place) for entry in entries))


def _print_rates(document: dict[str, Any]) -> None:
    attack, gradient = document["attack"], document["largest_gradient"]
    steps = f", k = {document['steps']}" if attack == "multistep" else ""
    say(f"Masks from {document['law']}(λ); {ATTACK_NAMES.get(attack, attack)}{steps}.")
    say(
        f"n = {document['n']}, m = {document['m']}, ρ = {document['rho']:g}, "
        f"{document['points']:,} point{'s' * (document['points'] > 1)}. "
        f"Largest gradient entry G = {gradient['value']:.4g} ({gradient['kind']})."
    )
    say(f"Chance rate C = {rate_text(document['random_rate'])}")
    for row in document["rows"]:
        sampled, ratio, test = row["attack_rate"], row["ratio"]["estimate"], row["uniformity"]
        say(f"\nλ = {row['lam']:g}")
        say(
            f"  attack rate  {rate_text(sampled)}, from {sampled['trials']:,} trials over "
            f"{sampled['draws']:,} draws"
        )
        if row["exact_rate"]:
            say(f"  exactly      {rate_text(row['exact_rate'])}")
        say(f"  ratio to C   {'undefined, since C is 0' if ratio is None else f'{ratio:.4g}'}")
        found = f"not uniform: {min(test['tests'], key=test['tests'].get)}"
        say(f"  direction    {found if test['rejected'] else 'no departure from uniform found'}")
        if row["bounds"]:
            terminal.print_table(("  Claim", "Bound", "Status", ""), map(_bound_row, row["bounds"]))
    if not document["rows"][0]["bounds"]:
        say("\nNo claim gives a bound for this law and attack.")
    terminal.console().print(
        f"\nIntervals hold together at {document['confidence']:.0%}. Success means that the bias "
        "part's label changed, and nothing is clipped. The direction is tested at the first point."
    )


def _bound_row(entry: dict[str, Any]) -> tuple[Any, ...]:
    failed = entry["failed_hypothesis"]
    remarks = [f"needs: {failed}"] if failed else []
    remarks += [
        f"violated too: {c['clause']}" for c in entry["clauses"] if c["status"] == "violated"
    ]
    if entry["points_left_out"] and not failed:
        remarks.append(
            f"points left out for |x|∞ ≠ 1: {entry['points_left_out']}; "
            f"the rate on the rest is {rate_text(entry['attack_rate'])}"
        )
    value = "" if failed else f"{entry['value']:.4g}"
    return f"  {entry['claim']}", value, terminal.styled(entry["status"]), "; ".join(remarks)
