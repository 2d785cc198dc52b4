(** * Where each attack goes, under one fixed mask *)
From Relubias Require Export Tuples Leader.

(** ** Sign vectors *)

Lemma sign_scale c t : 0 < c -> sign (c * t) = sign t.
Proof. intros; unfold sign; repeat destruct Rlt_dec; nra. Qed.

Lemma sign_same a b : 0 < a * b -> sign a = sign b.
Proof. intros; unfold sign; repeat destruct Rlt_dec; nra. Qed.

Lemma signs_ext n v w : (forall j, (j < n)%nat -> sign (v j) = sign (w j)) -> signs n v = signs n w.
Proof. intros H; extensionality j; unfold signs; destruct (Nat.ltb_spec j n); auto. Qed.

Lemma signs_corner n v : (forall j, (j < n)%nat -> v j <> 0) -> In (signs n v) (corners n).
Proof.
  intros H; apply in_tuples; unfold signs, sign; split; intros j L; destruct (Nat.ltb_spec j n);
    try lia; auto.
  specialize (H j L); repeat destruct Rlt_dec; simpl; lra.
Qed.

Lemma signs_some_corner n v (A : vec -> Prop) : (forall j, (j < n)%nat -> v j <> 0) ->
  A (signs n v) -> some_corner n A (fun j t => 0 <= t * v j).
Proof.
  intros H AV; exists (signs n v); repeat split; auto using signs_corner; intros j L.
  unfold signs, sign; destruct (j <? n); repeat destruct Rlt_dec; lra.
Qed.

Lemma signs_of_corner n v V : In V (corners n) -> (forall j, (j < n)%nat -> 0 < V j * v j) ->
  signs n v = V.
Proof.
  intros I H; apply (tuples_ext 0 [-1; 1] n); auto.
  - apply signs_corner; intros j L%H; nra.
  - intros j L; unfold signs, sign; destruct (Nat.ltb_spec j n); [| lia].
    specialize (H j L); destruct (corner_entry n V j I L) as [E | E]; rewrite E in *;
      repeat destruct Rlt_dec; lra.
Qed.

