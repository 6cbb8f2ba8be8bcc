"""Wraps methods of other libraries, for the moments at which their callbacks have no hook."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any


class Wrappers:
    """A set of wrappers, on classes or on single objects, that can be removed together."""

    def __init__(self) -> None:
        self._replaced: list[tuple[Any, str, Any]] = []

    def around(self, owner: Any, name: str, action: Callable[..., Any]) -> None:
        """Calls `action` in place of the method, with the method and then its arguments."""
        method = getattr(owner, name)

        @functools.wraps(method)
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            return action(method, *args, **kwargs)

        self._replaced.append((owner, name, vars(owner).get(name)))
        setattr(owner, name, wrapper)

    def before(self, owner: Any, name: str, action: Callable[..., None]) -> None:
        """Calls `action` with the method's arguments, and then the method."""

        def call(method: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
            action(*args, **kwargs)
            return method(*args, **kwargs)

        self.around(owner, name, call)

    def after(self, owner: Any, name: str, action: Callable[..., None]) -> None:
        """Calls the method, and then `action` with the method's arguments."""

        def call(method: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
            result = method(*args, **kwargs)
            action(*args, **kwargs)
            return result

        self.around(owner, name, call)

    def remove(self) -> None:
        while self._replaced:
            owner, name, previous = self._replaced.pop()
            if previous is None:
                delattr(owner, name)
            else:
                setattr(owner, name, previous)
