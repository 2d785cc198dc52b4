(** * The law of a difference of two entries, each of which becomes uniform under some map

    This is Lemma 4.3. It serves U, and also M once each entry is moved to the centre of its band.
      *)
From Relubias Require Export Rounding Laws.

Definition clamp t := Rmax 0 (Rmin 1 t).
(** The probability that the difference of two uniform variables on (0, 1) is at most t. *)
Definition difference_cdf t := (Rmax 0 (t + 1) ^ 2 - 2 * Rmax 0 t ^ 2 + Rmax 0 (t - 1) ^ 2) / 2.

(** On every grid, f has the uniform law on (0, 1), to within two cells. *)
Definition looks_uniform (f : R -> R) := forall k z,
  fraction (grid k) (fun c => f c <= z) <= clamp z + 2 * width k /\
  fraction (grid k) (fun c => z <= f c) <= 1 - clamp z + 2 * width k.

Lemma identity_looks_uniform : looks_uniform (fun c => c).
Proof.
  intros k z; pose proof (width_pos k); unfold clamp; split.
  - eapply Rle_trans; [apply (fraction_interval k _ 0 (Rmax 0 (Rmin 1 z))) |];
      try intros c ?%cell_inside; order_cases; lra.
  - eapply Rle_trans; [apply (fraction_interval k _ (Rmax 0 (Rmin 1 z)) 1) |];
      try intros c ?%cell_inside; order_cases; lra.
Qed.

(** Each half of (0, 1), stretched over the whole of it. *)
Definition doubled c := if Rlt_dec c (1 / 2) then 2 * c else 2 * c - 1.

Lemma doubled_between k (A : R -> Prop) a b : a <= b ->
  (forall t, 0 <= t <= 1 -> A t -> a <= t <= b) ->
  fraction (grid k) (fun c => A (doubled c)) <= b - a + 2 * width k.
Proof.
  intros L H; eapply Rle_trans;
    [apply (fraction_union _ _ (fun c => a <= 2 * c <= b) (fun c => a <= 2 * c - 1 <= b)) |].
  - intros c ?%cell_inside; unfold doubled; destruct Rlt_dec; intros ?%H; lra.
  - generalize (fraction_interval k (fun c => a <= 2 * c <= b) (a / 2) (b / 2))
      (fraction_interval k (fun c => a <= 2 * c - 1 <= b) ((a + 1) / 2) ((b + 1) / 2)).
    intros First Second; specialize (First ltac:(lra) ltac:(cbv beta; intros; lra)).
    specialize (Second ltac:(lra) ltac:(cbv beta; intros; lra)); lra.
Qed.

Lemma doubled_looks_uniform : looks_uniform doubled.
Proof.
  intros k z; unfold clamp; split.
  - eapply Rle_trans; [apply (doubled_between k (fun t => t <= z) 0 (Rmax 0 (Rmin 1 z))) |];
      intros; order_cases; lra.
  - eapply Rle_trans; [apply (doubled_between k (fun t => z <= t) (Rmax 0 (Rmin 1 z)) 1) |];
      intros; order_cases; lra.
Qed.

(** The clamp is the mean of a step, so the second variable can be exchanged for the identity. *)
Lemma pairs_below f k t : looks_uniform f ->
  pairs k (fun a b => f a - f b <= t) <= difference_cdf t + 7 * width k.
Proof.
  intros Uniform; pose proof (width_pos k).
  apply Rle_trans with (pairs k (fun a b => a - t <= f b) + 4 * width k).
  { rewrite <- (Rmult_1_l (pairs k (fun a b => a - t <= f b))); apply mean_le_affine; [apply _ |].
    intros b _; rewrite (fraction_ext _ _ (fun a => f a <= f b + t)) by (intros; lra).
    destruct (Uniform k (f b + t)) as [Below _], (identity_looks_uniform k (f b + t)) as [_ Above].
    generalize (fraction_le (grid k) (fun a => ~ a - t <= f b) (fun c => f b + t <= c)
      ltac:(cbv beta; intros; lra)); rewrite fraction_not by apply _; lra. }
  set (Phi := fun u => 3 * width k * u - (Rmax 0 (t + 1 - u) ^ 2 - Rmax 0 (t - u) ^ 2) / 2).
  enough (pairs k (fun a b => a - t <= f b) <= Phi 1 - Phi 0)
    by (unfold Phi, difference_cdf in *; replace (t + 1 - 1) with t in * by ring;
        rewrite !Rminus_0_r in *; lra).
  rewrite pairs_swap; apply mean_le_rise; intros a _; eapply Rle_trans;
    [apply Rmult_le_compat_l; [lra | apply (Uniform k (a - t))] |].
  unfold Phi, clamp; clear - H; order_cases; nra.
