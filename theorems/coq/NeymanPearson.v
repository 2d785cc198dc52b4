(** * The most that biased signs can weigh a set of corners

    Let sign j have a bias of at most theta, and let L be the likelihood ratio of the n signs
    against fair ones. If phi is convex and at least max(0, L - b), then a set of measure c weighs
    at most E phi(L) + b c, and E phi(L) is largest when every bias is theta. The hinge itself gives
    a chord of g, and a parabola above it gives the square-root form. *)
From Relubias Require Export Tuples Argmax.

Definition convex (phi : R -> R) :=
  forall a b w, 0 <= w <= 1 -> phi (w * a + (1 - w) * b) <= w * phi a + (1 - w) * phi b.
(** E phi(z L), where every bias is theta. *)
Fixpoint moment theta (phi : R -> R) n z :=
  match n with
  | O => phi z
  | S k => (moment theta phi k ((1 + theta) * z) + moment theta phi k ((1 - theta) * z)) / 2
  end.
(** The line a + b c bounds the weight of every set of measure c. *)
Definition bounds_weight n theta a b := forall (bias : vec) A,
  (forall j, (j < n)%nat -> Rabs (bias j) <= theta) ->
  weight n A (fun j t => (1 + t * bias j) / 2) <= a + b * fraction (corners n) A.

Lemma moment_convex theta phi n : convex phi -> convex (moment theta phi n).
Proof.
  intros Convex; induction n as [| n IH]; auto; intros a b w Hw; simpl.
  assert (Scaled : forall c, moment theta phi n (c * (w * a + (1 - w) * b)) <=
    w * moment theta phi n (c * a) + (1 - w) * moment theta phi n (c * b)).
  { intros c; eapply Rle_trans; [| now apply IH]; right; f_equal; ring. }
  generalize (Scaled (1 + theta)) (Scaled (1 - theta)); lra.
Qed.

(** A smaller bias is the bias theta, flipped at random. *)
Lemma convex_spread psi theta bias z : convex psi -> Rabs bias <= theta ->
  psi ((1 - bias) * z) + psi ((1 + bias) * z) <= psi ((1 + theta) * z) + psi ((1 - theta) * z).
Proof.
  intros Convex Small; destruct (Req_dec theta 0) as [-> | D].
  { replace bias with 0 by (abs_cases; lra); lra. }
  set (w := (theta + bias) / (2 * theta)); assert (E : bias = 2 * theta * w - theta)
    by (unfold w; now field).
  assert (Hw : 0 <= w <= 1) by (clearbody w; abs_cases; nra); clearbody w.
  pose proof (Convex ((1 + theta) * z) ((1 - theta) * z) w Hw) as Up.
  pose proof (Convex ((1 - theta) * z) ((1 + theta) * z) w Hw) as Down.
  replace (w * _ + _) with ((1 + bias) * z) in Up by (rewrite E; ring).
  replace (w * _ + _) with ((1 - bias) * z) in Down by (rewrite E; ring); lra.
Qed.

Lemma largest_bias_is_worst theta phi n (bias : vec) z : convex phi ->
  (forall j, (j < n)%nat -> Rabs (bias j) <= theta) ->
  mean (corners n) (fun V => phi (z * product n (fun j => 1 + V j * bias j))) <=
    moment theta phi n z.
Proof.
  intros Convex; revert z; induction n as [| n IH]; intros z Small.
  { apply mean_le_const; [apply _ |]; intros; simpl; rewrite Rmult_1_r; lra. }
  unfold corners; rewrite mean_tuples_S.
  apply Rle_trans with (mean [-1; 1] (fun t => moment theta phi n ((1 + t * bias n) * z))).
  - apply mean_le; intros t _; eapply Rle_trans; [| apply IH; auto]; right.
    apply mean_ext; intros V _; f_equal; cbn [product]; unfold set at 1; rewrite Nat.eqb_refl.
    rewrite (product_ext n _ (fun j => 1 + V j * bias j)); [ring |].
    intros; unfold set; index_cases; lia || auto.
  - rewrite mean_signs, Rmult_1_l; replace (1 + -1 * bias n) with (1 - bias n) by ring.
    pose proof (convex_spread _ theta (bias n) z (moment_convex theta phi n Convex) ltac:(auto)).
    simpl; lra.
