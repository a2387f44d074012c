"""Lint on what a request's tools come to: their number and their tokens."""

import json
import re

import pytest


def tools(count):
    tool = {"description": "Look.", "effect": "read"}
    return {f"look_{number}": dict(tool) for number in range(count)}


def findings(project, spec):
    project.write("specs/tools.yaml", {"tools": spec})
    return json.loads(project.toolc("lint", "--format", "json").stdout)


def test_the_limit_itself_is_no_finding(project):
    assert findings(project, tools(128)) == []


@pytest.mark.parametrize(("count", "gemini"), [(129, False), (513, True)])
def test_too_many_tools_is_one_warning(project, count, gemini):
    (finding,) = findings(project, tools(count))
    assert (finding["rule"], finding["severity"]) == ("too-many-tools", "warning")
    assert "128 for openai-chat" in finding["message"]
    assert ("512 for gemini" in finding["message"]) == gemini


def test_any_tool_may_allow_too_many_tools(project):
    spec = tools(132)
    spec["look_3"]["allow"] = {"too-many-tools": "The gate searches."}
    assert findings(project, spec) == []


@pytest.mark.parametrize("provider", [[], ["gemini"]])
def test_tokens_are_listed_with_the_dearest_first(project, provider):
    spec = tools(2)
    spec["look_1"]["description"] = "word " * 100
    project.write("specs/tools.yaml", {"tools": spec})
    output = project.toolc("lint", "--tokens", *provider).stdout
    rows = {name: int(n) for n, name in re.findall(r"(\d+)  (\w+)", output)}
    assert list(rows) == ["look_1", "look_0", "in"]
    assert 95 < rows["look_1"] - rows["look_0"] < 105
    assert rows["in"] == rows["look_1"] + rows["look_0"]
    result = project.toolc("lint", "--format", "json", "--tokens", *provider)
    assert (json.loads(result.stdout), "look_1" in result.stderr) == ([], True)
