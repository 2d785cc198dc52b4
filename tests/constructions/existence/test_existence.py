from fractions import Fraction as F
from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from constructions import (
    construct_for_points,
    construct_for_regions,
    load_network,
    one_class_network,
)
from constructions.existence.ridges import Ridges
from constructions.existence.shapes import read_regions
from constructions.existence.step_networks import stack
from constructions.existence.wrong_volume import certify
from constructions.rationals import Rationals
from constructions.strategies import points
from theorems import InputError
from torch_impl import decompose, from_exact, load_data


def box(label, low, high):
    return {"label": label, "box": {"low": low, "high": high}}


def ball(label, center, radius):
    return {"label": label, "ball": {"center": center, "radius": radius}}


def chequered(*shape):
    return [
        box(
            sum(cell) % 2,
            *([F(c + e, s) for c, s in zip(cell, shape, strict=True)] for e in (0, 1)),
        )
        for cell in product(*map(range, shape))
    ]


def sampled(regions, size, count=20_000):
    """Random points and their labels, −1 outside, worked out without the product's own shapes."""
    x = Rationals(np.random.default_rng(0).integers(1, 2**30, (count, size)), 2**30)
    labels, z = np.full(count, -1), x.floats()
    for region in regions:
        if "box" in region:
            low, high = (np.array(region["box"][end], dtype=float) for end in ("low", "high"))
            inside = ((low < z) & (z < high)).all(axis=1)
        else:
            inside = ((z - region["ball"]["center"]) ** 2).sum(axis=1) < region["ball"][
                "radius"
            ] ** 2
        labels[inside] = region["label"]
    return x, labels


@pytest.mark.parametrize(
    ("regions", "size"),
    [
        ([*chequered(5), ball(0, [0.1], 0.05)], 1),
        (chequered(2, 2), 2),
        ([box(7, [0, 0], [0.5, 1]), ball(3, [0.75, 0.25], 0.25), ball(7, [1, 1], 0.4)], 2),
        ([ball(sum(c) % 2, [0.25 + v / 2 for v in c], 0.22) for c in product((0, 1), repeat=3)], 3),
    ],
)
def test_the_bias_part_is_wrong_only_inside_the_certified_set(regions, size):
    built = construct_for_regions(regions, 0.02)
    x, labels = sampled(regions, size)
    wrong = x.floats()[(built.network.labels(x) != labels) & (labels >= 0)]
    assert len(built.network.layers) == 2
    assert built.wrong_volume < F(1, 50)
    low, high = built.exceptions.transpose(1, 0, 2)
    assert np.prod(high - low, axis=1).sum() <= built.wrong_volume + 1e-12
    assert all(((low <= z) & (z <= high)).all(axis=1).any() for z in wrong)


@pytest.mark.slow
@settings(max_examples=15)
@given(st.integers(0, 10**6))
def test_the_certificate_is_sound_for_networks_that_were_not_fitted(seed):
    regions = [box(0, [0.1, 0], [1 / 3, 0.77]), ball(1, [0.7, 0.5], 0.3), box(2, [0, 0.9], [1, 1])]
    shapes = read_regions({"regions": regions})[0]
    ridges = Ridges.spread(shapes, 2, 4)
    weights = np.random.default_rng(seed).integers(-2, 3, (len(ridges), 3))  # ties are common
    x, labels = sampled(regions, 2)
    found = stack([ridges.network(column) for column in weights.T]).labels(x)
    wrong = x.floats()[(found != labels) & (labels >= 0)][:300]
    low, high = certify(ridges, weights, shapes, F(1)).cells.transpose(1, 0, 2)
    assert all(((low <= z) & (z <= high)).all(axis=1).any() for z in wrong)


