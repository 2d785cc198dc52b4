(** * All that a reader must trust, beyond Spec.v, for the bounds on every attacker *)
From Coquelicot Require Import Hierarchy RInt.
From Relubias Require Export Spec.

(** The law with the quantile function q has the distribution function F and the density p. *)
Definition has_density (q p : R -> R) := exists F : R -> R, (forall u, 0 < u < 1 -> F (q u) = u) /\
  (forall t, 0 <= F t <= 1 /\ 0 <= p t) /\ forall a b, is_RInt p a b (F b - F a).
Definition unimodal_at_most q d := exists p mode, has_density q p /\ p mode <= d /\
  forall a b, a <= b <= mode \/ mode <= b <= a -> p a <= p b.
Definition curvature_at_most q L := exists V V' V'', has_density q (fun t => exp (- V t)) /\
  forall t, derivable_pt_lim V t (V' t) /\ derivable_pt_lim V' t (V'' t) /\ V'' t <= L.

(** An attacker stops at z; or draws a number uniformly from (0, 1); or asks at z, and goes on from
    the bias part and the gradient that it is told. The masked values say no more than those. *)
Inductive attacker :=
  Stop (z : vec) | Toss (next : R -> attacker) | Ask (z : vec) (next : vec -> mat -> attacker).
(** Whatever it draws and is told, it asks at most q times, and only where that is allowed. *)
Fixpoint asks (q : nat) (allowed : vec -> Prop) A : Prop := match A with
  | Stop _ => True
  | Toss next => forall u, asks q allowed (next u)
  | Ask z next => (0 < q)%nat /\ allowed z /\ forall B G, asks (q - 1) allowed (next B G) end.

Definition entry_sum m n (f : mat) := total (seq 0 m) (fun i => total (seq 0 n) (f i)).
Definition answer m n (J W : mat) : mat :=
  fun i j => if ((i <? m) && (j <? n))%bool then J i j + W i j else 0.
(** A query at z is told B_z, and [J z] plus a fresh mask. An upper mean is monotone and at least
    the integral, so this is at least the true probability that the final point meets the goal.
    The two are equal if that event is Jordan measurable in the uniform variables. *)
Fixpoint success s Q (J : vec -> mat) (goal : vec -> Prop) A : R := match A with
  | Stop z => indicator (goal z)
  | Toss next => upper_mean 1 1 (fun _ u => u) (fun W => success s Q J goal (next (W O O)))
  | Ask z next => upper_mean (classes s) (dimension s) Q (fun W =>
      success s Q J goal (next (bias_part s z) (answer (classes s) (dimension s) (J z) W))) end.
(** Each point and label has its own goal and its own attacker. *)
Definition told_rate s Q J goal A := over_points s (fun x y => success s Q J (goal x y) (A x y)).
Definition attack_rate s Q := told_rate s Q (jacobian s).
Definition blind_rate s Q := told_rate s Q (fun _ _ _ => 0).

(** In at most q queries, the attacker of each point meets only gradients of which P holds. *)
Definition meets_only s q (A : vec -> nat -> attacker) (P : vec -> nat -> mat -> Prop) :=
  at_each_point s (fun x y => asks q (fun z => P x y (jacobian s z)) (A x y)).
Definition entries_at_most s q A G := meets_only s q A (fun _ _ J =>
  forall i j, (i < classes s)%nat -> (j < dimension s)%nat -> Rabs (J i j) <= G).
(** Each point has its own bound N on the sum of the entries' sizes, and G1 bounds their mean. *)
Definition mean_sum_at_most s q A G1 := exists N, (forall x y, 0 <= N x y) /\
  over_points s N <= G1 /\
  meets_only s q A (fun x y J =>
    entry_sum (classes s) (dimension s) (fun i j => Rabs (J i j)) <= N x y).
Definition frobenius_at_most s q A G2 := meets_only s q A (fun _ _ J =>
  entry_sum (classes s) (dimension s) (fun i j => J i j ^ 2) <= G2 ^ 2).
