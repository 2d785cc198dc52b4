(** * Disjoint open sets are nearly filled by the closed cores of the cells of one grid

    On a fine grid the cells within the classes hold nearly all of their volume. Cores a little
    smaller than those cells lose little more, and what they leave of the classes is open. *)
From Relubias Require Export Cells Psi.

(** ** A cell within the classes is within one of them, since a segment is connected *)

Lemma segment_connected n (A B : vec -> Prop) x v : is_open n A -> is_open n B ->
  (forall t, 0 <= t <= 1 -> A (move x t v) <-> ~ B (move x t v)) -> A (move x 0 v) ->
    A (move x 1 v).
Proof.
  intros OpenA OpenB Split Start; set (reached := fun t => 0 <= t <= 1 /\ A (move x t v)).
  destruct (completeness reached) as (last & Above & Least);
    [exists 1; intros t []; lra | exists 0; split; auto; lra |].
  assert (Range : 0 <= last <= 1)
    by (split; [apply Above; split; auto; lra | apply Least; intros t []; lra]).
  assert (Onward : forall t, move (move x last v) (t - last) v = move x t v)
    by (intros; extensionality j; unfold move; ring).
  destruct (classic (B (move x last v))) as [InB | InA%Split]; auto.
  - destruct (around_on_ray n _ v _ (OpenB _ InB)) as (r & Pr & Near).
    enough (last <= last - r) by lra; apply Least; intros t [Ht At]; apply Rnot_lt_le; intros Late.
    apply (Split t Ht); auto; rewrite <- Onward; apply Near.
    generalize (Above t (conj Ht At)); abs_cases; lra.
  - destruct (around_on_ray n _ v _ (OpenA _ InA)) as (r & Pr & Near).
    assert (Rmin 1 (last + r / 2) <= last); [| replace 1 with last; auto; order_cases; lra].
    apply Above; split; [| rewrite <- Onward; apply Near]; order_cases; abs_cases; lra.
Qed.

