"""The steps of settling a run, which store/settle.py takes in order."""
