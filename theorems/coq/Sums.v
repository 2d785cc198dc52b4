(** * Finite sums, means and fractions *)
From Coq Require Export Lra Lia Psatz Classical FunctionalExtensionality.
From Coq Require Import ClassicalDedekindReals.
From Relubias Require Export Spec.

(** An indicator is 1 on a truth and 0 on a falsehood. *)
Lemma indicator_cases (P : Prop) : P /\ indicator P = 1 \/ ~ P /\ indicator P = 0.
Proof. unfold indicator; destruct (sig_not_dec P); [left | right]; split; tauto. Qed.

(** Splits the goal on the value of each indicator in it. *)
Ltac indicators := repeat match goal with |- context [indicator ?P] =>
  let E := fresh "value" in let H := fresh "H" in
  destruct (indicator_cases P) as [[H E] | [H E]]; rewrite E; clear E end.
(** Splits on the sign of the argument of each absolute value. *)
Ltac abs_cases := unfold Rabs in *; repeat match goal with
  | |- context [Rcase_abs ?t] => destruct (Rcase_abs t)
  | _ : context [Rcase_abs ?t] |- _ => destruct (Rcase_abs t) end.
(** Splits on each comparison of two indices in the goal. *)
Ltac index_cases := repeat match goal with |- context [?i =? ?j] => destruct (Nat.eqb_spec i j) end.

Class Nonempty {T} (l : list T) : Prop := nonempty : l <> [].

