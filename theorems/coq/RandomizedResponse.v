(** * One sign of FGSM is randomized response

    With two classes it is the sign of u plus a difference of two uniform variables. *)
From Relubias Require Export TwoEntries Directions.

Theorem sign_is_randomized_response :
  forall (s : scenario) (x : vec) (r y j : nat) (lam mu p_false p_true : R),
  let u := jacobian s x r j - jacobian s x y j in
  let theta := 1 - Rmax 0 (1 - mu / (2 * lam)) ^ 2 in
  classes s = 2%nat -> (r < classes s)%nat -> (y < classes s)%nat -> r <> y ->
  (j < dimension s)%nat ->
  is_probability 2 (dimension s) (U lam)
    (fun W => fgsm s W x y j = sign (jacobian s x r j - jacobian s x y j)) p_true ->
  is_probability 2 (dimension s) (U lam)
    (fun W => fgsm s W x y j = - sign (jacobian s x r j - jacobian s x y j)) p_false ->
  0 < lam -> 0 < mu -> mu < 2 * lam -> Rabs u = mu ->
  p_true = 1 / 2 + theta / 2 /\
  p_false = 1 / 2 - theta / 2 /\
  (p_true = 3 * p_false <-> mu = lam * (2 - sqrt 2)).
Proof.
  intros s x r y j lam mu p_false p_true u theta Two Lr Ly D Lj Truth Lie P Pmu Below Size.
  set (read := fun (_ : nat) w => w / (2 * lam) + 1 / 2); pose proof (height_pos lam P).
  assert (Chance : forall side p, side = -1 \/ side = 1 ->
    is_probability 2 (dimension s) (U lam) (fun W => fgsm s W x y j = side) p ->
    p = difference_cdf (side * u / (2 * lam))).
  { assert (Readable : forall i, (i < 2)%nat ->
      readable 2 (U lam) (fun c => c) read (/ (2 * lam)) 1 i).
    { intros i Li; split; auto; intros a c _ _ _;
        rewrite <- (Rabs_right (/ _)), <- Rabs_mult by lra.
      right; f_equal; unfold read, U; field; lra. }
    intros side p Side; apply (sign_of_difference 2 _ j _ (fun c => c) read (/ (2 * lam)) 1)
      with (r := r) (y := y); auto using identity_looks_uniform; try lra; try (apply Readable; lia).
    - intros i a b; unfold U; nra.
    - intros W; rewrite fgsm_two_classes by lia; unfold direct, signs;
        rewrite only_target by (auto; lia).
      replace (1 - y)%nat with r by lia; rewrite (proj2 (Nat.ltb_lt _ _) Lj).
      replace (u + _) with (slope s W x y r j)
        by (unfold slope, masked_gradient, read, u; field; lra); tauto. }
  fold u in Truth, Lie; assert (Sign : (sign u = -1 \/ sign u = 1) /\ sign u * u = mu)
    by (unfold sign; repeat destruct Rlt_dec; abs_cases; lra).
  apply Chance in Truth, Lie; try lra; destruct Sign as [_ Sign].
  replace (- sign u * u / _) with (- (mu / (2 * lam))) in Lie by (rewrite <- Sign; lra).
  rewrite difference_cdf_opposite in Lie; rewrite Sign in Truth; subst p_true p_false theta.
  assert (E : mu / (2 * lam) * (2 * lam) = mu) by (field; lra); set (t := mu / _) in *; clearbody t.
  assert (0 < t < 1) by nra; unfold difference_cdf;
    rewrite (Rmax_left 0 (t - 1)), !Rmax_right by lra.
  pose proof (sqrt_sqrt 2 ltac:(lra)); pose proof (sqrt_pos 2); split; [lra | split; [lra | split]].
  - intros Ratio; assert (Root : (2 - 2 * t - sqrt 2) * (2 - 2 * t + sqrt 2) = 0) by nra.
    apply Rmult_integral in Root as [|]; nra.
  - intros ->; assert (t = 1 - sqrt 2 / 2) by nra; nra.
Qed.
