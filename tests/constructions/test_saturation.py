"""The saturated head in exact arithmetic, and the checks of its two claims."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

from constructions.checks import exact_heads as checks
from constructions.exact_saturation import saturated
from constructions.network import Network
from constructions.random_networks import random_network, random_points
from theorems import InputError, built_in

HEAD, BAND = built_in()["saturated-head"], built_in()["band-is-needed"]
RAMP = Network([([[0], [1]], [0, "-1/2"])])


@pytest.mark.parametrize("seed", range(5))
def test_one_head_serves_every_point_whose_lead_is_delta_or_more(seed):
    rng = np.random.default_rng(seed)
    network = random_network(rng)
    points = random_points(rng, 20, network.dimension).fractions()
    leads = [np.diff(sorted(network(x)))[-1] for x in points]
    delta = sorted(leads)[5]
    head, classes = saturated(network, delta), network.classes
    assert head.hidden_units == network.hidden_units + classes * (classes - 1) + classes
    for x in (x for x, lead in zip(points, leads, strict=True) if lead >= delta):
        unit, piece = [int(logit == max(network(x))) for logit in network(x)], head.piece_at(x)
        assert head(x) == piece.bias == unit
        assert not np.any(piece.weight)


def test_inside_the_band_the_label_can_be_wrong():
    head, x = saturated(RAMP, 1), ["3/4"]
    assert RAMP(x) == head(x) == [0, Fraction(1, 4)]
    assert head.piece_at(x).bias == [0, Fraction(-1, 2)]
    assert head.labels([x]).tolist() == [0]
    assert saturated(RAMP, "1/4").labels([x]).tolist() == [1]


def test_at_a_tie_every_output_is_off():
    head = saturated(RAMP, 1)
    assert head(["1/2"]) == head.piece_at(["1/2"]).bias == [0, 0]


def test_a_tiny_delta_stays_exact():
    delta = Fraction(1, 10**40)
    head = saturated(RAMP, delta)
    assert head([Fraction(1, 2) + delta]) == [0, 1]
    assert head([Fraction(1, 2) + delta / 3]) == [0, Fraction(1, 3)]


@pytest.mark.parametrize("delta", [0, -1, "thin", float("nan"), float("inf"), None])
def test_delta_must_be_a_positive_number(delta):
    with pytest.raises(InputError, match="delta"):
        saturated(RAMP, delta)


def test_one_output_is_refused():
    with pytest.raises(InputError, match="at least two outputs"):
        saturated(Network([([[1]], [0])]), 1)


def test_the_check_meets_kinks_and_leads_of_exactly_delta():
    strict = replace(HEAD, hypotheses={"strict": HEAD.hypotheses["outside the band"].strict})
    (found,), (without_edge,) = (checks.heads_on_random_networks(c, 0) for c in (HEAD, strict))
    assert found.finding == "supports"
    assert found.reported["on_kinks"] >= 20
    assert found.cases["holds"] == 2 * without_edge.cases["holds"]


def test_the_check_notices_a_head_that_is_right_only_in_its_output(monkeypatch):
    def leaking(network, delta):
        # As s + relu(−s), relu(s) has the same values, but passes G's parts on at s = 0.
        *hidden, inner, outer, last = saturated(network, delta).layers
        shortfall, bias = np.array(inner.weight.fractions()), np.array(inner.bias.fractions())
        sums, lift = np.array(outer.weight.fractions()), 10**12
        split = np.vstack([shortfall, -shortfall]), np.concatenate([bias + lift, -bias])
        joined = np.hstack([sums, sums]), 1 - lift * sums.sum(axis=1)
        kept = ((layer.weight, layer.bias) for layer in hidden)
        return Network([*kept, split, joined, (last.weight, last.bias)])

    monkeypatch.setattr(checks, "saturated", leaking)
    (found,) = checks.heads_on_random_networks(HEAD, 0)
    values = found.values
    assert (found.finding, values["misfit"], values["lead"]) == ("fails", "0", values["delta"])


def test_the_check_near_the_origin_notices_too_long_a_reach(monkeypatch):
    monkeypatch.setattr(checks, "_reach", lambda network: Fraction(1))
    assert [item.finding for item in checks.bias_parts_near_the_origin(BAND, 0)] == ["fails"]