Qed.

Theorem convex_bounds_weight n theta phi b : convex phi ->
  (forall L, 0 <= phi L /\ L - b <= phi L) ->
  bounds_weight n theta (moment theta phi n 1) b.
Proof.
  intros Convex Above bias A Small; unfold weight; rewrite total_corners, <- mean_scale.
  eapply Rle_trans; [| apply Rplus_le_compat_r, (largest_bias_is_worst _ _ _ bias); auto].
  unfold fraction; rewrite <- mean_scale, <- mean_plus; apply mean_le; intros V _.
  rewrite (product_ext n (fun j => 1 + V j * bias j) (fun j => 2 * ((1 + V j * bias j) / 2))),
    product_scale, Rmult_1_l by (intros; lra).
  destruct (Above (2 ^ n * product n (fun j => (1 + V j * bias j) / 2))); indicators; lra.
Qed.

(** ** The hinge, and the curve g *)

(** The likelihood ratio of a corner at which i signs agree with their bias. *)
Definition ratio theta n i := (1 + theta) ^ i * (1 - theta) ^ (n - i).

Lemma ratio_rises theta n i j : 0 <= theta <= 1 -> (i <= j <= n)%nat ->
  ratio theta n i <= ratio theta n j.
Proof.
  intros H L; unfold ratio; replace j with (i + (j - i))%nat at 1 by lia.
  replace (n - i)%nat with ((j - i) + (n - j))%nat by lia; rewrite !pow_add, Rmult_assoc.
  apply Rmult_le_compat_l, Rmult_le_compat_r, pow_incr; try apply pow_le; lra.
Qed.

