(** * Problem 2: randomized response, and one sign of FGSM as an instance of it *)
From Relubias Require Export TwoEntries Directions.

(** ** Expectations over independent bits *)

Lemma expected_ext n p f f' : (forall v, f v = f' v) -> expected n p f = expected n p f'.
Proof. intros; f_equal; now extensionality v. Qed.

Lemma expected_affine n p a b f : expected n p (fun v => a * f v + b) = a * expected n p f + b.
Proof. revert f; induction n; intros f; simpl; [| rewrite !IHn]; ring. Qed.

Lemma expected_const n p c : expected n p (fun _ => c) = c.
Proof. induction n; simpl; [| rewrite IHn]; ring. Qed.

Lemma expected_plus n p f f' : expected n p (fun v => f v + f' v) =
  expected n p f + expected n p f'.
Proof. revert f f'; induction n; intros; simpl; [| rewrite !IHn]; ring. Qed.

(** Bit i may be drawn afresh, after all the others. *)
Lemma expected_redraw n p i f : (i < n)%nat ->
  expected n p f = expected n p (fun v => p * f (set v i 1) + (1 - p) * f (set v i 0)).
Proof.
  revert f; induction n; intros f L; [lia |]; simpl; destruct (Nat.eq_dec i n) as [-> | D].
  - assert (Twice : forall (v : vec) a b, set (set v n a) n b = set v n b)
      by (intros; extensionality j; unfold set; now index_cases).
    rewrite !(expected_ext n p (fun v => p * f (set (set v n _) n 1) + _)
      (fun v => (p * f (set v n 1) + 0) + ((1 - p) * f (set v n 0) + 0)))
      by (intros; rewrite !Twice; ring).
    rewrite expected_plus, !expected_affine; ring.
  - do 2 f_equal; (rewrite IHn at 1 by lia); apply expected_ext; intros v; do 3 f_equal;
      extensionality j; unfold set; index_cases; congruence.
Qed.

(** The mean of terms, each of which reads its own bit. *)
Lemma expected_mean n p (term : nat -> R -> R) :
  expected n p (fun v => mean (seq 0 n) (fun i => term i (v i))) =
  mean (seq 0 n) (fun i => p * term i 1 + (1 - p) * term i 0).
Proof.
  unfold mean; rewrite (expected_ext n p _ (fun v =>
    / INR (length (seq 0 n)) * total (seq 0 n) (fun i => term i (v i)) + 0)) by (intros; lra).
  rewrite expected_affine, Rplus_0_r, Rmult_comm; unfold Rdiv; f_equal.
  generalize (fun i => proj1 (in_range n i)); induction (seq 0 n) as [| i l IH]; simpl;
    intros Range.
  - apply expected_const.
  - rewrite expected_plus, IH, (expected_redraw n p i) by auto; unfold set.
    now rewrite Nat.eqb_refl, expected_const.
Qed.

Theorem homework_2c : forall (n : nat) (q : R),
  let E_A := expected n q (fun answers => survey n answers (fun A => A)) in
  let E_estimate := expected n q (fun answers => survey n answers (fun A => 2 * A - 1 / 2)) in
  (0 < n)%nat -> 0 <= q -> q <= 1 ->
  E_estimate = q /\
  E_A = 1 / 4 + q / 2.
Proof.
  intros n q E_A E_estimate Pn _ _; assert (Mean : E_A = 1 / 4 + q / 2).
  { unfold E_A, survey; erewrite expected_ext; cycle 1.
    - intros answers; erewrite expected_ext; cycle 1.
      + intros heads; apply (expected_mean n _
          (fun i t => heads i * t + (1 - heads i) * answers i)).
      + apply (expected_mean n _ (fun i h => 1 / 2 * (h * 1 + (1 - h) * answers i) +
          (1 - 1 / 2) * (h * 0 + (1 - h) * answers i))).
    - cbv beta; erewrite expected_ext
        by (intros v; apply (mean_ext _ _ (fun i => 1 / 4 + v i / 2)); intros; lra).
      rewrite (expected_mean n q (fun _ t => 1 / 4 + t / 2)), mean_const;
        [lra | now apply range_nonempty]. }
  split; auto; replace q with (2 * E_A + - (1 / 2)) by lra; unfold E_A, E_estimate, survey.
  now repeat (rewrite <- expected_affine; apply expected_ext; intros ?).
Qed.

(** ** Privacy *)

Lemma expected_nonneg n f : (forall v, 0 <= f v) -> 0 <= expected n (1 / 2) f.
Proof.
  revert f; induction n; intros f H; simpl; auto.
  generalize (IHn (fun v => f (set v n 1)) (fun _ => H _))
    (IHn (fun v => f (set v n 0)) (fun _ => H _)); lra.
Qed.

(** The expectation of f, given that participant i responds t. *)
Definition given n answers i t (f : R -> R) :=
  expected n (1 / 2) (fun heads => expected n (1 / 2) (fun second =>
    f (mean (seq 0 n) (set (fun j => heads j * second j + (1 - heads j) * answers j) i t)))).

