(** * Theorem 4.2: under M, with two classes, FGSM's direction is uniform

    With two classes FGSM is the direct attack, to which Theorem 4.1 then applies. *)
From Relubias Require Export Theorem_4_1.

Theorem theorem_4_2 : forall (s : scenario) (G lam rate : R),
  let m := classes s in let C := chance_rate s in
  well_formed s -> is_rate s (M lam) (fgsm s) rate -> gradient_at_most s 1 G -> 0 <= G ->
  0 < lam -> INR m >= 2 -> G < lam / 2 -> INR m = 2 ->
  rate = C /\
  each_corner_has s (M lam) (fgsm s) ((1 / 2) ^ dimension s).
Proof.
  intros s G lam rate m C Formed Rate Gradient PG P Two Small E.
  enough (each_corner_has s (M lam) (fgsm s) ((1 / 2) ^ dimension s)) by eauto using uniform_rate.
  destruct (theorem_4_1_binary s G lam _ Formed (some_rate _ _ _)) as [_ Uniform]; auto.
  apply INR_ge_2 in Two; apply INR_eq_2 in E; intros x y I V IV.
  replace (fun W => fgsm s W x y = V) with (fun W => direct s W x y = V); [now apply Uniform |].
  extensionality W; rewrite fgsm_two_classes; eauto using label_is_class.
Qed.
