"""Faults in running and training networks, and in keeping files."""

from tests.faults.running import Fault

FAULTS = [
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
          "test_the_parts_are_those_of_equation_4[writes to views]",
          error="UnsupportedModelError"),
    Fault("a folded batch norm forgets its mean", "torch_impl/graph/tuning.py",
          "else before - mean)", "else before)",
          "tests/torch_impl/graph/test_operations.py::"
          "test_the_parts_are_those_of_equation_4[batch norm]"),
    Fault("the batch variance passes no gradient", "torch_impl/graph/tuning.py",
          "slope = 2 * by_variance", "slope = 0 * by_variance",
          "tests/torch_impl/training/test_training.py::"
          "test_the_gradient_of_loss_6_passes_through_the_batch_statistics"),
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
          "tests/torch_impl/attacks/test_referee.py::"
          "test_the_referee_admits_nothing_beyond_range_budget_or_the_finite"),
    Fault("a pixel too many", "torch_impl/attacks/budgets.py",
          ".sum(1) <= self.size)", ".sum(1) <= self.size + 1)",
          "tests/torch_impl/attacks/test_referee.py::"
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
