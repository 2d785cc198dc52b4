(** * The cells of a grid on the unit cube, and volume as a count of cells *)
From Relubias Require Export Networks Probability.

Definition cells n k : list vec := tuples 0 (grid k) n.
Global Instance cells_nonempty n k : Nonempty (cells n k).
Proof. unfold cells; apply _. Qed.

(** The open cell with centre c, a closed core of it, and whether a set contains that cell. *)
Definition in_cell n k (c x : vec) := forall j, (j < n)%nat -> Rabs (x j - c j) < width k / 2.
Definition in_core n r (c x : vec) := forall j, (j < n)%nat -> Rabs (x j - c j) <= r.
Definition contains n k (A : vec -> Prop) c := forall x, in_cell n k c x -> A x.
Definition filled n k A := fraction (cells n k) (contains n k A).

Lemma centre_in_cell n k c : in_cell n k c c.
Proof. intros j _; pose proof (width_pos k); abs_cases; lra. Qed.

Lemma cell_in_cube n k c x : In c (cells n k) -> in_cell n k c x -> in_unit_cube n x.
Proof.
  intros I H j L; generalize (H j L) (cell_inside _ _ (tuple_entry _ _ _ _ _ I L)); abs_cases; lra.
Qed.

(** ** Cells do not overlap *)

Lemma total_cells n k f : total (cells n k) f * width k ^ n = mean (cells n k) f.
Proof.
  unfold mean, cells, grid, width; now rewrite length_tuples, map_length, seq_length, pow_INR,
    pow_inv.
Qed.

(** In one coordinate, the antiderivative is a single step at t. *)
Lemma at_most_one_cell n k x : total (cells n k) (fun c => indicator (in_cell n k c x)) <= 1.
Proof.
  pose proof (width_pos k); apply (Rmult_le_reg_r (width k ^ n)); [now apply pow_lt |].
  rewrite total_cells, Rmult_1_l, <- product_const;
    fold (fraction (cells n k) (fun c => in_cell n k c x)).
  unfold cells, in_cell; rewrite (fraction_forall _ _ n (fun j a => Rabs (x j - a) < width k / 2)).
  apply product_le; intros j _; split; [apply fraction_range, _ |]; eapply Rle_trans.
  - apply (mean_le_rise k _ (fun u => width k * indicator (x j < u))); intros c _.
    indicators; abs_cases; lra.
  - cbv beta; indicators; lra.
Qed.

Lemma same_cell n k c c' x : In c (cells n k) -> In c' (cells n k) ->
  in_cell n k c x -> in_cell n k c' x -> c = c'.
Proof.
  intros I I' H H'; apply (tuples_ext _ _ _ _ _ I I'); intros j L; generalize (H j L) (H' j L).
  destruct (proj1 (in_map_iff _ _ _) (tuple_entry _ _ _ _ _ I L)) as (a & <- & _).
  destruct (proj1 (in_map_iff _ _ _) (tuple_entry _ _ _ _ _ I' L)) as (b & <- & _).
  pose proof (width_pos k); destruct (Nat.lt_total a b) as [Less | [-> | Less]]; auto;
    apply le_INR in Less; rewrite S_INR in Less; abs_cases; nra.
Qed.

(** So a sum over the cells that hold x has just one term. *)
Lemma own_cell n k c x (f : vec -> R) : In c (cells n k) -> in_cell n k c x ->
  total (cells n k) (fun c' => f c' * indicator (in_cell n k c' x)) = f c.
Proof.
  intros I H; rewrite (total_ext _ _ (fun c' => f c * indicator (in_cell n k c' x))), total_scale.
  - pose proof (term_le_total _ (fun c => indicator (in_cell n k c x)) c
      (fun _ => proj1 (indicator_range _)) I) as Some.
    replace (total _ _) with 1; [ring |].
    generalize (at_most_one_cell n k x) Some; cbv beta; indicators; tauto || lra.
  - intros c' I'; indicators; [now rewrite (same_cell n k c c' x) | ring].
Qed.

(** A closed interval of radius r holds that share of the centres of a grid, less two cells. *)
Lemma centres_in_interval k c r : 0 <= r -> 0 <= c - r -> c + r <= 1 ->
  2 * r - 2 * width k <= fraction (grid k) (fun a => Rabs (a - c) <= r).
Proof.
  intros Pr Low High; pose proof (width_pos k).
  assert (fraction (grid k) (fun a => a <= c - r) <= c - r - 0 + width k)
    by (apply fraction_interval; [| intros a ?%cell_inside]; lra).
  assert (fraction (grid k) (fun a => c + r <= a) <= 1 - (c + r) + width k)
    by (apply fraction_interval; [| intros a ?%cell_inside]; lra).
  generalize (fraction_union (grid k) (fun a => ~ Rabs (a - c) <= r) (fun a => a <= c - r)
    (fun a => c + r <= a) ltac:(cbv beta; intros; abs_cases; lra)).
  rewrite fraction_not by apply _; lra.
Qed.

(** ** Volume *)

Notation unit_law := (fun (_ : nat) (u : R) => u).

Lemma mean_columns n k f : mean (cubes n 1 k) (fun c => f (column c)) = mean (cells n k) f.
Proof.
  unfold cubes, cells; revert f; induction n; intros f; [reflexivity |].
  rewrite !mean_tuples_S; apply mean_ext; intros a _; rewrite <- IHn.
  unfold mean at 1; simpl (tuples _ _ 0); cbn [total length INR]; unfold Rdiv.
  rewrite Rinv_1, Rplus_0_r, Rmult_1_r; apply mean_ext; intros v _; f_equal.
  extensionality j; unfold column, set; now destruct (j =? n).
Qed.

Lemma covered_outside n k A :
  covered n 1 unit_law (fun W => ~ A (column W)) k = 1 - filled n k A.
Proof.
  unfold filled; rewrite <- fraction_not by apply _; unfold fraction; rewrite <- mean_columns.
  apply fraction_ext; intros c _; split.
  - intros (u & Near & Outside) Inside; apply Outside, Inside; intros j L; apply Near; lia.
  - intros (x & [Near Outside]%imply_to_and)%not_all_ex_not; exists (fun i _ => x i); split; auto.
    intros i j Li Lj; replace j with O by lia; now apply Near.
Qed.

Lemma filled_eventually n A e : 0 < e -> Grid.eventually (fun k => volume n A - e <= filled n k A).
Proof.
  intros P; destruct (covered_eventually n 1 unit_law (fun W => ~ A (column W)) e P) as (first & H).
  exists first; intros k L%H; rewrite covered_outside in L; unfold volume, lower; lra.
Qed.

(** A set that fills more cells on every fine grid has more volume. *)
Lemma volume_exceeds n A B more :
  Grid.eventually (fun k => filled n k B + more <= filled n k A) -> volume n B + more <= volume n A.
Proof.
  intros More; unfold volume at 2; unfold lower.
  enough (upper n 1 unit_law (fun W => ~ A (column W)) <= 1 - (volume n B + more)) by lra.
  apply upper_mean_le; [apply indicator_in_unit_range |]; intros e P.
  apply (eventually_both _ _ _ More (filled_eventually n B e P)); intros k ? ?.
  rewrite upper_sum_event, covered_outside; lra.
Qed.
