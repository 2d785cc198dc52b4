"""What a claim is. Everything here is data; the packages above measure and replay it."""

import inspect
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

import sympy
from sympy.logic.boolalg import Boolean

from theorems.attack_names import ANY_ATTACK, FRESH, AttackName
from theorems.errors import InputError, unknown_name
from theorems.evaluation import exact_expression
from theorems.proving.declarations import admits
from theorems.steps import Step
from theorems.symbols import DENSITY, MEANINGS, B, C, G, L, beta, epsilon, lam, mu, rate, theta

Hypotheses = Mapping[str, Any]
ANY_LAW = "any"
COQ_NAME = r"[A-Za-z][A-Za-z0-9_']*"
_MOST_SETTINGS = 64


@dataclass(frozen=True)
class Witness:
    """A counterexample as plain data. `values` are what its replay needs, by name.

    For a rate: `scenario` and `lam`, and if they matter `mu`, `beta`, `epsilon`, `steps`,
    `queries`, `step_size` and the `clause` that it breaks. Against a claim about any law or any
    attack, it names its `law` or its `attack`.
    """

    story: str
    values: Mapping[str, Any]


@dataclass(frozen=True, kw_only=True)
class BrokenStep:
    """A faulty step of a printed proof. It is listed only when its witness replays.

    Where the step is a formula, `relation` is that formula and the witness gives its symbols
    values. Otherwise `replay` names the function that replays it, given the claim and the step.
    """

    name: str
    place: str
    printed: str
    witness: Witness
    repair: str
    relation: Any = None
    replay: str = ""


@dataclass(frozen=True, kw_only=True)
class Clause:
    """A "furthermore" part of a theorem: another bound under added hypotheses."""

    name: str
    hypotheses: Hypotheses
    bound: sympy.Expr

    def __post_init__(self) -> None:
        object.__setattr__(self, "hypotheses", _relations(self.hypotheses, self.name))
        object.__setattr__(self, "bound", _formula(self.bound, self.name))

    @property
    def condition(self) -> Boolean:
        return sympy.And(*self.hypotheses.values())


@dataclass(frozen=True, kw_only=True)
class Case:
    """A small scenario on which a bound is measured, chosen to come close to it.

    A bound on any attack is measured there with `attack`, by default FGSM.
    """

    name: str
    scenario: Mapping[str, Any]
    steps: int = 1
    attack: str = ""

    def __post_init__(self) -> None:
        if hasattr(self.scenario, "to_dict"):  # a Scenario, which this package cannot import
            object.__setattr__(self, "scenario", self.scenario.to_dict())


@dataclass(frozen=True)
class Coq:
    """The Coq theorem that proves a claim. Its statement is printed from the claim itself.

    It is in `file`, which is sought beside the Python file that names it, or else is one of the
    toolkit's own. With `refutes`, it proves the statement false, as a second check of a witness.
    """

    theorem: str
    file: str | Path | None = None
    _: KW_ONLY
    refutes: bool = False

    def __post_init__(self) -> None:
        _require_coq_name(self.theorem, "theorem")
        if self.file is not None:
            object.__setattr__(self, "file", _coq_file(self.file, self.theorem))


@dataclass(frozen=True)
class Defined:
    """A quantity that a Coq file of yours defines, as a value in a claim's `quantities`.

    It is the real number `name` of the symbols `arguments`, of which a whole one is a `nat`.
    The file lies beside that of the claim's theorem, or is that file, and is shown as trusted.
    """

    meaning: str
    name: str
    arguments: Sequence[sympy.Symbol] = ()
    _: KW_ONLY
    file: str | Path

    def __post_init__(self) -> None:
        _require_coq_name(self.name, "definition")
        listed = isinstance(self.arguments, list | tuple)
        if not (listed and all(isinstance(each, sympy.Symbol) for each in self.arguments)):
            raise InputError(f"the arguments of {self.name} must be a list of symbols")
        object.__setattr__(self, "arguments", tuple(self.arguments))
        object.__setattr__(self, "file", _coq_file(self.file, self.name))

    def __str__(self) -> str:
        return self.meaning


