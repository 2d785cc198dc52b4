(** * Theorems 4.1 and 4.4 fail for three classes

    The network of Witness.v is attacked at 1/2, with label 0 and radius 1/4, so C is 1/2. The
    attack aims at the larger rival row, and steps the winning way unless row 0 is the largest. *)
From Relubias Require Export Witness Directions Laws Rounding.

Definition half : vec := fun _ => 1 / 2.
Definition witness := one_unit 3 (1 / 4) [(half, O)].
Definition first_row_leads (W : mat) := W 1%nat O <= W O O /\ W 2%nat O <= W O O.

Lemma witness_formed : well_formed witness.
Proof. repeat split; simpl; try (lia || lra || discriminate); intros x y [[= _ <-] | []]; lia. Qed.

Lemma witness_chance : chance_rate witness = 1 / 2.
Proof.
  unfold chance_rate, over_points, mean; simpl; unfold witness.
  rewrite one_unit_chance; unfold half; lia || lra.
Qed.

Lemma witness_rate Q p rate : upper 3 1 Q first_row_leads <= p ->
  is_rate witness Q (direct witness) rate -> 1 - p <= rate.
Proof.
  intros Leads [Low _]; unfold over_points, mean, lower in Low; simpl in Low.
  enough (upper 3 1 Q (fun W => ~ fools witness (direct witness) half O W) <= p) by lra.
  revert Leads; apply upper_within; intros W _ Fails; apply NNPP; intros No; apply Fails.
  unfold fools, changes_label, witness; rewrite !one_unit_label by lia; revert No.
  unfold first_row_leads, move, direct, signs, sign, slope, masked_gradient, target, masked_logit,
    dot, half; simpl.
  rewrite Rmax_left by lra; repeat (destruct Rlt_dec; try lra); auto.
Qed.

(** Given row 0, the other two rows are independent. *)
Lemma rounded_first_row_leads k (below : nat -> R -> R -> Prop) :
  fraction (cubes 3 1 k) (fun c => below 1%nat (c 1%nat O) (c O O) /\
    below 2%nat (c 2%nat O) (c O O)) =
  mean (grid k) (fun b =>
    fraction (grid k) (fun a => below 1%nat a b) * fraction (grid k) (fun a => below 2%nat a b)).
Proof.
  unfold fraction, cubes; rewrite (mean_redraw _ _ 3 O), mean_swap by lia; unfold set;
    cbn [Nat.eqb].
  etransitivity; [| apply (mean_entry 0 (grid k) 1 O); lia]; apply mean_ext; intros own _; cbv beta.
  rewrite (mean_two_entries _ _ 3 1 2 (fun a b =>
    indicator (below 1%nat (a O) (own O) /\ below 2%nat (b O) (own O))))
    by lia.
  rewrite <- !(mean_entry 0 (grid k) 1 O) by lia; rewrite <- mean_scale; apply mean_ext; intros b _.
  rewrite Rmult_comm, <- mean_scale; apply mean_ext; intros a _; indicators; tauto || lra.
Qed.

(** Under M(1), row 0 leads only if both others are negative. *)
Lemma leads_under_M : upper 3 1 (M 1) first_row_leads <= 1 / 4.
Proof.
  pose proof (M_banded 1 Rlt_0_1) as (_ & Law & _).
  by_rounding (fun e => (1 / 2 - 0 + e) * (1 / 2 - 0 + e)) (1 / 4); [lra |]; intros e k He Fine.
  eapply Rle_trans; [| eapply Rle_trans;
    [right; apply (rounded_first_row_leads k (fun _ a _ => a <= 1 / 2)) |]].
  - apply fraction_le; intros c I (W & _ & Near & Leads).
    assert (Row : forall i, (i < 3)%nat -> 0 < c i O < 1 /\ - e <= W i O - M 1 i (c i O) <= e).
    { intros i Li; pose proof (cell_inside _ _ (cube_entry _ _ _ _ i O I Li (le_n _))).
      generalize (Near i O Li (le_n _)); unfold draw; abs_cases; lra. }
    generalize (Row O ltac:(lia)) (Row 1%nat ltac:(lia)) (Row 2%nat ltac:(lia)).
    unfold first_row_leads, M in *; simpl; repeat destruct Rlt_dec; lra.
  - apply mean_le_const; [apply _ |]; intros _ _;
      pose proof (fraction_range (grid k) (fun a => a <= 1 / 2)).
    enough (fraction (grid k) (fun a => a <= 1 / 2) <= 1 / 2 - 0 + width k) by nra.
    apply fraction_interval; [| intros c ?%cell_inside]; lra.
Qed.

