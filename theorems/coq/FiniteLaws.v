(** * Finite laws: linearity, and the mean and variance of a sum *)
From Relubias Require Export Sums FiniteSpec.

Section Expectation.
  Context {T : Type} (X : finite_law T).

  Lemma expectation_ext f g : (forall x, f x = g x) -> expectation X f = expectation X g.
  Proof. intros; f_equal; now extensionality x. Qed.

  Lemma expectation_plus f g :
    expectation X (fun x => f x + g x) = expectation X f + expectation X g.
  Proof. unfold expectation; induction X as [| o l IH]; simpl; [| rewrite IH]; ring. Qed.

  Lemma expectation_scale c f : expectation X (fun x => c * f x) = c * expectation X f.
  Proof. unfold expectation; induction X as [| o l IH]; simpl; [| rewrite IH]; ring. Qed.

  Hypothesis Law : is_finite_law X.

  Lemma expectation_const c : expectation X (fun _ => c) = c.
  Proof.
    rewrite (expectation_ext _ (fun _ => c * 1)), expectation_scale, (proj2 Law); intros; ring.
  Qed.

  Lemma expectation_affine a b f g : (forall x, f x = a * g x + b) ->
    expectation X f = a * expectation X g + b.
  Proof.
    intros H; now rewrite (expectation_ext _ _ H), expectation_plus, expectation_scale,
      expectation_const.
  Qed.

  Lemma expectation_le f g : (forall x, f x <= g x) -> expectation X f <= expectation X g.
  Proof. intros H; apply total_le; intros o I; apply Rmult_le_compat_l; auto; now apply Law. Qed.

  (** Outcomes outside a sure event have probability 0, and so do not count. *)
  Lemma expectation_le_surely A f g : probability X A = 1 -> (forall x, A x -> f x <= g x) ->
    expectation X f <= expectation X g.
  Proof.
    intros Sure H; assert (Null : expectation X (fun x => 1 - indicator (A x)) = 0).
    { rewrite (expectation_affine (-1) 1 _ (fun x => indicator (A x))) by (intros; ring).
      unfold probability in Sure; lra. }
    revert Null; generalize (proj1 Law); unfold expectation; clear Law Sure.
    induction X as [| o l IH]; simpl; intros Positive Null; [lra |].
    assert (Rest : total l (fun _ => 0) <= total l (fun o => snd o * (1 - indicator (A (fst o))))).
    { apply total_le; intros a I; generalize (Positive a (or_intror I)); indicators; nra. }
    rewrite total_const in Rest; pose proof (Positive o (or_introl eq_refl)) as P.
    revert Null; destruct (indicator_cases (A (fst o))) as [[Inside ->] | [_ ->]]; intros Null;
      (assert (IH' := IH (fun a I => Positive a (or_intror I)) ltac:(lra))).
    - pose proof (H _ Inside); nra.
    - replace (snd o) with 0; lra.
  Qed.
End Expectation.

Lemma expectation_certainly {T} (v : T) f : expectation (certainly v) f = f v.
Proof. unfold expectation; simpl; ring. Qed.

Lemma expectation_after {S T} (X : finite_law S) (next : S -> finite_law T) f :
  expectation (after X next) f = expectation X (fun x => expectation (next x) f).
Proof.
  unfold expectation; induction X as [| o l IH]; simpl; auto.
  rewrite total_app, IH, total_map, <- total_scale; f_equal; apply total_ext; intros; simpl; ring.
Qed.

Lemma expectation_image {S T} (X : finite_law S) (h : S -> T) f :
  expectation (after X (fun x => certainly (h x))) f = expectation X (fun x => f (h x)).
Proof. rewrite expectation_after; apply expectation_ext; intros; apply expectation_certainly. Qed.

Lemma certainly_is_law {T} (v : T) : is_finite_law (certainly v).
Proof. split; [intros o [<- | []]; simpl; lra | now rewrite expectation_certainly]. Qed.

Lemma after_is_law {S T} (X : finite_law S) (next : S -> finite_law T) :
  is_finite_law X -> (forall x, is_finite_law (next x)) -> is_finite_law (after X next).
Proof.
  intros Law Next; split.
  - intros o (a & Ia & (b & <- & Ib)%in_map_iff)%in_flat_map; simpl.
    apply Rmult_le_pos; [now apply Law | now apply (Next (fst a))].
  - rewrite expectation_after, (expectation_ext _ _ (fun _ => 1)); [apply Law | intros; apply Next].
Qed.

Lemma copies_is_law X n : is_finite_law X -> is_finite_law (copies X n).
Proof. intros; induction n; simpl; auto using certainly_is_law, after_is_law. Qed.

Lemma sum_is_law X n : is_finite_law X -> is_finite_law (sum_of X n).
Proof. intros; apply after_is_law; auto using certainly_is_law, copies_is_law. Qed.

Lemma sum_of_none X f : expectation (sum_of X 0) f = f 0.
Proof. unfold sum_of; rewrite expectation_image; apply (expectation_certainly []). Qed.

Lemma sum_of_one_more X n f : expectation (sum_of X (S n)) f =
  expectation X (fun x => expectation (sum_of X n) (fun s => f (x + s))).
Proof.
  unfold sum_of; rewrite expectation_image; simpl copies; rewrite expectation_after.
  apply expectation_ext; intros; now rewrite !expectation_image.
Qed.

Lemma mean_of_sum X n : is_finite_law X ->
  expectation (sum_of X n) (fun s => s) = INR n * expectation X (fun x => x).
Proof.
  intros Law; induction n; [rewrite sum_of_none; simpl; ring |].
  rewrite sum_of_one_more, S_INR,
    (expectation_affine X Law 1 (INR n * expectation X (fun x => x)) _ (fun x => x)); [ring |].
  intros x; rewrite expectation_plus, expectation_const, IHn by (now apply sum_is_law); ring.
Qed.

Theorem moments_of_a_sum : forall (X : finite_law R) (n : nat),
  is_finite_law X -> (0 < n)%nat ->
  variance (sum_of X n) (fun sum' => sum') = INR n * variance X (fun X' => X') /\
  expectation (sum_of X n) (fun sum' => sum') = INR n * expectation X (fun X' => X').
Proof.
  intros X n Law _; split; [| now apply mean_of_sum]; unfold variance; rewrite mean_of_sum by auto.
  set (p := expectation X (fun x => x)); set (v := expectation X (fun x => (x - p) ^ 2)).
  induction n; [rewrite sum_of_none; simpl; ring |].
  rewrite sum_of_one_more, S_INR, (expectation_affine X Law 1 (INR n * v) _ (fun x => (x - p) ^ 2));
    [fold v; ring |]; intros x.
  rewrite (expectation_ext _ _ (fun s => (s - INR n * p) ^ 2 +
    (2 * (x - p) * s + (x - p) * (x - p - 2 * INR n * p)))) by (intros; ring).
  rewrite !expectation_plus, IHn, expectation_scale, mean_of_sum, expectation_const;
    auto using sum_is_law; fold p; ring.
Qed.

Lemma probability_below {T} (X : finite_law T) (A : T -> Prop) f t : is_finite_law X -> 0 < t ->
  (forall x, 0 <= f x /\ (A x -> t <= f x)) -> probability X A <= expectation X f / t.
Proof.
  intros Law Pt H; unfold Rdiv; rewrite Rmult_comm, <- expectation_scale.
  apply expectation_le; auto; intros x; destruct (H x) as [Positive Large].
  pose proof (Rinv_0_lt_compat t Pt); pose proof (Rinv_l t); indicators; [| nra].
  assert (t <= f x) by auto; nra.
Qed.

Theorem markov : forall (X : finite_law R) (t : R),
  is_finite_law X -> 0 < t ->
  probability X (fun X' => Rabs X' >= t) <= expectation X (fun X' => Rabs X') / t.
Proof. intros; apply probability_below; auto; intros; abs_cases; lra. Qed.

Theorem chebyshev : forall (X : finite_law R) (t : R),
  is_finite_law X -> 0 < t ->
  probability X (fun X' => Rabs (X' - expectation X (fun X' => X')) >= t) <= variance X
    (fun X' => X') / t ^ 2.
Proof.
  intros; apply probability_below; auto; [nra |]; intros x; set (gap := x - _).
  split; abs_cases; nra.
Qed.

Theorem binomial_theorem : forall (N : nat) (x y : R),
  total (seq 0 (N + 1)) (fun k => x ^ k * choose N k * y ^ (N - k)) = (x + y) ^ N.
Proof.
  assert (Same : forall f N, total (seq 0 (S N)) f = sum_f_R0 f N).
  { induction N; [simpl; ring |]; rewrite seq_S, total_app, IHN; simpl; ring. }
  intros; rewrite Nat.add_1_r, Same, binomial; apply sum_eq; intros k L%Nat.leb_le.
  unfold choose, C; rewrite L; ring.
Qed.
