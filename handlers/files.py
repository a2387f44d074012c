from pathlib import Path

from generated import Gate, Problem, Refusal
from generated.files import (
    CreateFile,
    CreateFileResult,
    DeleteFile,
    DeleteFileResult,
    ListFiles,
    ListFilesResult,
    ReadFile,
    ReadFileResult,
    implements,
)


def _refusal(field: str, path: Path, expected: str) -> Refusal:
    step = "Call list_files to see what is there."
    return Refusal(
        Problem(path=field, received=path, expected=expected, next_step=step)
    )


@implements.list_files
def list_files(args: ListFiles, gate: Gate) -> ListFilesResult:
    if not args.folder.is_dir():
        raise _refusal("folder", args.folder, "a folder that exists")
    return ListFilesResult(files=sorted(args.folder.iterdir()))


@implements.read_file
def read_file(args: ReadFile, gate: Gate) -> ReadFileResult:
    if not args.path.is_file():
        raise _refusal("path", args.path, "a file that exists")
    return ReadFileResult(text=args.path.read_text("utf-8"))


@implements.create_file
def create_file(args: CreateFile, gate: Gate) -> CreateFileResult:
    args.path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with args.path.open("x", encoding="utf-8", newline="") as file:
            file.write(args.text)
    except FileExistsError:
        raise _refusal("path", args.path, "a name that is not taken") from None
    return CreateFileResult(path=args.path)


@implements.delete_file
def delete_file(args: DeleteFile, gate: Gate) -> DeleteFileResult:
    if not args.path.is_file():
        raise _refusal("path", args.path, "a file that exists")
    args.path.unlink()
    return DeleteFileResult(path=args.path)
