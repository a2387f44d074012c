"""Bind the user's functions to tools, and find them again when a gate is built."""

from __future__ import annotations

import inspect
import pkgutil
from collections.abc import Callable, Coroutine, Iterator
from functools import update_wrapper
from importlib import import_module
from typing import TYPE_CHECKING, Any, Generic, TypeVar, overload

from msgspec import Struct

from ..outcomes import CallRefused, Failed, Ok, Outcome, Problem, SetupError
from .running import finish, here, on_loop

if TYPE_CHECKING:
    from .core import BaseGate

Args = TypeVar("Args")
Result = TypeVar("Result")
AnyGate = TypeVar("AnyGate", bound="BaseGate[Any]")


class Binding(Struct, frozen=True):
    """A handler or a check, as the gate calls it."""

    symbol: str
    function: Callable[..., Any]
    is_async: bool


class Handler(Generic[Args, Result]):
    """Decorates a tool's handler. Calling the decorated function goes through the gate."""

    def __init__(self, symbol: str, tool: str | None = None) -> None:
        self._symbol = symbol
        self._tool = tool or symbol

    @overload
    def __call__(
        self, function: Callable[[Args, AnyGate], Coroutine[Any, Any, Result]], /
    ) -> Callable[[Args, AnyGate], Coroutine[Any, Any, Result]]: ...

    @overload
    def __call__(
        self, function: Callable[[Args, AnyGate], Result], /
    ) -> Callable[[Args, AnyGate], Result]: ...

    def __call__(self, function: Callable[..., Any], /) -> Callable[..., Any]:
        binding = Binding(self._symbol, function, inspect.iscoroutinefunction(function))

        def guarded(args: Any, gate: BaseGate[Any]) -> Any:
            return _value(finish(gate._direct(self._tool, args, binding, here)))

        async def guarded_async(args: Any, gate: BaseGate[Any]) -> Any:
            return _value(await gate._direct(self._tool, args, binding, on_loop))

        return _tagged(guarded_async if binding.is_async else guarded, binding)


class Check(Generic[Args]):
    """Decorates a business check, which returns a `Problem` to refuse a call, or None."""

    def __init__(self, symbol: str) -> None:
        self._symbol = symbol

    @overload
    def __call__(
        self,
        function: Callable[[Args, AnyGate], Coroutine[Any, Any, Problem | None]],
        /,
    ) -> Callable[[Args, AnyGate], Coroutine[Any, Any, Problem | None]]: ...

    @overload
    def __call__(
        self, function: Callable[[Args, AnyGate], Problem | None], /
    ) -> Callable[[Args, AnyGate], Problem | None]: ...

    def __call__(self, function: Callable[..., Any], /) -> Callable[..., Any]:
        def check(args: Any, gate: BaseGate[Any]) -> Any:
            return function(args, gate)

        is_async = inspect.iscoroutinefunction(function)
        return _tagged(check, Binding(self._symbol, function, is_async))


def _value(outcome: Outcome) -> Any:
    if isinstance(outcome, Ok):
        return outcome.value
    raise outcome.exception if isinstance(outcome, Failed) else CallRefused(outcome)


def _tagged(wrapper: Callable[..., Any], binding: Binding) -> Callable[..., Any]:
    update_wrapper(wrapper, binding.function, updated=())
    # `__wrapped__` would be a way round the gate.
    del vars(wrapper)["__wrapped__"]
    vars(wrapper)["__toolc__"] = binding
    return wrapper


def discover(source: object) -> dict[str, Binding]:
    """The handlers and checks in a module, a package or a list of them, by symbol."""
    found: dict[str, Binding] = {}
    for module in _modules(source):
        for value in list(vars(module).values()):
            binding = (
                vars(value).get("__toolc__") if inspect.isfunction(value) else None
            )
            if binding and found.setdefault(binding.symbol, binding) is not binding:
                raise SetupError(f"{binding.symbol} is implemented twice. Keep one.")
    return found


def _modules(source: Any) -> Iterator[Any]:
    if isinstance(source, (list, tuple)):
        for member in source:
            yield from _modules(member)
        return
    yield source
    for info in pkgutil.iter_modules(getattr(source, "__path__", ())):
        if info.name != "__main__":
            yield from _modules(import_module(f"{source.__name__}.{info.name}"))
