(** * Theorem 4.3 and its sharper form: FGSM under M, with any number of classes

    If the leading rival is ahead by t, its term outweighs the other m - 2, and FGSM is the direct
    attack. By the gap lemma it is that far ahead, except with probability (m - 1) t / (2 lam). *)
From Relubias Require Export Theorem_4_2 Races.

Section AtOnePoint.
  Variables (s : scenario) (x : vec) (y : nat) (lam mu G t : R).
  Notation m := (classes s).
  Notation n := (dimension s).
  Hypotheses (Two : (2 <= m)%nat) (Ly : (y < m)%nat) (Pn : (0 < n)%nat) (Radius : 0 <= radius s).
  Hypotheses (Gradient : gradient_near s x 1 G) (Small : G < mu / 2) (Large : 0 < mu < lam).
  Hypotheses (Norm : sup_norm n x = 1) (Pt : 0 <= t).
  Hypothesis Lead : (INR m - 2) * ((4 * INR m - 2) * lam + mu) <= exp t * (lam - mu).

  Lemma clear_race_is_direct W : possible m n (M lam) W ->
    ~ close_race (rivals s y) t (masked_logit s W x) -> fgsm s W x y = direct s W x y.
  Proof.
    intros Possible Clear; pose proof (rivals_nonempty s y Two Ly) as Some.
    assert (Size : forall i j, In i (rivals s y) -> (j < n)%nat ->
      lam - mu < Rabs (slope s W x y i j) <= (4 * INR m - 2) * lam + mu).
    { intros i j [Li D]%in_rivals Lj; auto.
      generalize (rows_apart m n _ lam (M_banded lam ltac:(lra)) W i y j Possible Li Ly D Lj)
        (slope_near_mask s y Ly W x G i j (gradient_one_step s x G Gradient) Li Lj); abs_cases;
          lra. }
    apply (fgsm_follows_leader s x y Two Ly W ((4 * INR m - 2) * lam + mu)); [apply Size |].
    intros j Lj; destruct (Size (target s W x y) j (argmax_in _ _ Some) Lj) as [Least Most].
    apply excess_of_clear_race in Clear; auto using rivals_distinct; rewrite count_rivals in Clear
      by auto.
    eapply Rle_lt_trans; [apply Rmult_le_compat_r; [lra | exact Clear] |].
    assert (exp (- t) * exp t = 1) by (rewrite exp_Ropp; apply Rinv_l, Rgt_not_eq, exp_pos).
    apply (Rmult_le_compat_l (exp (- t))) in Lead; [| left; apply exp_pos].
    rewrite <- (Rmult_assoc _ (exp t)), H in Lead; lra.
  Qed.

  Theorem fgsm_under_M :
    upper m n (M lam) (fools s (fgsm s) x y) <=
      Psi (m - 1) (chance s x) + (INR m - 1) * t / (2 * lam).
  Proof.
    assert (P : 0 < lam) by lra; pose proof (M_banded lam P) as Bands.
    apply (upper_union _ _ _ (fools s (multistep s 1) x y)
      (fun W => close_race (rivals s y) t (masked_logit s W x))).
    - intros W Possible Fools; apply NNPP; intros No; apply No; left.
      unfold fools; rewrite one_step, <- clear_race_is_direct; tauto.
    - apply (banded_attack s x y 1 _ lam G); auto; lra.
    - destruct (largest_attained n (fun j => Rabs (x j)) Pn) as (j & Lj & Unit).
      fold (sup_norm n x) in Unit; rewrite Norm in Unit; eapply Rle_trans.
      + apply (close_race_is_rare m n _ (rivals s y) (logit s x) x (/ (2 * lam)) j);
          eauto using rivals_nonempty, rival_is_class, M_density; [abs_cases; lra | apply Bands].
      + rewrite count_rivals, Unit by auto; right; field; lra.
  Qed.
End AtOnePoint.

Theorem theorem_4_3_sharp : forall (s : scenario) (G lam mu rate : R),
  let m := classes s in let C := chance_rate s in
  well_formed s -> is_rate s (M lam) (fgsm s) rate -> gradient_at_most s 1 G -> 0 <= G ->
  0 < lam -> 0 < mu -> INR m >= 2 -> G < mu / 2 -> lam > mu -> INR m >= 3 ->
  at_each_point s (fun x _ => let x_norm := sup_norm (dimension s) x in x_norm = 1) ->
  rate <= 1
    + (INR m - 1) * ln ((INR m - 2) * (mu + lam * (4 * INR m - 2)) / (lam - mu)) / (2 * lam)
    - (1 - C) ^ (m - 1).
