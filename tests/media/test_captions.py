"""data extract --captions, with a tiny sentence model of random weights."""

import json
from pathlib import Path

import h5py
import numpy as np
import pytest

import vsbench
from vsbench import UserError

WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "dog", "cat", "runs"]
TEXTS = ["a dog", "a cat runs a dog runs", " a\u00a0dog\n", ""]


@pytest.fixture
def captions(own):
    with h5py.File("own.h5") as file:
        found = {key: (TEXTS * 200)[: len(group["picks"])] for key, group in file.items()}
    Path("captions.json").write_text(json.dumps(found), encoding="utf-8-sig")
    return found


@pytest.mark.parametrize("pooling", ["mean_tokens", "cls_token"])
def test_each_step_gets_its_caption_s_embedding_as_data_and_as_a_stream(own, captions, cli, pooling):
    transformers = pytest.importorskip("transformers")
    config = transformers.BertConfig(
        vocab_size=len(WORDS),
        hidden_size=8,
        num_hidden_layers=1,
        num_attention_heads=1,
        initializer_range=1.0,
    )
    model = transformers.BertModel(config).eval()
    tokenizer = transformers.BertTokenizer(vocab={word: at for at, word in enumerate(WORDS)})
    for each in (model, tokenizer):
        each.save_pretrained("tiny")
    Path("tiny/1_Pooling").mkdir()
    Path("tiny/1_Pooling/config.json").write_text(json.dumps({f"pooling_mode_{pooling}": True}))
    cli("data", "extract", "--captions=captions.json", "--like=own.h5", "--out=text.h5", "--backbone=tiny")

    tokens = model(**tokenizer("a dog", return_tensors="pt")).last_hidden_state[0].detach().numpy()
    wanted = tokens[0] if pooling == "cls_token" else tokens.mean(0)
    stream = vsbench.load_dataset(own, streams={"text": "text.h5"}).items["video_2"].streams["text"]
    assert stream[0] == pytest.approx(wanted / np.linalg.norm(wanted), abs=1e-5)
    assert np.array_equal(stream[0], stream[2])
    assert not np.allclose(stream[0], stream[1])
    assert not stream[3].any()
    rows = [vsbench.run("position", own, data, debug=True).iloc[0] for data in ("own.h5", "text.h5")]
    assert (rows[1].f_score, rows[1].tau, rows[1].features) == (rows[0].f_score, rows[0].tau, "tiny (8-d)")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda found: found.pop("video_4"), "no captions for video_4"),
        (lambda found: found["video_4"].pop(), "captions for video_4, which has"),
        (lambda found: found["video_4"].append(None), "video_4 must be a list of texts"),
        (lambda found: found.update({"Video 4": found["video_4"]}), "Keep one of them"),
    ],
)
def test_captions_that_don_t_fit_are_refused_by_name(captions, change, message):
    change(captions)
    Path("captions.json").write_text(json.dumps(captions))
    with pytest.raises(UserError, match=message):
        vsbench.extract(captions="captions.json", like="own.h5", out="text.h5", backbone="never loaded")


def test_no_other_dataset_is_overwritten(captions):
    Path("other.h5").write_bytes(Path("own.h5").read_bytes())
    for out, message in [("own.h5", "also an input"), ("other.h5", "not features from captions")]:
        with pytest.raises(UserError, match=message):
            vsbench.extract(captions="captions.json", like="own.h5", out=out, backbone="never loaded")
