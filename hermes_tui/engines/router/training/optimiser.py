"""The little of a learning framework that these models need."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hermes_tui.engines.router.adaptation import softmax
from hermes_tui.engines.router.features import Floats, Ids

Mask = NDArray[np.bool_]

_BAG_EPOCHS, _BAG_RATE, _BAG_DROPOUT = 12, 1.5, 0.5


class Adam:
    def __init__(self, weights: Floats, rate: float, decay: float = 0.0) -> None:
        self._weights, self._rate, self._decay = weights, rate, decay
        self._mean, self._square = np.zeros_like(weights), np.zeros_like(weights)
        self._steps = 0

    def step(self, gradient: Floats, pace: float = 1.0) -> None:
        self._steps += 1
        self._mean += 0.1 * (gradient - self._mean)
        self._square += 0.01 * (gradient * gradient - self._square)
        rate = self._rate * pace
        correction = (1 - 0.99**self._steps) ** 0.5 / (1 - 0.9**self._steps)
        self._weights *= 1 - rate * self._decay
        self._weights -= rate * correction * self._mean / (np.sqrt(self._square) + 1e-8)


class Bags:
    """Messages as bags of a table's rows: each one's sum, over the root of their number."""

    def __init__(self, bags: Sequence[Ids]) -> None:
        sizes = np.array([len(bag) for bag in bags])
        self._ids = np.concatenate(bags)
        self._starts = np.cumsum(sizes) - sizes
        self._owners = np.repeat(np.arange(len(bags)), sizes)
        self._scale = (sizes**-0.5).astype(np.float32)[:, None]

    def sums(self, table: Floats) -> Floats:
        sums: Floats = np.add.reduceat(table[self._ids], self._starts) * self._scale
        return sums

    def gradient(self, of_sums: Floats, rows: int) -> Floats:
        columns = (of_sums * self._scale).T
        return np.array([np.bincount(self._ids, c[self._owners], rows) for c in columns], np.float32).T


def equal_lengths(
    sequences: Sequence[Ids], size: int, random: np.random.Generator | None = None
) -> list[Ids]:
    """Batches of places whose sequences need no padding; shuffled if given `random`."""
    groups = defaultdict(list)
    for place in range(len(sequences)) if random is None else random.permutation(len(sequences)).tolist():
        groups[len(sequences[place])].append(place)
    batches = [
        np.array(group[at : at + size]) for group in groups.values() for at in range(0, len(group), size)
    ]
    return batches if random is None else [batches[at] for at in random.permutation(len(batches))]


def fit_linear(inputs: Floats, targets: Floats, penalty: float, steps: int = 150) -> tuple[Floats, Floats]:
    """Weights and biases of a logistic regression. `penalty` is for inputs of a mean square length of 1."""
    mean = inputs.mean(0)
    centred = inputs - mean
    scale = np.sqrt((centred * centred).sum(1).mean())
    centred /= scale
    weights = np.zeros((inputs.shape[1], targets.shape[1]), np.float32)
    bias = np.zeros(targets.shape[1], np.float32)
    of_weights, of_bias = Adam(weights, 0.2), Adam(bias, 0.05)
    for step in range(steps):
        error = softmax(centred @ weights + bias) - targets
        of_weights.step(centred.T @ error + penalty * weights, 1 - step / steps)
        of_bias.step(error.sum(0), 1 - step / steps)
    return weights / scale, bias - mean @ weights / scale


def fit_bags(bags: Sequence[Ids], targets: Floats, rows: int, random: np.random.Generator) -> Floats:
    """A table whose rows, summed as `Bags` does, score each category. Dropout stops it memorising."""
    table = np.zeros((rows, targets.shape[1]), np.float32)
    order = np.concatenate([random.permutation(len(bags)) for _ in range(_BAG_EPOCHS)])
    for step, place in enumerate(order.tolist()):
        bag = bags[place]
        kept, scale = bag[random.random(len(bag)) > _BAG_DROPOUT], len(bag) ** -0.5 / (1 - _BAG_DROPOUT)
        found = table[kept]
        error = softmax(found.sum(0) * scale) - targets[place]
        table[kept] = found - error * (_BAG_RATE * scale * (1 - step / len(order)))
    return table


def fit_mixture(members: Sequence[Floats], targets: Floats, steps: int = 300) -> Floats:
    """How much of each member's scores to take. On held-out messages, this is also the calibration."""
    scores = np.stack(members, 2)
    shares = np.full(len(members), 1 / len(members), np.float32)
    optimiser = Adam(shares, 0.03)
    for step in range(steps):
        optimiser.step(np.einsum("nc,ncm->m", softmax(scores @ shares) - targets, scores), 1 - step / steps)
    return shares
