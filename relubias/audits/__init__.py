"""The audit of a checkpoint on a data set."""
