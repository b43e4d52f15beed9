"""Plugins that add metrics, dataset readers and protocols."""

import json
from pathlib import Path

import h5py
import numpy as np
import pytest

import vsbench
from vsbench.core.registry import headings_of, registry
from vsbench.summarization import Summarization

METRIC = """
    from vsbench import Metric
    fit = None

    @hookimpl
    def vsbench_metrics():
        return [Metric({name!r}, lambda each: {value}, "What it means.")]
"""
READER = """
    from pathlib import Path
    from vsbench import Reader
    fit = None

    @hookimpl
    def vsbench_datasets():
        def read(path):
            return {each.stem: dict(np.load(each)) for each in path.glob("*.npz")}

        return [Reader("npz", lambda path: (path / "video_1.npz").exists(), read)]

    @hookimpl
    def vsbench_protocols():
        return [Path(__file__).with_name("halves.toml")]
"""


def test_a_new_metric_appears_for_stored_runs_in_every_export_and_trains_nothing(own, plugin, cli):
    vsbench.run("random", own, debug=True)
    stored = {path: path.stat().st_mtime_ns for path in Path("runs/jobs").iterdir()}
    plugin(METRIC.format(name="kept", value="each.summary.mean()"))
    files = [Path(f"board.{suffix}") for suffix in ("csv", "json", "md", "tex", "html")]
    row = vsbench.compare("random", out=files).iloc[0]
    assert row.kept == pytest.approx(vsbench.predictions("random").summary.map(np.mean).mean())
    assert row.kept_low < row.kept < row.kept_high
    assert json.loads(files[1].read_text())[0]["kept_low"] == row.kept_low
    assert "kept_high" in files[0].read_text()
    for file in files[2:]:
        assert f"{row.kept_low:.3f} to {row.kept_high:.3f}" in file.read_text()
    vsbench.table("random", columns="kept", out="paper.md")
    assert f"{row.kept:.3f}" in Path("paper.md").read_text()
    assert "kept" not in cli("compare", "random")[0]
    assert "kept" in cli("compare", "random", "--columns", "kept")[0]

    source = Path("site/plugin_mine.py")
    source.write_text(source.read_text().replace("each.summary", "100 * each.summary"))
    assert vsbench.compare("random").kept[0] == row.kept  # Python has not loaded that edit yet
    plugin(METRIC.format(name="kept", value="100 * each.summary.mean()"))
    assert vsbench.compare("random").kept[0] == pytest.approx(100 * row.kept)
    assert stored == {path: path.stat().st_mtime_ns for path in Path("runs/jobs").iterdir()}


@pytest.mark.parametrize(
    "value", ["1 / 0", "each.scores", "each.user_summary.fill(0)", "1 // (each.video.steps < 170)"]
)
def test_a_metric_that_fails_on_any_video_is_empty_and_spoils_no_other(own, plugin, value):
    before = vsbench.run("random", own, debug=True).iloc[0]
    plugin(METRIC.format(name="broken", value=value))
    row = vsbench.compare("random").iloc[0]
    assert np.isnan([row.broken, row.broken_sd]).all()
    assert "broken is empty, as it failed on video_" in row.notes
    assert (row.f_score, row.por) == (before.f_score, before.por)


def test_a_metric_can_take_no_other_column_s_name(own, plugin):
    plugin(METRIC.format(name="tau", value="7"))
    assert "The metric 'tau' of mine was left out" in registry().failures[0]
    rows = vsbench.run("constant", own, debug=True)
    assert rows.tau[0] == 0
    for name in {*rows, *vsbench.compare("constant", per_video=True)} - {*headings_of(Summarization())}:
        with pytest.raises(ValueError, match="no other column"):
            vsbench.Metric(name, len)


def test_a_task_whose_metrics_are_not_metrics_is_left_out(plugin, pytestconfig):
    example = (pytestconfig.rootpath / "docs/examples/length_task.py").read_text()
    plugin(example + '\nLength.metrics = {"closeness": "closeness"}')
    assert "the metrics of the task 'length' must be a list of vsbench.Metric" in registry().failures[0]
    assert "length" not in registry().entries["task"]


def test_a_plugin_s_reader_and_protocol_give_the_figures_of_the_same_data_in_hdf5(own, plugin, site):
    wanted = vsbench.run("contrastive", own, debug=True, runs="first")
    Path("clips").mkdir()
    with h5py.File("own.h5") as file:
        for key, group in file.items():
            np.savez(f"clips/{key}.npz", **{name: array[()] for name, array in group.items()})
    plugin(READER)
    site("halves.toml", "folds = 2\n")
    assert "halves" in vsbench.protocols()
    figures = ["f_score", "tau", "map50"]
    assert vsbench.run("contrastive", "halves", "clips", jobs=1)[figures].equals(wanted[figures])

    np.savez("clips/video_2.npz", **dict(np.load("clips/video_2.npz")) | {"picks": np.arange(3)})
    assert "video_2: there are 3 `picks`" in vsbench.check_dataset("clips")[0][0]
    with pytest.raises(vsbench.UserError, match="video_2"):
        vsbench.run("contrastive", "halves", "clips")
