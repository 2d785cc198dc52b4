(** * Lemma 4.2, repaired: independent variables are likely to be far apart

    Given the first K variables, the next must avoid K intervals of length 2 psi. *)
From Relubias Require Export Rounding.

(** On a finite list. Each interval may take e more than its share, which costs K^2 e in all. *)
Lemma apart_on_list {T} d0 (l : list T) `{Nonempty T l} (f : nat -> T -> R) gap share e K :
  0 <= share -> 0 <= e ->
  (forall i z, (i < K)%nat -> fraction l (fun a => Rabs (z - f i a) <= gap) <= share + e) ->
  product K (fun i => Rmax 0 (1 - INR i * share)) - INR K ^ 2 * e <=
  fraction (tuples d0 l K) (fun v => forall i j, (i < j < K)%nat ->
    Rabs (f i (v i) - f j (v j)) > gap).
Proof.
  intros Ps Pe; induction K as [| K IH]; intros Hits.
  { apply mean_ge_const; [apply _ |]; intros; simpl; indicators; [lra | elim H1; lia]. }
  lapply IH; [clear IH | auto]; set (apart := fun v : nat -> T => forall i j, (i < j < K)%nat -> _).
  pose proof (pos_INR K); pose proof (fraction_range (tuples d0 l K) apart); intros IH.
  set (factor := Rmax 0 (1 - INR K * share)); assert (0 <= factor <= 1)
    by (unfold factor; order_cases; nra).
  assert (0 <= INR K * e) by nra.
  apply Rle_trans with (mean (tuples d0 l K) (fun v => factor * indicator (apart v) - INR K * e)).
  { rewrite mean_minus, mean_scale, mean_const, S_INR by apply _; cbn [product]; fold factor.
    assert (0 <= INR K ^ 2 * e) by nra; unfold fraction in *; nra. }
  unfold fraction; rewrite mean_tuples_S, mean_swap; apply mean_le; intros v _.
  set (next := fun a => forall i j, (i < j < S K)%nat ->
    Rabs (f i (set v K a i) - f j (set v K a j)) > gap).
  change (factor * indicator (apart v) - INR K * e <= fraction l next).
  pose proof (fraction_range l next); destruct (indicator_cases (apart v)) as [[Apart ->] | [_ ->]];
    [| lra].
  enough (fraction l (fun a => ~ next a) <= INR (length (seq 0 K)) * (share + e)) as Near
    by (rewrite fraction_not, seq_length in Near by auto; unfold factor; order_cases; lra).
  eapply Rle_trans; [| apply total_le_const; intros i _; apply (Hits K (f i (v i)) (le_n _))].
  eapply Rle_trans; [apply fraction_le | apply fraction_exists]; cbv beta.
  intros a _ Close; apply NNPP; intros Far; apply Close; intros i j L; unfold set.
  index_cases; try lia; [subst j | apply Apart; lia].
  apply Rnot_le_gt; intros ?; apply Far; exists i; split; [apply in_range; lia | auto].
Qed.

Theorem lemma_4_2_repaired : forall (Q : law) (K : nat) (d p_apart psi : R),
  is_law Q -> (forall i, (i < K)%nat -> density_at_most (Q i) d) ->
  is_probability K 1 Q (all_apart K psi) p_apart -> (0 < K)%nat -> 0 < d -> 0 < psi ->
  p_apart >= product K (fun i => Rmax 0 (1 - 2 * d * psi * INR i)).
Proof.
  intros Q K d p psi Law Density [Lower _] _ Pd Ppsi; unfold lower in Lower.
  rewrite (product_ext K _ (fun i => Rmax 0 (1 - INR i * (2 * d * psi))))
    by (intros; f_equal; ring).
  set (bound := product K _); enough (upper K 1 Q (fun W => ~ all_apart K psi W) <= 1 - bound)
    by lra.
  by_rounding (fun e => 1 - (bound - INR K ^ 2 * ((4 * d + 1) * e))) 1; [lra |]; intros e k He Fine.
  eapply Rle_trans; [| apply Rplus_le_compat_l, Ropp_le_contravar,
    (apart_on_list (fun _ => 0) (tuples 0 (grid k) 1) (fun i row => Q i (row O)) (psi + 2 * e));
      try nra].
  - fold (1 - fraction (cubes K 1 k)
      (fun v => forall i j, (i < j < K)%nat -> Rabs (Q i (v i O) - Q j (v j O)) > psi + 2 * e)).
    eapply Rle_trans; [| right; apply (fraction_not (cubes K 1 k))].
    apply fraction_le; intros c _ (W & _ & Near & Close) Apart; apply Close; intros i j L.
    generalize (Apart i j L) (Near i O ltac:(lia) ltac:(lia)) (Near j O ltac:(lia) ltac:(lia)).
    unfold column, draw; abs_cases; lra.
  - intros i z Li; replace (_ + (4 * d + 1) * e) with (d * (2 * (psi + 2 * e)) + e) by ring.
    apply (spread_column (grid k) (Q i)); [apply density_spread; auto | lra |].
    intros a b _ _; abs_cases; lra.
Qed.
