"""`vsbench plot`, and the figures of plugins."""

import shutil
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

import h5py
import matplotlib
import numpy as np
import pytest
from matplotlib.colors import to_rgb
from matplotlib.text import Text
from PIL import Image

import vsbench
from vsbench.report.style import COLOURS
from vsbench.summarization import timeline

SWEPT = """
    @dataclass(frozen=True)
    class Config:
        delta: float = 0.5

    def fit(train, config, context):
        for epoch in range(3):
            context.log("warm-up", epoch, error=config.delta)
        for epoch in range(3):
            stats = {"loss": epoch + 2 * context.seed}
            yield Checkpoint(lambda video: video.features[:, int(config.delta * 5) + epoch], stats)
"""


@pytest.fixture
def plot(results):
    return lambda *args, **options: vsbench.plot(
        *args, protocol=results / "own.toml", runs=results / "runs", **options
    )


def words(figure):
    return " ".join(" ".join(each.get_text() for each in figure.findobj(Text)).split())


@pytest.mark.parametrize(
    ("kind", "options"), [("scores", {"video": "video_1"}), ("curves", {}), ("ranking", {})]
)
def test_figures_have_a_columns_width_and_name_their_data(plot, kind, options):
    assert "SYNTHETIC" in words(plot(kind, ["trsum-plus", "random"], out="a.png", **options))
    pixels = np.asarray(Image.open("a.png").convert("L"))
    assert pixels.shape[1] == 990
    assert pixels[[0, -1]].min() == pixels[:, [0, -1]].min() == 255  # nothing runs over an edge


def test_vector_files_repeat_exactly_and_keep_names_as_text(plot, names):
    for out in ("a.pdf", "b.pdf", "a.svg"):
        plot("ranking", [names[3], "human"], out=out, width="page", columns=["f_score", "tau"])
    assert Path("a.pdf").read_bytes() == Path("b.pdf").read_bytes()
    assert b"/Type3" not in Path("a.pdf").read_bytes()
    assert names[3] in ElementTree.parse("a.svg").getroot().itertext()


@pytest.mark.filterwarnings("ignore:Glyph .* missing")
def test_ranking_draws_the_leaderboards_intervals(plot, results):
    rows = vsbench.compare(protocol=results / "own.toml", runs=results / "runs")
    drawn = sorted(tuple(line.get_xdata()) for line in plot("ranking", columns="tau").axes[0].lines)
    assert drawn == sorted(map(tuple, rows[["tau_low", "tau", "tau_high"]].to_numpy()))


def test_scores_keep_their_scale_beside_the_annotators(plot):
    figure = plot("scores", ["constant", "position"], video="video_2", seed=1)
    position, constant, annotators = (
        each.get_ydata() for each in figure.artists if hasattr(each, "get_ydata")
    )
    assert np.ptp(position) == pytest.approx(timeline.STRIP)
    assert constant - position.min() == pytest.approx(1.5 * timeline.STRIP + timeline.GAP + timeline.LINE)
    assert 0 < np.ptp(annotators) <= timeline.STRIP
    assert "Annotators" in words(figure)
    assert "(fold 1, seed 1)" in words(figure)
    shade = next(each for each in figure.artists if getattr(each, "get_fill", bool)())
    frames = shade.get_path().vertices[:, 0].reshape(-1, 4)
    assert 0 < (frames[:, 1] - frames[:, 0]).sum() <= 0.15 * figure.artists[0].get_path().vertices[1, 0]


