"""`relubias audit`."""

import os
from pathlib import Path
from typing import Annotated, Any

import typer

from constructions import parsing
from relubias.commands import terminal
from relubias.commands.models import (
    CheckpointPath,
    Device,
    Key,
    ModelName,
    Saturate,
    TestData,
    entries,
    open_for_testing,
    radius_of,
)
from relubias.commands.pipes import print_json
from relubias.commands.terminal import ClaimFiles, Json, Seed, option, say
from relubias.describing import percent
from relubias.user_claims import load_ledger
from theorems import files, progress
from theorems.errors import InputError, unknown_name
from theorems.outputs import Outputs

HEAD_NAMES = {"output": "F", "bias": "B_F"}
_MOST_BUDGETS = 20
_WIDE = 110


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
        str, typer.Option(help="The mask's law: U, M or gaussian.", metavar="NAME")
    ] = "U",
    lam: Annotated[str, typer.Option(help="The mask's scale.", metavar="NUMBER")] = "100",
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
    from relubias.auditing import FILES, ModelAudit
    from torch_impl.attacks.budgets import Budget, check_norm
    from torch_impl.attacks.catalogue import CUSTOM
    from torch_impl.devices import choose_device

    check_norm(norm)
    if pixels is None:
        budgets = {Budget.of(float(parsing.read_number(s, "--eps")), None, norm) for s in sizes}
    else:
        budgets = {Budget.of(None, parsing.read_whole(size, "--pixels")) for size in sizes}
    mask_law, place = law_named(law)(lam), choose_device(device)
    network, loaded, run = open_for_testing(checkpoint, model, key, data, saturate)
    budgets = budgets or {Budget.of(radius_of(run), None)}
    whole = ModelAudit(
        network.to(place),
        loaded,
        budgets=sorted(budgets, key=lambda budget: budget.size),
        heads=list(HEAD_NAMES) if head == "both" else [head],
        names=None if attacks is None else entries(attacks, CUSTOM),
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
    document = {**whole.document(), "model": str(checkpoint), "data": data or "digits"}
    outputs = Outputs(out)
    for name in FILES if overwrite else ():
        outputs.remove(name)
    if earlier := [out / name for name in FILES if os.path.lexists(out / name)]:
        say(f"note: the earlier audit is now in {files.set_aside(out, earlier)}", stderr=True)
    with outputs.writing() as stage:
        document["files"] = [str(out / p.name) for p in whole.save(stage, document, save_images)]
    if json:
        print_json(document)
    else:
        _print_audit(document)


def _percent(proportion: dict[str, Any] | None) -> str:
    return "" if proportion is None else percent(proportion, width=5)


def _print_audit(document: dict[str, Any]) -> None:
    heads, alone = document["heads"], document["alone"]
    say(f"{document['model']} on {document['images']:,} test images of {document['data']}.")
    for rows in zip(*(found["rows"] for found in heads.values()), strict=True):
        size = rows[0]["eps"]
        say(
            "\nAccuracy in %, "
            + (f"{rows[0]['pixels']} pixels" if size is None else f"ε = {size:.4g}")
            + " in l2" * (rows[0]["norm"] == "l2")
        )
        at_budget = dict(zip(heads, rows, strict=True))
        side_by_side = terminal.console().width >= _WIDE or not alone
        for group in [list(heads)] if side_by_side else [[head] for head in heads]:
            _print_table(document, {head: at_budget[head] for head in group})
        for (head, found), row in zip(heads.items(), rows, strict=True):
            flipped, total = row["flipped"] or {"count": 0, "of": 0}, found["clean"]["of"]
            proved = row.get("certified")
            say(
                f"{HEAD_NAMES[head]}: {total - flipped['of']} wrong when clean, {flipped['count']} "
                f"flipped, {row['worst_case']['count']} standing"
                + (f", of which {proved['count']} are certified." if proved else ".")
            )
            for message in row["warnings"]:
                terminal.say_indented(f"Warning: {message}.")
    say()
    notes = [
        "A figure from attacks is only an upper bound: a stronger attack may lower it.",
        "“Certified” is a lower bound, by intervals alone; `relubias certify` may prove more."
        if any("certified" in row for found in heads.values() for row in found["rows"])
        else "",
        "“Standing” counts the images that withstood every attack down to that row, here and "
        "at each smaller budget.",
        f"“Alone” is that attack by itself, on {alone} of the images." if alone else "",
        f"“+mask” means that the attacker saw F plus a mask from {document['mask']}."
        if any("+mask" in name for name in document["attacks"])
        else "",
        "“+logits” means that the attacker saw the logits under the saturated head."
        if any("+logits" in name for name in document["attacks"])
        else "",
        f"Images are clipped and scored against their true labels. Each interval holds at "
        f"{document['confidence']:.0%}.",
    ]
    terminal.console().print(" ".join(filter(None, notes)))
    say("Wrote " + ", ".join(document["files"]))


def _print_table(document: dict[str, Any], rows: dict[str, dict[str, Any]]) -> None:
    """`rows` has each head's results at one budget."""
    counts = {"alone": document["alone"], "standing": document["images"]}
    columns = [(head, kind) for head in rows for kind, count in counts.items() if count]
    lines: dict[str, dict[Any, Any]] = {
        n: {} for n in ("clean", *document["attacks"], "worst case", "certified")
    }
    for head, row in rows.items():
        found = document["heads"][head]
        lines["clean"] |= {
            (head, "alone"): found["clean_alone"],
            (head, "standing"): found["clean"],
        }
        lines["worst case"][head, "standing"] = row["worst_case"]
        if "certified" in row:
            lines["certified"][head, "standing"] = row["certified"]
        for entry in row["attacks"]:
            lines[entry["attack"]] |= {(head, kind): entry[kind] for kind in counts}
    terminal.print_table(
        ["Attack", *(f"{HEAD_NAMES[head]}, {kind} ({counts[kind]})" for head, kind in columns)],
        ([name, *(_percent(line.get(c)) for c in columns)] for name, line in lines.items() if line),
        wraps=len(columns),
    )
