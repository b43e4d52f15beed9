"""Methods that read captions, frames or the query, and methods that don't train."""

import json
import re
import shlex
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import vsbench
from clips import numbered_clip
from vsbench import Checkpoint, JobsFailed, Method, UserError

COUNTING = """
def fit(train, config, context):
    assert not train

    def predict(video):
        with open("calls", "a") as calls:
            print(video.steps, file=calls)
        if os.getenv("VSBENCH_STOP") == str(len(open("calls").readlines())):
            raise RuntimeError("out of credit")
        return SCORES

    yield Checkpoint(predict)
"""
PLAIN, RANDOM = (
    COUNTING.replace("SCORES", each) for each in ("video.features[:, 0]", "np.random.rand(video.steps)")
)
FIGURES = ["f_score", "f_sd", "tau"]


def calls():
    return len(Path("calls").read_text().split())


@pytest.fixture
def captions(own):
    """Each video's query is its key, and the captions name that at the annotators' favourite steps."""
    with h5py.File("own.h5", "a") as file:
        found = {}
        for key, group in file.items():
            group.attrs["query"], liked = key, group["gtscore"][()]
            found[key] = [f"a {key}" if each > np.median(liked) else "nothing" for each in liked]
    Path("captions.json").write_text(json.dumps(found))
    return found


@pytest.fixture
def shared_words(captions, plugin, pytestconfig):
    """The manual's example."""
    page = (pytestconfig.rootpath / "docs/zero-shot.md").read_text()
    code = re.search(r"```python\n(.*?)@vsbench", page, re.DOTALL)[1]
    plugin(code, "shared-words", arguments=re.search(r'"shared-words", fit, (.*)\)', page)[1])


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    return tmp_path_factory.mktemp("clips")


@pytest.fixture
def videos(own, clips):
    """A file for each video, in which frame n has the grey level n % 25 * 10."""
    with h5py.File("own.h5") as file:
        for key, group in file.items():
            if not (path := clips / f"{key}.mkv").exists():
                numbered_clip(path, int(group["n_frames"][()]))
    shutil.copytree(clips, "videos")


def test_the_manual_s_example_passes_its_checks_and_ranks_apart(own, shared_words, cli):
    assert not any(vsbench.check("shared-words").values())
    row = vsbench.run("shared-words", own, captions="captions.json").iloc[0]
    assert (row.settings, row.inputs) == ("inputs=captions,query", "captions,query")
    assert row.tau > 0.4
    cli(*shlex.split(row.command)[1:])
    assert len(list(Path("runs/requests").iterdir())) == 1

    table = vsbench.compare(out=["board.md", "board.html"]).set_index("method")
    assert table["rank"]["shared-words"] == 1
    assert table["rank"].drop("shared-words").min() == 1
    assert "With the query, in" in Path("board.md").read_text()
    assert "Read the query" in Path("board.html").read_text()
    back = vsbench.score(vsbench.export("shared-words", "scores.h5"), "back", own)
    assert back.inputs[0] == "captions,query"
    assert sorted(vsbench.compare().query("inputs != ''")["rank"]) == [1, 1]


@pytest.mark.parametrize("edited", ["captions.json", "the queries"])
def test_an_edit_to_an_input_outdates_the_row(own, captions, shared_words, edited):
    before = vsbench.run("shared-words", own, captions="captions.json").tau[0]
    if edited == "captions.json":
        Path(edited).write_text(json.dumps({key: each[::-1] for key, each in captions.items()}))
    else:
        with h5py.File("own.h5", "a") as file:
            for group in file.values():
                group.attrs["query"] = "nothing"
    assert f"{edited} changed" in vsbench.status().notes[0]
    assert vsbench.run("shared-words", own, captions="captions.json").tau[0] < before - 0.2
    assert vsbench.compare("shared-words")["rank"].count() == 1


def test_a_missing_or_misaligned_input_is_refused_before_anything_runs(own, captions, shared_words, refused):
    run = "run", "shared-words", "--protocol", own
    assert "shared-words needs captions. Add --captions" in refused(*run)
    assert "needs captions or frames. Add --captions or --videos" in refused("run", "query-match", *run[2:])
    Path("short.json").write_text(json.dumps(captions | {"video_3": captions["video_3"][1:]}))
    assert "captions for video_3, which has" in refused(*run, "--captions", "short.json")
    with h5py.File("own.h5", "a") as file:
        del file["video_2"].attrs["query"]
    assert "video_2 has no query" in refused(*run, "--captions", "captions.json")
    assert not Path("runs").exists()