(** Under U, it leads with probability the integral of b^2, which is 1/3 at every scale. *)
Lemma leads_under_U lam : 1 <= lam -> upper 3 1 (U lam) first_row_leads <= 1 / 3.
Proof.
  intros Large; assert (Law : is_law (U lam))
    by (apply (iid_is_law (uniform lam) (/ (2 * lam))); auto with real;
    [apply height_pos | apply U_density]; lra).
  by_rounding (fun e => (1 + 2 * e) ^ 3 / 3 - (0 + 2 * e) ^ 3 / 3) 1; [lra |]; intros e k He Fine.
  eapply Rle_trans; [| eapply Rle_trans;
    [right; apply (rounded_first_row_leads k (fun _ a b => a <= b + e)) |]].
  - apply fraction_le; intros c _ (W & _ & Near & Leads).
    assert (Row : forall i, (i < 3)%nat -> - e <= W i O - U lam i (c i O) <= e)
      by (intros i Li; generalize (Near i O Li (le_n _)); unfold draw; abs_cases; lra).
    generalize (Row O ltac:(lia)) (Row 1%nat ltac:(lia)) (Row 2%nat ltac:(lia)).
    unfold first_row_leads, U in *; split; nra.
  - apply (mean_le_rise k _ (fun u => (u + 2 * e) ^ 3 / 3)); intros b Ib%cell_inside.
    pose proof (fraction_range (grid k) (fun a => a <= b + e)).
    assert (Below : fraction (grid k) (fun a => a <= b + e) <= b + e - 0 + width k)
      by (apply fraction_interval; [| intros c ?%cell_inside]; lra).
    set (p := fraction _ _) in *; assert (p * p <= (b + 2 * e) ^ 2) by nra.
    assert (0 <= width k ^ 3) by (apply pow_le; lra); nra.
Qed.

(** The witnesses that the toolkit replays, with each rate bounded from below. *)
Theorem witness_under_M rate : is_rate witness (M 1) (direct witness) rate -> 3 / 4 <= rate.
Proof. intros Rate%(witness_rate _ _ _ leads_under_M); lra. Qed.

Theorem witness_under_U lam rate : 1 <= lam -> is_rate witness (U lam) (direct witness) rate ->
  2 / 3 <= rate.
Proof. intros Large Rate%(witness_rate _ _ _ (leads_under_U lam Large)); lra. Qed.

Theorem theorem_4_1_refuted : ~ (forall (s : scenario) (G lam rate : R),
  let m := classes s in let C := chance_rate s in
  (exists F, runs s F) -> well_formed s -> is_rate s (M lam) (direct s) rate ->
  gradient_at_most s 1 G -> 0 <= G -> 0 < lam -> INR m >= 2 -> G < lam / 2 ->
  rate = C /\
  each_corner_has s (M lam) (direct s) ((1 / 2) ^ dimension s)).
Proof.
  intros Printed; pose proof (some_rate witness (M 1) (direct witness)) as Rate.
  destruct (Printed witness (2 / 5) 1 _ (one_unit_runs _ _ _) witness_formed Rate
    (one_unit_gradient _ _ _ _)) as [Equal _]; try (simpl; lra).
  apply witness_under_M in Rate; rewrite witness_chance in Equal; lra.
Qed.

(** With lam = 20 and mu = 1 the bound is 11/20. The clauses give 3/5, at epsilon = 1/10, 1/5. *)
Theorem theorem_4_4_refuted : ~ (forall (s : scenario) (k : nat) (G lam mu rate : R),
  let m := classes s in let n := dimension s in let C := chance_rate s in
  (exists F, runs s F) -> well_formed s -> is_rate s (U lam) (multistep s k) rate ->
  gradient_at_most s k G -> 0 <= G -> (0 < k)%nat -> 0 < lam -> 0 < mu -> INR m >= 2 ->
  G < mu / 2 ->
  rate <= C + mu * INR n / lam) /\
~ (forall (s : scenario) (k : nat) (G lam mu rate : R),
  let m := classes s in let n := dimension s in let C := chance_rate s in
  (exists F, runs s F) -> well_formed s -> is_rate s (U lam) (multistep s k) rate ->
  gradient_at_most s k G -> 0 <= G -> (0 < k)%nat -> 0 < lam -> 0 < mu -> INR m >= 2 ->
  G < mu / 2 ->
  (forall (epsilon : R), 0 < epsilon -> lam > mu * INR n / epsilon -> rate <= C + epsilon)) /\
~ (forall (s : scenario) (k : nat) (G lam mu rate : R),
  let m := classes s in let n := dimension s in let C := chance_rate s in
  (exists F, runs s F) -> well_formed s -> is_rate s (U lam) (multistep s k) rate ->
  gradient_at_most s k G -> 0 <= G -> (0 < k)%nat -> 0 < lam -> 0 < mu -> INR m >= 2 ->
  G < mu / 2 ->
  (forall (epsilon : R), 0 < epsilon -> C * lam * epsilon > mu * INR n ->
    rate <= C * (1 + epsilon))).
Proof.
  pose proof (some_rate witness (U 20) (multistep witness 1)) as Rate; set (rate := over_points _ _)
    in Rate.
  assert (2 / 3 <= rate) by (rewrite one_step in Rate; apply (witness_under_U 20); auto; lra).
  repeat split; intros Printed;
    specialize (Printed witness 1%nat (2 / 5) 20 1 rate (one_unit_runs _ _ _) witness_formed Rate
      (one_unit_gradient _ _ _ _) ltac:(lra) (le_n _));
    rewrite witness_chance in Printed; simpl INR in Printed;
    [| generalize (fun a b c d => Printed a b c d (1 / 10)) |
      generalize (fun a b c d => Printed a b c d (1 / 5))];
    lra.
Qed.
