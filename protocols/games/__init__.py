"""One short module a game."""