def test_a_folder_of_lines_gives_the_same_captions_as_one_file(own, captions):
    Path("lines").mkdir()
    for key, texts in captions.items():
        lines = [json.dumps({"moment": step, "description": text}) for step, text in enumerate(texts)]
        Path(f"lines/{key}.jsonl").write_text("\r\n".join([*lines[::-1], ""]), encoding="utf-8-sig")
    loaded = vsbench.load_dataset(own, captions="lines").items
    assert {key: list(video.captions) for key, video in loaded.items()} == captions
    Path(f"lines/{key}.jsonl").write_text("\n".join(lines[:3] + lines[4:]))
    with pytest.raises(UserError, match=f"{key}.jsonl has no caption for moment 3"):
        vsbench.load_dataset(own, captions="lines")


def test_a_method_gets_only_what_it_declares(own, captions, capsys):
    def fit(train, config, context):
        assert all(video.query and not video.captions and not video.frames for video in train)
        yield Checkpoint(lambda video: np.full(video.steps, len(video.query)))

    row = vsbench.run(Method("mine", fit, inputs=("query",)), own, captions="captions.json")
    assert row.inputs[0] == "query"
    assert row.score_seconds[0] > 0
    assert "None of these methods uses --captions" in capsys.readouterr().err


def test_frames_are_those_of_the_picks_in_any_order(own, videos):
    items = list(vsbench.load_dataset(own, videos="videos").items.values())

    def shows(video, steps, pictures):
        assert [round(each.mean() / 10) for each in pictures] == (video.picks[steps] % 25).tolist()

    shows(items[0], slice(None), items[0].frames)

    @settings(max_examples=8)
    @given(st.lists(st.tuples(st.sampled_from(items[:2]), st.integers(-30, 30)), max_size=4), st.slices(40))
    def any_order(asked, part):
        for video, step in asked:
            shows(video, [step], [video.frames[step]])
        shows(items[0], part, items[0].frames[part])

    any_order()


def test_frames_reach_a_worker_and_must_fit(own, videos, plugin, refused):
    body = (
        "def fit(train, config, context):\n    yield Checkpoint(lambda v: [each.mean() for each in v.frames])"
    )
    plugin(body, arguments="inputs=('frames',), trains=False, deterministic=True")
    assert not any(vsbench.check("mine").values())
    vsbench.run("mine", own, videos="videos")
    items = vsbench.load_dataset(own).items
    for each in vsbench.predictions("mine").itertuples():
        assert (np.round(each.scores / 10) == items[each.video].picks % 25).all()

    run = "run", "mine", "--protocol", own, "--videos", "videos"
    numbered_clip("videos/video_2.mkv", 50)
    assert "video_2 has 50 frames" in refused(*run)
    assert "changed or moved" in vsbench.status().notes[0]
    Path("videos/video_2.mkv").unlink()
    assert "has no file for video_2" in refused(*run)


def test_a_saved_model_needs_its_inputs(own, captions):
    def load(weights, config, context):
        return Checkpoint(lambda video: [len(each) for each in video.captions], weights=weights)

    def fit(train, config, context):
        yield load({"words": np.array([len(train[0].captions)])}, config, context)

    method = Method("mine", fit, load=load, inputs=("captions",))
    model = vsbench.train(method, "own.h5", "model.safetensors", captions="captions.json")
    video = vsbench.load_dataset(own).items["video_1"]
    assert model(video.with_inputs(captions=["ab"] * video.steps)).tolist() == [2] * video.steps
    with pytest.raises(UserError, match="needs the video's captions"):
        model(video)


def test_the_standard_datasets_have_queries(real):
    tvsum, summe = (
        vsbench.load_dataset(f"{each}-5fold", real, query=True).items for each in ("tvsum", "summe")
    )
    assert tvsum["video_1"].query == "#1306 How to change tires for off road vehicles [Davidsfarm]"
    assert summe["video_1"].query == "Air Force One"


@pytest.mark.parametrize(("body", "deterministic", "expected"), [(PLAIN, True, 6), (RANDOM, False, 12)])
def test_each_video_is_predicted_once_for_all_folds_and_protocols(own, plugin, body, deterministic, expected):
    plugin(body, arguments=f"trains=False, deterministic={deterministic}")
    Path("other.toml").write_text('data = "own.h5"\nfolds = 3\nseeds = 2\nbudget = 0.2\n')
    rows = vsbench.run("mine", [own, "other.toml"], jobs=2)
    assert calls() == expected
    assert (rows.f_sd == 0).all() == deterministic

    vsbench.remove("mine", own, yes=True)
    vsbench.run("mine", own)
    assert calls() == expected
    vsbench.remove("mine", [own, "other.toml"], yes=True)
    assert not any(Path("runs/predicted").iterdir())


def test_an_interrupted_run_resumes_at_the_video_with_the_same_result(own, plugin, monkeypatch, capsys):
    plugin(RANDOM, arguments="trains=False")
    monkeypatch.setenv("VSBENCH_STOP", "4")
    with pytest.raises(JobsFailed):
        vsbench.run("mine", own, seeds=1)
    damaged = next(Path("runs/predicted").glob("*/*.json"))
    damaged.write_text(damaged.read_text().replace("0.", "1.", 1))
    resumed = vsbench.run("mine", own, seeds=1)
    assert calls() == 4 + 4  # the one that failed, the damaged one, and the last two
    assert "videos 6/6" in capsys.readouterr().err
    assert resumed[FIGURES].equals(vsbench.run("mine", own, seeds=1, runs="unbroken")[FIGURES])


