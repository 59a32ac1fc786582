"""Exercises 6.10: superprediction sets, their exponential images, a substitution, and c(η)."""

import matplotlib.pyplot as plt
import numpy as np
from scipy.optimize import minimize_scalar

import protocols
from players.mixability import minimax_prediction, mixability_constant, pseudo_prediction
from protocols.binary_loss import prediction_set

figure, axes = plt.subplots(3, 4, figsize=(14, 10), layout="constrained")
rates = {"log": (1, 2), "square": (2, 4), "absolute": (0.5, 2), "zero-one": (0.5, 2)}
losses = {name: protocols.expert_advice(1, name).loss for name in rates}
for (name, loss), above, below in zip(losses.items(), axes[0], axes[1], strict=True):
    points = prediction_set(loss)
    if loss.predictions.discrete:  # two predictions, and the corner of what lies above them
        points = np.array([[0, 1], [1, 1], [1, 0]])
    x, y = np.minimum(points, 9).T
    above.plot(x, y, "o" if loss.predictions.discrete else "-", markevery=2)
    above.fill_between([*x, 9], [*y, y[-1]], 9, alpha=0.2)
    above.set(title=f"{name}: superpredictions", xlim=(-0.1, 2), ylim=(-0.1, 2))
    above.set(xlabel="loss if 0", ylabel="loss if 1")
    for eta in rates[name]:
        image = np.vstack([[1, 0], np.exp(-eta * points), [0, 1]])
        below.plot(*image.T, label=f"η = {eta}, c = {mixability_constant(loss, eta):.3f}")
    below.set(title="exponential image: convex if c = 1")
    below.legend()

substitution, mixtures, constants, tuning = axes[2]
g = [pseudo_prediction("square", [0.1, 0.9], [0.7, 0.3], 2, outcome) for outcome in (0, 1)]
gamma = minimax_prediction(losses["square"], *g, 1.0)
substitution.plot(*prediction_set(losses["square"]).T, label="predictions")
substitution.plot([0, g[0]], [0, g[1]], "o--", markevery=[1], label="a mixture g")
substitution.plot(gamma**2, (1 - gamma) ** 2, "s", label=f"its substitution, γ = {gamma:.3f}")
substitution.set(title="the minimax substitution, square loss")

p = np.linspace(0, 1, 101)
for eta in 0.5, 2, 8:
    beta, crossing = np.exp(-eta), 1 / mixability_constant("zero-one", eta)
    curve = -np.log([1 - p + p * beta, p + (1 - p) * beta]) / eta
    [line] = mixtures.plot(*curve, label=f"η = {eta}")
    mixtures.plot(crossing, crossing, "o", color=line.get_color())
mixtures.set(title="mixtures cross the diagonal at 1/c(η)")

etas = np.linspace(0.25, 5, 20)
for name in losses:
    constants.plot(etas, [mixability_constant(name, eta) for eta in etas], label=name)
constants.set(title="c(η)", xlabel="η")

BEST, LOG_N = 100, np.log(10)


def mistake_bound(eta):
    return (eta * BEST + LOG_N) / np.log(2 / (1 + np.exp(-eta)))


best = minimize_scalar(mistake_bound, bounds=(0.01, 5)).x
tuned = np.log1p(np.sqrt(2 * LOG_N / BEST))
fine = np.linspace(0.05, 1.2, 100)
tuning.plot(fine, mistake_bound(fine))
for label, eta in ("the best η", best), ("Lemma 4.2", tuned):
    tuning.plot(eta, mistake_bound(eta), "o", label=label)
    print(f"{label}: η = {eta:.4f} allows {mistake_bound(eta):.1f} mistakes")
tuning.set(title="mistake bound: L* = 100, N = 10", xlabel="η")

for panel in axes[2]:
    panel.legend()
figure.savefig("mixability.png", dpi=90)
