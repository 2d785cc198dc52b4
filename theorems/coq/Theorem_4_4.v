(** * Theorem 4.4, where it is true: the direct attack in k steps, under U

    Unless the target's row comes within mu of the label's, the mask alone decides every step. The
    results hold for any law whose entries are alike and have a bounded density. *)
From Relubias Require Export Theorem_4_5 LabelRow.

Section AnyLaw.
  Variables (s : scenario) (k : nat) (q : R -> R) (d mu G rate : R).
  Notation m := (classes s).
  Notation n := (dimension s).
  Hypotheses (Pd : 0 < d) (Density : density_at_most q d) (Formed : well_formed s).
  Hypotheses (Two : (2 <= m)%nat) (Pk : (0 < k)%nat) (PG : 0 <= G) (Small : G < mu / 2).
  Hypotheses (Gradient : gradient_at_most s k G) (Rate : is_rate s (iid q) (multistep s k) rate).

  Lemma follows_mask x y W : In (x, y) (points s) ->
    (forall j, (j < n)%nat -> 2 * G < Rabs (mask_gap s x y W j)) ->
    multistep s k W x y = signs n (mask_gap s x y W).
  Proof.
    intros I; apply multistep_follows_mask; eauto using label_is_class;
      [apply Formed | exact (Gradient x y I)].
  Qed.

  (** The attack wins only if one of its m - 1 tries does, or some gap is small. *)
  Theorem iid_multistep : 2 * d * mu <= 1 -> rate <=
    Psi (m - 1) (chance_rate s) + Psi n (2 * d * mu).
  Proof.
    intros Likely; apply (rate_le_Psi s Formed _ _ _ Rate); intros x y I.
    pose proof (label_is_class s Formed x y I) as Ly; eapply upper_union; cycle 1.
    - now apply (iid_tries m n y (changes_label s x) q d).
    - apply (small_gap_is_rare s x y q d) with (small := 2 * G); auto; lra.
    - intros W _ Fools; apply NNPP; intros No.
      assert (Gaps : forall j, (j < n)%nat -> 2 * G < Rabs (mask_gap s x y W j))
        by (intros j Lj; apply Rnot_le_lt; intros ?; apply No; eauto).
      unfold fools in Fools; rewrite follows_mask in Fools by auto; apply No; left.
      destruct (target_is_rival s x y Two Ly W); exists (target s W x y); do 2 (split; auto).
      apply (signs_some_corner n (mask_gap s x y W)); auto; intros j Lj%Gaps; abs_cases; lra.
  Qed.

  (** With one rival, the attack surely loses if all gaps are large and point to a losing corner. *)
  Theorem iid_multistep_two_classes theta : leaks q mu theta -> m = 2%nat ->
    rate <= 1 - (1 - theta) ^ n * (1 - chance_rate s).
  Proof.
    intros Leak E; eapply Rle_trans;
      [apply (rate_le_line s Formed _ _ _ Rate (1 - (1 - theta) ^ n) ((1 - theta) ^ n)) | lra].
    intros x y I; pose proof (label_is_class s Formed x y I) as Ly; eapply upper_within; cycle 1.
    - eapply Rle_trans; [apply (large_gaps m n (1 - y) y q d)
        with (small := 2 * G) (mu := mu) (theta := theta)
        (A := fun V => ~ changes_label s x V); auto; lia || lra |].
      rewrite fraction_not by apply _; unfold chance; lra.
    - intros W _ Fools (V & IV & Loses & Gaps); apply Loses.
      rewrite <- (only_target s x y Two Ly W E) in Gaps; unfold fools in Fools.
      rewrite follows_mask, (signs_of_corner n _ V) in Fools; auto; intros j Lj;
        specialize (Gaps j Lj); unfold mask_gap; [lra |].
      destruct (corner_entry n V j IV Lj) as [Sign | Sign]; rewrite Sign in Gaps; abs_cases; lra.
  Qed.
End AnyLaw.

Theorem theorem_4_4_repaired : forall (s : scenario) (k : nat) (G lam mu rate : R),
  let m := classes s in let n := dimension s in let C := chance_rate s in
  well_formed s -> is_rate s (U lam) (multistep s k) rate -> gradient_at_most s k G -> 0 <= G ->
  (0 < k)%nat -> 0 < lam -> 0 < mu -> INR m >= 2 -> G < mu / 2 -> lam >= mu ->
  rate <= 2 - (1 - C) ^ (m - 1) - (1 - mu / lam) ^ n /\
  rate <= C * (INR m - 1) + mu * INR n / lam.
