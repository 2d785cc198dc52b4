From Relubias Require Import Spec.

Fixpoint harmonic (n : nat) : R := match n with O => 0 | S k => harmonic k + / INR (S k) end.
