(** * The inequality x ^ a <= y ^ (a - 1) z, in linear form

    By Young's inequality, it is a family of inequalities that are linear in x, y and z. In that
    form it passes to integrals, suprema and means with no appeal to Hoelder, and it makes sense
    where some of the three are 0. *)
From Coquelicot Require Import Rcomplements.
From Relubias Require Export UpperMeans.

Definition young a x y z := forall t, a * x <= (a - 1) * exp t * y + exp (- (a - 1) * t) * z.

Lemma young_exp a x y z : 1 < a -> a * x <= (a - 1) * y + z -> young a (exp x) (exp y) (exp z).
Proof.
  intros La H t; rewrite Rmult_assoc, <- !exp_plus; pose proof (exp_pos x).
  pose proof (above_tangent x (t + y)); pose proof (above_tangent x (- (a - 1) * t + z)); nra.
Qed.

Lemma young_weaken a x y z x' y' z' : 1 < a -> young a x y z -> x' <= x -> y <= y' -> z <= z' ->
  young a x' y' z'.
Proof.
  intros La H ? ? ? t; specialize (H t); pose proof (exp_pos t);
    pose proof (exp_pos (- (a - 1) * t)).
  assert (0 < (a - 1) * exp t) by nra; nra.
Qed.

Lemma young_same a x z : 1 < a -> 0 <= x <= 1 -> 0 <= z -> young a x x (exp z).
Proof.
  intros La X Z t; pose proof (young_exp a 0 0 z La ltac:(lra) t) as H; rewrite exp_0 in H.
  assert (0 < exp (- (a - 1) * t) * exp z) by (apply Rmult_lt_0_compat; apply exp_pos); nra.
Qed.

(** Multiplying x by a likelihood ratio l costs a factor of l ^ a in z. *)
Lemma young_times a l c x y z : 1 < a -> 0 <= l -> 0 <= c -> 0 <= y -> 0 <= z ->
  young a l 1 c -> young a x y z -> young a (l * x) y (c * z).
Proof.
  intros La [Pl | <-] Pc Py Pz Hl Hx t; pose proof (exp_pos t);
    pose proof (exp_pos (- (a - 1) * t)).
  2: { assert (0 <= c * z) by nra; assert (0 < (a - 1) * exp t) by nra; nra. }
  specialize (Hl (ln l)); specialize (Hx (t - ln l)); rewrite exp_ln in Hl by auto.
  replace (exp t) with (l * exp (t - ln l))
    by (rewrite <- (exp_ln l) at 1 by auto; rewrite <- exp_plus; f_equal; ring).
  replace (exp (- (a - 1) * t)) with (exp (- (a - 1) * (t - ln l)) * exp (- (a - 1) * ln l))
    by (rewrite <- exp_plus; f_equal; ring).
  pose proof (exp_pos (- (a - 1) * (t - ln l))).
  assert (0 <= exp (- (a - 1) * (t - ln l)) * z) by nra.
  assert (l <= exp (- (a - 1) * ln l) * c) by lra; nra.
Qed.

Lemma young_product a n l c : 1 < a ->
  (forall j, (j < n)%nat -> 0 <= l j /\ 0 <= c j /\ young a (l j) 1 (c j)) ->
  0 <= product n l /\ 0 <= product n c /\ young a (product n l) 1 (product n c).
Proof.
  intros La; induction n; simpl; intros H.
  - repeat split; try lra; rewrite <- exp_0; apply young_exp; lra.
  - destruct IHn as (? & ? & ?); [auto |]; destruct (H n (le_n _)) as (? & ? & ?).
    repeat split; try nra; apply young_times; auto; lra.
Qed.

Lemma young_mean {T} (l : list T) a x y z : (forall c, In c l -> young a (x c) (y c) (z c)) ->
  young a (mean l x) (mean l y) (mean l z).
Proof. intros H t; rewrite <- !mean_scale, <- mean_plus; apply mean_le; intros; now apply H. Qed.

Lemma young_power a x y r p : 1 < a -> young a x y (exp (a * (a - 1) * r)) -> y <= p -> 0 < p ->
  x <= exp ((a - 1) / a * (a * r + ln p)).
Proof.
  intros La H L P; set (X := (a - 1) / a * _).
  pose proof (young_weaken _ _ _ _ _ _ _ La H (Rle_refl _) L (Rle_refl _) (X - ln p)) as Best.
  rewrite <- (exp_ln p) in Best at 2 by auto; rewrite Rmult_assoc, <- !exp_plus in Best.
  replace (X - ln p + ln p) with X in Best by ring.
  replace (- (a - 1) * _ + _) with X in Best by (unfold X; field; lra); nra.
Qed.

Lemma young_upper_mean m n Q a f f' z : 1 < a -> in_unit_range f -> in_unit_range f' ->
  (forall W, young a (f W) (f' W) z) -> young a (upper_mean m n Q f) (upper_mean m n Q f') z.
Proof.
  intros La Range Range' H t; pose proof (exp_pos t).
  lapply (upper_mean_affine m n Q f f' ((a - 1) * exp t / a) (exp (- (a - 1) * t) * z / a)
    Range Range' ltac:(apply quotient_nonneg; nra)).
  - intros Top%(Rmult_le_compat_l a); [| lra]; eapply Rle_trans; [exact Top | right; field; lra].
  - intros W; apply (Rmult_le_reg_l a); [lra |].
    eapply Rle_trans; [apply (H W t) | right; field; lra].
Qed.

(** The best order is a = sqrt (ln (1 / p) / r). A slightly smaller one also covers r = 0. *)
Lemma best_order x r l : 0 <= r <= - l -> x <= 1 ->
  (forall a, 1 < a -> x <= exp ((a - 1) / a * (a * r + l))) -> x <=
    exp (- (sqrt (- l) - sqrt r) ^ 2).
Proof.
  intros Hr One H; apply Rnot_lt_le; intros Large.
  assert (P : 0 < x) by (eapply Rlt_trans; [apply exp_pos | exact Large]).
  pose proof (ln_monotone x 1 (conj P One)) as Negative; rewrite ln_1 in Negative.
  rewrite <- (exp_ln x P) in Large; apply exp_lt_inv in Large.
  pose proof (sqrt_le_1_alt _ _ (proj2 Hr)); pose proof (sqrt_pos r);
    pose proof (sqrt_pos (- ln x)).
  pose proof (sqrt_sqrt r ltac:(lra)) as Er; pose proof (sqrt_sqrt (- l) ltac:(lra)) as El.
  pose proof (sqrt_sqrt (- ln x) ltac:(lra)) as Ex.
  set (b := sqrt (- l)) in *; set (u := sqrt r) in *; set (y := sqrt (- ln x)) in *.
  assert (y < b - u) by nra; set (v := (u + (b - y)) / 2);
    assert (u < v < b - y) by (unfold v; lra).
  clearbody b u y v; assert (La : 1 < b / v) by (apply Rlt_div_r; lra).
  pose proof (ln_monotone _ _ (conj P (H _ La))) as Bound; rewrite ln_exp in Bound.
  replace (_ * (_ + l)) with (- (b - v) ^ 2 - (b / v - 1) * (v * v - u * u)) in Bound
    by (rewrite <- Er; replace l with (- (b * b)) by lra; field; lra).
  assert (0 <= (b / v - 1) * (v * v - u * u)) by (apply Rmult_le_pos; nra); nra.
Qed.
