(** * The grids: how many cells a set can hold, and sums that telescope *)
From Coquelicot Require Import Rcomplements.
From Relubias Require Export Tuples.

Lemma width_pos k : 0 < width k.
Proof. apply Rinv_0_lt_compat, lt_0_INR; lia. Qed.

Lemma width_count k : INR (S k) * width k = 1.
Proof. apply Rinv_r, not_0_INR; lia. Qed.

(** P holds on all grids that are fine enough. *)
Definition eventually (P : nat -> Prop) := exists first, forall k, (first <= k)%nat -> P k.

Lemma eventually_both (P P' E : nat -> Prop) :
  eventually P -> eventually P' -> (forall k, P k -> P' k -> E k) -> eventually E.
Proof.
  intros [a A] [b B] H; exists (a + b)%nat; intros; apply H; [apply A | apply B]; lia.
Qed.

Lemma eventually_all {T} (l : list T) (P : T -> nat -> Prop) :
  (forall a, eventually (P a)) -> eventually (fun k => forall a, In a l -> P a k).
Proof.
  intros H; induction l as [| a l IH]; [now exists O |].
  apply (eventually_both _ _ _ (H a) IH); intros k ? ? b [<- | ?]; auto.
Qed.

Lemma eventually_fine e : 0 < e -> eventually (fun k => width k <= e).
Proof.
  intros (first & Small & P)%archimed_cor1; exists first; intros k L.
  enough (width k <= / INR first) by lra.
  apply Rinv_le_contravar; [now apply lt_0_INR | apply le_INR; lia].
Qed.

Global Instance grid_nonempty k : Nonempty (grid k).
Proof. discriminate. Qed.

Global Instance cubes_nonempty m n k : Nonempty (cubes m n k).
Proof. unfold cubes; apply _. Qed.

Lemma cell_inside k c : In c (grid k) -> 0 < width k / 2 <= c /\ c + width k / 2 <= 1.
Proof.
  intros (a & <- & L%in_range%le_INR)%in_map_iff; rewrite (S_INR a) in L.
  pose proof (width_pos k); pose proof (pos_INR a); pose proof (width_count k); nra.
Qed.

Lemma cube_entry m n k c i j :
  In c (cubes m n k) -> (i < m)%nat -> (j < n)%nat -> In (c i j) (grid k).
Proof. intros I Li Lj; exact (tuple_entry _ _ _ _ _ (tuple_entry _ _ _ _ _ I Li) Lj). Qed.

Lemma mean_grid k f :
  mean (grid k) f = total (seq 0 (S k)) (fun a => f ((INR a + 1 / 2) * width k)) * width k.
Proof. unfold mean, grid; now rewrite total_map, map_length, seq_length. Qed.

(** The rises of Phi across the cells add up to its rise from 0 to 1. *)
Lemma mean_rise k (Phi : R -> R) :
  mean (grid k) (fun c => Phi (c + width k / 2) - Phi (c - width k / 2)) =
  (Phi 1 - Phi 0) * width k.
Proof.
  rewrite mean_grid; f_equal; replace (Phi 1) with (Phi (INR (S k) * width k))
    by now rewrite width_count.
  generalize (width k) (S k); intros h count; induction count as [| a IH].
  - simpl; rewrite Rmult_0_l; ring.
  - rewrite seq_S, total_app, IH, S_INR; simpl.
    replace ((INR a + 1 / 2) * h + h / 2) with ((INR a + 1) * h) by lra.
    replace ((INR a + 1 / 2) * h - h / 2) with (INR a * h) by lra; ring.
Qed.

(** So an approximate antiderivative bounds a mean over the grid. *)
Lemma mean_le_rise k f (Phi : R -> R) :
  (forall c, In c (grid k) -> width k * f c <= Phi (c + width k / 2) - Phi (c - width k / 2)) ->
  mean (grid k) f <= Phi 1 - Phi 0.
