"""Learners, each with its theorems."""
