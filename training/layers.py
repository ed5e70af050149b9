"""The dense layers of the surveyor."""

from torch import nn


def perceptron(inputs: int, hidden: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, hidden), nn.ReLU())


def silent(inputs: int, outputs: int) -> nn.Linear:
    """Return a layer that starts by saying nothing, so that training starts from the geometry."""
    layer = nn.Linear(inputs, outputs)
    nn.init.zeros_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer
