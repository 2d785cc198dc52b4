"""Bounds against exact networks, whose linear regions z3 enumerates.

All numbers are small multiples of 1/16, so the edges of many boxes lie on kinks.
"""

from fractions import Fraction

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from constructions import Network, linear_regions
from constructions.exact_saturation import saturated
from constructions.strategies import networks, points, scenarios
from tests.torch_impl.certification.layers import Applying
from torch_impl import certify, decompose, from_exact, gradient_bound, with_saturated_head
from torch_impl.certification.bound_rules import Gates
from torch_impl.certification.lowering import lowered
from torch_impl.certification.propagation import Bounds
from torch_impl.certification.tensor_intervals import TensorInterval

DTYPES = st.sampled_from([torch.float32, torch.float64])


def tensor(values, dtype=torch.float64):
    return torch.tensor(np.array(values, dtype=float), dtype=dtype)


@st.composite
def boxes(draw):
    """A network, a point and a radius. Unless it is 0, some box ends exactly on a kink."""
    network = draw(networks())
    x, rho = np.array(draw(points(network.dimension))), Fraction(draw(st.integers(0, 6)), 16)
    (weight, bias), *rest = ((a.weight.fractions(), a.bias.fractions()) for a in network.layers)
    bias[0] = -(weight[0] @ x) + draw(st.sampled_from([1, -1])) * rho * np.abs(weight[0]).sum()
    return Network([(weight, bias), *rest]), x, rho


@given(boxes(), DTYPES, st.sampled_from([0, 100]))
def test_every_regions_bias_and_output_lie_within_the_bounds(case, dtype, most_units):
    network, x, rho = case
    steps = lowered(from_exact(network, dtype), tensor([x], dtype))
    box = TensorInterval.between(tensor([x - rho]), tensor([x + rho]))
    outputs = Bounds.of_output(steps, box, most_units)
    biases, first = outputs.of_bias(), torch.tensor([0])
    for region in linear_regions(network, x - rho, x + rho):
        for bounds, exact in ((biases, region.bias), (outputs, network(region.point))):
            interval, exact = bounds.values[steps.output], tensor(exact)
            assert ((interval.low <= exact) & (exact <= interval.high)).all()
            for gates in Gates if bounds is outputs else [Gates.STOP]:
                assert (bounds.leads(first, gates) <= exact[0] - exact).all()


@given(boxes(), DTYPES)
def test_no_region_has_a_gradient_above_the_bound(case, dtype):
    network, x, rho = case
    model, regions = from_exact(network, dtype), linear_regions(network, x - rho, x + rho)
    near, anywhere = (gradient_bound(model, tensor([x], dtype), r) for r in (rho, float("inf")))
    assert max(np.abs(region.weight).max() for region in regions) <= near.item() <= anywhere.item()


def clipped(x, rho):
    return np.maximum(x - rho, 0), np.minimum(x + rho, 1)


def wins(scores, label):
    return all(scores[label] > score for other, score in enumerate(scores) if other != label)


@given(scenarios(), DTYPES)
def test_a_certified_bias_part_wins_in_every_region_of_its_box(scenario, dtype):
    network, x = scenario.network, np.array(scenario.points.fractions())
    y, rho = torch.tensor(network.labels(x)), scenario.rho
    found = certify(from_exact(network, dtype), tensor(x, dtype), y, rho, attacks=["corner"])
    for point, label, certified, broken in zip(x, y, found.certified, found.broken, strict=True):
        regions = linear_regions(network, *clipped(point, rho))
        robust = all(wins(region.bias, label) for region in regions)
        assert (robust or not certified) and not (robust and broken)  # noqa: PT018


@given(boxes(), DTYPES)
def test_a_certified_output_leads_throughout_its_box(case, dtype):
    """A last layer of units for the leads makes a region of any point where one is not above 0."""
    network, x, rho = case
    label = int(np.argmax(network(x)))
    *hidden, (weight, bias) = ((a.weight.fractions(), a.bias.fractions()) for a in network.layers)
    leads = (np.delete(np.subtract(part[label], part), label, 0) for part in (weight, bias))
    probe = Network([*hidden, tuple(leads), ([[0] * (network.classes - 1)], [0])])
    robust = all(all(region.pattern[-1]) for region in linear_regions(probe, *clipped(x, rho)))
    model, options = from_exact(network, dtype), {"eps": rho, "attacks": []}
    for classifier, head in ((model, "output"), (with_saturated_head(model), "bias")):
        found = certify(classifier, tensor([x], dtype), [label], head=head, **options)
        assert robust or not found.certified


RECTIFIERS = {
    "maximum": lambda z: torch.maximum(z, torch.zeros_like(z)),
    "minimum": lambda z: z - torch.minimum(z, torch.zeros_like(z)),
    "abs": lambda z: torch.add(z / 2, z.abs(), alpha=0.5),
    "amax": lambda z: torch.stack([0 * z, z], 2).amax(2),
    "amin": lambda z: -torch.stack([0 * z, -z], 2).amin(2),
    "max-pool": lambda z: torch.max_pool2d(torch.stack([0 * z, z], 2)[:, None], (1, 2))[:, 0, :, 0],
    "leaky": lambda z: 2 * torch.nn.functional.leaky_relu(z, 0.5) - z,
    "clamp": lambda z: z.clamp(0, 2**20),
    "threshold": lambda z: torch.threshold(z, 0, 0),
    "where": lambda z: torch.where(z > 0, z, 0),
    "gated": lambda z: z * (z > 0),
}


