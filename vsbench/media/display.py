"""The filters that turn a decoded frame into the picture that a player shows."""

from fractions import Fraction
from functools import cache

import av
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorRange, ColorTrc
from PIL import Image, ImageFilter

from vsbench.io.arrays import Array
from vsbench.media.filters import filtered

Size = tuple[int, int]
"""Width and height."""

# FFmpeg's numbers for the matrices between YUV and RGB.
RGB, BT709, UNTAGGED, BT601 = 0, 1, 2, 6
_HDR = (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)
_WIDE_GAMUT = (ColorPrimaries.BT2020, ColorPrimaries.SMPTE431, ColorPrimaries.SMPTE432)
_LATTICE = 52
"""Points along each side of a colour table. They fall on whole levels, as 255 = 51 x 5."""


def _orientation(frame: av.VideoFrame) -> tuple[bool, bool, bool]:
    """Whether to swap the axes, then to mirror left and right, and then top and bottom."""
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
        return False, False, False
    # The pixel at (x, y) is shown at (a x + c y, b x + d y).
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    return (True, c < 0, b < 0) if abs(b) > abs(a) else (False, a < 0, d < 0)


def shown_size(frame: av.VideoFrame, pixel_shape: Fraction) -> Size:
    """The size on a screen with square pixels. `pixel_shape` is a stored pixel's width over its height."""
    size = max(1, round(frame.width * pixel_shape)), frame.height
    return size[::-1] if _orientation(frame)[0] else size


def assumed_matrix(size: Size) -> int:
    """What players take an untagged video's colour matrix to be."""
    return BT709 if size[0] >= 1280 or size[1] > 576 else BT601


def _buffer(frame: av.VideoFrame) -> str:
    return (
        f"buffer=video_size={frame.width}x{frame.height}:pix_fmt={frame.format.name}:time_base=1/1"
        f":colorspace={frame.colorspace}:range={frame.color_range}"
    )


def _is_rgb(frame: av.VideoFrame) -> bool:
    return frame.format.is_rgb or frame.format.has_palette


def _inside(size: Size, frame: av.VideoFrame, first: av.VideoFrame) -> Size:
    """The part of `size` that a frame fills. It is less where a stream changes its shape midway."""
    own, usual = (shown_size(each, Fraction(1)) for each in (frame, first))
    wider = own[0] / own[1] * usual[1] / usual[0]
    if own[1] == usual[1] or abs(wider - 1) < 0.02:  # broadcasts change their width, and keep their shape
        return size
    return max(2, int(size[0] * min(wider, 1)) // 2 * 2), max(2, int(size[1] / max(wider, 1)) // 2 * 2)


def _shown(frame: av.VideoFrame, first: av.VideoFrame, size: Size, scaling: str, pixels: str) -> list[str]:
    """Deinterlace, scale and convert, and only then turn the picture, which is often smaller by then."""
    swap, mirror, flip = _orientation(frame)
    inside = _inside(size, frame, first)
    width, height = inside[::-1] if swap else inside
    chain = [_buffer(frame), *["bwdif=mode=send_frame"] * frame.interlaced_frame]
    if frame.colorspace == UNTAGGED and not _is_rgb(frame):
        chain.append(f"setparams=colorspace={assumed_matrix((frame.width, frame.height))}")
    chain += [f"scale={width}:{height}:{scaling}", f"format={pixels}"]
    chain += ["transpose=cclock_flip"] * swap + ["hflip"] * mirror + ["vflip"] * flip
    return chain + [f"pad={size[0]}:{size[1]}:-1:-1"] * (inside != size)


def rgb_chain(frame: av.VideoFrame, size: Size, first: av.VideoFrame) -> list[str]:
    return _shown(frame, first, size, "flags=area", "rgb24")


def encoder_chain(frame: av.VideoFrame, size: Size, first: av.VideoFrame) -> list[str]:
    """To 4:2:0 in the colours of the `first` frame. Only HDR keeps 10 bits, which some players can't read."""
    deep = first.color_trc in _HDR and first.format.components[0].bits > 8
    matrix, full = first.colorspace, first.color_range == ColorRange.JPEG
    if _is_rgb(first):
        matrix, full = assumed_matrix(size), False
    elif matrix in (RGB, UNTAGGED):
        matrix = assumed_matrix((first.width, first.height))
    scaling = f"flags=bicubic:out_color_matrix={matrix}:out_range={'pc' if full else 'tv'}"
    chain = _shown(frame, first, size, scaling, "yuv420p10le" if deep else "yuv420p")
    untagged = first.colorspace == UNTAGGED and not _is_rgb(first) and matrix == assumed_matrix(size)
    return chain + ["setparams=colorspace=unknown"] * untagged


def ordinary_colours(frame: av.VideoFrame) -> Array:
    """(height, width, 3) an RGB frame as an ordinary screen shows it: HDR is tone-mapped."""
    picture = frame.to_ndarray()
    if frame.color_trc not in _HDR and frame.color_primaries not in _WIDE_GAMUT:
        return np.ascontiguousarray(picture)
    table = _colour_table(frame.color_primaries, frame.color_trc)
    return np.array(Image.fromarray(picture).filter(table))


@cache
def _colour_table(primaries: int, transfer: int) -> ImageFilter.Color3DLUT:
    """FFmpeg's mapping to BT.709, as a table. Every new scaler would take seconds to work it out again."""
    lattice = np.indices((_LATTICE,) * 3)[::-1].reshape(3, -1, _LATTICE) * 255 // (_LATTICE - 1)
    frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(lattice.transpose(1, 2, 0), np.uint8), "rgb24")
    frame.color_primaries, frame.color_trc = primaries, transfer
    intent = "perceptual" if transfer in _HDR else "relative_colorimetric"
    scale = f"scale=out_primaries=bt709:out_transfer=bt709:intent={intent}"
    (mapped,) = filtered([frame], lambda each: [_buffer(each), scale, "format=rgb24"])
    return ImageFilter.Color3DLUT(_LATTICE, mapped.to_ndarray().reshape(-1, 3) / 255)
