(** * Theorem 4.1, where it is true: the direct attack under M

    The rows of M are at least lam apart, so the mask alone decides every step. The proofs hold for
    any law whose rows lie in the same bands. *)
From Relubias Require Export Directions Tries Equation_11.

Section AtOnePoint.
  Variables (s : scenario) (x : vec) (y k : nat) (Q : law) (lam G : R).
  Notation m := (classes s).
  Notation n := (dimension s).
  Hypotheses (Two : (2 <= m)%nat) (Ly : (y < m)%nat) (Radius : 0 <= radius s) (Pk : (0 < k)%nat).
  Hypotheses (Bands : banded Q lam) (Gradient : gradient_near s x k G) (Small : G < lam / 2).

  Lemma banded_direction W (A : vec -> Prop) : possible m n Q W -> A (multistep s k W x y) ->
    some_rival_hits m n y A W.
  Proof.
    intros Possible; destruct (target_is_rival s x y Two Ly W) as [Lr D]; pose proof Bands as [P _].
    pose proof (fun j => rows_apart m n Q lam Bands W _ y j Possible Lr Ly D) as Apart.
    rewrite (multistep_follows_mask s x y Two Ly W k G); auto; unfold mask_gap;
      [| intros j L%Apart; lra].
    intros AV; exists (target s W x y); do 2 (split; auto).
    apply signs_some_corner; auto; intros j L%Apart; abs_cases; lra.
  Qed.

  Theorem banded_attack (A : vec -> Prop) :
    upper m n Q (fun W => A (multistep s k W x y)) <= Psi (m - 1) (fraction (corners n) A).
  Proof. eapply upper_within;
    [intros W; apply banded_direction | now apply (banded_tries m n Q lam)]. Qed.

  (** With one try, neither a corner nor its complement gets more than its share. *)
  Theorem banded_uniform V : m = 2%nat -> In V (corners n) ->
    has_probability m n Q (fun W => multistep s k W x y = V) ((1 / 2) ^ n).
  Proof.
    intros E I; assert (One : forall c, Psi (m - 1) c = c)
      by (intros; rewrite E; unfold Psi; simpl; ring).
    rewrite <- (fraction_one_corner n V I); apply probability_from_bounds;
      [| rewrite <- fraction_not by apply _]; rewrite <- (One (fraction _ _));
      (eapply upper_within; [| apply banded_attack]); simpl; congruence.
  Qed.
End AtOnePoint.

Theorem theorem_4_1_repaired : forall (s : scenario) (k : nat) (G lam rate : R),
  let m := classes s in let C := chance_rate s in
  well_formed s -> is_rate s (M lam) (multistep s k) rate -> gradient_at_most s k G -> 0 <= G ->
  (0 < k)%nat -> 0 < lam -> INR m >= 2 -> G < lam / 2 ->
  rate <= 1 - (1 - C) ^ (m - 1).
Proof.
  intros s k G lam rate m C Formed Rate Gradient _ Pk P Two%INR_ge_2 Small.
  rewrite <- Rplus_0_r; apply (rate_le_Psi s Formed _ _ _ Rate); intros x y I; rewrite Rplus_0_r.
  apply (banded_attack s x y k _ lam G); eauto using label_is_class, M_banded;
    [apply Formed | exact (Gradient x y I)].
Qed.

Theorem theorem_4_1_binary : forall (s : scenario) (G lam rate : R),
  let m := classes s in let C := chance_rate s in
  well_formed s -> is_rate s (M lam) (direct s) rate -> gradient_at_most s 1 G -> 0 <= G ->
  0 < lam -> INR m >= 2 -> G < lam / 2 -> INR m = 2 ->
  rate = C /\
  each_corner_has s (M lam) (direct s) ((1 / 2) ^ dimension s).
Proof.
  intros s G lam rate m C Formed Rate Gradient _ P Two%INR_ge_2 Small E%INR_eq_2.
  enough (each_corner_has s (M lam) (direct s) ((1 / 2) ^ dimension s)) by eauto using uniform_rate.
  intros x y I V IV; rewrite <- one_step.
  apply (banded_uniform s x y 1 _ lam G); eauto using label_is_class, M_banded;
    [apply Formed | exact (Gradient x y I)].
Qed.
