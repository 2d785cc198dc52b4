(** * From a bound at each point to a bound on the rate

    A bound that is affine in the point's chance passes to the mean. A concave one lies below an
    affine one, which is Jensen's inequality. *)
From Relubias Require Export Probability Psi.

Section Rates.
  Variable s : scenario.
  Notation m := (classes s).
  Notation n := (dimension s).
  Hypothesis Formed : well_formed s.

  Instance points_nonempty : Nonempty (points s).
  Proof. apply Formed. Qed.

  Lemma label_is_class x y : In (x, y) (points s) -> (y < m)%nat.
  Proof. apply Formed. Qed.

  Lemma chance_range x : 0 <= chance s x <= 1.
  Proof. apply fraction_range, _. Qed.

  Lemma chance_rate_range : 0 <= chance_rate s <= 1.
  Proof. split; [apply mean_ge_const | apply mean_le_const]; try apply _; intros;
    apply chance_range. Qed.

  Variables (Q : law) (A : attack) (rate : R).
  Hypothesis Rate : is_rate s Q A rate.

  Lemma rate_le_line a b :
    at_each_point s (fun x y => upper m n Q (fools s A x y) <= a + b * chance s x) ->
    rate <= a + b * chance_rate s.
  Proof.
    intros H; eapply Rle_trans; [apply Rate |]; rewrite Rplus_comm; apply mean_le_affine;
      [apply _ |].
    intros [x y] I; specialize (H x y I); simpl; lra.
  Qed.

  Lemma rate_le_Psi K a :
    at_each_point s (fun x y => upper m n Q (fools s A x y) <= Psi K (chance s x) + a) ->
    rate <= Psi K (chance_rate s) + a.
  Proof.
    intros H; eapply Rle_trans; [apply Rate |]; apply mean_le_Psi;
      [apply _ | intros; apply chance_range |].
    intros [x y] I; exact (H x y I).
  Qed.

  (** A rate depends only on the attack's directions at the points. *)
  Lemma is_rate_ext (A' : attack) :
    at_each_point s (fun x y => forall W, A W x y = A' W x y) -> is_rate s Q A' rate.
  Proof.
    intros H; assert (Same : forall p, In p (points s) ->
      fools s A (fst p) (snd p) = fools s A' (fst p) (snd p)).
    { intros [x y] I; extensionality W; unfold fools; simpl; now rewrite (H x y I). }
    destruct Rate as [Low High]; split;
      [eapply Rle_trans; [| exact Low] | eapply Rle_trans; [exact High |]];
      apply mean_le; intros p ->%Same; lra.
  Qed.
End Rates.

(** A theorem about every rate with [is_rate] is never empty. *)
Lemma some_rate s Q A :
  is_rate s Q A (over_points s (fun x y => upper (classes s) (dimension s) Q (fools s A x y))).
Proof. split; [apply mean_le; intros; apply lower_le_upper | lra]. Qed.

(** The rate of m - 1 tries is at most m - 1 times chance. *)
Lemma tries_le_linear s : well_formed s -> INR (classes s) >= 2 ->
  Psi (classes s - 1) (chance_rate s) <= (INR (classes s) - 1) * chance_rate s.
Proof.
  intros Formed Two%INR_ge_2; replace (INR _ - 1) with (INR (classes s - 1))
    by (apply minus_INR; lia).
  now apply Psi_le_linear, chance_rate_range.
Qed.
