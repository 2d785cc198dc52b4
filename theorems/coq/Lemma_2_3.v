(** * Lemma 2.3: a thin slab has a small volume

    The coordinates of a point of the cube are independent with density 1, so Lemma 4.1 applies to
    the largest weight. The printed bound is weaker, since |W|_2 is at most sqrt n times that. *)
From Relubias Require Export Lemma_4_1.

Theorem lemma_2_3_largest_weight : forall (W : vec) (b : R) (n : nat) (a : R),
  let V_slab := volume n (fun x => Rabs (dot n W x + b) < a) in let W_max := sup_norm n W in
  0 < sup_norm n W -> 0 < a -> (0 < n)%nat ->
  V_slab <= 2 * a / W_max.
Proof.
  intros W b n a; cbv zeta; intros Nonzero Pa Pn; unfold sup_norm in *.
  destruct (largest_attained n (fun j => Rabs (W j)) Pn) as (j & Lj & Top); rewrite <- Top in *.
  eapply Rle_trans; [apply lower_le_upper |].
  apply (upper_within _ _ _ (sum_between n W (- a - b) (- a - b + 2 * a))).
  { intros X _; unfold sum_between; abs_cases; lra. }
  replace (2 * a / _) with (1 * (2 * a) / Rabs (W j)) by lra.
  apply (lemma_4_1_repaired (fun _ u => u) W (- a - b) n j); auto using upper_is_probability;
    try (unfold is_law, density_at_most; intros; lra).
  abs_cases; lra.
Qed.

Theorem lemma_2_3 : forall (W : vec) (b : R) (n : nat) (a : R),
  let V_slab := volume n (fun x => Rabs (dot n W x + b) < a) in let W_2 := sqrt (dot n W W) in
  let diameter := sqrt (INR n) in
  0 < sup_norm n W -> 0 < a -> (0 < n)%nat ->
  V_slab <= 2 * a * diameter ^ (n - 1) / W_2.
Proof.
  intros W b n a; cbv zeta; intros Nonzero Pa Pn.
  eapply Rle_trans; [now apply lemma_2_3_largest_weight |].
  set (top := sup_norm n W) in *; pose proof (one_le_INR n Pn).
  assert (Root : 1 <= sqrt (INR n)) by (rewrite <- sqrt_1; now apply sqrt_le_1_alt).
  assert (Long : 0 < sqrt (dot n W W)).
  { destruct (largest_attained n (fun j => Rabs (W j)) Pn) as (j & Lj%in_range & Top).
    fold (sup_norm n W) top in Top; apply sqrt_lt_R0.
    eapply Rlt_le_trans; [| apply (term_le_total _ _ j); auto; intros; nra]; abs_cases; nra. }
  assert (Short : sqrt (dot n W W) <= sqrt (INR n) * top).
  { rewrite <- (sqrt_square top), <- sqrt_mult_alt by lra; apply sqrt_le_1_alt.
    rewrite <- (seq_length n 0) at 2; apply total_le_const; intros j L%in_range.
    generalize (largest_top n (fun j => Rabs (W j)) j L); fold (sup_norm n W) top; abs_cases; nra. }
  assert (Power : sqrt (INR n) <= sqrt (INR n) ^ (n - 1)).
  { destruct (Nat.eq_dec n 1) as [-> |]; [simpl; rewrite sqrt_1; lra |].
    rewrite <- (pow_1 (sqrt _)) at 1; apply Rle_pow; auto; lia. }
  apply quotient_le; auto; set (length := sqrt (dot n W W)) in *; set (power := _ ^ _) in *.
  replace (_ / length * top) with (2 * a * (power * top / length)) by lra.
  assert (power * top / length * length = power * top) by (field; lra).
  assert (1 <= power * top / length) by nra; nra.
Qed.
