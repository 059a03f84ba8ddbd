"""The pieces that a model's input and output are made of, in one form for every message format."""

from typing import Any, Literal

from msgspec import Struct

Role = Literal["instruction", "user", "assistant"]


class Text(Struct, frozen=True, gc=False):
    role: Role
    text: str
    cut: bool = False
    """The message held more than this, such as an image."""


class Document(Struct, frozen=True, gc=False):
    text: str
    id: str | None = None


class Request(Struct, gc=False):
    """A model asks for a tool call."""

    name: str
    id: str | None = None
    arguments: Any = None
    """As recorded: an object, or its text."""


class Response(Struct, gc=False):
    """A tool's result, as a model was shown it."""

    id: str | None
    content: Any
    name: str | None = None
    failed: bool = False


class Unread(Struct, frozen=True, gc=False):
    """Something in a record that may be a call, a result or a reply, and was not understood."""

    what: str


Part = Text | Document | Request | Response | Unread


class Messages(Struct, gc=False):
    """A list of messages. One that continues an earlier list holds only what it adds."""

    added: list[Part]
    base: "Messages | None" = None
    cut: bool = False
    """The recorded text ended early."""

    def parts(self) -> list[Part]:
        if self.base is None:
            return self.added
        pieces = []
        link: Messages | None = self
        while link is not None:
            pieces.append(link.added)
            link = link.base
        return [part for piece in reversed(pieces) for part in piece]

    def last_text(self, role: Role) -> str | None:
        texts = (part for part in reversed(self.parts()) if isinstance(part, Text) and part.role == role)
        return next((part.text for part in texts if part.text), None)
