(** * Differential privacy composes, and survives post-processing *)
From Relubias Require Export FiniteLaws.

Definition below {T} (X Y : finite_law T) r :=
  forall f, (forall x, 0 <= f x) -> expectation X f <= r * expectation Y f.

(** A function that is not negative is a sum of indicators, one for each value that occurs. *)
Lemma events_suffice {T} (X Y : finite_law T) r :
  (forall A, probability X A <= r * probability Y A) -> below X Y r.
Proof.
  intros Events; enough (H : forall (l : list T) f, (forall x, 0 <= f x) ->
    expectation X (fun x => indicator (In x l) * f x) <=
    r * expectation Y (fun x => indicator (In x l) * f x)).
  { intros f Pf; specialize (H (map fst (X ++ Y)) f Pf); unfold expectation in *.
    erewrite total_ext, (total_ext Y); [exact H | |]; intros o I; cbv beta; indicators; try ring;
      elim H0; apply in_map, in_or_app; auto. }
  induction l as [| a l IH]; intros f Pf.
  - rewrite !(expectation_ext _ (fun x => indicator (In x []) * f x) (fun x => 0 * f x)),
      !expectation_scale by (intros; indicators; [easy | ring]); lra.
  - set (rest := fun x => indicator (x <> a) * f x).
    rewrite !(expectation_ext _ (fun x => indicator (In x (a :: l)) * f x)
      (fun x => f a * indicator (x = a) + indicator (In x l) * rest x)), !expectation_plus,
      !expectation_scale by (intros x; unfold rest; simpl; indicators; subst; try ring;
        exfalso; intuition congruence).
    assert (Prest : forall x, 0 <= rest x) by (intros x; unfold rest; generalize (Pf x); indicators;
      lra).
    generalize (IH rest Prest) (Events (fun x => x = a)) (Pf a); unfold probability; nra.
Qed.

Lemma private_below {T} (X Y : finite_law T) e :
  private X Y e <-> below X Y (exp e) /\ below Y X (exp e).
Proof.
  split; [intros H; split; apply events_suffice, H |].
  intros [H H'] A; split; [apply H | apply H']; intros; apply indicator_range.
Qed.

Lemma expectation_nonneg {T} (X : finite_law T) f :
  is_finite_law X -> (forall x, 0 <= f x) -> 0 <= expectation X f.
Proof. intros Law H; rewrite <- (expectation_const X Law 0); now apply expectation_le. Qed.

(** Exchange one output at a time. The second mechanism may depend on the first one's output. *)
Lemma below_after {S T} (X Y : finite_law S) (K K' : S -> finite_law T) r r' :
  is_finite_law X -> (forall x, is_finite_law (K' x)) -> 0 <= r' ->
  below X Y r -> (forall x, below (K x) (K' x) r') -> below (after X K) (after Y K') (r * r').
Proof.
  intros Law Laws P First Second f Pf; rewrite !expectation_after.
  apply Rle_trans with (r' * expectation X (fun x => expectation (K' x) f)).
  - rewrite <- expectation_scale; apply expectation_le; auto; intros; now apply Second.
  - generalize (First _ (fun x => expectation_nonneg (K' x) f (Laws x) Pf)); nra.
Qed.

Lemma private_after {S T} (X Y : finite_law S) (K K' : S -> finite_law T) e e' :
  is_finite_law X -> is_finite_law Y -> (forall x, is_finite_law (K x)) ->
  (forall x, is_finite_law (K' x)) -> private X Y e -> (forall x, private (K x) (K' x) e') ->
  private (after X K) (after Y K') (e + e').
Proof.
  intros ? ? ? ? [? ?]%private_below Second; apply private_below; rewrite exp_plus.
  split; apply below_after; auto using Rlt_le, exp_pos; intros x;
    now destruct (proj1 (private_below _ _ _) (Second x)).
Qed.

Lemma private_same {T} (X : finite_law T) : private X X 0.
Proof. intros A; rewrite exp_0; lra. Qed.

Lemma private_image {S T} (X Y : finite_law S) (h : S -> T) e : private X Y e ->
  private (after X (fun x => certainly (h x))) (after Y (fun x => certainly (h x))) e.
Proof. intros H A; unfold probability; rewrite !expectation_image;
  apply (H (fun x => A (h x))). Qed.

Theorem privacy_composition :
  forall (A A_2 B B_2 : finite_law R) (f : R -> R -> R) (epsilon epsilon_2 : R),
  is_finite_law A -> is_finite_law A_2 -> is_finite_law B -> is_finite_law B_2 -> 0 <= epsilon ->
  0 <= epsilon_2 -> private A B epsilon -> private A_2 B_2 epsilon_2 ->
  private (after A (fun A' => after A_2 (fun A_2' => certainly (f A' A_2'))))
    (after B (fun B' => after B_2 (fun B_2' => certainly (f B' B_2')))) (epsilon + epsilon_2).
Proof. intros; apply private_after; auto using after_is_law, certainly_is_law, private_image. Qed.

Theorem privacy_post_processing : forall (A B Z : finite_law R) (f : R -> R -> R) (epsilon : R),
  is_finite_law A -> is_finite_law B -> is_finite_law Z -> 0 <= epsilon -> private A B epsilon ->
  private (after A (fun A' => after Z (fun Z' => certainly (f A' Z'))))
    (after B (fun B' => after Z (fun Z' => certainly (f B' Z')))) epsilon.
Proof.
  intros; rewrite <- (Rplus_0_r epsilon); apply privacy_composition; auto using private_same; lra.
Qed.

Theorem privacy_repetition : forall (A B : finite_law R) (n : nat) (epsilon : R),
  is_finite_law A -> is_finite_law B -> 0 <= epsilon -> (0 < n)%nat -> private A B epsilon ->
  private (copies A n) (copies B n) (INR n * epsilon) /\
  private (sum_of A n) (sum_of B n) (INR n * epsilon).
Proof.
  intros A B n e LA LB _ _ One; enough (private (copies A n) (copies B n) (INR n * e))
    by (split; auto; now apply private_image).
  induction n; [simpl; rewrite Rmult_0_l; apply private_same |].
  replace (INR (S n) * e) with (e + INR n * e) by (rewrite S_INR; ring); simpl copies.
  apply private_after; auto using after_is_law, certainly_is_law, copies_is_law, private_image.
Qed.
