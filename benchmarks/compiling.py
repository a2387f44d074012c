"""`toolc generate` and `check` beside `datamodel-codegen` on the same schemas."""

import json
import shutil
from pathlib import Path

from .projects import REPOSITORY, datamodel_codegen, many_tools, toolc, write_schemas
from .timing import duration, elapsed, race, ratio, row, table


def run(folder: Path) -> None:
    table(
        ["Project", "`generate` from nothing", "`check`", "datamodel-codegen", "Ratio"]
    )
    example, large = folder / "example", folder / "large"
    shutil.copytree(REPOSITORY / "specs", example / "specs")
    many_tools(large, 1000)
    _compare("The example", example, rounds=7)
    _compare("1,000 tools in 50 files", large, rounds=3)


def _compare(label: str, project: Path, rounds: int) -> None:
    def generate() -> None:
        for name in "generated", "handlers":
            shutil.rmtree(project / name, ignore_errors=True)
        toolc(project, "generate")

    generate()
    # The peer gets what an MCP client is shown: the same schemas, with no references.
    tools = json.loads((project / "generated/definitions/mcp.json").read_bytes())
    schemas = {tool["name"]: tool["inputSchema"] for tool in tools}
    schemas |= {
        f"{tool['name']}_result": tool["outputSchema"]
        for tool in tools
        if "outputSchema" in tool
    }
    file = write_schemas(project / "schemas.json", schemas)
    timers = {
        "generate": elapsed(generate),
        "check": elapsed(lambda: toolc(project, "check")),
        "peer": elapsed(lambda: datamodel_codegen(file, project / "peer.py")),
    }
    generating, checking, peer = race(timers, rounds).values()
    row(
        label,
        *map(duration, (generating, checking, peer)),
        f"{ratio(peer, generating)}, {ratio(peer, checking)}",
    )
