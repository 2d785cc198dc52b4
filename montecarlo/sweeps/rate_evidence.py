"""Sweeps and witnesses, turned into evidence on a bound."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from constructions.scenario import Scenario
from constructions.typed_input import read_positive, read_whole, written
from montecarlo.laws import law_named
from montecarlo.parallel.runner import IN_PROCESS, Runner
from montecarlo.rates.exact_setup import ExactSetup
from montecarlo.rates.named_attacks import attack_of, speaks_of
from montecarlo.rates.sampling_plan import SamplingPlan
from montecarlo.sweeps.experiment import Experiment, parameters_of
from montecarlo.sweeps.families import Panel
from montecarlo.sweeps.sweep import Bound, Conditions, Point, Row, Standing, Sweep
from montecarlo.uniformity_tests import Uniformity
from theorems import symbols
from theorems.attack_names import ANY_ATTACK
from theorems.claims import ANY_LAW, Clause, RateBound, Witness
from theorems.errors import InputError, unknown_name
from theorems.evaluation import shown
from theorems.evidence import Evidence, Finding, Replay, Status, checked, finding_of_replay, of_kind
from theorems.law_formulas import instances
from theorems.seeds import derive
from theorems.verdicts import CONFIRMATION, ERROR_EACH


@dataclass(frozen=True, kw_only=True)
class RateReplay(Replay):
    """`scenario` is a file's content, with which `relubias rate` measures the same again."""

    clause: str | None
    scenario: Mapping[str, object]
    conditions: Conditions
    point: Point
    mu: float
    bound: Standing
    parameters: Mapping[str, float]


@dataclass(frozen=True)
class Violation:
    point: Point
    bound: Standing
    clause: str | None
    exact: bool


@dataclass(frozen=True, kw_only=True)
class SweepEvidence(Evidence):
    """On one `claim` of a sweep. `own` says that the network is the user's."""

    kind = "sweep"
    sweep: Sweep
    claim: str
    own: bool
    points_left_out: int
    scenario: Mapping[str, object] | None
    confirmed_violation: Violation | None

    @property
    def points(self) -> list[tuple[Row, Bound]]:
        return [(row, row.against(self.claim)) for row in self.sweep.rows]

    @property
    def sampled_statements(self) -> int:
        return 2 * len(self.sweep.rows) + 1


@dataclass(frozen=True, kw_only=True)
class UniformityTest(Evidence):
    kind = "uniformity"
    lam: float
    test: Uniformity

    @property
    def sampled_statements(self) -> int:
        return 1


def fixed_constants(values: Mapping[str, Any]) -> dict[Any, Fraction]:
    """Those of mu, beta and epsilon that a witness or a scenario file sets."""
    named = (symbols.mu, symbols.beta, symbols.epsilon)
    return {
        s: read_positive(values[s.name], s.name) for s in named if values.get(s.name) is not None
    }


def replay(
    claim: RateBound,
    witness: Witness,
    seed: int,
    trials: int = 400_000,
    runner: Runner = IN_PROCESS,
) -> RateReplay:
    """Whether the witness meets every hypothesis and breaks the bound: exactly, if that can be."""
    values = witness.values
    try:
        for needed in {"scenario", "lam"} - set(values):
            raise InputError(f"it has no {needed!r}")
        claim = _instance(claim, values.get("law"))
        setup = ExactSetup(Scenario.from_dict(values["scenario"]))
        lam = read_positive(values["lam"], "lam")
        queries = read_whole(values["queries"], "queries") if "queries" in values else None
        steps = read_whole(values.get("steps", 1), "steps")
        if claim.attack_name.base == ANY_ATTACK and "attack" not in values:
            raise InputError("it has no 'attack'")
        name = values["attack"] if claim.attack_name.base == ANY_ATTACK else None
        attack = attack_of(claim, steps, queries, name, values.get("step_size"))
        if not speaks_of(claim, attack):
            raise InputError(f"the claim is not about the attack {name!r}")
        clause = _clause(claim, values.get("clause"))
        plan = SamplingPlan(trials, None, derive(seed, "replay"), CONFIRMATION, runner)
        whole = Experiment(setup, law_named(claim.law), attack, plan, fixed_constants(values))
        experiment = whole.for_claim(claim)
    except InputError as cause:
        raise InputError(f"{claim.id}, a witness: {cause}") from None
    comparison, rate = experiment.compare(claim, lam, clause), experiment.measured(lam).best
    exact = experiment.is_exact(claim, lam)
    how = "exactly" if exact else "on fresh draws, at confidence 1 − 1e-9"
    if comparison.bound is None or comparison.failed:
        outcome = f"It does not meet the hypothesis “{comparison.failed}”."
    else:
        outcome = f"Replayed {how}: the rate is {shown(rate.span)}, against a bound of "
        at = ", ".join(f"{s} = {comparison.values[s]}" for s in claim.parameters)
        outcome += f"{shown(comparison.bound)}{f' at {at}' if at else ''}."
    return RateReplay(
        finding_of_replay(comparison.status is Status.VIOLATED),
        f"{witness.story} {outcome}",
        exact=exact,
        clause=clause.name if clause else None,
        scenario={**setup.scenario.to_dict(), **_settings(experiment, lam)},
        conditions=experiment.conditions([claim]),
        point=experiment.point(lam),
        mu=float(comparison.values[symbols.mu]),
        bound=Standing.of(comparison),
        parameters=parameters_of(claim, comparison),
    )