Proof.
  intros s k G lam mu rate m n C Formed Rate Gradient PG Pk P Pmu Two Small Large.
  pose proof (tries_le_linear s Formed Two) as Linear; apply INR_ge_2 in Two.
  assert (Ratio : 0 <= mu / lam <= 1) by (split; [apply quotient_nonneg | apply quotient_le]; lra).
  assert (E : 2 * / (2 * lam) * mu = mu / lam) by (field; lra).
  assert (Main : rate <= Psi (m - 1) C + Psi n (mu / lam)).
  { rewrite <- E; apply (iid_multistep s k (uniform lam) _ mu G); auto; lra. }
  pose proof (Psi_le_linear n _ Ratio); fold m C in Linear; unfold Psi in *; split; lra.
Qed.

Theorem theorem_4_4_sharp : forall (s : scenario) (k : nat) (G lam mu rate : R),
  let m := classes s in let n := dimension s in let C := chance_rate s in
  let theta := 1 - Rmax 0 (1 - mu / (2 * lam)) ^ 2 in
  well_formed s -> is_rate s (U lam) (multistep s k) rate -> gradient_at_most s k G -> 0 <= G ->
  (0 < k)%nat -> 0 < lam -> 0 < mu -> INR m >= 2 -> G < mu / 2 -> INR m = 2 ->
  rate <= 1 - (1 - C) * (1 - theta) ^ n.
Proof.
  intros s k G lam mu rate m n C theta Formed Rate Gradient PG Pk P Pmu Two%INR_ge_2 Small
    E%INR_eq_2.
  rewrite Rmult_comm; apply (iid_multistep_two_classes s k (uniform lam) (/ (2 * lam)) mu G); auto.
  apply U_leaks; lra.
Qed.

(** The printed bound and both of its clauses, for two classes. *)
Theorem theorem_4_4_binary : forall (s : scenario) (k : nat) (G lam mu rate : R),
  let m := classes s in let n := dimension s in let C := chance_rate s in
  well_formed s -> is_rate s (U lam) (multistep s k) rate -> gradient_at_most s k G -> 0 <= G ->
  (0 < k)%nat -> 0 < lam -> 0 < mu -> INR m >= 2 -> G < mu / 2 -> INR m = 2 ->
  rate <= C + mu * INR n / lam /\
  (forall (epsilon : R), 0 < epsilon -> lam > mu * INR n / epsilon -> rate <= C + epsilon) /\
  (forall (epsilon : R), 0 < epsilon -> C * lam * epsilon > mu * INR n ->
    rate <= C * (1 + epsilon)).
Proof.
  intros s k G lam mu rate m n C Formed Rate Gradient PG Pk P Pmu Two Small E.
  pose proof (theorem_4_4_sharp s k G lam mu rate Formed Rate Gradient PG Pk P Pmu Two Small E)
    as Sharp.
  fold (theta_of lam mu) n C in Sharp; pose proof (chance_rate_range s Formed) as Range; fold C
    in Range.
  destruct (theta_range lam mu) as [Theta Below]; try lra; pose proof (pos_INR n).
  pose proof (Psi_le_linear n _ Theta) as Bernoulli; unfold Psi in Bernoulli.
  assert (0 <= INR n * theta_of lam mu <= mu * INR n / lam) by nra.
  assert (Main : rate <= C + mu * INR n / lam) by nra.
  repeat split; auto; intros epsilon Pe Large.
  - enough (mu * INR n / lam <= epsilon) by lra; apply quotient_le; auto.
    assert (mu * INR n / epsilon * epsilon = mu * INR n) by (field; lra); nra.
  - enough (mu * INR n / lam <= C * epsilon) by lra; apply quotient_le; lra.
Qed.

Theorem theorem_4_4_one_step : forall (s : scenario) (G lam mu rate : R),
  let m := classes s in let n := dimension s in let C := chance_rate s in
  let theta := 1 - Rmax 0 (1 - mu / (2 * lam)) ^ 2 in
  well_formed s -> is_rate s (U lam) (direct s) rate -> gradient_at_most s 1 G -> 0 <= G ->
  0 < lam -> 0 < mu -> INR m >= 2 -> G < mu / 2 ->
  rate <= (INR m - 1) * g C n theta.
Proof.
  intros s G lam mu rate m n C theta Formed Rate Gradient PG P Pmu Two%INR_ge_2 Small.
  apply (iid_direct s (uniform lam) (/ (2 * lam)) mu theta G); auto; apply U_leaks; lra.
Qed.
