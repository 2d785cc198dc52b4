(** * Problem 1: the margin of the nine points, and fitting any consistent data *)
From Relubias Require Export Networks.

(** The midpoint of (1, 1) and (2, 1) cannot have both of their labels. *)
Theorem homework_1a : forall (classifier : R -> R -> R) (r_any : R),
  keeps_margin classifier r_any ->
  exists (r_corner : R),
  keeps_margin (fun a b => Rmax a b - 3 / 2) r_corner /\
  r_any <= 1 / 2 /\
  r_corner = 1 / 2.
Proof.
  intros classifier r Keeps; exists (1 / 2); repeat split.
  - intros p q a b Ip Iq Near; assert (Square : (a - p) ^ 2 + (b - q) ^ 2 < (1 / 2) ^ 2)
      by (apply sqrt_lt_0_alt; rewrite sqrt_pow2; lra).
    generalize (pow2_ge_0 (a - p)) (pow2_ge_0 (b - q)); intros.
    assert (- (1 / 2) < a - p < 1 / 2 /\ - (1 / 2) < b - q < 1 / 2) as Box by (repeat split; nra).
    clear - Box Ip Iq; simpl in *; unfold step; indicators; order_cases; lra.
  - apply Rnot_lt_le; intros Wide.
    assert (Half : forall p, p = 1 \/ p = 2 -> sqrt ((3 / 2 - p) ^ 2 + (1 - 1) ^ 2) < r)
      by (intros p Hp; replace (_ + _) with ((1 / 2) ^ 2) by (destruct Hp; subst; lra);
          rewrite sqrt_pow2; lra).
    pose proof (Keeps 1 1 (3 / 2) 1 ltac:(simpl; auto) ltac:(simpl; auto) ltac:(auto)) as Left.
    pose proof (Keeps 2 1 (3 / 2) 1 ltac:(simpl; auto) ltac:(simpl; auto) ltac:(auto)) as Right.
    revert Left Right; unfold step; indicators; order_cases; lra.
Qed.

(** The point farthest from the origin is alone beyond some plane normal to it. *)
Lemma farthest_point n (X : nat -> vec) i k : (exists j, (j < n)%nat /\ X k j <> X i j) ->
  dot n (X i) (X i) <= dot n (X k) (X k) -> dot n (X k) (X i) < dot n (X k) (X k).
Proof.
  intros (j & L%in_range & Differ) Farther.
  assert (Apart : 0 < total (seq 0 n) (fun j => (X k j - X i j) ^ 2)).
  { eapply Rlt_le_trans; [| apply (term_le_total _ _ j); auto using pow2_ge_0]; cbv beta; nra. }
  rewrite (total_ext _ _ (fun j => X k j * X k j + X i j * X i j + -2 * (X k j * X i j))) in Apart
    by (intros; ring).
  rewrite !total_plus, total_scale in Apart; unfold dot in *; lra.
Qed.

(** Fit the other points first. One more unit, which is off at all of them, fits the farthest. *)
Lemma fit_any n (Y : vec) (X : nat -> vec) N : forall l, length l = N -> NoDup l ->
  (forall i k, In i l -> In k l -> i <> k -> exists j, (j < n)%nat /\ X k j <> X i j) ->
  exists (W : mat) (b alpha : vec), forall i, In i l ->
  dot N alpha (fun u => Rmax 0 (dot n (W u) (X i) + b u)) = Y i.
Proof.
  induction N as [| N IH]; intros l Size Once Distinct.
  { destruct l; [| easy]; now exists (fun _ _ => 0), (fun _ => 0), (fun _ => 0). }
  destruct (argmax_spec l (fun i => dot n (X i) (X i))) as [Ik Farthest]; [now intros -> |].
  set (k := argmax _ _) in *; clearbody k; destruct (in_split _ _ Ik) as (before & after & ->).
  apply NoDup_remove in Once as [Once Fresh]; set (rest := before ++ after) in *.
  assert (Split : forall i, In i (before ++ k :: after) <-> k = i \/ In i rest)
    by (intros; unfold rest; rewrite !in_app_iff; simpl; tauto).
  destruct (IH rest) as (W & b & alpha & Fits); auto.
  { unfold rest; rewrite app_length in *; simpl in Size; lia. }
  { intros i i' ? ?; apply Distinct; apply Split; auto. }
  assert (exists t, t < dot n (X k) (X k) /\ forall i, In i rest -> dot n (X k) (X i) <= t)
    as (t & Cut & Off).
  { destruct (classic (rest = [])) as [-> | Some];
      [exists (dot n (X k) (X k) - 1); split; [lra | easy] |].
    destruct (argmax_spec rest (fun i => dot n (X k) (X i)) Some) as [I Top]; eexists; split;
      [| exact Top].
    apply farthest_point; [apply Distinct; try congruence | apply Farthest]; apply Split; auto. }
  set (so_far := dot N alpha (fun u => Rmax 0 (dot n (W u) (X k) + b u))).
  exists (set W N (X k)), (set b N (- t)), (set alpha N ((Y k - so_far) / (dot n (X k) (X k) - t))).
  intros i Ii%Split; unfold dot at 1; rewrite seq_S, total_app.
  rewrite (total_ext _ _ (fun u => alpha u * Rmax 0 (dot n (W u) (X i) + b u)))
    by (intros u L%in_range; unfold set; index_cases; auto; lia).
  simpl; unfold set; rewrite Nat.eqb_refl; destruct Ii as [<- | Ii].
  - rewrite (Rmax_right 0 (_ + - t)) by lra; change (total _ _) with so_far; field; lra.
  - rewrite (Rmax_left 0 (_ + - t)), <- (Fits i Ii) by (apply Off in Ii; lra).
    now rewrite Rmult_0_r, !Rplus_0_r.
Qed.

Theorem homework_1d_repaired : forall (X : nat -> vec) (Y : vec) (N n : nat),
  (forall i k, (i < k < N)%nat -> exists j, (j < n)%nat /\ X i j <> X k j) -> (0 < N)%nat ->
  (0 < n)%nat ->
  exists (W : mat) (b alpha : vec) (N_units : nat) (misfit : R),
  misfit = total (seq 0 N)
    (fun i =>
    Rabs (output (After (Affine n W b) N_units (fun _ => alpha) (fun _ => 0)) (X i) O - Y i)) /\
  misfit = 0 /\
  INR N_units = INR N.
Proof.
  intros X Y N n Distinct _ _.
  destruct (fit_any n Y X N (seq 0 N)) as (W & b & alpha & Fits); auto using seq_length, seq_NoDup.
  { intros i k Li%in_range Lk%in_range D; destruct (Nat.lt_total i k) as [L | [| L]];
      [| easy | auto].
    destruct (Distinct i k) as (j & ? & ?); eauto. }
  exists W, b, alpha, N; eexists; repeat split.
  rewrite (total_ext _ _ (fun _ => 0)), total_const; [ring |]; intros i I; simpl.
  rewrite Fits by auto; abs_cases; lra.
Qed.
