(** * A stronger Theorem 2.1: with two hidden layers, F is constant near the points it classifies

    The first layer measures how far each coordinate is outside a core. The second has one unit for
    each cell, which is 1 on the core and off outside the cell. *)
From Relubias Require Export Filling Staircases.

Section Boxes.
  Variables (n k : nat) (r : R) (value : vec -> vec).
  Hypothesis Margin : r < width k / 2.

  (** A face is a centre, a coordinate and a side. *)
  Definition faces := list_prod (cells n k) (list_prod (seq 0 n) [-1; 1]).
  Definition face u := nth u faces (fun _ => 0, (O, 0)).
  Definition centre u := nth u (cells n k) (fun _ => 0).

  Definition first_layer := Affine n
    (fun u => let '(_, (j, t)) := face u in set (fun _ => 0) j t)
    (fun u => let '(c, (j, t)) := face u in - t * c j - r).
  Definition second_layer := After first_layer (length faces)
    (fun v u => - / (width k / 2 - r) * indicator (fst (face u) = centre v)) (fun _ => 1).
  Definition boxes :=
    After second_layer (length (cells n k)) (fun i v => value (centre v) i) (fun _ => 0).

  Lemma past_face u z : (u < length faces)%nat -> exists c j t, face u = (c, (j, t)) /\
    (j < n)%nat /\ (t = -1 \/ t = 1) /\ output first_layer z u = t * (z j - c j) - r.
  Proof.
    intros L; assert (I : In (face u) faces) by now apply nth_In.
    simpl; destruct (face u) as (c, (j, t));
      apply in_prod_iff in I as [_ [Lj%in_range Side]%in_prod_iff].
    exists c, j, t; repeat split; auto; [simpl in Side; lra |].
    replace (dot n _ z) with (dot n z (set (fun _ => 0) j t)) by (apply total_ext; intros; ring).
    rewrite dot_set by auto; replace (dot n z _) with (dot n (fun _ => 0) z)
      by (apply total_ext; intros; ring).
    rewrite dot_zero; ring.
  Qed.

  Lemma on_core v z : in_core n r (centre v) z -> output second_layer z v = 1 /\
    B_at second_layer z v = 1.
  Proof.
    intros Core; unfold second_layer; cbn [output B_at]; unfold dot.
    split; (rewrite (total_ext _ _ (fun _ => 0)), total_const; [ring |]); intros u L%in_range;
      destruct (past_face u z L) as (c & j & t & -> & Lj%Core & Side & ->); unfold step; simpl fst;
      destruct (indicator_cases (c = centre v)) as [[-> ->] | [_ ->]]; try ring;
      assert (t * (z j - centre v j) - r <= 0) by (destruct Side; subst t; abs_cases; lra).
    - rewrite Rmax_left; lra.
    - indicators; lra.
  Qed.

  Lemma off_cell v z : (v < length (cells n k))%nat -> ~ in_cell n k (centre v) z ->
    output second_layer z v <= 0.
  Proof.
    intros Lv (j & [Lj Far]%imply_to_and)%not_all_ex_not.
    assert (exists t, In t [-1; 1] /\ width k / 2 <= t * (z j - centre v j)) as (t & Side & Past)
      by (abs_cases; [exists (-1) | exists 1]; simpl; lra).
    destruct (In_nth faces (centre v, (j, t)) (fun _ => 0, (O, 0))) as (u & Lu & Face).
    { apply in_prod; [now apply nth_In | apply in_prod; auto; now apply in_range]. }
    set (term := fun u => indicator (fst (face u) = centre v) * Rmax 0 (output first_layer z u)).
    assert (Large : width k / 2 - r <= total (seq 0 (length faces)) term).
    { eapply Rle_trans; [| apply (term_le_total _ _ u); [| now apply in_range]].
      - unfold term; destruct (past_face u z Lu) as (c & j' & t' & Same & _ & _ & ->).
        fold (face u) in Face; rewrite Face in *; injection Same as <- <- <-; simpl fst.
        indicators; [order_cases; lra | tauto].
      - intros; apply Rmult_le_pos; [apply indicator_range | apply Rmax_l]. }
    unfold second_layer; cbn [output]; unfold dot.
    rewrite (total_ext _ _ (fun u => - / (width k / 2 - r) * term u)), total_scale
      by (intros; unfold term; ring).
    generalize (Rinv_l (width k / 2 - r) ltac:(lra))
      (Rinv_0_lt_compat (width k / 2 - r) ltac:(lra)); nra.
  Qed.

  Lemma boxes_on_core c z i : In c (cells n k) -> in_core n r c z ->
    output boxes z i = value c i /\ B_at boxes z i = value c i.
  Proof.
    intros I Core; assert (Near : in_cell n k c z) by (intros j L%Core; lra).
    rewrite <- (own_cell n k c z (fun c => value c i)), <- (total_by_index _ (fun _ => 0)) by auto.
    unfold boxes; cbn [output B_at]; rewrite !Rplus_0_r.
    split; apply total_ext; intros v L%in_range; fold (centre v); f_equal;
      (destruct (indicator_cases (in_cell n k (centre v) z)) as [[Own ->] | [Off%off_cell ->]];
        auto;
       [rewrite (same_cell n k c (centre v) z) in Core by (auto; now apply nth_In);
        destruct (on_core v z Core) as [-> Bias]; rewrite ?Bias |]);
      unfold step; indicators; order_cases; lra.
  Qed.
End Boxes.

Theorem theorem_2_1_boxes : forall (region : nat -> vec -> Prop) (m n : nat) (epsilon : R),
  are_classes n m region -> 0 < epsilon -> (0 < m)%nat -> (0 < n)%nat ->
  exists (F : network) (layers : nat) (V_D : R),
  inputs F = n /\
  layers = depth F /\
  holds_off n m region V_D (fun x l =>
    around n x (fun z => is_unit_vector m (output F z) l /\ is_unit_vector m (B_at F z) l)) /\
  V_D < epsilon /\
  INR layers = 2.
Proof.
  intros region m n e Classes Pe _ _.
  destruct (fill_with_cores n m region Classes e Pe) as (k & r & V & Hr & Small & Fill).
  set (wider := (r + width k / 2) / 2);
    set (value := fun c i => indicator (contains n k (region i) c)).
  exists (boxes n k wider value), 2%nat, V; repeat split; auto.
  apply Fill; intros c x l I Ll Core _ Only; exists (wider - r); split; [unfold wider; lra |].
  intros z Near; assert (Wide : in_core n wider c z)
    by (intros j L; generalize (Core j L) (Near j L); abs_cases; lra).
  split; intros i Li%Only;
    destruct (boxes_on_core n k wider value ltac:(unfold wider; lra) c z i I Wide) as [Output Bias];
    rewrite ?Output, ?Bias; unfold value; indicators; index_cases; tauto.
Qed.