@settings(max_examples=10)
@given(st.integers(1, 2), st.integers(1, 9), st.integers(1, 9))
def test_one_class_is_picked_out_by_its_sign(size, left, right):
    regions = [
        box(0, [0] * size, [0.5, left / 10][:size]),
        ball(1, [0.75, right / 10][:size], 0.25),
    ]
    network, bound = one_class_network(regions, 1, 0.01)
    x, labels = sampled(regions, size)
    wrong = (network.outputs(x).floats()[:, 0] * (2 * labels - 1) <= 0) & (labels >= 0)
    assert bound < 0.01
    assert wrong.mean() <= bound + 4 * (bound / len(labels)) ** 0.5  # four standard deviations


def test_the_deep_network_has_its_exact_volume():
    built = construct_for_regions([box(1, [0] * 5, [1] * 5)], 0.1)
    assert built.wrong_volume == 1 - F(63, 64) ** 5  # walls of 1/128, the thickest power of 1/2
    assert built.network.piece_at(["1/100"] * 5).bias == built.network(["1/100"] * 5) == [0, 1]


def test_overlapping_boxes_of_one_class_do_not_spoil_each_other():
    regions = [box(1, [0, 0], [0.6, 0.6]), box(1, [0.3, 0.3], [0.9, 0.9]), box(0, [0.9, 0], [1, 1])]
    built = construct_for_regions(regions, 1e-7, deep=True)
    x, labels = sampled(regions, 2)
    assert (built.network.labels(x) == labels)[labels >= 0].all()


@given(st.dictionaries(points(3).map(tuple), st.integers(0, 3), min_size=1, max_size=15))
def test_every_labelled_point_is_right(labelled):
    network = construct_for_points(list(labelled), list(labelled.values())).network
    assert [np.argmax(network.piece_at(x).bias) for x in labelled] == list(labelled.values())
    assert not any(map(network.on_kink, labelled))


def test_images_stay_right_when_read_back_and_run_in_torch(tmp_path):
    images = load_data("digits").test
    construct_for_points(images.x.flatten(1), images.y).save(tmp_path / "network.json")
    model = from_exact(load_network(tmp_path / "network.json"))
    assert torch.equal(decompose(model, images.x.double()).bias.argmax(1), images.y)


@pytest.mark.parametrize(
    ("labels", "outputs", "classes"),
    [
        ([3, "1.0"], [3, 1], [0, 1, 2, 3]),
        (["dog", "=1+1"], [1, 0], ["=1+1", "dog"]),
        ([1, -1], [1, 0], [-1, 1]),
        ([2024, 7], [1, 0], [7, 2024]),
    ],
)
def test_labels_keep_their_values_where_outputs_can(labels, outputs, classes):
    built = construct_for_points([[-40], [100]], labels, rescale=True)
    assert (built.network.labels([[0], [1]]).tolist(), built.classes) == (outputs, classes)


@pytest.mark.parametrize(
    ("regions", "epsilon", "cause"),
    [
        ([box(0, [0, 0], [0.5, 0.5]), ball(1, [0.8, 0.9], 0.501)], 0.02, r"regions\[0\].*overlap"),
        ([ball(0, [0.2], 0.2), ball(1, [0.5], 0.11)], 0.02, "overlap"),
        ([box(0, [0, 0], [2, 1])], 0.02, "--rescale"),
        ([box(0, [0], [1]), box(0, [0, 0], [1, 1])], 0.02, "2 coordinates"),
        ([box(0, [0.5], [0.5])], 0.02, "low below high"),
        ([ball(0, [0.5] * 4, 0.1)], 0.02, "up to 3 dimensions"),
        (chequered(2, 2), 1e-9, "limit of 4,000 hidden units.*--deep"),
        (chequered(2), 0, "above 0"),
    ],
)
def test_what_cannot_be_built_is_refused(regions, epsilon, cause):
    with pytest.raises(InputError, match=cause):
        construct_for_regions(regions, epsilon)


def test_a_ball_may_touch_a_box():
    regions = [box(0, [0, 0], [0.5, 0.5]), ball(1, [0.8, 0.9], 0.5)]
    assert construct_for_regions(regions).wrong_volume < 0.02


def test_points_that_float64_cannot_separate_are_refused():
    with pytest.raises(InputError, match="too close"):
        construct_for_points([["0.5"], ["0.50000000000000000001"]], [0, 1])
