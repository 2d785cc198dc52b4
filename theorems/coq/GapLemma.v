(** * The gap lemma: the largest of several independent variables usually stands clear

    These are the results of Races.v, for scores that are the variables themselves. *)
From Relubias Require Export Races.

Lemma column_is_scores W : column W = scores 1 (fun _ => 0) (fun _ => 1) W.
Proof. extensionality i; unfold column, scores, dot; simpl; ring. Qed.

Lemma rest_of_weight K W : (0 < K)%nat ->
  0 <= 1 - top_weight K W <= Rmin 1 (excess (seq 0 K) (column W)).
Proof.
  intros Some%range_nonempty; unfold top_weight, largest; rewrite total_exp by auto using seq_NoDup.
  pose proof (excess_nonneg (seq 0 K) (column W)); set (z := excess _ _) in *.
  pose proof (exp_pos (column W (argmax (seq 0 K) (column W)))); set (w := _ / _).
  assert (w * (1 + z) = 1) by (unfold w; field; lra); order_cases; nra.
Qed.

Lemma rest_in_unit_range K r : (0 < K)%nat -> 0 <= r ->
  in_unit_range (fun W => Rmin 1 (r * (1 - top_weight K W))).
Proof. intros PK Pr W; destruct (rest_of_weight K W PK) as [P _]; order_cases; nra. Qed.

Theorem gap_lemma : forall (Q : law) (K : nat) (d p_close r t w_rest : R),
  is_law Q -> (forall i, (i < K)%nat -> density_at_most (Q i) d) ->
  is_probability K 1 Q (top_two_within K t) p_close ->
  is_mean K 1 Q (fun W => Rmin 1 (r * (1 - top_weight K W))) w_rest -> (0 < K)%nat -> 0 < d ->
  0 < r -> 0 <= t -> r >= 1 ->
  p_close <= d * t * INR K /\
  w_rest <= d * INR K * (1 + ln r).
Proof.
  intros Q K d p r t w Law Density [_ Upper] [_ Mean] PK Pd _ Pt Lr.
  pose proof (range_nonempty K PK) as Some; assert (Rows := fun i => proj1 (in_range K i)).
  assert (Unit : d / Rabs 1 = d) by (rewrite Rabs_R1; lra); split.
  - eapply Rle_trans; [exact Upper |]; eapply upper_within; cycle 1.
    + eapply Rle_trans; [apply (close_race_is_rare K 1 Q (seq 0 K) (fun _ => 0) (fun _ => 1) d O)
        with (t := t);
        auto; lra | rewrite seq_length, Unit; lra].
    + intros W _ (i & i' & Li%in_range & Li'%in_range & D & Near & Near');
        rewrite <- column_is_scores.
      now apply (two_near_top _ _ _ i i').
  - (* Rounding multiplies the excess by at most exp (2 e). *)
    eapply Rle_trans; [exact Mean |]; eapply Rle_trans;
      [apply (upper_mean_by_rounding K 1 Q Law (fun e =>
        INR K * (d * (1 + (ln r + 2 * e)) + e)) 1) | lra];
      [apply rest_in_unit_range; auto; lra | lra | smooth |].
    intros e k He Fine; pose proof (exp_ineq1_le (2 * e)).
    exists (fun c => Rmin 1 (r * exp (2 * e) * excess (seq 0 K) (column (draw Q c)))); split.
    + intros c _ W _ Near; pose proof (rest_of_weight K W PK) as Rest.
      destruct (Rlt_dec (exp (2 * e) * excess (seq 0 K) (column (draw Q c))) 1) as [Clear |];
        [| order_cases; nra].
      apply (clear_leader_stays _ Some e _ (column W)) in Clear as [_ Less]; [order_cases; nra |].
      intros i Li%Rows; apply Near; lia.
    + rewrite (mean_ext _ _ (fun c => Rmin 1 (r * exp (2 * e) *
        excess (seq 0 K) (scores 1 (fun _ => 0) (fun _ => 1) (draw Q c)))))
          by (intros; now rewrite column_is_scores).
      eapply Rle_trans; [apply (rounded_excess K 1 Q _ _ _ d O) with (e := e); auto; nra |].
      rewrite seq_length, Unit, ln_mult, ln_exp; lra.
Qed.
