"""An MCP client that writes raw lines, so that it adds almost no time of its own."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from .projects import ENVIRONMENT

CURRENT, EARLIER = "2026-07-28", "2025-11-25"


class Client:
    def __init__(self, folder: Path, command: list[str], revision: str) -> None:
        self.process = subprocess.Popen(
            [sys.executable, *command],
            cwd=folder,
            env=ENVIRONMENT,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._count = 0
        self._meta: dict[str, Any] = {}
        if revision == CURRENT:
            self._meta["_meta"] = {
                "io.modelcontextprotocol/protocolVersion": revision,
                "io.modelcontextprotocol/clientCapabilities": {},
            }
            return
        info = {"name": "benchmark", "version": "1"}
        self.ask(
            "initialize", protocolVersion=revision, capabilities={}, clientInfo=info
        )
        self._send(method="notifications/initialized")

    def _send(self, **message: Any) -> None:
        assert self.process.stdin
        self.process.stdin.write(
            json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n"
        )
        self.process.stdin.flush()

    def ask(self, method: str, **params: Any) -> Any:
        assert self.process.stdout
        self._count += 1
        self._send(id=self._count, method=method, params=params | self._meta)
        reply = json.loads(self.process.stdout.readline())
        assert "result" in reply and not reply["result"].get("isError"), reply
        return reply["result"]

    def tools(self) -> list[dict[str, Any]]:
        pages = [self.ask("tools/list")]
        while cursor := pages[-1].get("nextCursor"):
            pages.append(self.ask("tools/list", cursor=cursor))
        return [tool for page in pages for tool in page["tools"]]

    def close(self) -> None:
        self.process.communicate()
