"""Beam search with the source encoded once, against encoding the whole sequence at each step."""

import argparse
from pathlib import Path

from benchmarks.plain_titles import PlainStepper
from benchmarks.timing import report, seconds
from vsbench import Context
from vsbench_tcr.bert import starting_point
from vsbench_tcr.config import TcrConfig
from vsbench_tcr.decoding import write
from vsbench_tcr.model import Generator
from vsbench_tcr.talks import read_folder

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="a titles folder")
    parser.add_argument("--model", default=TcrConfig.model)
    parser.add_argument("--samples", type=int, default=8)
    parser.add_argument("--precision", default="float32")
    args = parser.parse_args()

    talks = list(read_folder(args.data, ("val",)).items.values())[: args.samples]
    architecture, weights = starting_point(
        Generator, talks, TcrConfig(args.model, max_tokens=143, max_title=12)
    )
    context = Context(device="cpu", precision=args.precision)
    model = architecture.frozen(weights, context)
    samples, titles = [architecture.codec.sample(talk) for talk in talks], []
    times = seconds(
        lambda: titles.append(write(model, samples, context, stepper=PlainStepper)),
        lambda: titles.append(write(model, samples, context)),
        repeats=1,
        warm=False,
    )
    same = sum(plain.title == ours.title for plain, ours in zip(*titles, strict=True))
    report(f"{len(samples)} titles, {args.precision}", *times, f"{same} are the same")
