(** * The chance that one of K independent tries succeeds *)
From Relubias Require Export Tuples.

Definition Psi (K : nat) (c : R) := 1 - (1 - c) ^ K.

(** Bernoulli's inequality: Psi K c is at most K c. *)
Lemma Psi_le_linear K c : 0 <= c <= 1 -> Psi K c <= INR K * c.
Proof.
  unfold Psi; intros; induction K; [simpl; lra |].
  rewrite S_INR; simpl; pose proof (pos_INR K); assert (0 <= INR K * c * c) by nra; nra.
Qed.

(** Psi is concave: it lies below a line through each of its points. *)
Lemma Psi_tangent K c0 : c0 <= 1 ->
  exists s, 0 <= s /\ forall c, c <= 1 -> Psi K c <= Psi K c0 + s * (c - c0).
Proof.
  unfold Psi; intros H; induction K as [| K (s & Hs & IH)].
  { exists 0; simpl; split; intros; lra. }
  assert (0 <= (1 - c0) ^ K) by (apply pow_le; lra).
  exists ((1 - c0) ^ K + s * (1 - c0)); split; [nra |]; intros c Hc; specialize (IH c Hc); simpl.
  assert (0 <= s * (c - c0) ^ 2) by (apply Rmult_le_pos; [lra | apply pow2_ge_0]); nra.
Qed.

(** Jensen's inequality: a bound by Psi at each point passes to the mean. *)
Lemma mean_le_Psi {T} (l : list T) `{Nonempty T l} K f c q : (forall a, c a <= 1) ->
  (forall a, In a l -> f a <= Psi K (c a) + q) -> mean l f <= Psi K (mean l c) + q.
Proof.
  intros Hc Hf; destruct (Psi_tangent K (mean l c)) as (s & _ & Hs); [now apply mean_le_const |].
  eapply Rle_trans; [apply (mean_le_affine l f c s (Psi K (mean l c) - s * mean l c + q)) | lra].
  intros a I; specialize (Hf a I); specialize (Hs _ (Hc a)); lra.
Qed.

Lemma product_but_one m idle c : (idle < m)%nat ->
  product m (fun i => if i =? idle then 1 else c) = c ^ (m - 1).
Proof.
  induction m; [lia |]; intros L; cbn [product]; index_cases.
  - rewrite (product_ext _ _ (fun _ => c)), product_const by (intros; index_cases; lia || lra).
    replace (S m - 1)%nat with m by lia; ring.
  - rewrite IHm by lia; now replace (S m - 1)%nat with (S (m - 1)) by lia.
Qed.

(** Independent tries: m draws, one of which cannot hit, while each other hits at most p of the
    time. The bound is given through any rising line above Psi. *)
Lemma independent_tries {T} d (l : list T) `{Nonempty T l} m idle (hit : nat -> T -> Prop) p a b :
  (idle < m)%nat -> (forall i, (i < m)%nat -> fraction l (hit i) <= p) ->
  0 <= b -> (forall c, c <= 1 -> Psi (m - 1) c <= a + b * c) ->
  fraction (tuples d l m) (fun v => exists i, (i < m)%nat /\ i <> idle /\ hit i (v i)) <= a + b * p.
Proof.
  intros Li Each Pb Line; set (c := Rmin 1 p).
  apply Rle_trans with (Psi (m - 1) c).
  2: { specialize (Line c (Rmin_l _ _)); pose proof (Rmin_r 1 p); unfold c in *; nra. }
  rewrite (fraction_ext _ _ (fun v => ~ forall i, (i < m)%nat -> ~ (i <> idle /\ hit i (v i)))).
  2: { intros v _; split; [intros (i & L & Hit) No; exact (No i L Hit) |].
       intros Some; apply NNPP; intros No; apply Some; intros i L Hit; eauto. }
  rewrite fraction_not, (fraction_forall _ _ m (fun i a => ~ (i <> idle /\ hit i a))) by apply _.
  unfold Psi; rewrite <- (product_but_one m idle) by auto.
  apply Rplus_le_compat_l, Ropp_le_contravar, product_le; intros i L.
  rewrite fraction_not by auto; index_cases; [rewrite fraction_none; tauto || lra |].
  rewrite (fraction_ext _ _ (hit i)) by tauto.
  specialize (Each i L); pose proof (fraction_range l (hit i)); unfold c; order_cases; lra.
Qed.
