"""Recorded alerts, out and back in: export and replay."""

import typer

app = typer.Typer()
