"""Reads transcripts: SRT, WebVTT, ASS, Whisper's JSON and TSV, and plain text. Their content says which."""

import html
import json
import math
import re
import textwrap
import warnings
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import pysubs2
from pydantic import BaseModel, Field, ValidationError

from vsbench.io.errors import UserError, user_errors
from vsbench.io.files import read_text
from vsbench.io.json_lines import first_fault
from vsbench.speech.sentences import Cue

_TIME = r"(?:(\d{1,2}):)?(\d{1,2}):(\d\d)(?:[.,](\d{1,3}))?(?![\d:,.])"
_TIMING = re.compile(rf"^[ \t]*(?:\[{_TIME} *--?> *{_TIME}\]|{_TIME}[ \t]*-->[ \t]*{_TIME}.*)", re.MULTILINE)
"""A cue's times. In Whisper's own printout they are in brackets, with the text after them."""
_STARTS_WITH_TIME = re.compile(r"\W*\d+:\d\d\b|.*\d:\d\d:\d\d|\W*\d[\d.]*\W+\d[\d.]*\W")


class _Word(BaseModel, allow_inf_nan=False):
    word: str
    start: float | None = None
    end: float | None = None


class _Segment(BaseModel, allow_inf_nan=False):
    start: float = Field(ge=0)
    end: float = Field(ge=0)
    text: str
    words: list[_Word] | None = None


class _WhisperResult(BaseModel):
    segments: list[_Segment]


def read_cues(path: Path) -> list[Cue]:
    """In order of time. Each line of plain text is a cue with no times."""
    content = read_text(path) + "\n"
    if re.match(r'\s*(\[\s*)?\{\s*"', content) or path.suffix.lower() == ".json":
        cues = _from_json(path, content)
    elif {"start", "end"} <= {*re.split(r'["\t,;]', content.lstrip().partition("\n")[0].lower())}:
        cues = _from_table(path, content)
    elif subtitles := _subtitles(path, content):
        cues = _from_subtitles(subtitles.get_text_events())
    else:
        return [] if content.lstrip().startswith("WEBVTT") else _from_plain_text(path, content)
    return sorted((each for each in cues if each.text.strip()), key=lambda each: each.start)


def _from_json(path: Path, content: str) -> list[Cue]:
    with user_errors(f"{path} is not Whisper's JSON", ValueError, RecursionError):
        found = json.loads(content)
        try:
            result = _WhisperResult.model_validate({"segments": found} if isinstance(found, list) else found)
        except ValidationError as error:
            raise ValueError(first_fault(error)) from None
    cues = []
    for segment in result.segments:
        words = segment.words or []
        timed = [Cue(w.start, w.end, w.word) for w in words if w.start is not None and w.end is not None]
        # A corrected text counts, and not the words that Whisper first heard.
        agree = " ".join(each.text for each in timed).split() == segment.text.split()
        cues += timed if agree else [Cue(segment.start, segment.end, segment.text)]
    return cues


def _from_table(path: Path, content: str) -> list[Cue]:
    """Whisper's TSV, whose times are whole milliseconds."""
    lines = [(number, line) for number, line in enumerate(content.split("\n"), 1) if line.strip()]
    (_, names), *rows = ((number, [cell.strip(' "') for cell in line.split("\t")]) for number, line in lines)
    cues = []
    for number, cells in rows:
        row = dict(zip(map(str.lower, names), cells, strict=False))
        if not (row.get("start", "").isdecimal() and row.get("end", "").isdecimal() and "text" in row):
            raise UserError(
                f"{path}, line {number}: expected two times in milliseconds and a text, with tabs."
            )
        cues.append(Cue(int(row["start"]) / 1000, int(row["end"]) / 1000, row["text"]))
    return cues


def _subtitles(path: Path, content: str) -> pysubs2.SSAFile | None:
    with (
        warnings.catch_warnings(action="ignore"),
        user_errors(f"{path} can't be read", ValueError, IndexError),
    ):
        if _TIMING.search(content):
            return pysubs2.SSAFile.from_string(_as_srt(path, content), format_="srt")
        with suppress(pysubs2.Pysubs2Error):
            # In a format with no end times, such as TMP, a line of prose that starts with a time is a cue.
            if pysubs2.formats.autodetect_format(content) in ("ass", "ssa", "ttml", "sami"):
                return pysubs2.SSAFile.from_string(content)
    return None


