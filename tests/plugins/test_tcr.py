"""TCR's model, decoding and refinement."""

import json
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import vsbench
from benchmarks.plain_titles import PlainStepper, whole_sequence
from vsbench import Context
from vsbench.io.files import digest
from vsbench_tcr import rounds
from vsbench_tcr.beam import beam_search
from vsbench_tcr.bert import starting_point
from vsbench_tcr.config import PAPER, TcrConfig
from vsbench_tcr.decoding import Generated, ranked, write
from vsbench_tcr.demo import planted
from vsbench_tcr.item import Talk
from vsbench_tcr.masking import mask_titles
from vsbench_tcr.model import Generator
from vsbench_tcr.refinement import refine_training, with_key_sentences

CONFIG = TcrConfig("tiny", epochs=15, lr=3e-3, mask_ratio=0.5, maskings=2, max_title=6, rounds=0)
RNG = np.random.default_rng(0)
TRAIN, TEST = ([planted(RNG) for _ in range(count)] for count in (400, 60))
TALKS = [talk for talk, _, _ in TRAIN]


def context(**more):
    return Context(0, "cpu", "float32", validation=TALKS[:20], **more)


def fitted(config, train=TALKS, **more):
    return list(rounds.fit(train, config, context(**more)))


@pytest.fixture(scope="module")
def learned():
    """The titlers before and after a round of refinement."""
    checkpoints = fitted(replace(CONFIG, rounds=1, keep_rounds="all"))
    return [each.predict.__self__ for each in checkpoints[1:]]


@pytest.fixture(scope="module", params=["fixed", "after-source"])
def pretrained(request):
    config = replace(CONFIG, model="google/bert_uncased_L-2_H-128_A-2", title_position=request.param)
    architecture, weights = starting_point(Generator, TALKS, config)
    talks = [TALKS[0], replace(TALKS[1], frames=None), Talk(("A [SEP] short one.",)), Talk(())]
    return architecture.frozen(weights, context()), [architecture.codec.sample(talk) for talk in talks]


def test_it_learns_the_planted_title_sentence_and_frame(learned):
    titler = learned[0]
    samples, titles = titler.read([talk for talk, _, _ in TEST])
    assert np.mean([new.title == talk.title for new, (talk, _, _) in zip(titles, TEST, strict=True)]) > 0.9
    refined = refine_training(samples, titles, replace(CONFIG, threshold=-1))
    kept = [
        (sample.sentences[sentence] in new.sentences, frame in new.frame_numbers)
        for sample, new, (_, sentence, frame) in zip(samples, refined, TEST, strict=True)
    ]
    assert (np.mean(kept, 0) > 0.9).all()  # chance is a half
    covers = [each["cover"] for each in titler.predict([talk for talk, _, _ in TEST])]
    assert np.mean(np.equal(covers, [frame for _, _, frame in TEST])) > 0.9  # chance is a sixth


def test_titles_survive_refinement_and_any_length_of_transcript(learned):
    talks = [talk for talk, _, _ in TEST]
    short = [replace(talk, sentences=talk.sentences[: sentence + 1]) for talk, sentence, _ in TEST]
    for titler, given_talks in product(learned, (talks, short)):
        titles = [each["title"] for each in titler.predict(given_talks)]
        assert np.mean(np.equal(titles, [talk.title for talk in talks])) > 0.9


@pytest.mark.parametrize(
    ("keep", "scores", "kept"),
    [("better", [5, 6, 7], 2), ("better", [5, 7, 6], 1), ("better", [5, 5, 9], 0), ("all", [5, 4, 3], 2)],
)
def test_which_rounds_are_kept_and_saved(monkeypatch, keep, scores, kept):
    monkeypatch.setattr(rounds.Titler, "validation_rouge", property(lambda self: scores[self.number]))
    config = replace(CONFIG, epochs=1, rounds=2, threshold=-1, keep_rounds=keep)
    _, *checkpoints = fitted(config, TALKS[:16])
    assert [each.stats["validation_rouge"] for each in checkpoints] == scores[: kept + 1]
    loaded = rounds.load(checkpoints[-1].weights(), config, context())
    assert loaded.predict.__self__.number == kept
    assert loaded.predict(TALKS[:4]) == checkpoints[-1].predict(TALKS[:4])


def test_runs_that_differ_in_where_they_stop_share_their_rounds(tmp_path):
    def stage_path(key):
        return tmp_path / digest(key)

    config = replace(CONFIG, epochs=1, threshold=-1)
    for count, keep, stages in [(0, "better", 1), (1, "better", 2), (1, "all", 2), (2, "all", 3)]:
        last = fitted(replace(config, rounds=count, keep_rounds=keep), TALKS[:16], stage_path=stage_path)[-1]
        assert len(list(tmp_path.iterdir())) == stages
    afresh = fitted(replace(config, rounds=2, keep_rounds="all"), TALKS[:16])[-1]
    np.testing.assert_equal(last.weights(), afresh.weights())


def test_a_model_of_the_first_release_has_the_papers_settings_and_predicts_the_same(pytestconfig):
    folder, rng = pytestconfig.rootpath / "tests/fixtures/format-1-tcr", np.random.default_rng(1)
    model = vsbench.load_model(folder / "model.safetensors", device="cpu", precision="float32")
    assert model.card.settings.items() >= PAPER.items()
    assert [model(planted(rng)[0]) for _ in range(6)] == json.loads((folder / "expected.json").read_text())


