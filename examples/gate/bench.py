"""Counts the distinct words of a made-up text, and prints how long that took."""

import sys
import time


def count_distinct(words):
    return len(set(words))


text = [f"word{number * number % 1009}" for number in range(int(sys.argv[1]))]
start = time.perf_counter()
count_distinct(text)
print(f"took {time.perf_counter() - start:.6f} s")
