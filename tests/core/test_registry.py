"""The registry, the scaffold and the conformance suite."""

import json
import re
from pathlib import Path

import pytest

import vsbench
from vsbench.core.registry import registry
from vsbench.workflows.check_method import check

BUILT_IN = [name for name, entries in registry().entries["method"].items() if entries[0].package == "vsbench"]
GOOD = "def fit(train, config, context):\n    yield Checkpoint(lambda video: np.ones(video.steps))"


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_built_in_method_conforms(name):
    method = vsbench.methods()[name]
    assert method.deterministic or name not in {"constant", "contrastive", "lead", "trsum-plus"}
    count, small = 5 + method.deterministic + bool(method.optional_streams), {}
    if name == "query-match":
        from tiny_models import save_image_model, save_sentence_model

        save_sentence_model("text"), save_image_model("pictures", "siglip")
        count, small = count + 1, {"sentence_model": "text", "image_text_model": "pictures"}
    assert list(check(name, small).values()) == [None] * count


@pytest.mark.parametrize(
    ("body", "arguments", "caught"),
    [
        ("import torch\n" + GOOD, "", "registering imports no torch"),
        (GOOD.replace("video.steps", "max(2, video.steps)"), "", "a video of 1 step"),
        (GOOD.replace("video.steps", "min(2048, video.steps)"), "", "3000 steps"),
        (GOOD.replace("np.ones(video.steps)", "1 / video.features.sum(1)"), "", "all-zero rows"),
        (GOOD.replace("np.ones", "np.random.default_rng().random"), "", "a seed repeats"),
        (
            GOOD.replace("np.ones", "np.random.random").replace("    yield", "    for _ in range(2): yield"),
            "",
            "disturb",
        ),
        (
            GOOD.replace("    yield", "    for _ in range(2): yield")[:-1] + ', {"loss": 1})',
            'select=Rule("least", "los")',
            "by 'los', and never reports it. Its checkpoints report loss",
        ),
        (
            GOOD[:-1] + ", weights=dict)",
            "load=lambda *_: Checkpoint(lambda video: np.zeros(video.steps))",
            "saved weights",
        ),
    ],
)
@pytest.mark.filterwarnings("ignore:divide by zero")
def test_each_check_catches_a_faulty_plugin(cli, plugin, body, arguments, caught):
    plugin(body, arguments=arguments)
    (failure,) = [line for line in cli("check", "mine", status=1)[0].splitlines() if line.startswith("FAIL")]
    assert caught in failure


def test_a_plugin_that_fails_to_import_takes_one_line(cli, plugin):
    plugin("raise ImportError('no such\\nthing')", package="broken")
    out, err = cli("methods")
    assert err == "The plugin broken (plugin_broken) failed to load: ImportError: no such thing\n"
    assert "trsum" in out


@pytest.mark.parametrize("rule", ['"max", "loss"', '"least"', '"least", "loss", -1'])
def test_a_rule_that_means_nothing_is_refused(cli, plugin, rule):
    plugin(GOOD, arguments=f"select=Rule({rule})")
    assert "Rule" in cli("check", "mine", status=2)[1]


@pytest.mark.parametrize(
    "signature", ["methods()", "Methods()", "data()", "title()", "twice()", "odd(value: 'Missing')"]
)
def test_a_command_that_cant_join_takes_one_line_and_the_rest_works(cli, plugin, signature):
    def commands(*signatures):
        functions = "".join(f"\ndef {each}:\n    print('intruder')" for each in signatures)
        names = ", ".join(each.partition("(")[0] for each in signatures)
        return f"{GOOD}{functions}\n@hookimpl\ndef vsbench_commands():\n    return [{names}]"

    plugin(commands(signature, "fine()"))
    if rival := signature == "twice()":
        plugin(commands(signature), "theirs", "theirs")
    out, err = cli("methods")
    assert "mine" in out
    assert len(err.splitlines()) == 1 + rival
    assert "of mine was left out" in err
    assert cli("fine")[0] == "intruder\n"
    assert "--model" in cli("title", "--help")[0]


def test_two_methods_with_one_name(cli, refused, plugin, own):
    for package in ("first", "second"):
        plugin(GOOD, package=package)
    for command in (["methods"], ["run", "mine", "--protocol", own]):
        message = refused(*command)
        assert "first" in message
        assert "second" in message
    cli("run", "constant", "--protocol", own)


def test_the_scaffold_is_the_tutorials_code(cli, refused, pytestconfig):
    cli("new", "my-method")
    written = Path("my-method/vsbench_my_method/__init__.py").read_text()
    tutorial = (pytestconfig.rootpath / "docs/plugins.md").read_text()
    assert re.search(r"```python\n(.*?)```", tutorial, re.DOTALL)[1] == written
    assert len(written.splitlines()) < 20
    assert "not empty" in refused("new", "my-method")
    assert "taken" in refused("new", "trsum")
    assert "letters" in refused("new", "my method")


def test_an_outside_package_adds_a_task(cli, plugin, pytestconfig):
    """The manual's example, installed as anyone's plugin would be."""
    example = (pytestconfig.rootpath / "docs/examples/length_task.py").read_text()
    plugin(example.partition("@vsbench.hookimpl\ndef vsbench_methods")[0], "words", arguments='task="length"')
    lines = [{"text": "a b", "seconds": 1}, {"text": "a b c d", "seconds": 2}, {"text": "a b", "seconds": 4}]
    Path("clips.json").write_text(json.dumps(lines))
    Path("length.toml").write_text('task = "length"\ndata = "clips.json"\nfolds = 1\nseeds = 1\n')
    cli("run", "words", "--protocol", "length.toml")
    cli("compare", "--out", "board.json", "--out", "board.html")
    assert json.loads(Path("board.json").read_text())[0]["closeness"] == 25
    cli("check", "words")
