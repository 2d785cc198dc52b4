(** * Attackers that the paper did not try, and what no law of masks can prevent *)
From Relubias Require Export Networks TwoEntries Directions.

(** The mask is the same in both queries, so it cancels. *)
Theorem two_queries : forall (s : scenario) (F : network) (W : mat) (x z : vec) (i j : nat),
  let seen_z := masked_gradient s W z i j in let seen_0 := masked_gradient s W x i j in
  let W_z := W_at F z i j in let W_0 := W_at F x i j in
  let oracle := masked_logit s W z i - dot (inputs F) (masked_gradient s W x i) z in
  let F_z := output F z i in let linear_0 := dot (inputs F) (W_at F x i) z in
  let B_oracle := masked_logit s W z i - dot (inputs F) (masked_gradient s W x i) z
    - dot (inputs F) (fun c => masked_gradient s W z i c - masked_gradient s W x i c) z in
  let B_z := B_at F z i in
  runs s F ->
  B_oracle = B_z /\
  oracle = F_z - linear_0 /\
  seen_z - seen_0 = W_z - W_0.
Proof.
  intros s F W x z i j; cbv zeta; unfold masked_logit, masked_gradient; intros (-> & -> & ->).
  replace (fun c => _ - _) with (fun c => W_at F z i c + -1 * W_at F x i c)
    by (extensionality c; ring).
  rewrite decomposition, !dot_plus, dot_scale; repeat split; ring.
Qed.

(** A small gradient leaves a masked entry on the side of its band. Less the band's centre, the
    mask is uniform between -lam/2 and lam/2. *)
Lemma recentred_entry lam i w u : 0 < lam -> Rabs w < lam / 2 -> 0 < u < 1 ->
  recentred lam i (w + M lam i u) = w + lam * (doubled u - 1 / 2).
Proof.
  intros P Small%Rabs_def2 Hu; pose proof (pos_INR i); unfold recentred, M, doubled.
  destruct (Rlt_dec u (1 / 2)); unfold sign; repeat destruct Rlt_dec; nra.
Qed.

Theorem one_query_leak :
  forall (s : scenario) (x : vec) (r y j : nat) (level : R) (G lam p_sign : R),
  let u := jacobian s x r j - jacobian s x y j in
  let noise := Rabs (recentred lam r (jacobian s x r j + M lam r level) - jacobian s x r j) in
  (r < classes s)%nat -> (y < classes s)%nat -> r <> y -> (j < dimension s)%nat ->
  Rabs (jacobian s x r j) <= G -> Rabs (jacobian s x y j) <= G -> 0 < level < 1 ->
  is_probability (classes s) (dimension s) (M lam)
    (fun W =>
    sign (recentred lam r (masked_gradient s W x r j)
    - recentred lam y (masked_gradient s W x y j)) = sign (jacobian s x r j
    - jacobian s x y j)) p_sign ->
  0 <= G -> 0 < lam -> G < lam / 2 -> u <> 0 ->
  noise <= lam / 2 /\
  p_sign = 1 - Rmax 0 (lam - Rabs u) ^ 2 / (2 * lam ^ 2).
Proof.
  intros s x r y j level G lam p u noise Lr Ly D Lj Gr Gy Level Probability _ P Small Nonzero;
    split.
  { unfold noise; rewrite recentred_entry by lra; apply Rabs_le; unfold doubled; destruct Rlt_dec;
      nra. }
  set (read := fun i w => (recentred lam i
    (jacobian s x i j + w) - jacobian s x i j) / lam + 1 / 2).
  pose proof (Rinv_0_lt_compat lam P) as Inverse; pose proof (Rinv_l lam ltac:(lra)).
  assert (Readable : forall i, (i < classes s)%nat -> Rabs (jacobian s x i j) <= G ->
    readable (classes s) (M lam) doubled read (/ lam) lam i).
  { intros i Li Gi; split; auto; intros a c Ha Hc Close; unfold read;
      rewrite recentred_entry by lra.
    rewrite <- (Rabs_right (/ lam)), <- Rabs_mult by lra; right; f_equal; pose proof (pos_INR i).
    revert Close; unfold M, doubled; repeat destruct Rlt_dec; intros Close;
      (field; lra) || (exfalso; clear Gr Gy Gi; abs_cases; nra). }
  rewrite (sign_of_difference (classes s) (dimension s) j (M lam) doubled read (/ lam) lam)
    with (r := r) (y := y) (scale := lam) (u := u) (side := sign u) (12 := Probability);
    auto using doubled_looks_uniform; try lra.
  - replace (sign u * u) with (Rabs u) by (unfold sign; repeat destruct Rlt_dec; abs_cases; lra).
    assert (Range : 0 <= Rabs u / lam <= 1) by (split; [apply quotient_nonneg | apply quotient_le];
      unfold u; abs_cases; lra).
    assert (Rabs u <= lam) by (unfold u; abs_cases; lra).
    unfold difference_cdf; rewrite (Rmax_left 0 (_ - 1)), !Rmax_right by lra; field; lra.
  - now apply M_banded.
  - unfold sign; repeat destruct Rlt_dec; lra.
  - intros W; fold u; replace (u + _) with (recentred lam r (masked_gradient s W x r j) -
      recentred lam y (masked_gradient s W x y j)) by (unfold read, u, masked_gradient; field; lra);
        tauto.
