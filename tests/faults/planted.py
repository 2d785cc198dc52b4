"""Faults to plant, one at a time: each is an edit to a file, and the tests that must catch it."""

from typing import NamedTuple

from theorems.expected import EXPECTED


class Fault(NamedTuple):
    name: str
    file: str
    sound: str
    faulty: str
    tests: str


def claim(claim_id):
    return f"tests/test_claims.py::test_claim[{claim_id}-is-{EXPECTED[claim_id]}]"


RATES, LAWS = "tests/montecarlo/rates/test_sampled_and_exact.py", "tests/montecarlo/test_laws.py"
INTERVALS, VERDICTS = "tests/montecarlo/test_intervals.py", "tests/theorems/test_verdicts.py"
TRIALS, RARE = "tests/montecarlo/rates/test_trials.py", "tests/montecarlo/rates/rare/test_rare.py"
PERTURBATIONS = "tests/montecarlo/rates/test_perturbations.py"
QUERIES = "tests/montecarlo/rates/test_queries.py"
RESUMING = "tests/montecarlo/parallel/test_resuming.py"
DIRECTIONS, PARTS = "tests/torch_impl/test_directions.py", "tests/torch_impl/test_decomposition.py"
MEASUREMENTS = "tests/theorems/test_measurements.py"
ANY_LAW = "tests/theorems/test_any_law.py"
KERNEL = "tests/theorems/formal/test_kernel.py"
ALTERED = "test_an_altered_claim_loses_its_proof_whatever_its_id"
WHOLE = "test_only_a_whole_proof_from_the_four_axioms_is_accepted"
OPERATIONS = "tests/torch_impl/graph/test_operations.py"
ATTACKS = "tests/torch_impl/attacks/test_attacks.py"
TRAINING, LIMITS = "tests/torch_impl/training/test_training.py", "tests/test_limits.py"
CALCULUS, SOUNDNESS = "tests/theorems/test_calculus.py", "tests/theorems/test_soundness.py"

