(** * The largest of several scores: how far it leads, and the softmax average around it *)
From Relubias Require Export Argmax.

Section Leader.
  Variable l : list nat.
  Implicit Types X : vec.

  Definition trails t X i := i <> argmax l X /\ X (argmax l X) - t <= X i.
  Definition close_race t X := exists i, In i l /\ trails t X i.
  Definition lag X i := if i =? argmax l X then 0 else exp (X i - X (argmax l X)).
  (** The softmax weight of all the others, over that of the leader. *)
  Definition excess X := total l (lag X).
  Definition moved e X X' := forall i, In i l -> Rabs (X' i - X i) <= e.
  Definition average X (v : vec) :=
    total l (fun i => exp (X i) * v i) / total l (fun i => exp (X i)).

  Lemma lag_nonneg X i : 0 <= lag X i.
  Proof. unfold lag; index_cases; [lra | left; apply exp_pos]. Qed.

  Lemma excess_nonneg X : 0 <= excess X.
  Proof. apply total_nonneg, lag_nonneg. Qed.

  (** Of two that are near the top, one is not the leader. *)
  Lemma two_near_top t X i r : In i l -> In r l -> i <> r ->
    X (argmax l X) - t <= X i -> X (argmax l X) - t <= X r -> close_race t X.
  Proof.
    intros; destruct (Nat.eq_dec i (argmax l X)); [exists r | exists i]; repeat split; congruence.
  Qed.

  Hypothesis Some : l <> [].

  (** ** Moving every score a little *)

  Lemma close_race_moved t e X X' : 0 <= t -> moved e X X' -> close_race t X' ->
    close_race (t + 2 * e) X.
  Proof.
    intros Pt Moved (i & I & D & Close); pose proof (argmax_in l X Some) as Ir.
    pose proof (argmax_in l X' Some) as Ir'; apply (two_near_top _ _ i (argmax l X')); auto;
      generalize (Moved _ I) (Moved _ Ir) (Moved _ Ir') (argmax_top l X' _ Ir); abs_cases; lra.
  Qed.

  Lemma new_leader e X X' : moved e X X' -> argmax l X' <> argmax l X ->
    trails (2 * e) X (argmax l X').
  Proof.
    intros Moved D; split; auto; pose proof (argmax_in l X Some) as Ir.
    generalize (Moved _ Ir) (Moved _ (argmax_in l X' Some)) (argmax_top l X' _ Ir); abs_cases; lra.
  Qed.

  Lemma clear_leader_stays e X X' : moved e X X' -> exp (2 * e) * excess X < 1 ->
    argmax l X' = argmax l X /\ excess X' <= exp (2 * e) * excess X.
  Proof.
    intros Moved Clear; pose proof (exp_pos (2 * e)); assert (Same : argmax l X' = argmax l X).
    { apply NNPP; intros [D Close]%(new_leader e X X' Moved).
      pose proof (term_le_total l (lag X) _ (lag_nonneg X) (argmax_in l X' Some)) as Term.
      fold (excess X) in Term; unfold lag in Term; revert Term; index_cases; [tauto |]; intros Term.
      enough (1 <= exp (2 * e) * exp (X (argmax l X') - X (argmax l X))) by nra.
      rewrite <- exp_plus, <- exp_0; apply exp_le; lra. }
    split; auto; unfold excess; rewrite <- total_scale; apply total_le; intros i I.
    unfold lag; rewrite Same; index_cases; [lra |]; rewrite <- exp_plus; apply exp_le.
    generalize (Moved _ I) (Moved _ (argmax_in l X Some)); abs_cases; lra.
  Qed.

  Lemma excess_ext X X' : (forall i, In i l -> X i = X' i) -> excess X = excess X'.
  Proof.
    intros H; apply total_ext; intros i I; unfold lag.
    now rewrite (argmax_ext l X X' H), !H by auto using argmax_in.
  Qed.

  (** ** The softmax average *)

  Hypothesis Distinct : NoDup l.

  Lemma softmax_total X (v : vec) : total l (fun i => exp (X i) * v i) =
    exp (X (argmax l X)) * (v (argmax l X) + total l (fun i => lag X i * v i)).
  Proof.
    rewrite (total_take l (argmax l X)), Rmult_plus_distr_l, <- total_scale by auto using argmax_in.
    f_equal; apply total_ext; intros i _; unfold lag; index_cases; [ring |].
    rewrite <- Rmult_assoc, <- exp_plus; do 2 f_equal; ring.
  Qed.

  Lemma total_exp X : total l (fun i => exp (X i)) = exp (X (argmax l X)) * (1 + excess X).
  Proof.
    rewrite (total_ext _ _ (fun i => exp (X i) * 1)), (softmax_total X (fun _ => 1))
      by (intros; ring).
    do 2 f_equal; apply total_ext; intros; ring.
  Qed.

  Lemma total_exp_pos X : 0 < total l (fun i => exp (X i)).
  Proof. rewrite total_exp; generalize (exp_pos (X (argmax l X))) (excess_nonneg X); nra. Qed.

  (** The average is the leader's value, pulled toward the others by their excess. *)
  Lemma average_pulled X (v : vec) low high : (forall i, In i l -> low <= v i <= high) ->
    excess X * low <= (1 + excess X) * average X v - v (argmax l X) <= excess X * high.
  Proof.
    intros H; replace (_ - _) with (total l (fun i => lag X i * v i)).
    - unfold excess; rewrite !(Rmult_comm (total _ _)), <- !total_scale.
      split; apply total_le; intros i ?%H; pose proof (lag_nonneg X i); nra.
    - unfold average; rewrite softmax_total, total_exp.
      pose proof (exp_pos (X (argmax l X))); pose proof (excess_nonneg X); field; lra.
  Qed.

  Lemma average_range X (v : vec) low high : (forall i, In i l -> low <= v i <= high) ->
    low <= average X v <= high /\
    - excess X * (v (argmax l X) - low) <= average X v - v (argmax l X) <=
      excess X * (high - v (argmax l X)).
  Proof.
    intros H; pose proof (average_pulled X v low high H); pose proof (excess_nonneg X).
    pose proof (H _ (argmax_in l X Some)); split; [split; nra |].
    destruct (Rle_dec (average X v) (v (argmax l X))); split; nra.
  Qed.

  Lemma average_plus X (v w : vec) : average X (fun i => v i + w i) = average X v + average X w.
  Proof.
    unfold average; rewrite <- Rdiv_plus_distr, <- total_plus; f_equal; apply total_ext; intros;
      ring.
  Qed.

  Lemma average_const X c : average X (fun _ => c) = c.
  Proof. destruct (average_range X (fun _ => c) c c); intros; lra. Qed.

  (** Where no one is within t of the leader, each of the others weighs at most exp (-t). *)
  Lemma excess_of_clear_race t X : ~ close_race t X -> excess X <= (INR (length l) - 1) * exp (- t).
  Proof.
    intros Clear; pose proof (total_take l (argmax l X) (fun _ => exp (- t)) Distinct
      (argmax_in l X Some)) as Sum; rewrite total_const in Sum.
    enough (excess X <= total l (fun i => if i =? argmax l X then 0 else exp (- t))) by lra.
    apply total_le; intros i I; unfold lag; index_cases; [lra |].
    apply exp_le, Rnot_lt_le; intros ?; apply Clear; exists i; repeat split; auto; lra.
  Qed.
End Leader.