(** That response is the true answer with probability 1/2, and otherwise a fair coin. *)
Lemma survey_given n answers i a f : (i < n)%nat -> survey n (set answers i a) f =
  1 / 2 * given n answers i a f + 1 / 4 * given n answers i 1 f + 1 / 4 * given n answers i 0 f.
Proof.
  intros L; assert (Scale : forall c f, c * expected n (1 / 2) f =
    expected n (1 / 2) (fun v => c * f v + 0))
    by (intros; rewrite expected_affine; ring).
  unfold survey, given; rewrite (expected_redraw n _ i), !Scale, <- !expected_plus by auto.
  apply expected_ext; intros heads.
  rewrite (expected_redraw n _ i (fun second => f (mean _ (fun j => set heads i 1 j * _ + _))))
    by auto.
  rewrite !Rplus_0_r, !Scale, <- !expected_plus; apply expected_ext; intros second.
  set (others := fun j => heads j * second j + (1 - heads j) * answers j).
  rewrite (mean_ext _ (fun j => set heads i 1 j * set second i 1 j + _) (set others i 1)),
    (mean_ext _ (fun j => set heads i 1 j * set second i 0 j + _) (set others i 0)),
    (mean_ext _ (fun j => set heads i 0 j * _ + _) (set others i a));
    try (intros; unfold set, others; index_cases; ring); lra.
Qed.

Lemma given_nonneg n answers i t event : 0 <= given n answers i t (fun A => indicator (event A)).
Proof. repeat (apply expected_nonneg; intros ?); apply indicator_range. Qed.

(** The bits that an expectation reads are 0 or 1, and all may be 0. *)
Lemma expected_on_bits n f : (forall v, (forall j, v j = 0 \/ v j = 1) -> f v = 0) ->
  expected n (1 / 2) f = 0.
Proof.
  revert f; induction n; intros f H; simpl; auto.
  rewrite !IHn; [lra | |]; intros v Bits; apply H; intros j; unfold set; index_cases; auto.
Qed.

Lemma expected_pos n f : (forall v, 0 <= f v) -> 0 < f (fun _ => 0) -> 0 < expected n (1 / 2) f.
Proof.
  revert f; induction n; intros f H Origin; simpl; auto.
  pose proof (expected_nonneg n (fun v => f (set v n 1)) (fun _ => H _)).
  enough (0 < expected n (1 / 2) (fun v => f (set v n 0))) by lra; apply IHn; auto.
  replace (set _ n 0) with (fun _ : nat => 0); auto; extensionality j; unfold set; now index_cases.
Qed.

Theorem homework_2d_any_size :
  forall (answers : vec) (i : nat) (other : R) (event : R -> Prop) (n : nat),
  let p_1 := survey n answers (fun A => indicator (event A)) in
  let p_2 := survey n (set answers i other) (fun A => indicator (event A)) in
  let ratio_all := survey n (fun _ => 1)
    (fun A => indicator (A = 1)) / survey n (set (fun _ => 1) i 0) (fun A => indicator (A = 1)) in
  (forall j, In (answers j) [0; 1]) -> (i < n)%nat -> In other [0; 1] -> (0 < n)%nat ->
  ratio_all = 3 /\
  p_1 <= 3 * p_2.
Proof.
  intros answers i other event n; cbv zeta; intros Bits L Other Pn; apply range_nonempty in Pn.
  assert (Same : forall v : vec, v = set v i (v i))
    by (intros; extensionality j; unfold set; index_cases; congruence).
  split.
  - (* All respond yes only if participant i does. *)
    rewrite (Same (fun _ => 1)) at 1; rewrite !survey_given by auto.
    assert (Possible : 0 < given n (fun _ => 1) i 1 (fun A => indicator (A = 1))).
    { repeat apply expected_pos; intros; try apply expected_nonneg;
        try (intros; apply indicator_range).
      rewrite (mean_ext _ _ (fun _ => 1)), mean_const; auto; intros; unfold set; index_cases;
        indicators; lra. }
    replace (given n _ i 0 _) with 0; [field; lra | symmetry].
    apply expected_on_bits; intros heads Heads; apply expected_on_bits; intros second Second.
    indicators; auto; exfalso; set (response := set _ i 0) in *.
    assert (Short : 1 - response i <= total (seq 0 n) (fun j => 1 - response j)).
    { apply (term_le_total _ (fun j => 1 - response j)); [| now apply in_range]; intros j.
      unfold response, set; index_cases; [lra |]; destruct (Heads j) as [-> | ->], (Second j);
        lra. }
    pose proof (mean_minus (seq 0 n) (fun _ => 1) response) as Zero;
      rewrite mean_const, H in Zero by auto.
    pose proof (Rinv_0_lt_compat _ (@length_pos _ _ Pn)); unfold mean, Rdiv in Zero.
    unfold response at 1, set in Short; rewrite Nat.eqb_refl in Short; nra.
  - rewrite (Same answers) at 1; rewrite !survey_given by auto.
    generalize (given_nonneg n answers i 0 event) (given_nonneg n answers i 1 event).
    destruct (Bits i) as [<- | [<- | []]], Other as [<- | [<- | []]]; lra.
Qed.

(** ** FGSM's sign

    With two classes it is the sign of u plus a difference of two uniform variables. *)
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
