"""Spec.v against the Python that measures: Coq must prove each value that Python computes."""

import math
import random
from dataclasses import replace
from fractions import Fraction
from threading import Event

import pytest
import sympy
import torch
from sympy import Rational
from sympy.stats import Expectation, FiniteRV, Probability, Variance

from constructions.network import Network
from constructions.rationals import Rationals
from constructions.scenario import Scenario
from montecarlo import M, U, custom_attack
from montecarlo.rates.exact import exact_attack_rate
from montecarlo.rates.exact_setup import ExactSetup
from montecarlo.rates.named_attacks import rate_attack
from montecarlo.rates.perturbations import attack_offsets
from theorems import built_in, sum_of
from theorems.evaluation import Undefined, enclose
from theorems.formal.building import BuildFolder, Refused, module_of, quiet, sources_for
from theorems.formal.terms import term
from theorems.functions import g
from theorems.ledger.small_scenarios import ONE_UNIT
from theorems.probability.listing import Listing
from theorems.symbols import THETA_FORMULA, C, lam, m, mu, n, theta
from torch_impl import Masked, sign_attack
from torch_impl.bias.conversion import from_exact

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("coq")]

TACTICS = """From Relubias Require Import Counterexamples LeakSpec FiniteSpec.
Definition vector (l : list R) : vec := fun j => nth j l 0.
Definition matrix (l : list (list R)) : mat := fun i => vector (nth i l []).
Lemma step_by_cases : step = fun t => if Rlt_dec 0 t then 1 else 0.
Proof. extensionality t; unfold step; destruct Rlt_dec; indicators; lra. Qed.
Ltac unfolded :=
  cbv -[Rplus Rmult Rminus Ropp Rdiv Rinv IZR Rlt Rle Rgt Rge
    Rlt_dec Rle_dec Rcase_abs exp indicator step]; rewrite ?step_by_cases;
  repeat match goal with |- context [- ?t] => rewrite <- (Rminus_0_l t) end; cbv beta.
Ltac settled t := lazymatch t with
  | context [Rlt_dec] => fail | context [Rle_dec] => fail | context [Rcase_abs] => fail | _ => idtac
  end.
(* Decides the innermost comparison, until none is left. *)
Ltac compare := repeat (let fact := fresh in match goal with
  | |- context [Rlt_dec ?a ?b] => settled (a, b); destruct (Rlt_dec a b) as [fact | fact]
  | |- context [Rle_dec ?a ?b] => settled (a, b); destruct (Rle_dec a b) as [fact | fact]
  | |- context [Rcase_abs ?a] => settled a; destruct (Rcase_abs a) as [fact | fact]
  end; try (exfalso; lra); clear fact; unfolded).
Ltac evaluate := unfolded; compare; indicators; try lra; lia.
(* Unfolded all at once, an attack is too large. So each part is replaced by its value in turn. *)
Lemma next_index a b l X r i : argmax (b :: l) X = r ->
  (if Rlt_dec (X a) (X r) then r else a) = i -> argmax (a :: b :: l) X = i.
Proof. now intros <- <-. Qed.
Ltac top := lazymatch goal with
  | |- argmax [_] _ = _ => cbn [argmax]; reflexivity
  | _ => eapply next_index; [top | unfolded; compare; reflexivity] end.
Ltac indices := unfold label, target, g, largest; repeat match goal with
  |- context K [argmax ?l ?X] => let E := fresh in let listed := eval compute in l in
    eassert (E : argmax listed X = _) by top;
    refine (eq_ind_r (fun v => ltac:(let goal := context K [v] in exact goal)) _ E); clear E end.
Ltac chance := unfold chance_rate, over_points, chance, fraction, mean, changes_label;
  cbn -[label Rplus Rdiv INR]; indices; evaluate.
Lemma next_step s W x y stride k V : walk s W x y stride k = V -> walk s W x y stride (S k) =
  fun j => V j + signs (dimension s) (slope s W (move x stride V) y (target s W x y)) j.
Proof. now intros <-. Qed.
Ltac step_after earlier := rewrite (next_step _ _ _ _ _ _ _ earlier); indices;
  apply functional_extensionality; intros [| [| [| j]]]; evaluate.
Lemma sign_quotient a b : 0 < b -> sign (a / b) = sign a.
Proof. intros P%Rinv_0_lt_compat; unfold Rdiv; rewrite Rmult_comm; now apply sign_scale. Qed.
Lemma exp_between a : -8 < a < 8 ->
  0 < exp a /\\ (1 + a / 8) ^ 8 <= exp a /\\ (1 - a / 8) ^ 8 * exp a <= 1.
Proof.
  assert (Power : forall t, -8 < t -> (1 + t / 8) ^ 8 <= exp t).
  { intros t L; replace (exp t) with (exp (t / 8) ^ 8).
    - apply pow_incr; split; [lra | apply exp_ineq1_le].
    - simpl; rewrite Rmult_1_r, <- !exp_plus; f_equal; lra. }
  intros; pose proof (exp_pos a); repeat split; auto; [apply Power; lra |].
  replace (1 - a / 8) with (1 + - a / 8) by lra; rewrite <- (Rinv_l (exp a)) at 2 by lra.
  rewrite <- exp_Ropp; apply Rmult_le_compat_r, Power; lra.
Qed.
Ltac enclose a := pose proof (exp_between a ltac:(lra)).
"""


