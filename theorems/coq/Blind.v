(** * The blind rate, against chance

    The blind rate is the rate on a network that has the same bias part and no gradient. To that,
    Theorems 4.4 and 4.5 apply with every mu above 0. *)
From Relubias Require Export Networks AnyLaw.

Lemma flattened_bias s : bias_part (flattened s) = bias_part s.
Proof.
  extensionality x; extensionality i; unfold bias_part at 1; simpl; rewrite dot_zero; ring.
Qed.

Lemma flattened_chance s : chance_rate (flattened s) = chance_rate s.
Proof. unfold chance_rate, chance, changes_label, label; now rewrite flattened_bias. Qed.

Lemma flattened_gradient s k : gradient_at_most (flattened s) k 0.
Proof. intros x y _ z _ i j _ _; simpl; rewrite Rabs_R0; lra. Qed.

Theorem blind_direct : forall (s : scenario) (q : R -> R) (d rate : R),
  let m := classes s in let C := chance_rate s in
  well_formed s -> density_at_most q d ->
  is_rate (flattened s) (fun _ => q) (direct (flattened s)) rate -> 0 < d -> INR m >= 2 ->
  rate <= 1 - (1 - C) ^ (m - 1).
Proof.
  intros s q d rate m C Formed Density Rate Pd Two; apply le_by_epsilon; intros e P.
  pose proof (one_le_INR _ (proj1 Formed)); set (mu := e / (INR (dimension s) * (2 * d))).
  assert (0 < mu) by (apply Rdiv_lt_0_compat; nra).
  assert (INR (dimension s) * (2 * d * mu) = e) by (unfold mu; field; lra).
  rewrite <- (one_step (flattened s)) in Rate.
  destruct (theorem_4_4_any_law (flattened s) q 1 0 d mu _ Formed Density Rate
    (flattened_gradient s 1)) as [Bound _]; auto; try lra.
  rewrite flattened_chance in Bound; cbn [classes dimension flattened] in Bound; fold m C in Bound.
  pose proof (Psi_le_linear (dimension s) (Rmin 1 (2 * d * mu)) ltac:(order_cases; nra)).
  pose proof (Rmin_r 1 (2 * d * mu)); unfold Psi in *; nra.
Qed.

(** With two classes, FGSM is the direct attack. *)
Theorem blind_fgsm : forall (s : scenario) (q : R -> R) (d rate : R),
  let m := classes s in let C := chance_rate s in
  well_formed s -> density_at_most q d ->
  is_rate (flattened s) (fun _ => q) (fgsm (flattened s)) rate -> 0 < d -> INR m >= 2 ->
  INR m = 2 -> rate <= C.
Proof.
  intros s q d rate m C Formed Density Rate Pd Two E%INR_eq_2.
  eapply Rle_trans; [apply (blind_direct s q d); auto | fold m C; rewrite E; simpl; lra].
  apply (is_rate_ext _ _ _ _ Rate); intros x y I W.
  apply fgsm_two_classes; auto; [now apply INR_ge_2 | exact (label_is_class s Formed x y I)].
Qed.
