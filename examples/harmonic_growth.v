From Coq Require Import Lia Psatz.
From Relubias Require Import Spec.
Require Import harmonic.

Theorem harmonic_growth : forall (n : nat),
  let H := harmonic n in
  (0 < n)%nat ->
  H >= 1 /\
  H <= INR n.
Proof.
  cbv zeta; induction 1 as [| n Pn IH]; [simpl; lra |]; cbn [harmonic]; rewrite S_INR.
  pose proof (pos_INR n); pose proof (Rinv_r (INR n + 1)); nra.
Qed.
