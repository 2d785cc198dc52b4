"""Files in each stored format, as they were first written. Every later version must read them."""

from pathlib import Path

from constructions import load_network

STORED = Path(__file__).parent / "stored"


def test_networks_keep_their_labels():
    points = load_network(STORED / "network-from-points-1.json")
    assert points.labels([[0, 0], [1, 1], ["1/2", "1/2"]]).tolist() == [0, 1, 0]
    regions = load_network(STORED / "network-from-regions-1.json")
    assert regions.labels([[0.5, 0.4], [0.6, 0.8], [0.2, 0.5]]).tolist() == [0, 1, 2]


def test_inputs_to_construct_are_still_read(relubias):
    points = relubias("construct", STORED / "points-1.csv", "--rescale", "--json").json
    regions = relubias("construct", STORED / "regions-1.json", "--json").json
    assert (points["classes"], regions["classes"]) == (["cat", "dog"], ["ball", "roof", "wall"])


def test_a_witness_still_replays(relubias):
    (row,) = relubias("rate", STORED / "witness-1.json", "--json").json["rows"]
    assert row["exact_rate"]["exact"] == "2/3"
    assert (row["bounds"][0]["claim"], row["bounds"][0]["status"]) == ("conjecture", "violated")
