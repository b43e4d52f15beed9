"""Pictures and summaries look as a player shows the input, and sound as it does. No backbone is needed."""

from fractions import Fraction
from itertools import product
from pathlib import Path

import av
import numpy as np
import pytest
from matplotlib.figure import Figure

from clips import number_in, picture, read_clip, write_clip, write_pictures
from vsbench import Video
from vsbench.media.decode import Clip
from vsbench.media.highlights import Summary
from vsbench.media.render import render
from vsbench.media.sound import RATE
from vsbench.media.storyboard import storyboard

IMAGE = picture(0, 1, 160, 96)
TAGS = ("colorspace", "color_primaries", "color_trc", "color_range")


def summary_of(path, spans=None):
    clip = Clip.open(Path(path))
    video = Video(np.ones((1, 1)), np.zeros(1, int), clip.n_frames, np.array([[0, clip.n_frames - 1]]))
    return Summary(clip, video, np.ones(1), "watchable", spans or [(0, clip.duration)])


def rendered(path, spans=None):
    render(summary_of(path, spans), Path("out.mp4"), lambda *_: None)
    with av.open("out.mp4") as container:
        return list(container.decode(video=0))


def assert_shows(image, expected):
    assert image.shape == expected.shape
    assert np.median(np.abs(image.astype(int) - expected).max(2)) <= 4


@pytest.mark.parametrize(("swap", "across", "down"), list(product([False, True], [1, -1], [1, -1])))
def test_every_display_matrix_with_wide_pixels(swap, across, down):
    a, b, c, d = (0, down, across, 0) if swap else (across, 0, 0, down)
    matrix = [a << 16, b << 16, 0, c << 16, d << 16, 0, 0, 0, 1 << 30]
    path = write_pictures("in.mp4", [IMAGE] * 3, matrix=matrix, sample_aspect_ratio=Fraction(2))
    # The container's rule: the pixel at (x, y) goes to (a x + c y, b x + d y).
    wide = IMAGE.repeat(2, 1)
    y, x = np.indices(wide.shape[:2])
    x, y = a * x + c * y, b * x + d * y
    expected = np.zeros((np.ptp(y) + 1, np.ptp(x) + 1, 3), np.uint8)
    expected[y - y.min(), x - x.min()] = wide

    clip = Clip.open(path)
    assert_shows(np.asarray(clip.stills(np.zeros(1))[0]), expected)
    assert_shows(
        next(clip.pictures([1], (32, 32))), expected[:: len(expected) // 32, :: expected.shape[1] // 32]
    )
    frame = rendered(path)[0]
    assert_shows(frame.to_ndarray(format="rgb24"), expected)
    assert frame.side_data.get("DISPLAYMATRIX") is None
    assert Clip.open(Path("out.mp4")).pixel_shape == 1


@pytest.mark.parametrize(
    ("tags", "pixels", "kept"),
    [
        ((1, 1, 1, 1), "yuv420p", "yuv420p"),
        ((1, 1, 13, 2), "yuv444p", "yuvj420p"),
        ((6, 6, 6, 1), "yuv422p10le", "yuv420p"),
        ((9, 9, 18, 1), "yuv420p", "yuv420p"),
        ((9, 9, 18, 1), "yuv420p10le", "yuv420p10le"),
        ((9, 9, 16, 2), "yuv420p10le", "yuv420p10le"),
    ],
)
def test_colours_and_their_tags_survive_a_rotation(tags, pixels, kept):
    upside_down = [-1 << 16, 0, 0, 0, -1 << 16, 0, 0, 0, 1 << 30]
    settings = dict(zip(TAGS, tags, strict=True))
    path = write_pictures("in.mov", [IMAGE[::-1, ::-1]] * 3, pixels=pixels, matrix=upside_down, **settings)
    frame = rendered(path)[0]
    assert (tuple(getattr(frame, name) for name in TAGS), frame.format.name) == (tags, kept)
    assert_shows(frame.to_ndarray(format="rgb24"), IMAGE)
    if tags[1] != 9:
        assert_shows(next(Clip.open(path).pictures([0])), IMAGE)


def test_hdr_is_tone_mapped_for_features_and_stills():
    """Shown as it is stored, a BT.2020 colour is washed out."""
    image = np.zeros((96, 160, 3))
    image[:, :40], image[:, 40:80], image[:, 80:120] = (160, 100, 90), 128, 255
    path = write_pictures("in.mp4", [image] * 2, **dict(zip(TAGS, (9, 9, 18, 1), strict=True)))
    red, grey, white, black = next(Clip.open(path).pictures([0]))[48, 20::40].astype(int)
    assert red[0] / red[1] > 1.7
    assert np.ptp(grey) <= 2
    assert white.min() > 245
    assert black.max() < 5


def test_untagged_high_definition_is_taken_as_bt709_and_stays_untagged():
    image = picture(0, 1, 1280, 96)
    tagged = write_pictures("tagged.mp4", [image] * 2, colorspace=1)
    with av.open(str(tagged)) as source, av.open("in.y4m", "w") as out:  # a format with no tags
        stream = out.add_stream("rawvideo", 25, width=1280, height=96)
        for number, frame in enumerate(source.decode(video=0)):
            frame.pts, frame.time_base = number, Fraction(1, 25)
            out.mux(stream.encode(frame))
    assert_shows(next(Clip.open(Path("in.y4m")).pictures([0])), image)
    frame = rendered("in.y4m")[0]
    assert frame.colorspace == 2
    frame.colorspace = 1
    assert_shows(frame.to_ndarray(format="rgb24"), image)


@pytest.mark.parametrize(("name", "codec", "pixels"), [("in.gif", "gif", "rgb8"), ("in.mov", "png", "rgb24")])
def test_rgb_videos_keep_their_colours(name, codec, pixels):
    pure = [255 * (picture(n, 1, 160, 96) > 128) for n in range(30)]  # which a GIF needn't dither
    path = write_pictures(name, pure, codec, {}, pixels)
    frames = rendered(path, [(0.8, 1.0)])
    assert [number_in(frame.to_ndarray(format="rgb24")) for frame in frames] == [20, 21, 22, 23, 24]
    assert_shows(frames[0].to_ndarray(format="rgb24"), read_clip(path)[1][20][1])


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("in.ts", "libx264", {"flags": "+ildct", "crf": "12"}),
        ("in.vob", "mpeg2video", {"flags": "+ildct+ilme"}),
    ],
)
def test_interlaced_video_is_not_combed(name, codec, options):
    def fields(number):
        """A bar that moves between the two fields."""
        left = 8 * number + 4 * (np.arange(96) % 2)[:, None]
        return (220 * ((np.arange(160) - left) % 160 < 40))[..., None].repeat(3, 2)

    def combing(image):
        return (np.abs(np.diff(image.astype(int), axis=0)) > 100).mean()

    path = write_pictures(name, map(fields, range(15)), codec, options)
    assert combing(read_clip(path)[1][5][1]) > 0.04
    images = [*Clip.open(path).pictures([0, 5, 14])]
    images += [frame.to_ndarray(format="rgb24") for frame in rendered(path, [(0.08, 0.2), (0.4, 0.6)])]
    assert len(images) == 11
    assert max(map(combing, images)) < 0.004


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("in.mp4", "libx264", {"g": "30"}),
        ("in.mkv", "libx264", {"g": "30", "x264-params": "open-gop=1:b-adapt=0"}),
        ("in.mov", "libx265", {"g": "30", "preset": "ultrafast", "x265-params": "log-level=none"}),
        ("in.webm", "libsvtav1", {"g": "60", "preset": "12"}),
        ("in.ts", "mpeg2video", {"bf": "2"}),
        ("in.mpg", "mpeg2video", {"bf": "2"}),
        ("in.avi", "mpeg4", {"bf": "2"}),
    ],
)
def test_frames_are_found_across_gaps(name, codec, options):
    clip = Clip.open(write_pictures(name, (picture(n, 0, 160, 96) for n in range(200)), codec, options))
    assert (clip.n_frames, clip.duration) == (200, 8)
    for wanted in ([3, 4, 4, 89, 90, 91, 199], [59, 149], [120], range(0, 200, 7)):
        assert [number_in(image) for image in clip.pictures(wanted)] == list(wanted)


