(** * Upper means, and the success of an attacker: what both bounds on every attacker use *)
From Coquelicot Require Import Rbar Lim_seq.
From Relubias Require Export Entries.

Lemma upper_mean_range m n Q f : in_unit_range f -> 0 <= upper_mean m n Q f <= 1.
Proof.
  intros Range; assert (Top : forall f, in_unit_range f -> upper_mean m n Q f <= 1).
  { intros f' R'; apply upper_mean_le; auto; intros e P; exists O; intros k _.
    pose proof (upper_sum_range m n Q f' k R'); lra. }
  split; auto; destruct (upper_is_mean m n Q f Range) as [Low _].
  lapply (Top (fun W => 1 - f W)); [lra | intros W; specialize (Range W); lra].
Qed.

Lemma some_upper_sum m n Q f e : in_unit_range f -> 0 < e ->
  exists k, upper_sum m n Q f k <= upper_mean m n Q f + e.
Proof.
  intros Range P; destruct (proj2 (upper_mean_is_limsup m n Q f Range (mkposreal e P))) as (k & H).
  exists k; left; now apply H.
Qed.

Lemma sup_on_cube_affine m n k Q f f' c a b : in_unit_range f -> in_unit_range f' -> 0 <= a ->
  (forall W, f W <= a * f' W + b) -> sup_on_cube m n k Q f c <= a * sup_on_cube m n k Q f' c + b.
Proof.
  intros Range Range' P H; apply sup_on_cube_spec; auto; intros u I.
  pose proof (proj1 (sup_on_cube_spec m n Q k f' c Range') u I); specialize (H (draw Q u)); nra.
Qed.

Lemma le_by_multiples a b c : (forall e, 0 < e -> a <= b + c * e) -> a <= b.
Proof.
  intros H; apply le_by_epsilon; intros e P; pose proof (Rabs_pos c); pose proof (Rle_abs c).
  assert (Small : 0 < e / (1 + Rabs c)) by (apply Rdiv_lt_0_compat; lra); specialize (H _ Small).
  assert (e / (1 + Rabs c) * (1 + Rabs c) = e) by (field; lra); nra.
Qed.

Lemma success_range s Q J goal A : 0 <= success s Q J goal A <= 1.
Proof.
  induction A; simpl; [apply indicator_range | |]; apply upper_mean_range; intros W; auto.
Qed.

(** An affine bound at every draw passes to the upper mean. So it survives an attacker's coins. *)
Lemma upper_mean_affine m n Q f f' a b : in_unit_range f -> in_unit_range f' -> 0 <= a ->
  (forall W, f W <= a * f' W + b) -> upper_mean m n Q f <= a * upper_mean m n Q f' + b.
Proof.
  intros Range Range' Pa H; apply (le_by_multiples _ _ a); intros e P.
  apply upper_mean_le; auto; intros e' P'.
  destruct (proj2 (upper_mean_is_limsup m n Q f' Range' (mkposreal e P))) as (first & Near).
  exists first; intros k L%Near; simpl in L.
  enough (upper_sum m n Q f k <= a * upper_sum m n Q f' k + b) by nra.
  apply mean_le_affine; [apply _ |]; intros c _; now apply sup_on_cube_affine.
Qed.

Lemma upper_mean_const m n Q c : 0 <= c <= 1 -> upper_mean m n Q (fun _ => c) = c.
Proof.
  intros Range; assert (Top : forall c, 0 <= c <= 1 -> upper_mean m n Q (fun _ => c) <= c).
  { intros c' Range'; eapply Rle_trans;
      [apply (upper_mean_affine m n Q _ (fun _ => c') 0 c') | ]; try intros W; lra. }
  destruct (upper_is_mean m n Q (fun _ => c) (fun _ => Range)) as [Low _].
  generalize (Top c Range) (Top (1 - c) ltac:(lra)); lra.
Qed.

Lemma asks_both (P P' P'' : vec -> Prop) A : (forall z, P z -> P' z -> P'' z) ->
  forall q, asks q P A -> asks q P' A -> asks q P'' A.
Proof. intros H; induction A; simpl; intuition. Qed.

Lemma above_tangent x y : exp x * (1 + (y - x)) <= exp y.
Proof.
  replace (exp y) with (exp x * exp (y - x)) by (rewrite <- exp_plus; f_equal; ring).
  apply Rmult_le_compat_l; [left; apply exp_pos | apply exp_ineq1_le].
Qed.
