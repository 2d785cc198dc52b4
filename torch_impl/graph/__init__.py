"""A user's module as a graph: traced, refused unless it is piecewise affine, and tuned."""
