"""The pool that some settings ask for."""

from contextlib import AbstractAsyncContextManager

from arena.execution.local_pool import open_local_pool
from arena.execution.pool import Pool
from arena.progress import OnProgress, ignore


def open_pool(jobs: int | None, cluster: str | None, report: OnProgress = ignore) -> AbstractAsyncContextManager[Pool]:
    """When the block ends, so has every worker and every bot."""
    if cluster:
        from arena.execution.cluster.pool import open_cluster_pool

        return open_cluster_pool(cluster, jobs, report)
    return open_local_pool(jobs, report)