Section Sums.
  Context {T : Type}.
  Implicit Types (l : list T) (f g : T -> R) (A B : T -> Prop).

  Lemma total_le l f g : (forall a, In a l -> f a <= g a) -> total l f <= total l g.
  Proof. induction l; simpl; intros; [lra | apply Rplus_le_compat; auto]. Qed.

  Lemma total_ext l f g : (forall a, In a l -> f a = g a) -> total l f = total l g.
  Proof. induction l; simpl; intros; f_equal; auto. Qed.

  Lemma total_plus l f g : total l (fun a => f a + g a) = total l f + total l g.
  Proof. induction l; simpl; lra. Qed.

  Lemma total_scale l c f : total l (fun a => c * f a) = c * total l f.
  Proof. induction l; simpl; [| rewrite IHl]; ring. Qed.

  Lemma total_const l c : total l (fun _ => c) = INR (length l) * c.
  Proof. induction l; cbn [total length]; [simpl | rewrite S_INR]; lra. Qed.

  Lemma total_app l l' f : total (l ++ l') f = total l f + total l' f.
  Proof. induction l; simpl; lra. Qed.

  Lemma total_nonneg l f : (forall a, 0 <= f a) -> 0 <= total l f.
  Proof. intros H; induction l; simpl; [| specialize (H a)]; lra. Qed.

  Lemma term_le_total l f a : (forall a, 0 <= f a) -> In a l -> f a <= total l f.
  Proof.
    intros H; induction l as [| b l IH]; simpl; [tauto |]. intros [-> | I].
    - pose proof (total_nonneg l f H); lra.
    - specialize (IH I); specialize (H b); lra.
  Qed.

  Lemma length_pos l `{N : Nonempty T l} : 0 < INR (length l).
  Proof. apply lt_0_INR; destruct l; [now elim N | simpl; lia]. Qed.

  Lemma mean_le l f g : (forall a, In a l -> f a <= g a) -> mean l f <= mean l g.
  Proof.
    intros H; destruct l as [| a l]; [unfold mean; simpl; lra |].
    apply Rmult_le_compat_r; [| now apply total_le].
    left; apply Rinv_0_lt_compat, length_pos; discriminate.
  Qed.

  Lemma mean_ext l f g : (forall a, In a l -> f a = g a) -> mean l f = mean l g.
  Proof. intros; unfold mean; f_equal; now apply total_ext. Qed.

  Lemma mean_plus l f g : mean l (fun a => f a + g a) = mean l f + mean l g.
  Proof. unfold mean; rewrite total_plus; lra. Qed.

  Lemma mean_scale l c f : mean l (fun a => c * f a) = c * mean l f.
  Proof. unfold mean; rewrite total_scale; lra. Qed.

  Lemma mean_const l `{Nonempty T l} c : mean l (fun _ => c) = c.
  Proof. unfold mean; rewrite total_const; pose proof (length_pos l); field; lra. Qed.

  (** A bound on every term bounds the mean. *)
  Lemma mean_le_const l `{Nonempty T l} f c : (forall a, In a l -> f a <= c) -> mean l f <= c.
  Proof. intros; rewrite <- (mean_const l c); now apply mean_le. Qed.

  (** An affine bound on every term passes to the mean. *)
  Lemma mean_le_affine l `{Nonempty T l} f g p q :
    (forall a, In a l -> f a <= p * g a + q) -> mean l f <= p * mean l g + q.
  Proof. intros; rewrite <- (mean_const l q), <- mean_scale, <- mean_plus; now apply mean_le. Qed.

  Lemma fraction_le l A B : (forall a, In a l -> A a -> B a) -> fraction l A <= fraction l B.
  Proof. intros H; apply mean_le; intros a I; specialize (H a I); indicators; lra || tauto. Qed.

  Lemma fraction_ext l A B : (forall a, In a l -> A a <-> B a) -> fraction l A = fraction l B.
  Proof. intros H; apply Rle_antisym; apply fraction_le; intros a I; apply (H a I). Qed.

  Lemma fraction_range l `{Nonempty T l} A : 0 <= fraction l A <= 1.
  Proof.
    split; [rewrite <- (mean_const l 0) at 1; apply mean_le | apply mean_le_const; auto];
      intros; indicators; lra.
  Qed.

  Lemma fraction_not l `{Nonempty T l} A : fraction l (fun a => ~ A a) = 1 - fraction l A.
  Proof.
    enough (fraction l (fun a => ~ A a) + fraction l A = 1) by lra.
    unfold fraction; rewrite <- mean_plus, <- (mean_const l 1).
    apply mean_ext; intros; indicators; lra || tauto.
  Qed.

  Lemma fraction_none l `{Nonempty T l} A : (forall a, In a l -> ~ A a) -> fraction l A = 0.
  Proof.
    intros E; rewrite <- (mean_const l 0); apply mean_ext; intros a I.
    specialize (E a I); indicators; tauto.
  Qed.

  (** The union bound for two events. *)
  Lemma fraction_union l (E : T -> Prop) A B :
    (forall a, In a l -> E a -> A a \/ B a) -> fraction l E <= fraction l A + fraction l B.
  Proof.
    intros H; unfold fraction; rewrite <- mean_plus; apply mean_le; intros a I.
    specialize (H a I); indicators; lra || tauto.
  Qed.
End Sums.

(** The sum over an image. *)
Lemma total_map {S T} (l : list S) (g : S -> T) f : total (map g l) f = total l (fun a => f (g a)).
Proof. induction l; simpl; congruence. Qed.

(** Two finite sums commute. *)
Lemma total_swap {S T} (l : list S) (l' : list T) f :
  total l (fun a => total l' (f a)) = total l' (fun b => total l (fun a => f a b)).
Proof. induction l; simpl; [rewrite total_const; ring | now rewrite total_plus, IHl]. Qed.

(** A mean commutes with a finite sum. *)
Lemma mean_total {S T} (l : list S) (l' : list T) f :
  mean l (fun a => total l' (f a)) = total l' (fun b => mean l (fun a => f a b)).
Proof.
  unfold mean, Rdiv; rewrite total_swap, Rmult_comm, <- total_scale.
  apply total_ext; intros; ring.
Qed.

(** Two means commute. *)
Lemma mean_swap {S T} (l : list S) (l' : list T) f :
  mean l (fun a => mean l' (f a)) = mean l' (fun b => mean l (fun a => f a b)).
Proof.
  unfold mean at 3; rewrite <- mean_total; unfold Rdiv; rewrite Rmult_comm, <- mean_scale.
  apply mean_ext; intros; unfold mean; lra.
Qed.

(** The union bound for a list of events. *)
Lemma fraction_exists {S T} (l : list S) (l' : list T) (A : T -> S -> Prop) :
  fraction l (fun a => exists b, In b l' /\ A b a) <= total l' (fun b => fraction l (A b)).
Proof.
  unfold fraction; rewrite <- (mean_total l l' (fun a b => indicator (A b a))).
  apply mean_le; intros a _.
  assert (P : forall b, 0 <= indicator (A b a)) by (intros; indicators; lra).
  indicators; [| now apply total_nonneg]. destruct H as (b & I & Hb).
  eapply Rle_trans; [| exact (term_le_total _ _ b P I)]; cbv beta; indicators; lra || tauto.
Qed.

(** Membership of the first n indices. *)
Lemma in_range n i : In i (seq 0 n) <-> (i < n)%nat.
Proof. rewrite in_seq; lia. Qed.

(** One term may be taken out of a sum over distinct indices. *)
Lemma total_take l r f : NoDup l -> In r l ->
  total l f = f r + total l (fun i => if i =? r then 0 else f i).
Proof.
  induction 1 as [| a l Fresh _ IH]; simpl; [tauto |]; intros [-> | I]; index_cases; try congruence.
  - rewrite (total_ext l (fun i => if i =? r then 0 else f i) f); [lra |].
    intros i I; index_cases; congruence.
  - rewrite (IH I); lra.
Qed.

Lemma total_filter {T} (l : list T) keep f :
  total (filter keep l) f = total l (fun a => if keep a then f a else 0).
Proof. induction l; simpl; auto; destruct (keep a); simpl; lra. Qed.

Lemma total_le_const {T} (l : list T) f c :
  (forall a, In a l -> f a <= c) -> total l f <= INR (length l) * c.
Proof. intros; rewrite <- total_const; now apply total_le. Qed.

Lemma mean_ge_const {T} (l : list T) `{Nonempty T l} f c :
  (forall a, In a l -> c <= f a) -> c <= mean l f.
