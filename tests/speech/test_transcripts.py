"""One speech in every form that people save it in, and its division into sentences."""

import json
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vsbench import UserError
from vsbench.speech.choice import spoken_spans
from vsbench.speech.sentences import LONGEST, Cue, sentences_of
from vsbench.speech.transcripts import read_cues, to_srt

FIRST, SECOND = "Dr. Ann saw 2 rivers.", "Both were dry."
SEGMENTS = [{"start": 1, "end": 3, "text": f" {FIRST}"}, {"start": 4.0, "end": 65, "text": SECOND}]
ONE, TWO = "00:00:01,000 --> 00:00:03,000", "00:00:04,000 --> 00:01:05,000"
FORMS = {
    "plain.srt": f"1\n{ONE}\n<i>Dr. Ann</i> saw\n2 rivers.\n\n2\n{TWO}\n{SECOND}",
    "misnamed.txt": f"\n1\n{ONE}\n{FIRST}\n2\n{TWO}\n{SECOND}\n",
    "empty cues.srt": f"1\n{ONE}\n{FIRST}\n\n2\n00:00:03,000 --> 00:00:04,000\n\n3\n{TWO}\n{SECOND}\n",
    "whole seconds.srt": f"1\n0:00:01 --> 0:00:03\n{FIRST}\n\n2\n00:00:04-->00:01:05\n{SECOND}\n",
    "word by word.srt": f"1\n{ONE}\n{FIRST}\n\n2\n00:00:04,000 --> 00:00:05,000\n<u>Both</u> were dry.\n\n"
    "3\n00:00:05,000 --> 00:00:06,000\nBoth were dry.\n\n"
    "4\n00:00:06,000 --> 00:01:05,000\nBoth <u>were</u> dry.\n",
    "notes.vtt": "WEBVTT\nKind: captions\n\nSTYLE\n::cue { color: red }\n\n"
    "intro\n00:01.000 --> 00:03.000 align:start\n"
    f"<v Ann>{FIRST}\n\nNOTE by\nme\n\n"
    "00:04.000 --> 01:05.000\n\nBoth<00:05.000><c> were</c><00:06.000> dry.\n",
    "talk.ass": "[Script Info]\nScriptType: v4.00+\n\n[V4+ Styles]\n\n[Events]\n"
    f"Dialogue: 0,0:00:01.00,0:00:03.00,Default,,0,0,0,,{{\\i1}}{FIRST}\n"
    "Comment: 0,0:00:03.00,0:00:04.00,Default,,0,0,0,,check this\n"
    "Dialogue: 0,0:00:04.00,0:01:05.00,Default,,0,0,0,,Both\\Nwere dry.\n",
    "whisper.json": json.dumps({"text": "ignored", "segments": SEGMENTS}, indent=1),
    "segments.txt": json.dumps(SEGMENTS),
    "whisper.tsv": f"start\tend\ttext\n1000\t3000\t{FIRST}\n4000\t65000\t{SECOND}\n",
    "saved again.tsv": f'"text"\t"start"\t"end"\n"{FIRST}"\t1000\t3000\n"{SECOND}"\t4000\t65000\n',
    "printout.txt": f"[00:01.000 --> 00:03.000]  {FIRST}\n[00:04.000 --> 01:05.000]  {SECOND}\n",
    "ours.srt": to_srt([(1, 3, FIRST), (4, 65, SECOND)]),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_sentences(name):
    Path(name).write_text(FORMS[name], encoding="utf-8-sig", newline="\r\n")
    assert sentences_of(read_cues(Path(name))) == [(1, 3, FIRST), (4, 65, SECOND)]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.srt", f"1\n{ONE}\n{FIRST}\n\n2\n00:00:04,000 -> 00:01\n{SECOND}", "line 6"),
        ("a.txt", f"0:01\n{FIRST}\n0:04\n{SECOND}", "line 1: it has times"),
        ("a.txt", f"1.0 3.0 {FIRST}\n4.0 65.0 {SECOND}", "line 1: it has times"),
        ("a.csv", f"start,end,text\n1000,3000,{FIRST}", "line 2"),
        ("a.json", '{"segments": [{"start": 1, "text": "a"}]}', "segments.0.end: Field required"),
        ("a.srt", FIRST, "no timed cues"),
    ],
)
def test_times_that_cannot_be_read_are_never_taken_for_speech(name, content, cause):
    Path(name).write_text(content)
    with pytest.raises(UserError, match=cause):
        read_cues(Path(name))


@given(st.lists(st.sampled_from(["word", "end.", "why?", "e.g.", "long" * 9]), min_size=1, max_size=150))
def test_sentences_keep_every_word_in_order_and_are_never_endless(words):
    found = sentences_of([Cue(n, n + 0.75, word) for n, word in enumerate(words)])
    assert " ".join(each.text for each in found).split() == words
    assert [each.start for each in found] == [0, *np.cumsum([len(each.text.split()) for each in found[:-1]])]
    assert all(each.end % 1 == 0.75 and len(each.text) <= LONGEST for each in found)


@given(st.integers(0, 10**6), st.integers(1, 20), st.floats(1, 40))
def test_a_summary_holds_whole_sentences_within_its_length_and_the_best_that_fits(seed, count, seconds):
    rng = np.random.default_rng(seed)
    times, scores = rng.uniform(0.2, 3, 2 * count).cumsum().reshape(-1, 2), rng.random(count)
    spans = spoken_spans([Cue(a, b, "") for a, b in times], scores, seconds)
    assert all(a in times[:, 0] and b in times[:, 1] for a, b in spans)
    assert all(one[1] < other[0] for one, other in pairwise(spans))
    assert sum(b - a for a, b in spans) <= seconds + 1e-9
    if (fits := np.diff(times)[:, 0] <= seconds).any():
        assert any(a <= times[np.argmax(scores * fits), 0] < b for a, b in spans)
