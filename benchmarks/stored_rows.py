"""The commands that read one row or list them all, on runs folders of 100 and of 5,000 jobs."""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.commands import noise_store
from benchmarks.timing import tvsum_parser

ROW = "drdsn hidden=1"
IN_PYTHON = f"""
import sys, time, vsbench
read = vsbench.predictions
start = time.process_time()
read({ROW!r}, runs=sys.argv[1])
print(time.process_time() - start)
"""


def timed(name: str, *words: object, repeats: int = 3) -> list[str]:
    """Print the best CPU and wall time of a Python command, with its start-up. Returns what it printed."""
    times, printed = [], []
    for _ in range(repeats):
        before, start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.perf_counter()
        done = subprocess.run([sys.executable, *map(str, words)], capture_output=True, text=True, check=True)
        times.append(
            (sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, time.perf_counter() - start)
        )
        printed.append(done.stdout)
    print(f"{name:<40} {min(times)[0]:6.2f} s CPU {min(times)[1]:6.2f} s wall", flush=True)
    return printed


if __name__ == "__main__":
    data = tvsum_parser(__doc__).parse_args().data
    for rows in (4, 200):
        with tempfile.TemporaryDirectory() as folder:
            noise_store(Path(folder), data, rows, checkpoints=6)
            print(f"{25 * rows} jobs")
            command, runs = ["-m", "vsbench"], ["--runs", folder]
            timed("status, first", *command, "status", *runs, repeats=1)
            timed("status", *command, "status", *runs)
            call = min(map(float, timed("predictions, in a new Python", "-c", IN_PYTHON, folder)))
            print(f"{'predictions, the call alone':<40} {call:6.2f} s CPU")
            timed("export to .h5", *command, "export", ROW, "--out", f"{folder}/out.h5", *runs, repeats=1)
            timed("remove", *command, "remove", ROW, "--yes", *runs, repeats=1)
