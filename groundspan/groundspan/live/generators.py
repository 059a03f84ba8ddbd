"""A generator's run starts with its first item, often after the `label` block around its call has ended."""

from collections.abc import Callable
from types import MethodType
from typing import Any, Self

import wrapt

from groundspan.live.context import label, surroundings
from groundspan_adapters.recorder import Opener, Opening, spanning


def keeping_labels(function: Callable[..., Any], open_span: Opener) -> Any:
    """Like `spanning`, for a generator function, whose runs get the labels that held when it was called."""
    return _Eager(function, open_span)


class _Eager(wrapt.ObjectProxy):  # type: ignore[misc,type-arg,unused-ignore]
    """A real generator function can do nothing when it is called. To `inspect`, this still is one."""

    def __init__(self, function: Callable[..., Any], open_span: Opener) -> None:
        super().__init__(spanning(function, open_span))
        self._self_function, self._self_open = function, open_span

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        then = surroundings()
        if not then.labels and then.conversation_id is None:
            return self.__wrapped__(*args, **kwargs)

        def open_labelled(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Opening:
            with label(conversation_id=then.conversation_id, **then.labels):
                return self._self_open(args, kwargs)

        return spanning(self._self_function, open_labelled)(*args, **kwargs)

    def __get__(self, instance: object, _owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __reduce_ex__(self, _protocol: object) -> Any:
        return self.__wrapped__.__qualname__

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, _memo: object) -> Self:
        return self
