"""Bert2Bert's network, training and decoding."""

from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers

from vsbench import Context
from vsbench_tcr import bert2bert
from vsbench_tcr.bert import starting_point
from vsbench_tcr.config import ModelConfig
from vsbench_tcr.decoding import next_token, search
from vsbench_tcr.demo import planted
from vsbench_tcr.encoder_decoder import Bert2Bert, next_token_loss
from vsbench_tcr.encoding import padded
from vsbench_tcr.item import Talk

CONFIG = ModelConfig("tiny", epochs=10, lr=3e-3, max_title=6)
RNG = np.random.default_rng(0)
TRAIN, TEST = ([planted(RNG)[0] for _ in range(count)] for count in (320, 40))
UNEVEN = [TRAIN[0], replace(TRAIN[1], frames=None), Talk(("so well",), title="rivers"), Talk(()), *TRAIN[2:6]]


def context():
    return Context(0, "cpu", "float32", validation=TRAIN[:8])


def untrained(config):
    own = context()
    architecture, weights = starting_point(Bert2Bert, TRAIN, config)
    return architecture.frozen(weights, own), [architecture.codec.sample(talk) for talk in UNEVEN]


def test_it_learns_titles_that_need_both_text_and_frames():
    first, last = (
        np.mean([new["title"] == talk.title for new, talk in zip(each.predict(TEST), TEST, strict=True)])
        for each in bert2bert.fit(TRAIN, CONFIG, context())
    )
    assert first == 0
    assert last > 0.6  # text alone gives a quarter, and frames alone an eighth


def test_both_halves_start_from_the_pretrained_bert_and_the_loss_is_the_librarys():
    name = "google/bert_uncased_L-2_H-128_A-2"
    model, samples = untrained(replace(CONFIG, model=name, frames=False))
    bert = transformers.BertForMaskedLM.from_pretrained(name)
    for ours, theirs in [(model.pair.encoder, bert.bert), (model.pair.decoder, bert)]:
        assert all(torch.equal(ours.state_dict()[key], value) for key, value in theirs.state_dict().items())

    codec = model.codec
    model.pair.config.update({"decoder_start_token_id": codec.cls, "pad_token_id": codec.pad})
    source = torch.tensor(padded([[codec.cls, *each.tokens, codec.sep] for each in samples], codec.pad))
    titles = torch.tensor(padded([each.title for each in samples], codec.pad))
    logits = model.pair(
        source, source != codec.pad, model.pair.prepare_decoder_input_ids_from_labels(titles)
    )[0]
    expected = torch.nn.functional.cross_entropy(logits.mT, titles, ignore_index=codec.pad)
    assert next_token_loss(model, samples, RNG).item() == pytest.approx(expected.item(), rel=1e-4)


@pytest.mark.parametrize(("beam", "ending"), [(1, 1.5), (3, 1.15)])
def test_cached_and_batched_decoding_gives_the_plain_titles(beam, ending):
    model, samples = untrained(replace(CONFIG, beam=beam))
    model.pair.decoder.cls.predictions.bias.data[model.codec.sep] = ending  # so that some titles end early

    class Plain:
        def __init__(self, one):
            self.encoded = model.encode(one)

        def step(self, tokens):
            titles = torch.nn.functional.pad(tokens[0], (1, 0), value=model.codec.cls)
            states = model.decode(titles, *(each.repeat_interleave(len(titles), 0) for each in self.encoded))
            logits = model.pair.decoder.cls(states[None, :, -1])
            return next_token(logits, model.codec, first=not tokens.shape[2]), logits[..., :0]

        def keep(self, samples, parents):
            pass

    plain = {index: title for index, title, _ in search(Plain, samples, model.codec, 1, context())}
    assert dict(enumerate(bert2bert.write_titles(model, samples, context()))) == plain
    assert len({len(title.split()) for title in plain.values()}) > 1