Section Directions.
  Variable s : scenario.
  Notation m := (classes s).
  Notation n := (dimension s).

  (** The gradient at z is at most G, and the same within reach of k steps from x. *)
  Definition gradient_at z G := forall i j, (i < m)%nat -> (j < n)%nat -> Rabs (jacobian s z i j) <=
    G.
  Definition gradient_near x k G := forall z,
    (forall j, Rabs (z j - x j) <= radius s * (INR k - 1) / INR k) -> gradient_at z G.

  Lemma gradient_one_step x G : gradient_near x 1 G -> gradient_at x G.
  Proof. intros H; apply H; intros; simpl; abs_cases; lra. Qed.

  (** The direct attack is the attack of one step. *)
  Lemma one_step : multistep s 1 = direct s.
  Proof.
    extensionality W; extensionality x; extensionality y; extensionality j; unfold multistep,
      direct; simpl.
    replace (move x _ _) with x; [lra | extensionality i; unfold move; ring].
  Qed.

  (** ** The rivals and the target *)

  Lemma in_rivals y i : In i (rivals s y) <-> (i < m)%nat /\ i <> y.
  Proof. unfold rivals; rewrite filter_In, in_range; index_cases; simpl; intuition congruence. Qed.

  Lemma rival_is_class y i : In i (rivals s y) -> (i < m)%nat.
  Proof. now intros [? _]%in_rivals. Qed.

  Lemma rivals_distinct y : NoDup (rivals s y).
  Proof. apply NoDup_filter, seq_NoDup. Qed.

  Variables (x : vec) (y : nat).
  Hypotheses (Two : (2 <= m)%nat) (Ly : (y < m)%nat).

  Lemma total_rivals f : total (seq 0 m) f = f y + total (rivals s y) f.
  Proof.
    rewrite (total_take _ y) by (apply seq_NoDup || now apply in_range).
    unfold rivals; rewrite total_filter; f_equal; apply total_ext; intros; now index_cases.
  Qed.

  Lemma count_rivals : INR (length (rivals s y)) = INR m - 1.
  Proof. generalize (total_rivals (fun _ => 1)); rewrite !total_const, seq_length; lra. Qed.

  Lemma rivals_nonempty : rivals s y <> [].
  Proof. intros E; generalize count_rivals (proj2 (INR_ge_2 m) Two); rewrite E; simpl; lra. Qed.

  Lemma target_is_rival W : (target s W x y < m)%nat /\ target s W x y <> y.
  Proof. apply in_rivals, argmax_in, rivals_nonempty. Qed.

  Lemma only_target W : m = 2%nat -> target s W x y = (1 - y)%nat.
  Proof. pose proof (target_is_rival W); lia. Qed.

  (** ** The direct attack, in any number of steps *)

  (** The target's row of the mask minus the label's. *)
  Definition mask_gap W : vec := fun j => W (target s W x y) j - W y j.

  Lemma slope_near_mask W z G r j : gradient_at z G -> (r < m)%nat -> (j < n)%nat ->
    Rabs (slope s W z y r j - (W r j - W y j)) <= 2 * G.
  Proof.
    intros H Lr Lj; generalize (H r j Lr Lj) (H y j Ly Lj); unfold slope, masked_gradient.
    abs_cases; lra.
  Qed.

  (** Equation (13): where every gap exceeds 2 G, the mask alone decides each step, so all the steps
      go the same way. *)
  Theorem multistep_follows_mask W k G : 0 <= radius s -> (0 < k)%nat -> gradient_near x k G ->
    (forall j, (j < n)%nat -> 2 * G < Rabs (mask_gap W j)) ->
      multistep s k W x y = signs n (mask_gap W).
  Proof.
    intros Radius Pk%lt_0_INR Near Gaps; set (V := signs n (mask_gap W));
      set (stride := radius s / INR k).
    assert (Walk : forall steps, (steps <= k)%nat -> walk s W x y stride steps = fun j =>
      INR steps * V j).
    { induction steps as [| steps IH]; intros L; extensionality j; [simpl; ring |].
      cbn [walk]; rewrite IH, S_INR by lia; rewrite (signs_ext n _ (mask_gap W)); [fold V; ring |].
      intros i Li; apply sign_same; set (z := move x _ _).
      assert (Here : gradient_at z G).
      { apply Near; intros l; unfold z, move; apply le_INR in L; rewrite S_INR in L.
        replace (radius s * _ / _) with (stride * (INR k - 1)) by (unfold stride; lra).
        pose proof (pos_INR steps); pose proof (quotient_nonneg _ _ Radius Pk) as P; fold stride
          in P.
        unfold V, signs, sign; destruct (l <? n); repeat destruct Rlt_dec; apply Rabs_le; nra. }
      generalize (slope_near_mask W z G _ i Here (proj1 (target_is_rival W)) Li) (Gaps i Li).
      fold (mask_gap W i); abs_cases; nra. }
    extensionality j; unfold multistep; fold stride; rewrite Walk by auto; field; lra.
  Qed.

  (** ** FGSM *)

  (** The label's own term of (15) is 0, so the loss gradient is a positive multiple of the softmax
      average of the rivals' slopes. *)
  Lemma fgsm_is_average W : fgsm s W x y =
    signs n (fun j => average (rivals s y) (masked_logit s W x) (fun i => slope s W x y i j)).
  Proof.
    apply signs_ext; intros j _; set (X := masked_logit s W x).
    pose proof (total_exp_pos _ rivals_nonempty (rivals_distinct y) X) as P;
      pose proof (exp_pos (X y)).
    rewrite <- (sign_scale (total (rivals s y) (fun i => exp (X i)) /
      (exp (X y) + total (rivals s y) (fun i => exp (X i)))) (average _ _ _))
      by (apply Rdiv_lt_0_compat; lra).
    f_equal; unfold loss_gradient, average; fold X; rewrite !total_rivals.
    replace (slope s W x y y j) with 0 by (unfold slope, masked_gradient; ring); field; lra.
  Qed.

  (** With two classes, FGSM is the direct attack. *)
  Theorem fgsm_two_classes W : m = 2%nat -> fgsm s W x y = direct s W x y.
  Proof.
    intros E; rewrite fgsm_is_average; apply signs_ext; intros j _; f_equal; rewrite only_target
      by auto.
    set (v := slope s W x y (1 - y) j).
    destruct (average_range _ rivals_nonempty (rivals_distinct y) (masked_logit s W x)
      (fun i => slope s W x y i j) v v) as [? _]; [| lra].
    intros i I%in_rivals; replace i with (1 - y)%nat by lia; fold v; lra.
  Qed.

  (** So it is wherever the leader's slope outweighs those of the other rivals. *)
  Theorem fgsm_follows_leader W most :
    (forall i j, In i (rivals s y) -> (j < n)%nat -> Rabs (slope s W x y i j) <= most) ->
    (forall j, (j < n)%nat ->
       excess (rivals s y) (masked_logit s W x) * most < Rabs (slope s W x y (target s W x y) j)) ->
    fgsm s W x y = direct s W x y.
  Proof.
    intros Small Large; rewrite fgsm_is_average; apply signs_ext; intros j Lj;
      specialize (Large j Lj).
    pose proof (excess_nonneg (rivals s y) (masked_logit s W x)).
    lapply (average_pulled _ rivals_nonempty (rivals_distinct y) (masked_logit s W x)
      (fun i => slope s W x y i j) (- most) most).
    - fold (target s W x y); intros Pulled.
      rewrite <- (sign_scale (1 + excess (rivals s y) (masked_logit s W x))) by lra.
      unfold sign; repeat destruct Rlt_dec; abs_cases; lra.
    - intros i I; specialize (Small i j I Lj); abs_cases; lra.
  Qed.
End Directions.
