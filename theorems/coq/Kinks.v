(** * At a kink, the linear part and the bias part jump by opposite amounts

    Their sum is the output, which is continuous. *)
From Relubias Require Export Networks.

Lemma limits_add_up F x v i linear bias :
  approaches x v (fun z => dot (inputs F) (W_at F z i) z) linear ->
  approaches x v (fun z => B_at F z i) bias -> linear + bias = output F x i.
Proof.
  intros Linear Bias; apply NNPP; intros Differ.
  assert (P : 0 < Rabs (linear + bias - output F x i) / 3) by (abs_cases; lra).
  destruct (Linear _ P) as (a & Pa & A), (Bias _ P) as (b & Pb & B).
  destruct (around_on_ray _ x v _ (output_continuous F x i _ P)) as (c & Pc & C).
  assert (exists t, 0 < t < a /\ t < b /\ t < c) as (t & Ht)
    by (exists (Rmin a (Rmin b c) / 2); order_cases; lra).
  specialize (A t ltac:(lra)); specialize (B t ltac:(lra)).
  specialize (C t ltac:(rewrite Rabs_right; lra)); rewrite (decomposition F (move x t v)) in C.
  clear - A B C; abs_cases; lra.
Qed.

Theorem correlation_attack_repaired :
  forall (F : network) (x v w : vec) (i : nat) (B_1 B_2 W_1 W_2 : R),
  approaches x v (fun z => dot (inputs F) (W_at F z i) z) W_1 ->
  approaches x v (fun z => B_at F z i) B_1 ->
  approaches x w (fun z => dot (inputs F) (W_at F z i) z) W_2 ->
  approaches x w (fun z => B_at F z i) B_2 ->
  B_2 - B_1 = W_1 - W_2 /\
  (B_1 <= B_2 <-> W_1 >= W_2).
Proof.
  intros F x v w i B_1 B_2 W_1 W_2 L1 C1 L2 C2.
  generalize (limits_add_up _ _ _ _ _ _ L1 C1) (limits_add_up _ _ _ _ _ _ L2 C2); lra.
Qed.
