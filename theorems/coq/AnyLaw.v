(** * Theorems 4.4 and 4.5, for any law whose entries are alike and have a bounded density

    Two such entries are within mu of each other with probability at most 2 d mu. The proofs for U
    ask no more of a law than that. *)
From Relubias Require Export Theorem_4_4.

Theorem theorem_4_5_any_law : forall (s : scenario) (q : R -> R) (G d mu rate : R),
  let m := classes s in let n := dimension s in let C := chance_rate s in
  well_formed s -> density_at_most q d -> is_rate s (fun _ => q) (fgsm s) rate ->
  gradient_at_most s 1 G -> 0 <= G -> 0 < d -> 0 < mu -> INR m >= 2 -> G < mu / 2 -> INR m = 2 ->
  rate <= g C n (Rmin 1 (2 * d * mu)) /\
  rate <= C * (1 + Rmin 1 (2 * d * mu)) ^ n /\
  rate <= C * exp (2 * d * mu * INR n).
Proof.
  intros s q G d mu rate m n C Formed Density Rate Gradient PG Pd Pmu Two%INR_ge_2 Small E%INR_eq_2.
  assert (Leak : leaks q mu (Rmin 1 (2 * d * mu))) by (apply density_leaks; auto; lra).
  destruct (iid_fgsm s q d mu (Rmin 1 (2 * d * mu)) G) with (rate := rate) as (Curve & Factor & _);
    auto.
  fold n C in Curve, Factor; rewrite Rmult_comm in Factor; repeat split; auto.
  eapply Rle_trans; [exact Factor |]; apply Rmult_le_compat_l; [now apply chance_rate_range |].
  eapply Rle_trans; [apply power_le_exp, Leak | apply exp_le].
  pose proof (Rmin_r 1 (2 * d * mu)); pose proof (pos_INR n); nra.
Qed.

Theorem theorem_4_4_any_law : forall (s : scenario) (q : R -> R) (k : nat) (G d mu rate : R),
  let m := classes s in let n := dimension s in let C := chance_rate s in
  well_formed s -> density_at_most q d -> is_rate s (fun _ => q) (multistep s k) rate ->
  gradient_at_most s k G -> 0 <= G -> 0 < d -> (0 < k)%nat -> 0 < mu -> INR m >= 2 ->
  G < mu / 2 ->
  rate <= 2 - (1 - C) ^ (m - 1) - (1 - Rmin 1 (2 * d * mu)) ^ n /\
  rate <= C * (INR m - 1) + INR n * Rmin 1 (2 * d * mu).
Proof.
  intros s q k G d mu rate m n C Formed Density Rate Gradient PG Pd Pk Pmu Two Small.
  pose proof (tries_le_linear s Formed Two) as Linear; apply INR_ge_2 in Two.
  assert (Main : rate <= Psi (m - 1) C + Psi n (Rmin 1 (2 * d * mu))).
  { destruct (Rle_dec (2 * d * mu) 1).
    - rewrite Rmin_right by auto; now apply (iid_multistep s k q d mu G).
    - (* The second term is 1, and no rate is above that. *)
      rewrite Rmin_left by lra; apply (rate_le_Psi s Formed _ _ _ Rate); intros x y _.
      eapply Rle_trans; [apply upper_le_one |]; pose proof (chance_range s x).
      unfold Psi; replace (1 - 1) with 0 by lra; rewrite pow_i by apply Formed.
      pose proof (pow_incr (1 - chance s x) 1 (m - 1)) as Power; rewrite pow1 in Power; lra. }
  assert (Theta : 0 <= Rmin 1 (2 * d * mu) <= 1) by (order_cases; nra).
  pose proof (Psi_le_linear n _ Theta); fold m C in Linear; unfold Psi in *; split; lra.
Qed.

Theorem theorem_4_4_any_law_one_step : forall (s : scenario) (q : R -> R) (G d mu rate : R),
  let m := classes s in let n := dimension s in let C := chance_rate s in
  well_formed s -> density_at_most q d -> is_rate s (fun _ => q) (direct s) rate ->
  gradient_at_most s 1 G -> 0 <= G -> 0 < d -> 0 < mu -> INR m >= 2 -> G < mu / 2 ->
  rate <= (INR m - 1) * g C n (Rmin 1 (2 * d * mu)).
Proof.
  intros s q G d mu rate m n C Formed Density Rate Gradient PG Pd Pmu Two%INR_ge_2 Small.
  apply (iid_direct s q d mu _ G); auto; apply density_leaks; auto; lra.
Qed.
