"""Files as people really have them."""

import json
import re
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest

import vsbench

FIGURES = ["f_score", "f_shifted", "tau", "rho"]


def edit(key="video_2", **changes):
    """Apply a function to each named array, or delete it for None."""
    with h5py.File("own.h5", "a") as file:
        for group in file.values() if key is None else [file[key]]:
            for name, change in changes.items():
                old = group.pop(name)[()]
                if change:
                    group[name] = change(old)


def poke(index, amount):
    def change(array):
        array[index] += amount
        return array

    return change


def figures(own):
    return vsbench.run("contrastive", own, seeds=1, jobs=1)[FIGURES].to_numpy()


def test_other_types_scales_and_names_give_the_same_result(own):
    edit(
        None,
        features=lambda each: each.astype(np.float16),
        user_summary=lambda each: each * (np.arange(each.shape[1]) < each.shape[1] - 2),
    )
    clean = figures(own)
    edit(
        None,
        features=lambda each: 10 * each.astype(np.float64),
        picks=lambda each: each.astype(float)[:, None],
        change_points=lambda each: each.astype(np.int32),
        n_frames=lambda each: [float(each)],
    )
    edit("video_1", user_summary=lambda each: each[:, :-2])
    edit("video_2", user_summary=lambda each: np.pad(each, ((0, 0), (0, 2)), constant_values=1))
    with h5py.File("own.h5", "a") as file:
        file.attrs["backbone"] = np.bytes_("synthetic")
        for key in list(file):
            file.move(key, key.replace("video_", "Vidéo n° "))
    assert figures(own) == pytest.approx(clean, abs=1e-6)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"change_points": None}, "lacks `change_points`"),
        ({"picks": None}, "lacks `picks`"),
        ({"user_summary": None}, "lacks `user_summary`"),
        ({"features": None}, "`features` is missing. It has `change_points`"),
        ({"features": poke((1, 1), np.nan)}, "NaN"),
        ({"features": lambda each: each[:, :5]}, "5 wide"),
        ({"features": lambda each: each[1:]}, "`picks` for"),
        ({"change_points": poke((3, 0), 1)}, "gap"),
        ({"change_points": poke((3, 0), -1)}, "overlap"),
        ({"change_points": poke((-1, 1), 1)}, "beyond"),
        ({"picks": lambda each: each[::-1]}, "must rise"),
        ({"user_summary": lambda each: each[:, :-40]}, "covers"),
        ({"user_summary": lambda each: each * 3}, "other than 0 and 1"),
        ({"n_frames": lambda each: 10**12}, "limit"),
    ],
)
def test_faults_are_refused_by_video(refused, own, changes, message):
    edit(**changes)
    error = refused("run", "random", "--protocol", own)
    assert "video_2" in error
    assert message in error


def test_a_huge_video_is_refused_before_it_is_read(refused, own):
    with h5py.File("own.h5", "a") as file:
        del file["video_2/features"]
        file["video_2"].create_dataset("features", (10**10, 8), "f")
    assert "limit of 100,000" in refused("run", "random", "--protocol", own)


def test_check_reports_everything_at_once(cli, refused, own):
    edit("video_1", features=poke((0, 0), np.inf), change_points=poke((3, 0), 1))
    edit("video_3", user_summary=lambda each: each[:, :-40])
    edit("video_4", picks=None)
    out, _ = cli("data", "check", "own.h5", status=2)
    assert [line.split(":")[1] for line in out.splitlines() if "Problem" in line] == [
        " video_1",
        " video_1",
        " video_3",
    ]
    assert "training only, as they lack `picks`: video_4" in out
    assert "data check" in refused("run", "random", "--protocol", own)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "Git LFS pointer"),
        (b"\n<!DOCTYPE html>\n<html>", "an HTML page"),
        (b"", "not an HDF5 file"),
    ],
)
def test_things_that_are_not_hdf5(refused, own, content, message):
    Path("own.h5").write_bytes(content)
    assert message in refused("run", "random", "--protocol", own)


