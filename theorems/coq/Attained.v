(** * Networks that attain a bound *)
From Relubias Require Export Counterexamples LeakExamples Theorem_4_1.

Theorem theorem_4_1_repaired_attained : exists (s : scenario) (F : network) (rate C G lam : R),
  runs s F /\
  well_formed s /\
  classes s = 3%nat /\
  C = chance_rate s /\
  gradient_at_most s 1 G /\
  (forall p, is_rate s (M lam) (direct s) p <-> p = rate) /\
  C = 1 / 2 /\
  G < lam / 2 /\
  rate = 1 - (1 - C) ^ 2.
Proof.
  destruct (one_unit_runs 3 (1 / 4) [(half, O)]) as (F & Runs).
  assert (Only : forall p, is_rate witness (M 1) (direct witness) p -> p = 3 / 4).
  { intros p Rate; apply Rle_antisym; [| now apply witness_under_M].
    eapply Rle_trans; [apply (theorem_4_1_repaired witness 1 (2 / 5) 1 p) |];
      auto using witness_formed; try apply one_unit_gradient; try (simpl; lra).
    - now rewrite one_step.
    - rewrite witness_chance; simpl; lra. }
  exists witness, F, (3 / 4), (1 / 2), (2 / 5), 1; rewrite witness_chance.
  do 2 (split; [exact Runs || exact witness_formed |]); do 2 (split; [reflexivity |]).
  split; [apply one_unit_gradient | split; [| lra]]; split; auto; intros ->.
  pose proof (some_rate witness (M 1) (direct witness)) as Rate; now rewrite <- (Only _ Rate).
Qed.

Theorem any_attacker_attained :
  exists (s : scenario) (F : network) (goal : vec -> nat -> vec -> Prop)
    (A : vec -> nat -> attacker) (rate blind G1 lam : R),
  runs s F /\
  well_formed s /\
  0 < lam /\
  mean_sum_at_most s 1 A G1 /\
  rate = attack_rate s (U lam) goal A /\
  blind = blind_rate s (U lam) goal A /\
  rate <> blind /\
  rate = blind + G1 / (2 * lam).
Proof.
  destruct total_variation_attained as ((F & Runs) & Blind & Told).
  exists at_one, F, below_minus_one, reader, (1 / 5), 0, (2 / 5), 1; rewrite Blind, Told.
  do 4 (split; [auto using at_one_formed, reader_sums, Rlt_0_1 |]); lra.
Qed.
