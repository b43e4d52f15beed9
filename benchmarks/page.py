"""The HTML page's time and size, once scores are cached."""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.commands import noise_store
from benchmarks.timing import tvsum_parser


def measure(name: str, runs: Path, out: Path | None = None) -> None:
    """The best of three, after one run that fills the cache."""
    command = [sys.executable, "-m", "vsbench", "compare", "--published", f"--runs={runs}"]
    times = []
    for _ in range(4):
        start, before = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run(command + [f"--out={out}"] * bool(out), capture_output=True, check=True)
        times.append(
            (time.perf_counter() - start, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
        )
    wall, cpu = map(min, zip(*times[1:], strict=True))
    size = f"{out.stat().st_size / 1e6:6.2f} MB" if out else ""
    print(f"{name:<12} {wall:6.2f} s {cpu:6.2f} CPU s {size}", flush=True)


if __name__ == "__main__":
    parser = tvsum_parser(__doc__)
    parser.add_argument("--runs", type=Path, help="stored runs (default: 250 jobs of noise on TVSum)")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if not args.runs:
            noise_store(Path(folder), args.data)
        measure("terminal", args.runs or Path(folder))
        measure("page", args.runs or Path(folder), Path(folder, "board.html"))