def test_the_split_pass_is_bert_under_the_mask_and_never_looks_ahead(pretrained):
    model, samples = pretrained
    titles = torch.randint(1000, 9000, (4, 2, 5))
    states = model.decode(model.encode(samples), titles)[0]
    torch.testing.assert_close(states, whole_sequence(model, samples, titles), atol=1e-4, rtol=1e-4)
    titles[..., 3] += 1
    changed = model.decode(model.encode(samples), titles)[0]
    assert torch.equal(changed[:, :, :3], states[:, :, :3])
    assert not torch.allclose(changed[:, :, 4], states[:, :, 4])


def test_cached_and_batched_decoding_gives_the_plain_titles(pretrained):
    model, samples = pretrained
    plain = [write(model, [sample], context(), stepper=PlainStepper)[0].title for sample in samples]
    assert [each.title for each in write(model, samples, context())] == plain
    assert model.codec.sep not in samples[2].tokens


@given(st.integers(0, 999), st.sampled_from([0.0, 1.0]))
def test_a_wide_beam_is_exhaustive_search(seed, penalty):
    def chances(sample, tokens):
        return (
            torch.tensor(3 * np.random.default_rng([seed, sample, len(tokens), *tokens]).random(3))
            .float()
            .log_softmax(0)
        )

    class Table:
        samples = torch.arange(3)

        def step(self, tokens):
            rows = [
                [chances(int(s), beam.tolist()) for beam in beams]
                for s, beams in zip(self.samples, tokens, strict=True)
            ]
            return torch.stack([torch.stack(row) for row in rows]), torch.zeros(*tokens.shape[:2], 1)

        def keep(self, samples, parents):
            self.samples = self.samples[samples]

    def merit(sample, title):
        return (
            sum(chances(sample, title[:at])[token] for at, token in enumerate([*title, 0]))
            / (len(title) + 1) ** penalty
        )

    titles = [list(title) for length in range(4) for title in product([1, 2], repeat=length)]
    found = beam_search(Table(), 3, 15, 0, 3, penalty, torch.device("cpu"))
    assert [tokens for tokens, _ in found] == [max(titles, key=lambda t, s=s: merit(s, t)) for s in range(3)]


@pytest.mark.parametrize(("length", "masked"), [(2, 1), (13, 3), (150, 20)])
def test_title_masking(length, masked):
    codec = starting_point(Generator, TALKS, TcrConfig("tiny"))[0].codec
    titles = np.tile(np.pad(np.full(length, 9), (0, 4)), (3000, 1))
    shown, chosen = mask_titles(titles, 0.2, codec, np.random.default_rng(0))
    assert (chosen[:, :length].sum(1) == masked).all()
    assert (shown == titles)[~chosen].all()
    assert [(shown[chosen] == token).mean() for token in (codec.mask, 9)] == pytest.approx(
        [0.8, 0.1], abs=0.025
    )


def test_votes_ranks_and_refinement_by_hand():
    config = replace(CONFIG, key_sentences=1, key_frames=2)
    codec = starting_point(Generator, TALKS, config)[0].codec
    sample = codec.sample(Talk(("so well", "then"), (), TALKS[0].frames[:3], "rivers in winter"))
    attention = np.array([[9, 0, 1, 2, 3, 2, 1, 9], [9, 8, 0, 0, 1, 9, 2, 9], [9, 1, 1, 2, 1, 2, 3, 9]])
    sentences, frames = ranked(sample, attention, "ranks")
    assert (sentences.tolist(), frames.tolist()) == ([1, 0], [1, 2, 0])
    attention[0, 4] = 30
    assert [ranked(sample, attention, score)[1][0] for score in ("ranks", "attention")] == [1, 0]
    good, bad = (Generated(title, sentences, frames) for title in ("rivers in summer", "rivers"))
    (kept,) = refine_training([sample, sample], [good, bad], config)
    assert (codec.text(kept.tokens), kept.frame_numbers.tolist()) == ("then", [1, 2])
    assert codec.text(with_key_sentences(sample, good, codec, config).tokens) == "so well then then"


def test_over_long_inputs_are_cut_and_keep_some_screen_text():
    codec = starting_point(Generator, TALKS, replace(CONFIG, max_tokens=64))[0].codec
    sample = codec.sample(Talk(("so well then",) * 99, ("slide",) * 99, np.ones((100, 16), "f"), "we " * 99))
    assert len(sample.tokens) + len(sample.frames) + len(sample.title) + 2 == 64
    assert codec.text(sample.tokens).count("slide") == 10
    assert sample.frame_numbers[[0, -1]].tolist() == [0, 99]


def test_a_refinement_that_keeps_nothing_leaves_the_model_as_it_was(capsys, tmp_path):
    talks = [replace(talk, title="rivers") for talk in TALKS[:16]]  # one word has no bigram
    config = replace(CONFIG, epochs=1, rounds=2, keep_rounds="all")
    for _ in ("trained", "cached"):
        _, last = fitted(config, talks, stage_path=lambda key: tmp_path / digest(key))
        assert last.predict.__self__.number == 0
        assert "No sample passed" in capsys.readouterr().err


@pytest.mark.parametrize(("off", "change"), [("text", {"sentences": ("so",)}), ("frames", {"frames": None})])
def test_an_ablated_modality_is_not_seen(off, change):
    last = fitted(replace(CONFIG, epochs=1, **{off: False}), TALKS[:16])[-1]
    assert last.predict([replace(talk, **change) for talk in TALKS[:9]]) == last.predict(TALKS[:9])
