"""One process's part in a run: what to ask for, when, and what came of it."""
