(** * The bounds on every attacker are not empty, and the first is attained *)
From Relubias Require Export Examples LeakLaws TotalVariation Renyi OneQuery ClippedPgd.

Lemma upper_entry m n Q i j (A : mat -> Prop) a b : (i < m)%nat -> (j < n)%nat -> a <= b ->
  (forall u, A (draw Q u) -> a <= u i j <= b) -> upper m n Q A <= b - a.
Proof.
  intros Li Lj L H; apply upper_mean_le; [apply indicator_in_unit_range |]; intros e P.
  destruct (eventually_fine (e / 2)) as (first & Fine); [lra |]; exists first; intros k ?%Fine.
  pose proof (width_pos k); set (near := fun c => a - width k / 2 <= c <= b + width k / 2).
  rewrite upper_sum_event; apply Rle_trans with (fraction (cubes m n k) (fun c => near (c i j))).
  - apply fraction_le; intros c _ (u & I & ?%H); pose proof (Rabs_def2 _ _ (I i j Li Lj)).
    unfold near; lra.
  - unfold fraction, cubes; rewrite (mean_entry _ _ m i (fun row => indicator (near (row j)))),
      (mean_entry _ _ n j (fun c => indicator (near c))) by auto.
    eapply Rle_trans; [apply (fraction_interval k near _ _) with (2 := fun c _ N => N) |]; lra.
Qed.

(** The one-unit network has one entry of -2/5 at the point 1. Under U 1 that entry is told to be
    at most -1 one time in five, and the mask alone never is. *)
Definition at_one := one_unit 2 1 [(fun _ => 1, O)].
Definition reader (x : vec) (_ : nat) := Ask x (fun _ G => Stop (G 1%nat)).
Definition below_minus_one (_ : vec) (_ : nat) (z : vec) := z O <= -1.

Lemma at_one_formed : well_formed at_one.
Proof. repeat split; simpl; try easy; try lra; auto; intros x y [[= _ <-] | []]; auto. Qed.

Lemma reader_sums : mean_sum_at_most at_one 1 reader (2 / 5).
Proof.
  exists (fun _ _ => 2 / 5); split; [intros; lra | split; [unfold over_points, mean; simpl; lra |]].
  intros x y _; repeat split; auto; unfold entry_sum; simpl; destruct Rlt_dec; abs_cases; lra.
Qed.

Example total_variation_attained : (exists F, runs at_one F) /\
  blind_rate at_one (U 1) below_minus_one reader = 0 /\
  attack_rate at_one (U 1) below_minus_one reader = 1 / (2 * 1) * (2 / 5).
Proof.
  assert (Single : forall J, told_rate at_one (U 1) J below_minus_one reader =
    upper 2 1 (U 1) (fun W => J (fun _ => 1) 1%nat O + W 1%nat O <= -1)).
  { intros J; set (p := upper _ _ _ _); change ((p + 0) / 1 = p); lra. }
  assert (Blind : blind_rate at_one (U 1) below_minus_one reader = 0).
  { unfold blind_rate; rewrite Single; apply Rle_antisym;
      [| apply upper_mean_range, indicator_in_unit_range].
    apply upper_none; intros W Possible; destruct (Possible 1%nat O) as (u & ? & ->); auto.
    unfold U; lra. }
  split; [apply one_unit_runs | split; auto]; apply Rle_antisym.
  - eapply Rle_trans; [apply (total_variation_bound at_one _ _ _ 1 (1 / (2 * 1)) (2 / 5))
      | rewrite Blind]; auto using U_unimodal, Rlt_0_1, at_one_formed, reader_sums; simpl; lra.
  - unfold attack_rate; rewrite Single; eapply Rle_trans; [| apply lower_le_upper].
    unfold lower; set (miss := upper _ _ _ _); enough (miss <= 1 - 1 / 5) by lra.
    apply (upper_within _ _ _ (fun W => -3 / 5 <= W 1%nat O <= 1)).
    + intros W Possible; destruct (Possible 1%nat O) as (u & ? & ->); auto.
      unfold U; simpl; destruct Rlt_dec; lra.
    + apply (upper_entry _ _ _ 1 0); auto; unfold draw, U; intros; lra.
