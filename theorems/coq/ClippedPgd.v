(** * Theorem 4.4 for clipped PGD, with two classes

    Where every gap between the two rows of the mask exceeds 2 G, all the steps go the same way. If
    together they are at least as long as the radius, they end at a clipped corner. *)
From Relubias Require Export Theorem_4_4.

(** Splits on one innermost minimum or maximum at a time, and drops the cases that cannot be. *)
Ltac innermost_cases := repeat match goal with |- context [?pick ?a ?b] =>
  lazymatch pick with Rmin => idtac | Rmax => idtac end;
  lazymatch constr:((a, b)) with context [Rmin] => fail | context [Rmax] => fail | _ => idtac end;
  destruct (Rle_dec a b);
  [rewrite ?(Rmin_left a b), ?(Rmax_right a b) by lra |
    rewrite ?(Rmin_right a b), ?(Rmax_left a b) by lra];
  try (exfalso; lra) end.

Section Path.
  Variables (s : scenario) (x : vec) (y : nat) (W : mat) (stride G : R).
  Notation n := (dimension s).
  Hypotheses (Two : classes s = 2%nat) (Ly : (y < classes s)%nat) (Inside : clip x = x).
  Hypotheses (Radius : 0 <= radius s) (Stride : 0 <= stride).
  Hypothesis Near : forall z, (forall j, Rabs (z j - x j) <= radius s) -> gradient_at s z G.
  Let gap j := W (1 - y)%nat j - W y j.
  Hypothesis Gaps : forall j, (j < n)%nat -> 2 * G < Rabs (gap j).

  Lemma fgsm_follows_gap z : gradient_at s z G -> fgsm s W z y = signs n gap.
  Proof.
    intros Here; rewrite fgsm_two_classes by lia; unfold direct; rewrite only_target by lia.
    apply signs_ext; intros j Lj; apply sign_same.
    generalize (slope_near_mask s y Ly W z G (1 - y) j Here ltac:(lia) Lj) (Gaps j Lj).
    fold (gap j); abs_cases; nra.
  Qed.

  Lemma pgd_follows_gap k : clipped_pgd s stride k W x y =
    clip (move x (Rmin (radius s) (INR k * (stride * radius s))) (signs n gap)).
  Proof.
    assert (Unit : forall j, 0 <= x j <= 1)
      by (intros j; rewrite <- Inside; unfold clip; order_cases; lra).
    assert (Sign : forall j, signs n gap j = 1 \/ signs n gap j = -1 \/ signs n gap j = 0)
      by (intros j; unfold signs, sign; destruct (j <? n); repeat destruct Rlt_dec; auto).
    pose proof (Rmult_le_pos _ _ Stride Radius) as Step; induction k as [| k IH].
    { extensionality j; specialize (Unit j); unfold clip, move; simpl.
      rewrite Rmult_0_l, (Rmin_right (radius s)) by auto; order_cases; lra. }
    cbn [clipped_pgd]; rewrite IH, S_INR; clear IH; pose proof (Rmult_le_pos _ _ (pos_INR k) Step).
    rewrite Rmult_plus_distr_r; set (gone := INR k * _) in *; set (step := stride * _) in *.
    clearbody gone step; rewrite fgsm_follows_gap; [extensionality j | apply Near; intros j].
    all: specialize (Unit j); unfold clip, move; destruct (Sign j) as [-> | [-> | ->]].
    all: try apply Rabs_le; innermost_cases; lra.
  Qed.
End Path.

Theorem theorem_4_4_clipped : forall (s : scenario) (k : nat) (G lam mu rate stride : R),
  let m := classes s in let n := dimension s in let C := clipped_chance_rate s in
  let theta := 1 - Rmax 0 (1 - mu / (2 * lam)) ^ 2 in
  well_formed s -> points_in_unit_cube s -> is_clipped_rate s (U lam) stride k rate ->
  gradient_within s (radius s) G -> 0 <= G -> (0 < k)%nat -> 0 < lam -> 0 < mu -> 0 < stride ->
  INR m >= 2 -> G < mu / 2 -> INR m = 2 -> INR k * stride >= 1 ->
  rate <= 1 - (1 - C) * (1 - theta) ^ n /\
  rate <= C + mu * INR n / lam.
Proof.
  intros s k G lam mu rate stride m n C theta Formed Inside [_ Rate] Gradient PG _ P Pmu Stride _
    Small Two%INR_eq_2 Long.
  pose proof Formed as (_ & Radius & Some & Labels).
  assert (Sharp : rate <= (1 - theta) ^ n * C + (1 - (1 - theta) ^ n)).
  { eapply Rle_trans; [exact Rate |]; apply mean_le_affine; [exact Some |]; intros [x y] I; simpl.
    pose proof (Labels x y I) as Ly; cbv beta in Ly; eapply upper_within; cycle 1.
    - eapply Rle_trans; [apply (large_gaps m n (1 - y) y (uniform lam) (/ (2 * lam)))
        with (small := 2 * G) (mu := mu) (theta := theta)
        (A := fun V => ~ label s (clip (move x (radius s) V)) <> label s x);
        auto; try apply U_leaks; unfold m in *; lia || lra |].
      rewrite fraction_not by apply _; fold n; lra.
    - intros W _ Wins (V & IV & Loses & Gaps); apply Loses.
      rewrite (pgd_follows_gap s x y W stride G), Rmin_left, (signs_of_corner _ _ V) in Wins;
        auto; try nra; try exact (Inside x y I); try exact (Gradient x y I); intros j Lj;
        specialize (Gaps j Lj); cbv beta in *.
      all: destruct (corner_entry n V j IV Lj) as [Sign | Sign]; rewrite Sign in *; abs_cases;
        lra. }
  split; [lra |]; destruct (theta_range lam mu) as [Theta Below]; try lra.
  change (theta_of lam mu) with theta in *; pose proof (pos_INR n).
  assert (0 <= C <= 1) by (split; [apply mean_ge_const | apply mean_le_const]; try exact Some;
    intros; apply fraction_range, _).
  pose proof (Psi_le_linear n _ Theta) as Bernoulli; unfold Psi in Bernoulli.
  assert (0 <= INR n * theta <= mu * INR n / lam) by nra; nra.
Qed.