def number(value):
    value = Fraction(value)
    return f"({value.numerator} / {value.denominator})"


def listed(values, each=number):
    return f"[{'; '.join(map(each, values))}]"


def network_in_coq(network):
    text, previous = "Affine", network.dimension
    for layer in network.layers:
        weight, bias = listed(layer.weight.fractions(), listed), layer.bias.fractions()
        text = f"After ({text} {previous} (matrix {weight}) (vector {listed(bias)}))"
        previous = len(bias)
    return text.removeprefix("After ")


def in_coq(scenario):
    network, x = network_in_coq(scenario.network), listed(scenario.points[0].fractions())
    return (
        f"{{| classes := {scenario.network.classes}; dimension := {scenario.network.dimension};\n"
        f"radius := {number(scenario.rho)}; points := [(vector {x}, {scenario.labels[0]}%nat)];\n"
        f"logit := output {network}; jacobian := W_at {network} |}}"
    )


@pytest.fixture
def coq_proves(tmp_path, monkeypatch):
    """Checks (statement, proof) pairs, and returns why Coq refused them, if it did."""
    monkeypatch.setenv("RELUBIAS_COQ_SECONDS", "900")  # for a slow or busy machine

    def run(facts, definitions=""):
        file, folder = tmp_path / "generated.v", tmp_path / "build"
        folder.mkdir()
        examples = [f"Example e{i} : {s}.\nProof. {p}. Qed." for i, (s, p) in enumerate(facts)]
        file.write_text("\n".join([TACTICS, definitions, *examples]))
        try:
            BuildFolder(folder, sources_for(file), quiet, Event()).build([module_of(file)])
        except Refused as cause:
            return str(cause)
        return ""

    return run


def scenario_of(hidden, output, point, label=0):
    layers = [{"weight": weight, "bias": bias} for weight, bias in (hidden, output)]
    return Scenario.from_dict(
        {"layers": layers, "points": [point], "labels": [label], "rho": "3/4"}
    )


def seeded_case(seed):
    """Multiples of 1/2 are exact in floats, and often tie or land on a kink."""
    rng = random.Random(seed)

    def values(*shape):
        return [values(*shape[1:]) for _ in range(shape[0])] if shape else rng.randint(-2, 2) / 2

    layers = (values(2, 2), values(2)), (values(3, 2), values(3))
    return scenario_of(*layers, values(2), rng.randrange(3)), values(3, 2)


FLAT = ([[0, 0]], [1])
# Each is a scenario, a mask, and the direct attack's direction, as the convention gives it.
CONVENTIONS = {
    "a zero gradient leaves its coordinate alone": (
        scenario_of(([[1, 1]], [0]), ([[0], [1]], [1, 0]), [0.5, 0.5]),
        [[1, 0], [0, 1]],
        [0, 1],
    ),
    "a tie between rivals goes to the first": (
        scenario_of(FLAT, ([[0], [0], [0]], [1, 0, 0]), [0, 0]),
        [[0, 0], [1, -1], [-1, 1]],
        [1, -1],
    ),
    "the target comes from the masked network": (
        scenario_of(FLAT, ([[0], [0], [0]], [1, 0.5, 0]), [1, 0]),
        [[0, 0], [-1, 1], [1, -1]],
        [1, -1],
    ),
    "a unit on its kink is off": (
        scenario_of(([[1, 0]], [-0.5]), ([[0], [2]], [1, 0]), [0.5, 0.5]),
        [[0, 0], [-1, 1]],
        [-1, 1],
    ),
    "steps turn back at a ridge": (
        scenario_of(([[1, 0]], [-0.625]), ([[0], [-2]], [1, 0]), [0.5, 0.5]),
        [[0, 0], [1, 1]],
        [1, 1],
    ),
    "a tie between labels goes to the first": (
        scenario_of(([[1, 0]], [-1]), ([[0], [1]], [0, 0]), [0.5, 0], label=1),
        [[1, 0], [0, 1]],
        [1, -1],
    ),
}


