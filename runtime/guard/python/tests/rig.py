"""The real gate that TestGuardClients has started, and a false one that answers as it is told."""

import base64
import contextlib
import hmac
import http.client
import json
import os
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from ctrlc_guard import Gate

URL = os.environ["GATE_URL"]
ANSWERS = json.loads((Path(__file__).parents[4] / "conformance/testdata/guard-answers.json").read_text())


def token_of(agent: str) -> str:
    def encode(data: bytes) -> bytes:
        return base64.urlsafe_b64encode(data).rstrip(b"=")

    claims = {"sub": agent, "iss": "test", "aud": "gate", "exp": int(time.time()) + 3600}
    body = b".".join(encode(json.dumps(part).encode()) for part in ({"alg": "HS256", "typ": "JWT"}, claims))
    return (body + b"." + encode(hmac.digest(os.environ["GATE_SECRET"].encode(), body, "sha256"))).decode()


def ask(who: str, path: str, body: str | None = None) -> str:
    headers = {"Authorization": f"Bearer {token_of(who)}", "Content-Type": "application/json"}
    with contextlib.closing(http.client.HTTPConnection(URL.removeprefix("http://"))) as connection:
        connection.request("POST" if body else "GET", "/gate/v1" + path, body, headers)
        response = connection.getresponse()
        text = response.read().decode()
    assert response.status == 200, text
    return text


class Bot:
    """An agent that no other test uses, and so with a task of its own."""

    def __init__(self) -> None:
        self.name = f"bot-{uuid.uuid4()}"
        self.gate = Gate(URL, token_of(self.name), conversation="only", timeout=120)

    def logged(self, kind: str, field: str) -> list[Any]:
        events = [json.loads(line) for line in ask("oncall", "/log").splitlines() if self.name in line]
        return [event[field] for event in events if event["type"] == kind]

    def approval(self, index: int = 0) -> str:
        while len(ids := self.logged("approval_requested", "approval")) <= index:
            time.sleep(0.01)
        return str(ids[index])

    def answer(self, how: str, index: int = 0) -> None:
        ask("dana", f"/approvals/{self.approval(index)}/{how}", "{}")


def reply(body: str, status: int = 200) -> list[str]:
    return [f"HTTP/1.0 {status} -\r\nLocation: /moved\r\n\r\n{body}"]


PERMIT = reply(ANSWERS["permit"])
Handler = Callable[[str, str], Iterator[str] | list[str]]


@contextlib.contextmanager
def false_gate(handle: Handler, timeout: float = 120) -> Iterator[Gate]:
    """handle takes a path and a body, and gives the pieces of the answer."""

    class Request(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
            with contextlib.suppress(OSError):  # the client may hang up
                for piece in handle(self.path, body):
                    self.wfile.write(piece.encode())

        do_GET = do_POST

    with ThreadingHTTPServer(("127.0.0.1", 0), Request) as server:
        threading.Thread(target=server.serve_forever, args=[0.005]).start()
        try:
            yield Gate(f"http://127.0.0.1:{server.server_port}", "t", timeout=timeout)
        finally:
            server.shutdown()


def permitting(finish: Callable[[str], list[str]]) -> Handler:
    return lambda path, body: finish(body) if path.endswith("/finish") else PERMIT
