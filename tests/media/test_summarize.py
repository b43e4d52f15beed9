"""From generated clips to summaries, with the real weights of resnet18.a1_in1k."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

from clips import SCENE_SECONDS, TITLE, number_in, picture, pitch, read_clip, write_clip, write_pictures
from vsbench import Context
from vsbench.media.decode import Clip
from vsbench.media.embed import Backbone

BENCHMARK = "--selection=benchmark"
CLIPS = {
    "plain.mp4": {},
    "uneven.mp4": {"uneven": True},
    "phone.mov": {"rotation": 90},
    "upside down.mp4": {"rotation": 180},
    "odd.mp4": {"size": (161, 97)},
    "silent.mp4": {"sound": None},
    "late.mkv": {"start": 7},
    "late.mp4": {"start": 7},
    "web.webm": {"codec": "libvpx-vp9", "sound": "libopus"},
    "old.avi": {"codec": "mpeg4", "sound": "pcm_s16le"},
    "dvd.vob": {"codec": "mpeg2video", "sound": "ac3"},
    "camcorder.m2ts": {"sound": "ac3"},
    "vidéo d'été: 50%.mp4": {},
}


@pytest.mark.parametrize(("name", "options"), CLIPS.items(), ids=list(CLIPS))
def test_the_summary_shows_the_chosen_shots_with_their_sound(cli, name, options):
    times = write_clip(Path(name).absolute(), **options)
    cli("summarize", name, "--out", "out.mp4", "--out", "out.json", "--budget", 0.35, "--shots", 6, BENCHMARK)
    record = json.loads(Path("out.json").read_text())
    assert [shot["start"] for shot in record["shots"]] == pytest.approx(range(0, 12, SCENE_SECONDS), abs=0.01)
    expected = [
        n for s in record["shots"] if s["chosen"] for n in range(s["first_frame"], s["last_frame"] + 1)
    ]

    codec, frames, sound, duration = read_clip("out.mp4")
    assert codec == "h264"
    assert frames[0][1].shape == (96, 160, 3)
    assert [number_in(image) for _, image in frames] == expected
    assert duration == pytest.approx(4, abs=0.03)
    assert (sound is None) == (name == "silent.mp4")
    for shown, image in frames if sound is not None else ():
        scene, into = divmod(times[number_in(image)], SCENE_SECONDS)
        assert shown % SCENE_SECONDS == pytest.approx(into, abs=0.002)
        if 0.03 < into < 1.95:
            heard = np.abs(np.fft.rfft(sound[round(shown * 48000) :][:960])).argmax() * 50
            assert heard == pytest.approx(pitch(scene), abs=50)


@pytest.mark.parametrize("name", ["tagged.avi", "tagged.mp4"])
def test_a_title_in_an_old_encoding_is_no_obstacle(name):
    write_clip(path := Path(name), 1, codec="mpeg4", sound=None)
    content = path.read_bytes()
    assert TITLE.encode() in content
    path.write_bytes(content.replace(TITLE.encode(), "é".encode("latin-1") * len(TITLE)))
    assert [number_in(image) for image in Clip.open(path).pictures([0, 24])] == [0, 24]


@pytest.mark.parametrize(("seconds", "option"), [(1, "--selection=watchable"), (6, BENCHMARK)])
def test_where_no_shot_fits_the_best_is_trimmed(cli, seconds, option):
    write_clip("short.mp4", seconds)
    cli(
        "summarize",
        "short.mp4",
        "--out",
        "a.mp4",
        "--out",
        "a.json",
        "--out",
        "a.png",
        "--shots=rate",
        option,
    )
    assert json.loads(Path("a.json").read_text())["trimmed"]
    assert 0.1 * seconds < read_clip("a.mp4")[3] <= 0.15 * seconds + 0.001
    assert Image.open("a.png").width > 1000


def test_by_default_a_summary_has_no_fade_flash_or_repeat(cli, refused):
    """Scenes of 3 s. The first fades in, the third is black, and the fifth is the second again."""
    scenes = [picture(0, scene, 160, 96) * (scene != 2) for scene in (0, 1, 2, 3, 1, 5)]
    write_pictures("talk.mp4", [scenes[n // 75] * min(1, n / 20) for n in range(450)])
    _, err = cli("summarize", "talk.mp4", "--out", "a.json", "--out", "a.mp4", "--budget", 0.9)
    record, kept = json.loads(Path("a.json").read_text()), np.zeros(450, bool)
    for piece in record["summary"]:
        assert piece["end"] - piece["start"] >= 2
        kept[piece["first_frame"] : piece["last_frame"] + 1] = True
    seconds = kept.reshape(6, 75).sum(1) / 25
    assert not kept[:19].any()
    assert seconds[[0, 2, 3, 5]] == pytest.approx([2.2, 0, 3, 3], abs=0.15)
    assert sorted(seconds[[1, 4]]) == pytest.approx([0, 3], abs=0.15)
    assert len(read_clip("a.mp4")[1]) == kept.sum()
    assert "shorter than its budget" in err
    assert "'benchmark'" in refused("summarize", "talk.mp4", "--out", "a.json", "--selection", "bench")


def test_bad_files_leave_no_output(refused):
    write_clip("sound.mp4", codec=None)
    Path("notes.mp4").write_text("not a video")
    Path("notes.txt").write_text("not a video\n" * 500)
    for suffix in ("mp4", "mkv"):
        write_clip(whole := Path(f"whole.{suffix}"), sound=None)
        Path(f"half.{suffix}").write_bytes(whole.read_bytes()[: whole.stat().st_size // 2])
    for name, cause in {
        "sound.mp4": "only sound",
        "notes.mp4": "can't be read as a video",
        "notes.txt": "a video",
        "half.mp4": "truncated",
        "half.mkv": "truncated",
        "absent.mp4": "No such file",
    }.items():
        assert cause in refused("summarize", name, "--out", "out/summary.mp4")
    assert not list(Path("out").glob("*"))


def test_the_input_is_never_overwritten(refused):
    write_clip("talk.mp4", 1)
    Path("link.mp4").symlink_to("talk.mp4")
    for out in ("talk.mp4", "link.mp4"):
        assert "also an input" in refused("summarize", "talk.mp4", "--out", out)


def test_trsum_fits_on_the_video_itself(cli):
    write_clip("talk.mp4", 6)
    small = [f"--set={each}" for each in ("width=16", "generator_epochs=2", "epochs=2")]
    _, err = cli("summarize", "talk.mp4", "--method", "trsum", *small, "--out", "a.json")
    assert "generator 2/2" in err
    assert any(shot["chosen"] for shot in json.loads(Path("a.json").read_text())["shots"])


@pytest.mark.parametrize(
    ("name", "cuts"), [("big_buck_bunny_480p_30s", [285, 378, 553]), ("bikes", [30, 76, 137, 187, 242])]
)
def test_real_cuts_are_found(cli, real, name, cuts):
    cli("summarize", real / f"videos/{name}.mp4", "--out", "a.json")
    record = json.loads(Path("a.json").read_text())
    assert set(cuts) <= {shot["first_frame"] for shot in record["shots"]}
    lengths = [piece["end"] - piece["start"] for piece in record["summary"]]
    assert 0.9 <= sum(lengths) / (0.15 * record["duration"]) <= 1 + 1e-6
    assert len(lengths) == 1 or min(lengths) > 2 - 1e-6


def test_fast_features_are_timms_own():
    import timm

    pictures = [picture(5, scene, 224, 224) for scene in range(3)]
    model = timm.create_model("resnet18.a1_in1k", pretrained=True, num_classes=0).eval()
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model) | {"crop_pct": 1})
    expected = model(torch.stack([transform(Image.fromarray(each)) for each in pictures]))
    ours = torch.tensor(Backbone("resnet18.a1_in1k", Context(device="cpu")).embed(pictures))
    assert torch.cosine_similarity(ours, expected).min() > 0.99


def test_a_clip_is_embedded_in_order_and_torch_keeps_its_threads():
    write_clip("talk.mp4", 2, sound=None)
    clip, picks, threads = Clip.open(Path("talk.mp4")), np.arange(43), torch.get_num_threads()
    backbone = Backbone("resnet18.a1_in1k", Context(0, "cpu", "float32"))
    expected = backbone.embed(list(clip.pictures(picks, backbone.size)))
    assert backbone.embed_clip(clip, picks) == pytest.approx(expected, abs=1e-5)
    with ThreadPoolExecutor(1) as later:
        assert later.submit(torch.get_num_threads).result() == threads


def test_googlenet_is_wired_to_its_pooling_layer(monkeypatch):
    from torchvision.models import googlenet

    torch.manual_seed(0)
    untrained = googlenet(init_weights=False, transform_input=True).eval()
    monkeypatch.setattr(torch.hub, "load_state_dict_from_url", lambda *_, **__: untrained.state_dict())
    backbone, image = Backbone("googlenet", Context(0, "cpu", "float32")), picture(0, 0, 224, 224)
    pooled = []
    untrained.avgpool.register_forward_hook(lambda *call: pooled.append(call[2].flatten(1)))
    untrained(((torch.tensor(image) - backbone.network.mean) / backbone.network.std).permute(2, 0, 1)[None])
    assert pooled[0].shape == (1, 1024)
    torch.testing.assert_close(
        torch.tensor(backbone.embed([image])), torch.nn.functional.normalize(pooled[0])
    )
