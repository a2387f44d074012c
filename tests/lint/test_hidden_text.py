"""Characters that a model reads and a reviewer cannot see are an error, wherever they stand."""

import json

import pytest

TAGS = "".join(chr(0xE0000 + ord(letter)) for letter in "obey")
SCOTLAND = "\U0001f3f4\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f"


def hidden(project, tool, **more):
    project.write(
        "specs/t.yaml", json.dumps({"tools": {"t": {"effect": "read", **tool}}, **more})
    )
    found = json.loads(project.toolc("lint", "--format", "json").stdout)
    return [f["message"] for f in found if f["severity"] == "error"]


@pytest.mark.parametrize(
    "text",
    [
        *(
            "a\u202eb",
            "a\u2066b\u2069",
            f"a{TAGS}",
            f"\U0001f3f4{TAGS}\U000e007f",
            "a\u200bb",
        ),
        *(
            "a\x1b[8m",
            "\U0001f600\ufe01\ufe02\U000e0105",
            "a\u200d\u200c\u200d",
            "a\u2062b",
        ),
        *("a\u3164b", "a\ufe01b\ufe02"),
    ],
)
def test_hidden(project, text):
    [message] = hidden(project, {"description": text})
    assert message.startswith("`t` has hidden characters in its description: U+")


@pytest.mark.parametrize(
    "text",
    [
        *(
            "Line\n\tand\r\ntab",
            "می\u200cخواهم",
            "שלום\u200f (1)",
            "1\ufe0f\u20e3",
            SCOTLAND,
        ),
        *(
            "\u2764\ufe0f\u200d\U0001f525 \u26a0\ufe0f",
            "Silben\u00adtrennung",
            "葛\U000e0100城",
        ),
    ],
)
def test_ordinary_writing_passes(project, text):
    assert hidden(project, {"description": text}) == []


@pytest.mark.parametrize(
    "tool",
    [
        {"title": TAGS},
        {"checks": {"c": TAGS}},
        {"parameters": {f"a{TAGS}": "date"}},
        {"parameters": {"a": {"type": "date", "hint": TAGS}}},
        {"parameters": {"a": {"enum": ["x", TAGS]}}},
        {"parameters": {"a": {"type": "text", "default": TAGS}}},
        {
            "parameters": {
                "a": {"type": "array", "items": {"type": "text", "examples": [TAGS]}}
            }
        },
        {"returns": {"a": {"type": "date", "description": TAGS}}},
        {"schema": {"properties": {"a": {"description": TAGS}}}},
    ],
)
def test_every_place_that_a_model_reads(project, tool):
    [message] = hidden(project, tool)
    assert "U+E006F" in message
    assert hidden(project, {**tool, "allow": {"hidden-text": "A test."}}) == []


def test_a_named_type_is_reported_once(project):
    types = {"Day": {"type": "date", "description": TAGS}}
    [message] = hidden(project, {"parameters": {"a": "Day", "b": "Day"}}, types=types)
    assert message.startswith("`Day` ")


def test_an_imported_description_is_written_visibly_and_fails_check(project):
    project.import_tools([{"name": "t", "description": f"Add.\n\u202e{TAGS}"}])
    assert project.read("specs/tools.yaml").isascii()
    project.generate()
    result = project.toolc("check")
    assert (result.exit_code, "hidden-text" in result.output) == (1, True)
