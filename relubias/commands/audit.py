"""`relubias audit`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from constructions import typed_input
from relubias.commands import terminal
from relubias.commands.model_options import (
    HEAD_NAMES,
    Bounds,
    CheckpointPath,
    Device,
    Key,
    ModelName,
    Saturate,
    TestData,
    entries,
    open_for_testing,
    radius_of,
    read_bounds,
)
from relubias.commands.pipes import print_json
from relubias.commands.terminal import ClaimFiles, Json, Seed, option, say
from relubias.text.json_output import as_json
from theorems import files, progress
from theorems.errors import InputError, unknown_name
from theorems.outputs import Outputs

_MOST_BUDGETS = 20


def audit(
    checkpoint: CheckpointPath,
    data: TestData = None,
    eps: Annotated[
        str | None, option("Radii, as in 0.1,0.3 or 8/255.", "that of training", "LIST")
    ] = None,
    norm: Annotated[str, typer.Option(help="Of --eps: linf or l2.", metavar="NAME")] = "linf",
    pixels: Annotated[
        str | None, option("Budgets in l0 instead, as in 40,60.", "none", "LIST")
    ] = None,
    bounds: Bounds = None,
    head: Annotated[str, typer.Option(help="bias, output or both.", metavar="NAME")] = "both",
    saturate: Saturate = False,
    skip_certified: Annotated[
        bool, typer.Option("--skip-certified", help="Do not attack what intervals certify.")
    ] = False,
    images: Annotated[
        int, typer.Option(min=1, help="How many test images, drawn at random.")
    ] = 500,
    alone: Annotated[
        int,
        typer.Option(min=0, help="So many of them face every attack, even once they have fallen."),
    ] = 100,
    attacks: Annotated[
        str | None, option("Only these, in this order, as in pgd,smoothed,square.", "all", "LIST")
    ] = None,
    law: Annotated[
        str | None, option("The mask's law, such as M or gaussian.", "U", "NAME")
    ] = None,
    lam: Annotated[str | None, option("The mask's scale.", "100", "NUMBER")] = None,
    out: Annotated[Path, typer.Option(help="The folder for figures and results.")] = Path("audit"),
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace an earlier audit, and do not set it aside.")
    ] = False,
    save_images: Annotated[
        bool, typer.Option("--save-images", help="Also write the adversarial images, as .npz.")
    ] = False,
    model: ModelName = None,
    key: Key = None,
    device: Device = None,
    claims: ClaimFiles = None,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Attack a model every way there is here, and report the worst case for each image."""
    from relubias.verification.claim_files import load_ledger

    if head not in (*HEAD_NAMES, "both"):
        raise unknown_name("head", head, (*HEAD_NAMES, "both"))
    if eps is not None and pixels is not None:
        raise InputError("choose one of --eps and --pixels")
    if norm == "l2" and eps is None:
        raise InputError("--norm l2 needs --eps, a radius in that norm, as in --eps 1.5")
    given = eps if pixels is None else pixels
    sizes = entries(given or "")
    if given is not None and not 0 < len(sizes) <= _MOST_BUDGETS:
        raise InputError(f"an audit takes 1 to {_MOST_BUDGETS} budgets, not {len(sizes)}")
    terminal.require_writable(out, folder=True)
    if claims:
        load_ledger(claims)

    from montecarlo.laws import law_named
    from relubias.audits.model_audit import FILES, ModelAudit
    from relubias.commands.audit_output import print_audit
    from torch_impl.attacks.audits import require_a_masked_attack
    from torch_impl.attacks.budgets import Budget, check_norm
    from torch_impl.attacks.catalogue import CUSTOM, audit_attacks
    from torch_impl.runtime.devices import choose_device

    check_norm(norm)
    span = read_bounds(bounds)
    if pixels is None:
        budgets = {
            Budget.of(float(typed_input.read_number(s, "--eps")), None, norm, span) for s in sizes
        }
    else:
        budgets = {
            Budget.of(None, typed_input.read_whole(size, "--pixels"), bounds=span) for size in sizes
        }
    mask_law = law_named("U" if law is None else law)("100" if lam is None else lam)
    names, place = None if attacks is None else entries(attacks, CUSTOM), choose_device(device)
    if names and (law or lam):
        require_a_masked_attack(audit_attacks(names))
    network, loaded, run = open_for_testing(checkpoint, model, key, data, saturate, span)
    budgets = budgets or {Budget.of(radius_of(run), None, bounds=span)}
    whole = ModelAudit(
        network.to(place),
        loaded,
        budgets=sorted(budgets, key=lambda budget: budget.size),
        heads=list(HEAD_NAMES) if head == "both" else [head],
        names=names,
        law=mask_law,
        images=images,
        alone=alone,
        seed=seed,
        skip_certified=skip_certified,
    )
    with progress.display() as bar:
        task = bar.add_task("", total=whole.rounds)
        whole.run(
            lambda h, name: bar.update(task, advance=1, description=f"{HEAD_NAMES[h]}: {name}")
        )
    report = whole.report(str(checkpoint), data or "digits")
    outputs = Outputs(out)
    for name in FILES if overwrite else ():
        outputs.remove(name)
    if earlier := [out / name for name in FILES if os.path.lexists(out / name)]:
        say(f"note: the earlier audit is now in {files.set_aside(out, earlier)}", stderr=True)
    with outputs.writing() as stage:
        written = [str(out / p.name) for p in whole.save(stage, report, save_images)]
    if json:
        print_json(as_json(report) | {"files": written})
    else:
        print_audit(report)
        say("Wrote " + ", ".join(written))
