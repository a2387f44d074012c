"""The recovery evaluation is fair, and runs against an OpenAI-compatible endpoint."""

import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from msgspec import structs

from benchmarks.recovery import baseline, cases, report
from benchmarks.recovery.conversation import ToolCall
from benchmarks.recovery.judge import Judge
from support import REPOSITORY

TUNING, HELD_OUT = map(cases.load, cases.HALVES)
BY_REQUEST = {case.request: case for case in TUNING + HELD_OUT}


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    return Judge(tmp_path_factory.mktemp("recovery"))


def test_the_halves_share_no_call_and_have_the_same_kinds():
    assert len(BY_REQUEST) == len(TUNING) + len(HELD_OUT) >= 100
    assert [case.kind for case in TUNING] == [case.kind for case in HELD_OUT]


def test_the_gate_and_pydantic_agree_on_all_but_repeated_keys(judge):
    for case in BY_REQUEST.values():
        offered, right = judge.offered(case), json.dumps(case.right)
        repeats = "more than once" in judge.refusal(case)
        assert (baseline.refusal(case, offered) is None) == repeats, case
        mended = structs.replace(case, tool=case.meant_tool, sent=right)
        assert baseline.refusal(mended, offered) is None, case
        assert judge.verdict(case, ToolCall(case.meant_tool, right)) == "repaired"
        assert judge.verdict(case, ToolCall(case.tool, case.sent)) == "refused"


@pytest.mark.parametrize(
    ("change", "verdict"),
    [
        ({"cabin": "economy"}, "repaired"),
        ({"cabin": "business"}, "untrue"),
        ({"passengers": 2}, "untrue"),
        ({"passengers": 20}, "refused"),
    ],
)
def test_a_valid_retry_must_also_be_true_to_the_request(judge, change, verdict):
    case = BY_REQUEST["Find flights from OSL to CDG on 2027-04-12 for 3 people."]
    retry = ToolCall(case.tool, json.dumps(case.right | change))
    assert judge.verdict(case, retry) == verdict


def test_intervals():
    assert report.wilson(5, 10) == pytest.approx((0.2366, 0.7634), abs=1e-4)
    pairs = [(True, False)] * 30 + [(False, False)] * 30 + [(True, True)] * 20
    low, high = report.bootstrap(pairs)
    assert report.failure_ratio(pairs) == 0.5
    assert 0.33 < low < 0.42 and 0.58 < high < 0.67


class Mock(BaseHTTPRequestHandler):
    """A model that mends its call after toolc's text, and repeats it after Pydantic's."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers["Authorization"], body))
        user, assistant, tool = body["messages"]
        case, call = BY_REQUEST[user["content"]], assistant["tool_calls"][0]
        if tool["content"].startswith("Error"):
            call["function"] = {
                "name": case.meant_tool,
                "arguments": json.dumps(case.right),
            }
        self.send_response(self.server.status)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": assistant}]}).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Mock) as server:
        server.requests, server.status = [], 200
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def run(server, folder):
    return subprocess.run(
        [sys.executable, "-m", "benchmarks.recovery", "--model", "mock"]
        + ["--endpoint", f"http://127.0.0.1:{server.server_port}/v1"]
        + ["--cache", str(folder / "answers.jsonl")],
        cwd=REPOSITORY,
        capture_output=True,
        text=True,
        check=False,
    )


def test_an_endpoint_is_scored_and_asked_only_once(server, tmp_path, monkeypatch):
    monkeypatch.setenv("RECOVERY_API_KEY", "test-key")
    first = run(server, tmp_path)
    assert "| toolc | 79 of 79 (100%)" in first.stdout, first.stderr
    assert "| pydantic | 0 of 79 (0%)" in first.stdout
    path, key, body = server.requests[0]
    assert (path, key) == ("/v1/chat/completions", "Bearer test-key")
    assert body["model"] == "mock"
    assert body["tools"][0]["function"]["parameters"]["type"] == "object"

    server.requests.clear()
    assert run(server, tmp_path).stdout == first.stdout
    assert not server.requests


def test_a_failing_endpoint_is_an_error_and_not_a_score(server, tmp_path):
    server.status = 500
    result = run(server, tmp_path)
    assert (result.returncode, result.stdout) == (2, "")
    assert "HTTP Error 500" in result.stderr
    assert "Traceback" not in result.stderr
