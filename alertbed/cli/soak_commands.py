"""The soak test."""

import typer

app = typer.Typer()
