(** * The label's row is independent of the target

    The target and the softmax weights of the rivals do not depend on the label's row of the mask.
    So draw that row last: its n entries rarely fall in intervals that the other rows have fixed. *)
From Relubias Require Export Directions Races Laws Psi.

Section LabelRow.
  Variables (s : scenario) (x : vec) (y : nat) (q : R -> R) (d : R).
  Notation m := (classes s).
  Notation n := (dimension s).
  Hypotheses (Two : (2 <= m)%nat) (Ly : (y < m)%nat) (Pd : 0 < d) (Density : density_at_most q d).
  Let Some := rivals_nonempty s y Two Ly.
  Let Rows := rival_is_class s y.
  Let X W := masked_logit s W x.
  Let rounded := draw (iid q).

  Lemma logits_ignore_label c row i : In i (rivals s y) ->
    X (rounded (set c y row)) i = X (rounded c) i.
  Proof. intros [_ D]%in_rivals; unfold X, masked_logit, rounded, draw, set; now index_cases. Qed.

  Lemma target_ignores_label c row :
    target s (rounded (set c y row)) x y = target s (rounded c) x y.
  Proof. apply argmax_ext, logits_ignore_label. Qed.

  Definition falls_in (low : vec) len (row : vec) :=
    exists j, (j < n)%nat /\ low j <= q (row j) <= low j + len.

  Lemma row_avoids k e low len p : width k <= e -> 0 <= len -> d * len + e <= p <= 1 ->
    fraction (tuples 0 (grid k) n) (falls_in low len) <= Psi n p.
  Proof.
    intros Fine Plen Hp; set (inside := fun j u => low j <= q u <= low j + len).
    rewrite (fraction_ext _ _ (fun row => ~ forall j, (j < n)%nat -> ~ inside j (row j))).
    2: { intros row _; split; [intros (j & L & I) No; exact (No j L I) |].
         intros Hit; apply NNPP; intros No; apply Hit; intros j L I; apply No; now exists j. }
    rewrite fraction_not, (fraction_forall _ _ n (fun j u => ~ inside j u)) by apply _.
    unfold Psi; rewrite <- product_const; apply Rplus_le_compat_l, Ropp_le_contravar, product_le.
    intros j _; rewrite fraction_not by apply _;
      enough (fraction (grid k) (inside j) <= d * len + e) by lra.
    apply (density_spread q d k e); auto; unfold inside; intros; lra.
  Qed.

  Lemma row_avoids_linear k e low len : width k <= e -> 0 <= len ->
    fraction (tuples 0 (grid k) n) (falls_in low len) <= INR n * (d * len + e).
  Proof.
    intros Fine Plen; pose proof (width_pos k); set (p := d * len + e); assert (0 <= p)
      by (unfold p; nra).
    eapply Rle_trans; [apply (fraction_le _ _ (fun row => exists j, In j (seq 0 n) /\ low j <=
      q (row j) <= low j + len)) |].
    { intros row _ (j & ?%in_range & ?); eauto. }
    eapply Rle_trans; [apply fraction_exists |]; eapply Rle_trans;
      [apply (total_le_const _ _ p) | rewrite seq_length; lra].
    intros j L%in_range; unfold fraction.
    rewrite (mean_entry _ _ n j (fun u => indicator (low j <= q u <= low j + len))) by auto.
    apply (density_spread q d k e); auto; intros; lra.
  Qed.

  (** ** A small gap between the target's row and the label's *)

  (** Rounding rarely changes the target. At x = 0 it never does, as the mask adds nothing to the
      logits; this is where the theorem needs a rule for ties that does not look at the mask. *)
  Lemma target_is_stable : exists K, forall e k, 0 < e -> width k <= e ->
    fraction (cubes m n k) (fun c => exists W,
      within m n e W (rounded c) /\ target s W x y <> target s (rounded c) x y) <= K * e.
  Proof.
    destruct (classic (exists j, (j < n)%nat /\ x j <> 0)) as [(j & Lj & Nonzero) | Zero].
    - exists (INR (length (rivals s y)) * (d / Rabs (x j) * (2 * size n x) + 1));
        intros e k Pe Fine.
      pose proof (size_nonneg n x); eapply Rle_trans; [| eapply Rle_trans;
        [apply (rounded_close_race m n (iid q) (rivals s y) (logit s x) x d j)
          with (k := k) (e := e)
           (t := 2 * (size n x * e)); auto; nra | lra]].
      apply fraction_le; intros c _ (W & Near & Changed); exists (target s W x y).
      split; [now apply argmax_in |]; apply new_leader; auto; now apply (scores_moved m).
    - exists 0; intros e k _ _; rewrite fraction_none; [lra | apply _ |];
        intros c _ (W & _ & Changed).
      apply Changed, argmax_ext; intros i _; unfold masked_logit; f_equal; apply total_ext.
      intros j L%in_range; replace (x j) with 0; [ring |]; apply NNPP; intros ?; apply Zero; eauto.
  Qed.

  Theorem small_gap_is_rare small mu : 0 <= small < mu -> 2 * d * mu <= 1 ->
    upper m n (iid q) (fun W => exists j, (j < n)%nat /\ Rabs (mask_gap s x y W j) <= small) <=
    Psi n (2 * d * mu).
  Proof.
    intros Small Likely; destruct target_is_stable as (K & Stable); set (p := 2 * d * mu) in *.
    set (most := d * (mu - small) / (4 * d + 1)); assert (0 < most)
      by (apply Rdiv_lt_0_compat; nra).
    assert (Most : most * (4 * d + 1) = d * (mu - small)) by (unfold most; field; lra);
      clearbody most.
    by_rounding (fun e => K * e + Psi n p) most; [lra |]; intros e k He Fine.
    set (low := fun c j => rounded c (target s (rounded c) x y) j - (small + 2 * e)).
    eapply Rle_trans; [apply fraction_union
      with (B := fun c => falls_in (low c) (2 * (small + 2 * e)) (c y)) |
      apply Rplus_le_compat; [now apply (Stable e k) |]].
    - intros c _ (W & _ & Near & j & Lj & Gap); cbv beta.
      destruct (Nat.eq_dec (target s W x y) (target s (rounded c) x y)) as [Same |];
        [right | eauto].
      exists j; split; auto; unfold low; rewrite <- Same.
      generalize (Near _ j (proj1 (target_is_rival s x y Two Ly W)) Lj) (Near y j Ly Lj).
      unfold mask_gap, rounded, draw, iid in *; abs_cases; lra.
    - unfold fraction, cubes; rewrite (mean_redraw _ _ m y) by auto; apply mean_le_const;
        [apply _ |].
      intros c _; eapply Rle_trans;
        [| apply (row_avoids k e (low c) (2 * (small + 2 * e))); unfold p in *; nra].
      apply fraction_le; intros row _ (j & Lj & Inside); exists j; split; auto; revert Inside.
      unfold low; rewrite target_ignores_label;
        pose proof (target_is_rival s x y Two Ly (rounded c)).
      set (r := target s (rounded c) x y) in *; unfold rounded, draw, set; index_cases; tauto.
  Qed.

  (** ** An interval around the target's row, which grows with the other rivals' weight *)

  Variables (shift room : mat) (span slack : R).
  (** In some coordinate, the label's entry is in an interval of length excess * span + slack. *)
  Definition in_doubt W := exists j, (j < n)%nat /\
    let r := target s W x y in let z := excess (rivals s y) (X W) in
    0 <= W r j + room r j <= span /\
    - z * (W r j + room r j) <= W y j - W r j - shift r j <=
        z * (span - (W r j + room r j)) + slack.

  (** Given the rivals, that has probability at most min(1, factor * excess) + n d slack, and the
      gap lemma bounds the mean of the first term. *)
  Theorem doubt_is_rare j factor : (j < n)%nat -> Rabs (x j) = 1 -> 0 <= span -> 0 <= slack ->
    1 <= factor -> INR n * d * span <= factor ->
    upper m n (iid q) in_doubt <= INR n * d * slack + (INR m - 1) * (d * (1 + ln factor)).
  Proof.
    intros Lj Unit Pspan Pslack One Factor; pose proof (size_nonneg n x); pose proof (pos_INR n).
    by_rounding (fun e => (INR m - 1) * (d * (1 + (ln factor + 2 * (size n x * e))) + e) +
      INR n * (d * (slack + 6 * e) + e)) 1; [lra |].
    intros e k He Fine; set (grow := exp (2 * (size n x * e))).
    assert (1 <= grow) by (pose proof (exp_ineq1_le (2 * (size n x * e))); unfold grow; nra).
    assert (0 <= INR n * (d * (slack + 6 * e) + e)) by (apply Rmult_le_pos; nra).
    unfold fraction, cubes; rewrite (mean_redraw _ _ m y) by auto; eapply Rle_trans;
      [apply (mean_le_affine (cubes m n k) _ (fun c =>
        Rmin 1 (factor * grow * excess (rivals s y) (X (rounded c))))
        1 (INR n * (d * (slack + 6 * e) + e))) |].
    2: { apply Rplus_le_compat_r; rewrite Rmult_1_l; eapply Rle_trans.
         - apply (rounded_excess m n (iid q) (rivals s y) (logit s x) x d j) with (e := e); auto;
             abs_cases; nra.
         - rewrite count_rivals, Unit, ln_mult by (auto; lra); unfold grow; rewrite ln_exp; lra. }
    intros c _; rewrite Rmult_1_l, Rmult_assoc;
      pose proof (excess_nonneg (rivals s y) (X (rounded c))).
    set (z := grow * excess _ _); assert (Pz : 0 <= z) by (unfold z; nra).
    unfold Rmin; destruct Rle_dec as [_ | Clear].
    { apply mean_le_const; [apply _ |]; intros; indicators; lra. }
    assert (Lz : z < 1) by nra; set (r := target s (rounded c) x y).
    set (low := fun j => rounded c r j + shift r j - z * (rounded c r j + room r j) - 3 * e).
    apply Rle_trans with (INR n * (d * (z * span + slack + 6 * e) + e)); [| nra].
    eapply Rle_trans; [| apply (row_avoids_linear k e low); nra].
    apply fraction_le; intros row _ (W & _ & Near & i & Li & Room & Doubt); exists i; split; auto.
    destruct (clear_leader_stays _ Some (size n x * e) (X (rounded (set c y row))) (X W))
      as [Same Less];
      [now apply (scores_moved m) |
        now rewrite (excess_ext _ Some _ _ (logits_ignore_label c row)) |].
    rewrite (excess_ext _ Some _ _ (logits_ignore_label c row)) in Less; fold grow z in Less.
    change (target s W x y = target s (rounded (set c y row)) x y) in Same.
    rewrite target_ignores_label in Same; fold r in Same; rewrite Same in *.
    destruct (target_is_rival s x y Two Ly (rounded c)) as [Lr D]; fold r in Lr, D.
    generalize (Near r i Lr Li) (Near y i Ly Li); unfold low, rounded, draw, iid, set.
    index_cases; try tauto; intros Own Label; set (z' := excess _ (X W)) in *.
    assert (- z * (W r i + room r i) <= W y i - W r i - shift r i <=
      z * (span - (W r i + room r i)) + slack)
      by (clear - Less Room Doubt; nra).
    assert (- e <= z * (W r i - q (c r i)) <= e) by (clear - Own Pz Lz; abs_cases; nra).
    clear - Own Label H4 H5; abs_cases; lra.
  Qed.
End LabelRow.
