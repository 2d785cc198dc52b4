"""Attacks on images. They only propose; the referee judges, and decides what they get to see."""