Proof. intros; rewrite <- (mean_const l c); now apply mean_le. Qed.

Lemma mean_minus {T} (l : list T) f g : mean l (fun a => f a - g a) = mean l f - mean l g.
Proof.
  rewrite (mean_ext _ _ (fun a => f a + -1 * g a)), mean_plus, mean_scale; intros; lra.
Qed.

Lemma indicator_range P : 0 <= indicator P <= 1.
Proof. indicators; lra. Qed.

(** ** Small facts about real numbers *)

(** Splits on which argument of each minimum and maximum is the larger. *)
Ltac order_cases := unfold Rmin, Rmax in *; repeat match goal with
  | |- context [Rle_dec ?a ?b] => destruct (Rle_dec a b)
  | _ : context [Rle_dec ?a ?b] |- _ => destruct (Rle_dec a b) end.

Lemma exp_le a b : a <= b -> exp a <= exp b.
Proof. intros [L | ->]; [left; now apply exp_increasing | lra]. Qed.

Lemma ln_monotone a b : 0 < a <= b -> ln a <= ln b.
Proof. intros [P [L | ->]]; [left; now apply ln_increasing | lra]. Qed.

Lemma ln_nonneg a : 1 <= a -> 0 <= ln a.
Proof. intros; rewrite <- ln_1; apply ln_monotone; lra. Qed.

Lemma ln_below_tangent a : 0 < a -> ln a <= a - 1.
Proof. intros P; pose proof (exp_ineq1_le (ln a)); rewrite exp_ln in *; lra. Qed.

Lemma quotient_nonneg a b : 0 <= a -> 0 < b -> 0 <= a / b.
Proof. intros A B%Rinv_0_lt_compat; unfold Rdiv; nra. Qed.

Lemma quotient_le a b c : 0 < b -> a <= c * b -> a / b <= c.
Proof. intros P H; assert (a / b * b = a) by (field; lra); nra. Qed.

Lemma le_by_epsilon a b : (forall e, 0 < e -> a <= b + e) -> a <= b.
Proof. intros H; apply Rnot_lt_le; intros ?; specialize (H ((a - b) / 2)); lra. Qed.

Lemma opposite_signs a b : a * b <= 0 -> a <= 0 <= b \/ b <= 0 <= a.
Proof. intros; destruct (Rle_dec a 0), (Rle_dec 0 b), (Rle_dec b 0), (Rle_dec 0 a); auto; nra. Qed.

Lemma one_le_INR n : (0 < n)%nat -> 1 <= INR n.
Proof. intros L%le_INR; exact L. Qed.

Lemma INR_ge_2 m : INR m >= 2 <-> (2 <= m)%nat.
Proof. split; [intros; apply INR_le | intros ?%le_INR]; simpl in *; lra. Qed.

Lemma INR_eq_2 m : INR m = 2 -> m = 2%nat.
Proof. intros; apply INR_eq; simpl; lra. Qed.
