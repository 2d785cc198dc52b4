(** * Equation (11): an attack whose direction is uniform succeeds at the chance rate *)
From Relubias Require Export Rates.

(** To land in A, a direction must miss every corner outside A, and each of those takes its own
    2^-n. No cube lies wholly inside the events of two different corners. *)
Lemma uniform_direction m n Q (direction : mat -> vec) (A : vec -> Prop) :
  (forall V, In V (corners n) -> has_probability m n Q (fun W => direction W = V) ((1 / 2) ^ n)) ->
  upper m n Q (fun W => A (direction W)) <= fraction (corners n) A.
Proof.
  intros Uniform; set (outside := fun V => indicator (~ A V)).
  set (misses := fun V W => ~ A V /\ direction W <> V).
  eapply Rle_trans; [apply (upper_linear m n Q (corners n) misses _
    (1 - total (corners n) outside)) |].
  - intros k c _; destruct (classic (meets m n Q k (fun W => A (direction W)) c))
      as [(u & Iu & Au) | No].
    + enough (total (corners n) outside <=
        total (corners n) (fun V => indicator (meets m n Q k (misses V) c)))
        by (indicators; lra).
      apply total_le; intros V _; unfold outside; indicators; try lra.
      elim H0; exists u; repeat split; auto; congruence.
    + assert (Once : total (corners n) (fun V => indicator (direction (draw Q c) = V)) <= 1).
      { rewrite total_corners; fold (fraction (corners n) (eq (direction (draw Q c)))).
        destruct (classic (In (direction (draw Q c)) (corners n))).
        - rewrite fraction_one_corner, halves; auto; lra.
        - rewrite fraction_none; [lra | apply _ | congruence]. }
      enough (total (corners n) outside <= total (corners n) (fun V =>
        indicator (meets m n Q k (misses V) c) + indicator (direction (draw Q c) = V))) as Sum
        by (rewrite total_plus in Sum; indicators; tauto || lra).
      apply total_le; intros V _; unfold outside; indicators; try lra.
      elim H0; exists c; repeat split; auto using centre_in_cube.
  - enough (total (corners n) (fun V => upper m n Q (misses V)) <=
      total (corners n) (fun V => (1 - (1 / 2) ^ n) * outside V)) as Sum.
    { rewrite total_scale, (total_corners n outside) in *.
      pose proof (fraction_not (corners n) A) as Not; unfold fraction at 1 in Not; fold outside
        in Not.
      rewrite Rmult_minus_distr_r, <- (Rmult_assoc (_ ^ n)), (Rmult_comm (_ ^ n) (2 ^ n)), halves
        in Sum; lra. }
    apply total_le; intros V [Low _]%Uniform; unfold outside, misses, lower in *; indicators.
    + apply (upper_within _ _ _ (fun W => direction W <> V)); [tauto | lra].
    + rewrite Rmult_0_r; apply upper_none; tauto.
Qed.

Lemma uniform_rate s Q A rate :
  is_rate s Q A rate -> each_corner_has s Q A ((1 / 2) ^ dimension s) -> rate = chance_rate s.
Proof.
  intros [Low High] Uniform; apply Rle_antisym;
    [eapply Rle_trans; [exact High |] | eapply Rle_trans; [| exact Low]];
    apply mean_le; intros [x y] I; simpl; specialize (Uniform x y I).
  - exact (uniform_direction _ _ Q _ (changes_label s x) Uniform).
  - pose proof (uniform_direction _ _ Q _ (fun V => ~ changes_label s x V) Uniform) as Fails.
    rewrite fraction_not in Fails by apply _; unfold lower, fools, chance; lra.
Qed.

Theorem equation_11 : forall (s : scenario) (Q : law) (A : attack) (p_corner rate : R),
  let n := dimension s in let C := chance_rate s in
  well_formed s -> is_rate s Q A rate -> each_corner_has s Q A p_corner -> p_corner = 1 / 2 ^ n ->
  rate = C.
Proof.
  intros s Q A p rate n C _ Rate Uniform ->; apply (uniform_rate s Q A); auto.
  replace ((1 / 2) ^ dimension s) with (1 / 2 ^ n); auto.
  rewrite <- (halves n) at 1; fold n; field; apply pow_nonzero; lra.
Qed.