def offsets(scenario, mask, attack, steps):
    """The sum of the steps' signs, on which the rates' sampler and `sign_attack` must agree."""
    setup, mask = ExactSetup(scenario), torch.tensor(mask, dtype=torch.float64)
    index = torch.zeros(1, 1, dtype=torch.long)
    found = attack_offsets(setup, rate_attack(attack, steps), mask[None], index, seed=0)
    model, rho = Masked(from_exact(scenario.network), mask), float(scenario.rho)
    moved = sign_attack(model, setup.x, setup.y, attack=attack, rho=rho, steps=steps)
    assert torch.equal(moved, setup.x + found * rho / steps)
    return found[0].tolist()


STRIDE = "(radius s / INR 3)"


def facts_of(scenario, mask):
    x, y = scenario.points[0].fractions(), scenario.labels[0]
    at = f"(matrix {listed(mask, listed)}) (vector {listed(x)})"
    masked = [
        f + sum(Fraction(w) * v for w, v in zip(row, x, strict=True))
        for f, row in zip(scenario.network(x), mask, strict=True)
    ]
    by_logits = "; ".join(
        [
            "unfold fgsm, signs, loss_gradient",
            "cbn [s classes dimension seq total Nat.ltb Nat.leb]",
            *(
                f"replace (masked_logit s {at} {i}%nat) with {number(v)} by evaluate; "
                f"enclose {number(v)}"
                for i, v in enumerate(masked)
            ),
            "rewrite sign_quotient by lra; evaluate",
        ]
    )
    for steps in (1, 2, 3):  # these are e0, e1 and e2
        walked = offsets(replace(scenario, rho=scenario.rho * steps / 3), mask, "multistep", steps)
        earlier = f"e{steps - 2}" if steps > 1 else f"(eq_refl (walk s {at} {y} {STRIDE} 0))"
        yield f"walk s {at} {y} {STRIDE} {steps} = vector {listed(walked)}", f"step_after {earlier}"
    for j, offset in enumerate(walked):
        stated = f"multistep s 3 {at} {y}%nat {j}%nat = {number(Fraction(offset) / 3)}"
        yield stated, "unfold multistep; rewrite e2; evaluate"
    for attack, proof in (("direct", "unfold direct; indices; evaluate"), ("fgsm", by_logits)):
        for j, offset in enumerate(offsets(scenario, mask, attack, 1)):
            yield f"{attack} s {at} {y}%nat {j}%nat = {number(offset)}", proof


@pytest.mark.parametrize("name", CONVENTIONS)
def test_the_attacks_agree_on_each_convention(name, coq_proves):
    scenario, mask, direction = CONVENTIONS[name]
    assert offsets(scenario, mask, "direct", 1) == direction
    assert coq_proves(facts_of(scenario, mask), f"Definition s := {in_coq(scenario)}.") == ""


@pytest.mark.parametrize("seed", range(2))
def test_the_attacks_agree_on_random_networks(seed, coq_proves):
    scenario, mask = seeded_case(seed)
    assert coq_proves(facts_of(scenario, mask), f"Definition s := {in_coq(scenario)}.") == ""


def test_a_deep_network_has_the_parts_that_python_gives_it(coq_proves):
    layers = [([[1, -1], [2, 1]], [0, -1]), ([[1, 2], [-1, 1]], [-1, 1]), ([[3, -2]], ["1/2"])]
    network, facts = Network(layers), []
    for x in ([1, 1], [2, 0], [0, 1], [0, 0], [3, -7]):  # some are on kinks
        at, piece = f"{network_in_coq(network)} (vector {listed(x)})", network.piece_at(x)
        values = {"output {} O": network(x)[0], "B_at {} O": piece.bias[0]}
        values |= {f"W_at {{}} O {j}%nat": w for j, w in enumerate(piece.weight[0])}
        facts += [(f"{name.format(at)} = {number(v)}", "evaluate") for name, v in values.items()]
        smooth = f"{'~ ' * bool(network.on_kink(x))}off_kinks {at}"
        facts.append((smooth, "unfolded; compare; lra"))
    assert coq_proves(facts) == ""


