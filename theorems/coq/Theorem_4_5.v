(** * Theorem 4.5 and its sharp form: FGSM under U, with two classes

    Toward a fixed rival, each sign is the gradient's with probability at most theta and a fair
    coin otherwise. The direct attack has m - 1 rivals to choose from, and with two classes FGSM is
    the direct attack. The results hold for any law whose entries are alike, with its own theta. *)
From Relubias Require Export Directions OneRival Rates.

Section AnyLaw.
  Variables (s : scenario) (q : R -> R) (d mu theta G : R).
  Notation m := (classes s).
  Notation n := (dimension s).
  Hypotheses (Pd : 0 < d) (Density : density_at_most q d) (Leak : leaks q mu theta).
  Hypotheses (Two : (2 <= m)%nat) (PG : 0 <= G) (Small : G < mu / 2).

  Theorem direct_at_point x y a b : (y < m)%nat -> gradient_at s x G -> bounds_weight n theta a b ->
    upper m n (iid q) (fools s (direct s) x y) <= (INR m - 1) * (a + b * chance s x).
  Proof.
    intros Ly Gradient Line; set (u := fun r j => jacobian s x r j - jacobian s x y j).
    rewrite <- (count_rivals s y Ly); eapply Rle_trans;
      [apply (upper_exists _ _ _ (rivals s y) (fun r W =>
        changes_label s x (signs n (slope s W x y r)))) |].
    { intros W _ Fools; exists (target s W x y); split; auto; now apply argmax_in,
        rivals_nonempty. }
    apply total_le_const; intros r [Lr D]%in_rivals; rewrite <- Rplus_0_r.
    assert (Slope : forall W, slope s W x y r = fun j => u r j + (W r j - W y j))
      by (intros; extensionality j; unfold slope, masked_gradient, u; ring).
    eapply upper_union with (B := fun W => exists j, In j (seq 0 n) /\ u r j + (W r j - W y j) = 0);
      cycle 1.
    - apply (biased_signs m n r y q d Pd Density Lr Ly D (2 * G) mu theta) with (u := u r); auto;
        [lra |].
      intros j Lj; generalize (Gradient r j Lr Lj) (Gradient y j Ly Lj); unfold u; abs_cases; lra.
    - (* A zero gradient gives no corner, but has probability 0. *)
      eapply Rle_trans; [apply upper_exists; intros W _ E; exact E |].
      eapply Rle_trans; [apply (total_le_const _ _ 0) | lra].
      intros j Lj%in_range; now apply (rarely_zero m n r y q d).
    - intros W _; rewrite Slope; intros Fools; apply NNPP; intros No; apply No; left.
      apply signs_some_corner; auto; intros j Lj%in_range Zero; eauto.
  Qed.

  Hypotheses (Formed : well_formed s) (Gradient : gradient_at_most s 1 G).

  Lemma direct_rate rate a b : is_rate s (iid q) (direct s) rate -> bounds_weight n theta a b ->
    rate <= (INR m - 1) * (a + b * chance_rate s).
  Proof.
    intros Rate Line; rewrite Rmult_plus_distr_l, <- Rmult_assoc;
      apply (rate_le_line s Formed _ _ _ Rate).
    intros x y I; eapply Rle_trans; [apply (direct_at_point x y a b) | lra];
      eauto using label_is_class.
    apply gradient_one_step; exact (Gradient x y I).
  Qed.

  Theorem iid_direct rate : is_rate s (iid q) (direct s) rate ->
    rate <= (INR m - 1) * g (chance_rate s) n theta.
  Proof.
    intros Rate; destruct (g_bounds_weight n theta (chance_rate s)) as (a & b & Line & <-);
      [apply Leak |].
    now apply direct_rate.
  Qed.

  Theorem iid_fgsm rate : m = 2%nat -> is_rate s (iid q) (fgsm s) rate ->
    let C := chance_rate s in
    rate <= g C n theta /\ rate <= (1 + theta) ^ n * C /\
    rate <= C + sqrt (C * (1 - C) * ((1 + theta ^ 2) ^ n - 1)).
  Proof.
    intros E Rate C; apply (is_rate_ext s) with (A' := direct s) in Rate;
      [| intros x y I W; apply fgsm_two_classes; eauto using label_is_class].
    pose proof (iid_direct rate Rate) as Curve; pose proof (g_below_factor C n theta).
    rewrite E in Curve; simpl INR in Curve; fold C in Curve; repeat split; try lra.
    apply square_root_form; [now apply chance_rate_range |]; intros a b Line%(direct_rate rate);
      auto.
    rewrite E in Line; simpl INR in Line; unfold C; lra.
  Qed.
End AnyLaw.

Theorem theorem_4_5_sharp : forall (s : scenario) (G lam mu rate : R),
  let m := classes s in let n := dimension s in let C := chance_rate s in
  let theta := 1 - Rmax 0 (1 - mu / (2 * lam)) ^ 2 in
  well_formed s -> is_rate s (U lam) (fgsm s) rate -> gradient_at_most s 1 G -> 0 <= G ->
  0 < lam -> 0 < mu -> INR m >= 2 -> G < mu / 2 -> INR m = 2 ->
  rate <= g C n theta /\
  rate <= C * (1 + theta) ^ n /\
  rate <= C + sqrt C * sqrt ((1 - C) * ((1 + theta ^ 2) ^ n - 1)).
Proof.
  intros s G lam mu rate m n C theta Formed Rate Gradient PG P Pmu Two%INR_ge_2 Small E%INR_eq_2.
  destruct (iid_fgsm s (uniform lam) (/ (2 * lam)) mu theta G) with (rate := rate)
    as (Curve & Factor & Root);
    auto; [apply U_leaks; lra |].
  fold n C in Curve, Factor, Root; repeat split; [auto | lra |].
  rewrite Rmult_assoc, sqrt_mult_alt in Root by now apply chance_rate_range.
  exact Root.
Qed.

Lemma power_le_exp n t : 0 <= t -> (1 + t) ^ n <= exp (INR n * t).
Proof.
  intros H; induction n; [simpl; rewrite Rmult_0_l, exp_0; lra |].
  rewrite S_INR, Rmult_plus_distr_r, Rmult_1_l, exp_plus, Rmult_comm; simpl.
  apply Rmult_le_compat; auto using exp_ineq1_le; [| apply pow_le]; lra.
Qed.

(** As printed: (1 + theta)^n is at most exp (n mu / lam). *)
Theorem theorem_4_5 : forall (s : scenario) (G lam mu rate : R),
  let m := classes s in let n := dimension s in let C := chance_rate s in
  well_formed s -> is_rate s (U lam) (fgsm s) rate -> gradient_at_most s 1 G -> 0 <= G ->
  0 < lam -> 0 < mu -> INR m >= 2 -> G < mu / 2 -> INR m = 2 ->
  rate <= C * exp (mu * INR n / lam) /\
  (forall (epsilon : R), 0 < epsilon -> lam > mu * INR n / ln (1 + epsilon) ->
    rate <= C * (1 + epsilon)).
Proof.
  intros s G lam mu rate m n C Formed Rate Gradient PG P Pmu Two Small E.
  destruct (theorem_4_5_sharp s G lam mu rate) as (_ & Factor & _); auto.
  fold (theta_of lam mu) n C in Factor; pose proof (chance_rate_range s Formed) as Range; fold C
    in Range.
  destruct (theta_range lam mu) as [Theta Below]; try lra; pose proof (pos_INR n).
  assert (Main : rate <= C * exp (mu * INR n / lam)).
  { eapply Rle_trans; [exact Factor |]; apply Rmult_le_compat_l; [lra |].
    eapply Rle_trans; [apply power_le_exp; lra | apply exp_le; nra]. }
  split; auto; intros epsilon Pe Large; eapply Rle_trans; [exact Main |]; apply Rmult_le_compat_l;
    [lra |].
  assert (0 < ln (1 + epsilon)) by (rewrite <- ln_1; apply ln_increasing; lra).
  rewrite <- (exp_ln (1 + epsilon)) by lra; apply exp_le, quotient_le; auto; set (l := ln _) in *.
  assert (mu * INR n / l * l = mu * INR n) by (field; lra); nra.
Qed.
