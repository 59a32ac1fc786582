"""Exercise 4.8.3: weights, predictions and losses on the outcomes 0^T (01)^T 1^T."""

import numpy as np

import arena
import players
import protocols

T, ETA = 2, np.log(2)

game = protocols.expert_advice(3, loss="absolute")
seats = {"experts": players.Constant([0, 1, 0.5]), "nature": players.Blocks()}
averaging = arena.play(game, 4 * T, keep="all", statistician=players.Hedge(ETA), **seats)
same_losses = players.Replay(losses=averaging["losses"])
allocating = arena.play(protocols.allocation(3), allocator=players.Hedge(ETA), nature=same_losses)

table = averaging.to_frame().filter(regex="outcome|weights|prediction|total_loss")
print(table.assign(hedge_loss=allocating.loss_curve).round(4).to_string())


def prediction(lead):
    """After `lead` more ones than zeros."""
    u = ETA * lead / 2
    return (np.exp(u) + 0.5) / (1 + 2 * np.cosh(u))


formula = 0.5 - prediction(-T) + T * (prediction(-T) - prediction(-T - 1))
print(f"regret {averaging.regret:.10f}, and by the formula {formula:.10f}")
