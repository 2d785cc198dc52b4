(** * The signs of one fixed rival's row minus the label's, where entries are alike *)
From Relubias Require Export Tries NeymanPearson.

Section OneRival.
  Variables (m n r y : nat) (q : R -> R) (d : R).
  Hypotheses (Pd : 0 < d) (Density : density_at_most q d).
  Hypotheses (Lr : (r < m)%nat) (Ly : (y < m)%nat) (Rival : r <> y).

  Lemma mean_weight_of_rows k A (ok : nat -> R -> R -> R -> Prop) :
    mean (cubes m n k) (fun c => weight n A (fun j t => indicator (ok j t (c r j) (c y j)))) =
    weight n A (fun j t => pairs k (ok j t)).
  Proof.
    rewrite <- mean_two_rows; now apply (mean_two_entries _ _ m r y
      (fun a b => weight n A (fun j t => indicator (ok j t (a j) (b j))))).
  Qed.

  (** A masked gradient is almost never 0. *)
  Lemma rarely_zero j u : (j < n)%nat -> upper m n (iid q) (fun W => u + (W r j - W y j) = 0) <= 0.
  Proof.
    intros Lj; by_rounding (fun e => d * (2 * (2 * e)) + e) 1; [lra |]; intros e k He Fine.
    set (close := fun a b => Rabs (u + (q a - q b)) <= 2 * e).
    apply Rle_trans with (fraction (cubes m n k) (fun c => close (c r j) (c y j))).
    - apply fraction_le; intros c _ (W & _ & Near & Zero).
      generalize (Near r j Lr Lj) (Near y j Ly Lj); unfold close, draw, iid; abs_cases; lra.
    - unfold fraction, cubes.
      rewrite (mean_two_entries _ _ m r y (fun a b => indicator (close (a j) (b j)))) by auto.
      rewrite (mean_ext _ _ _ (fun b _ =>
        mean_entry 0 (grid k) n j (fun a => indicator (close a (b j))) Lj)).
      rewrite (mean_entry 0 (grid k) n j (fun b => mean (grid k) (fun a => indicator (close a b))))
        by auto.
      apply pairs_close; auto; lra.
  Qed.

  Variables (small mu theta : R).
  Hypotheses (Small : 0 <= small < mu) (Leak : leaks q mu theta).

  (** Adding a gradient u below mu biases each sign by at most theta, and the signs stay
      independent. *)
  Theorem biased_signs (u : vec) A a b : (forall j, (j < n)%nat -> Rabs (u j) <= small) ->
    bounds_weight n theta a b ->
    upper m n (iid q) (fun W => some_corner n A (fun j t => 0 <= t * (u j + (W r j - W y j)))) <=
    a + b * fraction (corners n) A.
  Proof.
    intros Hu Line; destruct Leak as (Theta & K & PK & Close).
    by_rounding (fun e => a + b * fraction (corners n) A + 2 ^ n *
      ((1 + (K + 4 * d + 1) * e) ^ n - 1))
      ((mu - small) / 2).
    { rewrite Rmult_0_r, Rplus_0_r, pow1; lra. }
    intros e k He Fine; set (ok := fun j t a b => - (2 * e) <= t * (u j + (q a - q b))).
    apply Rle_trans with (weight n A (fun j t => pairs k (ok j t))).
    { rewrite <- mean_weight_of_rows; eapply Rle_trans;
        [| apply mean_le; intros ? _; apply some_corner_le].
      apply fraction_le; intros c _ (W & _ & Near & Hit); revert Hit; apply some_corner_weaken.
      intros j t Lj Sign; generalize (Near r j Lr Lj) (Near y j Ly Lj); unfold ok, draw, iid.
      destruct Sign; subst t; abs_cases; lra. }
    set (bias := fun j => Rmax (- theta) (Rmin theta (pairs k (ok j 1) - pairs k (ok j (-1))))).
    eapply Rle_trans; [| apply Rplus_le_compat_r, (Line bias)];
      [| intros; unfold bias; apply Rabs_le; order_cases; lra].
    apply weight_close; [nra |]; intros j t Lj Sign.
    (* Neither sign is likelier than (1 + theta)/2, and the two overlap only near 0. *)
    assert (Each : forall t, t = -1 \/ t = 1 -> pairs k (ok j t) <= (1 + theta + K * e) / 2).
    { intros t' Sign'; apply Rle_trans with (pairs k (fun a b => - mu <= t' * (q a - q b))).
      - apply pairs_le; unfold ok; intros ? ?; specialize (Hu j Lj).
        destruct Sign'; subst t'; abs_cases; lra.
      - rewrite pairs_one_side by (auto; lra); specialize (Close k); nra. }
    assert (Both : pairs k (ok j 1) + pairs k (ok j (-1)) <= 1 + (d * (2 * (2 * e)) + e)).
    { rewrite (pairs_cover k _ _ (fun a b => Rabs (u j + (q a - q b)) <= 2 * e)).
      - apply Rplus_le_compat_l, pairs_close; auto; lra.
      - intros ? ?; unfold ok; indicators; abs_cases; lra. }
    pose proof (Each 1 ltac:(auto)); pose proof (Each (-1) ltac:(auto)).
    pose proof (pairs_range k (ok j t)); assert (0 <= K * e) by nra; assert (0 <= d * e) by nra.
    unfold bias; destruct Sign; subst t; order_cases; lra.
  Qed.

  (** The signs of a symmetric difference are uniform, and independent of its size. So all n
      differences are large, with their signs in A, at least (1 - theta)^n times A's measure. *)
  Theorem large_gaps A :
    upper m n (iid q) (fun W => ~ some_corner n A (fun j t => small < t * (W r j - W y j))) <=
    1 - (1 - theta) ^ n * fraction (corners n) A.
  Proof.
    destruct Leak as (Theta & K & PK & Close).
    by_rounding (fun e => 1 - (1 - theta) ^ n * fraction (corners n) A + 2 ^ n *
      ((1 + K * e) ^ n - 1))
      ((mu - small) / 2).
    { rewrite Rmult_0_r, Rplus_0_r, pow1; lra. }
    intros e k He Fine; set (ok := fun (_ : nat) t a b => ~ - mu <= - t * (q a - q b)).
    apply Rle_trans with (1 - weight n A (fun j t => pairs k (ok j t))).
    - rewrite <- mean_weight_of_rows, <- (mean_const (cubes m n k) 1), <- mean_minus.
      apply mean_le; intros c _; eapply Rle_trans;
        [| apply Rplus_le_compat_l, Ropp_le_contravar, some_corner_ge; unfold ok; intros; lra].
      indicators; try lra; destruct H as (W & _ & Near & Miss); elim Miss; revert H0.
      apply some_corner_weaken; intros j t Lj Sign.
      generalize (Near r j Lr Lj) (Near y j Ly Lj); unfold ok, draw, iid.
      destruct Sign; subst t; abs_cases; lra.
    - replace (1 - theta) with (2 * ((1 - theta) / 2)) by lra; rewrite <- weight_const.
      enough (weight n A (fun _ _ => (1 - theta) / 2) <=
        weight n A (fun j t => pairs k (ok j t)) + 2 ^ n * ((1 + K * e) ^ n - 1)) by lra.
      apply weight_close; [nra |]; intros j t _ Sign; split; [apply pairs_range |].
      unfold ok; rewrite pairs_not, pairs_one_side by lra; specialize (Close k); nra.
  Qed.
End OneRival.
