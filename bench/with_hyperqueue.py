"""Runs /bin/true under HyperQueue as often as the argument says, two at a time, with no journal or logs."""

import sys
from pathlib import Path

from hyperqueue import Job, LocalCluster
from hyperqueue.cluster import WorkerConfig

with LocalCluster(str(Path("hq").resolve()), WorkerConfig(cores=2)) as cluster:
    job = Job()
    for _ in range(int(sys.argv[1])):
        job.program(["/bin/true"], stdout=None, stderr=None)
    client = cluster.client()
    client.wait_for_jobs([client.submit(job)])