def _settings(experiment: Experiment, lam: Fraction) -> dict[str, Any]:
    """What makes a scenario file replay this very experiment."""
    constants = {symbol.name: written(value) for symbol, value in experiment.fixed.items()}
    attack = experiment.attack
    names = {"law": experiment.law.name, "attack": attack.full_name, "steps": attack.steps}
    budget = {"queries": attack.queries} if attack.queries else {}
    step = {"step_size": written(attack.step_size)} if attack.step_size else {}
    return {**names, **budget, **step, "lam": written(lam), **constants}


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
    sweep, setup = panel.sweep, panel.experiment.setup
    bounds = [row.against(claim.id) for row in sweep.rows]
    counts = Counter(bound.status for bound in bounds)
    summary = f"{sweep.title}: " + ", ".join(f"{count} {s}" for s, count in counts.items()) + "."
    if confirmed := _confirmed_violation(claim, panel):
        finding, at = Finding.REFUTES, confirmed.point
        summary += (
            f" At λ = {at.lam:g} the rate is {shown(at.rate.span)}, against a bound of "
            f"{confirmed.bound.value:.4g}."
        )
    else:
        finding = Finding.SUPPORTS if any(b.was_tested for b in bounds) else Finding.SILENT
    scenario = setup.scenario if isinstance(setup, ExactSetup) and not panel.trained else None
    yield SweepEvidence(
        finding,
        summary,
        sweep=replace(sweep, featured=[each for each in sweep.featured if each.claim == claim.id]),
        claim=claim.id,
        own=panel.own,
        points_left_out=panel.left_out,
        scenario=scenario.to_dict() if scenario else None,
        confirmed_violation=confirmed,
    )
    for lam, row in zip(sweep.scales, sweep.rows, strict=True):
        sampled, exact = row.attack_rate, row.exact_rate
        if exact and not sampled.low <= exact.estimate <= sampled.high:
            yield checked(False, f"At λ = {lam} the exact rate is outside the sampled interval.")
    applicable = [
        lam for lam, b in zip(sweep.scales, bounds, strict=True) if not b.failed_hypothesis
    ]
    if claim.uniform and applicable:
        yield _uniformity(panel, applicable[0])


def untested_clauses(claim: RateBound, evidence: Sequence[Evidence]) -> Iterator[Evidence]:
    """A clause that no proof covers needs a measured point at which it could have failed."""
    if any(item.finding in (Finding.PROVES, Finding.REFUTES) for item in evidence):
        return
    bounds = [bound for item in of_kind(SweepEvidence, evidence) for _, bound in item.points]
    for index, clause in enumerate(claim.clauses):
        if not any(bound.clauses[index].was_tested for bound in bounds):
            yield checked(
                False,
                f"No measured point decides the clause “{clause.name}”: add a case that meets its "
                "hypotheses, with its bound below 1.",
            )


def _confirmed_violation(claim: RateBound, panel: Panel) -> Violation | None:
    """The first violated point that is exact, or that stands on fresh draws."""
    experiment = panel.experiment
    fresh = experiment.on_fresh_draws()
    for lam in panel.sweep.scales:
        for clause in (None, *claim.clauses):
            if experiment.compare(claim, lam, clause).status is Status.VIOLATED:
                exact = experiment.is_exact(claim, lam)
                judge = experiment if exact else fresh
                comparison = judge.compare(claim, lam, clause)
                if comparison.status is Status.VIOLATED:
                    name = clause.name if clause else None
                    return Violation(judge.point(lam), Standing.of(comparison), name, exact)
    return None


def _uniformity(panel: Panel, lam: Fraction) -> Evidence:
    test, finding = panel.experiment.uniformity(lam), Finding.SUPPORTS
    outcome = f"{len(test.tests)} tests find no departure from uniform"
    if test.p_value < ERROR_EACH:
        test = panel.experiment.on_fresh_draws().uniformity(lam, 4 * test.draws)
        confirmed = test.p_value < 1 - CONFIRMATION
        finding = Finding.REFUTES if confirmed else Finding.SILENT
        outcome = (
            f"it is not uniform, and shows {test.strongest}"
            if confirmed
            else "a departure from uniform did not stand on fresh draws"
        )
    p_value = "< 1e-300" if test.p_value < 1e-300 else f"≤ {test.p_value:.2g}"
    summary = (
        f"{panel.sweep.title}, the direction at one point with λ = {float(lam):g}: {outcome} "
        f"({test.draws:,} draws, p {p_value})."
    )
    return UniformityTest(finding, summary, lam=float(lam), test=test)
