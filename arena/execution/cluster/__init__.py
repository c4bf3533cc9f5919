"""Internal. Workers on a Dask cluster: pool.py runs on the organiser's machine, and agent.py on each Dask worker."""
