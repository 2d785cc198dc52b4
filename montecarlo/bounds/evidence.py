"""Sweeps and witnesses, turned into evidence on a bound."""

from collections import Counter
from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import Any

from constructions.parsing import read_positive, read_whole, written
from constructions.scenario import Scenario
from montecarlo.bounds.experiment import Experiment, comparison_data, parameter_data
from montecarlo.bounds.sweeps import Panel
from montecarlo.laws import law_named
from montecarlo.parallel.runner import IN_PROCESS, Runner
from montecarlo.rates.exact_victim import ExactVictim
from montecarlo.rates.named_attacks import attack_of
from montecarlo.rates.sampling_plan import SamplingPlan
from theorems import symbols
from theorems.claims import ANY_LAW, Clause, RateBound, Witness
from theorems.comparison import Status
from theorems.errors import InputError, unknown_name
from theorems.evaluation import shown
from theorems.laws import instances
from theorems.verdicts import CONFIRMATION, ERROR_EACH, Evidence, Finding, checked, replayed
from torch_impl.seeds import derive


def fixed_constants(values: Mapping[str, Any]) -> dict[Any, Fraction]:
    """Those of mu, beta and epsilon that a witness or a scenario file sets."""
    named = (symbols.mu, symbols.beta, symbols.epsilon)
    return {s: read_positive(values[s.name], s.name) for s in named if s.name in values}


def replay(
    claim: RateBound,
    witness: Witness,
    seed: int,
    trials: int = 400_000,
    runner: Runner = IN_PROCESS,
) -> Evidence:
    """Whether the witness meets every hypothesis and breaks the bound: exactly, if that can be."""
    values = witness.values
    try:
        for needed in {"scenario", "lam"} - set(values):
            raise InputError(f"it has no {needed!r}")
        claim = _instance(claim, values.get("law"))
        victim = ExactVictim(Scenario.from_dict(values["scenario"]))
        lam = read_positive(values["lam"], "lam")
        queries = read_whole(values["queries"], "queries") if "queries" in values else None
        attack = attack_of(claim, read_whole(values.get("steps", 1), "steps"), queries)
        clause = _clause(claim, values.get("clause"))
        plan = SamplingPlan(trials, None, derive(seed, "replay"), CONFIRMATION, runner)
        whole = Experiment(victim, law_named(claim.law), attack, plan, fixed_constants(values))
        experiment = whole.for_claim(claim)
    except InputError as cause:
        raise InputError(f"{claim.id}, a witness: {cause}") from None
    comparison, rate = experiment.compare(claim, lam, clause), experiment.measured(lam).best
    exact = rate.exact is not None and experiment.chance.exact is not None
    how = "exactly" if exact else "on fresh draws, at confidence 1 − 1e-9"
    if comparison.bound is None or comparison.failed:
        outcome = f"It does not meet the hypothesis “{comparison.failed}”."
    else:
        outcome = f"Replayed {how}: the rate is {shown(rate.span)}, against a bound of "
        at = ", ".join(f"{s} = {comparison.values[s]}" for s in claim.parameters)
        outcome += f"{shown(comparison.bound)}{f' at {at}' if at else ''}."
    return replayed(
        comparison.status is Status.VIOLATED,
        f"{witness.story} {outcome}",
        exact=exact,
        clause=clause and clause.name,
        scenario={**victim.scenario.to_dict(), **_settings(experiment, lam)},
        **experiment.description([claim]),
        **experiment.row(lam),
        mu=float(comparison.values[symbols.mu]),
        bound=comparison_data(comparison),
        parameters=parameter_data(claim, comparison),
    )


def _settings(experiment: Experiment, lam: Fraction) -> dict[str, Any]:
    """What makes a scenario file replay this very experiment."""
    constants = {symbol.name: written(value) for symbol, value in experiment.constants.items()}
    attack = experiment.attack
    names = {"law": experiment.law.name, "attack": attack.full_name, "steps": attack.steps}
    budget = {"queries": attack.queries} if attack.queries else {}
    return {**names, **budget, "lam": written(lam), **constants}


