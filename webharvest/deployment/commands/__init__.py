"""The commands of a deployed egg, where they take the place of webharvest.cli.commands."""
