"""Faults to plant, one at a time: each is an edit to a file, and the test that must catch it."""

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
          "tests/theorems/formal/test_kernel.py::"
          "test_an_altered_claim_loses_its_proof_whatever_its_id[equality]"),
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
          "tests/theorems/test_calculus.py::test_a_wrong_antiderivative_is_caught"),
    Fault("a sum may run backwards", "theorems/proving/sums.py",
          'if not premises.show(ordered(start - 1, "<=", end)):', "if False:",
          "tests/theorems/test_calculus.py::"
          "test_a_false_value_is_never_proved[Sum(i, (i, 1, j))-j*(j + 1)/2-True]"),
    Fault("a closed form needs no base case", "theorems/proving/sums.py",
          "value_at(partial, index, start - 1), combine", "value_at(combine(), index, 0), combine",
          "tests/theorems/test_calculus.py::test_a_wrong_closed_form_is_caught"),
    Fault("one side makes a two-sided limit", "theorems/proving/calculus.py",
          '"+-": (1, -1)', '"+-": (1,)',
          "tests/theorems/test_calculus.py::"
          "test_a_false_value_is_never_proved[Limit(Abs(x)/x, x, 0, dir='+-')-1-True]"),
    Fault("a derivative is taken on a kink", "theorems/proving/calculus.py",
          "in off_the_kinks(function, *back):", "in ():",
          "tests/theorems/test_calculus.py::"
          "test_a_false_value_is_never_proved[Derivative(Abs(x), x)-0-Eq(x, 0)]"),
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
          "test_induction_starts_at_a_whole_number_and_covers_only_what_follows"),
    Fault("a case may be undefined", "theorems/proving/rules.py",
          "        require_defined(there, relation)\n", "",
          "tests/theorems/test_soundness.py::test_nothing_undefined_is_cancelled_away"),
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
    # Laws
    Fault("M's bands touch", "montecarlo/laws.py",
          "inner_edge = 2 * torch", "inner_edge = torch",
          "tests/properties/test_equation_13.py::"
          "test_the_rows_of_m_are_more_than_lambda_apart_everywhere"),
    Fault("U is lopsided", "montecarlo/laws.py",
          "return _uniform(shape,", "return 0.05 + _uniform(shape,",
          "tests/montecarlo/test_laws.py::test_entries_have_the_stated_distributions"),
    Fault("any law has a bounded density", "theorems/proving/densities.py",
          "        require_density_at_most(premises, law, where.get(d, d))\n", "",
          "tests/theorems/test_any_law.py::test_the_highest_density_is_shown_and_nothing_below_it"),
    Fault("a quantile function may fall", "theorems/proving/densities.py",
          "alone.require(rises,", "print(rises,",
          "tests/theorems/test_any_law.py::"
          "test_what_is_no_law_or_has_no_bounded_density_proves_nothing"),
    Fault("a name keeps the formula of an earlier law", "montecarlo/laws.py",
          "DISTRIBUTIONS.pop(name, None)", "pass",
          "tests/montecarlo/test_distributions.py::"
          "test_a_law_that_draws_otherwise_has_no_formula_even_under_a_name_that_had_one"),
    Fault("λ ignored", "montecarlo/laws.py",
          ".mul_(float(law.lam))", "",
          "tests/properties/test_equation_10.py::test_sampled_rates_cover_exact_ones"),
    Fault("masks are half as wide", "montecarlo/laws.py",
          "2.0 ** (1 - 8 * width", "2.0 ** (-8 * width",
          "tests/montecarlo/rates/test_trials.py::"
          "test_quickly_drawn_masks_have_the_stated_distributions"),
    Fault("every batch draws alike", "montecarlo/parallel/jobs.py",
          'derive(self.seed, "batch", first)', 'derive(self.seed, "batch")',
          "tests/montecarlo/rates/test_trials.py::"
          "test_every_path_counts_what_a_loop_over_draws_counts"),
    Fault("windows favour some points", "montecarlo/rates/trials.py",
          "math.gcd(len(self.victim), self.points_per_draw)", "self.points_per_draw",
          "tests/montecarlo/rates/test_trials.py::"
          "test_each_point_is_as_likely_as_any_other_in_one_draw"),
    # Attacks
    Fault("the target taken from F", "montecarlo/rates/perturbations.py",
          "+ _masks_times_points(", "+ 0 * _masks_times_points(",
          "tests/properties/test_equation_10.py::"
          "test_batched_trials_go_where_the_attack_on_the_masked_model_goes"),
    Fault("the label among the rivals", "torch_impl/directions.py",
          "logits.scatter(-1, y.unsqueeze(-1), -torch.inf)", "logits",
          "tests/torch_impl/test_directions.py::"
          "test_fgsm_moves_when_cross_entropy_has_underflowed"),
    Fault("the weakest rival as target", "torch_impl/directions.py",
          "_rivals(logits, y).argmax(", "logits.argmin(",
          "tests/properties/test_equation_13.py::"
          "test_under_m_the_direct_attack_follows_the_later_row"),
    Fault("a stale gradient in later steps", "torch_impl/directions.py",
          "steepest(gradient_after(offset),", "steepest(first,",
          "tests/montecarlo/rates/test_sampled_and_exact.py::"
          "test_exact_and_sampled_rates_match_those_worked_by_hand"),
    Fault("success against the true label", "montecarlo/rates/victim.py",
          "!= self.labels[index]", "!= self.y[index]",
          "tests/montecarlo/rates/test_sampled_and_exact.py::"
          "test_success_is_a_change_of_label_and_not_an_error"),
    Fault("a rate's attack is clipped", "torch_impl/attacks/unclipped.py",
          "move.point, low, high)", "move.point, low, high).clamp(0, 1)",
          "tests/montecarlo/rates/test_perturbations.py::"
          "test_pgd_in_a_rate_is_the_textbook_loop_on_each_masked_network_without_clipping"),
    Fault("all draws share their reference points", "torch_impl/attacks/unclipped.py",
          "draws=draws", "draws=1",
          "tests/montecarlo/rates/test_perturbations.py::"
          "test_each_draw_has_reference_points_of_its_own"),
    Fault("G only within the budget, for unmasking", "montecarlo/rates/victim.py",
          "if attack.anywhere else", "if False else",
          "tests/montecarlo/rates/test_queries.py::"
          "test_g_covers_the_whole_space_for_an_attack_that_may_ask_anywhere"),
    Fault("one query too many", "torch_impl/attacks/queries.py",
          "asked == budget.queries", "asked > budget.queries",
          "tests/montecarlo/rates/test_queries.py::test_a_faulty_attack_is_named_with_its_fault"),
    Fault("the fresh masks are all one", "montecarlo/rates/perturbations.py",
          'derive(seed, "query", query)', 'derive(seed, "query")',
          "tests/montecarlo/rates/test_queries.py::"
          "test_under_fresh_masks_the_steps_of_multistep_are_independent"),
    Fault("trials with a budget share a mask", "montecarlo/rates/sampled.py",
          "if unshared.attack.queries:", "if False:",
          "tests/montecarlo/rates/test_queries.py::"
          "test_each_answer_is_one_masked_networks_and_no_two_trials_share_a_mask"),
    Fault("chance in l2 is not on the sphere", "montecarlo/rates/trials.py",
          "rng.standard_normal((draws, n))", "rng.uniform(-1, 1, (draws, n))",
          "tests/montecarlo/rates/test_l2.py::test_chance_is_the_area_of_a_spherical_cap"),
    Fault("a theorem for the cube judges the ball", "montecarlo/rates/named_attacks.py",
          "if norm != attack.norm:", "if False:",
          "tests/relubias/commands/test_rate_attackers.py::"
          "test_the_papers_theorems_do_not_apply_in_another_setting"),
    # Each attack's direction
    Fault("fgsm descends", "torch_impl/attacks/gradient_sign.py",
          "original_model(images, replace(settings, steps=1))",
          "original_model(images, replace(settings, steps=1, step_size=-1))",
          "tests/torch_impl/attacks/test_attacks.py::"
          "test_on_a_linear_classifier_exactly_the_points_within_reach_fall[fgsm]"),
    Fault("direct descends", "torch_impl/attacks/gradient_sign.py",
          "multistep(images, replace(settings, steps=1))",
          "multistep(images, replace(settings, steps=1, step_size=-1))",
          "tests/torch_impl/attacks/test_attacks.py::"
          "test_on_a_linear_classifier_exactly_the_points_within_reach_fall[direct]"),
    Fault("multistep descends", "torch_impl/attacks/gradient_sign.py",
          "_straight(settings), one_rival)", "_straight(settings), lambda *a: -one_rival(*a))",
          "tests/torch_impl/attacks/test_attacks.py::"
          "test_on_a_linear_classifier_exactly_the_points_within_reach_fall[multistep]"),
    Fault("pgd descends", "torch_impl/attacks/gradient_sign.py",
          "settings, all_rivals)", "settings, lambda *a: -all_rivals(*a))",
          "tests/torch_impl/attacks/test_attacks.py::"
          "test_on_a_linear_classifier_exactly_the_points_within_reach_fall[pgd]"),
    Fault("original-model descends", "torch_impl/attacks/gradient_sign.py",
          "pgd(images, _straight(settings))", "pgd(images, replace(settings, step_size=-1))",
          "tests/torch_impl/attacks/test_attacks.py::"
          "test_an_attack_finds_the_one_corner_in_65536_at_which_the_bias_part_changes"
          "[original-model]"),
    Fault("jsma takes a pixel to its other end", "torch_impl/attacks/gradient_sign.py",
          "torch.where(slope > 0,", "torch.where(slope < 0,",
          "tests/torch_impl/attacks/test_attacks.py::test_jsma_takes_the_pixels_that_promise_most"),
    Fault("correlation lowers the label", "torch_impl/attacks/gradient_sign.py",
          ": -one_rival(*seen)", ": one_rival(*seen)",
          "tests/torch_impl/attacks/test_attacks.py::"
          "test_the_correlation_attack_moves_against_the_original_model_attack"),
    Fault("unmasking descends", "torch_impl/attacks/gradient_sign.py",
          "direction=direction)", "direction=lambda i: -direction(i))",
          "tests/torch_impl/attacks/test_attacks.py::"
          "test_unmasking_once_attacks_f_less_its_jacobian_at_a_random_point[linf]"),
    Fault("transfer descends", "torch_impl/attacks/defender.py",
          "verdict, self.surrogate.tuned(x)", "verdict, -self.surrogate.tuned(x)",
          "tests/torch_impl/attacks/test_attacks.py::"
          "test_an_attack_finds_the_one_corner_in_65536_at_which_the_bias_part_changes[transfer]"),
    Fault("adaptive descends", "torch_impl/attacks/apgd.py",
          "steepest(images.gradient,", "steepest(-images.gradient,",
          "tests/torch_impl/attacks/test_attacks.py::"
          "test_on_a_linear_classifier_exactly_the_points_within_reach_fall[adaptive]"),
    Fault("targeted descends", "torch_impl/attacks/apgd.py",
          "weigh = one_rival if", "weigh = (lambda *a: -one_rival(*a)) if",
          "tests/torch_impl/attacks/test_attacks.py::"
          "test_on_a_linear_classifier_exactly_the_points_within_reach_fall[targeted]"),
    Fault("smoothed descends", "torch_impl/attacks/defender.py",
          ".get(access, verdict)", ".get(access, -verdict)",
          "tests/torch_impl/attacks/test_attacks.py::"
          "test_an_attack_finds_the_one_corner_in_65536_at_which_the_bias_part_changes[smoothed]"),
    Fault("dimmed raises its ceiling", "torch_impl/attacks/apgd.py",
          "brightest - depth", "brightest + depth",
          "tests/torch_impl/attacks/test_attacks.py::"
          "test_dimming_lowers_a_maximum_that_many_pixels_share_and_auto_pgd_does_not"),
    Fault("square keeps its worse patches", "torch_impl/attacks/square.py",
          "(margin <= images.margin[rows]).nonzero()", "(margin >= images.margin[rows]).nonzero()",
          "tests/torch_impl/attacks/test_attacks.py::"
          "test_square_reaches_the_best_corner_of_a_linear_classifier"),
    Fault("two-query descends", "torch_impl/attacks/queries.py",
          "(gradient - opposite)", "(opposite - gradient)",
          "tests/montecarlo/rates/test_queries.py::"
          "test_two_queries_cancel_any_fixed_mask_that_holds_fgsm_to_chance"),
    Fault("a user's direction is reversed", "torch_impl/attacks/queries.py",
          "x + budget.step(direction(", "x - budget.step(direction(",
          "tests/torch_impl/attacks/test_attacks.py::"
          "test_on_a_linear_classifier_exactly_the_points_within_reach_fall[steepest-rival]"),
    Fault("corner only brightens", "torch_impl/attacks/baselines.py",
          "settings.full_step(images.x)", "settings.full_step(images.x).abs()",
          "tests/torch_impl/attacks/test_attacks.py::test_the_random_baselines_are_the_papers"),
    Fault("noise only brightens", "torch_impl/attacks/baselines.py",
          "settings.nearby(images.x)", "settings.nearby(images.x).maximum(images.x)",
          "tests/torch_impl/attacks/test_attacks.py::test_the_random_baselines_are_the_papers"),
    Fault("equation (14) descends", "torch_impl/directions.py",
          "return _rivals(logits, y).softmax", "return -_rivals(logits, y).softmax",
          "tests/properties/test_equation_15.py::"
          "test_under_m_with_two_classes_fgsm_follows_the_second_row"),
    Fault("equation (12) descends", "torch_impl/directions.py",
          "return torch.zeros_like", "return -torch.zeros_like",
          "tests/properties/test_equation_13.py::"
          "test_under_m_the_direct_attack_follows_the_later_row"),
    Fault("a sampled rate descends", "montecarlo/rates/perturbations.py",
          "first.sign_()", "-first.sign_()",
          "tests/properties/test_equation_10.py::"
          "test_batched_trials_go_where_the_attack_on_the_masked_model_goes"),
    Fault("an exact rate descends", "montecarlo/rates/exact.py",
          "o + sign for", "o - sign for",
          "tests/properties/test_equation_10.py::test_sampled_rates_cover_exact_ones"),
    # The decomposition
    Fault("a unit is on at 0", "torch_impl/graph/gates.py",
          "aten.threshold_backward(z.b, z.h.detach(), 0)", "z.b * (z.h >= 0)",
          "tests/torch_impl/test_decomposition.py::"
          "test_a_unit_at_zero_is_off_however_it_is_written"),
    Fault("the bias stream uses its own gates", "torch_impl/graph/gates.py",
          "z.b, z.h.detach(), 0)", "z.b, z.b.detach(), 0)",
          "tests/properties/test_equation_3.py::test_torch_agrees_with_the_rational_network"),
    Fault("the bias part by subtraction", "torch_impl/decomposition.py",
          "    if x.is_meta:",
          "    bias = output - (streams.jacobian(x) @ x.flatten(1)[..., None])[..., 0]\n"
          "    if x.is_meta:",
          "tests/properties/test_equation_9.py::"
          "test_a_mask_of_any_size_leaves_the_bias_part_alone_in_float32"),
    Fault("a tie decided by its spelling", "torch_impl/graph/gates.py",
          "torch.where(tied, first_at_tie, test.value.bool())", "test.value.bool()",
          "tests/torch_impl/test_decomposition.py::"
          "test_a_unit_at_zero_is_off_however_it_is_written"),
    Fault("a graph cached by shape alone", "torch_impl/graph/capture.py",
          "x.dtype, *seen.calls)", "x.dtype, len(seen.calls))",
          "tests/torch_impl/test_decomposition.py::"
          "test_every_call_follows_the_model_and_a_loop_captures_once"),
    Fault("a stale view after a write", "torch_impl/graph/tracing.py",
          "if value.base and value.taken_from != value.base.ref:", "if False:",
          "tests/torch_impl/graph/test_operations.py::"
          "test_the_parts_are_those_of_equation_4[writes to views]"),
    Fault("a folded batch norm forgets its mean", "torch_impl/graph/tuning.py",
          "else before - mean)", "else before)",
          "tests/torch_impl/graph/test_operations.py::"
          "test_the_parts_are_those_of_equation_4[batch norm]"),
    Fault("a batch may be mixed", "torch_impl/graph/independence.py",
          "(reached.sum(0) > 1).any()", "False",
          "tests/torch_impl/graph/test_operations.py::"
          "test_what_is_not_piecewise_affine_is_refused_by_name"),
    Fault("kinks judged in floats", "montecarlo/rates/exact_victim.py",
          "<= next(tolerances)", "< 0 * next(tolerances)",
          "tests/montecarlo/rates/test_sampled_and_exact.py::"
          "test_a_corner_on_a_kink_is_judged_in_fractions"),
    Fault("G only at the points, for k steps", "montecarlo/rates/exact_victim.py",
          "self.scenario.rho * reach", "0 * reach",
          "tests/montecarlo/rates/test_sampled_and_exact.py::"
          "test_the_gradient_counts_wherever_the_attack_can_ask_for_it"),
    # The referee and the trainer
    Fault("a NaN image is admitted", "torch_impl/attacks/budgets.py",
          "point.flatten(1).sum(1).isfinite()", "point.flatten(1).sum(1) != 1e9",
          "tests/torch_impl/attacks/test_attacks.py::"
          "test_the_referee_admits_nothing_beyond_range_budget_or_the_finite"),
    Fault("a pixel too many", "torch_impl/attacks/budgets.py",
          ".sum(1) <= self.size)", ".sum(1) <= self.size + 1)",
          "tests/torch_impl/attacks/test_attacks.py::"
          "test_the_referee_admits_nothing_beyond_range_budget_or_the_finite"),
    Fault("the attacker sees through the mask", "torch_impl/attacks/masking.py",
          "gradient + linear_gradient(weights, masks, x)", "gradient",
          "tests/torch_impl/attacks/test_attacks.py::"
          "test_unmasking_cancels_a_mask_of_any_size_and_pgd_does_not"),
    Fault("a step draws by the order of the work", "torch_impl/training/trainer.py",
          "recipe.seed, 2, number)", "recipe.seed, 2, id(self))",
          "tests/torch_impl/training/test_training.py::"
          "test_a_resumed_run_ends_with_the_file_of_an_unbroken_one"),
    Fault("a resumed run forgets its optimiser", "torch_impl/training/runs.py",
          "self.trainer.restore_optimiser(checkpoint.optimiser)", "pass",
          "tests/torch_impl/training/test_training.py::"
          "test_a_resumed_run_ends_with_the_file_of_an_unbroken_one"),
    # Intervals and rare rates
    Fault("an interval ignores shared draws", "montecarlo/intervals.py",
          "found = mean_interval(tally, confidence)",
          "found = binomial_interval(int(tally @ range(len(tally))), trials, confidence)",
          "tests/montecarlo/rates/test_sampled_and_exact.py::"
          "test_intervals_cover_an_exact_rate_when_points_share_their_draws[25]"),
    Fault("a one-sided tail on both sides", "montecarlo/intervals.py",
          "tail = (1 - confidence) / 2", "tail = 1 - confidence",
          "tests/montecarlo/test_intervals.py::test_it_is_the_clopper_pearson_interval"),
    Fault("the gamblers win too easily", "montecarlo/intervals.py",
          " - math.log(len(_STAKES))", "",
          "tests/montecarlo/test_intervals.py::"
          "test_coverage_summed_exactly_reaches_the_confidence_at_every_rate"),
    Fault("a fixed-size interval under stopping", "montecarlo/intervals.py",
          "== 1 and not stopped", "== 1",
          "tests/montecarlo/rates/test_sampling_plan.py::"
          "test_even_one_who_stops_on_purpose_rarely_leaves_the_rate_outside"),
    Fault("open corners count as lost", "montecarlo/rates/rare/corners.py",
          "(_ENDS != _LOSES)", "(_ENDS == _WINS)",
          "tests/montecarlo/rates/rare/test_rare.py::"
          "test_the_diagram_agrees_with_every_corner_of_generated_scenarios"),
    Fault("a success counts for every event", "montecarlo/rates/rare/importance.py",
          " & (leader == event.target)", "",
          "tests/montecarlo/rates/rare/test_rare.py::"
          "test_a_rare_rate_of_three_classes_matches_a_convolution[direct]"),
    Fault("close rivals are forgotten", "montecarlo/rates/rare/importance.py",
          "Fraction(given.high) + unsampled", "Fraction(given.high)",
          "tests/montecarlo/rates/rare/test_rare.py::"
          "test_what_fgsm_does_without_a_clear_leader_is_within_the_interval"),
    Fault("a sampled G meets a hypothesis", "constructions/constants.py",
          "Span(self.gradient, math.inf)", "Span(0, self.gradient)",
          "tests/relubias/commands/test_rate_models.py::"
          "test_a_sampled_gradient_meets_no_hypothesis"),
    # Files, limits and the rest
    Fault("a resumed run counts blocks again", "montecarlo/parallel/runner.py",
          "range(done, job.blocks)", "range(job.blocks)",
          "tests/montecarlo/parallel/test_resuming.py::"
          "test_an_interrupted_run_resumes_and_is_left_alone_by_other_runs"),
    Fault("a law is known by its name alone", "montecarlo/rates/trials.py",
          "named, seen]", "named]",
          "tests/montecarlo/parallel/test_resuming.py::"
          "test_counts_of_a_law_that_has_since_changed_are_not_used"),
    Fault("a changed record is trusted", "theorems/records.py",
          "if is_sound(document):", "if True:",
          "tests/theorems/test_files.py::test_an_unusable_record_is_named_and_counts_as_absent"),
    Fault("a stored run resumes with other draws", "torch_impl/seeds.py",
          "int(text) if text.isdecimal() else ", "",
          "tests/test_stored.py::test_an_unfinished_run_still_resumes"),
    Fault("an audit reuses its sample", "montecarlo/privacy.py",
          'counts("confirm", draws - choosing)', "sample",
          "tests/montecarlo/test_privacy.py::"
          "test_choosing_among_many_outcomes_does_not_invent_a_leak"),
    Fault("JSON is parsed before it is counted", "constructions/parsing.py",
          "    require_few_values(text)\n", "",
          "tests/test_limits.py::test_a_file_past_a_limit_is_refused_by_name[lists.json]"),
    Fault("any common denominator will do", "constructions/rationals.py",
          "common.bit_length() > most_bits", "False",
          "tests/test_limits.py::test_a_file_past_a_limit_is_refused_by_name[denominators.json]"),
    Fault("a finaliser swallows Ctrl-C", "relubias/cli.py",
          "sys.unraisablehook = _on_unraisable", "pass",
          "tests/relubias/test_interrupts.py::"
          "test_a_real_ctrl_c_at_an_awkward_moment_gets_one_line[in a finaliser]"),
    Fault("a tie is certified as a win", "constructions/existence/certificate.py",
          "cells[(least <= 0) & ~stuck]", "cells[(least < 0) & ~stuck]",
          "tests/constructions/existence/test_existence.py::"
          "test_the_certificate_is_sound_for_networks_that_were_not_fitted"),
]  # fmt: skip