def _instance(claim: RateBound, law: str | None) -> RateBound:
    """A witness against a claim about any law says under which."""
    by_law = {instance.law: instance for instance in instances(claim)}
    if claim.law == ANY_LAW and law not in by_law:
        raise InputError(f"its 'law' must be {' or '.join(map(repr, by_law))}")
    return by_law.get(law or "", claim)


def _clause(claim: RateBound, name: str | None) -> Clause | None:
    clauses = {clause.name: clause for clause in claim.clauses}
    if name is not None and name not in clauses:
        raise unknown_name("clause", name, clauses)
    return None if name is None else clauses[name]


def sweep_evidence(claim: RateBound, panel: Panel) -> Iterator[Evidence]:
    experiment = panel.experiment
    experiment.measure(panel.scales)
    rows = [
        {**experiment.row(lam), "bound": experiment.bound_entry(claim, lam)} for lam in panel.scales
    ]
    counts = Counter(row["bound"]["status"] for row in rows)
    summary = f"{panel.title}: " + ", ".join(f"{count} {s}" for s, count in counts.items()) + "."
    confirmed = _confirmed_violation(claim, panel)
    if confirmed:
        finding = Finding.REFUTES
    elif counts[Status.HOLDS] or counts[Status.CONSISTENT]:
        finding = Finding.SUPPORTS
    else:
        finding = Finding.SILENT
    data = {**panel.description(), "rows": rows, "confirmed_violation": confirmed}
    yield Evidence("sweep", finding, summary, data)
    for lam in panel.scales:
        measured = experiment.measured(lam)
        if measured.exact is not None:
            sampled, exact = measured.sampled, float(measured.exact)
            if not sampled.low <= exact <= sampled.high:
                yield checked(
                    False, f"At λ = {lam} the exact rate is outside the sampled interval."
                )
    applicable = [lam for lam in panel.scales if not experiment.compare(claim, lam).failed]
    if claim.uniform and applicable:
        yield _uniformity(panel, applicable[0])


def _confirmed_violation(claim: RateBound, panel: Panel) -> dict[str, Any] | None:
    """The first violated point that is exact, or that stands on fresh draws."""
    experiment = panel.experiment
    fresh = experiment.fresh()
    for lam in panel.scales:
        for clause in (None, *claim.clauses):
            if experiment.compare(claim, lam, clause).status is Status.VIOLATED:
                exact = None not in (experiment.measured(lam).exact, experiment.chance.exact)
                judge = experiment if exact else fresh
                comparison = judge.compare(claim, lam, clause)
                if comparison.status is Status.VIOLATED:
                    found = {"bound": comparison_data(comparison), "clause": clause and clause.name}
                    return {**judge.row(lam), **found, "exact": exact}
    return None


def _uniformity(panel: Panel, lam: Fraction) -> Evidence:
    test, finding = panel.experiment.uniformity(lam), Finding.SUPPORTS
    outcome = f"{len(test.tests)} tests find no departure from uniform"
    if test.p_value < ERROR_EACH:
        test = panel.experiment.fresh().uniformity(lam, 4 * test.draws)
        confirmed = test.p_value < 1 - CONFIRMATION
        finding = Finding.REFUTES if confirmed else Finding.SILENT
        outcome = (
            f"it is not uniform, and shows {test.strongest}"
            if confirmed
            else "a departure from uniform did not stand on fresh draws"
        )
    p_value = "< 1e-300" if test.p_value < 1e-300 else f"≤ {test.p_value:.2g}"
    summary = (
        f"{panel.title}, the direction at one point with λ = {float(lam):g}: {outcome} "
        f"({test.draws:,} draws, p {p_value})."
    )
    return Evidence("uniformity", finding, summary, {"lam": float(lam), **test.as_json()})