def _require_coq_name(name: Any, kind: str) -> None:
    if not isinstance(name, str) or not re.fullmatch(COQ_NAME, name):
        raise InputError(f"{name!r} is not the name of a Coq {kind}")


def _coq_file(file: Any, owner: str) -> Path:
    if not isinstance(file, str | Path) or Path(file).suffix != ".v":
        raise InputError(f"the file of {owner} must end in .v, not {file!r}")
    # Past this function, __post_init__ and __init__, to the caller. A notebook has no file.
    caller = inspect.stack(0)[3].frame.f_globals.get("__file__", "")
    return (Path(caller).parent / Path(file).expanduser()).absolute()


@dataclass(frozen=True, kw_only=True, eq=False)
class Claim:
    """A statement, with its proof or its witnesses.

    `title` is plain text. In the longer texts, `$…$` is TeX. A refuted claim says under which
    reading it is false (`false_if`), under which it is true (`true_if`), and names its `repair`.
    `printed_steps` are sound steps of the source's proof that `proof` does not go through.

    A formula holds for all values of its symbols, unless `quantities` gives some of them a meaning,
    such as a probability. Where `formal` proves the claim, `proof` is the explanation for people.
    `missing` says which step keeps a supported claim from being proved.

    The packages above do what needs their machinery, and a claim names those functions as
    "module:function": its `checks`, which take the claim and a seed; the one that measures it
    `on_model`; and the one that draws its `figures`. `gist` is for a reader who knows no notation.
    """

    id: str
    title: str = ""
    gist: str = ""
    source: str = ""
    statement: str = ""
    hypotheses: Hypotheses = field(default_factory=dict)
    conclusion: Any = None
    proof: Sequence[Step] = ()
    printed_steps: Sequence[Step] = ()
    witnesses: Sequence[Witness] = ()
    broken_steps: Sequence[BrokenStep] = ()
    false_if: str = ""
    true_if: str = ""
    repair: str = ""
    notes: Sequence[str] = ()
    quantities: Mapping[sympy.Symbol, str | Defined] = field(default_factory=dict)
    formal: Coq | None = None
    missing: str = ""
    checks: Sequence[str] = ()
    on_model: str = ""
    figures: str = ""

    def __post_init__(self) -> None:
        # An id names files and anchors.
        if not isinstance(self.id, str) or not re.fullmatch(r"[A-Za-z0-9][\w.-]{0,79}", self.id):
            raise InputError(f"the id {self.id!r} must be letters, digits, '.', '_' and '-'")
        object.__setattr__(self, "title", str(self.title or self.id))
        object.__setattr__(self, "hypotheses", _relations(self.hypotheses, self.id))
        if self.conclusion is not None:
            stated = _relations({"conclusion": self.conclusion}, self.id)
            object.__setattr__(self, "conclusion", stated["conclusion"])
        if isinstance(self.proof, Step):
            raise InputError(f"{self.id}: its proof must be a list of steps, even if there is one")
        for step in self.proof:
            if not isinstance(step, Step):
                raise InputError(f"{self.id}: {step!r} in its proof is not a step")
        for symbol, meaning in self.quantities.items():
            # A proof would take its sign for granted, and Coq is never asked for that.
            if isinstance(meaning, Defined) and symbol != sympy.Symbol(str(symbol), real=True):
                raise InputError(
                    f"{self.id}: declare {symbol} with real=True alone, and state its sign"
                )
        if not isinstance(self.formal, Coq | None):
            raise InputError(f'{self.id}: formal must be Coq("its_name"), not {self.formal!r}')


