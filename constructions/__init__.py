"""Builds exactly: rational ReLU and step networks, and the networks of Theorem 2.1."""

from constructions.existence.points import construct_for_points
from constructions.existence.regions import construct_for_regions, one_class_network
from constructions.existence.step_networks import (
    StepNetwork,
    move_biases_off_zero,
    relu_network,
    slab_volume,
    stack,
)
from constructions.hinge import hinge_loss, interpolate
from constructions.network import Network
from constructions.patterns import linear_regions
from constructions.scenario import Scenario, load_network, load_scenario

__all__ = [
    "Network",
    "Scenario",
    "StepNetwork",
    "construct_for_points",
    "construct_for_regions",
    "hinge_loss",
    "interpolate",
    "linear_regions",
    "load_network",
    "load_scenario",
    "move_biases_off_zero",
    "one_class_network",
    "relu_network",
    "slab_volume",
    "stack",
]
