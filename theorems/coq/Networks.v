(** * A ReLU network is continuous, and affine wherever its pattern of units is constant *)
From Relubias Require Export Tuples Argmax.

(** ** Dot products *)

Lemma dot_ext n a v w : (forall j, (j < n)%nat -> v j = w j) -> dot n a v = dot n a w.
Proof. intros H; apply total_ext; intros j L%in_range; now rewrite H. Qed.

Lemma dot_plus n a b x : dot n (fun j => a j + b j) x = dot n a x + dot n b x.
Proof. unfold dot; rewrite <- total_plus; apply total_ext; intros; ring. Qed.

Lemma dot_scale n c a x : dot n (fun j => c * a j) x = c * dot n a x.
Proof. unfold dot; rewrite <- total_scale; apply total_ext; intros; ring. Qed.

Lemma dot_zero n x : dot n (fun _ => 0) x = 0.
Proof. unfold dot; rewrite (total_ext _ _ (fun _ => 0)), total_const; intros; ring. Qed.

Lemma dot_set n a x j t : (j < n)%nat -> dot n a (set x j t) = dot n a x + a j * (t - x j).
Proof.
  intros L%in_range; unfold dot.
  rewrite (total_take _ j), (total_take _ j (fun i => a i * x i)) by auto using seq_NoDup.
  rewrite (total_ext _ _ (fun i => if i =? j then 0 else a i * x i))
    by (intros; unfold set; now index_cases).
  unfold set; rewrite Nat.eqb_refl; ring.
Qed.

(** ** Equation (3), layer by layer: a ReLU is its argument times its step *)

Lemma relu_is_gated t : Rmax 0 t = step t * t.
Proof. unfold step; indicators; order_cases; lra. Qed.

Lemma decomposition F x i : output F x i = dot (inputs F) (W_at F x i) x + B_at F x i.
Proof.
  revert i; induction F as [| E IH h W b]; intros i; simpl; auto.
  rewrite <- Rplus_assoc; f_equal; unfold dot at 1 2 3 4.
  rewrite (total_ext (seq 0 (inputs E)) _ (fun j =>
    total (seq 0 h) (fun u => W i u * step (output E x u) * (W_at E x u j * x j)))).
  - rewrite total_swap, <- total_plus; apply total_ext; intros u _.
    rewrite total_scale, relu_is_gated; rewrite IH at 2; unfold dot; ring.
  - intros j _; rewrite Rmult_comm, <- total_scale; apply total_ext; intros; ring.
Qed.

Lemma same_pattern F x z : pattern F z = pattern F x -> W_at F z = W_at F x /\ B_at F z = B_at F x.
Proof.
  unfold pattern; induction F as [| E IH h W b]; simpl; auto; rewrite !map_app, !map_map; intros H.
  assert ((forall u, In u (seq 0 h) -> step (output E z u) = step (output E x u)) /\
    map step (preactivations E z) = map step (preactivations E x)) as [Last [-> ->]%IH].
  { revert H; induction (seq 0 h) as [| a l Rest]; simpl; [tauto |].
    intros [= First [? ?]%Rest]; split; auto; intros u [<- | ?]; auto. }
  split; extensionality i; [extensionality j | f_equal]; apply dot_ext;
    intros u L%in_range; now rewrite Last.
Qed.

(** ** Neighbourhoods *)

Lemma around_both n x (P P' E : vec -> Prop) :
  around n x P -> around n x P' -> (forall z, P z -> P' z -> E z) -> around n x E.