Qed.

(** A toss is uniform: it falls below p with probability p. *)
Lemma toss_is_uniform s Q J p : 0 <= p <= 1 ->
  success s Q J (fun z => z O <= p) (Toss (fun u => Stop (fun _ => u))) = p.
Proof.
  intros Range; apply (probability_from_bounds 1 1 (fun _ u => u) (fun W => W O O <= p)).
  - apply (upper_within _ _ _ (fun W => 0 <= W O O <= p)).
    + intros W Possible; destruct (Possible O O) as (u & ? & ->); auto; lra.
    + rewrite <- Rminus_0_r; apply (upper_entry _ _ _ 0 0); auto; lra.
  - apply (upper_within _ _ _ (fun W => p <= W O O <= 1)).
    + intros W Possible; destruct (Possible O O) as (u & ? & ->); auto; lra.
    + apply (upper_entry _ _ _ 0 0); auto; lra.
Qed.

Example any_attacker_applies : exists (s : scenario) (quantile : R -> R)
  (goal : vec -> nat -> vec -> Prop) (A : vec -> nat -> attacker) (q : nat) (G G1 d mu rate : R),
  let m := classes s in let blind := blind_rate s (fun _ => quantile) goal A in
  well_formed s /\ unimodal_at_most quantile d /\ rate <= attack_rate s (fun _ => quantile) goal A
    /\
  entries_at_most s q A G /\ mean_sum_at_most s q A G1 /\ 0 <= G /\ 0 <= G1 /\ 0 < d /\ 0 < mu /\
  (0 < q)%nat /\ INR m >= 2 /\ blind + d * G1 * INR q < 1.
Proof.
  exists at_one, (U 1 O), below_minus_one, reader, 1%nat, (2 / 5), (2 / 5), (1 / (2 * 1)), 1.
  eexists; cbv zeta; change (fun _ : nat => U 1 O) with (U 1).
  destruct total_variation_attained as (_ & -> & _); repeat match goal with |- _ /\ _ => split end;
    auto using at_one_formed, U_unimodal, Rlt_0_1, reader_sums; try apply Rle_refl; try (simpl;
      lra).
  intros x y _; repeat split; auto; intros [| [| i]] j _ _; simpl; try destruct Rlt_dec;
    abs_cases; lra.
Qed.

(** This attacker asks, and then wins on the toss of a coin. *)
Example any_attacker_smooth_applies : exists (s : scenario) (quantile : R -> R)
  (goal : vec -> nat -> vec -> Prop) (A : vec -> nat -> attacker) (q : nat) (G2 L rate : R),
  let m := classes s in let blind := blind_rate s (fun _ => quantile) goal A in
  well_formed s /\ curvature_at_most quantile L /\ rate <= attack_rate s (fun _ => quantile) goal A
    /\
  frobenius_at_most s q A G2 /\ 0 <= G2 /\ 0 < L /\ (0 < q)%nat /\ INR m >= 2 /\ blind > 0 /\
  exp (0 - Rmax 0 (sqrt (ln (1 / blind)) - G2 * sqrt 2 * sqrt L * sqrt (INR q) / 2) ^ 2) < 1.
