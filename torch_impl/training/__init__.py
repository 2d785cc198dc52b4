"""Trains a model with one of five objectives, and keeps checkpoints of the run."""
