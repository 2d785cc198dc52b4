(** * Step networks approximate every sum of exponentials of linear functions

    Such sums are closed under products, and each term is a function of one linear form, which a
    staircase of steps can follow. The steps' biases are nonzero from the start. *)
From Relubias Require Export Grid Networks.

(** A unit is its output weights, its weights and its bias. *)
Record step_unit := { heights : vec; direction : vec; threshold : R }.

Section Staircases.
  Variable n : nat.

  Definition sum_of_steps (l : list step_unit) x : vec :=
    fun i => total l (fun u => heights u i * step (dot n (direction u) x + threshold u)).
  Definition nonzero_biases (l : list step_unit) := forall u, In u l -> threshold u <> 0.
  (** Within e of f on the cube, in each of m outputs. *)
  Definition within_steps m (f : vec -> vec) e := exists l, nonzero_biases l /\
    forall x i, in_unit_cube n x -> (i < m)%nat -> Rabs (sum_of_steps l x i - f x i) <= e.
  Definition approximable m f := forall e, 0 < e -> within_steps m f e.

  Lemma approximable_ext m f f' : approximable m f -> (forall x i, f x i = f' x i) ->
    approximable m f'.
  Proof. intros A H; replace f' with f; auto; extensionality x; now extensionality i. Qed.

  Lemma approximable_total {T} m (l : list T) (f : T -> vec -> vec) :
    (forall a, approximable m (f a)) -> approximable m (fun x i => total l (fun a => f a x i)).
  Proof.
    intros Each; induction l as [| a l IH]; intros e P.
    - exists []; split; [easy |]; intros; unfold sum_of_steps; simpl; abs_cases; lra.
    - destruct (Each a (e / 2)) as (first & N1 & A1), (IH (e / 2)) as (rest & N2 & A2); try lra.
      exists (first ++ rest); split; [intros u [? | ?]%in_app_iff; auto |]; intros x i Cube Li.
      generalize (A1 x i Cube Li) (A2 x i Cube Li); unfold sum_of_steps; rewrite total_app; simpl.
      abs_cases; lra.
  Qed.

  (** The staircase with steps at the multiples of h is within one rise of exp. *)
  Definition rise h (a : nat) := match a with O => 1 | S b => exp (INR a * h) - exp (INR b * h) end.

  Lemma staircase h count t : 0 < h -> 0 < t ->
    let stairs := total (seq 0 (S count)) (fun a => rise h a * step (t - INR a * h)) in
    (INR count * h < t -> stairs = exp (INR count * h)) /\
    (t <= INR (S count) * h -> exp (t - h) <= stairs <= exp t).
  Proof.
    intros Ph Pt; induction count as [| a IH]; cbv zeta.
    - simpl; unfold step; rewrite Rmult_0_l, exp_0; indicators; [split; [lra |] | lra]; intros L.
      generalize (exp_le (t - h) 0) (exp_le 0 t); rewrite exp_0; lra.
    - rewrite seq_S, total_app; cbn [total rise Nat.add]; cbv zeta in IH;
        set (stairs := total _ _) in *.
      generalize (exp_le (t - h) (INR (S a) * h)) (exp_le (INR (S a) * h) t).
      unfold step; rewrite !S_INR in *; indicators; nra.
  Qed.

  Lemma linear_form_bounded w : exists B, 0 < B /\ forall x, in_unit_cube n x ->
    Rabs (dot n w x) < B.
  Proof.
    clear; induction n as [| k (B & P & IH)].
    - exists 1; split; [lra |]; intros; unfold dot; simpl; abs_cases; lra.
    - exists (B + Rabs (w k)); split; [abs_cases; lra |]; intros x Cube.
      generalize (IH x (fun j L => Cube j (Nat.lt_lt_succ_r _ _ L))) (Cube k (le_n _)).
      unfold dot; rewrite seq_S, total_app; simpl; abs_cases; nra.
  Qed.

  (** With an odd number of steps across the range from -B to B, none of them is at 0. *)
  Lemma exponential_approximable m (height : vec) w :
    approximable m (fun x i => height i * exp (dot n w x)).
  Proof.
    intros e Pe; destruct (linear_form_bounded w) as (B & PB & Bounded).
    set (top := (1 + Rabs (sup_norm m height)) * exp B); pose proof (exp_pos B).
    pose proof (Rabs_pos (sup_norm m height)); assert (Pt : 0 < top) by (unfold top; nra).
    destruct (eventually_fine (e / (2 * B * top))) as (k & Fine); [apply Rdiv_lt_0_compat; nra |].
    specialize (Fine (2 * k)%nat ltac:(lia)); set (h := 2 * B * width (2 * k)).
    pose proof (width_pos (2 * k)); pose proof (width_count (2 * k)) as Count.
    assert (Ph : 0 < h) by (unfold h; nra).
    assert (Across : INR (S (2 * k)) * h = 2 * B) by (unfold h; nra).
    assert (Small : h * top <= e).
    { assert (e / (2 * B * top) * (2 * B * top) = e) by (field; lra).
      assert (0 < B * top) by nra; unfold h; nra. }
    clearbody h; exists (map (fun a => {| heights i := height i * exp (- B) * rise h a;
      direction := w; threshold := B - INR a * h |}) (seq 0 (S (2 * k)))); split.
    - intros u (a & <- & _)%in_map_iff; simpl; intros Zero.
      enough (2 * a = S (2 * k))%nat by lia; apply INR_eq; rewrite mult_INR; simpl (INR 2); nra.
    - intros x i Range%Bounded%Rabs_def2 Li; unfold sum_of_steps; rewrite total_map.
      cbn [heights direction threshold]; set (t := dot n w x) in *.
      rewrite (total_ext _ _ (fun a => height i * exp (- B) *
        (rise h a * step (t + B - INR a * h)))),
        total_scale by (intros; rewrite Rmult_assoc; do 3 f_equal; ring).
      destruct (staircase h (2 * k) (t + B)) as [_ Stairs]; try lra.
      specialize (Stairs ltac:(lra)); set (stairs := total _ _) in *.
      unfold Rminus in Stairs; rewrite !exp_plus in Stairs.
      rewrite Rmult_assoc, <- Rmult_minus_distr_l, Rabs_mult, exp_Ropp.
      assert (Gap : Rabs (/ exp B * stairs - exp t) <= h * exp B).
      { replace stairs with (exp B * (/ exp B * stairs)) in Stairs by (field; lra).
        set (y := / exp B * stairs) in *; assert (exp t * exp (- h) <= y <= exp t) by nra.
        generalize (exp_ineq1_le (- h)) (exp_pos t) (exp_le t B ltac:(lra)); intros; apply Rabs_le;
          nra. }
      pose proof (largest_top m (fun i => Rabs (height i)) i Li) as Top;
        fold (sup_norm m height) in Top.
      eapply Rle_trans; [apply Rmult_le_compat; try apply Rabs_pos; [| exact Gap] |].
      + apply Rle_trans with (1 + Rabs (sup_norm m height)); [| apply Rle_refl].
        generalize (Rle_abs (sup_norm m height)); lra.
      + unfold top in Small; lra.
  Qed.

  (** ** Sums of exponentials *)

  Definition exponential_sum (f : vec -> R) := exists l : list (R * vec),
    forall x, f x = total l (fun term => fst term * exp (dot n (snd term) x)).

  Lemma exponential_const c : exponential_sum (fun _ => c).
  Proof. exists [(c, fun _ => 0)]; intros; simpl; rewrite dot_zero, exp_0; ring. Qed.

  Lemma exponential_plus f f' :
    exponential_sum f -> exponential_sum f' -> exponential_sum (fun x => f x + f' x).
  Proof. intros [l H] [l' H']; exists (l ++ l'); intros; now rewrite total_app, H, H'. Qed.

  Lemma exponential_times f f' :
    exponential_sum f -> exponential_sum f' -> exponential_sum (fun x => f x * f' x).
  Proof.
    intros [l H] [l' H'].
    exists (flat_map (fun a => map (fun b => (fst a * fst b, fun j => snd a j + snd b j)) l') l).
    intros x; rewrite H, H'; clear; induction l as [| a l IH]; simpl; [ring |].
    rewrite total_app, total_map, <- IH, Rmult_plus_distr_r, <- total_scale; f_equal.
    apply total_ext; intros b _; simpl; rewrite dot_plus, exp_plus; ring.
  Qed.

  Lemma exponential_power f k : exponential_sum f -> exponential_sum (fun x => f x ^ k).
  Proof. induction k; simpl; auto using exponential_const, exponential_times. Qed.

  Lemma exponential_total {T} (l : list T) f : (forall a, In a l -> exponential_sum (f a)) ->
    exponential_sum (fun x => total l (fun a => f a x)).
  Proof. induction l; simpl; auto using exponential_const, exponential_plus. Qed.

  Lemma exponential_coordinate j a b : (j < n)%nat -> exponential_sum (fun x => exp (a * x j + b)).
  Proof.
    intros L; exists [(exp b, set (fun _ => 0) j a)]; intros x; simpl.
    replace (dot n _ x) with (dot n x (set (fun _ => 0) j a)) by (apply total_ext; intros; ring).
    rewrite dot_set by auto; replace (dot n x _) with (dot n (fun _ => 0) x)
      by (apply total_ext; intros; ring).
    rewrite dot_zero, <- exp_plus, Rplus_0_r; f_equal; ring.
  Qed.

  Theorem exponential_sum_approximable m (height : vec) f :
    exponential_sum f -> approximable m (fun x i => height i * f x).
  Proof.
    intros [l H]; eapply approximable_ext.
    - apply (approximable_total m l); intros a.
      exact (exponential_approximable m (fun i => height i * fst a) (snd a)).
    - intros; rewrite H, <- total_scale; apply total_ext; intros; ring.
  Qed.
End Staircases.

(** ** From lists to networks *)

Lemma total_by_index {T} (l : list T) d f :
  total (seq 0 (length l)) (fun u => f (nth u l d)) = total l f.
Proof. induction l; simpl; auto; now rewrite <- seq_shift, total_map, IHl. Qed.

Lemma as_step_network n l : nonzero_biases l -> exists G,
  (forall u, (u < units G)%nat -> biases G u <> 0) /\ step_output n G = sum_of_steps n l.
Proof.
  intros Nonzero; set (none := {| heights _ := 0; direction _ := 0; threshold := 0 |}).
  exists {| units := length l; weights u := direction (nth u l none);
    biases u := threshold (nth u l none); outer i u := heights (nth u l none) i |}; split.
  - intros u L; now apply Nonzero, nth_In.
  - extensionality x; extensionality i; unfold sum_of_steps; now rewrite <- (total_by_index l none).
Qed.