def _as_srt(path: Path, content: str) -> str:
    """Only the cues' times and texts. pysubs2 would take notes and cues' names for speech."""
    for number, line in enumerate(content.split("\n"), 1):
        if re.match(r"\W*\d+:\d.*(-+ ?>|\d:\d\d:\d\d)", line) and not _TIMING.match(line):
            raise UserError(f"{path}, line {number}: these times aren't like 00:01:02,500 --> 00:01:04,000.")
    content = re.sub(r"<\d[\d:.]*>", "", content)  # the times of single words
    if content.lstrip().startswith("WEBVTT"):
        content = re.sub(r"(?<=\n\n)(NOTE|STYLE|REGION)\b.*\n(.+\n)*", "", content)
        content = re.sub(r"(?<=\n\n)(?!.*-->).+\n(?=.*-->)", "", content)
    content = re.sub(r"^[ \t]*\d+[ \t]*\n(?=\s*\d.*-->)", "", content, flags=re.MULTILINE)

    def in_full(timing: re.Match[str]) -> str:
        parts = timing.groups()[: 8 if timing[3] else None][-8:]
        times = (f"{h or 0}:{m}:{s},{(ms or '').ljust(3, '0')}" for h, m, s, ms in (parts[:4], parts[4:]))
        return f"\n{' --> '.join(times)}\n"

    # pysubs2 drops a number that follows a blank line at a cue's end.
    return re.sub(r"\n\s*\n", "\n", _TIMING.sub(in_full, content))


def _from_subtitles(events: Sequence[pysubs2.SSAEvent]) -> list[Cue]:
    cues: list[Cue] = []
    for before, event in pairwise([pysubs2.SSAEvent(), *events]):
        if cues and event.plaintext == before.plaintext and event.text != before.text:
            cues[-1] = cues[-1]._replace(end=event.end / 1000)  # the same line, with the next word marked
        else:
            cues.append(Cue(event.start / 1000, event.end / 1000, html.unescape(event.plaintext)))
    return [
        cue._replace(text=text) for cue, text in zip(cues, _unrolled([c.text for c in cues]), strict=True)
    ]


def _unrolled(cues: list[str]) -> list[str]:
    """Rolling captions start each cue with the last lines of the one before. This keeps each line once."""
    lines = [[line.strip() for line in cue.splitlines() if line.strip()] for cue in cues]
    fresh = [
        cue[max(count for count in range(len(cue) + 1) if not count or before[-count:] == cue[:count]) :]
        for before, cue in pairwise([[], *lines])
    ]
    # Ordinary captions may repeat a line too, but only now and then.
    carried = [bool(new) for new, cue in zip(fresh, lines, strict=True) if len(new) < len(cue)]
    rolling = any(carried) and 3 * len(carried) >= len(cues)
    return [" ".join(cue) for cue in fresh] if rolling else cues


def _from_plain_text(path: Path, content: str) -> list[Cue]:
    lines = {number: line for number, line in enumerate(content.split("\n"), 1) if line.strip()}
    timed = [number for number, line in lines.items() if _STARTS_WITH_TIME.match(line)]
    if timed and (len(timed) > 2 or 4 * len(timed) >= len(lines)):
        raise UserError(
            f"{path}, line {timed[0]}: it has times, in a form that isn't known. "
            "Save it as SRT, WebVTT, ASS or Whisper's JSON."
        )
    if lines and path.suffix.lower() in (".srt", ".vtt", ".ass", ".ssa"):
        raise UserError(f"{path} holds no timed cues. If it is plain text, name it .txt.")
    return [Cue(math.nan, math.nan, line) for line in lines.values()]


def to_srt(cues: Iterable[tuple[float, float, str]]) -> str:
    subtitles = pysubs2.SSAFile()
    for start, end, text in cues:
        subtitles.append(
            pysubs2.SSAEvent(round(1000 * start), round(1000 * end), text=textwrap.fill(text, 48))
        )
    return subtitles.to_string("srt", keep_ssa_tags=True)