def test_curves_and_delta_show_the_stored_runs(plugin, own):
    plugin(SWEPT, arguments="Config")
    grid = vsbench.run("mine", own, settings={"delta": [0.2, 0.5, 0.8]}, jobs=1).sort_values("all_settings")
    Path("sweep.toml").write_text(
        'extends = "own.toml"\n[delta]\nrule = "per-fold"\nvalues = [0.2, 0.5, 0.8]\n'
    )
    vsbench.run("mine", "sweep.toml", jobs=1)
    for protocol in (own, "sweep.toml"):
        line, level, *_ = vsbench.plot("delta", ["mine", "constant"], protocol).axes[0].lines
        assert line.get_xdata().tolist() == [0.2, 0.5, 0.8]
        assert line.get_ydata() == pytest.approx(grid.f_score.to_numpy())
        assert np.ptp(level.get_ydata()) == 0

    test, error, loss = vsbench.plot("curves", "mine", own).axes
    assert test.lines[0].get_ydata()[-1] == pytest.approx(grid.f_score.iloc[1])
    assert error.get_title("left") == "warm-up: error"
    assert loss.lines[0].get_ydata().tolist() == [1, 2, 3]
    assert loss.collections[0].get_paths()[0].vertices[:, 1].max() == pytest.approx(3 + 2**0.5)
    assert "(test labels)" in words(vsbench.plot("curves", "mine", "sweep.toml"))
    assert vsbench.table("mine").block.tolist() == ["Methods", "Tuned on test labels"]

    vsbench.run("contrastive", own, folds=[0], jobs=1)
    assert "contrastive: only 1 of 2 folds." in words(vsbench.plot("ranking", protocol=own))
    assert vsbench.table(["mine", "contrastive"], own).block.tolist() == ["Methods", "Not comparable"]


def test_data_chooses_between_two_sets_of_features(own):
    shutil.copy("own.h5", "second.h5")
    with h5py.File("second.h5", "r+") as file:
        file.attrs["backbone"] = "second"
        file["video_1/features"][:] *= -1
    for data in ("own.h5", "second.h5"):
        vsbench.run("contrastive", own, data, seeds=1, jobs=1)
    assert "on second (8-d)" in words(vsbench.plot("ranking", "contrastive", data="second.h5"))
    assert len(vsbench.table("contrastive", columns="f_score").filter(like="mark").columns) == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("pie", "scores, curves, sweep, delta, ranking"),
        ("ranking", "there are several"),
        ("ranking trsum-plus contrastive", "never mixes"),
        ("ranking trsum-pluss", "'trsum-plus'"),
        ("ranking trsum-plus --columns tua", "f_score, f_shifted, tau, rho"),
        ("ranking trsum-plus --width wide", "column, page"),
        ("curves --video video_1", "takes no --video"),
        ("sweep trsum-plus", "--setting"),
        ("delta", "several values of delta"),
        ("scores trsum-plus", "--video"),
        ("scores trsum-plus --video video_99", "video_8"),
        ("scores trsum-plus --video video_1 --fold 1", "Fold 1"),
        ("scores trsum-plus --video video_1 --seed 7", "seeds are: 0, 1"),
    ],
)
def test_mistakes_are_named(refused, results, arguments, message):
    assert message in refused("plot", *arguments.split(), "--runs", results / "runs", "--out", "a.pdf")
    assert not Path("a.pdf").exists()


def test_a_figure_of_your_own_is_saved_whole_and_leaves_matplotlib_as_it_was():
    size = matplotlib.rcParams["font.size"]
    with vsbench.paper_figure("own.png", width=2, height=1) as figure:
        figure.subplots().plot([0, 1])
    assert Image.open("own.png").size == (600, 300)
    assert matplotlib.rcParams["font.size"] == size
    with pytest.raises(KeyError), vsbench.paper_figure("half.png"):
        raise KeyError
    assert not Path("half.png").exists()
    with (
        pytest.raises(vsbench.UserError, match="also an input"),
        vsbench.paper_figure("own.png", inputs=[Path("own.png")]),
    ):
        pass


def test_neighbouring_colours_differ_in_greyscale():
    greys = [np.dot(to_rgb(colour), [0.299, 0.587, 0.114]) for colour in COLOURS]
    assert min(abs(a - b) for a, b in pairwise(greys)) > 0.15
