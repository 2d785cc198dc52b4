"""`relubias rate`."""

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from constructions import parsing
from constructions.scenario import Scenario, load_scenario
from relubias.commands import running, terminal
from relubias.commands.models import DATA_HELP, ModelName, open_model
from relubias.commands.rate_output import print_rates
from relubias.commands.terminal import ClaimFiles, Json, Seed, option
from relubias.defaults import RATE_TRIALS
from relubias.user_claims import load_ledger
from theorems import files
from theorems.claims import RateBound
from theorems.errors import InputError
from theorems.laws import instances
from theorems.parsing import conjecture

if TYPE_CHECKING:
    from montecarlo.rates.victim import Victim

_MOST_SCALES = 100
_USUAL_IMAGES = 500
_MODEL_SUFFIXES = (".safetensors", ".pt", ".pth", ".ckpt", ".bin")


def rate(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="SCENARIO|MODEL",
            help="A JSON file of layers, points, labels and rho; or a checkpoint, with --data.",
        ),
    ],
    law: Annotated[str | None, option("M, U or gaussian.", "U", "NAME")] = None,
    attack: Annotated[str | None, option("Any that sees F, such as pgd.", "fgsm", "NAME")] = None,
    steps: Annotated[int | None, option("The attack's steps.", "its usual number", "K")] = None,
    queries: Annotated[
        int | None, option("The budget of an attack that has one.", "its own", "Q")
    ] = None,
    fresh_masks: Annotated[
        bool, typer.Option("--fresh-masks", help="Answer each query under a new mask.")
    ] = False,
    norm: Annotated[str | None, option("Of --rho: linf or l2.", "linf", "NAME")] = None,
    lam: Annotated[str | None, option("Scales, as in 2,20.", "1,10,100", "LIST")] = None,
    rho: Annotated[str | None, option("The attack's radius.", "the scenario's")] = None,
    mu: Annotated[str | None, option("The bounds' μ.", "the least allowed")] = None,
    trials: Annotated[
        int | None, option("For each λ; with --precision, the most.", RATE_TRIALS, "N", min=1)
    ] = None,
    precision: running.Precision = None,
    data: Annotated[str | None, typer.Option(help=DATA_HELP, metavar="NAME|PATH")] = None,
    images: Annotated[
        int | None, option("How many test images, drawn at random.", _USUAL_IMAGES, "N", min=1)
    ] = None,
    model: ModelName = None,
    device: Annotated[
        str | None, option("cpu, cuda or cuda:N.", "cuda for a model, if there is one", "NAME")
    ] = None,
    claims: ClaimFiles = None,
    scheduler: running.Scheduler = None,
    workers: running.Workers = None,
    resume_folder: running.ResumeFolder = running.RESUME_FOLDER,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Measure an attack on your own network, against chance and each bound that applies."""
    running.check_options(precision, scheduler, workers)
    scales = None if lam is None else _read_scales(lam.rstrip(", ").split(","), "--lam")
    given = {} if mu is None else {"mu": parsing.read_positive(mu, "--mu")}
    radius = None if rho is None else parsing.read_number(rho, "--rho")
    scenario = _scenario(file, radius, {"--data": data, "--images": images, "--model": model})
    saved = scenario.settings if scenario else {}
    law, attack = law or saved.get("law", "U"), attack or saved.get("attack", "fgsm")
    with files.reading(file):
        if scales is None:
            listed = saved.get("lam", [1, 10, 100])
            scales = _read_scales(listed if isinstance(listed, list) else [listed], "lam")
        bounds = _saved_conjecture(saved)
    ledger, own = load_ledger(claims)
    for claim in ledger.rate_bounds():  # the built-in laws have sharper bounds than any law has
        bounds += instances(claim) if claim in own else [claim]

    from montecarlo.bounds.evidence import fixed_constants
    from montecarlo.bounds.experiment import Experiment
    from montecarlo.bounds.rate_table import rate_table
    from montecarlo.laws import law_named
    from montecarlo.rates.exact_victim import ExactVictim
    from montecarlo.rates.named_attacks import rate_attack
    from montecarlo.rates.sampling_plan import SamplingPlan
    from torch_impl.devices import choose_device

    mask_law, usual = law_named(law), rate_attack(attack)
    # Another attack than the file's keeps its own numbers.
    is_saved = attack == saved.get("attack")
    with files.reading(file):
        if steps is None and usual.steps > 1 and (is_saved or usual.name == "multistep"):
            steps = parsing.read_whole(saved.get("steps", usual.steps), "steps")
        if queries is None and usual.queries and is_saved:
            queries = parsing.read_whole(saved.get("queries", usual.queries), "queries")
    chosen = rate_attack(attack, steps, queries, norm, fresh_masks)
    plan = SamplingPlan.asked(trials, precision, RATE_TRIALS, seed=seed)
    victim: Victim
    if scenario:
        victim = ExactVictim(scenario, choose_device(device or "cpu"))
    else:
        victim = _images(file, model, str(data), images or _USUAL_IMAGES, radius, device, seed)
        if victim.rho > 1 and chosen.norm == "linf":
            hint = f"did you mean --rho {radius}/255?"
            terminal.say(f"warning: images lie in [0, 1]; {hint}", stderr=True)
    with terminal.progress() as bar:
        # C takes four times the trials of one λ.
        total = None if precision else plan.trials * (len(scales) + 4)
        advance = partial(bar.advance, bar.add_task("sampling", total=total))
        settings = ["rate", victim.digest, law, chosen.full_name, chosen.steps, scales, seed]
        settings += [chosen.queries, plan.trials, precision]
        with running.runner(settings, claims, resume_folder, scheduler, workers, advance) as runner:
            constants = fixed_constants({**saved, **given})
            experiment = Experiment(
                victim, mask_law, chosen, replace(plan, runner=runner), constants
            )
            document = rate_table(experiment, bounds, scales)
    if not scenario:
        right = (victim.labels == victim.y).double().mean()
        document |= {"model": str(file), "data": data, "bias_accuracy": float(right)}
    if json:
        terminal.print_json(document)
    else:
        print_rates(document)


def _scenario(file: Path, rho: Fraction | None, options: Mapping[str, Any]) -> Scenario | None:
    """None if the file is a model. `options` are those that only a model takes."""
    asked = [option for option, value in options.items() if value is not None]
    suffix = file.suffix.lower()
    if suffix not in _MODEL_SUFFIXES and not asked:
        return load_scenario(file, rho)
    if suffix == ".json":
        raise InputError(f"{asked[0]} is for a model; the scenario {file} has its own points")
    if "--data" not in asked:
        raise InputError(f"the model {file} needs --data: {DATA_HELP.rstrip('.')}")
    if rho is None:
        raise InputError(f"the model {file} needs --rho, the attack's radius, as in --rho 0.1")
    return None


def _images(
    file: Path,
    model: str | None,
    data: str,
    count: int,
    rho: Fraction | None,
    device: str | None,
    seed: int,
) -> "Victim":
    from montecarlo.rates.victim import Victim
    from montecarlo.robust_accuracy import sample_images
    from torch_impl.devices import choose_device

    place = choose_device(device)
    network, loaded, _ = open_model(file, model, data)
    chosen = sample_images(loaded.test, count, seed)
    victim = Victim(network.to(place), chosen.x.to(place), chosen.y, rho)
    victim.streams.warn_if_biasless()
    return victim


def _saved_conjecture(saved: Mapping[str, Any]) -> list[RateBound]:
    """The bound that `relubias falsify` saved beside its witness."""
    if "bound" not in saved:
        return []
    assumed = parsing.read_list(saved["assume"], "assume") if saved.get("assume") else []
    return [conjecture(saved.get("law", "U"), saved.get("attack", "fgsm"), saved["bound"], assumed)]


def _read_scales(entries: list[Any], place: str) -> list[Fraction]:
    if not 0 < len(entries) <= _MOST_SCALES:
        raise InputError(f"{place} takes 1 to {_MOST_SCALES} scales, not {len(entries)}")
    return list(dict.fromkeys(parsing.read_positive(entry, place) for entry in entries))
