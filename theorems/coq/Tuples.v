(** * Independence on finite sets: products, tuples and corners *)
From Relubias Require Export Sums.

(** ** Products *)

Lemma product_ext n f g : (forall j, (j < n)%nat -> f j = g j) -> product n f = product n g.
Proof. induction n; simpl; intros; f_equal; auto. Qed.

(** Products of nonnegative factors are monotone. *)
Lemma product_le n f g : (forall j, (j < n)%nat -> 0 <= f j <= g j) ->
  0 <= product n f <= product n g.
Proof.
  induction n; simpl; intros H; [lra |]. lapply IHn; [| auto].
  specialize (H n (Nat.lt_succ_diag_r n)); nra.
Qed.

Lemma product_const n c : product n (fun _ => c) = c ^ n.
Proof. induction n; simpl; congruence. Qed.

(** The indicator of a conjunction is a product. *)
Lemma indicator_forall n (A : nat -> Prop) :
  indicator (forall j, (j < n)%nat -> A j) = product n (fun j => indicator (A j)).
Proof.
  induction n; simpl; [indicators; auto; elim H; lia |]. rewrite <- IHn.
  indicators; try lra; exfalso; auto.
  apply H; intros j L; destruct (Nat.eq_dec j n); [now subst | apply H1; lia].
Qed.

