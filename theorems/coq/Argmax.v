(** * The index of the largest value *)
From Relubias Require Export Sums.

Lemma argmax_spec l X : l <> [] ->
  In (argmax l X) l /\ forall i, In i l -> X i <= X (argmax l X).
Proof.
  induction l as [| a [| b l] IH]; [tauto | |]; intros _.
  - simpl; split; [auto | intros i [<- | []]; lra].
  - destruct IH as [I Top]; [discriminate |].
    change (argmax (a :: b :: l) X) with
      (if Rlt_dec (X a) (X (argmax (b :: l) X)) then argmax (b :: l) X else a).
    destruct Rlt_dec; (split; [now (left + right) | intros i [<- | ?%Top]; lra]).
Qed.

Lemma argmax_in l X : l <> [] -> In (argmax l X) l.
Proof. intros; now apply argmax_spec. Qed.

Lemma argmax_top l X i : In i l -> X i <= X (argmax l X).
Proof. intros I; apply argmax_spec; auto; now intros ->. Qed.

Lemma argmax_ext l X X' : (forall i, In i l -> X i = X' i) -> argmax l X = argmax l X'.
Proof.
  induction l as [| a [| b l] IH]; auto; intros H.
  change ((if Rlt_dec (X a) (X (argmax (b :: l) X)) then argmax (b :: l) X else a) =
          (if Rlt_dec (X' a) (X' (argmax (b :: l) X')) then argmax (b :: l) X' else a)).
  rewrite IH by (intros; apply H; now right).
  rewrite !H; [auto | right; now apply argmax_in | now left].
Qed.

Lemma range_nonempty n : (0 < n)%nat -> seq 0 n <> [].
Proof. destruct n; [lia | discriminate]. Qed.

Lemma largest_top n X i : (i < n)%nat -> X i <= largest n X.
Proof. intros; now apply argmax_top, in_range. Qed.

Lemma largest_attained n X : (0 < n)%nat -> exists i, (i < n)%nat /\ X i = largest n X.
Proof.
  intros; exists (argmax (seq 0 n) X); split; auto; now apply in_range, argmax_in, range_nonempty.
Qed.