Proof.
  intros (r & Pr & A) (r' & Pr' & B) H; exists (Rmin r r'); split; [order_cases; lra |].
  intros z Near; apply H; [apply A | apply B]; intros j L%Near; order_cases; lra.
Qed.

Lemma around_weaken n x (P E : vec -> Prop) : around n x P -> (forall z, P z -> E z) ->
  around n x E.
Proof. intros A H; apply (around_both n x P P); auto. Qed.

Lemma around_all {T} n x (l : list T) (P : T -> vec -> Prop) :
  (forall a, In a l -> around n x (P a)) -> around n x (fun z => forall a, In a l -> P a z).
Proof.
  induction l as [| a l IH]; intros H; [exists 1; split; [lra | easy] |].
  apply (around_both n x (P a) _ _ (H a (or_introl eq_refl)) (IH (fun b I => H b (or_intror I)))).
  intros z ? ? b [<- | ?]; auto.
Qed.

Lemma around_here n x P : around n x P -> P x.
Proof. intros (r & Pr & H); apply H; intros; abs_cases; lra. Qed.

(** A ray from x stays in a neighbourhood of x for a while. *)
Lemma around_on_ray n x v P : around n x P ->
  exists r, 0 < r /\ forall t, Rabs t < r -> P (move x t v).
Proof.
  intros (r & Pr & H); set (speed := 1 + Rabs (sup_norm n v)); pose proof (Rabs_pos (sup_norm n v)).
  assert (Reach : r / speed * speed = r) by (unfold speed; field; lra).
  exists (r / speed); split; [apply Rdiv_lt_0_compat; unfold speed; lra |]; intros t Small.
  apply H; intros j L; unfold move; replace (_ - x j) with (t * v j) by ring; rewrite Rabs_mult.
  pose proof (largest_top n (fun j => Rabs (v j)) j L) as Top; fold (sup_norm n v) in Top.
  generalize (Rle_abs (sup_norm n v)) (Rabs_pos t) (Rabs_pos (v j)); unfold speed in *; nra.
Qed.

(** ** Continuity *)

Definition continuous_at n x (f : vec -> R) :=
  forall e, 0 < e -> around n x (fun z => Rabs (f z - f x) < e).

Lemma dot_continuous n x h a (f : vec -> vec) :
  (forall u, (u < h)%nat -> continuous_at n x (fun z => f z u)) ->
  continuous_at n x (fun z => dot h a (f z)).
Proof.
  induction h as [| h IH]; intros H e P.
  { exists 1; split; [lra |]; intros; unfold dot; simpl; abs_cases; lra. }
  pose proof (Rabs_pos (a h)); set (share := e / 2 / (1 + Rabs (a h))).
  assert (share * (1 + Rabs (a h)) = e / 2) by (unfold share; field; lra).
  eapply around_both; [apply (IH ltac:(auto) (e / 2)); lra | apply (H h (le_n _) share); nra |].
  intros z; unfold dot; rewrite seq_S, !total_app; simpl; intros Rest Last.
  assert (Term : Rabs (a h * (f z h - f x h)) <= e / 2) by (rewrite Rabs_mult; nra).
  clear - Rest Term; abs_cases; lra.
Qed.

Lemma output_continuous F x i : continuous_at (inputs F) x (fun z => output F z i).
Proof.
  revert i; induction F as [n W b | E IH h W b]; intros i e P; simpl; eapply around_weaken.
  - apply (dot_continuous n x n (W i) (fun z => z)); [| exact P]; intros u L d Pd; exists d; auto.
  - simpl; intros z; abs_cases; lra.
  - apply (dot_continuous _ x h (W i) (fun z u => Rmax 0 (output E z u))); [| exact P].
    intros u _ d Pd; apply (around_weaken _ _ _ _ (IH u d Pd)); intros z; order_cases; abs_cases;
      lra.
  - simpl; intros z; abs_cases; lra.
Qed.

(** ** Off the kinks, the pattern is constant nearby, and so the gradient is W_x *)

Lemma pattern_nearby F x : off_kinks F x ->
  around (inputs F) x (fun z => pattern F z = pattern F x).
Proof.
  unfold off_kinks, pattern; induction F as [| E IH h W b]; simpl; [exists 1; split; auto; lra |].
  rewrite in_app_iff, in_map_iff; intros Off; eapply around_both; [apply IH; tauto | |].
  - apply (around_all _ x (seq 0 h) (fun u z => step (output E z u) = step (output E x u))).
    intros u I; assert (Nonzero : output E x u <> 0) by (intros ?; apply Off; eauto).
    apply (around_weaken _ _ _ _ (output_continuous E x u _ (Rabs_pos_lt _ Nonzero))).
    intros z; unfold step; indicators; abs_cases; lra.
  - simpl; intros z Earlier Last; rewrite !map_app, !map_map, Earlier; f_equal;
      now apply map_ext_in.
Qed.

Lemma affine_gradient n (f : vec -> R) x v b :
  around n x (fun z => f z = dot n v z + b) -> is_gradient n f x v.
Proof.
  intros (r & Pr & Affine) j L e Pe; exists (mkposreal r Pr); simpl; intros t Nonzero Small.
  rewrite !Affine, !dot_set; auto; try (intros i _; unfold set; index_cases; subst; abs_cases; lra).
  replace (_ - v j) with 0 by (field; auto); now rewrite Rabs_R0.
Qed.

Lemma locally_affine F x i : off_kinks F x ->
  around (inputs F) x (fun z => output F z i = dot (inputs F) (W_at F x i) z + B_at F x i).
Proof.
  intros Same%pattern_nearby; apply (around_weaken _ _ _ _ Same).
  intros z [<- <-]%same_pattern; apply decomposition.
Qed.
