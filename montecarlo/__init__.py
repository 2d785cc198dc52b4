"""Measures: laws of the mask, attack rates, intervals, uniformity and privacy."""

from montecarlo.intervals import binomial_interval
from montecarlo.laws import Gaussian, Laplace, Law, Logistic, M, U
from montecarlo.privacy import RandomizedResponse, audit_privacy
from montecarlo.rates.sampled import attack_rate, random_rate
from montecarlo.uniformity_tests import uniformity
from torch_impl.attacks.catalogue import custom_attack

__all__ = [
    "Gaussian",
    "Laplace",
    "Law",
    "Logistic",
    "M",
    "RandomizedResponse",
    "U",
    "attack_rate",
    "audit_privacy",
    "binomial_interval",
    "custom_attack",
    "random_rate",
    "uniformity",
]
