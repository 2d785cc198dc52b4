(** * The attack gets one try for each rival

    The signs of a rival's row minus the label's row form a uniform corner. There are m - 1 rivals,
    so one of those corners lies in a set of measure c with probability at most Psi (m - 1) c. *)
From Relubias Require Export Psi Laws Rounding.

Definition some_rival_hits m n y A (W : mat) := exists r, (r < m)%nat /\ r <> y /\
  some_corner n A (fun j t => 0 <= t * (W r j - W y j)).

(** Coordinates are independent, so a corner's chance is a product over them. *)
Lemma mean_two_rows n k A (ok : nat -> R -> R -> R -> Prop) :
  mean (tuples 0 (grid k) n) (fun b => mean (tuples 0 (grid k) n) (fun a =>
    weight n A (fun j t => indicator (ok j t (a j) (b j))))) =
  weight n A (fun j t => pairs k (ok j t)).
Proof.
  rewrite (mean_ext _ _ _ (fun b _ =>
    mean_weight 0 (grid k) n A (fun j t a => indicator (ok j t a (b j))))).
  apply (mean_weight 0 (grid k) n A (fun j t b => fraction (grid k) (fun a => ok j t a b))).
Qed.

(** ** Entries that are alike

    Given the label's row, the m - 1 tries are independent. Psi is concave, so it lies below a
    tangent, and the mean over the label's row passes inside. *)
Theorem iid_tries m n y A q d : 0 < d -> density_at_most q d -> (y < m)%nat ->
  upper m n (iid q) (some_rival_hits m n y A) <= Psi (m - 1) (fraction (corners n) A).
Proof.
  intros Pd Density Ly; pose proof (fraction_range (corners n) A) as Range.
  set (c := fraction (corners n) A) in *; destruct (Psi_tangent (m - 1) c) as (b & Pb & Line);
    [lra |].
  by_rounding (fun e => Psi (m - 1) c - b * c + b * ((1 + (4 * d + 1) * e) ^ n * c)) 1.
  { rewrite Rmult_0_r, Rplus_0_r, pow1; lra. }
  intros e k He Fine; set (rows := tuples 0 (grid k) n).
  set (ok := fun (_ : nat) t a b => - (2 * e) <= t * (q a - q b)).
  set (hit := fun a b : vec => some_corner n A (fun j t => ok j t (a j) (b j))).
  unfold fraction at 1, cubes; fold rows; rewrite (mean_redraw _ _ m y), mean_swap by auto.
  eapply Rle_trans; [apply (mean_le_affine rows _
    (fun own => fraction rows (fun a => hit a own)) b (Psi (m - 1) c - b * c)) |].
  - intros own _; rewrite Rplus_comm; eapply Rle_trans;
      [| apply (independent_tries (fun _ => 0) rows m y (fun _ a => hit a own)); auto].
    + apply fraction_le; intros v _ (W & _ & Near & r & Lr & D & Hit); exists r; do 2 (split; auto).
      revert Hit; apply some_corner_weaken; intros j t Lj Sign.
      generalize (Near r j Lr Lj) (Near y j Ly Lj); unfold ok, draw, iid, set.
      index_cases; try congruence; destruct Sign; subst; abs_cases; lra.
    + intros; lra.
    + intros c' L%Line; lra.
  - rewrite Rplus_comm; apply Rplus_le_compat_l, Rmult_le_compat_l; auto.
    eapply Rle_trans; [do 2 (apply mean_le; intros ? _); apply some_corner_le |].
    unfold rows; cbv beta; rewrite (mean_two_rows n k A ok).
    replace (1 + (4 * d + 1) * e) with (2 * ((1 + (4 * d + 1) * e) / 2)) by lra.
    unfold c; rewrite <- weight_const; apply weight_le; intros j t _ Sign.
    split; [apply pairs_range |]; unfold ok; rewrite pairs_one_side by (auto; lra).
    enough (pairs k (fun a b => Rabs (q a - q b) <= 2 * e) <= d * (2 * (2 * e)) + e) by lra.
    eapply Rle_trans; [| apply (pairs_close k q d e 0); auto; lra].
    apply pairs_le; intros ? ?; now rewrite Rplus_0_l.
Qed.

(** ** Rows in bands *)

Section Bands.
  Variables (m n : nat) (Q : law) (lam : R).
  Hypothesis Bands : banded Q lam.

  (** The later of two rows decides the sign of their difference, which is at least lam. *)
  Lemma later_row_decides i i' u v : (i < i')%nat -> 0 < u < 1 -> 0 < v < 1 ->
    lam <= side v * (Q i' v - Q i u) <= (4 * INR i' + 2) * lam.
  Proof.
    intros L%le_INR Hu Hv; rewrite S_INR in L; pose proof (pos_INR i).
    destruct Bands as (P & _ & Band); generalize (Band i u Hu) (Band i' v Hv).
    unfold side; repeat destruct Rlt_dec; nra.
  Qed.

  Lemma rows_apart W r y j : possible m n Q W -> (r < m)%nat -> (y < m)%nat -> r <> y ->
    (j < n)%nat ->
    lam <= Rabs (W r j - W y j) <= (4 * INR m - 2) * lam.
  Proof.
    intros H Lr Ly D Lj; destruct (H r j Lr Lj) as (u & Hu & ->), (H y j Ly Lj) as (v & Hv & ->).
    apply le_INR in Lr, Ly; rewrite S_INR in Lr, Ly; destruct Bands as [P _].
    destruct (Nat.lt_total r y) as [L | [| L]]; [| tauto |];
      [generalize (later_row_decides r y u v L Hu Hv) |
        generalize (later_row_decides y r v u L Hv Hu)];
      unfold side; destruct Rlt_dec; abs_cases; nra.
  Qed.

  (** So every try is plus or minus the signs of one of the rows 1 to m - 1. *)
  Theorem banded_tries y A : (y < m)%nat ->
    upper m n Q (some_rival_hits m n y A) <= Psi (m - 1) (fraction (corners n) A).
  Proof.
    intros Ly; pose proof Bands as (P & Law & _); pose proof (fraction_range (corners n) A)
      as Range.
    set (c := fraction (corners n) A) in *; destruct (Psi_tangent (m - 1) c) as (b & Pb & Line);
      [lra |].
    by_rounding (fun e => Psi (m - 1) c - b * c + b * ((1 + 2 * e) ^ n * c)) (lam / 4).
    { rewrite Rmult_0_r, Rplus_0_r, pow1; lra. }
    intros e k He Fine; set (ok := fun i t u => 0 <= (if i =? y then -1 else 1) * t * side u).
    eapply Rle_trans; [| apply (independent_tries (fun _ => 0) (tuples 0 (grid k) n) m O
      (fun i row => some_corner n A (fun j t => ok i t (row j)))); auto;
        [lia | | intros c' L%Line; lra]].
    - apply fraction_le; intros v I (W & _ & Near & r & Lr & D & Hit).
      exists (Nat.max r y); do 2 (split; [lia |]); revert Hit; apply some_corner_weaken.
      intros j t Lj Sign; generalize (Near r j Lr Lj) (Near y j Ly Lj); unfold ok, draw.
      assert (Inside : forall i, (i < m)%nat -> 0 < v i j < 1)
        by (intros i Li; pose proof (cell_inside _ _ (cube_entry _ _ _ _ _ _ I Li Lj)); lra).
      destruct (Nat.max_spec r y) as [[L ->] | [L ->]];
        [generalize (later_row_decides r y _ _ L (Inside r Lr) (Inside y Ly)) |
         generalize (later_row_decides y r _ _ ltac:(lia) (Inside y Ly) (Inside r Lr))];
        index_cases; try congruence; unfold side; destruct Rlt_dec, Sign; subst t; abs_cases; lra.
    - intros i _; eapply Rle_trans; [apply mean_le; intros ? _; apply some_corner_le |].
      cbv beta; rewrite (mean_weight 0 (grid k) n A (fun _ t u => indicator (ok i t u))).
      replace (1 + 2 * e) with (2 * (1 / 2 + e)) by lra; unfold c; rewrite <- weight_const.
      apply weight_le; intros j t _ Sign; split; [apply fraction_range, _ |].
      replace (1 / 2) with (1 * (1 / 2)) by lra; apply (density_spread (fun u => u) 1 k e); try lra.
      + intros u v _ _; lra.
      + intros u v ?%cell_inside ?%cell_inside; unfold ok, side.
        index_cases; destruct Sign; subst t; repeat destruct Rlt_dec; lra.
  Qed.
End Bands.
