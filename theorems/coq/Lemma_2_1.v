(** * Lemma 2.1: a step network picks out one class

    The paper cites Cybenko. Here each cell gets a bump that is a sum of exponentials, and a
    staircase follows each exponential. *)
From Relubias Require Export Filling Staircases.

Lemma large_multiple e t : 0 < e -> exists K, INR K * e > t.
Proof.
  intros P; pose proof (Rabs_pos t); pose proof (Rle_abs t).
  destruct (eventually_fine (e / (1 + Rabs t))) as (k & Fine); [apply Rdiv_lt_0_compat; lra |].
  specialize (Fine k (le_n k)); exists (S k); generalize (width_count k) (pos_INR (S k)); intros.
  assert (e / (1 + Rabs t) * (1 + Rabs t) = e) by (field; lra).
  assert (width k * (1 + Rabs t) <= e) by nra; nra.
Qed.

(** (1 - t)^K lies between 1 - K t and 1 / (1 + K t). *)
Lemma power_between K t : 0 <= t <= 1 ->
  0 <= (1 - t) ^ K /\ 1 - INR K * t <= (1 - t) ^ K /\ (1 - t) ^ K * (1 + INR K * t) <= 1.
Proof.
  intros H; induction K as [| K IH]; [simpl; lra |]; rewrite S_INR; simpl; pose proof (pos_INR K).
  assert (0 <= (1 - t) ^ K * (t * t * (INR K + 1))) by (apply Rmult_le_pos; nra); repeat split; nra.
Qed.

(** Past each face of the cell an exponential rises steeply. Their sum is tiny on the core, and at
    least 1 outside the cell. *)
Lemma wall n k r c small : r < width k / 2 -> 0 < small -> exists f top, exponential_sum n f /\
  (forall x, in_unit_cube n x -> 0 <= f x <= top) /\
  (forall x, in_core n r c x -> f x <= small) /\ (forall x, ~ in_cell n k c x -> 1 <= f x).
Proof.
  intros Margin Ps; pose proof (pos_INR n).
  set (steep := 2 * INR n / small / (width k / 2 - r)).
  assert (Psteep : 0 <= steep) by (repeat apply quotient_nonneg; lra).
  set (side := fun j t => exp (steep * t + - steep * (c j + width k / 2)) +
    exp (- steep * t + steep * (c j - width k / 2))).
  assert (Positive : forall j t, 0 <= side j t)
    by (intros; apply Rplus_le_le_0_compat; left; apply exp_pos).
  exists (fun x => total (seq 0 n) (fun j => side j (x j))),
    (total (seq 0 n) (fun j => side j 0 + side j 1)); repeat split.
  - apply (exponential_total n _ (fun j x => side j (x j))); intros j L%in_range.
    apply exponential_plus; now apply exponential_coordinate.
  - now apply total_nonneg.
  - apply total_le; intros j L%in_range%H0; unfold side.
    repeat match goal with |- context [exp ?a] =>
      lazymatch goal with _ : 0 < exp a |- _ => fail | _ => pose proof (exp_pos a) end end.
    generalize (exp_le (steep * x j + - steep * (c j + width k / 2))
      (steep * 1 + - steep * (c j + width k / 2)) ltac:(nra))
      (exp_le (- steep * x j + steep * (c j - width k / 2))
      (- steep * 0 + steep * (c j - width k / 2)) ltac:(nra)); lra.
  - intros x Core; set (fall := steep * (width k / 2 - r)).
    assert (Fall : fall * small = 2 * INR n) by (unfold fall, steep; field; lra).
    eapply Rle_trans; [apply (total_le_const _ _ (exp (- fall) + exp (- fall))) |
      rewrite seq_length].
    + intros j L%in_range%Core; apply Rplus_le_compat; apply exp_le; unfold fall; abs_cases; nra.
    + assert (exp (- fall) * exp fall = 1) by (rewrite exp_Ropp; apply Rinv_l, Rgt_not_eq, exp_pos).
      generalize (exp_ineq1_le fall) (exp_pos (- fall)); intros.
      assert (fall * exp (- fall) <= 1) by nra; nra.
  - intros x (j & [L%in_range Far]%imply_to_and)%not_all_ex_not.
    eapply Rle_trans; [| apply (term_le_total _ (fun j => side j (x j)) j); auto]; unfold side.
    set (a := steep * x j + _); set (b := - steep * x j + _).
    assert (0 <= a \/ 0 <= b) by (unfold a, b; abs_cases; [right | left]; nra).
    generalize (exp_ineq1_le a) (exp_ineq1_le b) (exp_pos a) (exp_pos b); lra.
Qed.

(** A high power of 1 - wall / M is near 1 on the core, and near 0 outside the cell. *)
Lemma bump n k r c e : r < width k / 2 -> 0 < e -> exists f, exponential_sum n f /\
  forall x, in_unit_cube n x -> in_core n r c x \/ ~ in_cell n k c x ->
  Rabs (f x - indicator (in_cell n k c x)) <= e.
