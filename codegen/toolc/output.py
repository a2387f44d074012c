"""Compare the generated package with the disk, or write it there."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

from .config import Config
from .emit.modules import MARK
from .findings import Finding, Findings, Position

MANIFEST = ".toolc-files"
"""Lists the files that toolc wrote, so that one whose header was edited away is still known."""
_REGENERATE = "Run `toolc generate`, and commit the result."


class Output:
    def __init__(self, config: Config, files: dict[str, str]) -> None:
        self._config = config
        self._folder = config.generated
        self._files = {name: text.encode() for name, text in files.items()}
        self._files[MANIFEST] = "".join(
            f"{name}\n" for name in [f"# {MARK}. Do not edit.", *files]
        ).encode()
        self._on_disk: dict[str, bytes] = {}
        for place, folders, names in os.walk(self._folder):
            folders[:] = [name for name in folders if name != "__pycache__"]
            prefix = Path(place).relative_to(self._folder).as_posix() + "/"
            for name in names:
                if name.endswith((".py", ".json", MANIFEST)) and os.path.isfile(
                    file := os.path.join(place, name)
                ):
                    # git may have changed the line ends.
                    self._on_disk[(prefix + name).removeprefix("./")] = (
                        Path(file).read_bytes().replace(b"\r\n", b"\n")
                    )

    def _at(self, name: str) -> Position:
        return Position(self._config.shown(self._folder / name))

    def _marked(self, name: str) -> bool:
        head = self._on_disk[name][:200].removeprefix(b"\xef\xbb\xbf")
        return (
            head.startswith(f"# {MARK}".encode())
            or f'"$comment": "{MARK}'.encode() in head
        )

    def _changed(self) -> list[str]:
        return [
            name
            for name, data in self._files.items()
            if self._on_disk.get(name) != data
        ]

    def _orphans(self) -> list[str]:
        return sorted(
            name
            for name in self._on_disk.keys() - self._files.keys()
            if self._marked(name)
        )

    def differences(self) -> list[Finding]:
        findings = [
            Finding(
                self._at(name),
                "stale-output",
                "this is not what the specs compile to",
                _REGENERATE,
            )
            if name in self._on_disk
            else Finding(
                self._at(name),
                "missing-output",
                "this file has not been generated",
                _REGENERATE,
            )
            for name in self._changed()
        ]
        return findings + [
            Finding(
                self._at(name),
                "orphaned-output",
                "no spec generates this file",
                _REGENERATE,
            )
            for name in self._orphans()
        ]

    def require_ownership(self) -> None:
        """Refuse to write over a file that toolc did not make."""
        listed = set(
            self._on_disk.get(MANIFEST, b"").decode(errors="replace").splitlines()
        )
        ours = any(map(self._marked, self._on_disk))
        fix = "Move it elsewhere, or name another `generated` folder in [tool.toolc]."
        foreign = [
            Finding(
                self._at(name),
                "foreign-file",
                "toolc would write here, and did not make this file",
                fix,
            )
            for name in self._changed()
            if self._on_disk.get(name, b"").strip()
            and not (self._marked(name) or name in listed)
            # Without a manifest to go by, only a spec's module can be someone else's.
            and not (
                ours
                and (
                    name.startswith(("_", "."))
                    or name.endswith(".json")
                    or "__init__.py" not in listed
                )
            )
        ]
        if foreign:
            raise Findings(foreign)

    def write(self) -> tuple[int, int]:
        """How many files were written and removed. Removal comes last."""
        changed, orphans = self._changed(), self._orphans()
        for folder in {(self._folder / name).parent for name in changed}:
            folder.mkdir(parents=True, exist_ok=True)
        for name in changed:
            if name in self._on_disk:
                replace(self._folder / name, self._files[name])
            else:
                (self._folder / name).write_bytes(self._files[name])
        for name in orphans:
            (self._folder / name).unlink()
        for name in (*changed, *orphans):
            # Python trusts bytecode whose source has the same size and the same second.
            file = self._folder / name
            if name in self._on_disk and name.endswith(".py"):
                for cached in file.parent.glob(f"__pycache__/{file.stem}.*.pyc"):
                    cached.unlink(missing_ok=True)
        for name in reversed(orphans):
            for folder in (self._folder / name).parents:
                for empty in folder / "__pycache__", folder:
                    if (
                        empty.is_relative_to(self._folder)
                        and empty.is_dir()
                        and not any(empty.iterdir())
                    ):
                        empty.rmdir()
        return len(changed), len(orphans)


def replace(file: Path, data: bytes, follow_link: bool = False) -> None:
    """Write a whole file or nothing."""
    file = file.resolve() if follow_link else file
    file.parent.mkdir(parents=True, exist_ok=True)
    temporary = file.with_name(f".{file.name}.{os.getpid()}.tmp")
    try:
        temporary.write_bytes(data)
        if file.exists():
            shutil.copymode(file, temporary)
        temporary.replace(file)
    finally:
        temporary.unlink(missing_ok=True)