Proof.
  intros H%mean_le; rewrite mean_rise, mean_scale in H; pose proof (width_pos k); nra.
Qed.

(** The cells whose centres lie between a and b fill at most b - a, plus one cell. The
    antiderivative is the identity, clamped to those cells. *)
Lemma fraction_interval k (A : R -> Prop) a b : a <= b ->
  (forall c, In c (grid k) -> A c -> a <= c <= b) -> fraction (grid k) A <= b - a + width k.
Proof.
  intros L H; pose proof (width_pos k); eapply Rle_trans.
  - apply (mean_le_rise k _ (fun u => Rmax (a - width k / 2) (Rmin (b + width k / 2) u))).
    intros c I; specialize (H c I); indicators; [specialize (H H1) |]; order_cases; lra.
  - cbv beta; order_cases; lra.
Qed.

(** A nonempty event on a list has a member of least value. *)
Lemma least_member {T} (l : list T) (A : T -> Prop) (f : T -> R) :
  (forall a, In a l -> ~ A a) \/
  exists a, In a l /\ A a /\ forall b, In b l -> A b -> f a <= f b.
Proof.
  induction l as [| c l [None | (a & I & Aa & Least)]]; [now left | |].
  - destruct (classic (A c)); [right; exists c | left; intros a [<- | ?]; auto].
    repeat split; [now left | auto |]; intros b [<- | ?%None]; tauto || lra.
  - right; destruct (classic (A c /\ f c <= f a)) as [[Ac L] | N].
    + exists c; repeat split; [now left | auto |].
      intros b [<- | Ib] Ab; [| specialize (Least b Ib Ab)]; lra.
    + exists a; repeat split; [now right | auto |]; intros b [<- | Ib] Ab; auto.
      apply Rnot_lt_le; intros ?; apply N; split; auto; lra.
Qed.

(** On the list l, the values of f look like a density of at most d, up to an error e. *)
Definition spread {T} (l : list T) (f : T -> R) d e := forall (A : T -> Prop) t, 0 <= t ->
  (forall a b, In a l -> In b l -> A a -> A b -> f b - f a <= t) -> fraction l A <= d * t + e.

Lemma spread_interval {T} (l : list T) f d e (A : T -> Prop) a b : spread l f d e -> a <= b ->
  (forall c, In c l -> A c -> a <= f c <= b) -> fraction l A <= d * (b - a) + e.
