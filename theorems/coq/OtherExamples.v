(** * Nor is any theorem on networks, classes, attackers or the problem set empty *)
From Relubias Require Export Equations Kinks Theorem_2_1 Boxes Lemma_2_3 Attackers.
From Relubias Require Export RandomizedResponse HingeLoss SaturatedHead.

Ltac conjuncts := cbv zeta; repeat match goal with |- _ /\ _ => split end.
Ltac plain := conjuncts; try solve [apply upper_is_probability | repeat split; simpl; (lia || lra)].

(** ** Two outputs, both relu(z - 1), at z = 2 *)

Definition hinge := After (Affine 1 (fun _ _ => 1) (fun _ => -1)) 1 (fun _ _ => 1) (fun _ => 0).
Definition two : vec := fun _ => 2.
Definition ones : mat := fun _ _ => 1.
Definition with_gradient (J : vec -> mat) := {| classes := 2; dimension := 1; logit := output hinge;
  jacobian := J; radius := 1; points := [(two, O)] |}.
Definition on_hinge := with_gradient (W_at hinge).

Lemma two_is_off_kinks : off_kinks hinge two.
Proof. unfold off_kinks, two; simpl; unfold dot; simpl; lra. Qed.

Example equation_3_applies : exists (s : scenario) (F : network) (x z : vec) (i : nat),
  let F_z := output F z i in let linear_z := dot (inputs F) (W_at F x i) z in
  let B_x := B_at F x i in
  let drift := total (seq 0 (inputs F)) (fun j => Rabs (W_at F z i j - W_at F x i j))
    + Rabs (B_at F z i - B_at F x i) in
  let B_used := bias_part s x i in
  runs s F /\ pattern F z = pattern F x.
Proof. exists on_hinge, hinge, two, two, O; plain; easy. Qed.

Example equation_4_applies : exists (F : network) (x : vec) (i : nat),
  let F_x := output F x i in let B_x := B_at F x i in
  off_kinks F x.
Proof. exists hinge, two, O; exact two_is_off_kinks. Qed.

Example equation_9_applies : exists (s : scenario) (F : network) (W : mat) (x : vec) (i j : nat),
  let seen := masked_gradient s W x i j in let W_x := W_at F x i j in let W_R := W i j in
  let B_seen := masked_logit s W x i - dot (inputs F) (masked_gradient s W x i) x in
  let B_x := B_at F x i in
  runs s F.
Proof. now exists on_hinge, hinge, ones, two, O, O. Qed.

Example equation_15_applies : exists (s : scenario) (F : network) (W : mat) (x : vec) (y j : nat),
  let m := classes s in let average := loss_gradient s W x y j in
  let p_rival := softmax (classes s) (masked_logit s W x) (target s W x y) in
  let gap := slope s W x y (target s W x y) j in
  runs s F /\ off_kinks F x /\ (y < classes s)%nat /\ (j < inputs F)%nat.
Proof. exists on_hinge, hinge, ones, two, O, O; plain; easy || exact two_is_off_kinks. Qed.

Example two_queries_applies : exists (s : scenario) (F : network) (W : mat) (x z : vec) (i j : nat),
  let seen_z := masked_gradient s W z i j in let seen_0 := masked_gradient s W x i j in
  let W_z := W_at F z i j in let W_0 := W_at F x i j in
  let oracle := masked_logit s W z i - dot (inputs F) (masked_gradient s W x i) z in
  let F_z := output F z i in let linear_0 := dot (inputs F) (W_at F x i) z in
  let B_oracle := masked_logit s W z i - dot (inputs F) (masked_gradient s W x i) z
    - dot (inputs F) (fun c => masked_gradient s W z i c - masked_gradient s W x i c) z in
  let B_z := B_at F z i in
  runs s F.
Proof. now exists on_hinge, hinge, ones, two, two, O, O. Qed.

(** At the kink z = 1, the parts jump from 0 and 0 to 1 and -1. *)
Example correlation_attack_repaired_applies :
  exists (F : network) (x v w : vec) (i : nat) (B_1 B_2 W_1 W_2 : R),
  approaches x v (fun z => dot (inputs F) (W_at F z i) z) W_1 /\
  approaches x v (fun z => B_at F z i) B_1 /\
  approaches x w (fun z => dot (inputs F) (W_at F z i) z) W_2 /\
  approaches x w (fun z => B_at F z i) B_2.
Proof.
  exists hinge, (fun _ => 1), (fun _ => -1), (fun _ => 1), O, 0, (-1), 0, 1.
  conjuncts; intros e P; exists e; split; auto; intros t Small; simpl; unfold dot, step, move;
    simpl;
    indicators; abs_cases; lra.
Qed.

(** ** The outputs 0 and z - 1/2, under a saturated head *)

Definition ramp := Affine 1 (fun i _ => INR i) (fun i => - INR i / 2).

Example saturated_head_applies : exists (G : network) (m : nat) (delta lead : R),
  0 < delta /\ (0 < m)%nat /\ INR m >= 2 /\ lead >= delta.
