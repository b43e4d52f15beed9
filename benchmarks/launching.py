"""What a clean process for each training costs, beside another install of vsbench."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from itertools import count
from pathlib import Path

from benchmarks.timing import report, seconds, tvsum_parser

HOOK = "@vsbench.hookimpl\ndef vsbench_methods():\n    return [vsbench.Method({!r}, fit)]\n"
PLUGINS = {
    "trivial": "def fit(*_):\n    yield vsbench.Checkpoint(lambda video: video.features[:, 0])\n",
    "trivial_torch": "def fit(*_):\n    import torch\n"
    "    yield vsbench.Checkpoint(lambda v: torch.rand(v.steps))\n",
}


def install(site: Path) -> None:
    for name, source in PLUGINS.items():
        (site / f"{name}.py").write_text(f"import vsbench\n{source}{HOOK.format(name)}")
        (info := site / f"{name}-1.dist-info").mkdir()
        (info / "METADATA").write_text(f"Name: {name}\nVersion: 1\n")
        (info / "entry_points.txt").write_text(f"[vsbench]\n{name} = {name}\n")


def main() -> None:
    parser = tvsum_parser(__doc__)
    parser.add_argument("--against", required=True, help="The other install's `vsbench` program")
    parser.add_argument("parts", nargs="*", default=[*PLUGINS, "compare", "trsum"])
    args = parser.parse_args()
    where = ["--protocol=tvsum-5fold", *([f"--data={args.data.absolute()}"] if args.data else [])]
    programs, numbers = [args.against, Path(sys.executable).with_name("vsbench")], count()

    with tempfile.TemporaryDirectory() as folder:
        install(Path(folder))

        def call(side: int, *words: str, runs: object = None) -> None:
            command = [programs[side], *words, *where, f"--runs={runs or next(numbers)}"]
            environment = os.environ | {"PYTHONPATH": folder}
            subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=True)

        for part in args.parts:
            if part == "compare":
                for side in (0, 1):
                    call(side, "run", "trivial", "trsum-plus", "contrastive", runs=f"side{side}")
                works = [partial(call, side, "compare", runs=f"side{side}") for side in (0, 1)]
                report("a cached compare", *seconds(*works, repeats=9))
            else:
                works, slow = [partial(call, side, "run", part) for side in (0, 1)], part == "trsum"
                report(f"run {part}, 25 jobs", *seconds(*works, repeats=1 if slow else 3, warm=not slow))


if __name__ == "__main__":
    main()
