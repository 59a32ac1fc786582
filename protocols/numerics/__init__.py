"""Marks for code that the engine compiles, and the loops that such code is written over."""