FAULTS = [
    # Bounds
    Fault("a halved constant", "theorems/ledger/theorem_4_5.py",
          "bound=exp(n * mu / lam) * C", "bound=exp(n * mu / lam / 2) * C", claim("theorem-4.5")),
    Fault("a dropped hypothesis", "theorems/ledger/theorem_4_2.py",
          ', "two classes": Eq(m, 2)}', "}", claim("theorem-4.2")),
    Fault("one rival too few", "theorems/ledger/theorem_4_1.py",
          "bound=any_of(m - 1, C)", "bound=any_of(m - 2, C)", claim("theorem-4.1-repaired")),
    Fault("a weakened gradient bound", "theorems/ledger/theorem_4_6.py",
          "G < mu / 4", "G < mu / 2", claim("theorem-4.6")),
    Fault("Coq is not asked about the claim", "theorems/formal/kernel.py",
          ": claim{i} := ltac:(same_words claim{i} (", ":= ((", f"{KERNEL}::{ALTERED}[bound]"),
    Fault("a clause is left out of the statement", "theorems/formal/statements.py",
          "[_clause(clause, symbols) for clause in clauses],",
          "[_clause(clause, symbols) for clause in clauses[:1]],",
          f"{KERNEL}::{ALTERED}[clause added]"),
    Fault("the statement names another law", "theorems/formal/settings/rates.py",
          '"M": "M lam"', '"M": "U lam"', f"{KERNEL}::{ALTERED}[law]"),
    Fault("any axiom is allowed", "theorems/formal/kernel.py",
          "if name not in AXIOMS]", "if False]",
          f"{KERNEL}::{WHOLE}[a fifth axiom of the library]"),
    Fault("coqchk is not heeded", "theorems/formal/kernel.py",
          "_check_files(space, list(unread), users)", "pass", f"{KERNEL}::{WHOLE}[no guard check]"),
    Fault("T falls again past 2λ", "theorems/functions.py",
          "sympy.Max(0, 2 * scale - a)", "(2 * scale - a)", "tests/theorems/test_evaluation.py"),
    Fault("a vacuous bound holds", "theorems/comparison.py",
          "return Status.VACUOUS", "return Status.HOLDS", VERDICTS),
    Fault("C's uncertainty ignored", "theorems/comparison.py",
          "if measured.low > bound.high or", "if measured.low > bound.middle or", VERDICTS),
    Fault("a case outside the hypotheses counts", "theorems/measurements.py",
          "if not self._applies(values):", "if False:", MEASUREMENTS),
    Fault("a construction that misses refutes", "theorems/measurements.py",
          "if not p.has(*self._constructed)", "if True", MEASUREMENTS),
    Fault("an unconfirmed interval refutes", "theorems/measurements.py",
          "1 - (1 - CONFIRMATION) / max(self.intervals, 1)", "1 - ERROR_EACH", MEASUREMENTS),
    Fault("a stack mixes up its classes", "constructions/existence/lemmas.py",
          "for row in rows]", "for row in rows[::-1]]", claim("lemma-2.2")),
    Fault("a solver that gives up proves", "theorems/proving/solver.py",
          "solve(relations)[0] == z3.unsat", "solve(relations)[0] != z3.sat",
          "tests/theorems/test_proving.py"),
    # The checker
    Fault("an antiderivative is not differentiated", "theorems/proving/integrals.py",
          "if not inside.show_equal(slope, function):", "if False:", CALCULUS),
    Fault("an antiderivative may jump", "theorems/proving/integrals.py",
          "        inside.require_defined(primitive)\n",
          "        return primitive.subs(x, end) - primitive.subs(x, start)\n", CALCULUS),
    Fault("a sum may run backwards", "theorems/proving/sums.py",
          'if not premises.show(ordered(start - 1, "<=", end)):', "if False:",
          "tests/theorems/test_false_statements.py"),
    Fault("a closed form needs no base case", "theorems/proving/sums.py",
          "value_at(partial, index, start - 1), combine", "value_at(combine(), index, 0), combine",
          CALCULUS),
    Fault("one side makes a two-sided limit", "theorems/proving/calculus.py",
          '"+-": (1, -1)', '"+-": (1,)', CALCULUS),
    Fault("a derivative is taken on a kink", "theorems/proving/calculus.py",
          "in off_the_kinks(function, *back):", "in ():", CALCULUS),
    Fault("an odd number may replace an even one", "theorems/proving/premises.py",
          "if unmet := unmet_declaration(symbol, value):", "if unmet := None:", SOUNDNESS),
    Fault("a counterexample ignores declarations", "theorems/proving/declarations.py",
          " and unmet_declaration(symbol, number) is None", "", SOUNDNESS),
    Fault("induction starts at 1/2", "theorems/proving/rules.py",
          "not start.is_integer or ", "", SOUNDNESS),
    Fault("a case may be undefined", "theorems/proving/rules.py",
          "        require_defined(there, relation)\n", "", SOUNDNESS),
    Fault("exponents add up where one is undefined", "theorems/proving/translation.py",
          "z3.Implies(adds_up, exp_a * exp_b == exp_c)", "exp_a * exp_b == exp_c", SOUNDNESS),
    Fault("the second opinion never tries an edge", "theorems/proving/second_opinion.py",
          "if near and rng.random() < 0.5:", "if False:", "tests/theorems/test_second_opinion.py"),
    Fault("a chance near 1 is rounded", "theorems/functions.py",
          "-_quantile(1 - chance)", "-_quantile(Fraction(1 - float(chance)))",
          "tests/theorems/test_evaluation.py"),
    # Laws
    Fault("M's bands touch", "montecarlo/laws.py",
          "inner_edge = 2 * torch", "inner_edge = torch", LAWS),
    Fault("U is lopsided", "montecarlo/laws.py",
          "return _uniform(shape,", "return 0.05 + _uniform(shape,", LAWS),
    Fault("any law has a bounded density", "theorems/proving/densities.py",
          "        require_density_at_most(premises, law, where.get(d, d))\n", "", ANY_LAW),
    Fault("a quantile function may fall", "theorems/proving/densities.py",
          "alone.require(rises,", "print(rises,", ANY_LAW),
    Fault("a name keeps the formula of an earlier law", "montecarlo/laws.py",
          "DISTRIBUTIONS.pop(name, None)", "pass", "tests/montecarlo/test_distributions.py"),
    Fault("λ ignored", "montecarlo/laws.py", ".mul_(float(law.lam))", "", RATES),
    Fault("masks are half as wide", "montecarlo/laws.py",
          "2.0 ** (1 - 8 * width", "2.0 ** (-8 * width", TRIALS),
    Fault("every batch draws alike", "montecarlo/parallel/jobs.py",
          'derive(self.seed, "batch", first)', 'derive(self.seed, "batch")', TRIALS),
    Fault("windows favour some points", "montecarlo/rates/trials.py",
          "math.gcd(len(self.victim), self.points_per_draw)", "self.points_per_draw", TRIALS),
    # Attacks
    Fault("the target taken from F", "montecarlo/rates/perturbations.py",
          "+ _masks_times_points(", "+ 0 * _masks_times_points(", claim("theorem-4.1")),
    Fault("the label among the rivals", "torch_impl/directions.py",
          "logits.scatter(-1, y.unsqueeze(-1), -torch.inf)", "logits", DIRECTIONS),
    Fault("the weakest rival as target", "torch_impl/directions.py",
          "_rivals(logits, y).argmax(", "logits.argmin(", DIRECTIONS),
    Fault("a stale gradient in later steps", "torch_impl/directions.py",
          "steepest(gradient_after(offset),", "steepest(first,", RATES),
    Fault("success against the true label", "montecarlo/rates/victim.py",
          "!= self.labels[index]", "!= self.y[index]", RATES),
    Fault("a rate's attack is clipped", "torch_impl/attacks/unclipped.py",
          "move.point, low, high)", "move.point, low, high).clamp(0, 1)", PERTURBATIONS),
    Fault("all draws share their reference points", "torch_impl/attacks/unclipped.py",
          "draws=draws", "draws=1", PERTURBATIONS),
    Fault("G only within the budget, for unmasking", "montecarlo/rates/victim.py",
          "if attack.anywhere else", "if False else", QUERIES),
    Fault("one query too many", "torch_impl/attacks/queries.py",
          "asked == budget.queries", "asked > budget.queries", QUERIES),
    Fault("the fresh masks are all one", "montecarlo/rates/perturbations.py",
          'derive(seed, "query", query)', 'derive(seed, "query")', QUERIES),
    Fault("trials with a budget share a mask", "montecarlo/rates/sampled.py",
          "if unshared.attack.queries:", "if False:", QUERIES),
    Fault("chance in l2 is not on the sphere", "montecarlo/rates/trials.py",
          "rng.standard_normal((draws, n))", "rng.uniform(-1, 1, (draws, n))",
          "tests/montecarlo/rates/test_l2.py"),
    Fault("a theorem for the cube judges the ball", "montecarlo/rates/named_attacks.py",
          "if norm != attack.norm:", "if False:", "tests/relubias/commands/test_rate_attackers.py"),
    # The decomposition
    Fault("a unit is on at 0", "torch_impl/graph/gates.py",
          "aten.threshold_backward(z.b, z.h.detach(), 0)", "z.b * (z.h >= 0)", PARTS),
    Fault("the bias stream uses its own gates", "torch_impl/graph/gates.py",
          "z.b, z.h.detach(), 0)", "z.b, z.b.detach(), 0)", PARTS),
    Fault("the bias part by subtraction", "torch_impl/decomposition.py",
          "    if x.is_meta:",
          "    bias = output - (streams.jacobian(x) @ x.flatten(1)[..., None])[..., 0]\n"
          "    if x.is_meta:", PARTS),
    Fault("a tie decided by its spelling", "torch_impl/graph/gates.py",
          "torch.where(tied, first_at_tie, test.value.bool())", "test.value.bool()", PARTS),
    Fault("a graph cached by shape alone", "torch_impl/graph/capture.py",
          "x.dtype, *seen.calls)", "x.dtype, len(seen.calls))", PARTS),
    Fault("a stale view after a write", "torch_impl/graph/tracing.py",
          "if value.base and value.taken_from != value.base.ref:", "if False:", OPERATIONS),
    Fault("a folded batch norm forgets its mean", "torch_impl/graph/tuning.py",
          "else before - mean)", "else before)", OPERATIONS),
    Fault("a batch may be mixed", "torch_impl/graph/independence.py",
          "(reached.sum(0) > 1).any()", "False", OPERATIONS),
    Fault("kinks judged in floats", "montecarlo/rates/exact_victim.py",
          "<= next(tolerances)", "< 0 * next(tolerances)", RATES),
    Fault("G only at the points, for k steps", "montecarlo/rates/exact_victim.py",
          "self.scenario.rho * reach", "0 * reach", RATES),
    # The referee and the trainer
    Fault("a NaN image is admitted", "torch_impl/attacks/budgets.py",
          "point.flatten(1).sum(1).isfinite()", "point.flatten(1).sum(1) != 1e9", ATTACKS),
    Fault("a pixel too many", "torch_impl/attacks/budgets.py",
          ".sum(1) <= self.size)", ".sum(1) <= self.size + 1)", ATTACKS),
    Fault("the attacker sees through the mask", "torch_impl/attacks/masking.py",
          "gradient + linear_gradient(weights, masks, x)", "gradient", ATTACKS),
    Fault("a step draws by the order of the work", "torch_impl/training/trainer.py",
          "recipe.seed, 2, number)", "recipe.seed, 2, id(self))", TRAINING),
    Fault("a resumed run forgets its optimiser", "torch_impl/training/runs.py",
          "self.trainer.restore_optimiser(checkpoint.optimiser)", "pass", TRAINING),
    # Intervals
    Fault("an interval ignores shared draws", "montecarlo/intervals.py",
          "found = mean_interval(tally, confidence)",
          "found = binomial_interval(int(tally @ range(len(tally))), trials, confidence)",
          RATES),
    Fault("a one-sided tail on both sides", "montecarlo/intervals.py",
          "tail = (1 - confidence) / 2", "tail = 1 - confidence", INTERVALS),
    Fault("the gamblers win too easily", "montecarlo/intervals.py",
          " - math.log(len(_STAKES))", "", INTERVALS),
    Fault("a fixed-size interval under stopping", "montecarlo/intervals.py",
          "== 1 and not stopped", "== 1", "tests/montecarlo/rates/test_sampling_plan.py"),
    Fault("open corners count as lost", "montecarlo/rates/rare/corners.py",
          "(_ENDS != _LOSES)", "(_ENDS == _WINS)", RARE),
    Fault("a success counts for every event", "montecarlo/rates/rare/importance.py",
          " & (leader == event.target)", "", RARE),
    Fault("close rivals are forgotten", "montecarlo/rates/rare/importance.py",
          "Fraction(given.high) + unsampled", "Fraction(given.high)", RARE),
    Fault("a sampled G meets a hypothesis", "constructions/constants.py",
          "Span(self.gradient, math.inf)", "Span(0, self.gradient)",
          "tests/relubias/commands/test_rate_models.py"),
    Fault("a resumed run counts blocks again", "montecarlo/parallel/runner.py",
          "range(done, job.blocks)", "range(job.blocks)",
          f"{RESUMING}::test_an_interrupted_run_resumes_and_is_left_alone_by_other_runs"),
    Fault("a law is known by its name alone", "montecarlo/rates/trials.py",
          "named, seen]", "named]",
          f"{RESUMING}::test_counts_of_a_law_that_has_since_changed_are_not_used"),
    Fault("a changed record is trusted", "theorems/records.py",
          "if is_sound(document):", "if True:", "tests/theorems/test_files.py"),
    Fault("a stored run resumes with other draws", "torch_impl/seeds.py",
          "int(text) if text.isdecimal() else ", "",
          "tests/test_stored.py::test_an_unfinished_run_still_resumes"),
    Fault("an audit reuses its sample", "montecarlo/privacy.py",
          'counts("confirm", draws - choosing)', "sample", "tests/montecarlo/test_privacy.py"),
    Fault("JSON is parsed before it is counted", "constructions/parsing.py",
          "    require_few_values(text)\n", "", LIMITS),
    Fault("any common denominator will do", "constructions/rationals.py",
          "common.bit_length() > most_bits", "False", LIMITS),
    Fault("a finaliser swallows Ctrl-C", "relubias/cli.py",
          "sys.unraisablehook = _on_unraisable", "pass",
          "tests/relubias/test_interrupts.py::test_a_real_ctrl_c_at_an_awkward_moment_gets_one_line"),
    Fault("a tie is certified as a win", "constructions/existence/certificate.py",
          "cells[(least <= 0) & ~stuck]", "cells[(least < 0) & ~stuck]",
          "tests/constructions/existence/test_existence.py"),
]  # fmt: skip