def test_not_training_changes_no_figure_and_an_edit_predicts_afresh(own, plugin):
    plugin(PLAIN.replace("assert not train", "pass"), arguments="deterministic=True")
    expected = vsbench.run("mine", own, runs="trained")[FIGURES]
    plugin(PLAIN, arguments="trains=False, deterministic=True")
    assert vsbench.run("mine", own)[FIGURES].equals(expected)
    plugin(PLAIN.replace("return ", "return -"), arguments="trains=False, deterministic=True")
    assert vsbench.run("mine", own).tau[0] == pytest.approx(-expected.tau[0])


def test_a_false_claim_to_be_deterministic_is_found_out_on_one_video(own, plugin):
    plugin(RANDOM, arguments="trains=False, deterministic=True")
    with pytest.raises(UserError, match="declared deterministic"):
        vsbench.run("mine", own, debug=True)
    assert calls() == 2
    assert not Path("runs/predicted").exists()


def test_ids_and_imports_are_not_draws(own, plugin):
    body = PLAIN.replace(
        "assert not train", "import uuid, tempfile, rich.console; uuid.uuid4(), tempfile.mktemp()"
    )
    plugin(body, arguments="trains=False, deterministic=True")
    vsbench.run("mine", own)
    assert calls() == 6


def test_a_harmless_draw_costs_one_more_prediction_even_if_the_run_is_resumed(own, plugin, monkeypatch):
    plugin(
        PLAIN.replace("assert not train", "np.random.rand()"), arguments="trains=False, deterministic=True"
    )
    monkeypatch.setenv("VSBENCH_STOP", "4")
    with pytest.raises(JobsFailed):
        vsbench.run("mine", own)
    vsbench.run("mine", own)
    assert calls() == 6 + 2  # with the one that failed


def test_a_method_that_doesn_t_train_has_one_checkpoint(own, plugin):
    plugin(PLAIN + "    yield Checkpoint(predict)\n", arguments="trains=False")
    assert "must yield one checkpoint" in "".join(filter(None, vsbench.check("mine").values()))
    with pytest.raises(ValueError, match="doesn't train"):
        Method("mine", print, trains=False, supervised=True)


def test_commas_in_free_text_make_no_grid(own, plugin, cli):
    config = "@dataclass\nclass Config:\n    prompt: str = ''\n    size: int = 0\n"
    plugin(config + PLAIN, arguments="Config, trains=False, deterministic=True")
    prompt = "Given {title}, is this relevant? "
    (row,) = vsbench.run("mine", own, settings={"prompt": prompt}).itertuples()
    assert json.loads(row.all_settings)["prompt"] == prompt
    assert "0 jobs to run" in cli(*shlex.split(row.command)[1:])[1]
    shutil.rmtree("runs")
    cli("run", "mine", "--protocol", own, "--set=prompt=a,b", "--set=prompt=c", "--set=size=1,2")
    assert sorted(vsbench.status().row) == [f"mine prompt={p} size={s}" for p in ("a,b", "c") for s in (1, 2)]


@pytest.mark.parametrize("given_as", ["captions", "videos"])
def test_query_match_scores_the_model_s_cosine(own, captions, given_as, request):
    pytest.importorskip("sentence_transformers")
    import torch

    from tiny_models import save_image_model, save_sentence_model, tokenizer
    from vsbench.signals import unit_range
    from vsbench_baselines import query_match
    from vsbench_baselines.moments import moment_scores

    key, config = "video_2", vsbench.methods()["query-match"].config("text", "pictures", smoothing=0.01)
    if given_as == "captions":
        video = vsbench.load_dataset(own, captions="captions.json").items[key].with_inputs(query="a dog")
        vectors = save_sentence_model("text").encode([*video.captions, "a dog"], normalize_embeddings=True)
        cosines = vectors[:-1] @ vectors[-1]
    else:
        request.getfixturevalue("videos")
        video = vsbench.load_dataset(own, videos="videos").items[key].with_inputs(query="a dog")
        model, processor = save_image_model("pictures", "siglip")
        words = tokenizer()("a dog", padding="max_length", return_tensors="pt").input_ids
        with torch.no_grad():
            both = model(words, **processor(list(video.frames), return_tensors="pt"))
        cosines = (both.image_embeds @ both.text_embeds[0]).numpy()
    (checkpoint,) = query_match.fit([], config, vsbench.Context(0, "cpu", "float32"))
    assert np.ptp(cosines) > 0.01
    wanted = unit_range(moment_scores(cosines, vectors[:-1], 0.01)) if video.captions else cosines
    assert checkpoint.predict(video) == pytest.approx((1 + wanted) / 2, abs=1e-4)
