"""Summaries of talks. The synthetic one has a tone for each sentence, and a picture that never changes."""

import json
import shutil
from pathlib import Path

import av
import numpy as np
import pytest

import vsbench
from clips import read_clip
from groups import write_groups
from vsbench import Checkpoint, JobsFailed, Method, UserError
from vsbench.io import errors
from vsbench.media import SENTENCE_MODEL
from vsbench.media.decode import Clip
from vsbench.speech.pauses import blocks_between_pauses
from vsbench.speech.transcripts import read_cues, to_srt
from vsbench.workflows.summarizing import summarizer

CONTENT = {
    1: "Glaciers in the Alps have retreated faster every decade since 1980.",
    2: "We measured their thickness with radar carried by helicopters.",
    4: "Dark dust on the surface makes the ice absorb more sunlight.",
    5: "Covering a glacier with white fabric halves its summer melting.",
}
CHATTER = {
    0: "Hi folks, it is lovely to be here with all of you.",
    3: "Hang on, my laptop has frozen, apologies for that.",
    6: "Thanks a lot, and enjoy the rest of the conference.",
}
SAID = [(3 * n + 0.5, 3 * n + 2.5, (CONTENT | CHATTER)[n]) for n in range(7)]


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    with av.open(path := tmp_path_factory.mktemp("talk") / "talk.mp4", "w") as out:
        video, audio = out.add_stream("libx264", 2), out.add_stream("aac", 16000, layout="mono")
        video.codec_context.width = video.codec_context.height = 32
        for _ in range(42):
            out.mux(video.encode(av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8), "rgb24")))
        time = np.arange(21 * 16000) / 16000
        wave = 0.3 * np.sin(2 * np.pi * (300 + 100 * (time // 3)) * time) * (abs(time % 3 - 1.5) < 1)
        frame = av.AudioFrame.from_ndarray(wave[None].astype(np.float32), "fltp", "mono")
        frame.sample_rate, frame.pts = 16000, 0
        out.mux(video.encode(None) + audio.encode(frame) + audio.encode(None))
    return path


@pytest.fixture
def talk(recorded):
    """Its transcript is a little late, as real ones are."""
    Path("talk.srt").write_text(to_srt((start + 0.3, end + 0.3, text) for start, end, text in SAID))
    return shutil.copy(recorded, "talk.mp4")


def in_pauses(spans):
    return all(abs(time % 3 - 1.5) > 1 for span in spans for time in span)


def test_a_talk_keeps_its_content_in_whole_sentences_with_their_subtitles(talk, cli, refused):
    words = ["summarize", talk, "--transcript=talk.srt", "--budget=1", "--out=a.mp4", "--out=a.json"]
    cli(*words, "--out=a.srt")
    record = json.loads(Path("a.json").read_text())
    assert [each["text"] for each in record["sentences"] if each["chosen"]] == list(CONTENT.values())
    assert in_pauses((each["start"], each["end"]) for each in record["summary"])
    sound = read_clip("a.mp4")[2]
    for cue, (number, text) in zip(read_cues(Path("a.srt")), CONTENT.items(), strict=True):
        heard = np.abs(np.fft.rfft(sound[round(48000 * cue.start) : round(48000 * cue.end)], 48000)).argmax()
        assert (cue.text.split(), heard) == (text.split(), pytest.approx(300 + 100 * number, abs=3))
    shutil.copy("talk.srt", "other.srt")
    assert "is not a summary" in refused(*words, "--out=other.srt")


def test_a_folder_is_steered_by_the_query_resumes_and_reports_what_fails(talk, monkeypatch):
    from vsbench.media.sentences import SentenceModel

    loads, load = [], SentenceModel.__init__
    monkeypatch.setattr(SentenceModel, "__init__", lambda *given: loads.append(given[1]) or load(*given))
    Path("in/more").mkdir(parents=True)
    for name in ("a", "more/b"):
        shutil.copy(talk, f"in/{name}.mp4")
        shutil.copy("talk.srt", f"in/{name}.srt")
    Path("in/broken.mp4").write_text("not a video")
    options = {"out": ["in/short", "in/short/{name}.srt"], "transcript": "in", "query": "airborne survey"}
    with pytest.raises(JobsFailed, match=r"1 of 3 videos failed: in/broken\.mp4"):
        vsbench.summarize("in", seconds=3, **options)
    assert loads == [SENTENCE_MODEL]
    assert [each.text.split() for each in read_cues(Path("in/short/more/b.srt"))] == [CONTENT[2].split()]
    Path("in/broken.mp4").unlink()
    Path("in/short/a.mp4").unlink()
    assert list(vsbench.summarize("in", seconds=3, **options)) == [Path("in/a.mp4")]
    assert len(vsbench.summarize("in", seconds=6, **options)) == 2


def test_without_the_extra_cuts_fall_in_pauses_and_with_it_no_words_are_invented(talk, monkeypatch, capsys):
    assert vsbench.summarize(talk, method="early").sentences == []
    monkeypatch.setitem(errors.EXTRAS, "speech", ("absent",))
    summary = vsbench.summarize(talk, seconds=7)
    assert '".[speech]"' in capsys.readouterr().err
    assert in_pauses(summary.spans)
    assert np.diff(summary.spans).sum() > 4


def test_a_method_gets_what_it_declares(talk, monkeypatch):
    seen = {}

    def fit(train, config, context):
        yield Checkpoint(
            lambda video: seen.update(video=video) or [video.query in each for each in video.captions]
        )

    monkeypatch.setattr(summarizer.Summarizer, "_embed", lambda _, name, texts: np.eye(len(texts)))
    write_groups("loud.h5", {"talk": {"features": np.arange(42.0)[:, None]}})
    needs = {"inputs": ("captions", "query", "frames"), "streams": ("text", "loud"), "trains": False}
    options = {
        "method": Method("reads", fit, **needs),
        "transcript": "talk.srt",
        "streams": {"loud": "loud.h5"},
    }
    summary = vsbench.summarize(talk, query="fabric", seconds=3, **options)
    assert [text for *_, text in summary.kept_sentences()] == [CONTENT[5]]
    video = seen["video"]
    assert (video.captions[0], video.captions[3], video.frames[5].shape) == ("", CHATTER[0], (32, 32, 3))
    assert video.streams["loud"][:, 0].tolist() == list(range(42))
    assert video.streams["text"].shape == (42, 8)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "query-match"}, "needs query. Add --query"),
        ({"method": "contrastive", "query": "ice"}, "doesn't use --query"),
        (
            {"method": Method("reads", print, inputs=("captions",)), "speech": False},
            "--captions or --transcript",
        ),
        ({"method": Method("hears", print, streams=("audio",))}, "needs the stream 'audio'"),
        ({"seconds": 5, "budget": 0.5}, "takes the place of --budget"),
        ({"transcript": "words.txt"}, "has no times"),
    ],
)
def test_what_cannot_be_done_is_refused_before_the_video_is_opened(monkeypatch, options, cause):
    monkeypatch.delattr(Clip, "open")
    Path("words.txt").write_text("Just words.")
    with pytest.raises(UserError, match=cause):
        vsbench.summarize("talk.mp4", **options)


def test_long_sound_is_divided_in_its_pauses_and_nothing_is_lost():
    time = np.arange(100 * 16000) / 16000
    sound = (np.sin(3000 * time) * (time % 4 < 3)).astype(np.float32)
    blocks = list(blocks_between_pauses(np.array_split(sound, 333), 20))
    assert np.array_equal(np.concatenate(blocks), sound)
    assert len(blocks) > 4
    assert all(3.2 < end / 16000 % 4 < 3.8 for end in np.cumsum([*map(len, blocks[:-1])]))


def test_whisper_finds_a_real_voice_s_sentences(real):
    summary = vsbench.summarize(real / "videos/talk.mp4", speech_model="openai/whisper-tiny", budget=0.3)
    truth = read_cues(real / "videos/talk.srt")
    kept = [
        n
        for n, cue in enumerate(truth)
        if any(a < cue.end - 0.3 and cue.start + 0.3 < b for a, b in summary.spans)
    ]
    assert len(kept) >= 4
    assert {*kept} <= {3, 4, 5, 6, 7, 12, 13, 14, 15, 16}  # the others are chatter
    assert not any(
        cue.start + 0.1 < time < cue.end - 0.1 for cue in truth for span in summary.spans for time in span
    )