@dataclass(frozen=True, kw_only=True, eq=False)
class RateBound(Claim):
    """A claim that an attack's success rate under a law of masks is at most `bound`.

    With `uniform`, it says that the attack's direction is uniform, so that the rate equals the
    bound. A claim that `refines` another is measured and drawn with it. With `law="any"` it
    speaks of every law whose entries are independent and alike, with a density p of at most `d`:
    only of those with one peak if it is `unimodal`, and with (−ln p)″ ≤ L if it is `smooth`, as it
    is when it mentions `L`. With
    `attack="any"` it speaks of every attack of one query, and with "any+fresh" of every attack of
    `q` queries, each under a fresh mask.

    `parameters` are symbols of its own, each with values to measure and search at. The claim is
    made, and proved, for all their values.
    """

    law: str
    attack: str
    bound: sympy.Expr
    uniform: bool = False
    unimodal: bool = False
    smooth: bool = False
    clauses: Sequence[Clause] = ()
    cases: Sequence[Case] = ()
    refines: str = ""
    parameters: Mapping[sympy.Symbol, Sequence[Any]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.law, type):  # a Law, which this package cannot import
            object.__setattr__(self, "law", getattr(self.law, "name", self.law.__name__))
        object.__setattr__(self, "bound", _formula(self.bound, self.id))
        relation = sympy.Eq if self.uniform else sympy.Le
        object.__setattr__(self, "conclusion", relation(rate, self.bound, evaluate=False))
        name = self.attack_name
        if name.base == ANY_ATTACK and self.attack not in (ANY_ATTACK, ANY_ATTACK + FRESH):
            raise InputError(f"{self.id}: write 'any' or 'any+fresh', which cover {self.attack!r}")
        if (self.unimodal or self.smooth) and self.law != ANY_LAW:
            raise InputError(f"{self.id}: unimodal=True and smooth=True go with law='any'")
        used = sympy.Tuple(*self.formulas).free_symbols
        # Kept as a field, so that a clause with no L in it is still about smooth laws only.
        object.__setattr__(self, "smooth", self.smooth or (self.law == ANY_LAW and L in used))
        known = set(MEANINGS) - {rate}
        if self.law == ANY_LAW:
            known = known - {lam, theta} | set(DENSITY)
        parameters = _parameters(self.parameters, self.id, known | set(MEANINGS))
        object.__setattr__(self, "parameters", parameters)
        for symbol in sorted(used - known - set(parameters), key=str):
            hint = f"import one of {', '.join(sorted(map(str, known)))} from theorems.symbols"
            hint += f", or declare it with parameters={{{symbol}: [1, 2]}}"
            raise unknown_name(f"symbol in {self.id}:", symbol.name, (), hint)
        # mu and beta mean nothing until a hypothesis ties them to the network.
        tied = set().union(*(relation.free_symbols for relation in self.hypotheses.values()))
        implied = {}
        parts: list[RateBound | Clause] = [self, *self.clauses]
        if not _ties_mu(self) and any(_has_mu(part) and not _ties_mu(part) for part in parts):
            implied["gradient below mu/2"] = G < mu / 2
        if beta in used and B not in tied:
            implied["bias part below beta"] = B < beta
        object.__setattr__(self, "hypotheses", {**implied, **self.hypotheses})

    @property
    def masks(self) -> str:
        """Its law, in words."""
        if self.law != ANY_LAW:
            return f"{self.law}(λ)"
        kinds = {"unimodal ": self.unimodal, "smooth ": self.smooth}
        return f"any {''.join(kind for kind, applies in kinds.items() if applies)}law"

    @property
    def attack_name(self) -> AttackName:
        return AttackName.read(self.attack)

    @property
    def formulas(self) -> list[sympy.Basic]:
        """Its bounds and hypotheses, with those of its clauses."""
        parts: list[RateBound | Clause] = [self, *self.clauses]
        return [formula for part in parts for formula in (part.bound, *part.hypotheses.values())]

    def mentions(self, *symbols: sympy.Symbol) -> bool:
        return not self._symbols.isdisjoint(symbols)

    @cached_property
    def _symbols(self) -> set[sympy.Symbol]:
        return set(sympy.Tuple(*self.formulas).free_symbols)

    @property
    def settings(self) -> list[dict[sympy.Symbol, Fraction]]:
        """Each combination of the values listed for its parameters."""
        combinations = product(*self.parameters.values())
        return [dict(zip(self.parameters, values, strict=True)) for values in combinations]

    def of_clause(self, name: str) -> "RateBound":
        """One of its clauses, as a bound by itself."""
        clauses = {clause.name: clause for clause in self.clauses}
        if name not in clauses:
            raise unknown_name(f"clause of {self.id}:", name, clauses)
        hypotheses = dict(self.hypotheses)
        for label, relation in clauses[name].hypotheses.items():
            hypotheses[label] = relation & hypotheses.get(label, sympy.true)
        bound = clauses[name].bound
        return replace(self, hypotheses=hypotheses, bound=bound, uniform=False, clauses=())

    def covers(self, attack: str, steps: int | None = None) -> bool:
        """Whether the claim speaks of this attack, with as many queries as the claim allows.

        The direct attack is `multistep` with k = 1.
        """
        ours, theirs = self.attack_name, AttackName.read(attack)
        if ours.base == ANY_ATTACK:  # C depends on the norm and on clipping, and nothing else does
            as_usual = (theirs.norm, theirs.clip) == (ours.norm, ours.clip)
            return not theirs.blind and (as_usual or not self.mentions(C))
        if {ours.base, theirs.base} == {"direct", "multistep"}:
            return replace(theirs, base=ours.base) == ours and (
                theirs.base == "direct" or steps == 1
            )
        return ours == theirs


