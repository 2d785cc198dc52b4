"""Devices, precision and seeds."""
