(** * Upper and lower probability: monotonicity and the union bound *)
From Coquelicot Require Import Rbar Lub Lim_seq.
From Relubias Require Export Grid.

Definition in_unit_range (f : mat -> R) := forall W, 0 <= f W <= 1.

Section Probability.
  Variables (m n : nat) (Q : law).
  Implicit Types (A B E : mat -> Prop) (f : mat -> R).

  (** W is a value that the mask can take. *)
  Definition possible (W : mat) :=
    forall i j, (i < m)%nat -> (j < n)%nat -> exists u, 0 < u < 1 /\ W i j = Q i u.
  Definition meets k A c := exists u, in_cube m n k c u /\ A (draw Q u).
  Definition upper_sum f k := mean (cubes m n k) (sup_on_cube m n k Q f).
  Definition covered A k := fraction (cubes m n k) (meets k A).

  Lemma centre_in_cube k c : in_cube m n k c c.
  Proof. intros i j _ _; pose proof (width_pos k); abs_cases; lra. Qed.

  Lemma cube_possible k c u : In c (cubes m n k) -> in_cube m n k c u -> possible (draw Q u).
  Proof.
    intros I H i j Li Lj; exists (u i j); split; auto; specialize (H i j Li Lj).
    pose proof (cell_inside _ _ (cube_entry _ _ _ _ _ _ I Li Lj)); abs_cases; lra.
  Qed.

  (** ** The definitions mean what they say, since every supremum in them is finite *)

  Lemma sup_on_cube_spec k f c : in_unit_range f ->
    (forall u, in_cube m n k c u -> f (draw Q u) <= sup_on_cube m n k Q f c) /\
    (forall p, (forall u, in_cube m n k c u -> f (draw Q u) <= p) -> sup_on_cube m n k Q f c <= p).
  Proof.
    intros Range; unfold sup_on_cube; set (values := fun t : R => _).
    destruct (Lub_Rbar_correct values) as [Above Least].
    assert (A : forall u, in_cube m n k c u -> Rbar_le (f (draw Q u)) (Lub_Rbar values))
      by (intros u I; apply Above; now exists u).
    assert (B : forall p : R, (forall u, in_cube m n k c u -> f (draw Q u) <= p) ->
      Rbar_le (Lub_Rbar values) p) by (intros p H; apply Least; intros t (u & I & ->); now apply H).
    destruct (Lub_Rbar values); [now split | | now elim (A c (centre_in_cube k c))].
    elim (B 1); intros; apply Range.
  Qed.

  Lemma sup_on_cube_range k f c : in_unit_range f -> 0 <= sup_on_cube m n k Q f c <= 1.
  Proof.
    intros Range; destruct (sup_on_cube_spec k f c Range) as [Above Least].
    split; [eapply Rle_trans; [| apply Above, centre_in_cube] | apply Least; intros]; apply Range.
  Qed.

  Lemma upper_sum_range f k : in_unit_range f -> 0 <= upper_sum f k <= 1.
  Proof.
    split; [apply mean_ge_const | apply mean_le_const]; try apply _;
      intros; now apply sup_on_cube_range.
  Qed.

  Lemma upper_mean_is_limsup f : in_unit_range f ->
    is_LimSup_seq (upper_sum f) (upper_mean m n Q f).
  Proof.
    intros Range; unfold upper_mean; fold (upper_sum f).
    destruct (ex_LimSup_seq (upper_sum f)) as [l H]; rewrite (is_LimSup_seq_unique _ _ H).
    pose proof (fun k => upper_sum_range f k Range) as B; destruct l; auto; exfalso.
    - destruct (H 1 O) as (k & _ & ?); specialize (B k); lra.
    - destruct (H 0) as (k & Hk); specialize (Hk k (le_n k)); specialize (B k); lra.
  Qed.

  (** A bound on all fine grids bounds the upper mean. *)
  Lemma upper_mean_le f p : in_unit_range f ->
    (forall e, 0 < e -> eventually (fun k => upper_sum f k <= p + e)) -> upper_mean m n Q f <= p.
  Proof.
    intros Range H; apply Rnot_lt_le; intros L.
    assert (P : 0 < (upper_mean m n Q f - p) / 2) by lra; destruct (H _ P) as (first & Fine).
    destruct (proj1 (upper_mean_is_limsup f Range (mkposreal _ P)) first) as (k & Lk & Large).
    specialize (Fine k Lk); simpl in Large; lra.
  Qed.

  Lemma indicator_in_unit_range A : in_unit_range (fun W => indicator (A W)).
  Proof. intros W; apply indicator_range. Qed.

  (** The upper sum of an event counts the cubes that meet it. *)
  Lemma upper_sum_event A k : upper_sum (fun W => indicator (A W)) k = covered A k.
  Proof.
    apply mean_ext; intros c _; pose proof (indicator_in_unit_range A) as Range.
    destruct (sup_on_cube_spec k _ c Range) as [Above Least].
    pose proof (sup_on_cube_range k _ c Range) as Bounds.
    destruct (indicator_cases (meets k A c)) as [[(u & I & Au) ->] | [Miss ->]];
      apply Rle_antisym; try lra.
    - eapply Rle_trans; [| apply (Above u I)]; indicators; tauto || lra.
    - apply Least; intros u I; indicators; [elim Miss; now exists u | lra].
  Qed.

  Lemma covered_eventually A e : 0 < e -> eventually (fun k => covered A k <= upper m n Q A + e).
  Proof.
    intros P; pose proof (upper_mean_is_limsup _ (indicator_in_unit_range A)) as Limit.
    destruct (proj2 (Limit (mkposreal e P))) as (first & H).
    exists first; intros k L; rewrite <- upper_sum_event; left; exact (H k L).
  Qed.

  (** ** A linear inequality that holds on every grid holds in the limit *)

  Lemma covered_total_eventually {T} (l : list T) (A : T -> mat -> Prop) e : 0 < e ->
    eventually (fun k =>
      total l (fun a => covered (A a) k) <= total l (fun a => upper m n Q (A a)) + e).
  Proof.
    revert e; induction l as [| a l IH]; intros e P; [exists O; simpl; intros; lra |].
    eapply eventually_both; [apply (covered_eventually (A a) (e / 2)) | apply (IH (e / 2)) |];
      simpl; intros; lra.
  Qed.

  Lemma upper_linear {T} (l : list T) (A : T -> mat -> Prop) E p :
    (forall k c, In c (cubes m n k) ->
       indicator (meets k E c) <= p + total l (fun a => indicator (meets k (A a) c))) ->
    upper m n Q E <= p + total l (fun a => upper m n Q (A a)).
  Proof.
    intros H; apply upper_mean_le; [apply indicator_in_unit_range |]; intros e P.
    destruct (covered_total_eventually l A e P) as (first & Fine); exists first; intros k L.
    specialize (Fine k L); pose proof (mean_le _ _ _ (H k)) as Sum; cbv beta in Sum.
    rewrite mean_plus, mean_const, mean_total in Sum by apply _.
    rewrite upper_sum_event; unfold covered, fraction in *; lra.
  Qed.

  (** The union bound. *)
  Lemma upper_exists {T} (l : list T) (A : T -> mat -> Prop) E :
    (forall W, possible W -> E W -> exists a, In a l /\ A a W) ->
    upper m n Q E <= total l (fun a => upper m n Q (A a)).
  Proof.
    intros H; rewrite <- Rplus_0_l; apply upper_linear; intros k c I; rewrite Rplus_0_l.
    assert (P : forall a, 0 <= indicator (meets k (A a) c)) by (intros; apply indicator_range).
    destruct (indicator_cases (meets k E c)) as [[(u & Iu & Eu) ->] | [_ ->]];
      [| now apply total_nonneg].
    destruct (H _ (cube_possible k c u I Iu) Eu) as (a & Ia & Au).
    eapply Rle_trans; [| exact (term_le_total _ _ a P Ia)]; cbv beta.
    indicators; [lra | elim H0; now exists u].
  Qed.

  Lemma upper_union A B E p q : (forall W, possible W -> E W -> A W \/ B W) ->
    upper m n Q A <= p -> upper m n Q B <= q -> upper m n Q E <= p + q.
  Proof.
    intros H HA HB; eapply Rle_trans; [apply (upper_exists [A; B] (fun A => A)) | simpl; lra].
    intros W P EW; destruct (H W P EW); [exists A | exists B]; simpl; auto.
  Qed.

  Lemma upper_within B A p : (forall W, possible W -> A W -> B W) ->
    upper m n Q B <= p -> upper m n Q A <= p.
  Proof.
    intros H HB; eapply Rle_trans; [apply (upper_exists [B] (fun A => A)) | simpl; lra].
    intros W P AW; exists B; simpl; auto.
  Qed.

  Lemma upper_none A : (forall W, possible W -> ~ A W) -> upper m n Q A <= 0.
  Proof. intros H; apply (upper_exists [] (fun A => A)); intros W P AW; now elim (H W). Qed.

  Lemma upper_le_one A : upper m n Q A <= 1.
  Proof.
    rewrite <- Rplus_0_r; apply (upper_linear [] (fun A => A)); intros; simpl; indicators; lra.
  Qed.

  (** Each cube meets an event or its complement. *)
  Lemma lower_le_upper A : lower m n Q A <= upper m n Q A.
  Proof.
    unfold lower; apply le_by_epsilon; intros e P.
    destruct (covered_total_eventually [A; fun W => ~ A W] (fun A => A) e P) as (k & H).
    specialize (H k (le_n k)); simpl in H.
    enough (1 <= covered A k + covered (fun W => ~ A W) k) by lra.
    unfold covered, fraction; rewrite <- mean_plus; apply mean_ge_const; [apply _ |]; intros c _.
    pose proof (centre_in_cube k c); indicators; try lra.
    destruct (classic (A (draw Q c))); [elim H1 | elim H2]; now exists c.
  Qed.

  (** Bounds on an event and on its complement that add up to 1 give its probability. *)
  Lemma probability_from_bounds A p :
    upper m n Q A <= p -> upper m n Q (fun W => ~ A W) <= 1 - p -> has_probability m n Q A p.
  Proof. pose proof (lower_le_upper A); unfold has_probability, lower in *; lra. Qed.

  (** So a theorem about every p with [is_probability] is never empty. *)
  Lemma upper_is_probability A : is_probability m n Q A (upper m n Q A).
  Proof. split; [apply lower_le_upper | lra]. Qed.

  Lemma upper_is_mean f : in_unit_range f -> is_mean m n Q f (upper_mean m n Q f).
  Proof.
    intros Range; split; [| lra]; apply le_by_epsilon; intros e P; set (f' := fun W => 1 - f W).
    assert (Range' : in_unit_range f') by (intros W; specialize (Range W); unfold f'; lra).
    assert (Half : 0 < e / 2) by lra.
    destruct (proj2 (upper_mean_is_limsup f Range (mkposreal _ Half))) as (a & Ha).
    destruct (proj2 (upper_mean_is_limsup f' Range' (mkposreal _ Half))) as (b & Hb).
    specialize (Ha (a + b)%nat ltac:(lia)); specialize (Hb (a + b)%nat ltac:(lia)); simpl in Ha, Hb.
    enough (1 <= upper_sum f (a + b) + upper_sum f' (a + b)) by lra.
    unfold upper_sum; rewrite <- mean_plus; apply mean_ge_const; [apply _ |]; intros c _.
    pose proof (proj1 (sup_on_cube_spec (a + b) f c Range) c (centre_in_cube _ c)).
    pose proof (proj1 (sup_on_cube_spec (a + b) f' c Range') c (centre_in_cube _ c)) as Other.
    unfold f' at 1 in Other; lra.
  Qed.
End Probability.