Proof.
  intros s G lam mu rate m C Formed Rate Gradient _ P Pmu Two%INR_ge_2 Small Large Three Norm.
  set (a := _ / (lam - mu)); assert (lam < (4 * INR m - 2) * lam + mu) by nra.
  assert (E : (INR m - 2) * ((4 * INR m - 2) * lam + mu) = a * (lam - mu))
    by (unfold a; field; lra).
  assert (1 < a) by nra; enough (rate <= Psi (m - 1) C + (INR m - 1) * ln a / (2 * lam))
    by (unfold Psi in *; lra).
  apply (rate_le_Psi s Formed _ _ _ Rate); intros x y I; pose proof Formed as (Pn & Radius & _).
  apply (fgsm_under_M s x y lam mu G); eauto using label_is_class;
    [exact (Gradient x y I) | apply ln_nonneg; lra | rewrite exp_ln; fold m; lra].
Qed.

(** The paper's hypothesis makes lam exceed mu, and gives a lead t that is small enough: 0 for two
    classes, sqrt lam for three, and 2 sqrt lam for more. *)
Lemma printed_lead m lam mu a : (2 <= m)%nat -> 0 < lam -> 0 < mu -> a <= sqrt lam ->
  (2 * INR m * lam + mu) * INR m < (lam - mu) * exp a ->
  mu < lam /\ exists t, 0 <= t /\ (INR m - 2) * ((4 * INR m - 2) * lam + mu) <=
    exp t * (lam - mu) /\
    (INR m - 1) * t / (2 * lam) <= (INR m - 2) ^ 2 / sqrt lam.
Proof.
  intros Lm P Pmu La%exp_le H; pose proof (proj2 (INR_ge_2 m) Lm); pose proof (exp_pos a).
  assert (4 * lam <= 2 * INR m * lam) by nra; assert (Lt : mu < lam) by nra; split; auto.
  pose proof (sqrt_lt_R0 _ P) as Ps; assert (Es := sqrt_sqrt lam (Rlt_le _ _ P));
    set (root := sqrt lam) in *.
  assert (Big : (2 * INR m * lam + mu) * INR m < (lam - mu) * exp root) by nra.
  assert (Scale : forall q, (INR m - 1) * q <= 2 * (INR m - 2) ^ 2 ->
    (INR m - 1) * (q * root) / (2 * lam) <= (INR m - 2) ^ 2 / root).
  { intros q Hq; rewrite <- Es.
    replace (_ / (2 * (root * root))) with ((INR m - 1) * q / 2 / root) by (field; lra).
    apply Rmult_le_compat_r; [left; now apply Rinv_0_lt_compat | lra]. }
  assert (Cases : m = 2%nat \/ m = 3%nat \/ (4 <= m)%nat) by lia; destruct Cases
    as [E | [E | L4%le_INR]].
  - exists (0 * root); pose proof (exp_pos (0 * root)).
    repeat split; [lra | | apply Scale]; rewrite E; simpl; nra.
  - exists (1 * root); repeat split; [lra | rewrite Rmult_1_l | apply Scale]; rewrite E in *; simpl
      in *; lra.
  - simpl in L4; exists (2 * root); repeat split; [lra | | apply Scale; nra].
    replace (2 * root) with (root + root) by ring; rewrite exp_plus; pose proof (exp_pos root).
    assert (8 * lam <= (2 * INR m * lam + mu) * INR m) by nra; assert (2 <= exp root) by nra.
    apply Rle_trans with (2 * ((2 * INR m * lam + mu) * INR m)); nra.
Qed.

(** As printed. The bound on the bias part is not needed. *)
Theorem theorem_4_3 : forall (s : scenario) (B G beta lam mu rate : R),
  let m := classes s in let n := dimension s in let C := chance_rate s in
  well_formed s -> is_rate s (M lam) (fgsm s) rate -> gradient_at_most s 1 G ->
  bias_at_most s B -> 0 <= B -> 0 <= G -> 0 < beta -> 0 < lam -> 0 < mu -> INR m >= 2 ->
  G < mu / 2 -> B < beta ->
  (lam - mu) * exp (sqrt lam - 2 * beta - mu * INR n) > INR m * (mu + 2 * lam * INR m) ->
  at_each_point s (fun x _ => let x_norm := sup_norm (dimension s) x in x_norm = 1) ->
  rate <= C * (INR m - 1) + (INR m - 2) ^ 2 / sqrt lam.
Proof.
  intros s B G beta lam mu rate m n C Formed Rate Gradient _ _ _ Pbeta P Pmu Two Small _ Large Norm.
  pose proof (tries_le_linear s Formed Two) as Linear; apply INR_ge_2 in Two;
    pose proof (pos_INR n).
  destruct (printed_lead m lam mu (sqrt lam - 2 * beta - mu * INR n))
    as (Above & t & Pt & Lead & Cost);
    auto; [nra | lra |].
  enough (rate <= Psi (m - 1) C + (INR m - 1) * t / (2 * lam)) by (fold m C in Linear; lra).
  apply (rate_le_Psi s Formed _ _ _ Rate); intros x y I; pose proof Formed as (Pn & Radius & _).
  apply (fgsm_under_M s x y lam mu G); eauto using label_is_class; exact (Gradient x y I).
Qed.
