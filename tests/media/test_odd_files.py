"""Video files that were joined, cut short, saved with no container or turned halfway."""

from pathlib import Path

import av
import numpy as np
import pytest

import vsbench
from clips import number_in, picture, write_pictures
from vsbench import UserError
from vsbench.media import storyboard
from vsbench.media.blanks import unwatchable
from vsbench.media.decode import Clip
from vsbench.media.highlights import Summary
from vsbench.media.scan import Scan
from vsbench.summarization.inputs import open_videos


def numbered(name, numbers):
    return write_pictures(name, [picture(n, n // 25, 160, 96) for n in numbers])


def test_joined_recordings_and_a_bare_stream_have_every_frame():
    halves = numbered("a.ts", range(50)), numbered("b.ts", range(50, 100))
    Path("joined.ts").write_bytes(b"".join(each.read_bytes() for each in halves))
    for path in (Path("joined.ts"), numbered("camera.h264", range(100))):
        clip = Clip.open(path)
        assert (clip.n_frames, clip.duration) == (100, pytest.approx(4))
        assert [number_in(each) for each in clip.pictures([0, 49, 50, 99])] == [0, 49, 50, 99]


def test_a_recording_that_ends_early_says_so_and_one_with_a_hole_is_refused(capsys):
    whole = numbered("whole.ts", range(100)).read_bytes()
    middle = len(whole) // 376 * 188
    Path("short.ts").write_bytes(whole[: middle + 100])
    assert Clip.open(Path("short.ts")).n_frames < 100
    assert "ends early" in capsys.readouterr().err
    Path("hole.ts").write_bytes(whole[: 188 * 12] + whole[188 * 14 :])
    with pytest.raises(UserError, match="damaged"):
        Clip.open(Path("hole.ts"))


def test_a_picture_that_turns_upright_keeps_its_shape_between_bars():
    shapes = {"a.h264": (48, 96, 3), "b.h264": (96, 48, 3)}
    parts = (write_pictures(name, [np.full(shape, 200)] * 10) for name, shape in shapes.items())
    Path("turned.h264").write_bytes(b"".join(each.read_bytes() for each in parts))
    lit = [np.argwhere(each[..., 0] > 100) for each in Clip.open(Path("turned.h264")).pictures([0, 19])]
    assert [[*each.min(0), *each.max(0)] for each in lit] == [[0, 0, 47, 95], [0, 36, 47, 59]]


def test_a_line_of_white_text_on_black_is_not_blank():
    slide = np.zeros((192, 320, 3))
    slide[60:65, 40:140:2] = 255
    scan = Scan(clip := Clip.open(write_pictures("dark.mp4", [slide] * 25)))
    list(clip.frames(range(25), scan.add))
    assert scan.samples["lit"].max() < 0.02
    assert not unwatchable(scan, np.zeros(0, int)).any()


def test_the_storyboard_has_a_still_for_each_shot_of_a_piece():
    clip = Clip.open(numbered("a.mp4", range(100)))
    video = vsbench.Video(np.eye(4), np.arange(4) * 25, 100, np.arange(4)[:, None] * 25 + [0, 24])
    summary = Summary(clip, video, np.zeros(4), "watchable", [(0.5, 3.1)])
    assert storyboard._by_shot(summary) == [(0.5, 1), (1, 2), (2, 3.1)]


def test_a_short_clip_is_extracted_with_shots_that_fit_a_summary():
    with av.open("short.mp4", "w") as out:
        stream = out.add_stream("libx264", 2)
        stream.codec_context.width = stream.codec_context.height = 32
        for number in range(20):
            out.mux(stream.encode(av.VideoFrame.from_ndarray(picture(0, number // 10, 32, 32), "rgb24")))
        out.mux(stream.encode(None))
    vsbench.extract("short.mp4", "short.h5")
    assert open_videos(Path("short.h5")).videos["video_1"].shot_lengths.min() <= 0.15 * 20
