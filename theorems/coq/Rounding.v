(** * From finite probability to the continuous

    Round each uniform variable to the centre of its cell. On a fine grid that moves the mask by at
    most e, except with a small probability. So a bound may be proved for the finitely many rounded
    masks, whose entries are independent draws from a list, provided that it tolerates errors of e.
    This holds for every law: a quantile function is monotone, and so can jump in few cells. *)
From Coquelicot Require Import Rcomplements Hierarchy Derive AutoDerive.
From Relubias Require Export Probability.

Definition within m n e (W W' : mat) :=
  forall i j, (i < m)%nat -> (j < n)%nat -> Rabs (W i j - W' i j) <= e.
(** The mask rounded to the centre c is within e of a mask in A. *)
Definition nearly m n Q e (A : mat -> Prop) (c : mat) :=
  exists W, possible m n Q W /\ within m n e W (draw Q c) /\ A W.
(** The quantile function q moves by more than e in the cell c. *)
Definition steep (q : R -> R) e k c := exists u, Rabs (u - c) < width k / 2 /\ e < Rabs (q u - q c).

(** Leave out a margin at each end. Between the margins q has a finite rise, and each steep cell
    uses up e of it. *)
Lemma few_steep_cells Q i e small : is_law Q -> 0 < e -> 0 < small ->
  Grid.eventually (fun k => fraction (grid k) (steep (Q i) e k) <= small).
Proof.
  intros Law Pe Ps; set (edge := Rmin (1 / 4) (small / 10)).
  assert (Edge : 0 < edge <= 1 / 4 /\ edge <= small / 10) by (unfold edge; order_cases; lra).
  clearbody edge; set (Phi := fun u => Q i (Rmax edge (Rmin (1 - edge) u))).
  assert (Rises : forall u v, u <= v -> Phi u <= Phi v) by (intros; apply Law; order_cases; lra).
  assert (Same : forall u, edge <= u <= 1 - edge -> Q i u = Phi u)
    by (intros; unfold Phi; f_equal; order_cases; lra).
  clearbody Phi; set (rise := (Phi 1 - Phi 0) / e).
  assert (0 <= rise) by (apply quotient_nonneg; [generalize (Rises 0 1) |]; lra).
  destruct (eventually_fine (edge / (1 + rise))) as (first & Fine); [apply Rdiv_lt_0_compat; lra |].
  exists first; intros k L%Fine%Rle_div_r; [| lra]; pose proof (width_pos k).
  assert (width k <= edge) by nra.
  apply Rle_trans with (mean (grid k) (fun c =>
    indicator (c <= 2 * edge) + indicator (1 - 2 * edge <= c) +
    / e * (Phi (c + width k / 2) - Phi (c - width k / 2)))).
  - apply mean_le; intros c _; pose proof (Rinv_0_lt_compat _ Pe); pose proof (Rinv_l e ltac:(lra)).
    pose proof (Rises (c - width k / 2) (c + width k / 2) ltac:(lra)).
    destruct (indicator_cases (steep (Q i) e k c)) as [[(u & Near & Far) ->] | [_ ->]];
      indicators; try nra.
    apply Rabs_def2 in Near; rewrite !Same in Far by lra.
    enough (e <= Phi (c + width k / 2) - Phi (c - width k / 2)) by nra.
    generalize (Rises (c - width k / 2) u) (Rises u (c + width k / 2))
      (Rises (c - width k / 2) c) (Rises c (c + width k / 2)); abs_cases; lra.
  - rewrite !mean_plus, mean_scale, mean_rise.
    assert (Low : fraction (grid k) (fun c => c <= 2 * edge) <= 2 * edge - 0 + width k)
      by (apply fraction_interval; [| intros c ?%cell_inside]; lra).
    assert (High : fraction (grid k) (fun c => 1 - 2 * edge <= c) <= 1 - (1 - 2 * edge) + width k)
      by (apply fraction_interval; [| intros c ?%cell_inside]; lra).
    unfold fraction, rise in *; lra.
Qed.

Section Rounding.
  Variables (m n : nat) (Q : law).
  Hypothesis Law : is_law Q.

  Definition steep_cube e k (c : mat) :=
    exists i, In i (seq 0 m) /\ exists j, In j (seq 0 n) /\ steep (Q i) e k (c i j).

  Lemma few_steep_cubes e small : 0 < e -> 0 < small ->
    Grid.eventually (fun k => fraction (cubes m n k) (steep_cube e k) <= small).
  Proof.
    intros Pe Ps; pose proof (pos_INR m); pose proof (pos_INR n).
    set (each := small / (1 + INR m * INR n)).
    assert (Pos : 0 < each) by (apply Rdiv_lt_0_compat; nra).
    assert (each * (1 + INR m * INR n) = small) by (unfold each; field; nra).
    destruct (eventually_all (seq 0 m) _ (fun i => few_steep_cells Q i e each Law Pe Pos))
      as (first & Few).
    exists first; intros k L; eapply Rle_trans; [apply fraction_exists |].
    eapply Rle_trans; [apply (total_le_const _ _ (INR n * each)) | rewrite seq_length; lra].
    intros i Ii; eapply Rle_trans; [apply fraction_exists |].
    eapply Rle_trans; [apply (total_le_const _ _ each) | rewrite seq_length; lra].
    intros j Lj%in_range; unfold fraction, cubes.
    rewrite (mean_entry _ _ m i (fun row => indicator (steep (Q i) e k (row j))))
      by now apply in_range.
    rewrite (mean_entry _ _ n j (fun c => indicator (steep (Q i) e k c))) by auto; now apply Few.
  Qed.

  (** If, for every small e, f is at most [above] near each rounded mask, and the mean of [above]
      is at most [b e], then the mean of f is at most [b 0]. *)
  Theorem upper_mean_by_rounding (b : R -> R) e0 f : in_unit_range f -> 0 < e0 -> ex_derive b 0 ->
    (forall e k, 0 < e <= e0 -> width k <= e -> exists above : mat -> R,
       (forall c, In c (cubes m n k) -> forall W,
          possible m n Q W -> within m n e W (draw Q c) -> f W <= above c) /\
       mean (cubes m n k) above <= b e) ->
    upper_mean m n Q f <= b 0.
  Proof.
    intros Range P0 Smooth H; apply upper_mean_le; auto; intros small Ps.
    assert (Half : 0 < small / 2) by lra.
    assert (exists e, 0 < e <= e0 /\ b e <= b 0 + small / 2) as (e & He & Be).
    { apply ex_derive_continuous in Smooth.
      destruct (Smooth _ (locally_ball (b 0) (mkposreal _ Half))) as ([reach Pr] & Near).
      exists (Rmin e0 (reach / 2)); split; [order_cases; lra |].
      enough (Rabs (b (Rmin e0 (reach / 2)) - b 0) < small / 2) by (abs_cases; lra).
      apply Near; change (Rabs (Rmin e0 (reach / 2) - 0) < reach); order_cases; abs_cases; lra. }
    apply (eventually_both _ _ _ (eventually_fine e (proj1 He))
      (few_steep_cubes e _ (proj1 He) Half)).
    intros k Fine Few; destruct (H e k He Fine) as (above & Above & Mean).
    apply Rle_trans with (mean (cubes m n k) (fun c => above c + indicator (steep_cube e k c)));
      [| rewrite mean_plus; unfold fraction in Few; lra].
    apply mean_le; intros c I; apply sup_on_cube_spec; auto; intros u Iu; indicators.
    - (* In a steep cube, f is at most 1, and [above] is at least f at the centre. *)
      enough (f (draw Q c) <= above c) by (generalize (Range (draw Q c)) (Range (draw Q u)); lra).
      apply Above; eauto using cube_possible, centre_in_cube; intros i j _ _; abs_cases; lra.
    - rewrite Rplus_0_r; apply Above; eauto using cube_possible.
      intros i j Li Lj; apply Rnot_lt_le; intros Far; apply H0.
      exists i; split; [now apply in_range |]; exists j; split; [now apply in_range |].
      exists (u i j); auto.
  Qed.

  (** The same for an event. *)
  Theorem upper_by_rounding (b : R -> R) e0 A p : 0 < e0 -> ex_derive b 0 -> b 0 <= p ->
    (forall e k, 0 < e <= e0 -> width k <= e -> fraction (cubes m n k) (nearly m n Q e A) <= b e) ->
    upper m n Q A <= p.
  Proof.
    intros P0 Smooth L H; eapply Rle_trans; [| exact L].
    apply (upper_mean_by_rounding b e0); auto using indicator_in_unit_range.
    intros e k He Fine; exists (fun c => indicator (nearly m n Q e A c)); split; [| now apply H].
    intros c _ W Possible Near; indicators; try lra; elim H1; now exists W.
  Qed.
End Rounding.

(** Shows that a bound is differentiable in e, so that other files need not import Coquelicot. *)
Ltac smooth := now auto_derive.

(** Starts a proof by rounding, with the bound [bound e] for errors e up to [most]. It leaves
    [bound 0 <= p], and then the bound on the rounded masks. *)
Ltac by_rounding bound most :=
  apply (fun m n Q Law => upper_by_rounding m n Q Law bound most);
  [solve [eauto] | try lra | smooth | cbv beta | cbv beta].
