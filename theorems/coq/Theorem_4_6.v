(** * Theorem 4.6 and its sharper form: FGSM under U, with any number of classes

    FGSM's direction is the sign of the softmax average of the rivals' rows, minus the label's row.
    Put the leader's row in place of that average: no sign changes unless the label's entry lies
    between the two, which is rare. The results hold for any law whose entries are alike, at most
    lam in size, and of bounded density. *)
From Relubias Require Export Theorem_4_4.

Section AtOnePoint.
  Variables (s : scenario) (x : vec) (y : nat) (q : R -> R) (d lam mu G : R).
  Notation m := (classes s).
  Notation n := (dimension s).
  Hypotheses (Pd : 0 < d) (Density : density_at_most q d) (P : 0 < lam) (Height : 1 <= 2 * lam * d).
  Hypothesis Bounded : forall u, 0 < u < 1 -> Rabs (q u) <= lam.
  Hypotheses (Two : (2 <= m)%nat) (Ly : (y < m)%nat) (Pn : (0 < n)%nat) (Norm : sup_norm n x = 1).
  Hypotheses (Gradient : gradient_at s x G) (PG : 0 <= G) (Small : G < mu / 2).
  Let Some := rivals_nonempty s y Two Ly.
  Let Distinct := rivals_distinct s y.
  Let J := jacobian s x.
  Let mean_of W := average (rivals s y) (masked_logit s W x).

  Lemma entries_bounded W j i : possible m n (iid q) W -> (j < n)%nat -> In i (rivals s y) ->
    - lam <= W i j <= lam /\ - G <= J i j <= G.
  Proof.
    intros Possible Lj Li%rival_is_class; destruct (Possible i j Li Lj) as (u & Hu%Bounded & ->).
    generalize (Gradient i j Li Lj); unfold iid, J; abs_cases; lra.
  Qed.

  Lemma average_slope W j : mean_of W (fun i => slope s W x y i j) =
    mean_of W (fun i => J i j + W i j) - (J y j + W y j).
  Proof.
    unfold mean_of, slope, masked_gradient, Rminus; now rewrite average_plus, average_const.
  Qed.

  Lemma some_unit : exists j, (j < n)%nat /\ Rabs (x j) = 1.
  Proof. rewrite <- Norm; now apply (largest_attained n (fun j => Rabs (x j))). Qed.

  (** First form: compare FGSM with the signs of the mask alone. *)
  Theorem fgsm_near_mask : upper m n (iid q) (fools s (fgsm s) x y) <=
    Psi (m - 1) (chance s x) +
      (INR n * d * mu + (INR m - 1) * (d * (1 + ln (INR n * (2 * lam * d))))).
  Proof.
    destruct some_unit as (j0 & L0 & Unit); pose proof (one_le_INR n Pn); eapply upper_union;
      cycle 1.
    - now apply (iid_tries m n y (changes_label s x) q d).
    - apply (doubt_is_rare s x y q d)
        with (shift := fun _ j => - G - J y j) (room := fun _ _ => lam)
        (span := 2 * lam) (j := j0); auto; nra.
    - intros W Possible Fools; apply NNPP; intros No.
      assert (Agree : forall j, (j < n)%nat ->
        0 < mean_of W (fun i => slope s W x y i j) * mask_gap s x y W j).
      { intros j Lj; apply Rnot_le_lt; intros Differ; apply No; right; exists j; split; auto;
          cbv zeta.
        rewrite average_slope in Differ; unfold mean_of, mask_gap in Differ; rewrite average_plus
          in Differ.
        pose proof (fun i => entries_bounded W j i Possible Lj) as Entries.
        destruct (average_range _ Some Distinct (masked_logit s W x) (fun i => W i j) (- lam) lam)
          as [_ Mask];
          [apply Entries |].
        destruct (average_range _ Some Distinct (masked_logit s W x) (fun i => J i j) (- G) G)
          as [Own _];
          [apply Entries |].
        destruct (Entries (target s W x y) (argmax_in _ _ Some)) as [Leader _];
          fold (target s W x y) in Mask.
        assert (- G <= J y j <= G) by (generalize (Gradient y j Ly Lj); unfold J; abs_cases; lra).
        pose proof (excess_nonneg (rivals s y) (masked_logit s W x)); split; [lra |].
        apply opposite_signs in Differ; split; destruct Differ; nra. }
      apply No; left; destruct (target_is_rival s x y Two Ly W); exists (target s W x y);
        do 2 (split; auto).
      apply (signs_some_corner n (mask_gap s x y W)); [intros j Lj%Agree; nra |].
      unfold fools in Fools; rewrite fgsm_is_average, (signs_ext n _ (mask_gap s x y W)) in Fools;
        auto.
      intros j Lj; now apply sign_same, Agree.
  Qed.

  (** Second form: compare FGSM with the direct attack. *)
  Theorem fgsm_near_direct p : upper m n (iid q) (fools s (direct s) x y) <= p ->
    upper m n (iid q) (fools s (fgsm s) x y) <=
    p + (INR n * d * 0 + (INR m - 1) * (d * (1 + ln (INR n * (2 * lam * d + mu * d))))).
  Proof.
    intros Direct; destruct some_unit as (j0 & L0 & Unit); pose proof (one_le_INR n Pn).
    assert (0 <= mu * d) by nra; eapply upper_union; [| exact Direct |]; cycle 1.
    - apply (doubt_is_rare s x y q d) with (shift := fun r j => J r j - J y j)
        (room := fun r j => J r j + lam + mu / 2) (span := 2 * lam + mu) (j := j0); auto; nra.
    - intros W Possible Fools; apply NNPP; intros No; apply No; left.
      unfold fools in *; rewrite fgsm_is_average, (signs_ext n _ (slope s W x y (target s W x y)))
        in Fools; auto.
      intros j Lj; apply sign_same, Rnot_le_lt; intros Differ; apply No; right; exists j; split;
        auto; cbv zeta.
      fold (mean_of W) in Differ; rewrite average_slope in Differ; unfold mean_of, slope,
        masked_gradient in Differ;
        fold J in Differ.
      pose proof (fun i => entries_bounded W j i Possible Lj) as Entries.
      destruct (average_range _ Some Distinct (masked_logit s W x) (fun i => J i j + W i j)
        (- lam - mu / 2) (lam + mu / 2)) as [_ Near]; [intros i ?%Entries; lra |].
      pose proof (Entries (target s W x y) (argmax_in _ _ Some)); fold (target s W x y) in Near.
      pose proof (excess_nonneg (rivals s y) (masked_logit s W x)); split; [lra |].
      apply opposite_signs in Differ; split; destruct Differ; nra.
  Qed.
