(** * Every classifier is a bias classifier, outside a band as thin as one likes

    One layer measures by how much each class falls short of leading each other one by delta. The
    next has a unit for each class, which is 1 if it falls short nowhere, and off if it trails. *)
From Relubias Require Export Staircases.

Lemma total_pairs {S T} (l : list S) (l' : list T) f :
  total (list_prod l l') f = total l (fun a => total l' (fun b => f (a, b))).
Proof. induction l; simpl; auto; now rewrite total_app, total_map, IHl. Qed.

Lemma total_zero {T} (l : list T) f : (forall a, In a l -> f a = 0) -> total l f = 0.
Proof. intros H; rewrite (total_ext _ _ _ H), total_const; ring. Qed.

Lemma total_picks m l f : (l < m)%nat ->
  total (seq 0 m) (fun i => indicator (i = l) * f i) = f l.
Proof.
  intros L%in_range; rewrite (total_take _ l), total_zero; auto using seq_NoDup; intros;
    index_cases; indicators; lra || congruence.
Qed.

Section Head.
  Variables (G : network) (m : nat) (delta : R).
  Hypothesis Positive : 0 < delta.

  Definition duels := filter (fun '(l, j) => negb (j =? l)) (list_prod (seq 0 m) (seq 0 m)).
  Definition duel u := nth u duels (O, O).
  Definition shortfall x l j := 1 - (output G x l - output G x j) / delta.

  (** The differences are folded into the last layer of G. *)
  Definition trail (v : vec) u := / delta * (v (snd (duel u)) - v (fst (duel u))).
  Definition shortfalls := match G with
    | Affine n W b => Affine n (fun u c => trail (fun i => W i c) u) (fun u => 1 + trail b u)
    | After E h W b => After E h (fun u c => trail (fun i => W i c) u) (fun u => 1 + trail b u) end.
  Definition verdicts :=
    After shortfalls (length duels) (fun l u => - indicator (fst (duel u) = l)) (fun _ => 1).
  Definition saturated := After verdicts m (fun l i => indicator (i = l)) (fun _ => 0).

  Lemma saturated_size : inputs saturated = inputs G /\ depth saturated = (depth G + 2)%nat.
  Proof. simpl; unfold shortfalls; destruct G; simpl; lia. Qed.

  Lemma shortfalls_output x u : output shortfalls x u = shortfall x (fst (duel u)) (snd (duel u)).
  Proof.
    assert (Rows : forall h W z, dot h (fun c => trail (fun i => W i c) u) z =
      / delta * (dot h (W (snd (duel u))) z + -1 * dot h (W (fst (duel u))) z)).
    { intros; rewrite <- dot_scale, <- dot_plus, <- dot_scale; apply total_ext; unfold trail;
        intros; ring. }
    unfold shortfalls, shortfall; destruct G; simpl; rewrite Rows; unfold trail; field; lra.
  Qed.

  Lemma verdicts_output x l : (l < m)%nat -> output verdicts x l =
    1 - total (seq 0 m) (fun j => if j =? l then 0 else Rmax 0 (shortfall x l j)).
  Proof.
    intros L; unfold verdicts; cbn [output]; unfold dot.
    set (term := fun p => -1 * (indicator (fst p = l) * Rmax 0 (shortfall x (fst p) (snd p)))).
    rewrite (total_ext _ _ (fun u => term (nth u duels (O, O))))
      by (intros; rewrite shortfalls_output; unfold term, duel; ring).
    rewrite total_by_index; unfold term, duels; rewrite total_scale, total_filter, total_pairs.
    rewrite (total_ext _ _ (fun i => indicator (i = l) *
      total (seq 0 m) (fun j => if j =? i then 0 else Rmax 0 (shortfall x i j)))).
    - rewrite total_picks by auto; ring.
    - intros; rewrite <- total_scale; apply total_ext; intros; index_cases; simpl; ring.
  Qed.

  Lemma saturated_parts x i : (i < m)%nat ->
    output saturated x i = Rmax 0 (output verdicts x i) /\
    B_at saturated x i = step (output verdicts x i) * B_at verdicts x i /\
    forall c, W_at saturated x i c = step (output verdicts x i) * W_at verdicts x i c.
  Proof.
    intros L; unfold saturated; generalize verdicts; repeat split; intros; simpl; unfold dot;
      rewrite total_picks by auto; ring.
  Qed.

  (** Every unit that feeds the leader's is off, so none of G's own parts gets through. *)
  Lemma leader_is_constant x l :
    (forall j, (j < m)%nat -> j <> l -> delta <= output G x l - output G x j) ->
    output verdicts x l = 1 /\ B_at verdicts x l = 1 /\ forall c, W_at verdicts x l c = 0.
  Proof.
    intros Leads.
    assert (Off : forall f, dot (length duels) (fun u => - indicator (fst (duel u) = l))
      (fun u => step (output shortfalls x u) * f u) = 0).
    { intros f; apply total_zero; intros u L%in_range; rewrite shortfalls_output.
      apply (nth_In _ (O, O)) in L; fold (duel u) in L; destruct (duel u) as (i, j); simpl.
      apply filter_In in L as [[_ L%in_range]%in_prod_iff Other%Bool.negb_true_iff%Nat.eqb_neq].
      unfold step, shortfall; indicators; try ring; subst i; specialize (Leads j L Other).
      assert ((output G x l - output G x j) / delta * delta = output G x l - output G x j)
        by (field; lra); nra. }
    unfold verdicts; cbn [output B_at W_at].
    rewrite (dot_ext _ _ _ _ (fun u _ => relu_is_gated _)).
    repeat split; intros; rewrite Off; ring.
  Qed.

  Lemma trailer_is_off x i l : (i < m)%nat -> (l < m)%nat -> l <> i ->
    output G x i <= output G x l -> output verdicts x i <= 0.
  Proof.
    intros Li Ll%in_range Other Trails; rewrite verdicts_output by auto; apply Rle_minus.
    eapply Rle_trans; [| apply (term_le_total _ _ l); auto]; cbv beta.
    - index_cases; [easy |]; eapply Rle_trans; [| apply Rmax_r]; unfold shortfall.
      pose proof (quotient_le (output G x i - output G x l) delta 0); lra.
    - intros; index_cases; [lra | apply Rmax_l].
  Qed.

  Lemma outside_the_band x l : (l < m)%nat ->
    (forall j, (j < m)%nat -> j <> l -> delta <= output G x l - output G x j) ->
    forall i, (i < m)%nat -> output saturated x i = indicator (i = l) /\
      B_at saturated x i = indicator (i = l) /\ forall c, W_at saturated x i c = 0.
  Proof.
    intros Ll Leads i Li; destruct (saturated_parts x i Li) as (-> & -> & Row).
    setoid_rewrite Row; rewrite relu_is_gated; unfold step.
    destruct (indicator_cases (i = l)) as [[-> ->] | [Other ->]].
    - destruct (leader_is_constant x l Leads) as (-> & -> & Flat).
      repeat split; intros; rewrite ?Flat; indicators; lra.
    - assert (output verdicts x i <= 0)
        by (specialize (Leads i Li Other); apply (trailer_is_off x i l); auto; lra).
      repeat split; intros; indicators; lra.
  Qed.
End Head.

Theorem saturated_head : forall (G : network) (m : nat) (delta lead : R),
  0 < delta -> (0 < m)%nat -> INR m >= 2 -> lead >= delta ->
  exists (F : network) (added : nat) (misfit F_off B_off W_off : R),
  inputs F = inputs G /\
  depth F = (depth G + added)%nat /\
  (forall x l, (l < m)%nat ->
    Rabs (output F x l
    - Rmax 0 (1 - total (seq 0 m)
    (fun j =>
    if j =? l then 0 else Rmax 0 (1 - (output G x l - output G x j) / delta)))) <= misfit) /\
  (forall x l, (l < m)%nat ->
    (forall j, (j < m)%nat -> j <> l -> output G x l - output G x j >= lead) ->
    wins m (B_at F x) l /\ forall i, (i < m)%nat ->
    Rabs (output F x i - indicator (i = l)) <= F_off /\ Rabs (B_at F x i
    - indicator (i = l)) <= B_off /\ forall j, Rabs (W_at F x i j) <= W_off) /\
  B_off = 0 /\
  F_off = 0 /\
  W_off = 0 /\
  misfit = 0 /\
  INR added = 2.
Proof.
  intros G m delta lead Positive _ _ Enough; exists (saturated G m delta), 2%nat, 0, 0, 0, 0.
  destruct (saturated_size G m delta) as [Inputs Depth].
  split; [exact Inputs |]; split; [exact Depth |]; split; [| split; [| simpl; lra]].
  - intros x l L; destruct (saturated_parts G m delta x l L) as (-> & _).
    rewrite verdicts_output by auto; unfold shortfall; rewrite Rminus_diag_eq, Rabs_R0; auto; lra.
  - intros x l L Leads; unshelve epose proof (outside_the_band G m delta Positive x l L _) as Parts.
    { intros j Lj Other; specialize (Leads j Lj Other); lra. }
    split; intros i Li; destruct (Parts i Li) as (Output & -> & Row).
    + destruct (Parts l L) as (_ & -> & _); indicators; lra || tauto.
    + repeat split; intros; rewrite ?Output, ?Row; abs_cases; lra.
Qed.

(** ** The band cannot be removed

    A unit that is not on a kink at the origin keeps its state nearby. One that is has no bias part
    there, so its state does not matter. *)

Lemma bias_near_origin F i :
  around (inputs F) (fun _ => 0) (fun x => B_at F x i = output F (fun _ => 0) i).
Proof.
  revert i; induction F as [n W b | E IH h W b]; intros i; simpl.
  { exists 1; split; [lra |]; intros; unfold dot; rewrite total_zero; intros; ring. }
  eapply around_weaken; [apply (around_all _ _ (seq 0 h)
    (fun u x => step (output E x u) * B_at E x u = Rmax 0 (output E (fun _ => 0) u))) |].
  - intros u _; rewrite relu_is_gated.
    destruct (Req_dec (output E (fun _ => 0) u) 0) as [Kink | Off].
    + apply (around_weaken _ _ _ _ (IH u)); intros x ->; rewrite Kink; ring.
    + apply (around_both _ _ _ _ _ (IH u) (output_continuous E _ u _ (Rabs_pos_lt _ Off))).
      intros x ->; unfold step; indicators; abs_cases; lra.
  - intros x Same; f_equal; apply dot_ext; intros u L; now apply Same, in_range.
Qed.

Theorem band_is_needed : forall (F : network) (m n : nat),
  inputs F = n -> (0 < m)%nat -> (0 < n)%nat -> INR m >= 2 ->
  exists (reach drift : R),
  (forall x i, (forall j, (j < n)%nat -> Rabs (x j) < reach) -> (i < m)%nat ->
    Rabs (B_at F x i - output F (fun _ => 0) i) <= drift) /\
  ~ (forall x l, in_unit_cube n x -> (l < 2)%nat -> wins 2 x l -> wins m (B_at F x) l) /\
  drift = 0 /\
  reach > 0.
Proof.
  intros F m n <- _ _ Two%INR_ge_2.
  destruct (around_all _ _ (seq 0 m) _ (fun i _ => bias_near_origin F i)) as (r & Pr & Near).
  assert (Same : forall x i, (forall j, (j < inputs F)%nat -> Rabs (x j) < r) -> (i < m)%nat ->
    B_at F x i = output F (fun _ => 0) i).
  { intros x i Small L%in_range; apply Near; auto; intros; rewrite Rminus_0_r; auto. }
  exists r, 0; repeat split; auto; [intros; rewrite Same by auto; abs_cases; lra |].
  intros Splits; assert (exists t, 0 < t < r /\ t <= 1) as (t & Ht)
    by (exists (Rmin 1 (r / 2)); order_cases; lra).
  assert (Wins : forall l, (l < 2)%nat -> wins m (output F (fun _ => 0)) l).
  { intros l L i Li Other; rewrite <- !(Same (set (fun _ => 0) l t));
      try lia; try (intros; unfold set; index_cases; abs_cases; lra).
    apply Splits; auto; intros j; intros; unfold set; index_cases; lra || lia. }
  generalize (Wins 0%nat ltac:(lia) 1%nat ltac:(lia) ltac:(lia))
    (Wins 1%nat ltac:(lia) 0%nat ltac:(lia) ltac:(lia)); lra.
Qed.