(** ** Tuples: independent draws from a list *)
Section Tuples.
  Context {T : Type} (d : T) (l : list T).

  Lemma length_tuples n : length (tuples d l n) = (length l ^ n)%nat.
  Proof.
    induction n; simpl; auto; rewrite <- IHn; generalize (tuples d l n); intros t; clear.
    induction l; simpl; auto; now rewrite app_length, map_length, IHl0.
  Qed.

  (** The tuples are what [Spec] says they are. *)
  Lemma in_tuples n v : In v (tuples d l n) <->
    (forall j, (j < n)%nat -> In (v j) l) /\ (forall j, (n <= j)%nat -> v j = d).
  Proof.
    revert v; induction n; intros v; simpl.
    - split; [intros [<- | []]; split; auto; lia |].
      intros [_ H]; left; extensionality j; symmetry; apply H; lia.
    - rewrite in_flat_map; split.
      + intros (a & Ia & (w & <- & [H1 H2]%IHn)%in_map_iff); unfold set.
        split; intros; index_cases; auto; try lia; [apply H1 | apply H2]; lia.
      + intros [H1 H2]; exists (v n); split; auto; apply in_map_iff; exists (set v n d); split.
        * extensionality j; unfold set; index_cases; congruence.
        * apply IHn; unfold set; split; intros; index_cases; auto; try lia; apply H2; lia.
  Qed.

  (** Each entry of a tuple comes from the list. *)
  Lemma tuple_entry n v j : In v (tuples d l n) -> (j < n)%nat -> In (v j) l.
  Proof. intros [H _]%in_tuples; auto. Qed.

  (** Tuples with the same first n entries are equal. *)
  Lemma tuples_ext n v w : In v (tuples d l n) -> In w (tuples d l n) ->
    (forall j, (j < n)%nat -> v j = w j) -> v = w.
  Proof.
    intros [_ Hv]%in_tuples [_ Hw]%in_tuples H; extensionality j.
    destruct (Nat.lt_ge_cases j n); auto; now rewrite Hv, Hw.
  Qed.

  (** A mean over tuples draws the last entry first. *)
  Lemma mean_tuples_S n f : mean (tuples d l (S n)) f =
    mean l (fun a => mean (tuples d l n) (fun v => f (set v n a))).
  Proof.
    unfold mean; rewrite !length_tuples; cbn [Nat.pow tuples]; rewrite mult_INR.
    unfold Rdiv; rewrite Rinv_mult; generalize (/ INR (length l)) (/ INR (length l ^ n)).
    generalize (tuples d l n); intros t p q; clear.
    induction l; simpl; [ring |]; rewrite total_app, total_map; lra.
  Qed.

  Context `{N : Nonempty T l}.
  Global Instance tuples_nonempty n : Nonempty (tuples d l n).
  Proof.
    intros E%(f_equal (@length _)); rewrite length_tuples in E.
    apply Nat.pow_nonzero in E; auto. now intros ?%length_zero_iff_nil.
  Qed.

  (** Conditioning: entry i may be drawn afresh, after all the others. *)
  Lemma mean_redraw n i f : (i < n)%nat ->
    mean (tuples d l n) f = mean (tuples d l n) (fun v => mean l (fun a => f (set v i a))).
  Proof.
    revert f; induction n; intros f L; [lia |]; rewrite !mean_tuples_S.
    destruct (Nat.eq_dec i n) as [-> | D].
    - rewrite mean_swap; symmetry; etransitivity; [| apply (mean_const l)].
      do 3 (apply mean_ext; intros ? _); f_equal; extensionality j; unfold set; now index_cases.
    - apply mean_ext; intros a _; rewrite IHn by lia; do 2 (apply mean_ext; intros ? _).
      f_equal; extensionality j; unfold set; index_cases; congruence.
  Qed.

  (** One entry is a draw from the list. *)
  Lemma mean_entry n i g : (i < n)%nat -> mean (tuples d l n) (fun v => g (v i)) = mean l g.
  Proof.
    intros L; rewrite (mean_redraw n i) by auto; unfold set; rewrite Nat.eqb_refl.
    apply mean_const, _.
  Qed.

  (** Two entries are independent draws. *)
  Lemma mean_two_entries n i y g : (i < n)%nat -> (y < n)%nat -> i <> y ->
    mean (tuples d l n) (fun v => g (v i) (v y)) = mean l (fun b => mean l (fun a => g a b)).
  Proof.
    intros Li Ly D; rewrite (mean_redraw n i) by auto; unfold set; index_cases; try congruence.
    now apply (mean_entry n y (fun b => mean l (fun a => g a b))).
  Qed.

  (** Independence: the mean of a product is the product of the means. *)
  Lemma mean_product n (g : nat -> T -> R) :
    mean (tuples d l n) (fun v => product n (fun j => g j (v j))) =
    product n (fun j => mean l (g j)).
  Proof.
    induction n; [apply (mean_const (tuples d l 0) 1) |].
    rewrite mean_tuples_S; cbn [product]; rewrite <- IHn, Rmult_comm, <- mean_scale.
    apply mean_ext; intros a _; rewrite Rmult_comm, <- mean_scale; apply mean_ext; intros v _.
    unfold set; rewrite Nat.eqb_refl; f_equal; apply product_ext; intros; index_cases; auto; lia.
  Qed.

  (** Independence, for events. *)
  Lemma fraction_forall n (A : nat -> T -> Prop) :
    fraction (tuples d l n) (fun v => forall j, (j < n)%nat -> A j (v j)) =
    product n (fun j => fraction l (A j)).
  Proof.
    unfold fraction; rewrite <- (mean_product n (fun j a => indicator (A j a))).
    apply mean_ext; intros; apply indicator_forall.
  Qed.
End Tuples.

(** ** Corners *)

Global Instance signs_nonempty : Nonempty [-1; 1].
Proof. discriminate. Qed.

Global Instance corners_nonempty n : Nonempty (corners n).
Proof. unfold corners; apply _. Qed.

(** A corner's entries are -1 or 1. *)
Lemma corner_entry n V j : In V (corners n) -> (j < n)%nat -> V j = -1 \/ V j = 1.
Proof. intros I L; destruct (tuple_entry _ _ _ _ _ I L) as [| [| []]]; auto. Qed.

(** Each corner is listed once in 2^n. *)
Lemma fraction_one_corner n V : In V (corners n) -> fraction (corners n) (eq V) = (1 / 2) ^ n.
Proof.
  intros I; rewrite (fraction_ext _ _ (fun v => forall j, (j < n)%nat -> V j = v j)).
  - unfold corners; rewrite (fraction_forall _ _ n (fun j a => V j = a)), <- product_const.
    apply product_ext; intros j L; pose proof (corner_entry n V j I L).
    unfold fraction, mean; simpl; indicators; lra.
  - intros v Iv; split; [now intros -> | exact (tuples_ext _ _ _ _ _ I Iv)].
Qed.

Lemma total_corners n f : total (corners n) f = 2 ^ n * mean (corners n) f.
Proof.
  unfold mean, corners; rewrite length_tuples, pow_INR; simpl INR.
  replace (1 + 1) with 2 by lra; field; apply pow_nonzero; lra.
Qed.

Lemma halves n : 2 ^ n * (1 / 2) ^ n = 1.
Proof. rewrite <- Rpow_mult_distr; replace (2 * (1 / 2)) with 1 by lra; apply pow1. Qed.

Lemma product_scale n c f : product n (fun j => c * f j) = c ^ n * product n f.
Proof. induction n; simpl; [| rewrite IHn]; ring. Qed.

Lemma mean_signs f : mean [-1; 1] f = (f (-1) + f 1) / 2.
Proof. unfold mean; simpl; field. Qed.

(** ** Events that choose a corner, coordinate by coordinate *)

(** Some corner in A has an [ok] sign in every coordinate. *)
Definition some_corner n (A : vec -> Prop) (ok : nat -> R -> Prop) :=
  exists V, In V (corners n) /\ A V /\ forall j, (j < n)%nat -> ok j (V j).
(** The weight of A, where the sign t has the weight [q j t] in coordinate j. *)
Definition weight n (A : vec -> Prop) (q : nat -> R -> R) :=
  total (corners n) (fun V => indicator (A V) * product n (fun j => q j (V j))).

Lemma some_corner_weaken n A (ok ok' : nat -> R -> Prop) :
  (forall j t, (j < n)%nat -> t = -1 \/ t = 1 -> ok j t -> ok' j t) ->
  some_corner n A ok -> some_corner n A ok'.
Proof. intros H (V & I & AV & Ok); exists V; repeat split; eauto using corner_entry. Qed.

Lemma weight_le n A q q' :
  (forall j t, (j < n)%nat -> t = -1 \/ t = 1 -> 0 <= q j t <= q' j t) ->
  weight n A q <= weight n A q'.
Proof.
  intros H; apply total_le; intros V I; apply Rmult_le_compat_l; [apply indicator_range |].
  apply product_le; eauto using corner_entry.
Qed.

Lemma weight_const n A p : weight n A (fun _ _ => p) = (2 * p) ^ n * fraction (corners n) A.
Proof.
  unfold weight; rewrite product_const, (total_ext _ _ (fun V => p ^ n * indicator (A V))).
  - rewrite total_scale, total_corners, Rpow_mult_distr; unfold fraction; ring.
  - intros; ring.
Qed.

(** Weights that are each within e of others give a weight that is close too. *)
Lemma weight_close n A q p e : 0 <= e ->
  (forall j t, (j < n)%nat -> t = -1 \/ t = 1 -> 0 <= p j t <= 1 /\ 0 <= q j t <= p j t + e) ->
  weight n A q <= weight n A p + 2 ^ n * ((1 + e) ^ n - 1).
Proof.
  intros Pe H; rewrite <- (mean_const (corners n) ((1 + e) ^ n - 1)), <- total_corners.
  unfold weight; rewrite <- total_plus; apply total_le; intros V I.
  pose proof (pow_R1_Rle (1 + e) n ltac:(lra)).
  enough (0 <= product n (fun j => p j (V j)) <= 1 /\ 0 <= product n (fun j => q j (V j)) <=
    product n (fun j => p j (V j)) + ((1 + e) ^ n - 1)) by (indicators; lra).
  pose proof (fun j L => H j (V j) L (corner_entry n V j I L)) as Each; clear - Each Pe.
  induction n; simpl; [lra |]; lapply IHn; [| auto]; specialize (Each n (le_n _)).
  pose proof (pow_R1_Rle (1 + e) n ltac:(lra)); set (z := (1 + e) ^ n) in *.
  set (P := product n _); set (P' := product n _); intros IH.
  assert (q n (V n) * P' <= (p n (V n) + e) * (P + (z - 1))) by (apply Rmult_le_compat; lra).
  repeat split; nra.
Qed.

(** With independent coordinates, the mean of a weight is the weight of the means. *)
Lemma mean_weight {T} d (l : list T) `{Nonempty T l} n A (q : nat -> R -> T -> R) :
  mean (tuples d l n) (fun v => weight n A (fun j t => q j t (v j))) =
  weight n A (fun j t => mean l (q j t)).
