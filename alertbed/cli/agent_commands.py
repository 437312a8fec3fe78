"""Commands that lend the tools or put a question: mcp and ask."""

import typer

app = typer.Typer()