Proof.
  exists at_one, (logistic_law 1 O), (fun _ _ z => z O <= 1 / 2),
    (fun x _ => Ask x (fun _ _ => Toss (fun u => Stop (fun _ => u)))), 1%nat, (2 / 5),
      (1 / (2 * 1 ^ 2)).
  eexists; cbv zeta; replace (blind_rate _ _ _ _) with (1 / 2).
  - repeat match goal with |- _ /\ _ => split end;
      auto using at_one_formed, logistic_curvature, Rlt_0_1; try apply Rle_refl; try (simpl; lra).
    + intros x y _; repeat split; auto; unfold entry_sum; simpl; destruct Rlt_dec; lra.
    + rewrite root_of_half by (simpl; lra).
      replace (1 / (1 / 2)) with 2 by lra; replace (_ * INR 1 / 2) with (1 / 2 * (1 / 2)) by (simpl;
      lra).
      rewrite sqrt_square by lra; apply Rlt_le_trans with (exp 0);
        [apply exp_increasing | now rewrite exp_0; lra].
      pose proof ln_lt_2; pose proof (sqrt_sqrt (ln 2) ltac:(lra)); pose proof (sqrt_pos (ln 2)).
      assert (1 / 2 < sqrt (ln 2)) by nra; rewrite Rmax_right; nra.
  - unfold blind_rate, told_rate, over_points, mean; cbn [at_one one_unit points total length fst
    snd].
    pose proof (toss_is_uniform at_one (fun _ => logistic_law 1 O) (fun _ _ _ => 0) (1 / 2)
      ltac:(lra)) as Coin; cbn [success] in Coin |- *.
    rewrite Coin, upper_mean_const; simpl; lra.
Qed.

Example blind_direct_applies : exists (s : scenario) (q : R -> R) (d rate : R),
  let m := classes s in let C := chance_rate s in
  well_formed s /\ density_at_most q d /\
  is_rate (flattened s) (fun _ => q) (direct (flattened s)) rate /\ 0 < d /\ INR m >= 2 /\
  1 - (1 - C) ^ (m - 1) < 1.
Proof. exists (sample 3), (uniform 1), (/ (2 * 1)); routine; apply U_density; lra. Qed.

Example blind_fgsm_applies : exists (s : scenario) (q : R -> R) (d rate : R),
  let m := classes s in let C := chance_rate s in
  well_formed s /\ density_at_most q d /\
  is_rate (flattened s) (fun _ => q) (fgsm (flattened s)) rate /\ 0 < d /\ INR m >= 2 /\
  INR m = 2 /\ C < 1.
Proof. exists (sample 2), (uniform 1), (/ (2 * 1)); routine; apply U_density; lra. Qed.

Example theorem_4_4_clipped_applies : exists (s : scenario) (k : nat) (G lam mu rate stride : R),
  let m := classes s in let n := dimension s in let C := clipped_chance_rate s in
  let theta := 1 - Rmax 0 (1 - mu / (2 * lam)) ^ 2 in
  well_formed s /\ points_in_unit_cube s /\ is_clipped_rate s (U lam) stride k rate /\
  gradient_within s (radius s) G /\ 0 <= G /\ (0 < k)%nat /\ 0 < lam /\ 0 < mu /\ 0 < stride /\
  INR m >= 2 /\ G < mu / 2 /\ INR m = 2 /\ INR k * stride >= 1 /\ 1 - (1 - C) * (1 - theta) ^ n < 1.
Proof.
  exists at_one, 5%nat, (2 / 5), 10, 1; eexists; exists (1 / 2); cbv zeta.
  replace (clipped_chance_rate at_one) with (1 / 2).
  - repeat match goal with |- _ /\ _ => split end; auto using at_one_formed; try (simpl;
    lia || lra).
    + intros x y [[= <- _] | []]; extensionality j; unfold clip; order_cases; lra.
    + split; [| apply Rle_refl]; apply mean_le; intros; apply lower_le_upper.
    + intros x y _ z _ [| [| i]] j _ _; simpl; try destruct Rlt_dec; abs_cases; lra.
    + rewrite Rmax_right; simpl; lra.
  - unfold clipped_chance_rate, over_points, fraction, mean, at_one; simpl.
    rewrite !one_unit_label by auto; unfold clip, move, set; simpl; innermost_cases; try lra.
    all: repeat destruct Rlt_dec; try lra; indicators; lra || lia.
Qed.
