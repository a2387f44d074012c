"""The tool scenarios of the MCP conformance suite, against `toolc serve --http`."""

import re
import subprocess

from mcp_support import listening
from parts import node_environment

SPEC = """
tools:
  test_simple_text: &plain {description: A test., effect: read}
  test_image_content: *plain
  test_audio_content: *plain
  test_embedded_resource: *plain
  test_multiple_content_types: *plain
  test_error_handling: *plain
  test_tool_with_progress: *plain
  test_tool_with_logging: *plain
  test_sampling: {<<: *plain, parameters: {prompt: text}}
  test_elicitation: {<<: *plain, parameters: {message: text}}
"""
HANDLERS = """
from mcp import types

from generated import Audio, File, Image, ToolError
from generated.tools import implements

IMAGE = Image(b"\\x89PNG", "image/png")
FILE = File(b"tea", "text/plain", uri="test://tea")

text = implements.test_simple_text(lambda args, gate: "tea")
image = implements.test_image_content(lambda args, gate: IMAGE)
audio = implements.test_audio_content(lambda args, gate: Audio(b"RIFF", "audio/wav"))
file = implements.test_embedded_resource(lambda args, gate: FILE)
mixed = implements.test_multiple_content_types(lambda args, gate: ["tea", IMAGE, FILE])

@implements.test_error_handling
def error(args, gate):
    raise ToolError("There is no tea.")

@implements.test_tool_with_progress
def progress(args, gate):
    for done in 0, 50, 100:
        gate.progress(done, 100)
    return "done"

@implements.test_tool_with_logging
async def logging(args, gate):
    request = gate.current.request
    for word in "one", "two", "three":
        await request.session.send_log_message("info", word, None, request.request_id)
    return "done"

@implements.test_sampling
async def sampling(args, gate):
    request = gate.current.request
    message = types.SamplingMessage(role="user", content=types.TextContent(text=args.prompt))
    answer = await request.session.create_message(
        [message], max_tokens=10, related_request_id=request.request_id
    )
    return answer.content.text

@implements.test_elicitation
async def elicitation(args, gate):
    request = gate.current.request
    form = {"type": "object", "properties": {"username": {"type": "string"}}}
    answer = await request.session.elicit_form(args.message, form, request.request_id)
    return answer.content
"""
ALSO = {"server-initialize", "ping", "logging-set-level", "dns-rebinding-protection"}


def test_every_tool_scenario_passes(project):
    environment = node_environment()
    project.write("specs/tools.yaml", SPEC)
    project.write("handlers/tools.py", HANDLERS)
    project.generate()
    serve = ("-W", "ignore", "-m", "toolc", "serve", "--http", "--port", "0")
    with listening(project, *serve) as url:
        done = subprocess.run(
            ["conformance", "server", "--url", url],
            cwd=project.root,
            env=environment,
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )
    counts = re.findall(r"([\w-]+): (\d+) passed, (\d+) failed", done.stdout)
    wanted = {n: c for n, *c in counts if n.startswith("tools-") or n in ALSO}
    assert len(wanted) == 11 + len(ALSO), done.stdout + done.stderr
    assert all(passed != "0" and failed == "0" for passed, failed in wanted.values()), (
        wanted
    )
