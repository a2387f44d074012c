"""The runtime's folders import in one direction, and adapters use the gate's public part."""

import ast
import collections

import pytest

from support import REPOSITORY

SOURCE = REPOSITORY / "codegen/toolc"
RUNTIME = SOURCE / "runtime"
LAYERS = [
    *("__init__", "content", "outcomes", "schema", "decoding", "search", "feedback"),
    *("validation", "providers", "gate", "upstreams", "adapters"),
]


def nodes(file, kind):
    return [
        node
        for node in ast.walk(ast.parse(file.read_text("utf-8")))
        if isinstance(node, kind)
    ]


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_only_from_those_before_it(layer):
    allowed = LAYERS[: LAYERS.index(layer) + 1]
    for file in [*RUNTIME.glob(f"{layer}.py"), *RUNTIME.glob(f"{layer}/**/*.py")]:
        folders = file.relative_to(RUNTIME).parts[:-1]
        for node in nodes(file, ast.ImportFrom):
            assert node.level <= len(folders) + 1 and node.module != "toolc", file
            for alias in node.names if node.level else ():
                start = folders[: len(folders) + 1 - node.level]
                target = [*start, *(node.module or alias.name).split(".")]
                assert target[0] in allowed, f"{file.name} imports {target}"


def test_what_the_stages_share_imports_no_stage():
    builders = {"core.py", "setup.py"}
    for file in RUNTIME.glob("gate/*.py"):
        modules = [node.module or "" for node in nodes(file, ast.ImportFrom)]
        imports_a_stage = any(module.startswith("stages") for module in modules)
        assert imports_a_stage == (file.name in builders), file.name


def test_every_part_of_the_runtime_has_a_layer():
    assert {path.stem for path in RUNTIME.iterdir()} - {"__pycache__"} == set(LAYERS)


def test_adapters_use_no_private_part_of_a_gate():
    for file in RUNTIME.glob("adapters/*.py"):
        for node in nodes(file, ast.Attribute):
            if node.attr.startswith("_") and not node.attr.startswith("__"):
                assert not ast.unparse(node.value).endswith(("gate", "call")), file.name


def test_no_two_classes_have_one_name():
    names = collections.Counter(
        node.name for file in SOURCE.rglob("*.py") for node in nodes(file, ast.ClassDef)
    )
    assert [name for name, count in names.items() if count > 1] == []
