"""Faults in bounds, and in what may call them proved."""

from tests.faults.running import Fault

FAULTS = [
    # Bounds
    Fault("a halved constant", "theorems/ledger/theorem_4_5.py",
          "bound=exp(n * mu / lam) * C", "bound=exp(n * mu / lam / 2) * C",
          "tests/test_claims.py::test_claim[theorem-4.5-is-proved]"),
    Fault("a dropped hypothesis", "theorems/ledger/theorem_4_2.py",
          ', "two classes": Eq(m, 2)}', "}",
          "tests/test_claims.py::test_claim[theorem-4.2-is-proved]"),
    Fault("one rival too few", "theorems/ledger/theorem_4_1.py",
          "bound=any_of(m - 1, C)", "bound=any_of(m - 2, C)",
          "tests/test_claims.py::test_claim[theorem-4.1-repaired-is-proved]"),
    Fault("a weakened gradient bound", "theorems/ledger/theorem_4_6.py",
          "G < mu / 4", "G < mu / 2",
          "tests/test_claims.py::test_claim[theorem-4.6-is-proved]"),
    Fault("T falls again past 2λ", "theorems/functions.py",
          "sympy.Max(0, 2 * scale - a)", "(2 * scale - a)",
          "tests/theorems/test_evaluation.py::test_t_and_theta_stay_at_one_past_twice_the_scale"),
    Fault("a vacuous bound holds", "theorems/comparison.py",
          "return Status.VACUOUS", "return Status.HOLDS",
          "tests/theorems/test_verdicts.py::test_one_point_against_a_bound_of_eleven_twentieths"),
    Fault("C's uncertainty ignored", "theorems/comparison.py",
          "if measured.low > bound.high or", "if measured.low > bound.middle or",
          "tests/theorems/test_verdicts.py::test_one_point_against_a_bound_of_eleven_twentieths"),
    Fault("a case outside the hypotheses counts", "theorems/measurements.py",
          "if not self._applies(values):", "if False:",
          "tests/theorems/test_measurements.py::test_what_one_case_says"),
    Fault("a construction that misses refutes", "theorems/measurements.py",
          "if not p.has(*self._constructed)", "if True",
          "tests/theorems/test_measurements.py::"
          "test_a_construction_that_misses_refutes_only_what_does_not_depend_on_it"),
    Fault("an unconfirmed interval refutes", "theorems/measurements.py",
          "1 - (1 - CONFIRMATION) / max(self.intervals, 1)", "1 - ERROR_EACH",
          "tests/theorems/test_measurements.py::test_what_one_case_says"),
    Fault("a stack mixes up its classes", "constructions/existence/lemmas.py",
          "for row in rows]", "for row in rows[::-1]]",
          "tests/test_claims.py::test_claim[lemma-2.2-is-proved]"),
    Fault("a saturated head's band is too wide", "constructions/saturation.py",
          "scale = 1 / read_positive", "scale = Fraction(999, 1000) / read_positive",
          "tests/test_claims.py::test_claim[saturated-head-is-proved]"),
    Fault("a solver that gives up proves", "theorems/proving/solver.py",
          "solve(relations)[0] == z3.unsat", "solve(relations)[0] != z3.sat",
          "tests/theorems/test_proving.py::test_a_solver_that_gives_up_proves_nothing"),
    # The tie to Coq
    Fault("Coq is not asked about the claim", "theorems/formal/kernel.py",
          ": claim{i} := ltac:(same_words claim{i} (", ":= ((",
          "tests/theorems/formal/test_kernel.py::"
          "test_an_altered_claim_loses_its_proof_whatever_its_id[bound]"),
    Fault("a clause is left out of the statement", "theorems/formal/statements.py",
          "[_clause(clause, symbols) for clause in clauses],",
          "[_clause(clause, symbols) for clause in clauses[:1]],",
          "tests/theorems/formal/test_kernel.py::"
          "test_an_altered_claim_loses_its_proof_whatever_its_id[clause added]"),
    Fault("the statement names another law", "theorems/formal/settings/rates.py",
          '"M": "M lam"', '"M": "U lam"',
          "tests/theorems/formal/test_kernel.py::"
          "test_an_altered_claim_loses_its_proof_whatever_its_id[law]"),
    Fault("any axiom is allowed", "theorems/formal/kernel.py",
          "if name not in AXIOMS]", "if False]",
          "tests/theorems/formal/test_kernel.py::"
          "test_only_a_whole_proof_from_the_four_axioms_is_accepted[a fifth axiom of the library]"),
    Fault("coqchk is not heeded", "theorems/formal/kernel.py",
          "_check_files(space, list(unread), users)", "pass",
          "tests/theorems/formal/test_kernel.py::"
          "test_only_a_whole_proof_from_the_four_axioms_is_accepted[no guard check]"),
    Fault("the statement names another attack", "theorems/formal/settings/rates.py",
          '"direct": "direct s"', '"direct": "fgsm s"',
          "tests/theorems/formal/test_kernel.py::"
          "test_an_altered_claim_loses_its_proof_whatever_its_id[attack]"),
    Fault("the statement omits uniformity", "theorems/formal/statements.py",
          "[found[1]] * claim.uniform", "[]",
          "tests/theorems/formal/test_statements.py::"
          "test_a_reader_of_the_coq_file_sees_the_statement_that_is_shown[theorem-4.2]"),
    Fault("the statement assumes two classes", "theorems/formal/statements.py",
          "hypotheses.insert(0, m >= 2)", "hypotheses.insert(0, sympy.Eq(m, 2))",
          "tests/theorems/formal/test_statements.py::"
          "test_a_reader_of_the_coq_file_sees_the_statement_that_is_shown[theorem-4.3]"),
    Fault("a divisor loses its brackets", "theorems/formal/terms.py",
          'f" / ({bottom})"', 'f" / {bottom}"',
          "tests/theorems/formal/test_statements.py::"
          "test_formulas_are_bracketed_as_coq_reads_them"),
    Fault("a refusal counts as a proof", "theorems/formal/kernel.py",
          "Ruling(Status.REFUSED, str(cause))", "Ruling(Status.ACCEPTED, str(cause))",
          "tests/theorems/formal/test_kernel.py::"
          "test_an_altered_claim_loses_its_proof_whatever_its_id[hypothesis dropped]"),
    Fault("an unused admission passes", "theorems/formal/kernel.py",
          'name.startswith((f"{OURS}.", f"{THEIRS}."))', "False",
          "tests/theorems/formal/test_kernel.py::"
          "test_only_a_whole_proof_from_the_four_axioms_is_accepted[an unused admitted lemma]"),
    Fault("Coq may prove an empty claim", "theorems/formal/evidence.py",
          " or _meaningless(claim)", "",
          "tests/theorems/formal/test_kernel.py::"
          "test_what_coq_proves_only_by_its_conventions_is_refused"),
    Fault("a user's Coq file is never rebuilt", "theorems/formal/building.py",
          "source.read_bytes())", "source.read_bytes() * module.startswith(OURS))",
          "tests/theorems/formal/test_kernel.py::"
          "test_only_what_is_needed_and_has_changed_or_is_damaged_is_built"),
    Fault("a proof of the toolkit is admitted", "theorems/coq/Lemma_4_2.v",
          "abs_cases; lra.\nQed.", "admit.\nAdmitted.",
          "tests/test_claims.py::test_claim[lemma-4.2-repaired-is-proved]"),
    # The checker
    Fault("an antiderivative is not differentiated", "theorems/proving/integrals.py",
          "if not inside.show_equal(slope, function):", "if False:",
          "tests/theorems/test_calculus.py::test_a_wrong_antiderivative_is_caught",
          error="InternalError"),
    Fault("an antiderivative may jump", "theorems/proving/integrals.py",
          "        inside.require_defined(primitive)\n",
          "        return primitive.subs(x, end) - primitive.subs(x, start)\n",
          "tests/theorems/test_calculus.py::test_a_wrong_antiderivative_is_caught",
          error="InternalError"),
    Fault("a sum may run backwards", "theorems/proving/sums.py",
          'if not premises.show(ordered(start - 1, "<=", end)):', "if False:",
          "tests/theorems/test_calculus.py::"
          "test_a_false_value_is_never_proved[Sum(i, (i, 1, j))-j*(j + 1)/2-True]"),
    Fault("a closed form needs no base case", "theorems/proving/sums.py",
          "value_at(partial, index, start - 1), combine", "value_at(combine(), index, 0), combine",
          "tests/theorems/test_calculus.py::test_a_wrong_closed_form_is_caught",
          error="InternalError"),
    Fault("one side makes a two-sided limit", "theorems/proving/calculus.py",
          '"+-": (1, -1)', '"+-": (1,)',
          "tests/theorems/test_calculus.py::"
          "test_a_false_value_is_never_proved[Limit(Abs(x)/x, x, 0, dir='+-')-1-True]"),
    Fault("a derivative is taken on a kink", "theorems/proving/calculus.py",
          "in off_the_kinks(function, *back):", "in ():",
          "tests/theorems/test_calculus.py::test_a_false_value_is_never_proved["
          "Derivative(Max(a + x, p + x, x + y), x)-3/2-Eq(a, p) & Eq(y, p)]"),
    Fault("an odd number may replace an even one", "theorems/proving/premises.py",
          "if unmet := unmet_declaration(symbol, value):", "if unmet := None:",
          "tests/theorems/test_soundness.py::"
          "test_a_lemma_on_even_numbers_says_nothing_of_the_others"),
    Fault("a counterexample ignores declarations", "theorems/proving/declarations.py",
          " and unmet_declaration(symbol, number) is None", "",
          "tests/theorems/test_soundness.py::"
          "test_a_counterexample_must_be_all_that_its_symbols_are_declared_to_be"),
    Fault("induction starts at 1/2", "theorems/proving/rules.py",
          "not start.is_integer or ", "",
          "tests/theorems/test_soundness.py::"
          "test_induction_starts_at_a_whole_number_and_covers_only_what_follows",
          error="InternalError"),
    Fault("a case may be undefined", "theorems/proving/rules.py",
          "        require_defined(there, relation)\n", "",
          "tests/theorems/test_soundness.py::test_nothing_undefined_is_cancelled_away",
          error="InternalError"),
    Fault("facts hold where an atom is undefined", "theorems/proving/curves.py",
          "z3.Implies(self.defined, fact)", "fact",
          "tests/theorems/test_facts.py::test_every_fact_holds_at_the_true_values"),
    Fault("the second opinion never tries an edge", "theorems/proving/second_opinion.py",
          "if near and rng.random() < 0.5:", "if False:",
          "tests/theorems/test_second_opinion.py::"
          "test_a_false_step_that_is_accepted_is_an_internal_error"),
    Fault("a chance near 1 is rounded", "theorems/functions.py",
          "-_quantile(1 - chance)", "-_quantile(Fraction(1 - float(chance)))",
          "tests/theorems/test_evaluation.py::"
          "test_shifted_holds_the_value_that_mpmath_gives_at_80_digits"),
]  # fmt: skip
