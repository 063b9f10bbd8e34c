"""The `facealign` command. Each command imports what it needs when it runs, to start quickly."""

from .app import app, main

__all__ = ["app", "main"]
