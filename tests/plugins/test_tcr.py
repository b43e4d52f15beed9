"""TCR's model, decoding and refinement."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.plain_titles import PlainStepper, whole_sequence
from vsbench import Context
from vsbench_tcr import rounds
from vsbench_tcr.beam import beam_search
from vsbench_tcr.bert import starting_point
from vsbench_tcr.config import TcrConfig
from vsbench_tcr.decoding import Generated, ranked, write
from vsbench_tcr.demo import planted
from vsbench_tcr.item import Talk
from vsbench_tcr.refinement import refine_training, with_key_sentences
from vsbench_tcr.training import mask_titles

CONFIG = TcrConfig("tiny", epochs=15, lr=3e-3, mask_ratio=0.5, maskings=2, max_title=6, rounds=0)
RNG = np.random.default_rng(0)
TRAIN, TEST = ([planted(RNG) for _ in range(count)] for count in (400, 60))
TALKS = [talk for talk, _, _ in TRAIN]


def fitted(config, train=TALKS):
    return list(rounds.fit(train, config, Context(0, "cpu", "float32", validation=TALKS[:20])))


@pytest.fixture(scope="module")
def pretrained():
    context = Context(0, "cpu", "float32")
    architecture, weights = starting_point(TALKS, replace(CONFIG, model="google/bert_uncased_L-2_H-128_A-2"))
    talks = [TALKS[0], replace(TALKS[1], frames=None), Talk(("A [SEP] short one.",)), Talk(())]
    return architecture.frozen(weights, context), [architecture.codec.sample(talk) for talk in talks]


def test_it_learns_the_planted_title_sentence_and_frame():
    titler = fitted(CONFIG)[-1].predict.__self__
    samples, titles = titler.read([talk for talk, _, _ in TEST])
    assert np.mean([new.title == talk.title for new, (talk, _, _) in zip(titles, TEST, strict=True)]) > 0.9
    refined = refine_training(samples, titles, replace(CONFIG, threshold=-1))
    kept = [
        (sample.sentences[sentence] in new.sentences, frame in new.frame_numbers)
        for sample, new, (_, sentence, frame) in zip(samples, refined, TEST, strict=True)
    ]
    assert (np.mean(kept, 0) > 0.9).all()  # chance is a half
    covers = [each["cover"] for each in titler.predict([talk for talk, _, _ in TEST])]
    assert np.mean(np.equal(covers, [frame for _, _, frame in TEST])) > 0.6  # chance is a sixth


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
    plain = [write(model, [sample], stepper=PlainStepper)[0].title for sample in samples]
    assert [each.title for each in write(model, samples)] == plain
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
    codec = starting_point(TALKS, TcrConfig("tiny"))[0].codec
    titles = np.tile(np.pad(np.full(length, 9), (0, 4)), (3000, 1))
    shown, chosen = mask_titles(titles, codec, np.random.default_rng(0))
    assert (chosen[:, :length].sum(1) == masked).all()
    assert (shown == titles)[~chosen].all()
    assert [(shown[chosen] == token).mean() for token in (codec.mask, 9)] == pytest.approx(
        [0.8, 0.1], abs=0.025
    )


def test_votes_ranks_and_refinement_by_hand():
    config = replace(CONFIG, key_sentences=1, key_frames=2)
    codec = starting_point(TALKS, config)[0].codec
    sample = codec.sample(Talk(("so well", "then"), (), TALKS[0].frames[:3], "rivers in winter"))
    attention = np.array([[9, 0, 1, 2, 3, 2, 1, 9], [9, 8, 0, 0, 1, 9, 2, 9], [9, 1, 1, 2, 1, 2, 3, 9]])
    sentences, frames = ranked(sample, attention)
    assert (sentences.tolist(), frames.tolist()) == ([1, 0], [1, 2, 0])
    good, bad = (Generated(title, sentences, frames) for title in ("rivers in summer", "rivers"))
    (kept,) = refine_training([sample, sample], [good, bad], config)
    assert (codec.text(kept.tokens), kept.frame_numbers.tolist()) == ("then", [1, 2])
    assert codec.text(with_key_sentences(sample, good, codec, config).tokens) == "so well then then"


def test_over_long_inputs_are_cut_and_keep_some_screen_text():
    codec = starting_point(TALKS, replace(CONFIG, max_tokens=64))[0].codec
    sample = codec.sample(Talk(("so well then",) * 99, ("slide",) * 99, np.ones((100, 16), "f"), "we " * 99))
    assert len(sample.tokens) + len(sample.frames) + len(sample.title) + 2 == 64
    assert codec.text(sample.tokens).count("slide") == 10
    assert sample.frame_numbers[[0, -1]].tolist() == [0, 99]


def test_a_refinement_that_keeps_nothing_leaves_the_model_as_it_was(capsys):
    talks = [replace(talk, title="rivers") for talk in TALKS[:16]]  # one word has no bigram
    _, trained, last = fitted(replace(CONFIG, epochs=1, rounds=2), talks)
    assert last.stats == {"samples": 0}
    assert last.predict(talks) == trained.predict(talks)
    assert "No sample passed" in capsys.readouterr().err


@pytest.mark.parametrize(("off", "change"), [("text", {"sentences": ("so",)}), ("frames", {"frames": None})])
def test_an_ablated_modality_is_not_seen(off, change):
    last = fitted(replace(CONFIG, epochs=1, **{off: False}), TALKS[:16])[-1]
    assert last.predict([replace(talk, **change) for talk in TALKS[:9]]) == last.predict(TALKS[:9])