def _has_mu(part: RateBound | Clause) -> bool:
    return mu in sympy.Tuple(part.bound, *part.hypotheses.values()).free_symbols


def _ties_mu(part: RateBound | Clause) -> bool:
    return any(h.has(G) and h.has(mu) for h in part.hypotheses.values())


def _formula(expression: Any, owner: str) -> sympy.Expr:
    formula = exact_expression(expression)
    if not isinstance(formula, sympy.Expr):
        raise InputError(f"{owner}: the bound must be an expression, not the relation {formula}")
    if formula.has(sympy.zoo, sympy.nan, sympy.oo, -sympy.oo, sympy.I):
        raise InputError(f"{owner}: the bound divides by zero or is not a real number")
    return formula


def _parameters(
    given: Any, owner: str, reserved: Iterable[sympy.Symbol]
) -> dict[sympy.Symbol, tuple[Fraction, ...]]:
    if not isinstance(given, Mapping) or not all(isinstance(s, sympy.Symbol) for s in given):
        raise InputError(
            f'{owner}: parameters map symbols to values, as in {{Symbol("t"): [1, 2]}}'
        )
    taken, parameters = {symbol.name for symbol in reserved}, {}
    for symbol, listed in given.items():
        if symbol.name in taken and symbol != epsilon:
            raise InputError(f"{owner}: the name {symbol} is taken; give the parameter another")
        taken.add(symbol.name)
        values = [] if isinstance(listed, str) or not isinstance(listed, Iterable) else list(listed)
        if not values:
            raise InputError(f"{owner}: the parameter {symbol} needs a list of values")
        numbers = [exact_expression(_tidied(value), approximate=True) for value in values]
        for value, number in zip(values, numbers, strict=True):
            if not (number.is_Rational and admits(symbol, Fraction(number.p, number.q))):
                raise InputError(
                    f"{owner}: {value} is not a rational number of the kind that the parameter "
                    f"{symbol} is declared to be"
                )
        parameters[symbol] = tuple(dict.fromkeys(Fraction(r.p, r.q) for r in numbers))
    if (count := math.prod(map(len, parameters.values()))) > _MOST_SETTINGS:
        raise InputError(f"{owner}: {count} settings of parameters; the limit is {_MOST_SETTINGS}")
    return parameters


def _tidied(value: Any) -> Any:
    """A parameter's values are only places to measure at, so np.linspace's last digit may go."""
    if not isinstance(value, float) or not math.isfinite(value):
        return value
    simple = Fraction(value).limit_denominator(1000)
    return simple if math.isclose(simple, value, rel_tol=1e-14) else value


def _relations(hypotheses: Hypotheses, owner: str) -> dict[str, Boolean]:
    if not isinstance(hypotheses, Mapping):
        raise InputError(f'{owner}: hypotheses are named, as in {{"large mask": lam > mu}}')
    relations = {}
    for name, given in hypotheses.items():
        if given is True or given is False:
            raise InputError(
                f"{owner}: {name!r} is Python's {given}; write Eq(a, b) or Ne(a, b), not == or !="
            )
        relation = exact_expression(given)
        if not isinstance(relation, Boolean) or relation.is_Symbol:
            raise InputError(f"{owner}: {name!r} must be a relation such as lam > mu, not {given}")
        relations[str(name)] = relation
    return relations
