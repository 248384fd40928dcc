import asyncio
import contextlib
import contextvars
import dataclasses
import datetime
import decimal
import http
import inspect
import json
import math
import pathlib
import queue
import threading
import time
import traceback
import types
import typing
import unittest
import uuid
from collections.abc import Callable, Iterator
from typing import Any

from ctrlc_guard import Gate, NotExecuted, Refusal

from .rig import ANSWERS, PERMIT, URL, Bot, Handler, ask, false_gate, permitting, reply, token_of


def echo(**arguments: Any) -> dict[str, Any]:
    return arguments


async def echo_async(**arguments: Any) -> dict[str, Any]:
    return arguments


def must_not_run(**_: Any) -> None:
    raise AssertionError("the tool ran")


def raising(error: BaseException) -> Callable[..., None]:
    def tool(**_: Any) -> None:
        raise error

    return tool


def giving(value: Any) -> Callable[..., Any]:
    return lambda *_: value


class GuardTest(unittest.IsolatedAsyncioTestCase):
    def setUp(self) -> None:
        self.bot = Bot()
        self.guard = self.bot.gate.guard

    async def asyncSetUp(self) -> None:
        asyncio.get_running_loop().set_debug(False)

    @contextlib.contextmanager
    def denied(self, reason: str) -> Iterator[None]:
        with self.assertRaises(Refusal) as caught:
            yield
        self.assertEqual((caught.exception.reason, caught.exception.ran), (reason, False))

    async def test_the_signature_is_kept(self) -> None:
        def search(text: str, *, limit: int | None = None) -> str:
            """Finds things."""
            return f"{limit} of {text}"

        guarded = self.guard("search")(search)
        self.assertEqual((guarded.__name__, guarded.__doc__), ("search", "Finds things."))
        self.assertEqual(inspect.signature(guarded), inspect.signature(search))
        self.assertEqual(typing.get_type_hints(guarded), typing.get_type_hints(search))
        self.assertEqual(guarded("a"), "10 of a")
        self.assertFalse(inspect.iscoroutinefunction(guarded))
        self.assertTrue(inspect.iscoroutinefunction(self.guard("echo")(echo_async)))
        self.assertEqual(await self.guard("echo")(echo_async)(a=1), {"a": 1})

    async def test_the_model_gets_the_refusals_text(self) -> None:
        for text in self.guard("wipe", on_refusal=str)(echo)(), await self.guard("wipe", on_refusal=str)(echo_async)():
            self.assertRegex(typing.cast(str, text), r"(?s)^ctrlc: denied: decision.*Do not retry")

    def test_defaults_are_decided(self) -> None:
        with self.denied("no_matching_rule"):
            self.guard("search")(lambda text, limit=51: must_not_run())("a")
        with self.assertRaisesRegex(TypeError, "limit"):
            self.guard("search")(lambda text: must_not_run())("a")

    def test_self_and_a_context_are_passed_on_undecided(self) -> None:
        class Tools:
            @self.guard("echo", undecided=["context"])
            def run(self, context: object, text: str) -> list[object]:
                return [self, context, text]

        tools, context = Tools(), object()
        self.assertEqual(tools.run(context, "a"), [tools, context, "a"])
        with self.denied("invalid_request"):  # so the gate was to be shown it
            self.guard("echo")(lambda cls: must_not_run())(math.nan)
        with self.denied("invalid_request"):
            self.guard("echo")(lambda cls: must_not_run())(context)
        with self.assertRaisesRegex(TypeError, "no parameter 'ctx'"):
            self.guard("echo", undecided=["ctx"])(echo)
        with self.assertRaisesRegex(TypeError, "must have a name"):
            self.guard("echo")(lambda *args: None)

    def test_arguments_stay_exact_or_are_refused(self) -> None:
        values = [2**63 - 1, -(2**53) - 1, 0.1, 5.0, 1e19, 1e-7, None, True, (1, "😀"), {"z": [2.0], "a": 1}]
        self.assertEqual(repr(self.guard("echo")(echo)(a=values)), repr({"a": values}))
        cycle: list[Any] = []
        cycle.append(cycle)
        for bad in 2**63, math.nan, "\ud800", {1: 2}, b"", decimal.Decimal(0.1 * 3), decimal.Decimal("Inf"), cycle:
            with self.subTest(bad=bad), self.denied("invalid_request"):
                self.guard("echo")(must_not_run)(a=bad)

    def test_the_gate_sees_ordinary_types_as_json(self) -> None:
        @dataclasses.dataclass(frozen=True)
        class Trip:
            day: datetime.date
            note: str | None = None

        values = [
            *(http.HTTPStatus.OK, decimal.Decimal("12.50"), decimal.Decimal(2**62 + 1), uuid.UUID(int=1)),
            *(pathlib.PurePosixPath("/a"), datetime.time(9), {8, 1}, Trip(datetime.date(2030, 1, 2))),
        ]
        self.assertEqual(
            [(type(v), v) for v in self.guard("echo")(echo)(a=values)["a"]], [(type(v), v) for v in values]
        )
        with self.denied("approval_required"):
            self.guard("mail")(must_not_run)(a=values)
        shown = json.loads(ask("dana", f"/approvals/{self.bot.approval()}"))["arguments"]["a"]
        want = [200, 12.5, 2**62 + 1, str(uuid.UUID(int=1)), "/a", "09:00:00", [1, 8], {"day": "2030-01-02"}]
        self.assertEqual(shown, want)

    async def test_an_object_has_only_the_decided_fields(self) -> None:
        @dataclasses.dataclass
        class Letter:
            to: list[str]
            copy: str | None = None

        class Model(types.SimpleNamespace):
            """Has what the guard uses of Pydantic's."""

            model_extra = None
            model_fields: typing.ClassVar = {field.name: field for field in dataclasses.fields(Letter)}

            def model_copy(self, update: dict[str, Any]) -> "Model":
                return Model(**vars(self) | update | {"model_fields_set": set(update)})

        makers: list[Callable[..., Any]] = [Letter, lambda **fields: Model(**fields, model_fields_set={"to"})]
        for i, kind in enumerate(makers):
            letter = kind(to=["a"], copy=None)
            approved = asyncio.create_task(self.guard("mail", wait=math.inf)(echo_async)(letter=letter))
            await asyncio.to_thread(self.bot.approval, i)
            letter.to[0] = letter.copy = "changed while it waited"
            self.bot.answer("approve", i)
            self.assertEqual(await approved, {"letter": kind(to=["a"], copy=None)})

    async def test_a_call_waits_for_a_persons_answer(self) -> None:
        to = ["a"]
        approved = asyncio.create_task(self.guard("mail", wait=math.inf)(echo_async)(to=to))
        await asyncio.to_thread(self.bot.approval)
        to.append("added while it waited")
        self.bot.answer("approve")
        self.assertEqual(await approved, {"to": ["a"]})

        person = threading.Thread(target=self.bot.answer, args=["reject", 1])
        person.start()
        with self.denied("approval_rejected"):
            self.guard("mail", wait=math.inf)(must_not_run)(to="b")
        person.join()
        for wait in 0, 0.02:
            with self.denied("approval_required"):
                self.guard("mail", wait=wait)(must_not_run)(to="c")

    async def test_a_cancelled_wait_leaves_the_approval(self) -> None:
        mail = self.guard("mail", wait=math.inf)(echo_async)
        waiting = asyncio.create_task(mail(to="a"))
        await asyncio.to_thread(self.bot.approval)
        waiting.cancel()
        with self.assertRaises(asyncio.CancelledError):
            await waiting
        self.bot.answer("approve")
        self.assertEqual(await mail(to="a"), {"to": "a"})
        self.assertEqual(self.bot.logged("outcome", "outcome"), ["committed"])

    def test_an_answer_after_a_cancellation_is_not_spent(self) -> None:
        cancelled = threading.Event()

        def handle(path: str, _: str) -> list[str]:
            if path.endswith("/wait"):
                cancelled.set()
            return PERMIT if cancelled.is_set() else reply(waiting, 403)

        waiting = '{"reason":"approval_required","message":"wait","approval":"apr_1"}'
        with false_gate(handle) as gate:
            self.assertEqual(str(gate._client.begin("echo", "{}", math.inf, cancelled)), "wait")

    async def test_a_tool_that_is_cancelled_is_ambiguous(self) -> None:
        started = asyncio.Event()

        async def stuck() -> None:
            started.set()
            await asyncio.Future()

        running = asyncio.create_task(self.guard("echo")(stuck)())
        await started.wait()
        running.cancel()
        with self.assertRaises(asyncio.CancelledError):
            await running
        self.assertEqual(self.bot.logged("outcome", "outcome"), ["ambiguous"])

    async def test_a_permit_after_a_cancellation_is_reported(self) -> None:
        bodies: queue.Queue[str] = queue.Queue()
        cancelled = threading.Event()

        def handle(_: str, body: str) -> list[str]:
            bodies.put(body)
            cancelled.wait()
            return PERMIT

        with false_gate(handle) as gate:
            calling = asyncio.create_task(gate.guard("echo")(echo_async)())
            await asyncio.to_thread(bodies.get)
            calling.cancel()
            with self.assertRaises(asyncio.CancelledError):
                await calling
            cancelled.set()
            self.assertEqual(bodies.get(timeout=120), '{"id":"cal_1","outcome":"failed"}')

    def test_a_result_gives_facts_if_it_can_be_sent(self) -> None:
        @dataclasses.dataclass
        class Customer:
            name: str
            more: Any

        for more in 1, object(), math.nan, "\ud800":
            guard, customer = Bot().gate.guard, Customer("dana", more)
            orders = guard("orders", on_refusal=lambda refusal: refusal.reason)(echo)
            self.assertEqual(orders(), "no_matching_rule")
            self.assertIs(guard("log_in", undecided=["result"])(lambda result: result)(customer), customer)
            self.assertEqual(orders(), {} if more == 1 else "no_matching_rule")

    def test_a_login_counts_only_in_its_conversation(self) -> None:
        current = contextvars.ContextVar("conversation", default="")
        gate = Gate(URL, token_of(self.bot.name), conversation=current.get, timeout=120)

        def call(conversation: str, action: str, **arguments: Any) -> Any:
            current.set(conversation)
            return asyncio.run(gate.guard(action, on_refusal=lambda refusal: refusal.reason)(echo_async)(**arguments))

        self.assertEqual(call("", "log_in", name="dana"), "invalid_request")
        self.assertEqual(call("a", "log_in", name="dana"), {"name": "dana"})
        self.assertEqual(call("a", "orders"), {})
        self.assertEqual(call("b", "orders"), "no_matching_rule")

    def test_an_effect_happens_once(self) -> None:
        self.guard("pay")(echo)(id=self.bot.name)
        with self.denied("duplicate_effect"):
            self.guard("pay")(must_not_run)(id=self.bot.name)
        for error in KeyError, KeyboardInterrupt:
            with self.assertRaises(error):
                self.guard("pay")(raising(error()))(id=self.bot.name + error.__name__)
            with self.denied("ambiguous_effect"):
                self.guard("pay")(must_not_run)(id=self.bot.name + error.__name__)

    def test_only_the_tool_that_says_so_has_done_nothing(self) -> None:
        reports: list[Any] = []

        def finish(body: str) -> list[str]:
            reports.append(json.loads(body))
            return reply("{}")

        with false_gate(permitting(finish)) as gate:
            with self.assertRaises(NotExecuted):
                gate.guard("echo")(gate.guard("echo")(raising(NotExecuted())))()
            self.assertEqual(gate.guard("echo")(echo)(text="asked"), {"text": 'decided: "9007199254740993"'})
        self.assertEqual(reports, [{"id": "cal_1", "outcome": o} for o in ("failed", "ambiguous", "committed")])

    async def test_nothing_is_shown_unless_the_gate_takes_the_report(self) -> None:
        secret = "hunter" + "2"

        def check(refusal: Any, reason: str) -> None:
            self.assertTrue(refusal.ran)
            self.assertRegex(str(refusal), f"^ctrlc: withheld: {reason}\n.*Do not repeat")
            self.assertNotIn(secret, "".join(traceback.format_exception(refusal)))

        tokens = iter([token_of(self.bot.name), "expired"])
        guard = Gate(URL, lambda: next(tokens)).guard("echo", on_refusal=lambda refusal: refusal)
        check(await guard(echo_async)(a=secret), "unauthenticated")
        for answer in [], reply("ok"), reply("{}", 502):
            for tool in lambda text: secret, raising(KeyError(secret)):
                with false_gate(permitting(giving(answer))) as gate, self.assertRaises(Refusal) as caught:
                    gate.guard("echo")(tool)(text="a")
                check(caught.exception, "gate_unavailable")

    def test_nothing_but_a_permit_runs_the_tool(self) -> None:
        def endless(*_: str) -> Iterator[str]:
            yield "HTTP/1.0 200 -\r\n\r\n"
            while True:
                time.sleep(0.001)
                yield " "

        handlers: list[Handler] = [
            *(giving(reply(body)) for body in ANSWERS["malformed"]),
            *(giving(reply(ANSWERS["permit"], status)) for status in (201, 403, 500)),
            lambda path, _: PERMIT if path == "/moved" else reply("", 302),
            giving([]),
        ]
        for i, handle in enumerate(handlers):
            with self.subTest(answer=i), false_gate(handle) as gate, self.denied("gate_unavailable"):
                gate.guard("echo")(must_not_run)()
        with false_gate(endless, timeout=0.05) as gate, self.denied("gate_unavailable"):
            gate.guard("echo")(must_not_run)()
        with self.denied("role_required"):
            Gate(URL, token_of("stranger")).guard("echo")(must_not_run)()

    def test_a_tool_cannot_stream(self) -> None:
        def stream() -> Iterator[int]:
            yield 1

        with self.assertRaisesRegex(TypeError, "whole result"):
            self.guard("echo")(stream)
        for tool in lambda: stream(), lambda: echo_async():
            with self.assertRaisesRegex(TypeError, "whole result"):
                self.guard("echo")(tool)()
        self.assertEqual(self.bot.logged("outcome", "outcome"), ["ambiguous"] * 2)

    def test_a_token_is_sent_only_over_tls_or_on_this_machine(self) -> None:
        for bad in "http://gate.test", "http://127.0.0.1.gate.test", "https://a:b@gate.test", "gate.test:443":
            with self.subTest(url=bad), self.assertRaisesRegex(ValueError, "must be https"):
                Gate(bad, "t")
        for good in "https://gate.test/ctrlc/", "http://localhost:1", "http://[::1]:1":
            Gate(good, "t")
        with self.assertRaisesRegex(ValueError, "needs a token"):
            Gate(URL, "")
