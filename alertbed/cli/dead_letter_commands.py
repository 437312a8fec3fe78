"""Commands for incidents that were given up on."""

import typer

app = typer.Typer()
