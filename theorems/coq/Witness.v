(** * A network with one input and one hidden unit

    F(z) = (1/8, -(2/5) relu(z - 5/8), 0, ...). Its bias part is (1/8, 0, ...) up to 5/8, and
    (1/8, 1/4, 0, ...) beyond. *)
From Coquelicot Require Import Hierarchy Derive AutoDerive.
From Relubias Require Export Argmax Rates.

Definition one_unit m rho (data : list (vec * nat)) : scenario := {|
  classes := m; dimension := 1; radius := rho; points := data;
  logit z i := match i with 0%nat => 1 / 8 | 1%nat => - (2 / 5) * Rmax 0 (z O - 5 / 8) | _ => 0 end;
  jacobian z i _ := match i with 1%nat => if Rlt_dec (5 / 8) (z O) then - (2 / 5) else 0 | _ =>
    0 end
|}.

Section OneUnit.
  Variables (m : nat) (rho : R) (data : list (vec * nat)).
  Let s := one_unit m rho data.

  (** A scenario need not relate its logits and its Jacobian, but this one does, off the kink. *)
  Lemma one_unit_jacobian t i : t <> 5 / 8 ->
    is_derive (fun t => logit s (fun _ => t) i) t (jacobian s (fun _ => t) i O).
  Proof.
    intros D; destruct i as [| [| i]]; simpl; try (now auto_derive); destruct Rlt_dec as [L | L].
    - apply (is_derive_ext_loc (fun t => - (2 / 5) * (t - 5 / 8))); [| auto_derive; auto; lra].
      apply (filter_imp (fun t => 5 / 8 < t)); [| now apply open_gt]; intros; rewrite Rmax_right;
        lra.
    - apply (is_derive_ext_loc (fun t => 0)); [| now auto_derive].
      apply (filter_imp (fun t => t < 5 / 8)); [| apply open_lt; lra]; intros; rewrite Rmax_left;
        lra.
  Qed.

  Lemma one_unit_bias z i : bias_part s z i =
    match i with 0%nat => 1 / 8 | 1%nat => if Rlt_dec (5 / 8) (z O) then 1 / 4 else 0 | _ => 0 end.
  Proof.
    unfold bias_part, dot; destruct i as [| [| i]]; simpl; try destruct Rlt_dec; order_cases; lra.
  Qed.

  Lemma one_unit_label z : (2 <= m)%nat -> label s z = if Rlt_dec (5 / 8) (z O) then 1%nat else O.
  Proof.
    intros Two; unfold label; change (classes s) with m.
    generalize (argmax_top (seq 0 m) (bias_part s z) 0 ltac:(apply in_range; lia))
      (argmax_top (seq 0 m) (bias_part s z) 1 ltac:(apply in_range; lia)).
    rewrite !one_unit_bias; destruct (argmax _ _) as [| [| i]], Rlt_dec; auto; lra.
  Qed.

  Lemma one_unit_gradient k : gradient_at_most s k (2 / 5).
  Proof. intros x y _ z _ [| [| i]] j _ _; simpl; try destruct Rlt_dec; abs_cases; lra. Qed.

  Lemma one_unit_bias_at_most : bias_at_most s (1 / 4).
  Proof. intros x y _ [| [| i]] _; rewrite one_unit_bias; try destruct Rlt_dec; abs_cases; lra. Qed.

  Lemma one_unit_chance x : (2 <= m)%nat -> x O <= 5 / 8 < x O + rho \/ x O - rho <= 5 / 8 < x O ->
    chance s x = 1 / 2.
  Proof.
    intros Two Near; unfold chance, fraction, mean, changes_label; simpl; rewrite !one_unit_label
      by auto.
    unfold move, set; simpl; repeat destruct Rlt_dec; try lra; indicators; lra || lia.
  Qed.
End OneUnit.
