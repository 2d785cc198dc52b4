(** * The attacks of Spec.v are attackers of one query, with the same rate and blind rate *)
From Relubias Require Export Networks Blind LeakSpec.

(** The constant network B, under the mask G, has the masked values and gradient that were told. *)
Definition one_query s (A : scenario -> attack) x y := Ask x (fun B G => Stop (move x (radius s)
  (A (Build_scenario (classes s) (dimension s) (fun _ => B) (fun _ _ _ => 0) 0 []) G x y))).
Definition new_label s (x : vec) (y : nat) z := label s z <> label s x.

(** The masked values tell nothing more than the bias part and the masked gradient, nor less. *)
Lemma told_values s W z i :
  masked_logit s W z i = bias_part s z i + dot (dimension s) (masked_gradient s W z i) z.
Proof. unfold masked_logit, bias_part, masked_gradient; rewrite dot_plus; ring. Qed.

Section Told.
  Variables (s : scenario) (W : mat) (x : vec) (y : nat).
  Notation m := (classes s).
  Notation n := (dimension s).
  Hypothesis Label : (y < m)%nat.
  Let s' := Build_scenario m n (fun _ => bias_part s x) (fun _ _ _ => 0) 0 [].
  Let G := answer m n (jacobian s x) W.

  Lemma told_entry i j : (i < m)%nat -> (j < n)%nat -> G i j = masked_gradient s W x i j.
  Proof. unfold G, answer; now intros ->%Nat.ltb_lt ->%Nat.ltb_lt. Qed.

  Lemma told_logit i : (i < m)%nat -> masked_logit s' G x i = masked_logit s W x i.
  Proof.
    intros Li; rewrite (told_values s); unfold masked_logit; simpl; f_equal.
    apply total_ext; intros j Lj%in_range; now rewrite told_entry.
  Qed.

  Lemma told_slope i j : (i < m)%nat -> (j < n)%nat -> slope s' G x y i j = slope s W x y i j.
  Proof. intros; unfold slope, masked_gradient at 1 2; simpl; rewrite !told_entry by auto;
    ring. Qed.

  Lemma signs_agree (v v' : vec) : (forall j, (j < n)%nat -> v j = v' j) -> signs n v = signs n v'.
  Proof. intros H; extensionality j; unfold signs; destruct (Nat.ltb_spec j n); now rewrite ?H. Qed.

  Lemma told_direct : direct s' G x y = direct s W x y.
  Proof.
    assert (Rival : forall i, In i (rivals s y) -> (i < m)%nat)
      by now intros i [?%in_range _]%filter_In.
    unfold direct; replace (target s' G x y) with (target s W x y)
      by (apply argmax_ext; intros; symmetry; auto using told_logit).
    apply signs_agree; intros; apply told_slope; auto; unfold target.
    destruct (rivals s y); [simpl; lia | now apply Rival, argmax_in].
  Qed.

  Lemma told_fgsm : fgsm s' G x y = fgsm s W x y.
  Proof.
    apply signs_agree; intros j Lj; unfold loss_gradient; f_equal; apply total_ext;
      intros i Li%in_range; now rewrite told_logit, ?told_slope.
  Qed.
End Told.

Lemma one_query_upper s Q A : well_formed s -> A = direct \/ A = fgsm ->
  attack_rate s Q (new_label s) (one_query s A) =
  over_points s (fun x y => upper (classes s) (dimension s) Q (fools s (A s) x y)).
Proof.
  intros Formed Which; apply mean_ext; intros [x y] I%Formed; unfold upper; simpl.
  f_equal; extensionality W; destruct Which as [-> | ->]; now rewrite ?told_direct, ?told_fgsm.
Qed.

Theorem one_query_rate : forall s Q A rate, well_formed s -> A = direct \/ A = fgsm ->
  is_rate s Q (A s) rate -> rate <= attack_rate s Q (new_label s) (one_query s A).
Proof. intros s Q A rate Formed Which [_ High]; now rewrite one_query_upper. Qed.

Theorem blind_is_rate s Q A : well_formed s -> A = direct \/ A = fgsm ->
  is_rate (flattened s) Q (A (flattened s)) (blind_rate s Q (new_label s) (one_query s A)).
Proof.
  intros Formed Which; replace (blind_rate _ _ _ _) with
    (attack_rate (flattened s) Q (new_label (flattened s)) (one_query (flattened s) A)).
  - rewrite one_query_upper by auto; apply some_rate.
  - apply mean_ext; intros [x y] _; unfold new_label, label; simpl; now rewrite flattened_bias.
Qed.
