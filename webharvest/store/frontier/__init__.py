"""The queue of a run: its entries, its workers, and the commit of finished visits."""
