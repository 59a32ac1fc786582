"""What a learner's total loss is compared with.

A comparator has a `name`. A running one is called after each round with the values that it asks
for, and returns its total so far. Its `start(game)` runs first, and each method listed in its
`statistics` gives a further running figure that theorems may ask for. One that is found in
hindsight has `at_horizon` instead, which gets whole histories, one row a round.

A running comparator may add `peek`: the total that a call would return, with nothing changed.
"""