Proof. exists ramp, 2%nat, 1, 1; plain. Qed.

(** The premise on the point can be met too, by either class. *)
Example each_class_leads l : (l < 2)%nat ->
  exists x, forall j, (j < 2)%nat -> j <> l -> output ramp x l - output ramp x j >= 1.
Proof.
  intros L; exists (fun _ => 2 * INR l - 1 / 2); intros j Lj Other.
  destruct l as [| [| l]], j as [| [| j]]; try lia; simpl; unfold dot; simpl; lra.
Qed.

(** With a lead of 1/4, the output picks class 1 and the bias part picks class 0. *)
Example wrong_inside_the_band : let F := saturated ramp 2 1 in let x := fun _ => 3 / 4 in
  output F x 0%nat = 0 /\ output F x 1%nat = 1 / 4 /\ B_at F x 0%nat = 0 /\ B_at F x 1%nat = -1 / 2.
Proof.
  cbv -[Rplus Rmult Rminus Ropp Rdiv Rinv IZR Rlt Rmax indicator]; rewrite Rinv_1.
  repeat match goal with |- context [indicator ?P] =>
    lazymatch P with context [indicator] => fail | context [Rmax] => fail | _ => idtac end;
    destruct (indicator_cases P) as [[? ->] | [? ->]]; try (exfalso; lia || lra)
  | |- context [Rmax 0 ?t] =>
    (rewrite (Rmax_left 0 t) by lra) || (rewrite (Rmax_right 0 t) by lra) end; lra.
Qed.

Example band_is_needed_applies : exists (F : network) (m n : nat),
  inputs F = n /\ (0 < m)%nat /\ (0 < n)%nat /\ INR m >= 2.
Proof. exists (Affine 2 ones two), 2%nat, 2%nat; plain. Qed.

(** ** The two sides of 1/2, as classes on a line *)

Definition sides l (x : vec) := if l =? 0 then x O < 1 / 2 else 1 / 2 < x O.

Lemma sides_are_classes : are_classes 1 2 sides.
Proof.
  unfold sides; split.
  - intros l _ x Here; exists (Rabs (x O - 1 / 2)); split;
      [| intros z Near; specialize (Near O (le_n _))];
      destruct (l =? 0); abs_cases; lra.
  - intros l k x ? ? _; index_cases; lia || lra.
Qed.

Ltac with_sides := exists 2%nat, 1%nat, (1 / 10); conjuncts; exact sides_are_classes || lia || lra.

Example theorem_2_1_applies : exists (region : nat -> vec -> Prop) (m n : nat) (epsilon : R),
  are_classes n m region /\ 0 < epsilon /\ (0 < m)%nat /\ (0 < n)%nat /\ epsilon < 1.
Proof. exists sides; with_sides. Qed.

Example theorem_2_1_boxes_applies : exists (region : nat -> vec -> Prop) (m n : nat) (epsilon : R),
  are_classes n m region /\ 0 < epsilon /\ (0 < m)%nat /\ (0 < n)%nat /\ epsilon < 1.
Proof. exists sides; with_sides. Qed.

Example lemma_2_1_applies :
  exists (region : nat -> vec -> Prop) (chosen : nat) (m n : nat) (epsilon : R),
  are_classes n m region /\ 0 < epsilon /\ (0 < m)%nat /\ (0 < n)%nat /\ epsilon < 1 /\
  epsilon < 1.
Proof. exists sides, O; with_sides. Qed.

Example lemma_2_2_applies : exists (region : nat -> vec -> Prop) (m n : nat) (epsilon : R),
  are_classes n m region /\ 0 < epsilon /\ (0 < m)%nat /\ (0 < n)%nat /\ epsilon < 1.
Proof. exists sides; with_sides. Qed.

Example lemma_2_4_applies : exists (region : nat -> vec -> Prop) (m n : nat) (epsilon : R),
  are_classes n m region /\ 0 < epsilon /\ (0 < m)%nat /\ (0 < n)%nat /\ epsilon < 1.
Proof. exists sides; with_sides. Qed.

(** Volume is not 0 everywhere, which would make those theorems trivial. *)
Example whole_cube n : 1 <= volume n (fun _ => True).
Proof.
  generalize (upper_none n 1 (fun _ u => u) (fun _ => ~ True) ltac:(tauto)); unfold volume, lower;
    lra.
Qed.

Example lemma_2_5_applies : exists (G : step_network) (c x : vec) (i : nat) (n : nat),
  let G_x := step_output n G x i + c i in
  let B_x := B_at (After (Affine n (weights G) (biases G)) (units G)
    (fun l u => outer G l u / biases G u) c) x i in
  (forall u, (u < units G)%nat -> biases G u <> 0) /\ (0 < n)%nat.
Proof.
  exists {| units := 1; weights := ones; biases := two; outer := ones |}, two, two, O, 1%nat.
  unfold two; plain; simpl; intros; lra.
Qed.

