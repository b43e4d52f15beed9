"""`vsbench new`: write the package of a new plugin."""

import re
from pathlib import Path
from string import Template

from vsbench.core.registry import registry
from vsbench.io.errors import UserError
from vsbench.io.files import Location, write_atomically


def new(folder: Location) -> Path:
    """Write the plugin into this folder, whose name becomes the method's."""
    folder = Path(folder)
    name = folder.name
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*", name):
        raise UserError(
            f"'{name}' can't name a package. Use letters, digits and hyphens, starting with a letter."
        )
    module = f"vsbench_{name.lower().replace('-', '_')}"
    taken = {entry.module for kind in registry().entries.values() for each in kind.values() for entry in each}
    installed = {key for key, entries in registry().entries["method"].items() if entries[0].module}
    if name == "human" or name in installed or module in taken:
        raise UserError(f"The name '{name}' is taken by an installed method or plugin. Choose another.")
    if folder.exists() and any(folder.iterdir()):
        raise UserError(f"{folder} exists and is not empty. Choose another name, or move it.")
    places = {
        "pyproject.toml": "pyproject.toml",
        "method.py": f"{module}/__init__.py",
        "test.py": "tests/test_method.py",
    }
    for template, place in places.items():
        content = Template((Path(__file__).parent / "template" / f"{template}.txt").read_text())
        text = content.substitute(name=name, module=module, package=module.replace("_", "-"))
        write_atomically(folder / place, text)
    return folder
