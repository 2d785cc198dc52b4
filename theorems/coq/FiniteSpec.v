(** * All that a reader must trust, beyond Spec.v, for claims on finite random variables *)
From Relubias Require Export Spec.

(** A list of outcomes, each with its probability. A value may occur more than once. *)
Definition finite_law T := list (T * R).
Definition expectation {T} (X : finite_law T) (f : T -> R) := total X (fun o => snd o * f (fst o)).
Definition is_finite_law {T} (X : finite_law T) :=
  (forall o, In o X -> 0 <= snd o) /\ expectation X (fun _ => 1) = 1.
Definition probability {T} (X : finite_law T) A := expectation X (fun x => indicator (A x)).
Definition variance {T} (X : finite_law T) f :=
  expectation X (fun x => (f x - expectation X f) ^ 2).

Definition certainly {T} (v : T) : finite_law T := [(v, 1)].
(** Draw X, and then draw from the law that [next] gives. Probabilities multiply. *)
Definition after {S T} (X : finite_law S) (next : S -> finite_law T) : finite_law T :=
  flat_map (fun a => map (fun b => (fst b, snd a * snd b)) (next (fst a))) X.
(** n independent copies of X, and their sum. *)
Fixpoint copies (X : finite_law R) n : finite_law (list R) := match n with
  | O => certainly []
  | S k => after X (fun x => after (copies X k) (fun rest => certainly (x :: rest))) end.
Definition sum_of X n := after (copies X n) (fun drawn => certainly (total drawn (fun x => x))).

Definition private {T} (X Y : finite_law T) epsilon := forall A,
  probability X A <= exp epsilon * probability Y A /\
  probability Y A <= exp epsilon * probability X A.

Definition choose n k := if k <=? n then INR (fact n) / (INR (fact k) * INR (fact (n - k))) else 0.
