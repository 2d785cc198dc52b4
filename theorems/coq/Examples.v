(** * No theorem is empty

    For each theorem there are values that meet all of its hypotheses, and at which its bound says
    something. The tests print each statement here from its claim. *)
From Relubias Require Export Witness Theorem_4_3 Theorem_4_6 AnyLaw Lemma_4_1 Lemma_4_2 GapLemma.

(** The network of Witness.v, at the points 1 and -1, with radius 1/2. Its C is 1/4. *)
Definition sample m := one_unit m (1 / 2) [(fun _ => 1, 1%nat); (fun _ => -1, O)].

Lemma sample_formed m : (2 <= m)%nat -> well_formed (sample m).
Proof.
  intros; repeat split; simpl; try (lia || lra || discriminate).
  intros x y [[= _ <-] | [[= _ <-] | []]]; lia.
Qed.

Lemma sample_norm m : at_each_point (sample m) (fun x _ => sup_norm 1 x = 1).
Proof. intros x y [[= <- _] | [[= <- _] | []]]; unfold sup_norm, largest; abs_cases; lra. Qed.

Lemma sample_chance m : (2 <= m)%nat -> chance_rate (sample m) = 1 / 4.
Proof.
  intros Two; unfold chance_rate, over_points, mean, sample; simpl.
  rewrite (one_unit_chance _ _ _ (fun _ => 1)) by (auto; lra).
  unfold chance, fraction, mean, changes_label; simpl; rewrite !one_unit_label by auto.
  unfold move, set; simpl; repeat destruct Rlt_dec; try lra; indicators; lra || lia.
Qed.

Lemma sqrt_scale : sqrt 10000 = 100.
Proof. apply sqrt_lem_1; lra. Qed.

Lemma exp_large a : 96 <= a -> 390625 <= exp a.
Proof.
  intros H; eapply Rle_trans; [| apply (exp_le (INR 4 * 24)); simpl; lra].
  eapply Rle_trans; [| apply power_le_exp]; lra.
Qed.

(** Takes the rate to be the upper one, and proves the routine hypotheses. *)
Ltac routine :=
  eexists; cbv zeta; rewrite ?sample_chance, ?sqrt_scale by lia;
  repeat match goal with |- _ /\ _ => split end;
  try solve [apply some_rate | apply sample_formed; lia | apply one_unit_gradient
    | apply one_unit_bias_at_most | apply sample_norm | lia];
  cbn [classes dimension sample one_unit INR Nat.sub]; try lra.
(** Bounds the curve g, the exponential and the logarithm in the goal. *)
Ltac bound_g := match goal with |- context [g ?c ?n ?t] => pose proof (g_below_factor c n t) end.
Ltac bound_exp := match goal with |- context [exp ?a] => pose proof (exp_large a ltac:(lra)) end.
Ltac bound_ln := match goal with |- context [ln ?a] =>
  pose proof (ln_below_tangent a ltac:(lra)) end.

Example theorem_4_1_binary_applies : exists (s : scenario) (G lam rate : R),
  let m := classes s in let C := chance_rate s in
  well_formed s /\ is_rate s (M lam) (direct s) rate /\ gradient_at_most s 1 G /\ 0 <= G /\
  0 < lam /\ INR m >= 2 /\ G < lam / 2 /\ INR m = 2 /\ C < 1.
Proof. exists (sample 2), (2 / 5), 1; routine. Qed.

Example theorem_4_1_repaired_applies : exists (s : scenario) (k : nat) (G lam rate : R),
  let m := classes s in let C := chance_rate s in
  well_formed s /\ is_rate s (M lam) (multistep s k) rate /\ gradient_at_most s k G /\ 0 <= G /\
  (0 < k)%nat /\ 0 < lam /\ INR m >= 2 /\ G < lam / 2 /\ 1 - (1 - C) ^ (m - 1) < 1.
Proof. exists (sample 3), 5%nat, (2 / 5), 1; routine. Qed.

Example theorem_4_2_applies : exists (s : scenario) (G lam rate : R),
  let m := classes s in let C := chance_rate s in
  well_formed s /\ is_rate s (M lam) (fgsm s) rate /\ gradient_at_most s 1 G /\ 0 <= G /\
  0 < lam /\ INR m >= 2 /\ G < lam / 2 /\ INR m = 2 /\ C < 1.
Proof. exists (sample 2), (2 / 5), 1; routine. Qed.

