"""One description of a claim, with nothing run. The terminal, HTML, LaTeX and JSON all show it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import sympy

from relubias.text.json_output import INLINE, NOT_IN_JSON
from relubias.text.wording import attack_name, tidy
from theorems.claims import ANY_LAW, Claim, RateBound
from theorems.formal.coq_evidence import CoqStatement, coq_statement
from theorems.formal.setting import existential
from theorems.notation import formula, law_in_words, tex
from theorems.probability.variables import Variable, read
from theorems.steps import Step, Uses, Written
from theorems.symbols import DENSITY, MEANINGS


@dataclass(frozen=True)
class Formula:
    expression: sympy.Basic = field(metadata=NOT_IN_JSON)
    formula: str
    tex: str

    @classmethod
    def of(cls, expression: sympy.Basic) -> "Formula":
        return Formula(expression, formula(expression), tex(expression))


@dataclass(frozen=True)
class Hypothesis(Formula):
    name: str


@dataclass(frozen=True)
class Quantity(Formula):
    """With `exists`, the claim says only that some value will do."""

    meaning: str
    exists: bool


@dataclass(frozen=True)
class FurtherBound:
    name: str
    hypotheses: Sequence[Hypothesis]
    bound: Formula


@dataclass(frozen=True)
class RateDescription:
    """`symbols` are those that its formulas use."""

    law: str
    attack: str
    attack_name: str = field(metadata=NOT_IN_JSON)
    refines: str
    masks: str
    parameters: Mapping[str, Sequence[float]]
    clauses: Sequence[FurtherBound]
    symbols: Sequence[Quantity] = field(metadata=NOT_IN_JSON)


@dataclass(frozen=True)
class StatedWitness:
    story: str
    values: Mapping[str, object]


@dataclass(frozen=True)
class FaultyStep:
    name: str
    place: str
    printed: str
    witness: str
    repair: str


@dataclass(frozen=True)
class Description:
    """Its texts are on one line each, and `$…$` in them is TeX."""

    id: str
    title: str
    gist: str = field(metadata=NOT_IN_JSON)
    source: str
    statement: str
    hypotheses: Sequence[Hypothesis]
    conclusion: Formula | None
    false_if: str
    true_if: str
    repair: str
    notes: Sequence[str]
    missing: str
    quantities: Sequence[Quantity]
    formal: CoqStatement | None
    rate: RateDescription | None = field(metadata=INLINE)
    witnesses: Sequence[StatedWitness] = field(metadata=NOT_IN_JSON)
    faulty_steps: Sequence[FaultyStep] = field(metadata=NOT_IN_JSON)
    outline: Sequence[str] = field(metadata=NOT_IN_JSON)

    @property
    def existential(self) -> list[Quantity]:
        return sorted((q for q in self.quantities if q.exists), key=lambda q: str(q.expression))


def describe(claim: Claim) -> Description:
    found = existential(claim.quantities)
    return Description(
        id=claim.id,
        title=claim.title,
        gist=tidy(claim.gist),
        source=claim.source,
        statement=tidy(claim.statement),
        hypotheses=_hypotheses(claim.hypotheses),
        conclusion=None if claim.conclusion is None else Formula.of(claim.conclusion),
        false_if=tidy(claim.false_if),
        true_if=tidy(claim.true_if),
        repair=claim.repair,
        notes=[tidy(note) for note in claim.notes],
        missing=tidy(claim.missing),
        quantities=_quantities({**claim.quantities, **_random_variables(claim)}, found),
        formal=coq_statement(claim),
        rate=_rate(claim) if isinstance(claim, RateBound) else None,
        witnesses=[StatedWitness(tidy(w.story), w.values) for w in claim.witnesses],
        faulty_steps=[
            FaultyStep(s.name, s.place, tidy(s.printed), tidy(s.witness.story), tidy(s.repair))
            for s in claim.broken_steps
        ],
        outline=[_step(step) for step in claim.proof],
    )


def _random_variables(claim: Claim) -> dict[sympy.Expr, str]:
    stated = [*claim.hypotheses.values(), *([] if claim.conclusion is None else [claim.conclusion])]
    variables = sympy.ordered(read(sympy.Tuple(*stated)).atoms(Variable))
    return {variable: f"a random variable, {law_in_words(variable)}" for variable in variables}


def _rate(claim: RateBound) -> RateDescription:
    formulas = [claim.conclusion, *claim.hypotheses.values()]
    for clause in claim.clauses:
        formulas += [clause.bound, *clause.hypotheses.values()]
    known = MEANINGS | DENSITY if claim.law == ANY_LAW else MEANINGS
    meanings = {s: meaning for s, meaning in known.items() if sympy.Tuple(*formulas).has(s)}
    for symbol, values in claim.parameters.items():
        meanings[symbol] = f"a parameter, measured at {', '.join(map(str, values))}"
    return RateDescription(
        law=claim.law,
        attack=claim.attack,
        attack_name=attack_name(claim.attack),
        refines=claim.refines,
        masks=claim.masks,
        parameters={s.name: list(map(float, values)) for s, values in claim.parameters.items()},
        clauses=[
            FurtherBound(clause.name, _hypotheses(clause.hypotheses), Formula.of(clause.bound))
            for clause in claim.clauses
        ],
        symbols=_quantities(meanings),
    )


def _hypotheses(relations: Mapping[str, sympy.Basic]) -> list[Hypothesis]:
    return [Hypothesis(**vars(Formula.of(h)), name=name) for name, h in relations.items()]


def _quantities(
    meanings: Mapping[sympy.Symbol, object], found: Sequence[sympy.Symbol] = ()
) -> list[Quantity]:
    return [
        Quantity(**vars(Formula.of(symbol)), meaning=tidy(str(meaning)), exists=symbol in found)
        for symbol, meaning in meanings.items()
    ]


def _step(step: Step) -> str:
    if isinstance(step, Uses):
        return f"{step.name} (uses {getattr(step.claim, 'id', step.claim)})"
    if isinstance(step, Written):
        return f"{step.name} ({step.kind}, not machine-checked): {tidy(step.argument)}"
    return f"{step.name} ({step.kind})"
