"""Reads what users bring: data files and Python files."""
