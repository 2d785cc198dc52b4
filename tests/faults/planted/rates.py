"""Faults in measuring a rate."""

from tests.faults.running import Fault

FAULTS = [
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
          'DISTRIBUTIONS.pop(name or "", None)', "pass",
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
          "tests/properties/test_equation_13.py::"
          "test_under_m_the_direct_attack_follows_the_later_row"),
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
    Fault("all draws share their reference points", "torch_impl/attacks/gradient_sign.py",
          "settings.draws, references, *images.x.shape[1:])",
          "1, references, *images.x.shape[1:]).repeat_interleave(settings.draws, 0)",
          "tests/montecarlo/rates/test_perturbations.py::"
          "test_each_draw_has_reference_points_of_its_own"),
    Fault("G only within the budget, for unmasking", "montecarlo/rates/victim.py",
          "if attack.anywhere else", "if False else",
          "tests/montecarlo/rates/test_queries.py::"
          "test_g_covers_the_whole_space_for_an_attack_that_may_ask_anywhere"),
    Fault("one query too many", "torch_impl/attacks/queries.py",
          "asked == budget.queries", "asked > budget.queries",
          "tests/montecarlo/rates/test_queries.py::"
          "test_bad_options_are_named"),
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
          "goal = math.log(2 / (1 - confidence))", "goal = math.log(2 / (1 - confidence)) / 10",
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
          "test_conditioned_trials_cover_exact_rates_on_generated_scenarios"),
    Fault("close rivals are forgotten", "montecarlo/rates/rare/importance.py",
          "Fraction(given.high) + unsampled", "Fraction(given.high)",
          "tests/montecarlo/rates/rare/test_rare.py::"
          "test_what_fgsm_does_without_a_clear_leader_is_within_the_interval"),
    Fault("a sampled G meets a hypothesis", "constructions/constants.py",
          "Span(self.gradient, math.inf)", "Span(0, self.gradient)",
          "tests/relubias/commands/test_rate_models.py::"
          "test_a_sampled_gradient_meets_no_hypothesis"),
]  # fmt: skip