Proof.
  intros Spread L H; apply Spread; [lra |]; intros c c' I I' Ac Ac'.
  pose proof (H c I Ac); pose proof (H c' I' Ac'); lra.
Qed.

(** A law with a density of at most d is spread on every grid: cells whose values are within t of
    each other lie within d t of the first of them. *)
Lemma density_spread q d k e : 0 < d -> density_at_most q d -> width k <= e ->
  spread (grid k) q d e.
Proof.
  intros Pd Density Fine A t Pt Close; pose proof (width_pos k).
  destruct (least_member (grid k) A (fun c => c)) as [None | (a & Ia & Aa & Least)].
  - rewrite fraction_none; [nra | apply _ | auto].
  - eapply Rle_trans; [apply (fraction_interval k A a (a + d * t)); [nra |] | lra].
    intros b Ib Ab; specialize (Least b Ib Ab); specialize (Close a b Ia Ib Aa Ab).
    apply cell_inside in Ia, Ib; assert (b - a <= d * (q b - q a)) by (apply Density; lra); nra.
Qed.

(** A sum stays spread, whatever its other terms are: draw term j last. *)
Lemma spread_sum {T} d0 (l : list T) `{Nonempty T l} n (f : nat -> T -> R) j d e : (j < n)%nat ->
  spread l (f j) d e -> 0 <= d -> 0 <= e -> forall (A : (nat -> T) -> Prop) a b, a <= b ->
  (forall v, A v -> a <= total (seq 0 n) (fun i => f i (v i)) <= b) ->
  fraction (tuples d0 l n) A <= d * (b - a) + e.
Proof.
  intros Lj Spread Pd Pe A a b L Between; unfold fraction; rewrite (mean_redraw _ _ n j) by auto.
  apply mean_le_const; [apply _ |]; intros v _.
  set (rest := total (seq 0 n) (fun i => if i =? j then 0 else f i (v i))).
  replace (b - a) with ((b - rest) - (a - rest)) by ring.
  apply (spread_interval l (f j) d e (fun c => A (set v j c))); [auto | lra |].
  intros c _ B%Between; rewrite (total_take _ j) in B by (apply seq_NoDup || now apply in_range).
  rewrite (total_ext _ _ (fun i => if i =? j then 0 else f i (v i))) in B
    by (intros; unfold set; now index_cases).
  unfold set in B; rewrite Nat.eqb_refl in B; fold rest in B; lra.
Qed.

(** Scaling by x divides the density by the size of x. *)
Lemma spread_scale {T} (l : list T) f d e x : x <> 0 -> spread l f d e ->
  spread l (fun a => f a * x) (d / Rabs x) e.
Proof.
  intros P%Rabs_pos_lt Spread A t Pt Close.
  replace (d / Rabs x * t) with (d * (t / Rabs x)) by lra.
  apply Spread; [now apply quotient_nonneg |]; intros a b Ia Ib Aa Ab; apply Rle_div_r; [lra |].
  generalize (Close a b Ia Ib Aa Ab) (Close b a Ib Ia Ab Aa); abs_cases; lra.
Qed.

(** So is the entry of a row of length 1. *)
Lemma spread_column (l : list R) `{Nonempty R l} f d e :
  spread l f d e -> spread (tuples 0 l 1) (fun row => f (row O)) d e.
Proof.
  intros Spread A t Pt Close; unfold fraction; rewrite mean_tuples_S.
  rewrite (mean_ext _ _ (fun a => indicator (A (set (fun _ => 0) O a))))
    by (intros; unfold mean; simpl; lra).
  apply Spread; auto; intros a b Ia Ib.
  apply (Close (set _ O a) (set _ O b)); apply in_flat_map; simpl; eauto.
Qed.

(** It is enough to be spread on intervals. *)
Lemma spread_by_intervals {T} (l : list T) `{Nonempty T l} f d e : 0 <= d -> 0 <= e ->
  (forall a b, a <= b -> fraction l (fun c => a <= f c <= b) <= d * (b - a) + e) -> spread l f d e.
Proof.
  intros Pd Pe Interval A t Pt Close; destruct (least_member l A f)
    as [None | (a & Ia & Aa & Least)].
  - rewrite fraction_none; auto; nra.
  - replace t with (f a + t - f a) by ring; eapply Rle_trans; [| apply Interval; lra].
    apply fraction_le; intros b Ib Ab; generalize (Least b Ib Ab) (Close a b Ia Ib Aa Ab); lra.
Qed.

(** The product of a row with x has a density of at most d over the size of any entry of x. *)
Lemma spread_dot (l : list R) `{Nonempty R l} n (q : nat -> R -> R) (x : vec) shift j d e :
  (j < n)%nat -> x j <> 0 -> 0 <= d -> 0 <= e -> spread l (q j) d e ->
  spread (tuples 0 l n) (fun v => shift + dot n (fun i => q i (v i)) x) (d / Rabs (x j)) e.
Proof.
  intros Lj Nonzero Pd Pe Spread.
  assert (0 <= d / Rabs (x j)) by now apply quotient_nonneg, Rabs_pos_lt.
  apply spread_by_intervals; auto; [apply _ |]; intros a b L.
  replace (b - a) with ((b - shift) - (a - shift)) by ring.
  apply (spread_sum 0 l n (fun i u => q i u * x i) j); auto using spread_scale; unfold dot; intros;
    lra.
Qed.
