(** * All that a reader must trust: the words in which the theorems are stated

    Numbers in round brackets are equations of Yu and Gao's paper. Indices count from 0. *)
From Coq Require Export Reals List.
From Coq Require Import ClassicalDedekindReals.
From Coquelicot Require Import Rbar Lub Lim_seq.
Export ListNotations.
Open Scope R_scope.

(** ** Finite sums and vectors *)

Notation vec := (nat -> R).
Notation mat := (nat -> nat -> R).

Fixpoint total {T} (l : list T) (f : T -> R) : R :=
  match l with [] => 0 | a :: rest => f a + total rest f end.
Fixpoint product (n : nat) (f : nat -> R) : R :=
  match n with O => 1 | S k => f k * product k f end.
Definition mean {T} (l : list T) (f : T -> R) := total l f / INR (length l).
(** 1 if P holds, and 0 if not. *)
Definition indicator (P : Prop) : R := if sig_not_dec P then 1 else 0.
Definition fraction {T} (l : list T) (A : T -> Prop) := mean l (fun a => indicator (A a)).

Definition set {T} (v : nat -> T) i a := fun j => if j =? i then a else v j.
(** Every sequence whose first n terms are in l, and whose later terms are d. *)
Fixpoint tuples {T} (d : T) (l : list T) (n : nat) : list (nat -> T) :=
  match n with
  | O => [fun _ => d]
  | S k => flat_map (fun a => map (fun v => set v k a) (tuples d l k)) l
  end.
Definition corners n : list vec := tuples 0 [-1; 1] n.

(** The index in l at which X is largest. A tie goes to the first. *)
Fixpoint argmax (l : list nat) (X : vec) : nat :=
  match l with
  | [] => O
  | [i] => i
  | i :: rest => let r := argmax rest X in if Rlt_dec (X i) (X r) then r else i
  end.
Definition largest n (X : vec) := X (argmax (seq 0 n) X).
Definition sup_norm n (x : vec) := largest n (fun j => Rabs (x j)).
Definition dot n (a b : vec) := total (seq 0 n) (fun j => a j * b j).
Definition move (x : vec) (r : R) (V : vec) : vec := fun j => x j + r * V j.
(** The sign of 0 is 0, so an attack leaves alone a coordinate whose gradient vanishes. *)
Definition sign (t : R) : R := if Rlt_dec 0 t then 1 else if Rlt_dec t 0 then -1 else 0.
Definition signs n (v : vec) : vec := fun j => if j <? n then sign (v j) else 0.

(** ** Laws

    A law of m-by-n matrices with independent entries gives each row's quantile function: entry
    (i, j) is [Q i u], for its own u, uniform on (0, 1). *)

Definition law := nat -> R -> R.
Definition is_law (Q : law) := forall i u v, 0 < u <= v -> v < 1 -> Q i u <= Q i v.
(** An interval's probability, v - u, is at most d times its length. *)
Definition density_at_most (q : R -> R) (d : R) :=
  forall u v, 0 < u <= v -> v < 1 -> v - u <= d * (q v - q u).

(** Uniform between -lam and lam. *)
Definition U (lam : R) : law := fun _ u => lam * (2 * u - 1).
(** Either sign, and in row i a size that is uniform between (2i + 1) lam and (2i + 2) lam. *)
Definition M (lam : R) : law := fun i u =>
  lam * (2 * u - 1) + (if Rlt_dec u (1 / 2) then -1 else 1) * (2 * INR i + 1) * lam.

(** A masked entry of row i, less the centre of the band of M that has its sign. *)
Definition recentred lam i t := t - sign t * (2 * INR i + 3 / 2) * lam.

(** ** Probability

    A mean is a Darboux integral over the unit cube of the m n uniform variables. Grid k cuts each
    side into k + 1 open cells, and a cell or a cube is named by its centre. *)

Definition width k := / INR (S k).
Definition grid k := map (fun a => (INR a + 1 / 2) * width k) (seq 0 (S k)).
Definition cubes m n k : list mat := tuples (fun _ => 0) (tuples 0 (grid k) n) m.
Definition in_cube m n k (c u : mat) :=
  forall i j, (i < m)%nat -> (j < n)%nat -> Rabs (u i j - c i j) < width k / 2.
Definition draw (Q : law) (u : mat) : mat := fun i j => Q i (u i j).
Definition sup_on_cube m n k Q (f : mat -> R) (c : mat) : R :=
  real (Lub_Rbar (fun t => exists u, in_cube m n k c u /\ t = f (draw Q u))).
(** For f with values between 0 and 1. *)
Definition upper_mean m n Q (f : mat -> R) : R :=
  real (LimSup_seq (fun k => mean (cubes m n k) (sup_on_cube m n k Q f))).
Definition upper m n Q (A : mat -> Prop) := upper_mean m n Q (fun W => indicator (A W)).
Definition lower m n Q (A : mat -> Prop) := 1 - upper m n Q (fun W => ~ A W).

(** The Lebesgue integral lies between the lower Darboux integral and the upper. So a theorem that
    holds for every number in between holds for the true mean, or the true probability. *)
Definition is_mean m n Q f p := 1 - upper_mean m n Q (fun W => 1 - f W) <= p <= upper_mean m n Q f.
Definition is_probability m n Q A p := lower m n Q A <= p <= upper m n Q A.
Definition has_probability m n Q A p := lower m n Q A = p /\ upper m n Q A = p.

(** The inner measure of any law of masks at all has these two properties. *)
Definition is_inner_probability (P : (mat -> Prop) -> R) := (forall A, 0 <= P A <= 1) /\
  forall A B : mat -> Prop, (forall W, A W -> ~ B W) -> P A + P B <= P (fun W => A W \/ B W).

(** ** ReLU networks *)

(** The paper's Gamma. A unit is on when its pre-activation is above 0. *)
Definition step t := indicator (0 < t).
(** An affine map of n inputs, or one of the ReLUs of an earlier network's outputs. *)
Inductive network :=
  | Affine (n : nat) (W : mat) (b : vec)
  | After (earlier : network) (width : nat) (W : mat) (b : vec).

Fixpoint inputs F := match F with Affine n _ _ => n | After E _ _ _ => inputs E end.
Fixpoint depth F := match F with Affine _ _ _ => O | After E _ _ _ => S (depth E) end.
Fixpoint output F x : vec := fun i => match F with
  | Affine n W b => dot n (W i) x + b i
  | After E h W b => dot h (W i) (fun u => Rmax 0 (output E x u)) + b i end.
(** W_x and B_x of (3) go through the units that are on at x. *)
Fixpoint W_at F x : mat := fun i j => match F with
  | Affine _ W _ => W i j
  | After E h W _ => dot h (W i) (fun u => step (output E x u) * W_at E x u j) end.
Fixpoint B_at F x : vec := fun i => match F with
  | Affine _ _ b => b i
  | After E h W b => dot h (W i) (fun u => step (output E x u) * B_at E x u) + b i end.
Fixpoint preactivations F x : list R := match F with
  | Affine _ _ _ => []
  | After E h _ _ => map (output E x) (seq 0 h) ++ preactivations E x end.
Definition pattern F x := map step (preactivations F x).
Definition off_kinks F x := ~ In 0 (preactivations F x).

Definition is_gradient n (f : vec -> R) (x v : vec) :=
  forall j, (j < n)%nat -> derivable_pt_lim (fun t => f (set x j t)) (x j) (v j).
(** f tends to L on the way to x along the ray in the direction v. *)
Definition approaches x v (f : vec -> R) L :=
  forall e, 0 < e -> exists r, 0 < r /\ forall t, 0 < t < r -> Rabs (f (move x t v) - L) < e.
Definition softmax m (X : vec) i := exp (X i) / total (seq 0 m) (fun i => exp (X i)).

(** ** Attacks and rates

    [logit] is the network F and [jacobian] is its W_x. A bound on a rate needs no relation between
    the two, so it holds in particular where the scenario [runs] a ReLU network. The points, each
    with its label, are equally likely. *)

Record scenario := {
  classes : nat; dimension : nat;
  logit : vec -> vec; jacobian : vec -> mat;
  radius : R; points : list (vec * nat) }.

(** From the mask, a point and its label, an attack makes a direction. It moves by the radius times
    that direction, with no clipping. *)
Definition attack := mat -> vec -> nat -> vec.

Section Scenario.
  Variable s : scenario.
  Notation m := (classes s).
  Notation n := (dimension s).

  Definition at_each_point (P : vec -> nat -> Prop) := forall x y, In (x, y) (points s) -> P x y.
  Definition over_points (f : vec -> nat -> R) := mean (points s) (fun p => f (fst p) (snd p)).
  Definition well_formed :=
    (0 < n)%nat /\ 0 <= radius s /\ points s <> [] /\ at_each_point (fun _ y => (y < m)%nat).

  Definition runs F := n = inputs F /\ logit s = output F /\ jacobian s = W_at F.
  Definition bias_part x : vec := fun i => logit s x i - dot n (jacobian s x i) x. (* (4) *)
  Definition label x := argmax (seq 0 m) (bias_part x).

  Definition masked_logit (W : mat) x : vec := fun i => logit s x i + dot n (W i) x. (* (9) *)
  Definition masked_gradient (W : mat) x : mat := fun i j => jacobian s x i j + W i j.
  (** The gradient of masked logit i, minus that of masked logit y. *)
  Definition slope (W : mat) x y i : vec :=
    fun j => masked_gradient W x i j - masked_gradient W x y j.
  Definition rivals y := filter (fun i => negb (i =? y)) (seq 0 m).
  (** The paper's n_x. The attacker sees only the masked network. *)
  Definition target W x y := argmax (rivals y) (masked_logit W x).
  Definition loss_gradient W x y : vec := fun j => (* (15) *)
    total (seq 0 m) (fun i => exp (masked_logit W x i) * slope W x y i j) /
    total (seq 0 m) (fun i => exp (masked_logit W x i)).

  Definition direct : attack := fun W x y => signs n (slope W x y (target W x y)). (* (12) *)
  Definition fgsm : attack := fun W x y => signs n (loss_gradient W x y). (* (14) *)
  (** The sum of the signs of the first steps of (16). The target stays the one at x. *)
  Fixpoint walk W x y stride steps : vec :=
    match steps with
    | O => fun _ => 0
    | S earlier =>
        let V := walk W x y stride earlier in
        fun j => V j + signs n (slope W (move x stride V) y (target W x y)) j
    end.
  Definition multistep k : attack := fun W x y j => walk W x y (radius s / INR k) k j / INR k.

  Definition changes_label x V := label (move x (radius s) V) <> label x.
  Definition fools (A : attack) x y W := changes_label x (A W x y).
  Definition is_rate Q A rate := (* (10) *)
    over_points (fun x y => lower m n Q (fools A x y)) <= rate <=
    over_points (fun x y => upper m n Q (fools A x y)).
  Definition chance x := fraction (corners n) (changes_label x).
  Definition chance_rate := over_points (fun x _ => chance x). (* (11) *)
  Definition each_corner_has Q (A : attack) p := at_each_point (fun x y =>
    forall V, In V (corners n) -> has_probability m n Q (fun W => A W x y = V) p).

  (** The network with the same bias part and no gradient. Under a mask, it shows the mask alone. *)
  Definition flattened := Build_scenario m n bias_part (fun _ _ _ => 0) (radius s) (points s).

  (** PGD as it is run on images. Each step is stride times the radius long, and ends within the
      radius of x and within the unit cube. Chance is clipped alike. *)
  Definition clip (z : vec) : vec := fun j => Rmax 0 (Rmin 1 (z j)).
  Fixpoint clipped_pgd stride steps W x y : vec := match steps with
    | O => x
    | S earlier => let z := clipped_pgd stride earlier W x y in
        clip (fun j => Rmax (x j - radius s) (Rmin (x j + radius s)
          (move z (stride * radius s) (fgsm W z y) j))) end.
  Definition is_clipped_rate Q stride steps rate :=
    let wins x y W := label (clipped_pgd stride steps W x y) <> label x in
    over_points (fun x y => lower m n Q (wins x y)) <= rate <=
    over_points (fun x y => upper m n Q (wins x y)).
  Definition clipped_chance_rate := over_points (fun x _ =>
    fraction (corners n) (fun V => label (clip (move x (radius s) V)) <> label x)).
  Definition points_in_unit_cube := at_each_point (fun x _ => clip x = x).

  (** G bounds the gradient in a box, such as the one that k - 1 of k steps can reach. For one step,
      that is at the points alone. *)
  Definition gradient_within r G := at_each_point (fun x _ => forall z,
    (forall j, Rabs (z j - x j) <= r) ->
    forall i j, (i < m)%nat -> (j < n)%nat -> Rabs (jacobian s z i j) <= G).
  Definition gradient_at_most k := gradient_within (radius s * (INR k - 1) / INR k).
  Definition bias_at_most B :=
    at_each_point (fun x _ => forall i, (i < m)%nat -> Rabs (bias_part x i) <= B).
End Scenario.

(** ** The curve g *)

(** The probability that at least j of n independent trials succeed, each with probability p. *)
Fixpoint at_least (p : R) (n j : nat) : R :=
  match n with
  | O => if j =? 0 then 1 else 0
  | S k => p * at_least p k (pred j) + (1 - p) * at_least p k j
  end.
(** The line through the points (at_least (1/2) n j, at_least ((1 + theta)/2) n j) for j and
    for j + 1. *)
Definition chord (c : R) n theta j :=
  at_least ((1 + theta) / 2) n j +
  (1 + theta) ^ j * (1 - theta) ^ (n - j) * (c - at_least (1 / 2) n j).
(** The broken line through those points is concave, so it is the least of these lines. *)
Definition g c n theta := - largest (S n) (fun j => - chord c n theta j).

(** ** The events of the lemmas, whose K variables are a matrix of one column *)

Definition column (W : mat) : vec := fun i => W i O.
Definition sum_between K (x : vec) a b W := a <= dot K x (column W) <= b.
Definition all_apart K psi W := forall i j, (i < j < K)%nat -> Rabs (column W i - column W j) > psi.
Definition top_two_within K t W := exists i r, (i < K)%nat /\ (r < K)%nat /\ i <> r /\
  largest K (column W) - t <= column W i /\ largest K (column W) - t <= column W r.
Definition top_weight K W :=
  exp (largest K (column W)) / total (seq 0 K) (fun i => exp (column W i)).

(** ** Classes, and the volume of an open set *)

Definition around n (x : vec) (P : vec -> Prop) :=
  exists r, 0 < r /\ forall z, (forall j, (j < n)%nat -> Rabs (z j - x j) < r) -> P z.
Definition is_open n (D : vec -> Prop) := forall x, D x -> around n x D.
Definition in_unit_cube n (x : vec) := forall j, (j < n)%nat -> 0 <= x j <= 1.
(** Of the part within the unit cube. For an open set, the lower Darboux integral is Lebesgue's. *)
Definition volume n (D : vec -> Prop) := lower n 1 (fun _ u => u) (fun W => D (column W)).

Definition are_classes n m (region : nat -> vec -> Prop) :=
  (forall l, (l < m)%nat -> is_open n (region l)) /\
  forall l k x, (l < m)%nat -> (k < m)%nat -> in_unit_cube n x -> region l x -> region k x -> l = k.
(** P holds of each point of the cube and its class, off an open part of the classes of volume V. *)
Definition holds_off n m (region : nat -> vec -> Prop) V (P : vec -> nat -> Prop) := exists D,
  is_open n D /\ (forall x, D x -> exists l, (l < m)%nat /\ region l x) /\ volume n D = V /\
  forall x l, (l < m)%nat -> in_unit_cube n x -> region l x -> ~ D x -> P x l.
Definition wins m (X : vec) l := forall i, (i < m)%nat -> i <> l -> X i < X l.
Definition is_unit_vector m (X : vec) l := forall i, (i < m)%nat -> X i = if i =? l then 1 else 0.

Record step_network := { units : nat; weights : mat; biases : vec; outer : mat }.
Definition step_output n G x : vec :=
  fun i => dot (units G) (outer G i) (fun u => step (dot n (weights G u) x + biases G u)).

(** ** The problem set *)

(** Within r of each of the nine points, the classifier has that point's sign. *)
Definition keeps_margin (classifier : R -> R -> R) r := forall p q a b,
  In p [0; 1; 2] -> In q [0; 1; 2] -> sqrt ((a - p) ^ 2 + (b - q) ^ 2) < r ->
  0 < (2 * step (Rmax p q - 1) - 1) * classifier a b.