End AtOnePoint.

Theorem theorem_4_6_sharp : forall (s : scenario) (G lam mu rate : R),
  let m := classes s in let n := dimension s in let C := chance_rate s in
  let theta := 1 - Rmax 0 (1 - mu / (2 * lam)) ^ 2 in
  well_formed s -> is_rate s (U lam) (fgsm s) rate -> gradient_at_most s 1 G -> 0 <= G ->
  0 < lam -> 0 < mu -> INR m >= 2 -> G < mu / 2 ->
  at_each_point s (fun x _ => let x_norm := sup_norm (dimension s) x in x_norm = 1) ->
  rate <= Rmin (1 + mu * INR n / (2 * lam) + (INR m - 1) * (1 + ln (INR n)) / (2 * lam)
    - (1 - C) ^ (m - 1))
    ((INR m - 1) * g C n theta + (INR m - 1) * (1 + ln (INR n * (1 + mu / (2 * lam)))) / (2 * lam)).
Proof.
  intros s G lam mu rate m n C theta Formed Rate Gradient PG P Pmu Two%INR_ge_2 Small Norm.
  set (d := / (2 * lam)); assert (Height : 2 * lam * d = 1) by (unfold d; field; lra).
  assert (At : at_each_point s (fun x y => (y < m)%nat /\ gradient_at s x G /\ sup_norm n x = 1)).
  { intros x y I; repeat split; [eapply label_is_class; eauto | | exact (Norm x y I)].
    apply gradient_one_step; exact (Gradient x y I). }
  assert (First : rate <= Psi (m - 1) C + (INR n * d * mu + (INR m - 1) * (d * (1 + ln (INR n))))).
  { replace (ln (INR n)) with (ln (INR n * (2 * lam * d))) by (now rewrite Height, Rmult_1_r).
    apply (rate_le_Psi s Formed _ _ _ Rate); intros x y (? & ? & ?)%At.
    apply (fgsm_near_mask s x y (uniform lam) d lam mu G); try lra; unfold d; auto using U_bounded.
    apply Formed. }
  pose proof (U_leaks lam mu P ltac:(lra)) as Leak.
  destruct (g_bounds_weight n theta C) as (a & b & Line & Curve); [apply Leak |].
  assert (Second : rate <= (INR m - 1) * a + (INR m - 1) * (d * (1 + ln (INR n * (1 + mu * d)))) +
    (INR m - 1) * b * C).
  { apply (rate_le_line s Formed _ _ _ Rate); intros x y (? & ? & ?)%At; eapply Rle_trans.
    - apply (fgsm_near_direct s x y (uniform lam) d lam mu G); try lra; unfold d;
        auto using U_bounded; [apply Formed |].
      apply (direct_at_point s (uniform lam) d mu theta G); unfold d; eauto.
    - rewrite Height; fold m n; lra. }
  rewrite <- Curve; unfold Psi, d, Rdiv in *; apply Rmin_glb; lra.