@given(boxes(), st.sampled_from(list(RECTIFIERS)))
def test_each_piece_of_a_gate_bounds_the_exact_network_that_it_spells(case, name):
    network, x, rho = case
    layers = [m for m in from_exact(network).modules() if isinstance(m, torch.nn.Linear)]
    gate = Applying(RECTIFIERS[name])
    model = torch.nn.Sequential(*[m for layer in layers for m in (layer, gate)][:-1])
    steps, first = lowered(model, tensor([x])), torch.tensor([0])
    box = TensorInterval.between(tensor([x - rho]), tensor([x + rho]))
    outputs, largest = Bounds.of_output(steps, box, 100), gradient_bound(model, tensor([x]), rho)
    biases = outputs.of_bias().values[steps.output]
    for region in linear_regions(network, x - rho, x + rho):
        bias, output = tensor(region.bias), tensor(network(region.point))
        assert ((biases.low <= bias) & (bias <= biases.high)).all()
        assert all((outputs.leads(first, gates) <= output[0] - output).all() for gates in Gates)
        assert np.abs(region.weight).max() <= largest.item()


@given(networks(), st.data(), st.sampled_from([1, 0.25]))
def test_the_head_is_that_of_the_theorem_inside_its_band_too(network, data, delta):
    x = data.draw(points(network.dimension))
    parts = decompose(with_saturated_head(from_exact(network), delta=delta), tensor([x]))
    exact = saturated(network, delta)
    assert parts.output.tolist() == [exact(x)]
    assert parts.bias.tolist() == [exact.piece_at(x).bias]


@pytest.mark.parametrize(("eps", "certified"), [(0.249, True), (0.25, False)])
@pytest.mark.parametrize("side", [1, -1])
def test_a_box_is_certified_just_until_its_edge_reaches_the_kink(eps, certified, side):
    """B is (1/8, 0) until the unit switches, 1/4 away from x, and then class 1 wins."""
    network = Network([([[1]], ["-1/2"]), ([[0], [side]], ["1/8", "1/2" if side > 0 else 0])])
    x = torch.tensor([[0.5 + side / 4]])
    found = certify(from_exact(network, torch.float32), x, [0], eps, attacks=[])
    assert found.certified.tolist() == [certified]


@pytest.mark.parametrize(("least", "certified"), [("1/64", True), (0, False), ("-1/64", False)])
@pytest.mark.parametrize("saturate", [False, True])
def test_optimised_slopes_find_the_bottom_of_a_valley(least, certified, saturate):
    """The lead is relu(z) − z/4 + least for z = x − 1/2. Only the slope 1/4 shows its floor."""
    leads = [[1, "-1/4"], [0, 0], [0, 0]], [Fraction(least) + Fraction(3, 8), 0, -1]
    model = from_exact(Network([([[1], [1]], ["-1/2", 1]), leads]), torch.float32)
    x, y = torch.tensor([[0.5]]), torch.tensor([0])
    bounds = Bounds.of_output(
        lowered(model, x), TensorInterval.between(tensor([[0]]), tensor([[1]]))
    )
    lowest = {gates: bounds.leads(y, gates)[0, 1].item() - Fraction(least) for gates in Gates}
    assert lowest[Gates.FLAT] == pytest.approx(-1 / 8, abs=1e-4)
    assert lowest[Gates.LONGER_SIDE] < -0.1
    assert -1 / 64 < lowest[Gates.OPTIMISED] <= 0
    classifier, head = (with_saturated_head(model), "bias") if saturate else (model, "output")
    assert certify(classifier, x, y, 0.5, head=head, attacks=[]).certified.tolist() == [certified]


@given(boxes(), st.sampled_from([Gates.PARALLEL, Gates.FLAT, Gates.LONGER_SIDE]))
def test_a_tightened_layer_keeps_every_region_within_the_bounds(case, way):
    network, x, rho = case
    steps = lowered(torch.nn.Sequential(from_exact(network), torch.nn.ReLU()), tensor([x]))
    (scores,) = steps.steps[steps.output].sources
    box = TensorInterval.between(tensor([x - rho]), tensor([x + rho]))
    found = Bounds.of_output(steps, box, 100, [way]).values[scores]
    inside = [region.point for region in linear_regions(network, x - rho, x + rho)]
    seen = tensor([network(point) for point in (*inside, x - rho, x + rho)])
    assert ((found.low <= seen) & (seen <= found.high)).all()


def test_a_box_that_ends_on_a_kink_holds_the_unit_that_is_off_there():
    """Nothing is rounded before this gate, so its interval starts exactly at the kink."""
    model = torch.nn.Hardtanh(0.25, 2)
    steps, box = (
        lowered(model, tensor([[0]])),
        TensorInterval.between(tensor([[0.25]]), tensor([[1]])),
    )
    bias = Bounds.of_output(steps, box).of_bias().values[steps.output]
    assert decompose(model, tensor([[0.25], [1]])).bias.tolist() == [[0.25], [0]]
    assert (bias.low.item(), bias.high.item()) == (0, 0.25)


@pytest.mark.filterwarnings("ignore:the model has no biases")
def test_a_tie_is_not_certified():
    tied = Network([([[1]], [0]), ([[1], [1]], [0, 0])])
    for head in ("bias", "output"):
        assert not certify(from_exact(tied), tensor([[0.5]]), [0], 0, head=head).certified
