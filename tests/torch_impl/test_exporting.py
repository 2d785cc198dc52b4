"""B_F as a program that runs without this package."""

import pytest
import torch
from torch import nn

from tests.torch_impl.certification.layers import LAYERS, SHAPE, Applying, around
from theorems.errors import UnsupportedModelError
from torch_impl import BiasClassifier, with_saturated_head
from torch_impl.training.architectures import build_model

ANY_BATCH = ({0: torch.export.Dim("batch")},)


def bias_by_autograd(model, x):
    linear = torch.autograd.functional.jacobian(lambda z: model(z).sum(0), x) * x
    return (model(x) - linear.flatten(2).sum(2).T).detach()


def network(name):
    torch.manual_seed(0)
    model = build_model(name, (1, 8, 8), 4)
    model(torch.rand(16, 1, 8, 8))  # which moves batch norm's statistics
    return (with_saturated_head(model) if name == "threshold-cnn" else model).eval()


@pytest.mark.parametrize("name", ["mlp", "lenet5", "resnet18-narrow", "threshold-cnn"])
def test_an_export_gives_the_bias_part_of_other_inputs(name, tmp_path):
    model, x = network(name), torch.rand(5, 1, 8, 8)
    exported = torch.export.export(BiasClassifier(model), (1 - x[:3],), dynamic_shapes=ANY_BATCH)
    torch.export.save(exported, tmp_path / "bias.pt2")
    found = torch.export.load(tmp_path / "bias.pt2").module()(x)
    torch.testing.assert_close(found, bias_by_autograd(model, x), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("name", ["gated", "hardsigmoid", "amin", "written-in-place"])
def test_other_gates_are_exported(name):
    model, x = around(LAYERS[name]), torch.rand(3, *SHAPE)
    found = torch.export.export(BiasClassifier(model), (1 - x,)).module()(x)
    torch.testing.assert_close(found, bias_by_autograd(model, x), atol=1e-4, rtol=1e-4)


def test_onnx_runtime_gives_the_bias_part(tmp_path):
    onnxruntime = pytest.importorskip("onnxruntime")
    pytest.importorskip("onnxscript")
    model, x = network("lenet5"), torch.rand(5, 1, 8, 8)
    file, classifier = tmp_path / "bias.onnx", BiasClassifier(model).eval()
    torch.onnx.export(classifier, (1 - x[:3],), file, input_names=["x"], dynamic_shapes=ANY_BATCH)
    (found,) = onnxruntime.InferenceSession(file).run(None, {"x": x.numpy()})
    torch.testing.assert_close(torch.from_numpy(found), bias_by_autograd(model, x))


def test_a_model_with_no_bias_part_is_refused_by_name():
    with pytest.raises(UnsupportedModelError, match="tanh"):
        torch.export.export(
            BiasClassifier(nn.Sequential(nn.Linear(2, 2), nn.Tanh())), (torch.rand(2, 2),)
        )


@pytest.mark.parametrize(
    "read", [lambda x, p: x - torch.tensor([p[0], p[1]]), lambda x, p: x[:, [p[0].long(), 1]]]
)
def test_no_stand_in_for_a_buffer_is_left_in_an_export(read):
    model = Applying(lambda x: read(x, model.places).relu() + 1)
    model.register_buffer("places", torch.tensor([1, 0]))
    with pytest.raises(UnsupportedModelError, match="cannot be exported"):
        torch.export.export(BiasClassifier(model), (torch.rand(2, 2),))
