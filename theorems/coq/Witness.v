(** * A network with one input and one hidden unit

    F(z) = (1/8, -(2/5) relu(z - 5/8), 0, ...). Its bias part is (1/8, 0, ...) up to 5/8, and
    (1/8, 1/4, 0, ...) beyond. *)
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

  Lemma one_unit_runs : exists F, runs s F.
  Proof.
    exists (After (Affine 1 (fun _ _ => 1) (fun _ => - (5 / 8))) 1
      (fun i _ => if i =? 1 then - (2 / 5) else 0) (fun i => if i =? 0 then 1 / 8 else 0)).
    repeat split; extensionality z; extensionality i; [| extensionality j];
      destruct i as [| [| i]]; unfold s; simpl; unfold dot, step; simpl;
      indicators; try destruct Rlt_dec; order_cases; lra.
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
