"""Faults in what gives a verdict or a certificate: each an edit, and the test that catches it."""

from tests.faults.running import Fault

FAULTS = [
    # Verdicts
    Fault(
        "a halved constant",
        "theorems/ledger/theorem_4_5.py",
        "bound=exp(n * mu / lam) * C",
        "bound=exp(n * mu / lam / 2) * C",
        "verification/test_claims.py::test_claim[theorem-4.5-is-proved]",
    ),
    Fault(
        "a dropped hypothesis",
        "theorems/ledger/theorem_4_2.py",
        ', "two classes": Eq(m, 2)}',
        "}",
        "verification/test_claims.py::test_claim[theorem-4.2-is-proved]",
    ),
    Fault(
        "a vacuous bound holds",
        "theorems/comparison.py",
        "return Status.VACUOUS",
        "return Status.HOLDS",
        "tests/theorems/test_verdicts.py::test_one_point_against_a_bound_of_eleven_twentieths",
    ),
    Fault(
        "C's uncertainty ignored",
        "theorems/comparison.py",
        "if measured.low > bound.high or",
        "if measured.low > bound.middle or",
        "tests/theorems/test_verdicts.py::test_one_point_against_a_bound_of_eleven_twentieths",
    ),
    Fault(
        "a case outside the hypotheses counts",
        "theorems/measurements.py",
        "if not self._applies(values):",
        "if False:",
        "tests/theorems/test_measurements.py::test_what_one_case_says",
    ),
    Fault(
        "a construction that misses refutes",
        "theorems/measurements.py",
        "if not p.has(*self._constructed)",
        "if True",
        "tests/theorems/test_measurements.py::"
        "test_a_construction_that_misses_refutes_only_what_does_not_depend_on_it",
    ),
    Fault(
        "an unconfirmed interval refutes",
        "theorems/measurements.py",
        "1 - (1 - CONFIRMATION) / max(self.intervals, 1)",
        "1 - ERROR_EACH",
        "tests/theorems/test_measurements.py::test_what_one_case_says",
    ),
    Fault(
        "a sampled G meets a hypothesis",
        "constructions/constants.py",
        "Span(self.gradient, math.inf)",
        "Span(0, self.gradient)",
        "tests/relubias/commands/test_rate_models.py::test_a_sampled_gradient_meets_no_hypothesis",
    ),
    Fault(
        "a one-sided tail on both sides",
        "montecarlo/intervals.py",
        "tail = (1 - confidence) / 2",
        "tail = 1 - confidence",
        "tests/montecarlo/test_intervals.py::test_it_is_the_clopper_pearson_interval",
    ),
    Fault(
        "an interval ignores shared draws",
        "montecarlo/intervals.py",
        "found = mean_interval(tally, confidence)",
        "found = binomial_interval(int(tally @ range(len(tally))), trials, confidence)",
        "tests/montecarlo/rates/test_sampled_and_exact.py::"
        "test_intervals_cover_an_exact_rate_when_points_share_their_draws[25]",
    ),
    Fault(
        "kinks judged in floats",
        "montecarlo/rates/exact_setup.py",
        "<= next(tolerances)",
        "< 0 * next(tolerances)",
        "tests/montecarlo/rates/test_sampled_and_exact.py::"
        "test_a_corner_on_a_kink_is_judged_in_fractions",
    ),
    # Coq
    Fault(
        "Coq is not asked about the claim",
        "theorems/formal/kernel.py",
        ": {claim} := ltac:({same}).",
        ":= @{module}.{goal.theorem}.",
        "tests/theorems/formal/test_kernel.py::"
        "test_an_altered_claim_loses_its_proof_whatever_its_id[bound]",
    ),
    Fault(
        "a clause is left out of the statement",
        "theorems/formal/statements.py",
        "[_clause(clause, symbols) for clause in clauses],",
        "[_clause(clause, symbols) for clause in clauses[:1]],",
        "tests/theorems/formal/test_kernel.py::"
        "test_an_altered_claim_loses_its_proof_whatever_its_id[clause added]",
    ),
    Fault(
        "the statement names another law",
        "theorems/formal/rate_setting.py",
        '"M": "M lam"',
        '"M": "U lam"',
        "tests/theorems/formal/test_kernel.py::"
        "test_an_altered_claim_loses_its_proof_whatever_its_id[law]",
    ),
    Fault(
        "any axiom is allowed",
        "theorems/formal/kernel.py",
        "if name not in AXIOMS]",
        "if False]",
        "tests/theorems/formal/test_kernel.py::"
        "test_only_a_whole_proof_from_the_four_axioms_is_accepted[a fifth axiom of the library]",
    ),
    Fault(
        "coqchk is not heeded",
        "theorems/formal/kernel.py",
        "_check_files(space, list(unread), users)",
        "pass",
        "tests/theorems/formal/test_kernel.py::"
        "test_only_a_whole_proof_from_the_four_axioms_is_accepted[no guard check]",
    ),
    Fault(
        "a refusal counts as a proof",
        "theorems/formal/kernel.py",
        "KernelAnswer(KernelStatus.REFUSED, str(cause))",
        "KernelAnswer(KernelStatus.ACCEPTED, str(cause))",
        "tests/theorems/formal/test_kernel.py::"
        "test_an_altered_claim_loses_its_proof_whatever_its_id[hypothesis dropped]",
    ),
    Fault(
        "Coq may prove an empty claim",
        "theorems/formal/coq_evidence.py",
        " or _meaningless(claim)",
        "",
        "tests/theorems/formal/test_kernel.py::"
        "test_what_coq_proves_only_by_its_conventions_is_refused",
    ),
    # The checker
    Fault(
        "a solver that gives up proves",
        "theorems/proving/solver.py",
        "solve(relations)[0] == z3.unsat",
        "solve(relations)[0] != z3.sat",
        "tests/theorems/test_proving.py::test_a_solver_that_gives_up_proves_nothing",
    ),
    Fault(
        "an antiderivative is not differentiated",
        "theorems/proving/integrals.py",
        "if not inside.show_equal(slope, function):",
        "if False:",
        "tests/theorems/test_calculus.py::test_a_wrong_antiderivative_is_caught",
        "InternalError",
    ),
    Fault(
        "a closed form needs no base case",
        "theorems/proving/sums.py",
        "value_at(partial, index, start - 1), combine",
        "value_at(combine(), index, 0), combine",
        "tests/theorems/test_calculus.py::test_a_wrong_closed_form_is_caught",
        "InternalError",
    ),
    Fault(
        "one side makes a two-sided limit",
        "theorems/proving/calculus.py",
        '"+-": (1, -1)',
        '"+-": (1,)',
        "tests/theorems/test_calculus.py::"
        "test_a_false_value_is_never_proved[Limit(Abs(x)/x, x, 0, dir='+-')-1-True]",
    ),
    Fault(
        "a derivative is taken on a kink",
        "theorems/proving/calculus.py",
        "in off_the_kinks(function, *back):",
        "in ():",
        "tests/theorems/test_calculus.py::test_a_false_value_is_never_proved",
    ),
    Fault(
        "an odd number may replace an even one",
        "theorems/proving/premises.py",
        "if unmet := unmet_declaration(symbol, value):",
        "if unmet := None:",
        "tests/theorems/test_soundness.py::test_a_lemma_on_even_numbers_says_nothing_of_the_others",
    ),
    Fault(
        "a case may be undefined",
        "theorems/proving/rules.py",
        "        require_defined(there, relation)\n",
        "",
        "tests/theorems/test_soundness.py::test_nothing_undefined_is_cancelled_away",
        "InternalError",
    ),
    Fault(
        "any law has a bounded density",
        "theorems/proving/densities.py",
        "        if d in needed:\n",
        "        if False:\n",
        "tests/theorems/test_any_law.py::test_the_highest_density_is_shown_and_nothing_below_it",
    ),
    Fault(
        "any law is unimodal",
        "theorems/proving/densities.py",
        "        if used.unimodal:\n",
        "        if False:\n",
        "tests/theorems/test_any_attacker.py::test_a_law_with_two_peaks_proves_nothing",
    ),
    Fault(
        "one mask serves any number of queries",
        "theorems/proving/using.py",
        "if not (asks_once or ours.fresh_masks):",
        "if False:",
        "tests/theorems/test_any_attacker.py::"
        "test_one_mask_for_several_queries_is_refused_with_the_reason",
    ),
    Fault(
        "calculus holds a quantity constant",
        "theorems/proving/formulas.py",
        "if held and not variable.is_Dummy",
        "if False and not variable.is_Dummy",
        "tests/theorems/test_false_statements.py::"
        "test_no_step_proves_a_false_statement[quantities_under_calculus]",
    ),
    # Certificates
    Fault(
        "a tie is certified as a win",
        "constructions/existence/wrong_volume.py",
        "cells[(least <= 0) & ~stuck]",
        "cells[(least < 0) & ~stuck]",
        "tests/constructions/existence/test_existence.py::"
        "test_the_certificate_is_sound_for_networks_that_were_not_fitted",
    ),
    Fault(
        "bounds: filters keep their signs",
        "torch_impl/certification/affine_steps.py",
        "return _size(argument)",
        "return argument",
        "tests/torch_impl/certification/test_rules.py::"
        "test_no_value_bias_or_gradient_escapes[convolution]",
    ),
    Fault(
        "bounds: batch norm keeps its sign",
        "torch_impl/certification/affine_steps.py",
        "radius * scale.abs()",
        "radius * scale",
        "tests/torch_impl/certification/test_rules.py::"
        "test_no_value_bias_or_gradient_escapes[batch-norm]",
    ),
    Fault(
        "bounds: an undecided gate is on",
        "torch_impl/certification/bound_rules.py",
        "below.hull(above)",
        "above",
        "tests/torch_impl/certification/test_exact_regions.py::"
        "test_every_regions_bias_and_output_lie_within_the_bounds",
    ),
    Fault(
        "bounds: the surest rival always wins",
        "torch_impl/certification/bound_rules.py",
        "rivals.high < rivals.low.amax",
        "rivals.low < rivals.low.amax",
        "tests/torch_impl/certification/test_rules.py::"
        "test_no_value_bias_or_gradient_escapes[max-pool]",
    ),
    Fault(
        "bounds: a line misses the kink",
        "torch_impl/certification/bound_rules.py",
        "[z.low, self.level.clamp(z.low, z.high), z.high]",
        "[z.low, z.low]",
        "tests/torch_impl/certification/test_rules.py::"
        "test_a_gate_lies_between_its_lines_all_along_them[Gates.LONGER_SIDE-relu]",
    ),
    Fault(
        "bounds: float32 is exact",
        "torch_impl/certification/tensor_intervals.py",
        "growth + OWN_ERROR",
        "OWN_ERROR / 16",
        "tests/torch_impl/certification/test_rules.py::"
        "test_what_holds_only_in_real_numbers_is_not_certified",
        "InternalError",
    ),
    Fault(
        "bounds: nothing overflows",
        "torch_impl/certification/bound_rules.py",
        "radius > WIDEST",
        "radius < 0",
        "tests/torch_impl/certification/test_rules.py::"
        "test_what_overflows_in_float32_is_not_certified",
    ),
    Fault(
        "bounds: any backward pass is a transpose",
        "torch_impl/certification/affine_steps.py",
        "gap.abs() > _TRANSPOSE_TOLERANCE * size",
        "False",
        "tests/torch_impl/certification/test_fidelity.py::test_it_is_refused",
    ),
    Fault(
        "bounds: a comparison may be a matrix",
        "torch_impl/certification/affine_steps.py",
        "if not entry.is_affine_in(",
        "if False and entry.is_affine_in(",
        "tests/torch_impl/certification/test_fidelity.py::test_it_is_refused",
    ),
    Fault(
        "bounds: pixels are found in one way",
        "torch_impl/certification/affine_steps.py",
        ".to(rounded).long()",
        ".to(held).long()",
        "tests/torch_impl/certification/test_fidelity.py::test_it_is_refused",
    ),
    Fault(
        "bounds: int8 has its own sizes",
        "torch_impl/certification/affine_steps.py",
        "argument.long().abs()",
        "argument.abs()",
        "tests/torch_impl/certification/test_rules.py::"
        "test_no_value_bias_or_gradient_escapes[int8]",
    ),
    Fault(
        "bounds: a weight near 1 is exact",
        "torch_impl/certification/affine_steps.py",
        "if len(set(entry.factors)) != 1:",
        "if True:",
        "tests/torch_impl/certification/test_fidelity.py::"
        "test_the_rounding_of_a_weight_near_1_is_allowed_for",
    ),
    Fault(
        "bounds: a mask hides an overflow",
        "torch_impl/certification/bound_rules.py",
        "either.low.isnan()",
        "either.low > torch.inf",
        "tests/torch_impl/certification/test_fidelity.py::"
        "test_an_overflow_is_not_hidden_by_a_mask_of_0",
    ),
    Fault(
        "bounds: one rival is enough",
        "torch_impl/certification/verifier.py",
        ".sum(1) == self._classes - 1",
        ".any(1)",
        "tests/torch_impl/certification/test_exact_regions.py::"
        "test_a_certified_output_leads_throughout_its_box",
        "InternalError",
    ),
    Fault(
        "an audit ignores a false certificate",
        "torch_impl/attacks/audits.py",
        "_require_consistent(certified, ~robust)",
        "pass",
        "tests/torch_impl/certification/test_certifying.py::"
        "test_an_image_both_certified_and_broken_is_an_internal_error",
    ),
    # Capturing a model
    Fault(
        "a graph cached by shape alone",
        "torch_impl/graph/capture.py",
        "x.dtype, *seen.calls)",
        "x.dtype, len(seen.calls))",
        "tests/torch_impl/test_decomposition.py::"
        "test_every_call_follows_the_model_and_a_loop_captures_once",
    ),
    Fault(
        "a larger batch is not looked at",
        "torch_impl/graph/capture.py",
        "if reads_sizes and len(x) > 2:",
        "if False:",
        "tests/torch_impl/test_model_as_given.py::"
        "test_a_path_that_depends_on_the_batch_is_refused_though_its_twin_was_seen",
        "InternalError",
    ),
    Fault(
        "a model's own eval is not called",
        "torch_impl/modules/modes.py",
        "if not _switches_by_itself(model):",
        "if True:",
        "tests/torch_impl/test_model_as_given.py::"
        "test_the_model_is_taken_as_its_own_eval_leaves_it_and_is_left_as_it_was",
    ),
    # Work that is saved or shared
    Fault(
        "moves that differ are taken for repeats",
        "montecarlo/rates/trials.py",
        "before.sub_(offsets).abs_().sum(1)",
        "before.sub_(offsets).sum(1)",
        "tests/montecarlo/rates/test_trials.py::"
        "test_a_scale_comes_out_the_same_alone_and_beside_others",
    ),
    Fault(
        "a damaged network is taken from the cache",
        "montecarlo/sweeps/trained_network.py",
        "file.checksum == digest(key, file.scenario)",
        "True",
        "tests/montecarlo/test_trained_network.py::"
        "test_it_is_trained_again_only_for_another_seed_or_type_or_after_damage",
    ),
    Fault(
        "a helper's warning is lost",
        "relubias/verification/helpers.py",
        "[] if warned else done",
        "done",
        "tests/relubias/test_helpers.py::test_a_helper_finds_the_evidence_that_this_process_would",
    ),
]
