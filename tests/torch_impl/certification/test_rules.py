"""Each rule for bounds, against the module itself and against autograd, at points of the box."""

import pytest
import torch
from torch import nn
from torch.nn import functional as fn

from tests.torch_impl.certification.layers import LAYERS, SHAPE, UNBOUNDED, Applying, around, of
from theorems.errors import UnsupportedModelError
from torch_impl import certify, decompose, gradient_bound, jacobian
from torch_impl.certification import propagation
from torch_impl.certification.bound_rules import Gate, Gates
from torch_impl.certification.lowering import lowered
from torch_impl.certification.propagation import Bounds
from torch_impl.certification.tensor_intervals import box_around
from torch_impl.graph.capture import capture
from torch_impl.graph.operations import OPERATIONS


def points_near(x, eps, model):
    """Random corners, and the corners toward which each output rises and falls."""
    steepest = jacobian(model, x[None])[0].sign().view(-1, *SHAPE)
    return x + eps * torch.cat([torch.randn(300, *SHAPE).sign(), steepest, -steepest])


def test_the_layers_use_every_entry_of_the_table():
    models = map(around, (*LAYERS.values(), *map(of, UNBOUNDED.values())))
    graphs = (capture(model, torch.rand(2, *SHAPE))[0] for model in models)
    used = {node.name for graph in graphs for node in graph.nodes.values()}
    # A GPU's own kernel; one that only a compiler emits; a product that leaves no batch; and one
    # that autograd would not follow.
    assert set(OPERATIONS) - used == {"cudnn_grid_sampler", "_unsafe_index", "dot", "detach"}


@pytest.mark.parametrize("name", LAYERS)
def test_the_bias_part_is_the_output_less_autograds_linear_part(name):
    model, x = around(LAYERS[name]).double(), torch.rand(3, *SHAPE, dtype=torch.float64)
    linear = torch.autograd.functional.jacobian(lambda z: model(z).sum(0), x) * x
    torch.testing.assert_close(decompose(model, x).bias, model(x) - linear.flatten(2).sum(2).T)


@pytest.mark.parametrize("name", LAYERS)
def test_no_value_bias_or_gradient_escapes(name, monkeypatch):
    # Each step crosses the layer in the same way. The tests of the gates take all the steps.
    monkeypatch.setattr(propagation, "ASCENT_STEPS", 3)
    model = around(LAYERS[name])
    x, y = torch.rand(2, *SHAPE), torch.tensor([0, 2])
    network = lowered(model, x)
    # Step by step, before a later layer can hide a bound that is too tight.
    front = lowered(model[:-1], x)
    for eps in (0.003, 0.05, 0.5):
        inner = Bounds.of_output(front, box_around(x, eps))
        bounds, largest = (
            Bounds.of_output(network, box_around(x, eps)),
            gradient_bound(model, x, eps),
        )
        leads = {gates: bounds.leads(y, gates) for gates in Gates}
        for row, label in enumerate(y):
            near = points_near(x[row], eps, model)
            parts = decompose(model[:-1], near)
            for stream, seen in ((inner, parts.output), (inner.of_bias(), parts.bias)):
                value = stream.values[front.output]
                low, high = (end.expand(2, -1, -1)[row] for end in (value.low, value.high))
                assert ((low <= seen) & (seen <= high)).all()
            output, bias = model(near), decompose(model, near).bias
            assert (bounds.of_bias().leads(y)[row] <= bias[:, [label]] - bias).all()
            tightened = Bounds.of_output(network, box_around(x[[row]], eps), most_units=100)
            for gates in Gates:
                assert (leads[gates][row] <= output[:, [label]] - output).all()
                assert (tightened.leads(label.view(1), gates) <= output[:, [label]] - output).all()
            assert jacobian(model, near).abs().max() <= largest[row]


@pytest.mark.parametrize("name", LAYERS)
def test_tightened_bounds_on_a_later_gate_hold(name):
    """Only a gate after the layer makes the verifier bound hidden units through that layer."""
    front = around(LAYERS[name])
    model, x = nn.Sequential(front, nn.ReLU()), torch.rand(1, *SHAPE)
    front[-1].bias -= front(x)[0]  # which leaves every unit undecided
    network, seen = lowered(model, x), front(points_near(x[0], 0.2, front))
    (entering,) = network.steps[network.output].sources
    for way in (Gates.PARALLEL, Gates.FLAT, Gates.LONGER_SIDE):
        found = Bounds.of_output(network, box_around(x, 0.2), 3, [way]).values[entering]
        assert ((found.low[0] <= seen) & (seen <= found.high[0])).all()


@pytest.mark.parametrize("name", LAYERS)
def test_bounds_close_in_on_a_point_off_the_kinks(name, monkeypatch):
    monkeypatch.setattr(propagation, "ASCENT_STEPS", 3)  # no slope is left to choose
    model = around(LAYERS[name]).double()
    x, y = torch.rand(1, *SHAPE, dtype=torch.float64), torch.tensor([1])
    bounds, parts = Bounds.of_output(lowered(model, x), box_around(x, 0)), decompose(model, x)
    close = {"atol": 1e-4, "rtol": 0}  # the allowance for float64's own rounding, layer after layer
    for gates in Gates:
        torch.testing.assert_close(
            bounds.leads(y, gates), parts.output[:, y] - parts.output, **close
        )
    torch.testing.assert_close(bounds.of_bias().leads(y), parts.bias[:, y] - parts.bias, **close)
    torch.testing.assert_close(
        gradient_bound(model, x, 0)[0], jacobian(model, x).abs().max(), **close
    )


