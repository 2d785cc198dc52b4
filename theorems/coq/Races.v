(** * Independent scores with bounded densities rarely race closely

    Score i is [shift i] plus the product of row i with x. Draw that row last: to trail the leader
    by at most t, the score must fall in an interval of length t. *)
From Relubias Require Export Leader Rounding.

(** The sum of ln (N/a) for a from 1 to N is at most N, as the integral of -ln is 1. *)
Lemma total_ln N : INR N * ln (INR N) - INR N <= total (seq 1 N) (fun a => ln (INR a)).
Proof.
  induction N as [| N IH]; [simpl; lra |]; rewrite seq_S, total_app; cbn [total Nat.add].
  enough (INR N * (ln (INR (S N)) - ln (INR N)) <= 1) by (rewrite S_INR in *; lra).
  rewrite S_INR; destruct (pos_INR N) as [P | <-]; [| lra].
  pose proof (Rinv_0_lt_compat _ P); pose proof (Rinv_r (INR N) ltac:(lra)).
  replace (INR N + 1) with (INR N * (1 + / INR N)) by lra; rewrite ln_mult by lra.
  pose proof (ln_below_tangent (1 + / INR N) ltac:(lra)); nra.
Qed.

(** A mean from the tails: cut the range into N levels, and count the levels that z reaches. *)
Lemma mean_by_levels {T} (l : list T) `{Nonempty T l} (z : T -> R) d p : 0 <= d ->
  (forall a, 0 <= z a <= 1) ->
  (forall v, 0 < v <= 1 -> fraction l (fun a => v <= z a) <= p - d * ln v) -> mean l z <= p + d.
Proof.
  intros Pd Range Tail; apply le_by_epsilon; intros e (N & Small & PN%lt_0_INR)%archimed_cor1.
  pose proof (Rinv_0_lt_compat _ PN) as Step; pose proof (Rinv_r (INR N) ltac:(lra)) as One.
  set (count := fun K a => total (seq 1 K) (fun b => indicator (INR b * / INR N <= z a))).
  assert (Levels : forall a K, Rmin (z a) (INR (S K) * / INR N) <= / INR N * count K a + / INR N).
  { intros a; unfold count; induction K as [| K IH]; [simpl; order_cases; lra |].
    rewrite seq_S, total_app, (S_INR (S K)); cbn [total Nat.add]; indicators; order_cases; lra. }
  eapply Rle_trans; [apply (mean_le_affine l z (count N) (/ INR N) (/ INR N)) |].
  { intros a _; specialize (Levels a N); specialize (Range a); rewrite S_INR in Levels; order_cases;
      lra. }
  enough (mean l (count N) / INR N <= p + d) by lra; apply quotient_le; auto.
  unfold count; rewrite mean_total.
  eapply Rle_trans; [apply (total_le _ _ (fun b => p + d * ln (INR N) + - d * ln (INR b))) |].
  - intros b Ib%in_seq; assert (1 <= INR b <= INR N)
      by (split; [apply one_le_INR | apply le_INR]; lia).
    eapply Rle_trans; [apply Tail; nra |]; rewrite ln_mult, ln_Rinv by lra; lra.
  - rewrite total_plus, total_const, total_scale, seq_length; pose proof (total_ln N); nra.
Qed.

Lemma min_one_total {T} (l : list T) (f : T -> R) : (forall a, 0 <= f a) ->
  Rmin 1 (total l f) <= total l (fun a => Rmin 1 (f a)).
Proof.
  intros P; induction l as [| a l IH]; simpl; [apply Rmin_r |].
  pose proof (total_nonneg l f P); specialize (P a); set (rest := total l (fun a => Rmin 1 (f a)))
    in *.
  clearbody rest; order_cases; lra.
Qed.

Definition scores n (shift x : vec) (W : mat) : vec := fun i => shift i + dot n (W i) x.
Definition size n (x : vec) := total (seq 0 n) (fun j => Rabs (x j)).

Lemma size_nonneg n x : 0 <= size n x.
Proof. apply total_nonneg; intros; apply Rabs_pos. Qed.

Lemma scores_moved m n l shift x e W W' : (forall i, In i l -> (i < m)%nat) -> within m n e W' W ->
  moved l (size n x * e) (scores n shift x W) (scores n shift x W').
Proof.
  intros Rows Near i Li%Rows; unfold scores, dot, size.
  assert (Each : forall j, In j (seq 0 n) -> Rabs ((W' i j - W i j) * x j) <= Rabs (x j) * e).
  { intros j Lj%in_range; rewrite Rabs_mult; generalize (Near i j Li Lj) (Rabs_pos (x j)); nra. }
  induction (seq 0 n) as [| j js IH]; simpl; [abs_cases; lra |].
  generalize (Each j (or_introl eq_refl)) (IH (fun j I => Each j (or_intror I))).
  generalize (Rabs (x j)) (total js (fun j => Rabs (x j))); intros ? ?; abs_cases; lra.
Qed.

Section Races.
  Variables (m n : nat) (Q : law) (l : list nat) (shift x : vec) (d : R) (j : nat).
  Hypotheses (Some : l <> []) (Rows : forall i, In i l -> (i < m)%nat).
  Hypotheses (Pd : 0 < d) (Density : forall i, In i l -> density_at_most (Q i) d).
  Hypotheses (Lj : (j < n)%nat) (Nonzero : x j <> 0).
  Let X c := scores n shift x (draw Q c).
  (** A bound on the density of each score. *)
  Let d' := d / Rabs (x j).

  Lemma score_density_nonneg : 0 <= d'.
  Proof. apply quotient_nonneg; [lra | now apply Rabs_pos_lt]. Qed.

  Lemma rarely_trails k e i t : width k <= e -> In i l -> 0 <= t ->
    fraction (cubes m n k) (fun c => trails l t (X c) i) <= d' * t + e.
  Proof.
    intros Fine I Pt; pose proof (width_pos k); unfold fraction, cubes.
    rewrite (mean_redraw _ _ m i) by auto; apply mean_le_const; [apply _ |]; intros c _.
    apply (spread_dot (grid k) n (fun _ => Q i) x (shift i) j d e); auto using density_spread;
      try lra.
    intros a b _ _ [_ Close] [Behind _].
    assert (Own : forall row, X (set c i row) i = shift i + dot n (fun j => Q i (row j)) x)
      by (intros; unfold X, scores, draw, set; now rewrite Nat.eqb_refl).
    rewrite <- !Own; set (r := argmax l (X (set c i b))) in *.
    assert (X (set c i b) r = X (set c i a) r)
      by (unfold X, scores, draw, set; index_cases; congruence).
    pose proof (argmax_top l (X (set c i b)) i I).
    pose proof (argmax_top l (X (set c i a)) r (argmax_in _ _ Some)); fold r in H1; lra.
  Qed.

  Lemma rounded_close_race k e t : width k <= e -> 0 <= t ->
    fraction (cubes m n k) (fun c => close_race l t (X c)) <= INR (length l) * (d' * t + e).
  Proof.
    intros; eapply Rle_trans; [apply (fraction_exists _ l (fun i c => trails l t (X c) i)) |].
    apply total_le_const; intros; now apply rarely_trails.
  Qed.

  (** The weight r exp(-s) of one who trails by s reaches v only if s is at most ln (r/v). *)
  Lemma rounded_excess k e r : width k <= e -> 1 <= r ->
    mean (cubes m n k) (fun c => Rmin 1 (r * excess l (X c))) <=
    INR (length l) * (d' * (1 + ln r) + e).
  Proof.
    intros Fine Lr; assert (P : forall c i, 0 <= r * lag l (X c) i)
      by (intros c i; pose proof (lag_nonneg l (X c) i); nra).
    apply Rle_trans with (mean (cubes m n k) (fun c =>
      total l (fun i => Rmin 1 (r * lag l (X c) i)))).
    { apply mean_le; intros c _; unfold excess; rewrite <- total_scale; now apply min_one_total. }
    rewrite mean_total; apply total_le_const; intros i I.
    replace (d' * (1 + ln r) + e) with ((d' * ln r + e) + d') by ring.
    apply mean_by_levels; [apply _ | apply score_density_nonneg | |].
    { intros c; specialize (P c i); order_cases; lra. }
    intros v Hv; pose proof (ln_monotone v r ltac:(lra)).
    eapply Rle_trans; [| eapply Rle_trans; [apply (rarely_trails k e i (ln r - ln v)); auto |];
      lra].
    apply fraction_le; intros c _ Large; assert (L : v <= r * lag l (X c) i) by (order_cases; lra).
    revert L; unfold lag; index_cases; [lra |]; intros L; split; auto.
    pose proof (ln_monotone _ _ (conj (proj1 Hv) L)) as Log.
    rewrite ln_mult, ln_exp in Log; lra || apply exp_pos.
  Qed.

  Hypothesis Law : is_law Q.

  Theorem close_race_is_rare t : 0 <= t ->
    upper m n Q (fun W => close_race l t (scores n shift x W)) <= INR (length l) * (d' * t).
  Proof.
    intros Pt; by_rounding (fun e => INR (length l) * (d' * (t + 2 * (size n x * e)) + e)) 1;
      [lra |].
    intros e k He Fine; pose proof (size_nonneg n x).
    eapply Rle_trans; [| apply (rounded_close_race k); auto; nra].
    apply fraction_le; intros c _ (W & _ & Near & Close).
    eapply close_race_moved; eauto; now apply (scores_moved m).
  Qed.
End Races.
