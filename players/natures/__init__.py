"""Players for the seats that oppose a learner: Natures, and the experts."""
