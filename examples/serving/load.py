"""Sends requests to serve.py from several threads, and prints the throughput and each latency as JSON."""

import argparse
import json
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection

parser = argparse.ArgumentParser()
parser.add_argument("port", type=int)
parser.add_argument("--concurrency", type=int, default=1)
parser.add_argument("--requests", type=int, default=48)
arguments = parser.parse_args()


def ask(number: int) -> float:
    """Returns the seconds that one request took."""
    start = time.perf_counter()
    connection = HTTPConnection("127.0.0.1", arguments.port)
    connection.request("POST", "/", f"This is sentence number {number} of a short benchmark.")
    json.load(connection.getresponse())
    return time.perf_counter() - start


began = time.perf_counter()
with ThreadPoolExecutor(arguments.concurrency) as threads:
    latencies = list(threads.map(ask, range(arguments.requests)))
print(json.dumps({"requests_per_s": len(latencies) / (time.perf_counter() - began), "latency_s": latencies}))
