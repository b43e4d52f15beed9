"""Feature extraction from a long 720p video, against the field's loop: OpenCV, then one frame at a time."""

import argparse
import resource
import tempfile
from pathlib import Path

import numpy as np
import timm
import torch

from benchmarks.long_video import long_video
from benchmarks.timing import report, seconds
from vsbench import Array, Context
from vsbench.media import DEFAULT_BACKBONE
from vsbench.media.decode import Clip
from vsbench.media.embed import Backbone


@torch.no_grad()
def one_by_one(model: torch.nn.Module, backbone: Backbone, picture: Array) -> Array:
    x = (torch.tensor(picture.copy()) - backbone.mean) / backbone.std
    return torch.nn.functional.normalize(model(x.permute(2, 0, 1)[None]))[0].numpy()


def usual_loop(path: Path, model: torch.nn.Module, backbone: Backbone) -> list[Array]:
    import cv2

    capture, features, number = cv2.VideoCapture(str(path)), [], 0
    while (read := capture.read())[0]:
        if number % 15 == 0:
            picture = cv2.resize(cv2.cvtColor(read[1], cv2.COLOR_BGR2RGB), backbone.size)
            features.append(one_by_one(model, backbone, picture))
        number += 1
    return features


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path, help="a short video, which is repeated")
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--alone", action="store_true", help="skip the baseline, and give the peak memory")
    args = parser.parse_args()
    backbone, found = Backbone(DEFAULT_BACKBONE, Context(device="cpu")), []
    with tempfile.TemporaryDirectory() as folder:
        long_video(Clip.open(args.clip), args.minutes, path := Path(folder, "long.mp4"))

        def ours() -> None:
            clip = Clip.open(path)
            found.append(backbone.embed_clip(clip, clip.picks()))

        if args.alone:
            taken = seconds(ours, repeats=1, warm=False)[0]
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10
            print(f"{taken:.0f} s, {peak:.0f} MB at the peak")
        else:
            model = timm.create_model(DEFAULT_BACKBONE, pretrained=True, num_classes=0).eval()
            times = seconds(lambda: usual_loop(path, model, backbone), ours, repeats=1, warm=False)
            clip = Clip.open(path)
            exact = [
                one_by_one(model, backbone, each) for each in clip.pictures(clip.picks()[:48], backbone.size)
            ]
            cosine = np.einsum("ij,ij->i", exact, found[0][:48]).min()
            report(f"{args.minutes:g} minutes of 720p", *times, f"least cosine with float32 {cosine:.4f}")