@pytest.mark.parametrize("name", ["relu", "leaky", "prelu", "abs", "hardtanh", "max-pool"])
def test_each_gates_lines_hold_where_they_are_tight(name):
    """One gate alone, so that no other layer's slack makes up for a wrong line."""
    torch.manual_seed(0)
    model = nn.Sequential(LAYERS[name](), nn.Flatten())
    x = torch.rand(1, *SHAPE) - 0.5
    network, near = lowered(model, x), x + 0.3 * torch.randint(-4, 5, (2000, *SHAPE)) / 4
    bounds, seen = Bounds.of_output(network, box_around(x, 0.3)), model(near).detach()
    (picks,) = bounds.picks(network.output, torch.arange(seen.shape[1]))
    for gates in Gates:
        assert (bounds.lowest(network.output, picks, gates) <= seen).all()
        assert (bounds.lowest(network.output, -picks, gates) <= -seen).all()


@pytest.mark.parametrize("name", ["relu", "leaky", "prelu", "abs", "clamp-above", "max-pool"])
@pytest.mark.parametrize("way", [Gates.PARALLEL, Gates.FLAT, Gates.LONGER_SIDE, "tilted"])
def test_a_gate_lies_between_its_lines_all_along_them(name, way):
    """A wrong slope may still give the right extremes, so each point is tried."""
    torch.manual_seed(0)
    model, x = nn.Sequential(LAYERS[name](), nn.Flatten()), torch.rand(1, *SHAPE) - 0.5
    bounds = Bounds.of_output(lowered(model, x), box_around(x, 0.3))
    (gate,) = (step for step in bounds.steps.values() if isinstance(step, Gate))
    entering = bounds.values[gate.sources[0]]
    tilt = torch.rand_like(entering.low) if way == "tilted" else None
    under, over, *leader = gate.lines(entering, way, tilt)
    near = x + 0.3 * torch.randint(-4, 5, (2000, *SHAPE)) / 4
    z, seen = near.double().unsqueeze(1), model[0](near).unsqueeze(1)
    if leader:
        z = (gate.rivals(z) * leader[0]).sum(-1)
    assert (under.slope * z + under.intercept <= seen).all()
    assert (over.slope * z + over.intercept >= seen).all()


@pytest.mark.parametrize("gate", [nn.ReLU(), Applying(lambda h: h.view(-1, 2, 2).amax(2))])
def test_the_gradient_is_largest_where_one_of_two_opposed_gates_is_off(gate):
    """F = g(x) − g(x − 1/4), which is flat unless x is between the two kinks."""
    rows = [[1.0], [1.0]] if isinstance(gate, nn.ReLU) else [[1.0], [0], [1.0], [0]]
    model = nn.Sequential(nn.Linear(1, len(rows)), gate, nn.Linear(2, 1, bias=False))
    model[0].weight.data, model[2].weight.data = torch.tensor(rows), torch.tensor([[1.0, -1.0]])
    model[0].bias.data = torch.tensor([0, -0.25] if len(rows) == 2 else [0, 0, -0.25, 0])
    found = [gradient_bound(model, torch.tensor([[0.5]]), rho).item() for rho in (0.2, 0.3)]
    assert found == pytest.approx([0, 1], abs=1e-4)


def linear(weight, bias):
    layer = nn.Linear(len(weight[0]), len(weight))
    layer.weight.data, layer.bias.data = torch.tensor(weight), torch.tensor(bias)
    return layer


@pytest.mark.parametrize("after", [nn.Identity(), nn.Sequential(nn.ReLU(), nn.ReLU())])
def test_what_holds_only_in_real_numbers_is_not_certified(after):
    """In real numbers class 0 leads by about 1/4. In float32, x is lost beside 2^24."""
    model = nn.Sequential(
        linear([[1.0]], [2.0**24]), linear([[1.0], [0.0]], [-(2.0**24), 0.25]), after
    )
    x = torch.tensor([[0.5]])
    assert model(x).argmax(1) == 1
    assert not certify(model, x, [0], 0.01, head="output", attacks=[]).certified


def test_a_sum_is_allowed_more_rounding_the_longer_it_is():
    """Added one at a time to 1, each of these terms is lost."""
    terms = torch.full((1, 4096), 2.0**-24)
    terms[0, 0] = 1
    model, x = linear(terms.tolist(), [0.0]), torch.ones(1, 4096)
    network = lowered(model, x)
    assert terms.numpy().cumsum()[-1] == 1
    assert Bounds.of_output(network, box_around(x, 0)).values[network.output].low <= 1


@pytest.mark.parametrize(("weight", "layers"), [(1e30, 2), (1e14, 3)])
def test_what_overflows_in_float32_is_not_certified(weight, layers):
    """Class 0 leads by far at x = 0 and all around it, but there float32 gives inf · 0."""
    growing = [linear([[weight]], [0.0]), nn.ReLU()] * layers
    model = nn.Sequential(*growing, linear([[0.0], [0.0]], [1.0, 0.0]))
    assert model(torch.tensor([[0.1]])).isnan().all()
    assert not certify(model, torch.zeros(1, 1), [0], 0.1, head="output", attacks=[]).certified


@pytest.mark.parametrize(
    ("function", "name"),
    [
        *((function, name) for name, function in UNBOUNDED.items()),
        (lambda h: h.half().float(), "half"),
        (lambda h: h.index_copy(3, torch.tensor([1, 1]), h[..., :2]), "index_copy"),
        (fn.gelu, "gelu"),
    ],
)
def test_an_operation_without_a_rule_is_refused_by_name(function, name):
    model, x = around(of(function)), torch.rand(1, *SHAPE)
    with pytest.raises(UnsupportedModelError, match=rf"model\.3 \(Applying\) uses {name}"):
        certify(model, x, [0], 0.1, head="output")
