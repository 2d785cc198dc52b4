"""Defaults that the command line shows without loading anything heavy."""

VERIFY_TRIALS = 50_000
RATE_TRIALS = 100_000
COMPARE_TRIALS = 10_000
COMPARE_STEPS = 3
HOMEWORK_PICTURE = "boundary.png"
