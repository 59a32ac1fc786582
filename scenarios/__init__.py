"""The shipped scenarios: TOML files that each ask one question."""

from pathlib import Path


def catalogue() -> dict[str, Path]:
    return {path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"))}