Example theorem_4_3_applies : exists (s : scenario) (B G beta lam mu rate : R),
  let m := classes s in let n := dimension s in let C := chance_rate s in
  well_formed s /\ is_rate s (M lam) (fgsm s) rate /\ gradient_at_most s 1 G /\
  bias_at_most s B /\ 0 <= B /\ 0 <= G /\ 0 < beta /\ 0 < lam /\ 0 < mu /\ INR m >= 2 /\
  G < mu / 2 /\ B < beta /\
  (lam - mu) * exp (sqrt lam - 2 * beta - mu * INR n) > INR m * (mu + 2 * lam * INR m) /\
  at_each_point s (fun x _ => let x_norm := sup_norm (dimension s) x in x_norm = 1) /\
  C * (INR m - 1) + (INR m - 2) ^ 2 / sqrt lam < 1.
Proof. exists (sample 3), (1 / 4), (2 / 5), 1, 10000, 1; routine; bound_exp; lra. Qed.

Example theorem_4_3_sharp_applies : exists (s : scenario) (G lam mu rate : R),
  let m := classes s in let C := chance_rate s in
  well_formed s /\ is_rate s (M lam) (fgsm s) rate /\ gradient_at_most s 1 G /\ 0 <= G /\
  0 < lam /\ 0 < mu /\ INR m >= 2 /\ G < mu / 2 /\ lam > mu /\ INR m >= 3 /\
  at_each_point s (fun x _ => let x_norm := sup_norm (dimension s) x in x_norm = 1) /\
  1 + (INR m - 1) * ln ((INR m - 2) * (mu + lam * (4 * INR m - 2)) / (lam - mu)) / (2 * lam)
    - (1 - C) ^ (m - 1) < 1.
Proof. exists (sample 3), (2 / 5), 100, 1; routine; bound_ln; lra. Qed.

Example theorem_4_4_binary_applies : exists (s : scenario) (k : nat) (G lam mu rate : R),
  let m := classes s in let n := dimension s in let C := chance_rate s in
  well_formed s /\ is_rate s (U lam) (multistep s k) rate /\ gradient_at_most s k G /\ 0 <= G /\
  (0 < k)%nat /\ 0 < lam /\ 0 < mu /\ INR m >= 2 /\ G < mu / 2 /\ INR m = 2 /\
  C + mu * INR n / lam < 1.
Proof. exists (sample 2), 5%nat, (2 / 5), 10, 1; routine. Qed.

Example theorem_4_4_repaired_applies : exists (s : scenario) (k : nat) (G lam mu rate : R),
  let m := classes s in let n := dimension s in let C := chance_rate s in
  well_formed s /\ is_rate s (U lam) (multistep s k) rate /\ gradient_at_most s k G /\ 0 <= G /\
  (0 < k)%nat /\ 0 < lam /\ 0 < mu /\ INR m >= 2 /\ G < mu / 2 /\ lam >= mu /\
  2 - (1 - C) ^ (m - 1) - (1 - mu / lam) ^ n < 1.
Proof. exists (sample 3), 5%nat, (2 / 5), 10, 1; routine. Qed.

Example theorem_4_4_one_step_applies : exists (s : scenario) (G lam mu rate : R),
  let m := classes s in let n := dimension s in let C := chance_rate s in
  let theta := 1 - Rmax 0 (1 - mu / (2 * lam)) ^ 2 in
  well_formed s /\ is_rate s (U lam) (direct s) rate /\ gradient_at_most s 1 G /\ 0 <= G /\
  0 < lam /\ 0 < mu /\ INR m >= 2 /\ G < mu / 2 /\ (INR m - 1) * g C n theta < 1.
Proof. exists (sample 3), (2 / 5), 10, 1; routine; rewrite Rmax_right by lra; bound_g; lra. Qed.

Example theorem_4_4_sharp_applies : exists (s : scenario) (k : nat) (G lam mu rate : R),
  let m := classes s in let n := dimension s in let C := chance_rate s in
  let theta := 1 - Rmax 0 (1 - mu / (2 * lam)) ^ 2 in
  well_formed s /\ is_rate s (U lam) (multistep s k) rate /\ gradient_at_most s k G /\ 0 <= G /\
  (0 < k)%nat /\ 0 < lam /\ 0 < mu /\ INR m >= 2 /\ G < mu / 2 /\ INR m = 2 /\
  1 - (1 - C) * (1 - theta) ^ n < 1.
Proof. exists (sample 2), 5%nat, (2 / 5), 10, 1; routine; rewrite Rmax_right; lra. Qed.