def test_finite_laws_have_the_values_that_listing_gives_them(coq_proves):
    law = {0: Rational(1, 2), 1: Rational(1, 3), 3: Rational(1, 6)}
    total, facts = sum_of(FiniteRV("X", law), 2), []
    in_coq = f"(sum_of [{'; '.join(f'({v}, {p})' for v, p in law.items())}] 2)"
    for statistic, said in {
        Expectation(total**2): f"expectation {in_coq} (fun s => s ^ 2)",
        Variance(total): f"variance {in_coq} (fun s => s)",
        Probability(total > 2): f"expectation {in_coq} (fun s => step (s - 2))",
    }.items():
        facts.append((f"{said} = {Listing().plain(statistic)}", "evaluate"))
    facts += [(f"choose 4 {k} = {math.comb(4, k)}", "unfold choose; simpl; lra") for k in (2, 5)]
    assert coq_proves(facts) == ""


@pytest.mark.parametrize(
    "name", ["a unit on its kink is off", "a tie between labels goes to the first"]
)
def test_labels_and_chance_agree(name, coq_proves):
    scenario = CONVENTIONS[name][0]
    setup, x = ExactSetup(scenario), f"(vector {listed(scenario.points[0].fractions())})"
    facts = [
        (f"label s {x} = {scenario.network.labels(scenario.points)[0]}%nat", "now indices"),
        (f"chance_rate s = {number(setup.corner_table().double().mean().item())}", "chance"),
        (f"sup_norm 2 {x} = {number(setup.norms.high)}", "evaluate"),
    ]
    assert coq_proves(facts, f"Definition s := {in_coq(scenario)}.") == ""


def test_clipped_pgd_and_its_chance_rate_agree(coq_proves):
    scenario = scenario_of(([[1, 1]], [-1.25]), ([[0], [-2]], [1, 0]), [0.5, 0.25])
    setup, mask, rho = ExactSetup(scenario), [[0, 0], [1, 3]], scenario.rho
    attack, index = rate_attack("pgd", 2, clip=True, step_size=rho / 2), torch.zeros(1, 1).long()
    moves = attack_offsets(setup, attack, torch.tensor([mask]).double(), index, 0)
    (end,) = (setup.x + moves * float(rho) / 2).clamp(0, 1).tolist()
    assert end == [0.5, 1]  # the first coordinate turns back at the ridge
    at = f"(matrix {listed(mask, listed)}) (vector {listed(scenario.points[0].fractions())})"
    entrywise = "apply functional_extensionality; intros [| [| [| j]]]"

    def step(signs):
        """Unfolded within the clipping, the gradient would be copied many times."""
        return (
            f"replace (fgsm s _ _ _) with (vector {listed(signs)}) by (symmetry; "
            "rewrite (fgsm_two_classes s) by (simpl; lia); unfold direct; "
            f"rewrite only_target by (simpl; lia); {entrywise}; evaluate); {entrywise}; "
            "unfold clip, move, vector; simpl; order_cases; lra"
        )

    first = f"clipped_pgd s (1 / 2) 1 {at} O = vector [7 / 8; 5 / 8]"
    second = f"clipped_pgd s (1 / 2) 2 {at} O = vector {listed(end)}"
    earlier = f"assert (E : {first}) by (cbn [clipped_pgd]; {step([1, 1])})"
    facts = [(second, f"{earlier}; cbn [clipped_pgd] in *; rewrite E; clear E; {step([-1, 1])}")]
    clipped = number(setup.corner_table(clip=True).double().mean().item())
    facts.append((f"clipped_chance_rate s = {clipped}", "unfold clipped_chance_rate; chance"))
    assert coq_proves(facts, f"Definition s := {in_coq(scenario)}.") == ""


def test_an_attacker_is_told_what_python_tells_it_and_meets_the_norms_that_python_finds(coq_proves):
    one = scenario_of(([[3, -4]], [1]), ([[0], [1]], [1, 0]), [0.5, 0.25])
    both = replace(one, points=Rationals.of([[0.5, 0.25], [0, 1]]), labels=(0, 0))
    setup, mask, told = ExactSetup(both), [[1, 2], [3, 4]], []
    custom_attack("told")(lambda output, gradient, x, y: told.append(gradient[0]) or x)
    facts, x = [], "(vector [1 / 2; 1 / 4])"
    for gradient, blind in ((f"(jacobian s {x})", False), ("(fun _ _ => 0)", True)):
        masks, index = torch.tensor([mask]).double(), torch.zeros(1, 1).long()
        attack_offsets(setup, rate_attack("told", blind=blind), masks, index, 0)
        answer = f"answer 2 2 {gradient} (matrix {listed(mask, listed)}) 1%nat 1%nat"
        facts.append((f"{answer} = {number(told[-1][1, 1].item())}", "evaluate"))
    found, asking = setup.constants(rate_attack("told")), "(fun x _ => Ask x (fun _ _ => Stop x))"
    each = "intros x y [[= <- _] | [[= <- _] | []]]; repeat split; auto"
    own = "exists (fun x _ => entry_sum 2 2 (fun i j => Rabs (jacobian s x i j))); split; [| split]"
    sums = (
        f"{own}; [intros; do 2 (apply total_nonneg; intros); apply Rabs_pos | evaluate | "
        f"{each}; apply Rle_refl]"
    )
    facts.append((f"mean_sum_at_most s 1 {asking} {number(found.mean_sum)}", sums))
    facts.append((f"frobenius_at_most s 1 {asking} {number(found.frobenius)}", f"{each}; evaluate"))
    assert (found.mean_sum, found.frobenius) == (Fraction(7, 2), 5)
    definition = in_coq(both).replace("0%nat)]", "0%nat); (vector [0; 1], 0%nat)]")
    assert coq_proves(facts, f"Definition s := {definition}.") == ""