Proof.
  intros Margin Pe; destruct (large_multiple e 1 Pe) as (T & Large).
  assert (PT : 0 < INR T) by nra; assert (Share : e / INR T * INR T = e) by (field; lra).
  destruct (wall n k r c (e / INR T)) as (f & top & Sum & Range & Low & High); [auto | nra |].
  destruct (large_multiple 1 (Rabs top)) as (K & Above); [lra |].
  assert (PK : 0 < INR K /\ top <= INR K) by (abs_cases; lra).
  exists (fun x => (1 + - / INR K * f x) ^ (T * K)); split.
  { auto using exponential_power, exponential_plus, exponential_times, exponential_const. }
  intros x Cube%Range Where; replace (1 + _) with (1 - f x / INR K) by lra.
  destruct (power_between (T * K) (f x / INR K)) as (Nonneg & Lower & Upper);
    [split; [apply quotient_nonneg | apply quotient_le]; lra |].
  replace (INR (T * K) * _) with (INR T * f x) in * by (rewrite mult_INR; field; lra).
  set (y := _ ^ _) in *; apply Rabs_le; destruct Where as [Core | Outside]; indicators; try tauto.
  - apply Low in Core; assert (0 <= INR T * f x) by nra; nra.
  - elim H; intros j L%Core; lra.
  - apply High in Outside; assert (y * INR T <= 1) by (assert (INR T <= INR T * f x); nra); nra.
Qed.

(** On the cores, a step network can take any values that depend only on the cell. *)
Lemma values_on_cores n k r m (value : vec -> vec) e : r < width k / 2 -> 0 < e ->
  (forall c i, Rabs (value c i) <= 1) -> exists G,
  (forall u, (u < units G)%nat -> biases G u <> 0) /\ forall c x i, In c (cells n k) ->
  in_core n r c x -> in_cell n k c x -> (i < m)%nat -> Rabs (step_output n G x i - value c i) <= e.
Proof.
  intros Margin Pe Bounded.
  set (clear_of := fun l x => forall c, In c l -> in_core n r c x \/ ~ in_cell n k c x).
  assert (Each : forall l e, 0 < e -> exists steps, nonzero_biases steps /\ forall x i,
    in_unit_cube n x -> (i < m)%nat -> clear_of l x ->
    Rabs (sum_of_steps n steps x i - total l (fun c => value c i * indicator (in_cell n k c x))) <=
      e).
  { clear e Pe; induction l as [| c l IH]; intros e Pe.
    { exists []; split; [easy |]; intros; unfold sum_of_steps; simpl; abs_cases; lra. }
    destruct (bump n k r c (e / 3)) as (f & Sum & Bump), (IH (e / 3)) as (rest & N2 & Rest);
      try lra.
    destruct (exponential_sum_approximable n m (value c) f Sum (e / 3)) as (first & N1 & First);
      [lra |].
    exists (first ++ rest); split; [intros u [? | ?]%in_app_iff; auto |]; intros x i Cube Li Clear.
    assert (Term : Rabs (value c i * (f x - indicator (in_cell n k c x))) <= 1 * (e / 3)).
    { rewrite Rabs_mult; apply Rmult_le_compat; auto using Rabs_pos; apply Bump, Clear; simpl;
        auto. }
    generalize (First x i Cube Li) (Rest x i Cube Li (fun c I => Clear c (or_intror I))) Term.
    unfold sum_of_steps; rewrite total_app; simpl; clear; abs_cases; lra. }
  destruct (Each (cells n k) e Pe) as (steps & (G & Nonzero & Same)%(as_step_network n) & Close).
  exists G; split; auto; intros c x i I Core Near Li.
  rewrite Same, <- (own_cell n k c x (fun c => value c i)) by auto; apply Close;
    eauto using cell_in_cube.
  intros c' I'; destruct (classic (in_cell n k c' x)); auto; left;
    now rewrite <- (same_cell n k c c' x).
Qed.

(** Output i is near +1 on the class [wanted i], and near -1 on the others. *)
Theorem signs_of_classes n m region outputs (wanted : nat -> nat) e : are_classes n m region ->
  0 < e ->
  exists G V, V < e /\ (forall u, (u < units G)%nat -> biases G u <> 0) /\
  forall P : vec -> nat -> Prop, (forall x l, (l < m)%nat -> (forall i, (i < outputs)%nat ->
    Rabs (step_output n G x i - (if l =? wanted i then 1 else -1)) <= Rmin 1 e / 2) -> P x l) ->
  holds_off n m region V P.
Proof.
  intros Classes Pe; destruct (fill_with_cores n m region Classes e Pe)
    as (k & r & V & Hr & Small & Fill).
  destruct (values_on_cores n k r outputs
    (fun c i => 2 * indicator ((wanted i < m)%nat /\ contains n k (region (wanted i)) c) - 1)
    (Rmin 1 e / 2)) as (G & Nonzero & Close);
      [lra | order_cases; lra | intros; indicators; abs_cases; lra |].
  exists G, V; repeat split; auto; intros P H; apply Fill; intros c x l I Ll Core Near Only.
  apply H; auto; intros i Li; eapply Rle_trans; [right | apply (Close c x i); auto]; do 2 f_equal.
  specialize (Only (wanted i)); indicators; index_cases; try lra; exfalso; subst; intuition auto.
Qed.

Theorem lemma_2_1 : forall (region : nat -> vec -> Prop) (chosen : nat) (m n : nat) (epsilon : R),
  are_classes n m region -> 0 < epsilon -> (0 < m)%nat -> (0 < n)%nat ->
  exists (G : step_network) (V_D error : R),
  holds_off n m region V_D (fun x l =>
    Rabs (step_output n G x O - (if l =? chosen then 1 else -1)) <= error) /\
  V_D < epsilon /\
  error < epsilon.
Proof.
  intros region chosen m n e Classes Pe _ _.
  destruct (signs_of_classes n m region 1 (fun _ => chosen) e) as (G & V & Small & _ & Holds); auto.
  exists G, V, (Rmin 1 e / 2); repeat split; [apply Holds; auto | auto | order_cases; lra].
Qed.
