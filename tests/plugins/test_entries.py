"""How the built-in methods register, and how they read the settings of stored runs."""

import json
from dataclasses import asdict
from pathlib import Path

import grimp
import pytest

from vsbench.core.registry import get_method, registry

FIRST_RELEASE = json.loads(
    (Path(__file__).parents[1] / "fixtures/format-1-settings/defaults.json").read_text()
)
"""Each method's default settings in version 0.1.0."""


def upgraded(name, settings):
    upgrade = get_method(name).upgrade
    return upgrade(settings) if upgrade else (name, settings)


@pytest.mark.parametrize("name", FIRST_RELEASE)
def test_a_run_of_the_first_release_gets_every_setting_and_keeps_its_own(name):
    today, settings = upgraded(name, FIRST_RELEASE[name])
    assert settings.keys() == asdict(get_method(today).config()).keys()
    assert settings.items() >= FIRST_RELEASE[name].items()
    assert upgraded(today, settings) == (today, settings)


def test_the_first_trsum_plus_is_todays_with_three_settings_changed():
    same = get_method("trsum-plus").config(specificity=0, pooling=0, distilled=0.5)
    assert upgraded("trsum-plus", FIRST_RELEASE["trsum-plus"]) == ("trsum-plus", asdict(same))


def test_no_method_imports_the_entry_or_the_settings_of_another():
    graph = grimp.build_graph("vsbench_baselines", "vsbench_trsum", cache_dir=None)
    entries = [each for (each,) in registry().entries["method"].values() if each.module in graph.modules]
    assert len({each.module for each in entries}) == 17
    own = {each.module: {each.module, each.value.config.__module__} & graph.modules for each in entries}
    own["vsbench_trsum.entries.trsum"].add("vsbench_trsum.config")
    for entry in entries:
        lazy = [each for each in (entry.value.fit, entry.value.load) if hasattr(each, "target")]
        roots = {entry.module, *(each.target.partition(":")[0] for each in lazy)}
        imported = roots.union(*map(graph.find_upstream_modules, roots))
        others = set().union(*own.values()) - own[entry.module]
        assert not imported & others, entry.value.name
    packages = [name for name in graph.modules if graph.find_children(name)]
    assert [name for name in packages if graph.find_modules_directly_imported_by(name)] == []