def test_another_convention_would_be_noticed(coq_proves):
    scenario, mask, _ = CONVENTIONS["a zero gradient leaves its coordinate alone"]
    stated, proof = next(facts_of(scenario, mask))
    wrong = stated.replace("= vector [(0 / 1);", "= vector [1;")
    assert "generated.v, line" in coq_proves(
        [(wrong, proof)], f"Definition s := {in_coq(scenario)}."
    )


def test_the_laws_have_the_quantiles_of_the_bands_that_are_sampled(coq_proves):
    facts = []
    for law in (U(3), M(3)):
        for row in range(3):
            bands = law.bands(row)
            for level in (Fraction(i, 7) for i in range(1, 7)):
                band, part = divmod(level * len(bands), 1)
                low, high = bands[band]
                value = low + part * (high - low)
                facts.append(
                    (f"{law.name} 3 {row}%nat {number(level)} = {number(value)}", "evaluate")
                )
    assert coq_proves(facts) == ""


def test_the_refutations_are_of_the_witness_that_is_replayed(coq_proves):
    scenario, direct = Scenario.from_dict(ONE_UNIT), rate_attack("direct")
    same = "logit witness z i = logit s z i /\\ jacobian witness z i O = jacobian s z i O"
    facts = [
        (
            f"forall z i, (i < 3)%nat -> {same}",
            "intros z [| [| [| i]]] L; try lia; unfolded; "
            "repeat destruct Rlt_dec; repeat destruct Rle_dec; lra",
        ),
        (
            "radius witness = radius s /\\ chance_rate witness = chance_rate s",
            "split; [evaluate | rewrite witness_chance; chance]",
        ),
    ]
    for law, theorem in ((M(1), "witness_under_M"), (U(20), "(witness_under_U 20)")):
        at_least = number(exact_attack_rate(scenario, law, direct))
        stated = f"forall p, is_rate witness ({law.name} {law.lam}) (direct witness) p"
        facts.append((f"{stated} -> {at_least} <= p", f"intros p H; apply {theorem} in H; lra"))
    assert coq_proves(facts, f"Definition s := {in_coq(scenario)}.") == ""


def random_formula(rng, depth):
    if depth == 0:
        return rng.choice([C, lam, mu, n, m, sympy.Rational(rng.randint(-5, 5), rng.randint(1, 3))])
    a, b = random_formula(rng, depth - 1), random_formula(rng, depth - 1)
    powers = (a ** rng.choice([2, -1, -2, n, -n, m - 1]),)
    return rng.choice([a + b, a - b, -a * b, a / (b or 1), abs(a - b), sympy.Min(a, b), *powers])


def test_printed_formulas_have_the_values_that_python_gives_them(coq_proves):
    values = {C: Fraction(3, 10), lam: Fraction(7, 2), mu: Fraction(2, 3), n: 3, m: 4}
    rng, formulas = random.Random(0), []
    while len(formulas) < 40:
        try:
            formulas.append(random_formula(rng, 3))
            enclose(formulas[-1], values)
        except (Undefined, ValueError):
            formulas = formulas[:-1]
    formulas += [g(sympy.Rational(c, 10), n, theta) for c in (0, 1, 3, 6, 9, 10)]
    formulas += [built_in()[f"theorem-4.4-{x}"].bound for x in ("repaired", "sharp", "one-step")]
    known = " ".join(
        f"let {s} := {f'{v}%nat' if s.is_integer else number(v)} in" for s, v in values.items()
    )
    known += f" let theta := {number(enclose(theta, values).exact)} in"
    formulas.append(THETA_FORMULA)
    facts = [
        (f"{known} {term(f)} = {number(enclose(f, values).exact)}", "cbv zeta; indices; evaluate")
        for f in formulas
    ]
    assert coq_proves(facts) == ""