(** If the ratio passes b just where j signs agree, the hinge's mean is a binomial tail. *)
Lemma hinge_moment theta b n : forall j z,
  (forall i, (i <= n)%nat -> if j <=? i then b <= z * ratio theta n i else z * ratio theta n i <=
    b) ->
  moment theta (fun L => Rmax 0 (L - b)) n z =
  z * at_least ((1 + theta) / 2) n j - b * at_least (1 / 2) n j.
Proof.
  induction n as [| n IH]; intros j z Passes.
  { specialize (Passes O (le_n _)); unfold ratio in Passes; destruct j; simpl in *; order_cases;
      lra. }
  cbn [moment at_least]; rewrite (IH (pred j)), (IH j); [lra | |]; intros i L.
  - specialize (Passes i ltac:(lia)); unfold ratio in *.
    replace (S n - i)%nat with (S (n - i)) in Passes by lia; cbn [pow] in Passes;
      destruct (j <=? i); lra.
  - specialize (Passes (S i) ltac:(lia)); unfold ratio in *; cbn [pow Nat.sub] in Passes.
    destruct (Nat.leb_spec j (S i)), (Nat.leb_spec (pred j) i); lia || lra.
Qed.

Theorem chord_bounds_weight n theta j c : 0 <= theta <= 1 -> (j <= n)%nat ->
  exists a b, bounds_weight n theta a b /\ a + b * c = chord c n theta j.
Proof.
  intros H L; set (b := ratio theta n j); exists (moment theta (fun L => Rmax 0 (L - b)) n 1), b;
    split.
  - apply convex_bounds_weight; [intros u v w Hw | intros]; order_cases; nra.
  - rewrite (hinge_moment theta b n j); [unfold chord, b, ratio; ring |].
    intros i Li; rewrite Rmult_1_l; destruct (Nat.leb_spec j i); apply ratio_rises; auto; lia.
Qed.

(** At each c, the curve g is one of its chords. *)
Theorem g_bounds_weight n theta c : 0 <= theta <= 1 ->
  exists a b, bounds_weight n theta a b /\ a + b * c = g c n theta.
Proof.
  intros H; unfold g; destruct (largest_attained (S n) (fun j => - chord c n theta j))
    as (j & L & <-);
    [lia |].
  rewrite Ropp_involutive; apply chord_bounds_weight; auto; lia.
Qed.

Lemma at_least_all p n : at_least p n n = p ^ n.
Proof.
  assert (None : forall n j, (n < j)%nat -> at_least p n j = 0).
  { induction n0 as [| k IH]; intros j L; cbn [at_least]; [index_cases; lia || lra |].
    rewrite !IH by lia; ring. }
  induction n; simpl; auto; rewrite IHn, None by lia; ring.
Qed.

(** The first chord passes through 0, with the largest likelihood ratio as its slope. *)
Lemma steepest_chord c n theta : chord c n theta n = (1 + theta) ^ n * c.
Proof.
  unfold chord; rewrite !at_least_all, Nat.sub_diag.
  replace ((1 + theta) / 2) with ((1 + theta) * (1 / 2)) by lra; rewrite Rpow_mult_distr; simpl;
    ring.
Qed.

Lemma g_below_factor c n theta : g c n theta <= (1 + theta) ^ n * c.
Proof.
  rewrite <- steepest_chord; unfold g.
  pose proof (largest_top (S n) (fun j => - chord c n theta j) n (le_n _)); lra.
Qed.

(** ** The parabola, and the square-root form *)

(** The likelihood ratio has mean 1 and second moment (1 + theta^2)^n. *)
Lemma parabola_moment theta shift scale n : forall z,
  moment theta (fun L => scale * (L + shift) ^ 2) n z =
  scale * ((1 + theta ^ 2) ^ n * z ^ 2 + 2 * shift * z + shift ^ 2).
Proof. induction n; intros z; cbn [moment]; [| rewrite !IHn]; simpl; field. Qed.

(** Cauchy-Schwarz: take the best of the parabolas that touch the hinge. *)
Theorem square_root_form n theta c p : 0 <= c <= 1 ->
  (forall a b, bounds_weight n theta a b -> p <= a + b * c) ->
  p <= c + sqrt (c * (1 - c) * ((1 + theta ^ 2) ^ n - 1)).
Proof.
  intros Hc Lines; pose proof (pow_R1_Rle (1 + theta ^ 2) n ltac:(nra)).
  set (X := (1 + theta ^ 2) ^ n - 1); set (V := c * (1 - c)).
  assert (PX : 0 <= X) by (unfold X; lra); assert (PV : 0 <= V) by (unfold V; nra).
  assert (Each : forall t, 0 < t -> 4 * t * (p - c) <= 4 * t * t * V + X).
  { intros t Pt; pose proof (Rinv_0_lt_compat (4 * t) ltac:(lra)) as Scale.
    set (phi := fun L => / (4 * t) * (L + (2 * t * c - 1)) ^ 2).
    assert (L : p <= moment theta phi n 1 + (1 + t - 2 * t * c) * c).
    { apply Lines, convex_bounds_weight; unfold phi.
      - intros u v w Hw; assert (0 <= / (4 * t) * (w * (1 - w) * (u - v) ^ 2)); [| lra].
        apply Rmult_le_pos, Rmult_le_pos, pow2_ge_0; nra.
      - intros L; split; [apply Rmult_le_pos, pow2_ge_0; lra |].
        replace (L - _) with (/ (4 * t) * (4 * t * (L - (1 + t - 2 * t * c)))) by (field; lra).
        apply Rmult_le_compat_l; [lra |]; pose proof (pow2_ge_0 (L + 2 * t * c - 1 - 2 * t)); lra. }
    unfold phi in L; rewrite parabola_moment in L.
    replace (_ + _ * c) with (c + (4 * t * t * V + X) / (4 * t)) in L by (unfold V, X; field; lra).
    assert ((4 * t * t * V + X) / (4 * t) * (4 * t) = 4 * t * t * V + X) by (field; lra); nra. }
  clearbody X V; pose proof (sqrt_pos (V * X)); destruct (Rle_dec p c); [lra |].
  enough (p - c <= sqrt (V * X)) by lra; rewrite <- (sqrt_square (p - c)) by lra.
  apply sqrt_le_1_alt; destruct PV as [PV | <-].
  - specialize (Each ((p - c) / (2 * V)) ltac:(apply Rdiv_lt_0_compat; lra)).
    set (t := (p - c) / (2 * V)) in *; replace (p - c) with (2 * V * t) in *
      by (unfold t; field; lra); nra.
  - specialize (Each ((X + 1) / (p - c)) ltac:(apply Rdiv_lt_0_compat; lra)).
    assert ((X + 1) / (p - c) * (p - c) = X + 1) by (field; lra); lra.
Qed.
