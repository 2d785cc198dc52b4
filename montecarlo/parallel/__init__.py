"""Where trials are run, and how a run survives: threads, a Dask cluster, the journal."""