Example lemma_2_3_applies : exists (W : vec) (b : R) (n : nat) (a : R),
  let V_slab := volume n (fun x => Rabs (dot n W x + b) < a) in let W_2 := sqrt (dot n W W) in
  let diameter := sqrt (INR n) in
  0 < sup_norm n W /\ 0 < a /\ (0 < n)%nat /\ 2 * a * diameter ^ (n - 1) / W_2 < 1.
Proof.
  exists (fun _ => 1), 0, 1%nat, (1 / 10); unfold sup_norm, largest, dot; simpl.
  replace (1 * 1 + 0) with 1 by ring; rewrite Rabs_R1, sqrt_1; plain.
Qed.

Example lemma_2_3_largest_weight_applies : exists (W : vec) (b : R) (n : nat) (a : R),
  let V_slab := volume n (fun x => Rabs (dot n W x + b) < a) in let W_max := sup_norm n W in
  0 < sup_norm n W /\ 0 < a /\ (0 < n)%nat /\ 2 * a / W_max < 1.
Proof.
  exists (fun _ => 1), 0, 1%nat, (1 / 10); unfold sup_norm, largest; rewrite Rabs_R1; plain.
Qed.

(** ** A gradient of 0 in row 0, and 1/4 in row 1 *)

Definition tilted := with_gradient (fun _ i _ => INR i / 4).

Example one_query_leak_applies :
  exists (s : scenario) (x : vec) (r y j : nat) (level : R) (G lam p_sign : R),
  let u := jacobian s x r j - jacobian s x y j in
  let noise := Rabs (recentred lam r (jacobian s x r j + M lam r level) - jacobian s x r j) in
  (r < classes s)%nat /\ (y < classes s)%nat /\ r <> y /\ (j < dimension s)%nat /\
  Rabs (jacobian s x r j) <= G /\ Rabs (jacobian s x y j) <= G /\ 0 < level < 1 /\
  is_probability (classes s) (dimension s) (M lam)
    (fun W =>
    sign (recentred lam r (masked_gradient s W x r j)
    - recentred lam y (masked_gradient s W x y j)) = sign (jacobian s x r j
    - jacobian s x y j)) p_sign /\
  0 <= G /\ 0 < lam /\ G < lam / 2 /\ u <> 0 /\ lam / 2 < 1.
Proof.
  exists tilted, two, 1%nat, O, O, (1 / 2), (1 / 4), 1; eexists; plain; simpl; abs_cases; lra.
Qed.

Example sign_is_randomized_response_applies :
  exists (s : scenario) (x : vec) (r y j : nat) (lam mu p_false p_true : R),
  let u := jacobian s x r j - jacobian s x y j in
  let theta := 1 - Rmax 0 (1 - mu / (2 * lam)) ^ 2 in
  classes s = 2%nat /\ (r < classes s)%nat /\ (y < classes s)%nat /\ r <> y /\
  (j < dimension s)%nat /\
  is_probability 2 (dimension s) (U lam)
    (fun W => fgsm s W x y j = sign (jacobian s x r j - jacobian s x y j)) p_true /\
  is_probability 2 (dimension s) (U lam)
    (fun W => fgsm s W x y j = - sign (jacobian s x r j - jacobian s x y j)) p_false /\
  0 < lam /\ 0 < mu /\ mu < 2 * lam /\ Rabs u = mu.
Proof. exists tilted, two, 1%nat, O, O, 1, (1 / 4); do 2 eexists; plain; simpl; abs_cases; lra. Qed.

(** The law of a mask that is always the same. *)
Example no_uniform_law_applies : exists (P : (mat -> Prop) -> R) (m n : nat),
  is_inner_probability P /\ (0 < m)%nat /\ (0 < n)%nat /\ INR m >= 3 /\ 1 / 2 < 1 /\ 1 / INR m < 1.
Proof.
  exists (fun A => indicator (A ones)), 3%nat, 1%nat; plain; split;
    [intros; apply indicator_range |].
  intros A B Disjoint; specialize (Disjoint ones); indicators; tauto || lra.
Qed.

(** ** The problem set *)

Example homework_1a_applies : exists (classifier : R -> R -> R) (r_any : R),
  keeps_margin classifier r_any /\ 1 / 2 < 1.
Proof.
  destruct (homework_1a (fun _ _ => 0) 0) as (r & Keeps & _);
    [| eexists; exists r; split; eauto; lra].
  intros p q a b _ _ Near; generalize (sqrt_pos ((a - p) ^ 2 + (b - q) ^ 2)); lra.
Qed.

Example homework_1d_repaired_applies : exists (X : nat -> vec) (Y : vec) (N n : nat),
  (forall i k, (i < k < N)%nat -> exists j, (j < n)%nat /\ X i j <> X k j) /\ (0 < N)%nat /\
  (0 < n)%nat.
Proof.
  exists (fun i _ => INR i), two, 5%nat, 2%nat; conjuncts; try lia.
  intros i k L; exists O; split; [lia | apply not_INR; lia].
Qed.
