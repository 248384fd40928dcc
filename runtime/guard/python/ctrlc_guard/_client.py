"""The gate's routes for a caller that runs its own calls. Every method blocks."""

import contextlib
import http.client
import json
import re
import socket
import ssl
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import quote, urlsplit

from ._json import decode, encode_result
from ._refusal import Refusal, unavailable

Outcome = Literal["committed", "ambiguous", "failed"]

_POLL_PAUSE = 0.5
_MAX_RESULT = 8 << 20
# The refusals after which a request for approval may still be answered.
_STILL_OPEN = ("approval_required", "gate_unavailable", "store_unavailable", "rate_limited")


@dataclass(frozen=True)
class Call:
    """A call that the gate has permitted, and that must be reported."""

    id: str
    arguments: dict[str, Any]
    wants_result: bool


class Client:
    def __init__(
        self, url: str, token: str | Callable[[], str], conversation: str | Callable[[], str], timeout: float
    ) -> None:
        parts = urlsplit(url)
        self._host, self._path = parts.hostname or "", parts.path.rstrip("/") + "/gate/v1"
        is_local = re.fullmatch(r"localhost|127(\.[0-9]+){3}|::1", self._host)
        is_safe = parts.scheme == "https" or (parts.scheme == "http" and is_local)
        if not is_safe or not self._host or "@" in parts.netloc or parts.query:
            raise ValueError("the gate's URL must be https, or http on this machine, with no credential or query")
        if not token:
            raise ValueError("the gate needs a token")
        if not 0 < timeout < threading.TIMEOUT_MAX:
            raise ValueError("the timeout must be a number of seconds above zero")
        self._tls = ssl.create_default_context() if parts.scheme == "https" else None
        self._port = parts.port or (443 if self._tls else 80)
        self._token, self._conversation, self._timeout = token, conversation, timeout

    def begin(self, action: str, arguments: str, wait: float, cancelled: threading.Event) -> Call | Refusal:
        """Asks for a call, whose arguments are JSON text, and again each time that a person has answered."""
        deadline = time.monotonic() + wait
        # The order of keys matters to some tools, and the gate keeps it only if it also has the text.
        written = json.dumps(arguments, ensure_ascii=False)
        conversation = self._conversation() if callable(self._conversation) else self._conversation
        more = f',"conversation":{json.dumps(conversation)}' if conversation else ""
        body = f'{{"action":{json.dumps(action)},"arguments":{arguments},"written":{written}{more}}}'
        while True:
            answer = self._request("/calls", body)
            if not isinstance(answer, Refusal):
                return _read_call(answer, action)
            if answer.reason != "approval_required" or not answer.approval:
                return answer
            if refusal := self._wait(answer, answer.approval, deadline, cancelled):
                return refusal

    def _wait(self, required: Refusal, approval: str, deadline: float, cancelled: threading.Event) -> Refusal | None:
        """Returns None once a person has answered, either way."""
        while (left := deadline - time.monotonic()) > 0 and not cancelled.is_set():
            answer = self._request(f"/approvals/{quote(approval, safe='')}/wait", limit=left)
            if not isinstance(answer, Refusal):
                return required if cancelled.is_set() else None  # the approval is left for the next call
            if answer.reason not in _STILL_OPEN:
                return answer
            cancelled.wait(min(_POLL_PAUSE, deadline - time.monotonic()))
        return required

    def finish(self, call: Call, outcome: Outcome, result: Any = None) -> Refusal | None:
        """Returns None if the result may be released.

        A result that cannot be sent is left out, so the facts that it would give are unknown.
        """
        report = f'"id":{json.dumps(call.id)},"outcome":"{outcome}"'
        member = _result_member(result) if call.wants_result else ""
        answer = self._request("/calls/finish", f"{{{report}{member}}}")
        if member and isinstance(answer, Refusal) and answer.reason in ("too_large", "invalid_request"):
            answer = self._request("/calls/finish", f"{{{report}}}")
        return answer if isinstance(answer, Refusal) else None

    def _request(self, path: str, body: str | None = None, limit: float = float("inf")) -> dict[str, Any] | Refusal:
        try:
            status, data = self._exchange(path, body, min(limit, self._timeout))
            answer = decode(data)
        except Exception as error:
            return unavailable(error)
        match answer:
            case dict() if status == 200 and "reason" not in answer:
                return answer
            case {"reason": str(reason), "message": str(message)}:
                approval = answer.get("approval")
                return Refusal(message, reason, answer.get("ran") is True, approval if type(approval) is str else None)
        return unavailable(ValueError(f"status {status} came with an answer that is not the gate's"))

    def _exchange(self, path: str, body: str | None, timeout: float) -> tuple[int, bytes]:
        """Uses http.client, which follows no redirect."""
        token = (self._token if isinstance(self._token, str) else self._token()).strip()
        if not re.fullmatch(r"[!-~]+", token):
            raise ValueError("the token is not one word")  # http.client's own error would quote it
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        deadline = time.monotonic() + timeout
        connection = (
            http.client.HTTPSConnection(self._host, self._port, timeout=timeout, context=self._tls)
            if self._tls
            else http.client.HTTPConnection(self._host, self._port, timeout=timeout)
        )
        with contextlib.closing(connection):
            connection.connect()
            # A socket's timeout is for each read, so it would not end an answer that comes slowly.
            timer = threading.Timer(deadline - time.monotonic(), _hang_up, [connection.sock])
            timer.daemon = True
            timer.start()
            try:
                connection.request("POST" if body else "GET", self._path + path, body and body.encode(), headers)
                with connection.getresponse() as response:
                    return response.status, response.read()
            finally:
                timer.cancel()


def _hang_up(connection: socket.socket) -> None:
    with contextlib.suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)


def _read_call(answer: dict[str, Any], action: str) -> Call | Refusal:
    match {"wants_result": False} | answer:
        case {"decision": {"decision": "deny"}} if "would_have" not in answer:
            pass
        case {
            "id": str(call_id),
            "wants_result": bool(wants_result),
            "operation": {"action": decided, "arguments": dict(arguments)},
        } if call_id and decided == action:
            with contextlib.suppress(ValueError, AttributeError, RecursionError):  # "written" may be anything
                ordered = decode(answer["written"].encode()) if "written" in answer else arguments
                if isinstance(ordered, dict):
                    return Call(call_id, ordered, wants_result)
    return unavailable(ValueError("the answer is not a permit for this call"))


def _result_member(result: Any) -> str:
    try:
        text = encode_result(result)
    except Exception:
        return ""
    return f',"result":{text}' if len(text) <= _MAX_RESULT and text != "null" else ""
