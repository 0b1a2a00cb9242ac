"""The typer commands. Each parses, calls and renders, and imports what it needs when it runs."""
