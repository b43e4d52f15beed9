"""The shape of the package: no import circles, and the names that users and plugins rely on."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path
from pkgutil import resolve_name

import grimp
import pytest

import vsbench
from vsbench.cli import build, data
from vsbench.workflows import compare, evaluate, run, score

ROOT = Path(__file__).parents[1]
RELEASED = {
    "vsbench": "Checkpoint Context Dataset Fold JobsFailed Judge Method Rule Task UserError Video Weights "
    "Array check compare evaluate hookimpl lazy run score setting",
    "vsbench.compute": "MasterOptimizer dtype_of load_weights precision prepare require_cuda tensor "
    "weights_of",
    "vsbench.signals": "contrast contrastive_terms distance_from_ends shot_length unit_range",
    "vsbench.Context": "cached device log precision",
    "vsbench.Judge": "curve human notes show",
    "vsbench.Task": "accept cost_item files judge load outline published samples training_set",
    "vsbench.Video": "shot_lengths shot_of_step steps",
}
"""What the manual and the plugin template of version 0.1.0 show. Removing a name takes an upgrade step."""


def documented():
    """Each (module, name) in the manual's tables of public names."""
    section = (ROOT / "docs/plugins.md").read_text().partition("## What a plugin may import")[2]
    names = set()
    for part in section.split("\n### ")[1:]:
        module = re.match(r"`(.+?)`", part)[1]
        for cell in re.findall(r"^\| (`.+?) \|", part, re.MULTILINE):
            for name in re.findall(r"`([\w.]+)", cell):
                inner, _, name = name.rpartition(".")
                names.add((f"{module}.{inner}".rstrip("."), name))
    return names


def imported(path):
    for node in ast.walk(ast.parse(path.read_text())):
        match node:
            case ast.ImportFrom(module, names):
                yield from ((module, each.name) for each in names)
            case ast.Import(names):
                yield from ((each.name, "the whole module") for each in names)


def test_no_import_circle_even_inside_functions_or_for_types():
    plugins = (each.name for each in (ROOT / "plugins").glob("*/vsbench_*"))
    graph = grimp.build_graph("vsbench", *plugins, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert "vsbench.workflows.run" in imports["vsbench"]  # which it imports only for types
    TopologicalSorter(imports).prepare()


@pytest.mark.parametrize("owner", RELEASED)
def test_every_released_name_works(owner):
    assert [name for name in RELEASED[owner].split() if not hasattr(resolve_name(owner), name)] == []


def test_the_python_functions_are_the_commands_workflows():
    for module in (compare, evaluate, run, score):
        name = module.__name__.rpartition(".")[2]
        assert getattr(vsbench, name) is getattr(module, name)


def test_every_built_in_command_has_its_function():
    app = build()
    commands = [each.callback for each in app.registered_commands + data.app.registered_commands]
    names = {each.__name__ for each in commands if each.__module__.startswith("vsbench.")}
    assert {"status", "extract"} <= names
    assert [
        name for name in names if not getattr(vsbench, name).__module__.startswith("vsbench.workflows")
    ] == []


def test_the_documented_names_exist_and_cover_what_is_exported():
    names = documented()
    assert [(module, name) for module, name in names if not hasattr(resolve_name(module), name)] == []
    exported = {
        (each, name) for each in ("vsbench", "vsbench.compute") for name in resolve_name(each).__all__
    }
    signals = ast.parse((ROOT / "vsbench/signals.py").read_text()).body
    exported |= {("vsbench.signals", each.name) for each in signals if isinstance(each, ast.FunctionDef)}
    assert exported - names == set()


@pytest.mark.parametrize("plugin", ["baselines", "qvhighlights", "tcr", "trsum"])
def test_built_in_plugins_import_only_documented_names(plugin):
    used = {pair for path in (ROOT / "plugins" / plugin).rglob("*.py") for pair in imported(path)}
    from_the_core = {(module, name) for module, name in used if re.match(r"vsbench\b", module or "")}
    assert ("vsbench", "hookimpl") in from_the_core
    assert from_the_core - documented() == set()