Example theorem_4_5_applies : exists (s : scenario) (G lam mu rate : R),
  let m := classes s in let n := dimension s in let C := chance_rate s in
  well_formed s /\ is_rate s (U lam) (fgsm s) rate /\ gradient_at_most s 1 G /\ 0 <= G /\
  0 < lam /\ 0 < mu /\ INR m >= 2 /\ G < mu / 2 /\ INR m = 2 /\ C * exp (mu * INR n / lam) < 1.
Proof.
  exists (sample 2), (2 / 5), 1, 1; routine; replace (1 * 1 / 1) with 1 by lra.
  pose proof exp_le_3; lra.
Qed.

Example theorem_4_5_sharp_applies : exists (s : scenario) (G lam mu rate : R),
  let m := classes s in let n := dimension s in let C := chance_rate s in
  let theta := 1 - Rmax 0 (1 - mu / (2 * lam)) ^ 2 in
  well_formed s /\ is_rate s (U lam) (fgsm s) rate /\ gradient_at_most s 1 G /\ 0 <= G /\
  0 < lam /\ 0 < mu /\ INR m >= 2 /\ G < mu / 2 /\ INR m = 2 /\ g C n theta < 1.
Proof. exists (sample 2), (2 / 5), 10, 1; routine; rewrite Rmax_right by lra; bound_g; lra. Qed.

Lemma U_10_density : density_at_most (uniform 10) (1 / 20).
Proof. intros u v _ _; unfold uniform, U; lra. Qed.

Example theorem_4_5_any_law_applies : exists (s : scenario) (q : R -> R) (G d mu rate : R),
  let m := classes s in let n := dimension s in let C := chance_rate s in
  well_formed s /\ density_at_most q d /\ is_rate s (fun _ => q) (fgsm s) rate /\
  gradient_at_most s 1 G /\ 0 <= G /\ 0 < d /\ 0 < mu /\ INR m >= 2 /\ G < mu / 2 /\ INR m = 2 /\
  g C n (Rmin 1 (2 * d * mu)) < 1.
Proof.
  exists (sample 2), (uniform 10), (2 / 5), (1 / 20), 1; routine; [apply U_10_density |].
  rewrite Rmin_right by lra; bound_g; lra.
Qed.

Example theorem_4_4_any_law_applies : exists (s : scenario) (q : R -> R) (k : nat)
  (G d mu rate : R), let m := classes s in let n := dimension s in let C := chance_rate s in
  well_formed s /\ density_at_most q d /\ is_rate s (fun _ => q) (multistep s k) rate /\
  gradient_at_most s k G /\ 0 <= G /\ 0 < d /\ (0 < k)%nat /\ 0 < mu /\ INR m >= 2 /\ G < mu / 2 /\
  2 - (1 - C) ^ (m - 1) - (1 - Rmin 1 (2 * d * mu)) ^ n < 1.
Proof.
  exists (sample 3), (uniform 10), 5%nat, (2 / 5), (1 / 20), 1; routine; [apply U_10_density |].
  rewrite Rmin_right; lra.
Qed.

Example theorem_4_4_any_law_one_step_applies : exists (s : scenario) (q : R -> R) (G d mu rate : R),
  let m := classes s in let n := dimension s in let C := chance_rate s in
  well_formed s /\ density_at_most q d /\ is_rate s (fun _ => q) (direct s) rate /\
  gradient_at_most s 1 G /\ 0 <= G /\ 0 < d /\ 0 < mu /\ INR m >= 2 /\ G < mu / 2 /\
  (INR m - 1) * g C n (Rmin 1 (2 * d * mu)) < 1.
Proof.
  exists (sample 3), (uniform 10), (2 / 5), (1 / 20), 1; routine; [apply U_10_density |].
  rewrite Rmin_right by lra; bound_g; lra.
Qed.

Example theorem_4_6_applies : exists (s : scenario) (B G beta lam mu rate : R),
  let m := classes s in let n := dimension s in let C := chance_rate s in
  well_formed s /\ is_rate s (U lam) (fgsm s) rate /\ gradient_at_most s 1 G /\
  bias_at_most s B /\ 0 <= B /\ 0 <= G /\ 0 < beta /\ 0 < lam /\ 0 < mu /\ INR m >= 2 /\
  G < mu / 4 /\ B < beta /\
  mu * exp (sqrt lam - 2 * beta - mu * INR n / 2) > INR m * (2 * mu + 4 * lam) /\
  at_each_point s (fun x _ => let x_norm := sup_norm (dimension s) x in x_norm = 1) /\
  C * (INR m - 1) + (INR m - 2) ^ 2 / sqrt lam + mu * INR n * (INR m - 1) / lam < 1.
