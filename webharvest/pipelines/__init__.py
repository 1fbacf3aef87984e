"""Item pipelines, in order: white space, files, store, export."""
