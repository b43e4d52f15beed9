"""Generated video files whose every frame and sound tells where it came from."""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np

SCENE_SECONDS = 2
BITS = 10
TITLE = "Summer holiday"


def picture(number, scene, width, height):
    """A scene's own pattern, above the frame's number in black and white blocks."""
    blocks = np.random.default_rng(scene).integers(256, size=(4, 4, 3), dtype=np.uint8)
    image = blocks[np.arange(height) * 4 // height][:, np.arange(width) * 4 // width]
    image[-height // 8 :] = 255 * (number >> (np.arange(width) * BITS // width) & 1)[:, None]
    return image


def number_in(image):
    height, width, _ = image.shape
    bits = image[-max(2, height // 16), (2 * np.arange(BITS) + 1) * width // (2 * BITS)].mean(1) > 128
    return int(bits @ 2 ** np.arange(BITS))


def pitch(scene):
    return 300 + 200 * scene


def write_clip(
    path, seconds=12, size=(160, 96), codec="libx264", sound="aac", start=0, rotation=0, uneven=False
):
    """Returns each frame's time. There are 25 frames a second, of which `uneven` drops some."""
    times = [n / 25 for n in range(25 * seconds) if not (uneven and n // 25 % 2 and n % 5 in (1, 2, 3))]
    with av.open(str(path), "w") as out:
        out.metadata["title"] = TITLE
        video = out.add_stream(codec, 25) if codec else None
        audio = out.add_stream(sound, 48000, layout="mono") if sound else None
        if video:
            encoder = video.codec_context
            encoder.width, encoder.height = size[::-1] if rotation % 180 else size
            encoder.pix_fmt = "yuv444p" if size[0] % 2 else "yuv420p"
            encoder.gop_size = 40
            if codec.startswith("mpeg"):  # which has no crf
                encoder.bit_rate, encoder.qmax = 4_000_000, 2
            else:
                encoder.options = {"crf": "18"} | ({"deadline": "realtime"} if "vp" in codec else {})
            if rotation:
                video.set_display_rotation(rotation)
            for number, time in enumerate(times):
                image = np.rot90(picture(number, int(time // SCENE_SECONDS), *size), -rotation // 90)
                frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "rgb24")
                frame.pts, frame.time_base = round((time + start) * 25), Fraction(1, 25)
                out.mux(video.encode(frame))
            out.mux(video.encode(None))
        if audio:
            time = np.arange(48000 * seconds) / 48000
            wave = 0.5 * np.sin(2 * np.pi * pitch(time // SCENE_SECONDS) * time)
            frame = av.AudioFrame.from_ndarray(wave[None].astype(np.float32), "fltp", "mono")
            frame.sample_rate, frame.pts, frame.time_base = 48000, 48000 * start, Fraction(1, 48000)
            out.mux(audio.encode(frame) + audio.encode(None))
    return times


def write_pictures(path, pictures, codec="libx264", options=None, pixels="yuv420p", matrix=None, **settings):
    """25 RGB pictures a second. `settings` go to the encoder, and the colours are converted to match them."""
    with av.open(str(path), "w") as out:
        video = out.add_stream(codec, 25, {"crf": "12"} if options is None else options)
        encoder = video.codec_context
        for name, value in {"pix_fmt": pixels, **settings}.items():
            setattr(encoder, name, value)
        if matrix:
            video.set_display_matrix(matrix)
        for number, image in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image, np.uint8), "rgb24")
            if not number:
                encoder.width, encoder.height = frame.width, frame.height
            if pixels.startswith("yuv"):
                colours = {"dst_colorspace": settings.get("colorspace", 5)}
                frame = frame.reformat(
                    format=pixels, dst_color_range=settings.get("color_range", 1), **colours
                )
            frame.pts, frame.time_base = number, Fraction(1, 25)
            out.mux(video.encode(frame))
        out.mux(video.encode(None))
    return Path(path)


def read_clip(path):
    """The codec, each frame's time and picture, the first channel's samples, and the duration."""
    with av.open(str(path)) as container:
        codec, duration = container.streams.video[0].codec_context.name, container.duration / av.time_base
        frames = [(frame.time, frame.to_ndarray(format="rgb24")) for frame in container.decode(video=0)]
    with av.open(str(path)) as container:
        sound = (
            [frame.to_ndarray()[0] for frame in container.decode(audio=0)] if container.streams.audio else []
        )
    return codec, frames, np.concatenate(sound) if sound else None, duration


def numbered_clip(path, frames):
    """Frame n is grey, at the level n % 25 * 10."""
    write_pictures(path, [np.full((16, 16, 3), n % 25 * 10, np.uint8) for n in range(frames)])