def test_where_no_shot_fits(cli, own):
    edit(change_points=lambda each: [[0, each[-1, 1]]])
    assert "video_2 scores F = 0: no shot fits" in cli("run", "constant", "--protocol", own)[0]
    assert vsbench.compare("constant", per_video=True).set_index("video").f_score["video_2"] == 0


def test_annotations_beside_the_file(cli, refused, own):
    clean = figures(own)
    with h5py.File("own.h5") as file:
        rows = [
            f"id{key}\tVT\t{','.join(map(str, row))}"
            for key, group in file.items()
            for row in group["user_scores"]
        ]
    edit(None, user_scores=None)
    assert "Add `user_scores` to own.h5" in " ".join(cli("compare", "constant")[0].split())
    assert np.isnan(figures(own)[0, 2:]).all()

    beside = Path("ydata-tvsum50-anno.tsv")
    beside.write_bytes(("\ufeffid\tcategory\tscores\r\n\r\n" + "\r\n".join(rows) + "\r\n\t\t\r\n").encode())
    assert (figures(own) == clean).all()
    lowered = [re.sub(r"\b(?<=[\t,])\d\b", lambda score: str(int(score[0]) - 6), row) for row in rows]
    for lines in (rows[5:] + rows[:5], lowered, [f"{row}\ta remark" for row in rows]):
        beside.write_text("\n".join(lines))
        assert (figures(own) == clean).all()
    beside = beside.rename("ydata-anno.tsv")
    assert (figures(own) == clean).all()
    for lines, message in [
        ([row + ",1" * 9 for row in rows], "fits no video"),
        (rows[5:], "annotates 5 videos"),
        ([*rows[:7], rows[7] + ",x"], "line 8"),
        ([rows[0].replace("VT\t", "VT\tnan,"), *rows[1:]], "line 1"),
    ]:
        beside.write_text("\n".join(lines))
        assert message in refused("run", "random", "--protocol", own)


def test_the_fields_of_the_fcsn_code(own):
    clean = figures(own)
    with h5py.File("own.h5", "a") as file:
        for group in file.values():
            group.move("features", "feature")
            group.move("n_frames", "length")
            group["label"] = np.zeros(len(group["picks"]))
    assert (figures(own) == clean).all()


@pytest.mark.parametrize("mode", ["r", "a"])
def test_a_file_that_a_notebook_holds_open(cli, own, mode):
    hold = f"import h5py; file = h5py.File('own.h5', {mode!r}); print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", hold], stdin=-1, stdout=-1) as notebook:
        notebook.stdout.readline()
        assert "holds 6 videos" in cli("data", "check", "own.h5")[0]
        notebook.communicate(b"\n")
    for locking in (None, True, False):
        with h5py.File("own.h5", mode, locking=locking):
            assert "holds 6 videos" in cli("data", "check", "own.h5")[0]


def test_split_files(refused, own):
    split = {"train_keys": ["../own.h5/video_1", "../own.h5/video_2"], "test_keys": ["../own.h5/video_3"]}
    Path("a.json").write_bytes(b"\xef\xbb\xbf" + json.dumps([split], indent=1).replace("\n", "\r\n").encode())
    Path("b.yml").write_text("- train_keys: [video_1, video_2]\n\n  test_keys:\n  - video_3\n")
    tables = [vsbench.run("constant", own, splits=name) for name in ("a.json", "b.yml", None)]
    assert tables[0].f_score[0] == tables[1].f_score[0] != tables[2].f_score[0]
    assert list(vsbench.compare("constant").splits) == ["a.json", "b.yml", ""]
    Path("b.yml").write_text("- {train_keys: [video_1, video_3], test_keys: [video_3]}")
    assert "video_3 in both" in refused("run", "constant", "--protocol", own, "--splits", "b.yml")
