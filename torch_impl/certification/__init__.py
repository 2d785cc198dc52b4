"""Sound bounds on a network's output, bias part and gradient, over a box of inputs."""
