"""Finds the moves that hurt a learner most. All of it follows from the spec."""
