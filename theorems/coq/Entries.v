(** * Sums and products over the entries of a matrix *)
From Relubias Require Export Probability LeakSpec.

Definition each_entry m n (P : nat -> nat -> Prop) := forall i j,
  (i < m)%nat -> (j < n)%nat -> P i j.
Definition entry_product m n (f : mat) := product m (fun i => product n (f i)).

Lemma choose_below {T} (t : T) n (P : nat -> T -> Prop) :
  (forall i, (i < n)%nat -> exists a, P i a) -> exists f, forall i, (i < n)%nat -> P i (f i).
Proof.
  induction n; intros H; [exists (fun _ => t); lia |].
  destruct IHn as (f & Hf); [auto |]; destruct (H n) as (a & Ha); [auto |].
  exists (set f n a); intros i L; unfold set; index_cases; [now subst | apply Hf; lia].
Qed.

Lemma choose_entries {T} (t : T) m n (P : nat -> nat -> T -> Prop) :
  each_entry m n (fun i j => exists a, P i j a) -> exists f,
    each_entry m n (fun i j => P i j (f i j)).
Proof.
  intros H; destruct (choose_below (fun _ : nat => t) m
    (fun i row => forall j, (j < n)%nat -> P i j (row j))) as (f & Hf).
  - intros i L; apply (choose_below t n (P i)); auto.
  - exists f; intros i j ? ?; now apply Hf.
Qed.

Lemma entry_sum_affine m n f a b :
  entry_sum m n (fun i j => a * f i j + b) = a * entry_sum m n f + INR m * INR n * b.
Proof.
  unfold entry_sum; rewrite (total_ext _ _ (fun i => a * total (seq 0 n) (f i) + INR n * b));
    intros; rewrite total_plus, total_scale, total_const, seq_length; ring.
Qed.

Lemma entry_product_le m n f f' : each_entry m n (fun i j => 0 <= f i j <= f' i j) ->
  0 <= entry_product m n f <= entry_product m n f'.
Proof. intros H; apply product_le; intros i ?; apply product_le; auto. Qed.

Lemma mean_entry_product m n k (f : nat -> nat -> R -> R) :
  mean (cubes m n k) (fun c => entry_product m n (fun i j => f i j (c i j))) =
  entry_product m n (fun i j => mean (grid k) (f i j)).
Proof.
  unfold cubes, entry_product.
  rewrite (mean_product _ _ m (fun i row => product n (fun j => f i j (row j)))).
  apply product_ext; intros i _; apply (mean_product _ _ n (f i)).
Qed.

(** Weierstrass's inequality. *)
Lemma product_near_one n f e : (forall j, (j < n)%nat -> 0 <= f j <= 1 /\ 1 - f j <= e j) ->
  0 <= product n f <= 1 /\ 1 - product n f <= total (seq 0 n) e.
Proof.
  induction n; intros H; [simpl; lra |]; rewrite seq_S, total_app; simpl.
  lapply IHn; [| auto]; specialize (H n (le_n _)); intros; repeat split; nra.
Qed.

Lemma entry_product_near_one m n f e :
  each_entry m n (fun i j => 0 <= f i j <= 1 /\ 1 - f i j <= e i j) ->
  0 <= entry_product m n f <= 1 /\ 1 - entry_product m n f <= entry_sum m n e.
Proof. intros H; apply product_near_one; intros i ?; apply product_near_one; auto. Qed.

Lemma product_close n f f' e : 0 <= e ->
  (forall j, (j < n)%nat -> 0 <= f j <= 1 /\ 0 <= f' j <= 1 /\ f j - f' j <= e) ->
  0 <= product n f <= 1 /\ 0 <= product n f' <= 1 /\ product n f - product n f' <= INR n * e.
Proof.
  intros P; induction n; intros H; [simpl; lra |]; rewrite S_INR; cbn [product].
  lapply IHn; [| auto]; specialize (H n (le_n _)); pose proof (Rmult_le_pos _ _ (pos_INR n) P).
  intros; repeat split; nra.
Qed.

Lemma entry_product_range m n f :
  each_entry m n (fun i j => 0 <= f i j <= 1) -> 0 <= entry_product m n f <= 1.
Proof.
  intros H; apply (entry_product_near_one m n f (fun _ _ => 1)); intros i j Li Lj.
  specialize (H i j Li Lj); lra.
Qed.

Lemma product_zero n f j : (j < n)%nat -> f j = 0 -> product n f = 0.
Proof. induction 1; simpl; intros Z; [rewrite Z | rewrite IHle by auto]; ring. Qed.

Lemma product_exp n f : product n (fun j => exp (f j)) = exp (total (seq 0 n) f).
Proof.
  induction n; [symmetry; apply exp_0 |]; rewrite seq_S, total_app, exp_plus; simpl.
  rewrite IHn, Rplus_0_r; ring.
Qed.

Lemma entry_product_exp m n f : entry_product m n (fun i j => exp (f i j)) = exp (entry_sum m n f).
Proof. unfold entry_sum; rewrite <- product_exp; apply product_ext; intros; apply product_exp. Qed.
