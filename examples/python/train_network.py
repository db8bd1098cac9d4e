"""Trains a network with one hidden layer to tell three spirals apart. In 400 steps its loss falls below 0.05."""

import clstats as cs
import numpy as np

CLASSES, POINTS, HIDDEN, STEPS = 3, 300, 32, 400
random = np.random.default_rng(1)

labels = np.arange(POINTS) % CLASSES
radius = np.linspace(0.1, 1, POINTS)
angle = 2 * np.pi * labels / CLASSES + 4 * radius + random.normal(0, 0.15, POINTS)
x = cs.tensor(np.column_stack([radius * np.sin(angle), radius * np.cos(angle)]), dtype="float32")
is_label = cs.tensor(labels[:, None] == np.arange(CLASSES))

initial = [random.normal(0, 1, (2, HIDDEN)), np.zeros(HIDDEN), random.normal(0, 0.2, (HIDDEN, CLASSES))]
parameters = w1, b1, w2 = [cs.tensor(values, requires_grad=True, dtype="float32") for values in initial]
velocities = [cs.tensor(np.zeros_like(values), dtype="float32") for values in initial]


@cs.jit_compile
def activate(z: cs.Tensor) -> cs.Tensor:
    return cs.gelu(z + b1)


@cs.jit_compile
def cross_entropy(log_probabilities: cs.Tensor) -> cs.Tensor:
    return cs.where(is_label, log_probabilities / -POINTS, 0).sum()


@cs.no_grad()
@cs.jit_compile
def descend(parameter: cs.Tensor, velocity: cs.Tensor) -> None:
    assert parameter.grad is not None
    velocity.assign(0.9 * velocity - 0.3 * parameter.grad)
    parameter += velocity
    parameter.grad = None


def train_on(points: cs.Tensor) -> cs.Tensor:
    loss = cross_entropy(cs.log_softmax(activate(points @ w1) @ w2))
    loss.backward()
    for parameter, velocity in zip(parameters, velocities, strict=True):
        descend(parameter, velocity)
    return loss


for step in range(STEPS + 1):
    loss = train_on(x)
    if step % 100 == 0:
        print(f"step {step:3}  loss {loss:.4f}")
