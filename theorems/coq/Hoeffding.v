(** * Hoeffding's inequality *)
From Coquelicot Require Import Rcomplements Hierarchy Derive AutoDerive.
From Relubias Require Export FiniteLaws Parabola.

(** For a coin, the logarithm of the mean of exp (s x) has a second derivative of at most 1/4. *)
Lemma coin_moment p s : 0 <= p <= 1 -> 1 - p + p * exp s <= exp (p * s + s ^ 2 / 8).
Proof.
  intros Range; set (M := fun s => 1 - p + p * exp s).
  assert (P : forall s, 0 < M s) by (intros u; unfold M; pose proof (exp_pos u); nra).
  change (M s <= exp (p * s + s ^ 2 / 8)); rewrite <- (exp_ln (M s)) by auto; apply exp_le.
  eapply Rle_trans; [apply (below_parabola (fun s => ln (M s)) (fun s => p * exp s / M s)
    (fun s => (1 - p) * (p * exp s) / M s ^ 2) (1 / 4)) with (x := 0) |].
  - intros u; pose proof (P u); unfold M in *; split; [| split].
    1, 2: apply is_derive_Reals; auto_derive; [lra | field; lra].
    apply quotient_le; [nra |]; pose proof (pow2_ge_0 (1 - p - p * exp u)); nra.
  - unfold M; rewrite exp_0; replace (1 - p + p * 1) with 1 by ring; rewrite ln_1; lra.
Qed.

Lemma exp_below_chord s x : 0 <= x <= 1 -> exp (s * x) <= (exp s - 1) * x + 1.
Proof.
  intros Range; assert (Tangent : forall u, exp (s * x) * (1 + (u - s * x)) <= exp u).
  { intros u; replace (exp u) with (exp (s * x) * exp (u - s * x))
      by (rewrite <- exp_plus; f_equal; ring).
    apply Rmult_le_compat_l; [left; apply exp_pos | apply exp_ineq1_le]. }
  generalize (Tangent 0) (Tangent s); rewrite exp_0; nra.
Qed.

Section Bounded.
  Variable X : finite_law R.
  Hypotheses (Law : is_finite_law X) (Unit : probability X (fun x => x <= 1 /\ x >= 0) = 1).
  Let p := expectation X (fun x => x).

  Lemma moment_of_one s : expectation X (fun x => exp (s * x)) <= exp (p * s + s ^ 2 / 8).
  Proof.
    assert (Range : 0 <= p <= 1).
    { rewrite <- (expectation_const X Law 0), <- (expectation_const X Law 1).
      split; apply (expectation_le_surely X Law _ _ _ Unit); intros; lra. }
    eapply Rle_trans; [apply (expectation_le_surely X Law _ _ (fun x => (exp s - 1) * x + 1) Unit)
      |].
    - intros; apply exp_below_chord; lra.
    - rewrite (expectation_affine X Law (exp s - 1) 1 _ (fun x => x)) by auto; fold p.
      pose proof (coin_moment p s Range); lra.
  Qed.

  Lemma moment_of_sum s n :
    expectation (sum_of X n) (fun y => exp (s * y)) <= exp (INR n * (p * s + s ^ 2 / 8)).
  Proof.
    induction n; [rewrite sum_of_none; apply exp_le; simpl; lra |].
    rewrite sum_of_one_more, S_INR, Rmult_plus_distr_r, Rmult_1_l, exp_plus.
    eapply Rle_trans; [| apply Rmult_le_compat_l; [left; apply exp_pos | apply moment_of_one]].
    rewrite <- expectation_scale; apply expectation_le; auto; intros x.
    rewrite (expectation_ext _ _ (fun y => exp (s * x) * exp (s * y))), expectation_scale
      by (intros; rewrite <- exp_plus; f_equal; ring).
    pose proof (exp_pos (s * x)); nra.
  Qed.

  (** Markov's inequality, for a gap t of either sign. *)
  Lemma tail n t (A : R -> Prop) : (0 < n)%nat -> (forall y, A y -> t ^ 2 <= t * (y / INR n - p)) ->
    probability (sum_of X n) A <= exp (0 - 2 * INR n * t ^ 2).
  Proof.
    intros Pn%lt_0_INR Far; set (c := exp (- 4 * INR n * t * (p + t))).
    apply Rle_trans with (expectation (sum_of X n) (fun y => c * exp (4 * t * y))).
    - apply expectation_le; [now apply sum_is_law |]; intros y; unfold c; rewrite <- exp_plus.
      indicators; [| left; apply exp_pos]; rewrite <- exp_0; apply exp_le.
      apply Far, (Rmult_le_compat_l (INR n)) in H; [| lra].
      replace (INR n * (t * _)) with (t * (y - INR n * p)) in H by (field; lra); nra.
    - rewrite expectation_scale; eapply Rle_trans;
        [apply Rmult_le_compat_l; [left; apply exp_pos | apply moment_of_sum] |].
      unfold c; rewrite <- exp_plus; apply exp_le; lra.
  Qed.
End Bounded.

Theorem hoeffding : forall (X : finite_law R) (n : nat) (t : R),
  is_finite_law X -> (0 < n)%nat -> 0 <= t -> probability X (fun X' => X' <= 1 /\ X' >= 0) = 1 ->
  probability (sum_of X n)
    (fun sum' => sum' / INR n - expectation X (fun X' => X') >= t) <= exp (0 - 2 * INR n * t ^ 2) /\
  probability (sum_of X n)
    (fun sum' => sum' / INR n - expectation X (fun X' => X') <= 0 - t) <= exp (0
    - 2 * INR n * t ^ 2) /\
  probability (sum_of X n)
    (fun sum' => Rabs (expectation X (fun X' => X') - sum' / INR n) >= t) <= 2 * exp (0
    - 2 * INR n * t ^ 2).
Proof.
  intros X n t Law Pn Pt Unit; set (p := expectation X (fun x => x)).
  assert (Above := tail X Law Unit n t (fun y => y / INR n - p >= t) Pn ltac:(fold p; intros; nra)).
  assert (Below := tail X Law Unit n (- t) (fun y => y / INR n - p <= 0 - t) Pn
    ltac:(fold p; intros; nra)).
  replace ((- t) ^ 2) with (t ^ 2) in Below by ring; repeat split; auto.
  eapply Rle_trans; [| rewrite double; apply (Rplus_le_compat _ _ _ _ Above Below)].
  unfold probability; rewrite <- expectation_plus; apply expectation_le; [now apply sum_is_law |].
  intros y; indicators; try lra; abs_cases; lra.
Qed.
