(* Theorem 4.5 gives the factor exp (n mu / lam), which is at most e. *)
From Coq Require Import Lia Psatz.
From Relubias Require Import Spec Theorem_4_5.

Theorem within_e : forall (s : scenario) (G lam mu rate : R),
  let m := classes s in let n := dimension s in let C := chance_rate s in
  well_formed s -> is_rate s (U lam) (fgsm s) rate -> gradient_at_most s 1 G -> 0 <= G ->
  0 < lam -> 0 < mu -> INR m >= 2 -> G < mu / 2 -> INR m = 2 -> lam >= mu * INR n ->
  rate <= 3 * C.
Proof.
  intros s G lam mu rate m n C Formed Rate Gradient PG Plam Pmu Two Small Binary Large.
  destruct (theorem_4_5 s G lam mu rate) as [Bound _]; auto; fold n C in Bound.
  assert (Factor : exp (mu * INR n / lam) <= 3).
  { eapply Rle_trans; [apply exp_le, (quotient_le _ _ 1); lra | apply exp_le_3]. }
  pose proof (chance_rate_range s Formed) as Range; fold C in Range; nra.
Qed.
