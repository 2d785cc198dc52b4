"""Each attack, turned the wrong way."""

from tests.faults.running import Fault

FAULTS = [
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
    Fault("square searches on where the margin is largest", "torch_impl/attacks/square.py",
          "images.margin.argsort().argsort()", "images.margin.argsort(descending=True).argsort()",
          "tests/torch_impl/attacks/test_attacks.py::"
          "test_square_spends_its_queries_on_the_images_nearest_to_falling"),
    Fault("square drops images while others still fall", "torch_impl/attacks/square.py",
          "(before - standing + 1)", "1",
          "tests/torch_impl/attacks/test_attacks.py::"
          "test_square_keeps_more_images_where_they_are_few_or_still_fall"),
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
]  # fmt: skip
