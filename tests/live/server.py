"""Run llama-server on loopback, with one thread, and read its log."""

import contextlib
import re
import socket
import subprocess
import time
from pathlib import Path

TEMPLATE = Path(__file__).with_name("tools.jinja")
# The server answers 200 when a grammar does not parse, and only logs it.
_COMPLAINT = re.compile(
    r".*(failed to parse|error parsing|conversion (failed|was incomplete)).*",
    re.IGNORECASE,
)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextlib.contextmanager
def llama_server(program, model, log):
    """Gives the base URL, and a function that returns the log's new complaints."""
    port = free_port()
    command = [program, "--model", model, "--host", "127.0.0.1", "--port", str(port)]
    command += ["--jinja", "--chat-template-file", TEMPLATE, "--offline", "--no-webui"]
    command += ["--threads", "1", "--parallel", "1", "--ctx-size", "8192"]
    with (
        log.open("wb") as output,
        log.open(errors="replace") as reader,
        subprocess.Popen(command, stdout=output, stderr=output) as process,
    ):

        def complaints():
            time.sleep(0.02)  # The server logs from a thread of its own.
            return [found[0] for found in _COMPLAINT.finditer(reader.read())]

        try:
            while "server is listening" not in (
                text := log.read_text(errors="replace")
            ):
                if process.poll() is not None:
                    raise SystemExit(f"llama-server did not start:\n{text[-2000:]}")
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1", complaints
        finally:
            process.terminate()
