"""A small convolutional network that learns to give the teacher's scores."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hermes_tui.engines.router.features import Floats, Ids
from hermes_tui.engines.router.training.optimiser import Adam, equal_lengths

WIDTH, FILTERS = 88, 192
_BATCH, _RATE, _PIECE_RATE = 192, 3e-3, 0.02


@dataclass(frozen=True)
class Student:
    table: Floats
    """A vector for each piece."""
    kernel: Floats
    """From the vectors of three pieces in a row to each filter."""
    kernel_bias: Floats

    def features(self, messages: Sequence[Ids]) -> Floats:
        batches = equal_lengths(messages, _BATCH)
        embedded = (self.table[np.array([messages[at] for at in batch])] for batch in batches)
        pooled = np.concatenate([_forward(each, self.kernel, self.kernel_bias)[0] for each in embedded])
        return pooled[np.argsort(np.concatenate(batches))]


def _forward(embedded: Floats, kernel: Floats, bias: Floats) -> tuple[Floats, Floats, Floats]:
    """The features of messages of one length; and their windows and filters, for the way back."""
    count, length, width = embedded.shape
    padded = np.pad(embedded, ((0, 0), (1, 1), (0, 0)))
    windows = np.concatenate([padded[:, :-2], embedded, padded[:, 2:]], 2).reshape(-1, 3 * width)
    filters = np.maximum(windows @ kernel + bias, 0).reshape(count, length, -1)
    pooled = np.concatenate([filters.max(1), filters.mean(1), embedded.sum(1) / length**0.5], 1)
    return pooled, windows, filters


def _backward(of_pooled: Floats, pooled: Floats, filters: Floats, kernel: Floats) -> tuple[Floats, Floats]:
    """The gradients of the filters' inputs and of the embedded pieces."""
    count, length, size = filters.shape
    of_max, of_mean, of_sum = np.split(of_pooled[:, None], [size, 2 * size], 2)
    of_filters = (filters == pooled[:, None, :size]) * of_max
    of_filters += of_mean / length
    of_filters *= filters > 0
    of_filters = of_filters.reshape(-1, size)
    before, own, after = np.split((of_filters @ kernel.T).reshape(count, length, -1), 3, 2)
    of_embedded = own + of_sum / length**0.5
    of_embedded[:, :-1] += before[:, 1:]
    of_embedded[:, 1:] += after[:, :-1]
    return of_filters, of_embedded


def distil(
    vectors: Floats, messages: Sequence[Ids], scores: Floats, epochs: int, random: np.random.Generator
) -> tuple[Student, Floats, Floats]:
    """The student, and the weights and biases that turn its features into `scores`.

    A piece's vector is a projection of its pretrained one, which carries over to pieces that no message
    has, plus a correction of its own.
    """

    def initial(rows: int, columns: int) -> Floats:
        return random.standard_normal((rows, columns), np.float32) * np.float32((0.3 / rows) ** 0.5)

    projection, kernel = initial(vectors.shape[1], WIDTH), initial(3 * WIDTH, FILTERS)
    head = initial(2 * FILTERS + WIDTH, scores.shape[1])
    kernel_bias, head_bias = np.zeros(FILTERS, np.float32), np.zeros(scores.shape[1], np.float32)
    optimisers = [Adam(each, _RATE, 0.01) for each in (projection, kernel, kernel_bias, head, head_bias)]
    corrections = np.zeros((len(vectors), WIDTH), np.float32)
    squares = np.zeros((len(vectors), 1), np.float32)
    batches = [batch for _ in range(epochs) for batch in equal_lengths(messages, _BATCH, random)]
    for step, batch in enumerate(batches):
        ids = np.array([messages[at] for at in batch])
        pieces, places, counts = np.unique(ids.ravel(), return_inverse=True, return_counts=True)
        pretrained = vectors[pieces]
        embedded = (pretrained @ projection + corrections[pieces])[places].reshape(*ids.shape, WIDTH)
        pooled, windows, filters = _forward(embedded, kernel, kernel_bias)
        error = (pooled @ head + head_bias - scores[batch]).astype(np.float32) / np.float32(_BATCH)
        of_filters, of_embedded = _backward(error @ head.T, pooled, filters, kernel)
        by_piece = of_embedded.reshape(-1, WIDTH)[np.argsort(places, kind="stable")]
        of_pieces = np.add.reduceat(by_piece, np.cumsum(counts) - counts)
        gradients = (
            pretrained.T @ of_pieces,
            windows.T @ of_filters,
            of_filters.sum(0),
            pooled.T @ error,
            error.sum(0),
        )
        pace = min(1, (step + 1) / 30) * (1 - step / len(batches))
        for optimiser, gradient in zip(optimisers, gradients, strict=True):
            optimiser.step(gradient, pace)
        squares[pieces] += (of_pieces * of_pieces).mean(1, keepdims=True)  # Adagrad, which suits rare rows
        corrections[pieces] -= _PIECE_RATE * of_pieces / np.sqrt(squares[pieces] + 1e-12)
    return Student(vectors @ projection + corrections, kernel, kernel_bias), head, head_bias