Proof. exists (sample 3), (1 / 4), (2 / 5), 1, 10000, 2; routine; bound_exp; lra. Qed.

Example theorem_4_6_sharp_applies : exists (s : scenario) (G lam mu rate : R),
  let m := classes s in let n := dimension s in let C := chance_rate s in
  let theta := 1 - Rmax 0 (1 - mu / (2 * lam)) ^ 2 in
  well_formed s /\ is_rate s (U lam) (fgsm s) rate /\ gradient_at_most s 1 G /\ 0 <= G /\
  0 < lam /\ 0 < mu /\ INR m >= 2 /\ G < mu / 2 /\
  at_each_point s (fun x _ => let x_norm := sup_norm (dimension s) x in x_norm = 1) /\
  Rmin (1 + mu * INR n / (2 * lam) + (INR m - 1) * (1 + ln (INR n)) / (2 * lam)
    - (1 - C) ^ (m - 1))
    ((INR m - 1) * g C n theta
    + (INR m - 1) * (1 + ln (INR n * (1 + mu / (2 * lam)))) / (2 * lam)) < 1.
Proof.
  exists (sample 3), (2 / 5), 10, 1; routine.
  eapply Rle_lt_trans; [apply Rmin_l | rewrite ln_1; lra].
Qed.

Example equation_11_applies : exists (s : scenario) (Q : law) (A : attack) (p_corner rate : R),
  let n := dimension s in let C := chance_rate s in
  well_formed s /\ is_rate s Q A rate /\ each_corner_has s Q A p_corner /\ p_corner = 1 / 2 ^ n /\
  C < 1.
Proof.
  exists (sample 2), (M 1), (direct (sample 2)), ((1 / 2) ^ 1); routine.
  apply (theorem_4_1_binary (sample 2) (2 / 5) 1 _ (sample_formed 2 (le_n _)) (some_rate _ _ _)
    (one_unit_gradient _ _ _ _)); simpl; lra.
Qed.

(** The lemmas are applied to three variables of density 1/100. *)
Lemma wide_density i : density_at_most (U 50 i) (1 / 100).
Proof. intros u v _ _; unfold U; lra. Qed.

Ltac wide :=
  cbv zeta; repeat match goal with |- _ /\ _ => split end;
  try solve [apply upper_is_probability | apply upper_is_mean, rest_in_unit_range; lia || lra
    | intros; apply wide_density | apply (density_is_law _ (1 / 100)), wide_density; lra | lia];
  simpl; try lra.

Example lemma_4_1_repaired_applies :
  exists (Q : law) (x : vec) (start : R) (K j : nat) (d p_inside t : R),
  let x_j := x j in
  is_law Q /\ (j < K)%nat /\ density_at_most (Q j) d /\
  is_probability K 1 Q (sum_between K x start (start + t)) p_inside /\ (0 < K)%nat /\ 0 < d /\
  0 <= t /\ x_j <> 0 /\ d * t / Rabs x_j < 1.
Proof.
  exists (U 50), (fun _ => 1), 0, 3%nat, O, (1 / 100); eexists; exists 1; wide.
  rewrite Rabs_R1; lra.
Qed.

Example lemma_4_2_repaired_applies : exists (Q : law) (K : nat) (d p_apart psi : R),
  is_law Q /\ (forall i, (i < K)%nat -> density_at_most (Q i) d) /\
  is_probability K 1 Q (all_apart K psi) p_apart /\ (0 < K)%nat /\ 0 < d /\ 0 < psi /\
  product K (fun i => Rmax 0 (1 - 2 * d * psi * INR i)) > 0.
Proof. exists (U 50), 3%nat, (1 / 100); eexists; exists 1; wide; rewrite !Rmax_right; lra. Qed.

Example gap_lemma_applies : exists (Q : law) (K : nat) (d p_close r t w_rest : R),
  is_law Q /\ (forall i, (i < K)%nat -> density_at_most (Q i) d) /\
  is_probability K 1 Q (top_two_within K t) p_close /\
  is_mean K 1 Q (fun W => Rmin 1 (r * (1 - top_weight K W))) w_rest /\ (0 < K)%nat /\ 0 < d /\
  0 < r /\ 0 <= t /\ r >= 1 /\ d * t * INR K < 1 /\ d * INR K * (1 + ln r) < 1.
Proof. exists (U 50), 3%nat, (1 / 100); eexists; exists 2, 1; eexists; wide; bound_ln; lra. Qed.
