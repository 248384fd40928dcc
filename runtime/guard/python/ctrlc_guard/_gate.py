"""The decorator, for plain and for async functions."""

import asyncio
import contextvars
import functools
import inspect
import threading
from collections.abc import AsyncIterator, Callable, Collection, Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, TypeVar, cast

from ._client import Call, Client, Outcome
from ._json import encode_arguments
from ._refusal import NotExecuted, Refusal, invalid, withheld
from ._signature import Signature

Tool = TypeVar("Tool", bound=Callable[..., Any])
T = TypeVar("T")

_NO_STREAMS = "a guarded tool must return its whole result, which is reported before any of it is shown"


class Gate:
    """A running `ctrlc serve`. It may be shared between threads."""

    def __init__(
        self,
        url: str,
        token: str | Callable[[], str],
        *,
        conversation: str | Callable[[], str] = "",
        timeout: float = 30,
    ) -> None:
        """Makes no connection.

        url is https, or http on this machine. token is a bearer token, or a function that gives
        a fresh one for each request. timeout is how many seconds each request may take.

        conversation is your id for the conversation, or a function that gives that of each call. Never let
        a model choose it. A tool that gives a fact needs one, and the fact is unknown in every other conversation.
        """
        self._client = Client(url, token, conversation, timeout)

    def guard(
        self,
        action: str,
        *,
        wait: float = 0,
        on_refusal: Callable[[Refusal], Any] | None = None,
        undecided: Collection[str] = (),
    ) -> Callable[[Tool], Tool]:
        """Returns a decorator that keeps a tool's name, docstring and signature.

        The tool runs only if the gate permits the action, and gets the arguments that were decided.
        What it returns or raises is passed on only once the gate has released it.

        wait is how many seconds to wait for a person's approval. on_refusal gives the value to return
        for a Refusal, which is otherwise raised. undecided names the parameters that the gate is not
        shown, such as a framework's context. Never name one that a model fills.
        """
        if not isinstance(action, str):
            raise TypeError('give the name of the action, as in @gate.guard("orders.refund")')

        def decorate(tool: Tool) -> Tool:
            if inspect.isgeneratorfunction(tool) or inspect.isasyncgenfunction(tool):
                raise TypeError(_NO_STREAMS)
            guard = _Guard(self._client, action, tool, Signature(tool, undecided), wait, on_refusal)

            def guarded(*args: Any, **kwargs: Any) -> Any:
                return guard.call(args, kwargs)

            async def guarded_async(*args: Any, **kwargs: Any) -> Any:
                return await guard.call_async(args, kwargs)

            is_async = inspect.iscoroutinefunction(tool) or inspect.iscoroutinefunction(type(tool).__call__)
            return cast(Tool, functools.wraps(tool)(guarded_async if is_async else guarded))

        return decorate


@dataclass(frozen=True)
class _Guard:
    client: Client
    action: str
    tool: Callable[..., Any]
    signature: Signature
    wait: float
    on_refusal: Callable[[Refusal], Any] | None

    def call(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        begun = self._begin(*self.signature.split(args, kwargs), threading.Event())
        if isinstance(begun, Refusal):
            return self._refuse(begun)
        call, bound = begun
        result, error = None, None
        try:
            result = _whole(self.tool(*bound.args, **bound.kwargs))
        except BaseException as raised:
            error = raised
        return self._release(self.client.finish(call, _outcome(error), result), result, error)

    async def call_async(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        cancelled = threading.Event()
        beginning = _in_thread(self._begin, *self.signature.split(args, kwargs), cancelled, daemon=True)
        try:
            begun = await asyncio.wrap_future(beginning)
        except asyncio.CancelledError:
            cancelled.set()
            beginning.add_done_callback(self._abandon)
            raise
        if isinstance(begun, Refusal):
            return self._refuse(begun)
        call, bound = begun
        result, error = None, None
        try:
            result = _whole(await self.tool(*bound.args, **bound.kwargs))
        except BaseException as raised:
            error = raised
        refusal = await asyncio.wrap_future(_in_thread(self.client.finish, call, _outcome(error), result))
        return self._release(refusal, result, error)

    def _begin(
        self, given: dict[str, Any], undecided: dict[str, Any], cancelled: threading.Event
    ) -> tuple[Call, inspect.BoundArguments] | Refusal:
        try:
            text = encode_arguments(given)
        except (TypeError, ValueError, RecursionError) as error:
            return invalid(error)
        call = self.client.begin(self.action, text, self.wait, cancelled)
        if isinstance(call, Refusal):
            return call
        try:
            return call, self.signature.join(call.arguments, given, undecided)
        except TypeError:
            self.client.finish(call, "failed")
            raise

    def _abandon(self, beginning: Future[tuple[Call, inspect.BoundArguments] | Refusal]) -> None:
        """Reports a permit that came too late, or it would count as running until its lease ends."""
        if not beginning.exception() and not isinstance(begun := beginning.result(), Refusal):
            _in_thread(self.client.finish, begun[0], "failed")

    def _release(self, refusal: Refusal | None, result: Any, error: BaseException | None) -> Any:
        """Runs outside any except block, so that a refusal does not carry a withheld error as its context."""
        is_interrupt = error is not None and not isinstance(error, Exception)
        if refusal and not is_interrupt:
            return self._refuse(withheld(refusal))
        if error is not None:
            raise error
        return result

    def _refuse(self, refusal: Refusal) -> Any:
        if self.on_refusal is None:
            raise refusal
        return self.on_refusal(refusal)


def _whole(result: T) -> T:
    if inspect.iscoroutine(result):
        result.close()
    if inspect.isawaitable(result) or isinstance(result, Iterator | AsyncIterator):
        raise TypeError(_NO_STREAMS)
    return result


def _outcome(error: BaseException | None) -> Outcome:
    if isinstance(error, NotExecuted) and not error._reported:
        error._reported = True
        return "failed"
    return "committed" if error is None else "ambiguous"


def _in_thread(work: Callable[..., T], *args: Any, daemon: bool = False) -> Future[T]:
    """Starts work that cannot be cancelled. In asyncio's own pool, calls that wait for approval would block others."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work(*args))
        except BaseException as error:
            future.set_exception(error)

    # The functions that give the token and the conversation may read the caller's context variables.
    threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=daemon).start()
    return future