Qed.

Lemma difference_cdf_step t e : 0 <= e -> difference_cdf (t + e) <= difference_cdf t + e.
Proof. intros; unfold difference_cdf; order_cases; nra. Qed.

Lemma difference_cdf_opposite t : difference_cdf (- t) = 1 - difference_cdf t.
Proof. unfold difference_cdf; order_cases; nra. Qed.

Section TwoEntries.
  Variables (m n j : nat) (Q : law) (f : R -> R) (read : nat -> R -> R) (K reach : R).
  Hypotheses (Law : is_law Q) (Lj : (j < n)%nat) (Uniform : looks_uniform f).
  Hypotheses (PK : 0 <= K) (Preach : 0 < reach).

  (** [read i] maps row i's entry to f of its uniform variable,
    and magnifies small errors K times. *)
  Definition readable i := (i < m)%nat /\ forall u c, 0 < u < 1 -> 0 < c < 1 ->
    Rabs (Q i u - Q i c) <= reach -> Rabs (read i (Q i u) - f c) <= K * Rabs (Q i u - Q i c).

  Lemma difference_at_most r y t : readable r -> readable y -> r <> y ->
    upper m n Q (fun W => read r (W r j) - read y (W y j) <= t) <= difference_cdf t.
  Proof.
    intros [Lr Rr] [Ly Ry] D; by_rounding (fun e => difference_cdf t + 2 * K * e + 7 * e) reach;
      [lra |].
    intros e k He Fine; set (close := fun a b => f a - f b <= t + 2 * K * e).
    apply Rle_trans with (fraction (cubes m n k) (fun c => close (c r j) (c y j))).
    - apply fraction_le; intros c I (W & Possible & Near & Below).
      assert (Read : forall i, readable i -> Rabs (read i (W i j) - f (c i j)) <= K * e).
      { intros i [Li Ri]; specialize (Near i j Li Lj);
          destruct (Possible i j Li Lj) as (u & Hu & E).
        pose proof (cell_inside _ _ (cube_entry _ _ _ _ _ _ I Li Lj)); unfold draw in Near.
        rewrite E in *; eapply Rle_trans; [apply Ri; lra | nra]. }
      generalize (Read r (conj Lr Rr)) (Read y (conj Ly Ry)); unfold close; clear - Below;
        abs_cases; lra.
    - unfold fraction, cubes.
      rewrite (mean_two_entries _ _ m r y (fun a b => indicator (close (a j) (b j)))) by auto.
      rewrite (mean_ext _ _ _ (fun b _ =>
        mean_entry 0 (grid k) n j (fun a => indicator (close a (b j))) Lj)).
      rewrite (mean_entry 0 (grid k) n j (fun b => mean (grid k) (fun a => indicator (close a b))))
        by auto.
      eapply Rle_trans; [now apply pairs_below |];
        generalize (difference_cdf_step t (2 * K * e) ltac:(nra)); lra.
  Qed.

  (** An event that lies between "below t" and "at most t" has the probability [difference_cdf t].
    *)
  Lemma difference_below r y t (A : mat -> Prop) p : readable r -> readable y -> r <> y ->
    (forall W, let gap := read r (W r j) - read y (W y j) in (gap < t -> A W) /\
      (A W -> gap <= t)) ->
    is_probability m n Q A p -> p = difference_cdf t.
  Proof.
    intros Rr Ry D Between [Low High];
      destruct (probability_from_bounds m n Q A (difference_cdf t)); try lra.
    - eapply upper_within; [| now apply (difference_at_most r y)]; intros W _; apply Between.
    - rewrite <- difference_cdf_opposite; eapply upper_within;
        [| apply (difference_at_most y r); auto].
      intros W _ No; apply Rnot_lt_le; intros ?; apply No, Between; lra.
  Qed.

  (** So this is how often u plus a multiple of the difference has the sign [side]. *)
  Theorem sign_of_difference r y scale u side A p : readable r -> readable y -> r <> y ->
    0 < scale -> side = -1 \/ side = 1 ->
    (forall W, A W <-> sign (u + scale * (read r (W r j) - read y (W y j))) = side) ->
    is_probability m n Q A p -> p = difference_cdf (side * u / scale).
  Proof.
    intros Rr Ry D Ps Side Event; assert (E : side * u / scale * scale = side * u) by (field; lra).
    set (t := _ / scale) in *; clearbody t.
    destruct Side; subst side; [apply (difference_below r y) | apply (difference_below y r)]; auto;
      intros W; cbv zeta; rewrite Event; unfold sign; repeat destruct Rlt_dec; split; intros; nra.
  Qed.
End TwoEntries.
