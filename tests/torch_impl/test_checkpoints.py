import json
import sys
from pathlib import Path

import pytest
import safetensors.torch
import torch
from hypothesis import given
from hypothesis import strategies as st

from theorems import InputError
from torch_impl import load_model
from torch_impl.checkpoints.checkpoint import read_checkpoint
from torch_impl.training.architectures import MODELS, build_model

STORED = Path(__file__).parents[1] / "stored" / "checkpoint-1.safetensors"


@pytest.mark.parametrize(
    ("name", "shape", "parameters"),
    [
        ("lenet5", (1, 28, 28), 61_706),  # as usually quoted
        ("resnet18", (3, 32, 32), 11_173_962),
        ("vgg19", (3, 32, 32), 20_040_522),
        # Appendix F, layer by layer: convolutions, batch norms, then linear layers.
        ("paper-mnist", (1, 28, 28), 92_672 + 448 + 1153 * 256 + 257 * 100 + 101 * 10),
        (
            "paper-cifar10",
            (3, 32, 32),
            14_714_688 + 8448 + 2049 * 1024 + 1025 * 512 + 513 * 128 + 1290,
        ),
    ],
)
def test_architectures_have_their_published_sizes(name, shape, parameters):
    with torch.device("meta"):
        assert sum(p.numel() for p in build_model(name, shape, 10).parameters()) == parameters


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("shape", [(1, 4, 5), (3, 17, 40)])
def test_architectures_take_any_image(name, shape):
    with torch.device("meta"):
        assert build_model(name, shape, 7)(torch.zeros(2, *shape)).shape == (2, 7)


def rewritten(path, **changes):
    with safetensors.safe_open(STORED, "pt") as stored:
        header = {**json.loads(stored.metadata()["relubias"]), **changes}
    safetensors.torch.save_file(
        read_checkpoint(STORED).weights, path, {"relubias": json.dumps(header)}
    )
    return path


def test_a_checkpoint_is_plain_safetensors_and_loading_draws_no_random_numbers():
    state = torch.get_rng_state()
    model = load_model(STORED)
    assert not model.training
    assert torch.equal(torch.get_rng_state(), state)
    torch.testing.assert_close(dict(model.state_dict()), safetensors.torch.load_file(STORED))


@pytest.mark.parametrize("save", [torch.save, safetensors.torch.save_file])
def test_bare_weights_fill_a_model_that_the_user_gives(save, tmp_path):
    source, path = torch.nn.Linear(3, 2), tmp_path / "weights"
    save({f"module.{name}": tensor for name, tensor in source.state_dict().items()}, path)
    assert torch.equal(load_model(path, torch.nn.Linear(3, 2)).weight, source.weight)
    with pytest.raises(InputError, match="no recipe"):
        load_model(path)
    with pytest.raises(
        InputError, match=r"weights: .*another model: its weight has the shape \(2, 3\)"
    ):
        load_model(path, torch.nn.Linear(4, 2))


class Runs:
    def __reduce__(self):
        return Path.touch, (Path("ran"),)


def test_a_file_runs_no_code(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    torch.save({"weight": Runs()}, "pickled.pt")
    with pytest.raises(InputError, match="Python objects"):
        load_model("pickled.pt", torch.nn.Linear(1, 1))
    Path("planted.py").write_text("open('ran', 'w')")
    recipe = {"model": "planted:make", "eps": 0.1, "epochs": 1}
    with pytest.raises(InputError, match="'planted:make', which is not imported"):
        load_model(rewritten("named.safetensors", recipe=recipe))
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format": 2}, "its format is 2"),
        ({"shape": [1, 40_000, 40_000]}, "another model"),
        ({"shape": [10**9] * 3}, "too large"),
        ({"classes": []}, "classes"),
        ({"history": [{"epoch": 1}]}, r"history\[0\] has no"),
        ({"recipe": {"model": "lenet5", "eps": 0.1, "epochs": 1}}, "lenet5|another model"),
    ],
)
def test_a_header_that_does_not_fit_is_named(changes, message, tmp_path):
    with pytest.raises(InputError, match=f"bad: .*({message})"):
        load_model(rewritten(tmp_path / "bad", **changes))


def loads_or_is_named(path):
    try:
        return isinstance(load_model(path), torch.nn.Module)
    except InputError as cause:
        return str(cause).startswith(str(path))


@pytest.mark.filterwarnings("ignore::theorems.RelubiasWarning")
@given(place=st.integers(0, 1500), junk=st.binary(max_size=4), cut=st.booleans())
def test_damaged_bytes_load_or_are_named(tmp_path_factory, place, junk, cut):
    whole, path = STORED.read_bytes(), tmp_path_factory.getbasetemp() / "damaged"
    path.write_bytes(whole[:place] + junk + (b"" if cut else whole[place + len(junk) :]))
    assert loads_or_is_named(path)


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["model", "eps", "epochs", "inner"]), inner)
    ),
)


@pytest.mark.filterwarnings("ignore::theorems.RelubiasWarning")
@given(
    key=st.sampled_from(["format", "recipe", "shape", "classes", "step", "epoch_loss", "history"]),
    value=VALUES,
)
def test_any_header_loads_or_is_named(tmp_path_factory, key, value):
    assert loads_or_is_named(rewritten(tmp_path_factory.getbasetemp() / "header", **{key: value}))
