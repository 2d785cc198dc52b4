(** * The properties of a law that the theorems use, and U and M as instances

    A law whose entries are alike is [iid q]. Such a law needs only a bounded density, and a bound
    [theta] on how often two entries are close. M needs only that its rows lie in bands. *)
From Relubias Require Export Grid.

Definition iid (q : R -> R) : law := fun _ => q.

Lemma density_is_law (Q : law) d : 0 < d -> (forall i, density_at_most (Q i) d) -> is_law Q.
Proof. intros P H i u v L L1; specialize (H i u v L L1); nra. Qed.

Lemma iid_is_law q d : 0 < d -> density_at_most q d -> is_law (iid q).
Proof. intros; now apply (density_is_law _ d). Qed.

#[export] Hint Resolve iid_is_law : core.

(** The fraction of the pairs of cells that satisfy P. *)
Definition pairs k (P : R -> R -> Prop) :=
  mean (grid k) (fun b => fraction (grid k) (fun a => P a b)).
(** Two entries are within mu of each other with probability at most theta. Then the sign of their
    difference, plus a gradient below mu, shows that gradient's sign at most theta of the time. *)
Definition leaks (q : R -> R) mu theta := 0 <= theta <= 1 /\ exists K, 0 <= K /\
  forall k, pairs k (fun a b => Rabs (q a - q b) <= mu) <= theta + K * width k.

Definition side u : R := if Rlt_dec u (1 / 2) then -1 else 1.
(** Each sign has probability 1/2, and row i has sizes between (2i + 1) lam and (2i + 2) lam. *)
Definition banded (Q : law) lam := 0 < lam /\ is_law Q /\ forall i u, 0 < u < 1 ->
  (2 * INR i + 1) * lam <= side u * Q i u <= (2 * INR i + 2) * lam.

(** ** Pairs of cells *)

Lemma pairs_range k P : 0 <= pairs k P <= 1.
Proof.
  split; [apply mean_ge_const | apply mean_le_const]; try apply _; intros; apply fraction_range, _.
Qed.

Lemma pairs_le k (P P' : R -> R -> Prop) : (forall a b, P a b -> P' a b) -> pairs k P <= pairs k P'.
Proof. intros H; apply mean_le; intros b _; apply fraction_le; auto. Qed.

Lemma pairs_swap k P : pairs k P = pairs k (fun a b => P b a).
Proof. apply mean_swap. Qed.

(** Inclusion and exclusion, for two events that together cover all pairs. *)
Lemma pairs_cover k (A B Both : R -> R -> Prop) :
  (forall a b, indicator (A a b) + indicator (B a b) = 1 + indicator (Both a b)) ->
  pairs k A + pairs k B = 1 + pairs k Both.
Proof.
  intros H; unfold pairs, fraction; rewrite <- (mean_const (grid k) 1), <- !mean_plus.
  apply mean_ext; intros b _; rewrite <- (mean_const (grid k) 1), <- !mean_plus.
  apply mean_ext; auto.
Qed.

Lemma pairs_not k P : pairs k (fun a b => ~ P a b) = 1 - pairs k P.
Proof.
  unfold pairs; rewrite <- (mean_const (grid k) 1), <- mean_minus.
  apply mean_ext; intros; apply fraction_not, _.
Qed.

(** A difference is symmetric, so it is at least -mu half of the time, plus half of the time that
    it is within mu of 0. *)
Lemma pairs_one_side k (q : R -> R) mu t : 0 <= mu -> t = -1 \/ t = 1 ->
  pairs k (fun a b => - mu <= t * (q a - q b)) =
  (1 + pairs k (fun a b => Rabs (q a - q b) <= mu)) / 2.
Proof.
  intros P Sign; rewrite <- (pairs_cover k (fun a b => - mu <= t * (q a - q b))
    (fun a b => - mu <= t * (q b - q a))).
  - rewrite (pairs_swap k (fun a b => - mu <= t * (q b - q a))); lra.
  - intros a b; destruct Sign; subst; indicators; abs_cases; lra.
Qed.

(** Given one entry, the other must fall in an interval of length 2 t. *)
Lemma pairs_close k q d e u t : 0 < d -> density_at_most q d -> width k <= e -> 0 <= t ->
  pairs k (fun a b => Rabs (u + (q a - q b)) <= t) <= d * (2 * t) + e.
Proof.
  intros Pd Density Fine Pt; apply mean_le_const; [apply _ |]; intros b _.
  apply (density_spread q d k e); auto; [lra |]; intros a a' _ _ ? ?; abs_cases; lra.
Qed.

(** ** Any bounded density *)

Theorem density_leaks q d mu : 0 < d -> density_at_most q d -> 0 <= mu ->
  leaks q mu (Rmin 1 (2 * d * mu)).
Proof.
  intros Pd Density Pmu; split; [order_cases; nra |]; exists 1; split; [lra |]; intros k.
  pose proof (pairs_range k (fun a b => Rabs (q a - q b) <= mu)); pose proof (width_pos k).
  enough (pairs k (fun a b => Rabs (q a - q b) <= mu) <= d * (2 * mu) + width k)
    by (order_cases; lra).
  eapply Rle_trans; [| apply (pairs_close k q d (width k) 0 mu); auto; lra].
  apply pairs_le; intros a b; now rewrite Rplus_0_l.
Qed.

(** ** The law U *)

Definition uniform lam := U lam O.
Definition theta_of lam mu := 1 - Rmax 0 (1 - mu / (2 * lam)) ^ 2.

Lemma height_pos lam : 0 < lam -> 0 < / (2 * lam).
Proof. intros; apply Rinv_0_lt_compat; lra. Qed.

Lemma U_density lam : 0 < lam -> density_at_most (uniform lam) (/ (2 * lam)).
Proof. intros P u v _ _; unfold uniform, U; right; field; lra. Qed.

Lemma U_bounded lam u : 0 < lam -> 0 < u < 1 -> Rabs (uniform lam u) <= lam.
Proof. intros; unfold uniform, U; apply Rabs_le; nra. Qed.

#[export] Hint Resolve height_pos U_density : core.

Lemma theta_range lam mu : 0 < lam -> 0 <= mu ->
  0 <= theta_of lam mu <= 1 /\ theta_of lam mu <= mu / lam.
Proof.
  intros P Pmu; unfold theta_of; replace (mu / lam) with (2 * (mu / (2 * lam))) by (field; lra).
  pose proof (quotient_nonneg mu (2 * lam) Pmu ltac:(lra)); order_cases; nra.
Qed.

(** Lemma 4.3 of the paper, on a grid: the pairs with a - b above t fill a triangle of side 1 - t.
    *)
Theorem U_leaks lam mu : 0 < lam -> 0 <= mu -> leaks (uniform lam) mu (theta_of lam mu).
Proof.
  intros P Pmu; split; [now apply theta_range |]; exists 4; split; [lra |]; intros k.
  unfold theta_of; set (t := mu / (2 * lam)); pose proof (width_pos k).
  assert (Pt : 0 <= t) by (apply quotient_nonneg; lra).
  assert (Et : mu = 2 * lam * t) by (unfold t; field; lra); clearbody t.
  pose proof (pairs_one_side k (uniform lam) mu (-1) Pmu ltac:(auto)) as Half.
  set (Phi := fun u => (1 + 2 * width k) * u + Rmax 0 (1 - t - u) ^ 2 / 2).
  enough (pairs k (fun a b => - mu <= -1 * (uniform lam a - uniform lam b)) <= Phi 1 - Phi 0)
    by (unfold Phi in *; order_cases; nra).
  apply mean_le_rise; intros b Ib%cell_inside.
  assert (Row : fraction (grid k) (fun a => - mu <= -1 * (uniform lam a - uniform lam b)) <=
    Rmin 1 (b + t) - 0 + width k).
  { apply fraction_interval; [order_cases; lra |]; unfold uniform, U.
    intros a Ia%cell_inside ?; assert (a <= b + t) by nra; order_cases; lra. }
  eapply Rle_trans; [apply Rmult_le_compat_l; [lra | exact Row] |].
  unfold Phi; clear - H; order_cases; nra.
Qed.

(** ** The law M *)

Lemma M_density lam i : 0 < lam -> density_at_most (M lam i) (/ (2 * lam)).
Proof.
  intros P u v L _; apply (Rmult_le_reg_l (2 * lam)); [lra |].
  rewrite <- Rmult_assoc, Rinv_r by lra; pose proof (pos_INR i); unfold M.
  repeat destruct Rlt_dec; nra.
Qed.

Lemma M_banded lam : 0 < lam -> banded (M lam) lam.
Proof.
  intros P; split; [auto | split].
  - apply (density_is_law _ (/ (2 * lam))); auto using M_density.
  - intros; unfold M, side; destruct Rlt_dec; nra.
Qed.
