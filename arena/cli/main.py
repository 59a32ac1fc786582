import sys
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(
    help="Play the games of online learning.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
Json = Annotated[bool, typer.Option("--json", help="Print JSON instead of tables.")]


@app.command()
def run(
    scenario: Annotated[str, typer.Argument(help="A TOML file, or a shipped scenario's name.")],
    out: Annotated[
        Path | None, typer.Option(help="Folder for plots and results.", show_default="results/NAME")
    ] = None,
    jobs: Annotated[int, typer.Option(min=1, max=1024, help="Processes to play in.")] = 1,
    json: Json = False,
) -> None:
    """Play every learner against every Nature, and rank the learners."""
    from arena.cli.run import run_scenario

    raise typer.Exit(run_scenario(scenario, out, jobs, json))


@app.command("list")
def list_all(json: Json = False) -> None:
    """Show the protocols, the players and the shipped scenarios."""
    from arena.cli.listing import show_catalogue

    show_catalogue(json)


def main() -> None:
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        app()
    except ValueError as error:
        from protocols import ArenaError

        if not isinstance(error, ArenaError):
            raise
        sys.exit(f"error: {error}")
