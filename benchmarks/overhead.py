"""What the harness adds to a zero-shot model's own time, and to an outside program's, on tvsum-5fold."""

import json
import shlex
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import vsbench
from benchmarks.timing import seconds, tvsum_parser
from vsbench.summarization.datasets.locate import dataset_file

MODEL_ALONE = """
import json, sys
from types import SimpleNamespace
from vsbench import Context
from vsbench_baselines import query_match

(checkpoint,) = query_match.fit([], query_match.QueryMatchConfig(), Context())
for query, captions in json.load(open(sys.argv[1])):
    checkpoint.predict(SimpleNamespace(query=query, captions=captions))
"""
PROGRAM = """
import json, sys, h5py
data, splits, out, seed = sys.argv[1:]
videos, (split,) = h5py.File(data, "r"), json.load(open(splits))
scores = {key: videos[key]["features"][:, int(seed)].tolist() for key in split["test_keys"]}
json.dump(scores, open(out + "/scores.json", "w"))
"""


def python(*words: object) -> None:
    subprocess.run([sys.executable, *map(str, words)], check=True, capture_output=True)


def show(name: str, alone: float, whole: float) -> None:
    added = whole - alone
    print(f"{name}: alone {alone:.1f} s, with vsbench {whole:.1f} s ({added / alone:+.0%})")
    print(f"    That adds {added / 25:.2f} s for each fold and seed.")


def main(data: Path, captions: Path, folder: Path, repeats: int) -> None:
    def run(*words: object) -> None:
        where = "--protocol", "tvsum-5fold", "--data", data, "--runs", mkdtemp(dir=folder)
        python("-m", "vsbench", "run", *words, *where)

    dataset = vsbench.load_dataset("tvsum-5fold", data, captions=captions, query=True)
    tested = [dataset.items[key] for key in {key: None for fold in dataset.folds for key in fold.test}]
    (texts := folder / "texts.json").write_text(json.dumps([[each.query, each.captions] for each in tested]))
    works = lambda: python("-c", MODEL_ALONE, texts), lambda: run("query-match", "--captions", captions)
    show("query-match", *seconds(*works, repeats=repeats, warm=False))

    (script := folder / "program.py").write_text(PROGRAM)
    for number, fold in enumerate(dataset.folds):
        (folder / f"{number}.json").write_text(json.dumps([{"test_keys": fold.test}]))

    def loop() -> None:
        for job in range(25):
            python(script, data, folder / f"{job % 5}.json", folder, job // 5)

    command = f"{shlex.join([sys.executable, str(script)])} {{data}} {{splits}} {{out}} {{seed}}"
    show(
        "--command", *seconds(loop, lambda: run("theirs", "--command", command, "--jobs", 1), repeats=repeats)
    )


if __name__ == "__main__":
    parser = tvsum_parser(__doc__)
    parser.add_argument("captions", type=Path)
    parser.add_argument("--repeats", type=int, default=2)
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        main(dataset_file("tvsum", options.data), options.captions, Path(scratch), options.repeats)