def test_joined_recordings_play_on_though_their_clock_and_size_change():
    write_clip(first := Path("1.mpg"), 4, codec="mpeg2video", sound="mp2")
    write_clip(second := Path("2.mpg"), 4, (320, 192), "mpeg2video", "mp2")
    (path := Path("in.mpg")).write_bytes(first.read_bytes() + second.read_bytes())
    frames = rendered(path, [(2.4, 2.8), (4.4, 4.8)])
    numbers = [number_in(frame.to_ndarray(format="rgb24")) for frame in frames]
    assert numbers == pytest.approx([*range(60, 70), *range(10, 20)], abs=1)
    sound = read_clip("out.mp4")[2]
    assert [np.abs(np.fft.rfft(sound[at:][:4800])).argmax() * 10 for at in (4800, 24000)] == [500, 300]


@pytest.mark.parametrize(
    ("name", "codec", "sound"), [("in.mp4", "libx264", "aac"), ("in.mpg", "mpeg2video", "mp2")]
)
def test_the_sound_fades_at_each_cut_and_is_whole_in_between(name, codec, sound):
    write_clip(name, 8, codec=codec, sound=sound)
    spans = [(0.2008, 1.2025), (2.3005, 3.3015), (6.5003, 7.5008)]  # on the waves' crests, in the MP4
    rendered(name, spans)
    wave, joins = read_clip("out.mp4")[2], np.rint(np.cumsum([0, *np.diff(spans)[:, 0]]) * RATE).astype(int)
    loudest = np.abs(wave).max()
    assert np.abs(np.diff(wave)).max() < 1.2 * loudest * 2 * np.pi * 900 / RATE  # the highest tone's slope
    for join in joins:
        assert np.abs(wave[max(0, join - 48) : join + 48]).max() < 0.05 * loudest
    for first, end in zip(joins[:-1] + 1000, joins[1:] - 1000, strict=True):
        assert (
            np.abs(wave[first:end][: (end - first) // 200 * 200]).reshape(-1, 200).max(1).min()
            > 0.8 * loudest
        )


def test_the_storyboard_gives_every_piece_its_time(monkeypatch):
    write_clip("in.mp4", 4, sound=None)
    drawn = []
    monkeypatch.setattr(Figure, "savefig", lambda figure, *_, **__: drawn.append(figure))
    storyboard(summary_of("in.mp4", [(n / 10, n / 10 + 0.1) for n in range(30)]), Path(), lambda *_: None)
    assert len(drawn[0].images) == 30
    assert [text.get_text() for text in drawn[0].texts][::29] == ["0:00.0 to 0:00.1", "0:02.9 to 0:03.0"]
