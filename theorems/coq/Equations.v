(** * Equations (3), (4), (9) and (15), for every ReLU network

    They show that where a scenario runs a network, the bias part, the masked gradient and the loss
    gradient of section 4 are that network's own. *)
From Coquelicot Require Import Derive AutoDerive.
From Relubias Require Export Networks Directions.

Theorem equation_3 : forall (s : scenario) (F : network) (x z : vec) (i : nat),
  let F_z := output F z i in let linear_z := dot (inputs F) (W_at F x i) z in
  let B_x := B_at F x i in
  let drift := total (seq 0 (inputs F)) (fun j => Rabs (W_at F z i j - W_at F x i j))
    + Rabs (B_at F z i - B_at F x i) in
  let B_used := bias_part s x i in
  runs s F -> pattern F z = pattern F x ->
  drift = 0 /\
  B_used = B_x /\
  F_z = B_x + linear_z.
Proof.
  intros s F x z i; cbv zeta; unfold bias_part; intros (-> & -> & ->) [Same Same']%same_pattern.
  rewrite !decomposition, Same, Same'; repeat split; try ring.
  rewrite (total_ext _ _ (fun _ => 0)), total_const; intros; abs_cases; lra.
Qed.

Theorem equation_4 : forall (F : network) (x : vec) (i : nat),
  let F_x := output F x i in let B_x := B_at F x i in
  off_kinks F x ->
  exists (v : vec) (along : R),
  is_gradient (inputs F) (fun z => output F z i) x v /\
  along = dot (inputs F) v x /\
  B_x = F_x - along.
Proof.
  intros F x i; cbv zeta; intros Off; exists (W_at F x i); eexists; repeat split.
  - exact (affine_gradient _ _ _ _ _ (locally_affine F x i Off)).
  - rewrite decomposition; ring.
Qed.

Theorem equation_9 : forall (s : scenario) (F : network) (W : mat) (x : vec) (i j : nat),
  let seen := masked_gradient s W x i j in let W_x := W_at F x i j in let W_R := W i j in
  let B_seen := masked_logit s W x i - dot (inputs F) (masked_gradient s W x i) x in
  let B_x := B_at F x i in
  runs s F ->
  (off_kinks F x -> is_gradient (inputs F)
    (fun z => masked_logit s W z i) x (masked_gradient s W x i)) /\
  B_seen = B_x /\
  seen = W_R + W_x.
Proof.
  intros s F W x i j; cbv zeta; unfold masked_logit, masked_gradient; intros (-> & -> & ->).
  repeat split; [| rewrite decomposition, dot_plus; ring | ring].
  intros Off; apply (affine_gradient _ _ _ _ (B_at F x i)).
  apply (around_weaken _ _ _ _ (locally_affine F x i Off)); intros z ->; rewrite dot_plus; ring.
Qed.

Lemma total_derivative {T} (l : list T) (f : T -> R -> R) f' t :
  (forall a, derivable_pt_lim (f a) t (f' a)) ->
  derivable_pt_lim (fun u => total l (fun a => f a u)) t (total l f').
Proof.
  intros H; induction l; simpl; [apply derivable_pt_lim_const | now apply derivable_pt_lim_plus].
Qed.

Lemma total_exp_pos m (X : vec) y : (y < m)%nat -> 0 < total (seq 0 m) (fun i => exp (X i)).
Proof.
  intros L%in_range; apply (Rlt_le_trans _ _ _ (exp_pos (X y))).
  apply (term_le_total _ (fun i => exp (X i))); auto; left; apply exp_pos.
Qed.

(** The loss is the logarithm of the sum of the exponentials, minus the label's logit. *)
Lemma loss_derivative m (X : R -> vec) X' y t : (y < m)%nat ->
  (forall i, derivable_pt_lim (fun u => X u i) t (X' i)) ->
  derivable_pt_lim (fun u => - ln (softmax m (X u) y)) t
    (total (seq 0 m) (fun i => exp (X t i) * (X' i - X' y)) / total (seq 0 m)
      (fun i => exp (X t i))).
Proof.
  intros Ly Each; set (sum := fun u => total (seq 0 m) (fun i => exp (X u i))).
  assert (Positive : forall u, 0 < sum u) by (intros; now apply (total_exp_pos m _ y)).
  replace (fun u => - ln _) with (fun u => ln (sum u) - X u y).
  - replace (_ / _) with (/ sum t * total (seq 0 m) (fun i => exp (X t i) * X' i) - X' y).
    + apply (derivable_pt_lim_minus (comp ln sum)); auto.
      apply derivable_pt_lim_comp; [| now apply derivable_pt_lim_ln].
      apply (total_derivative _ (fun i u => exp (X u i))); intros i.
      apply (derivable_pt_lim_comp (fun u => X u i) exp); auto using derivable_pt_lim_exp.
    + rewrite (total_ext _ (fun i => _ * (_ - _))
        (fun i => exp (X t i) * X' i + - X' y * exp (X t i)))
        by (intros; ring).
      rewrite total_plus, total_scale; fold (sum t); specialize (Positive t); field; lra.
  - extensionality u; unfold softmax, Rdiv; fold (sum u).
    rewrite ln_mult, ln_exp, ln_Rinv; auto using exp_pos, Rinv_0_lt_compat; ring.
Qed.

Theorem equation_15 : forall (s : scenario) (F : network) (W : mat) (x : vec) (y j : nat),
  let m := classes s in let average := loss_gradient s W x y j in
  let p_rival := softmax (classes s) (masked_logit s W x) (target s W x y) in
  let gap := slope s W x y (target s W x y) j in
  runs s F -> off_kinks F x -> (y < classes s)%nat -> (j < inputs F)%nat ->
  exists (v : vec) (L_j : R),
  is_gradient (inputs F) (fun z => - ln (softmax (classes s) (masked_logit s W z) y)) x v /\
  L_j = v j /\
  L_j = average /\
  (INR m = 2 -> (p_rival > 0 /\ L_j = gap * p_rival)).
Proof.
  intros s F W x y j; cbv zeta; intros Runs Off Ly _.
  exists (loss_gradient s W x y); eexists; split; [| split; [reflexivity | split; [reflexivity |]]].
  - intros c Lc; replace (loss_gradient s W x y) with (fun c' => loss_gradient s W x y c') by auto.
    assert (Here : set x c (x c) = x) by (extensionality i; unfold set; index_cases; congruence).
    generalize (loss_derivative (classes s) (fun t => masked_logit s W (set x c t))
      (fun i => masked_gradient s W x i c) y (x c) Ly).
    rewrite Here; intros Chain; apply Chain; intros i.
    now apply (proj1 (equation_9 s F W x i c Runs)).
  - intros Two%INR_eq_2; pose proof (total_exp_pos _ (masked_logit s W x) y Ly) as Positive.
    split; [apply Rdiv_lt_0_compat; auto using exp_pos |].
    rewrite (only_target s x y) by (auto; lia); unfold loss_gradient, softmax, slope;
      rewrite Two in *.
    destruct y as [| [| y]]; [| | lia]; simpl in *; field; lra.
Qed.
