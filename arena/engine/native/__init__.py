"""Runs steps as machine code. All use of Numba's extension API is in this package."""
