(** * The theorems on finite laws are not empty *)
From Relubias Require Export Hoeffding Privacy.

Definition coin p : finite_law R := [(1, p); (0, 1 - p)].

Lemma coin_is_law p : 0 <= p <= 1 -> is_finite_law (coin p).
Proof. split; [intros o [<- | [<- | []]] | unfold expectation]; simpl; lra. Qed.

Lemma coins_are_private : private (coin (3 / 4)) (coin (1 / 4)) (ln 3).
Proof. intros A; rewrite exp_ln by lra; unfold probability, expectation; simpl; indicators;
  lra. Qed.

Ltac met := repeat match goal with |- _ /\ _ => split end;
  auto using coins_are_private; try apply coin_is_law; try apply ln_nonneg; try (lia || lra).

Example moments_of_a_sum_applies : exists (X : finite_law R) (n : nat),
  is_finite_law X /\ (0 < n)%nat.
Proof. exists (coin (1 / 4)), 5%nat; met. Qed.

Example markov_applies : exists (X : finite_law R) (t : R),
  is_finite_law X /\ 0 < t /\ expectation X (fun X' => Rabs X') / t < 1.
Proof. exists (coin (1 / 4)), 1; met; unfold expectation; simpl; abs_cases; lra. Qed.

Example chebyshev_applies : exists (X : finite_law R) (t : R),
  is_finite_law X /\ 0 < t /\ variance X (fun X' => X') / t ^ 2 < 1.
Proof. exists (coin (1 / 4)), 1; met; unfold variance, expectation; simpl; lra. Qed.

Example hoeffding_applies : exists (X : finite_law R) (n : nat) (t : R),
  is_finite_law X /\ (0 < n)%nat /\ 0 <= t /\ probability X (fun X' => X' <= 1 /\ X' >= 0) = 1 /\
  exp (0 - 2 * INR n * t ^ 2) < 1 /\ exp (0 - 2 * INR n * t ^ 2) < 1 /\
  2 * exp (0 - 2 * INR n * t ^ 2) < 1.
Proof.
  assert (Small : 2 * exp (0 - 2 * INR 4 * (1 / 2) ^ 2) < 1).
  { replace (0 - _) with (- (2)) by (simpl; lra); pose proof (exp_ineq1_le 2).
    rewrite exp_Ropp; pose proof (Rinv_r (exp 2)); nra. }
  exists (coin (1 / 4)), 4%nat, (1 / 2); met; unfold probability, expectation; simpl; indicators;
    lra.
Qed.

Example privacy_post_processing_applies :
  exists (A B Z : finite_law R) (f : R -> R -> R) (epsilon : R),
  is_finite_law A /\ is_finite_law B /\ is_finite_law Z /\ 0 <= epsilon /\ private A B epsilon.
Proof. exists (coin (3 / 4)), (coin (1 / 4)), (coin (1 / 2)), Rplus, (ln 3); met. Qed.

Example privacy_composition_applies :
  exists (A A_2 B B_2 : finite_law R) (f : R -> R -> R) (epsilon epsilon_2 : R),
  is_finite_law A /\ is_finite_law A_2 /\ is_finite_law B /\ is_finite_law B_2 /\ 0 <= epsilon /\
  0 <= epsilon_2 /\ private A B epsilon /\ private A_2 B_2 epsilon_2.
Proof.
  exists (coin (3 / 4)), (coin (3 / 4)), (coin (1 / 4)), (coin (1 / 4)), Rplus, (ln 3), (ln 3); met.
Qed.

Example privacy_repetition_applies : exists (A B : finite_law R) (n : nat) (epsilon : R),
  is_finite_law A /\ is_finite_law B /\ 0 <= epsilon /\ (0 < n)%nat /\ private A B epsilon.
Proof. exists (coin (3 / 4)), (coin (1 / 4)), 5%nat, (ln 3); met. Qed.