Qed.

(** The paper's hypothesis makes sqrt lam at least 1 + ln n. *)
Lemma printed_scale (m n lam mu beta : R) : 3 <= m -> 1 <= n -> 0 < lam -> 0 < mu -> 0 < beta ->
  m * (2 * mu + 4 * lam) < mu * exp (sqrt lam - 2 * beta - mu * n / 2) -> 1 + ln n <= sqrt lam.
Proof.
  intros Three One P Pmu Pbeta Large; pose proof (sqrt_pos lam);
    pose proof (sqrt_sqrt lam ltac:(lra)).
  set (a := sqrt lam - _ - _) in *; assert (Six : 6 < exp a) by nra; pose proof exp_le_3.
  assert (1 < a) by (apply exp_lt_inv; lra); assert (1 < sqrt lam) by (unfold a in *; nra).
  assert (12 < mu * exp a) by nra; pose proof (exp_ineq1_le (mu * n / 2)).
  assert (exp a * exp (mu * n / 2) <= exp (sqrt lam))
    by (rewrite <- exp_plus; apply exp_le; unfold a; lra).
  assert (exp a * (mu * n / 2) <= exp (sqrt lam)) by nra.
  rewrite <- (ln_exp (sqrt lam)), <- (ln_exp 1), <- ln_mult by (apply exp_pos || lra).
  apply ln_monotone; pose proof (exp_pos 1); nra.
Qed.

(** As printed: Theorem 4.4 for two classes, and the sharper form for more. The bound on the bias
    part is not needed. *)
Theorem theorem_4_6 : forall (s : scenario) (B G beta lam mu rate : R),
  let m := classes s in let n := dimension s in let C := chance_rate s in
  well_formed s -> is_rate s (U lam) (fgsm s) rate -> gradient_at_most s 1 G ->
  bias_at_most s B -> 0 <= B -> 0 <= G -> 0 < beta -> 0 < lam -> 0 < mu -> INR m >= 2 ->
  G < mu / 4 -> B < beta ->
  mu * exp (sqrt lam - 2 * beta - mu * INR n / 2) > INR m * (2 * mu + 4 * lam) ->
  at_each_point s (fun x _ => let x_norm := sup_norm (dimension s) x in x_norm = 1) ->
  rate <= C * (INR m - 1) + (INR m - 2) ^ 2 / sqrt lam + mu * INR n * (INR m - 1) / lam.
Proof.
  intros s B G beta lam mu rate m n C Formed Rate Gradient _ _ PG Pbeta P Pmu Two Small _ Large
    Norm.
  pose proof (proj1 (INR_ge_2 m) Two) as Lm; destruct (Nat.eq_dec m 2) as [E | More].
  - apply (is_rate_ext s) with (A' := multistep s 1) in Rate;
      [| intros x y I W; rewrite one_step; apply fgsm_two_classes; eauto using label_is_class].
    destruct (theorem_4_4_binary s 1 G lam mu rate) as [Main _]; auto; fold m; rewrite ?E; simpl;
      try lra.
    fold n C in Main; lra.
  - assert (Three : 3 <= INR m) by (generalize (le_INR 3 m ltac:(lia)); simpl; lra).
    pose proof (one_le_INR n (proj1 Formed)) as One; pose proof (tries_le_linear s Formed Two)
      as Linear.
    pose proof (printed_scale _ _ _ _ _ Three One P Pmu Pbeta Large) as Scale.
    pose proof (theorem_4_6_sharp s G lam mu rate Formed Rate Gradient PG P Pmu Two ltac:(lra) Norm)
      as Sharp.
    apply (Rle_trans _ _ _ Sharp), (Rle_trans _ _ _ (Rmin_l _ _)); clear Sharp; fold m n C
      in Linear |- *.
    pose proof (sqrt_lt_R0 _ P) as Proot; pose proof (sqrt_sqrt lam ltac:(lra)) as Square.
    assert (0 <= mu * INR n / lam) by (apply quotient_nonneg; nra).
    assert (mu * INR n / (2 * lam) = mu * INR n / lam / 2) by (field; lra).
    enough ((INR m - 1) * (1 + ln (INR n)) / (2 * lam) <= (INR m - 2) ^ 2 / sqrt lam)
      by (unfold Psi in *; nra).
    apply quotient_le; [lra |]; set (root := sqrt lam) in *; rewrite <- Square.
    replace (_ / root * _) with (2 * (INR m - 2) ^ 2 * root) by (field; lra).
    assert (INR m - 1 <= 2 * (INR m - 2) ^ 2) by nra; nra.
Qed.
