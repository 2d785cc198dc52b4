"""`relubias verify`."""

from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from rich.progress import Progress, TaskID

from relubias.commands import setup_options, terminal, trial_options
from relubias.commands.defaults import VERIFY_TRIALS
from relubias.commands.model_options import Key
from relubias.commands.pipes import print_json
from relubias.commands.terminal import ClaimFiles, Json, Seed, say
from relubias.text.wording import plain
from theorems import progress
from theorems.errors import InputError
from theorems.evidence import CoqCheck, EmptyBound, Finding, OnModel, of_kind
from theorems.outputs import Outputs
from theorems.verdicts import Verdict

if TYPE_CHECKING:
    from relubias.verification.result import Result

_AS_HOPED = ("holds", "consistent")
# With fewer claims, helpers would still be loading when the work is done.
_WORTH_HELPERS = 20


def verify(
    ids: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="ID",
            help="Ids, or patterns like 'lemma*'. By default all, or those of --claims.",
        ),
    ] = None,
    claims: ClaimFiles = None,
    out: Annotated[Path, typer.Option(help="The report's folder.")] = Path("report"),
    trials: Annotated[
        int | None,
        typer.Option(
            min=1,
            help="For each measured point; with --precision, the most.",
            show_default=str(VERIFY_TRIALS),
        ),
    ] = None,
    precision: trial_options.Precision = None,
    search: Annotated[
        bool | None,
        typer.Option(help="Search for counterexamples too.", show_default="for your own claims"),
    ] = None,
    require: Annotated[
        Literal["proved", "supported"] | None,
        typer.Option(help="Exit with 1 unless each claim is at least this."),
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(
            help="Measure on this network too: a checkpoint or a scenario. With --weights, an "
            "architecture or package.module:factory.",
            metavar="FILE|NAME",
        ),
    ] = None,
    weights: Annotated[
        Path | None, typer.Option(help="Bare weights for --model.", metavar="FILE")
    ] = None,
    key: Key = None,
    data: setup_options.Data = None,
    images: setup_options.Images = None,
    rho: setup_options.Rho = None,
    device: setup_options.Device = None,
    experiments: Annotated[
        Path | None,
        typer.Option(
            help="A results.json of `reproduce`, for a section of the report.",
            show_default="the largest scale under reproduction/",
        ),
    ] = None,
    scheduler: trial_options.Scheduler = None,
    workers: trial_options.Workers = None,
    resume_folder: trial_options.ResumeFolder = trial_options.RESUME_FOLDER,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Check claims, and write a report with a figure for each bound."""
    from relubias.verification.claim_files import load_ledger
    from theorems.claims import RateBound

    trial_options.check_options(precision, scheduler, workers)
    ledger, own = load_ledger(claims)
    if claims and not own and not ids:
        raise InputError(f"{claims[0]} defines no claim; assign one, as in CLAIM = RateBound(...)")
    wanted = ledger.matching(ids or ()) or own or list(ledger.values())
    opening = None
    if model is not None:
        if data and rho is None and not any(isinstance(claim, RateBound) for claim in wanted):
            rho = "0"  # an equation has no radius
        file, name = _model_file(model, weights)
        opening = setup_options.opener(file, name, key, data, images, rho, device, seed)
    elif (weights, key, data, images, rho, device) != (None,) * 6:
        raise InputError("--weights, --key, --data, --images, --rho and --device go with --model")
    terminal.require_writable(out, folder=True)
    pages = (f"claims/{claim.id}.html" for claim in wanted)
    Outputs(out).require_free(["index.html", "errata.html", "symbols.html", "report.json", *pages])

    with progress.display() as bar, ExitStack() as stack:
        task = bar.add_task("loading", total=None)
        from relubias.experiments.stored_findings import stored_findings
        from relubias.report import write_report
        from relubias.verification.helpers import Helpers
        from relubias.verification.verifying import Verification

        findings = stored_findings(experiments)
        try:
            setup = opening() if opening else None
        except InputError as cause:  # here, --model may already be taken by the file
            raise InputError(
                str(cause).replace("(--model)", "(--model NAME --weights FILE)")
            ) from None
        measured = []
        if setup is not None:
            from relubias.verification.own_network import measurable

            measured = measurable(wanted)
        wanted = wanted if ids or own else measured or wanted
        needed, rates = ledger.with_premises(wanted), None
        bar.update(task, total=len(needed) * 1.25)
        asked = measured or trials or precision or scheduler or workers
        if asked or any(isinstance(claim, RateBound) for claim in needed):
            from relubias.verification.rate_checks import RateChecks

            searched = [claim for claim in wanted if (claim in own if search is None else search)]
            settings = ["verify", [claim.id for claim in wanted], seed, trials, precision]
            settings += [] if setup is None else [setup.digest]
            running = trial_options.runner(settings, claims, resume_folder, scheduler, workers)
            runner = stack.enter_context(running)
            rates = RateChecks(seed, trials, precision, searched, setup, measured, runner)
        helpers = stack.enter_context(Helpers(len(needed) >= _WORTH_HELPERS))
        run = Verification(ledger, seed, rates, helpers)
        coq = bar.add_task("Coq", total=None, visible=False)
        run.gather(
            needed,
            lambda name: bar.update(task, description=name, advance=1),
            lambda step: _show_coq(bar, coq, step),
        )
        bar.remove_task(coq)
        results = [run.result(claim) for claim in wanted]
        bar.update(task, description="drawing the report")
        document = write_report(run, results, out, findings)

    if json:
        print_json(document)
    else:
        _print_results(results, out)
    _explain_missing_coq(results)
    say(f"Report: {(out / 'index.html').absolute()}")
    short = _short_of(require, results) if require else []
    if short:
        say(f"--require {require} is not met: {', '.join(short)}.", stderr=True)
    if short or not all(result.as_expected for result in results):
        raise typer.Exit(1)


def _model_file(model: str, weights: Path | None) -> tuple[Path, str | None]:
    """The file to open, and the name of its architecture if the file does not say."""
    if weights is not None:
        return weights, model
    if not Path(model).suffix or (":" in model and not Path(model).exists()):
        raise InputError(f"--model {model} needs --weights, or else --model must be a checkpoint")
    return Path(model), None


def _short_of(least: str, results: list["Result"]) -> list[str]:
    """Built-in claims that are known to be false are not asked to be true."""
    asked = [result for result in results if result.expected is not Verdict.REFUTED]
    return [f"{r.claim.id} is {r.verdict}" for r in asked if not r.verdict.at_least(least)]


def _show_coq(bar: Progress, task: TaskID, step: str) -> None:
    bar.update(task, description=f"Coq: {step}", visible=True)
    if bar.disable and step.startswith("building"):  # a log shows why a first run takes longer
        say(f"Coq: {step}", stderr=True)


def _explain_missing_coq(results: list["Result"]) -> None:
    if reasons := [result.coq_missing for result in results if result.coq_missing]:
        say(f"Nothing that needs Coq is proved here: {reasons[0].rstrip('.')}.")


def _print_results(results: list["Result"], out: Path) -> None:
    measured = any(result.on_model for result in results)
    terminal.print_table(
        (
            "Claim",
            "Verdict",
            "Checked by",
            *(["On your network"] if measured else []),
            "What it says",
        ),
        (
            (
                r.claim.id,
                terminal.styled(r.verdict),
                ", ".join(r.checked_by),
                *([terminal.styled(r.on_model or "")] if measured else []),
                _described(r),
            )
            for r in results
        ),
    )
    counts = Counter(result.verdict for result in results)
    say("\n" + ", ".join(f"{counts[v]} {v}" for v in Verdict if counts[v]) + ".")
    for result in results:
        if result.verdict is Verdict.SUPPORTED and result.claim.missing:
            say(f"\nWhy {result.claim.id} is not proved:")
            terminal.say_indented(plain(result.claim.missing))
        if result.expected is None or not result.as_expected:
            usual = result.expected in (None, result.verdict)
            surprise = "" if usual else f", but {result.expected} was expected"
            say(f"\n{result.claim.id} is {result.verdict}{surprise}:")
            for item in result.evidence:
                against = item.finding in (Finding.FAILS, Finding.REFUTES)
                told = result.reason and item.summary in result.reason
                if not told and (result.expected is None or against or isinstance(item, CoqCheck)):
                    terminal.say_indented(f"- {plain(item.summary)}")
            if result.reason:
                terminal.say_indented(f"Why it is open: {plain(result.reason)}")
        for item in result.evidence:
            if isinstance(item, OnModel) and result.expected and result.on_model not in _AS_HOPED:
                terminal.console().print(f"\n{result.claim.id}: {item.summary}")
            if item.kind == "search" and result.expected and result.as_expected:
                terminal.console().print(f"\n{result.claim.id}: {item.summary}")
            if item.kind == "search" and item.finding is Finding.REFUTES:
                say(f"Witness: {out / 'witnesses' / result.claim.id}.json")


def _described(result: "Result") -> str:
    remarks = []
    if result.broken_steps:
        count = len(result.broken_steps)
        remarks.append(f"{count} faulty printed step{('s' if count > 1 else '')}")
    if of_kind(EmptyBound, result.evidence):
        remarks.append("empty at the paper's λ")
    return result.claim.title + (f" [{'; '.join(remarks)}]" if remarks else "")
