(** * Theorem 2.1 as the paper proves it: through Lemmas 2.2, 2.4 and 2.5, with one hidden layer

    The staircases of Lemma 2.1 have no zero bias, so Lemma 2.4 needs no shift. *)
From Relubias Require Export Lemma_2_1.

Lemma step_classifier n m region e : are_classes n m region -> 0 < e -> exists G V,
  holds_off n m region V (fun x l => wins m (step_output n G x) l) /\
  (forall u, (u < units G)%nat -> biases G u <> 0) /\ V < e.
Proof.
  intros Classes Pe.
  destruct (signs_of_classes n m region m (fun i => i) e) as (G & V & Small & Nonzero & Holds);
    auto.
  exists G, V; repeat split; auto; apply Holds; intros x l Ll Close i Li D.
  generalize (Close l Ll) (Close i Li) (Rmin_l 1 e); index_cases; try congruence; abs_cases; lra.
Qed.

Theorem lemma_2_2 : forall (region : nat -> vec -> Prop) (m n : nat) (epsilon : R),
  are_classes n m region -> 0 < epsilon -> (0 < m)%nat -> (0 < n)%nat ->
  exists (G : step_network) (V_D : R),
  holds_off n m region V_D (fun x l => wins m (step_output n G x) l) /\
  V_D < epsilon.
Proof.
  intros region m n e Classes Pe _ _.
  destruct (step_classifier n m region e) as (G & V & ? & _ & ?); eauto.
Qed.

Theorem lemma_2_4 : forall (region : nat -> vec -> Prop) (m n : nat) (epsilon : R),
  are_classes n m region -> 0 < epsilon -> (0 < m)%nat -> (0 < n)%nat ->
  exists (G : step_network) (V_D b_min : R),
  holds_off n m region V_D (fun x l => wins m (step_output n G x) l) /\
  (forall u, (u < units G)%nat -> b_min <= Rabs (biases G u)) /\
  b_min > 0 /\
  V_D < epsilon.
Proof.
  intros region m n e Classes Pe _ _.
  destruct (step_classifier n m region e) as (G & V & Right & Nonzero & Small); auto.
  enough (exists least, least > 0 /\ forall u, (u < units G)%nat -> least <= Rabs (biases G u))
    as (least & ? & ?) by now exists G, V, least.
  induction (units G) as [| h IH]; [exists 1; split; [lra | lia] |].
  destruct IH as (least & P & Below); auto; pose proof (Rabs_pos_lt _ (Nonzero h (le_n _))).
  exists (Rmin least (Rabs (biases G h))); split; [order_cases; lra |]; intros u L.
  destruct (Nat.eq_dec u h) as [-> |]; [apply Rmin_r |].
  eapply Rle_trans; [apply Rmin_l | apply Below; lia].
Qed.

Lemma bias_part_of_steps n G c x i : (forall u, (u < units G)%nat -> biases G u <> 0) ->
  B_at (After (Affine n (weights G) (biases G)) (units G)
    (fun l u => outer G l u / biases G u) c) x i =
  step_output n G x i + c i.
Proof. intros Nonzero; simpl; f_equal; apply total_ext; intros u L%in_range; field; auto. Qed.

Theorem lemma_2_5 : forall (G : step_network) (c x : vec) (i : nat) (n : nat),
  let G_x := step_output n G x i + c i in
  let B_x := B_at (After (Affine n (weights G) (biases G)) (units G)
    (fun l u => outer G l u / biases G u) c) x i in
  (forall u, (u < units G)%nat -> biases G u <> 0) -> (0 < n)%nat ->
  B_x = G_x.
Proof. intros G c x i n G_x B_x Nonzero _; now apply bias_part_of_steps. Qed.

Theorem theorem_2_1 : forall (region : nat -> vec -> Prop) (m n : nat) (epsilon : R),
  are_classes n m region -> 0 < epsilon -> (0 < m)%nat -> (0 < n)%nat ->
  exists (F : network) (V_D : R),
  inputs F = n /\
  holds_off n m region V_D (fun x l => wins m (B_at F x) l) /\
  V_D < epsilon.
Proof.
  intros region m n e Classes Pe _ _.
  destruct (step_classifier n m region e)
    as (G & V & (D & Open & Part & Size & Right) & Nonzero & Small);
    auto.
  exists (After (Affine n (weights G) (biases G)) (units G) (fun l u => outer G l u / biases G u)
    (fun _ => 0)), V; repeat split; auto.
  exists D; repeat split; auto; intros x l Ll Cube Here Off i Li Other.
  rewrite !bias_part_of_steps by auto; now apply Rplus_lt_compat_r, Right.
Qed.
