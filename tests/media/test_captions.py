"""data extract --captions, with a tiny sentence model of random weights."""

import json
from pathlib import Path

import h5py
import numpy as np
import pytest

import vsbench
from tiny_models import save_sentence_model
from vsbench import UserError

TEXTS = ["a dog", "a cat runs a dog runs", " a\u00a0dog\n", ""]


@pytest.fixture
def captions(own):
    with h5py.File("own.h5") as file:
        found = {key: (TEXTS * 200)[: len(group["picks"])] for key, group in file.items()}
    Path("captions.json").write_text(json.dumps(found), encoding="utf-8-sig")
    return found


@pytest.mark.parametrize(("pooling", "width"), [("mean", 8), ("cls", 8), ("max", 8), ("mean", 5)])
def test_each_step_gets_the_library_s_embedding_as_data_and_as_a_stream(own, captions, cli, pooling, width):
    library = save_sentence_model("tiny", pooling, width)
    options = "--out=text.h5", "--backbone=tiny", "--precision=float32"
    cli("data", "extract", "--captions=captions.json", "--like=own.h5", *options)

    stream = vsbench.load_dataset(own, streams={"text": "text.h5"}).items["video_2"].streams["text"]
    # The second caption is longer than the model reads.
    assert stream[:2] == pytest.approx(library.encode(TEXTS[:2], normalize_embeddings=True), abs=1e-5)
    assert np.array_equal(stream[0], stream[2])
    assert not np.allclose(stream[0], stream[1])
    assert not stream[3].any()
    rows = [vsbench.run("position", own, data, debug=True).iloc[0] for data in ("own.h5", "text.h5")]
    assert (rows[1].f_score, rows[1].tau, rows[1].features) == (
        rows[0].f_score,
        rows[0].tau,
        f"tiny ({width}-d)",
    )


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
