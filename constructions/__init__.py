"""Builds exactly: rational ReLU networks, and the scenarios that hold them."""

from constructions.network import Network
from constructions.patterns import linear_regions
from constructions.scenario import Scenario, load_network, load_scenario

__all__ = ["Network", "Scenario", "linear_regions", "load_network", "load_scenario"]
