(** * Lemma 4.1, repaired: adding independent terms does not raise a density

    Draw variable j last. The other terms then only shift it. *)
From Relubias Require Export Races.

Theorem lemma_4_1_repaired : forall (Q : law) (x : vec) (start : R) (K j : nat) (d p_inside t : R),
  let x_j := x j in
  is_law Q -> (j < K)%nat -> density_at_most (Q j) d ->
  is_probability K 1 Q (sum_between K x start (start + t)) p_inside -> (0 < K)%nat -> 0 < d ->
  0 <= t -> x_j <> 0 ->
  p_inside <= d * t / Rabs x_j.
Proof.
  intros Q x start K j d p t x_j Law Lj Density [_ Upper] _ Pd Pt Nonzero.
  eapply Rle_trans; [exact Upper |]; pose proof (size_nonneg K x).
  by_rounding (fun e => d / Rabs x_j * (t + 2 * (size K x * e)) + e) 1; [lra |]; intros e k He Fine.
  replace (t + _) with ((start + t + size K x * e) - (start - size K x * e)) by ring.
  apply (spread_sum (fun _ => 0) (tuples 0 (grid k) 1) K (fun i row => Q i (row O) * x i) j);
    try nra; auto.
  - apply spread_scale; auto; now apply spread_column, density_spread.
  - apply quotient_nonneg; [lra | now apply Rabs_pos_lt].
  - intros c (W & _ & Near & Between).
    assert (Turned : within 1 K e (fun _ => column W) (fun _ => column (draw Q c)))
      by (intros ? i _ Li; apply Near; lia).
    generalize (scores_moved 1 K [O] (fun _ => 0) x e _ _ ltac:(intros ? [<- | []]; lia) Turned O
      (or_introl eq_refl)).
    unfold sum_between, scores, dot, column, draw in *.
    rewrite (total_ext _ _ (fun i => W i O * x i)) in Between by (intros; ring); abs_cases; lra.
Qed.
