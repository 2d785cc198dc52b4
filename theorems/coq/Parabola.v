(** * Taylor's theorem of the second order, as an upper bound *)
From Coquelicot Require Import Rcomplements Hierarchy Derive AutoDerive.
From Relubias Require Export Sums.

(** A function whose second derivative is at most L lies below a parabola on each tangent. *)
Lemma below_parabola (V V' V'' : R -> R) L :
  (forall t, derivable_pt_lim V t (V' t) /\ derivable_pt_lim V' t (V'' t) /\ V'' t <= L) ->
  forall x y, V y <= V x + V' x * (y - x) + L / 2 * (y - x) ^ 2.
Proof.
  intros H x y; set (f := fun t => V t - (V' x * (t - x) + L / 2 * (t - x) ^ 2)).
  assert (D : forall t, derivable_pt_lim f t (V' t - (V' x + L * (t - x)))).
  { intros t; apply (derivable_pt_lim_minus V); [apply H |].
    apply is_derive_Reals; auto_derive; auto; field. }
  assert (Slope : forall a b, a < b -> V' b - V' a <= L * (b - a)).
  { intros a b Lt; destruct (MVT_cor2 V' V'' a b Lt) as (c & -> & _); [intros; apply H |].
    destruct (H c) as (_ & _ & ?); nra. }
  enough (f y <= f x) by (unfold f in *; lra); destruct (Rtotal_order x y) as [Lt | [-> | Lt]];
    [| lra |];
    destruct (MVT_cor2 f _ _ _ Lt (fun c _ => D c)) as (c & E & C);
    [pose proof (Slope x c ltac:(lra)) | pose proof (Slope c x ltac:(lra))]; nra.
Qed.