Section Filling.
  Variables (n m : nat) (region : nat -> vec -> Prop).
  Hypothesis Classes : are_classes n m region.

  Definition any_class x := exists l, (l < m)%nat /\ region l x.

  Lemma cell_in_one_class k c x l : In c (cells n k) -> contains n k any_class c ->
    in_cell n k c x -> (l < m)%nat -> region l x -> contains n k (region l) c.
  Proof.
    destruct Classes as [Open Disjoint]; intros I Within Near Ll Here z Near'.
    replace z with (move x 1 (fun j => z j - x j)) by (extensionality j; unfold move; ring).
    apply (segment_connected n _ (fun y => exists i, (i < m)%nat /\ i <> l /\ region i y)); auto.
    - intros y (i & Li & D & Ry); apply (around_weaken _ _ _ _ (Open i Li y Ry)); eauto.
    - intros t Ht; set (y := move _ _ _); assert (Between : in_cell n k c y).
      { intros j L; generalize (Near j L) (Near' j L); intros ?%Rabs_def2 ?%Rabs_def2.
        unfold y, move; destruct (Rle_dec (x j) (z j)); apply Rabs_def1; nra. }
      split; [intros Ry (i & Li & D & Ri); eauto using cell_in_cube |].
      destruct (Within y Between) as (i & Li & Ri); destruct (Nat.eq_dec i l); [now subst |].
      intros No; elim No; eauto.
    - replace (move x 0 _) with x; auto; extensionality j; unfold move; ring.
  Qed.

  (** ** What the cores of radius r leave *)

  Definition in_some_core k r x :=
    exists c, In c (cells n k) /\ contains n k any_class c /\ in_core n r c x.
  Definition remainder k r x := any_class x /\ ~ in_some_core k r x.

  Lemma remainder_open k r : is_open n (remainder k r).
  Proof.
    intros x [(l & Ll & Here) Outside]; eapply around_both; [exact (proj1 Classes l Ll x Here) | |].
    - apply (around_all n x (cells n k) (fun c z => contains n k any_class c -> ~ in_core n r c z)).
      intros c I; destruct (classic (contains n k any_class c)) as [Within |];
        [| exists 1; split; [lra | tauto]].
      assert (~ in_core n r c x) as (j & [L Far]%imply_to_and)%not_all_ex_not
        by (intros ?; apply Outside; now exists c).
      exists (Rabs (x j - c j) - r); split; [lra |]; intros z Near _ Core.
      generalize (Near j L) (Core j L); abs_cases; lra.
    - intros z Rz Far; split; [now exists l | intros (c & I & ? & ?); now apply (Far c)].
  Qed.

  (** A fine cell whose centre is in a core lies within the classes, but not within the remainder.
      Each core holds its share of those centres. *)
  Lemma cores_take_their_share k r fine : width fine <= r -> r + width fine <= width k / 2 ->
    filled n fine (remainder k r) + filled n k any_class *
      ((2 * r - 2 * width fine) / width k) ^ n <=
    filled n fine any_class.
  Proof.
    intros Low High; pose proof (width_pos k); pose proof (width_pos fine).
    set (count := fun x => total (cells n k) (fun c =>
      indicator (contains n k any_class c) * indicator (in_core n r c x))).
    apply Rle_trans with (filled n fine (remainder k r) + mean (cells n fine) count).
    - apply Rplus_le_compat_l; unfold filled, fraction, count, Rdiv.
      rewrite mean_total, <- total_cells, Rmult_assoc, <- Rpow_mult_distr, Rmult_comm,
        <- total_scale.
      replace (width k * _) with (2 * r - 2 * width fine) by (field; lra).
      apply total_le; intros c I; rewrite mean_scale, Rmult_comm.
      apply Rmult_le_compat_l; [apply indicator_range |].
      fold (fraction (cells n fine) (in_core n r c)); unfold cells, in_core.
      rewrite (fraction_forall _ _ n (fun j a => Rabs (a - c j) <= r)), <- product_const.
      apply product_le; intros j L; pose proof (cell_inside _ _ (tuple_entry _ _ _ _ _ I L)).
      split; [| apply centres_in_interval]; lra.
    - unfold filled, fraction; rewrite <- mean_plus; apply mean_le; intros x _.
      destruct (classic (in_some_core k r x)) as [Core | None].
      + assert (count x <= 1).
        { eapply Rle_trans; [| apply (at_most_one_cell n k x)]; apply total_le; intros c _.
          indicators; try lra; elim H3; intros j L%H2; lra. }
        assert (~ contains n fine (remainder k r) x)
          by (intros Within; now apply (Within x (centre_in_cell _ _ _))).
        enough (contains n fine any_class x) by (indicators; tauto || lra).
        destruct Core as (c & _ & Within & Core); intros z Near; apply Within; intros j L.
        generalize (Near j L) (Core j L); abs_cases; lra.
      + unfold count; rewrite (total_ext _ _ (fun _ => 0)), total_const.
        * indicators; try lra; elim H2; intros z Near; now apply H1.
        * intros c I; indicators; try lra; elim None; now exists c.
  Qed.

  (** Whatever holds on the cores of the cells within a class holds off a small open set. *)
  Theorem fill_with_cores e : 0 < e -> exists k r V, 0 < r < width k / 2 /\ V < e /\
    forall P : vec -> nat -> Prop,
    (forall c x l, In c (cells n k) -> (l < m)%nat -> in_core n r c x -> in_cell n k c x ->
       (forall i, (i < m)%nat -> contains n k (region i) c <-> i = l) -> P x l) ->
    holds_off n m region V P.
  Proof.
    intros Pe; destruct (filled_eventually n any_class (e / 3)) as (k & Most); [lra |].
    specialize (Most k (le_n k)); pose proof (width_pos k) as Pw; pose proof (pos_INR n).
    assert (exists t, 0 < t <= 1 / 2 /\ INR n * t <= e / 3) as (t & Ht & Little).
    { exists (Rmin (1 / 2) (e / 3 / (1 + INR n))); set (q := e / 3 / _).
      assert (q * (1 + INR n) = e / 3) by (unfold q; field; lra); order_cases; nra. }
    set (r := width k * (1 / 2 - t / 4)); exists k, r, (volume n (remainder k r)).
    assert (Hr : 0 < r < width k / 2) by (unfold r; nra); split; [auto | split].
    - enough (volume n (remainder k r) + (filled n k any_class - e / 3) <= volume n any_class)
        by lra.
      apply volume_exceeds; destruct (eventually_fine (width k * t / 4)) as (first & Fine); [nra |].
      exists first; intros fine L%Fine; eapply Rle_trans;
        [apply Rplus_le_compat_l | apply (cores_take_their_share k r); unfold r; nra].
      set (share := _ / width k); assert (share * width k = 2 * r - 2 * width fine)
        by (unfold share; field; lra).
      assert ((1 - t) ^ n <= share ^ n) by (apply pow_incr; unfold r in *; nra).
      pose proof (Psi_le_linear n t ltac:(lra)); unfold Psi in *.
      pose proof (fraction_range (cells n k) (contains n k any_class)); unfold filled; nra.
    - intros P OnCores; exists (remainder k r); split; [apply remainder_open |].
      split; [now intros x [] | split; [auto |]]; intros x l Ll Cube Here Off.
      assert (in_some_core k r x) as (c & I & Within & Core)
        by (apply NNPP; intros ?; apply Off; split; [now exists l | auto]).
      assert (Near : in_cell n k c x) by (intros j L%Core; lra).
      apply (OnCores c); auto; intros i Li; split.
      + intros Other; apply (proj2 Classes i l x); auto.
      + intros ->; now apply (cell_in_one_class k c x).
  Qed.
End Filling.