Proof.
  unfold weight; rewrite mean_total; apply total_ext; intros V _.
  now rewrite mean_scale, (mean_product d l n (fun j => q j (V j))).
Qed.

(** Weighing by indicators counts the corners that fit, so it is a union bound. *)
Lemma some_corner_le n A ok :
  indicator (some_corner n A ok) <= weight n A (fun j t => indicator (ok j t)).
Proof.
  unfold weight; set (term := fun V : vec => _ * _).
  assert (E : forall V, term V = indicator (A V) * indicator (forall j, (j < n)%nat -> ok j (V j)))
    by (intros; now rewrite indicator_forall).
  assert (P : forall V, 0 <= term V) by (intros; rewrite E; indicators; lra).
  indicators; [| now apply total_nonneg]. destruct H as (V & I & AV & Ok).
  eapply Rle_trans; [| exact (term_le_total _ _ V P I)]; rewrite E; indicators; lra || tauto.
Qed.

(** It is exact if no coordinate allows both signs, since at most one corner then fits. *)
Lemma some_corner_ge n A (ok : nat -> R -> Prop) : (forall j, ok j (-1) -> ~ ok j 1) ->
  weight n A (fun j t => indicator (ok j t)) <= indicator (some_corner n A ok).
Proof.
  intros One; unfold weight; destruct (indicator_cases (some_corner n A ok)) as [[_ ->] | [No ->]].
  - apply Rle_trans with (total (corners n) (fun V => product n (fun j => indicator (ok j (V j))))).
    { apply total_le; intros V _; rewrite <- indicator_forall; indicators; lra. }
    rewrite total_corners; unfold corners.
    rewrite (mean_product _ _ n (fun j t => indicator (ok j t))), <- product_scale.
    apply Rle_trans with (product n (fun _ => 1)); [| rewrite product_const, pow1; lra].
    apply product_le; intros j _; rewrite mean_signs; specialize (One j); indicators; tauto || lra.
  - rewrite (total_ext _ _ (fun _ => 0)), total_const; [lra |].
    intros V I; rewrite <- indicator_forall; indicators; try lra; elim No; now exists V.
Qed.