Qed.

(** Of m disjoint events, one has a probability of at most 1/m. *)
Lemma rarest_event P (A : nat -> mat -> Prop) m : is_inner_probability P -> (0 < m)%nat ->
  (forall i k W, (i < k < m)%nat -> A i W -> ~ A k W) -> exists y, (y < m)%nat /\
    INR m * P (A y) <= 1.
Proof.
  intros [Range Add] Pm Disjoint.
  destruct (largest_attained m (fun i => - P (A i)) Pm) as (y & Ly & Least); exists y; split; auto.
  enough (forall k, (k <= m)%nat -> exists E : mat -> Prop,
    (forall W, E W -> exists i, (i < k)%nat /\ A i W) /\ INR k * P (A y) <= P E) as Union
    by (destruct (Union m (le_n m)) as (E & _ & ?); specialize (Range E); lra).
  induction k as [| k IH]; intros L.
  - exists (fun _ => False); split; [easy | simpl; specialize (Range (fun _ => False)); lra].
  - destruct IH as (E & Earlier & Sum); [lia |]; exists (fun W => E W \/ A k W); split.
    + intros W [(i & ? & ?)%Earlier | ?]; eauto.
    + eapply Rle_trans; [| apply Add; intros W (i & ? & ?)%Earlier; apply (Disjoint i); auto].
      generalize (largest_top m (fun i => - P (A i)) k L); rewrite S_INR; lra.
Qed.

(** At the first unit vector, under a constant network that favours y, the attack lowers the first
    coordinate only if row y holds the strict maximum of the mask's first column. *)
Theorem no_uniform_law : forall (P : (mat -> Prop) -> R) (m n : nat),
  is_inner_probability P -> (0 < m)%nat -> (0 < n)%nat -> INR m >= 3 ->
  exists (s : scenario) (F : network) (x : vec) (y : nat) (p_down : R),
  runs s F /\
  W_at F = (fun _ _ _ => 0) /\
  in_unit_cube n x /\
  classes s = m /\
  dimension s = n /\
  label s x = y /\
  p_down = P (fun W => direct s W x y O = -1) /\
  p_down < 1 / 2 /\
  p_down <= 1 / INR m.
Proof.
  intros P m n Inner Pm Pn Three; assert (Two : (2 <= m)%nat) by (apply INR_ge_2; lra).
  set (F := fun y => Affine n (fun _ _ => 0) (set (fun _ => 0) y 1));
    set (x := set (fun _ => 0) O 1).
  set (s := fun y => {| classes := m; dimension := n; logit := output (F y); jacobian := W_at (F y);
    radius := 1; points := [(x, y)] |}).
  assert (Top : forall y i W, (y < m)%nat -> (i < m)%nat -> i <> y ->
    direct (s y) W x y O = -1 -> W i O < W y O).
  { intros y i W Ly Li D; destruct (target_is_rival (s y) x y Two Ly W) as [_ Rival].
    pose proof (argmax_top (rivals (s y) y) (masked_logit (s y) W x) i
      ltac:(now apply in_rivals)) as Leads; fold (target (s y) W x y) in Leads.
    unfold direct, signs, slope, masked_gradient; set (t := target _ _ _ _) in *; clearbody t.
    revert Leads; unfold masked_logit, x; simpl; rewrite !dot_set, !dot_zero by auto.
    assert (Origin : forall a, dot n a (fun _ => 0) = 0)
      by (intros a; rewrite <- (dot_zero n a) at 1; apply total_ext; intros; ring).
    rewrite !Origin; unfold set, sign; index_cases; try congruence.
    destruct (0 <? n); repeat destruct Rlt_dec; lra. }
  destruct (rarest_event P (fun y W => direct (s y) W x y O = -1) m) as (y & Ly & Rare); auto.
  { intros i k W L Ai Ak; apply (Top i k) in Ai; try lia; apply (Top k i) in Ak; lia || lra. }
  exists (s y), (F y), x, y; eexists; repeat match goal with |- _ /\ _ => split end; try easy.
  - intros j _; unfold x, set; index_cases; lra.
  - pose proof (argmax_top (seq 0 m) (bias_part (s y) x) y ltac:(now apply in_range)) as Best.
    unfold label; simpl classes; set (best := argmax _ _) in *; clearbody best; revert Best.
    unfold bias_part; simpl; unfold set at 1 2; index_cases; try congruence; lra.
  - nra.
  - assert (1 / INR m * INR m = 1) by (field; lra); nra.
Qed.
