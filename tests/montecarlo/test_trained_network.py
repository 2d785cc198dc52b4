import pytest
import torch

from constructions import Scenario
from montecarlo.sweeps import trained_network
from theorems import RelubiasWarning
from theorems.ledger.small_scenarios import far_corner


def test_it_is_trained_again_only_for_another_seed_or_type_or_after_damage(tmp_path, monkeypatch):
    monkeypatch.setenv("RELUBIAS_CACHE", str(tmp_path))
    scenario, seeds = Scenario.from_dict(far_corner(3, 3)), []
    monkeypatch.setattr(trained_network, "_train", lambda _, seed: seeds.append(seed) or scenario)
    in_a_new_process = trained_network.trained_scenario.__wrapped__
    for _ in range(2):
        assert in_a_new_process(3, 0).to_dict() == scenario.to_dict()
    (file,) = tmp_path.glob("networks/*")
    in_a_new_process(3, 1)
    assert seeds == [0, 1]
    file.write_text(file.read_text().replace("labels", "lables"))
    with pytest.warns(RelubiasWarning, match="it was changed"):
        assert in_a_new_process(3, 0).to_dict() == scenario.to_dict()
    assert seeds == [0, 1, 0]
    torch.set_default_dtype(torch.float64)
    try:
        in_a_new_process(3, 1)
    finally:
        torch.set_default_dtype(torch.float32)
    in_a_new_process(3, 1)
    assert seeds == [0, 1, 0, 1]
    monkeypatch.setenv("RELUBIAS_CACHE", str(tmp_path / ("too long to look into" * 20)))
    with pytest.warns(RelubiasWarning, match="cannot be used"):
        assert in_a_new_process(3, 0).to_dict() == scenario.to_dict()
