"""The interface for scripts and notebooks. Users reach it as `webharvest.run`, `open` and `extract`."""
