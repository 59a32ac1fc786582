"""Plays a protocol: seats the players, schedules their steps, runs them and keeps the score."""
