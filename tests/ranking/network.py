"""The model of `src/map/search/model.rs`, fitted so that a softmax over each case's candidates finds a right one."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float32]
# One network depends much on its random start, so several are averaged. Rust's `HIDDEN` counts the units of all.
MEMBERS = 4
HIDDEN = 8
EPOCHS = 12
BATCH = 64
LEARNING_RATE = 0.006
# These had the least loss on projects that were held out.
LINEAR_PENALTY = 0.05
HIDDEN_PENALTY = 0.01


@dataclass
class Group:
    """The candidates of one case, one in each row."""

    features: Array
    labels: NDArray[np.bool_]


@dataclass
class Network:
    linear: Array
    hidden: Array
    biases: Array
    outputs: Array

    def logits(self, features: Array) -> Array:
        return features @ self.linear + np.maximum(features @ self.hidden + self.biases, 0) @ self.outputs

    def gradients(self, groups: list[Group], mean: Array, deviation: Array) -> list[Array]:
        """Those of the negative log of the probability that the right candidates have between them."""
        features = (np.concatenate([group.features for group in groups]) - mean) / deviation
        labels = np.concatenate([group.labels for group in groups])
        sizes = np.array([len(group.labels) for group in groups])
        starts = sizes.cumsum() - sizes
        active = np.maximum(features @ self.hidden + self.biases, 0)
        logits = features @ self.linear + active @ self.outputs
        odds = np.exp(logits - np.maximum.reduceat(logits, starts).repeat(sizes)) + 1e-20

        def shares(values: Array) -> Array:
            return values / np.add.reduceat(values, starts).repeat(sizes)

        error = (shares(odds) - shares(odds * labels)) / len(groups)
        hidden_error = error[:, None] * self.outputs * (active > 0)
        return [
            error @ features + LINEAR_PENALTY * self.linear,
            features.T @ hidden_error + HIDDEN_PENALTY * self.hidden,
            hidden_error.sum(axis=0),
            error @ active + HIDDEN_PENALTY * self.outputs,
        ]


def fit(groups: list[Group]) -> Network:
    """The mean of several networks, which is itself a network with all their hidden units."""
    members = [fit_member(groups, seed) for seed in range(MEMBERS)]
    return Network(
        np.mean([member.linear for member in members], axis=0),
        np.concatenate([member.hidden for member in members], axis=1),
        np.concatenate([member.biases for member in members]),
        np.concatenate([member.outputs for member in members]) / MEMBERS,
    )


def fit_member(groups: list[Group], seed: int) -> Network:
    """Runs Adam on standardised features, and returns a network that takes them as they are."""
    groups = [group for group in groups if group.labels.any() and not group.labels.all()]
    every = np.concatenate([group.features for group in groups])
    # The floor keeps a rare feature from getting a large weight on little evidence.
    mean, deviation = every.mean(axis=0), np.maximum(every.std(axis=0), 0.2)
    chance = np.random.default_rng(seed)
    shapes = [(len(mean),), (len(mean), HIDDEN), (HIDDEN,), (HIDDEN,)]
    parameters = [chance.normal(0, 0.1, shape).astype(np.float32) for shape in shapes]
    network = Network(*parameters)
    momenta, variances = ([np.zeros_like(parameter) for parameter in parameters] for _ in range(2))
    order = np.concatenate([chance.permutation(len(groups)) for _ in range(EPOCHS)])
    for step, start in enumerate(range(0, len(order), BATCH), 1):
        gradients = network.gradients([groups[index] for index in order[start : start + BATCH]], mean, deviation)
        rate = LEARNING_RATE * (1 - start / len(order)) * (1 - 0.999**step) ** 0.5 / (1 - 0.9**step)
        for parameter, gradient, momentum, variance in zip(parameters, gradients, momenta, variances, strict=True):
            momentum += 0.1 * (gradient - momentum)
            variance += 0.001 * (gradient**2 - variance)
            parameter -= rate * momentum / (np.sqrt(variance) + 1e-8)
    hidden = network.hidden / deviation[:, None]
    return Network(network.linear / deviation, hidden, network.biases - mean @ hidden, network.outputs)
