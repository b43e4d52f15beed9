"""A TR-SUM epoch of each stage against the plain form, on a CPU or a GPU, with a check that they agree."""

import os
import statistics
from collections.abc import Sequence

import torch

from benchmarks import plain_trsum as plain
from benchmarks.timing import report, seconds, tvsum_parser, tvsum_videos
from vsbench import Context, Video
from vsbench_trsum.config import PaperConfig, TrSumConfig
from vsbench_trsum.generator import GeneratorTrainer
from vsbench_trsum.shared.schedule import learning_rate
from vsbench_trsum.summarizer import SummarizerTrainer


class PlainGenerator:
    """Trains on the batches, and from the starting weights, of a real trainer."""

    def __init__(self, like: GeneratorTrainer) -> None:
        self.like = like
        self.model = plain.PlainModel(like.features.dim, like.config, like.optimizer.weights()).to(
            like.device
        )
        self.optimizer = torch.optim.AdamW(self.model.parameters())

    def epoch(self, number: int) -> float:
        batches, total, count = self.like.batches(), 0.0, 0
        for index, (frames, shown) in enumerate(batches):
            lr = learning_rate(number + (index + 0.5) / len(batches), self.like.config)
            self.optimizer.param_groups[0]["lr"] = lr
            loss = plain.generator_loss(self.model, self.like.features.exact, frames, shown)
            plain.update(self.model, self.optimizer, loss)
            real = int((frames >= 0).sum())
            total, count = total + loss.item() * real, count + real
        return total / count


def time_stages(videos: Sequence[Video], config: TrSumConfig, context: Context, repeats: int) -> None:
    first = GeneratorTrainer(videos, config, context)
    plain_first = PlainGenerator(GeneratorTrainer(videos, config, context))
    weights, features = first.weights(), first.features
    frozen = plain.PlainModel(features.dim, config, weights).to(context.device)
    batch = first.batches()[0]
    with torch.no_grad():
        expected = plain.generator_loss(frozen, features.exact, *batch)
    torch.testing.assert_close(first.backward(*batch) / (batch[0] >= 0).sum(), expected, rtol=0.01, atol=0)

    second = SummarizerTrainer(videos, weights, 0.2, config, context)
    model = plain.PlainModel(features.dim, config, second.optimizer.weights()).to(context.device)
    optimizer, baselines = torch.optim.AdamW(model.parameters(), config.lr), second.baselines.clone()

    def plain_second() -> None:
        for batch in second.batches():
            loss, rewards = plain.summarizer_loss(model, frozen, features.exact, batch, baselines, config)
            plain.update(model, optimizer, loss)
            for video, reward in zip(batch[1].tolist(), rewards.tolist(), strict=True):
                baselines[video] = 0.9 * baselines[video] + 0.1 * reward

    stages = {
        "generator": (lambda: plain_first.epoch(0), lambda: first.epoch(0)),
        "summarizer": (plain_second, second.epoch),
    }
    for name, (baseline, ours) in stages.items():
        ours()
        slow, fast = seconds(baseline, ours, repeats=repeats, warm=context.device == "cuda")
        report(f"{name}, width {config.width}, {context.precision}", slow, fast)


def agreement(videos: Sequence[Video], config: TrSumConfig, device: str, precision: str) -> None:
    """The generator's last loss over three seeds, trained both ways."""
    for name in ("baseline", "vsbench"):
        losses = []
        for seed in range(3):
            real = GeneratorTrainer(videos, config, Context(seed, device, precision))
            trainer = PlainGenerator(real) if name == "baseline" else real
            losses.append([trainer.epoch(epoch) for epoch in range(config.generator_epochs)][-1])
        print(name, *(f"{loss:.4f}" for loss in losses), f"SD {statistics.stdev(losses):.4f}")


if __name__ == "__main__":
    parser = tvsum_parser(__doc__)
    parser.add_argument("--widths", type=int, nargs="+", default=[128, 512, 1024])
    parser.add_argument("--videos", type=int, default=40)
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--precision", default="auto")
    parser.add_argument("--agreement", type=int, metavar="EPOCHS", help="compare final losses instead")
    parser.add_argument("--paper", action="store_true", help="time trsum-paper")
    args = parser.parse_args()
    os.environ["VSBENCH_WORKER"] = "1"  # to be tuned as a job is
    data = tvsum_videos(args.data, args.videos)
    recipe = PaperConfig if args.paper else TrSumConfig
    for width in args.widths:
        if args.agreement:
            settings = recipe(width=width, generator_epochs=args.agreement)
            agreement(data, settings, args.device, args.precision)
        else:
            time_stages(data, recipe(width=width), Context(0, args.device, args.precision), args.repeats)
