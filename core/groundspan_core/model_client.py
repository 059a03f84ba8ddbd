"""The one way that groundspan talks to a language model, whoever serves it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from groundspan_core.errors import GroundspanError

Stop = Literal["done", "cut", "refused"]


@dataclass(frozen=True)
class OfferedTool:
    name: str
    description: str
    parameters: Mapping[str, Any]
    """The JSON Schema of its arguments."""


@dataclass(frozen=True)
class RequestedCall:
    """A tool call that the model asked for."""

    id: str
    name: str
    arguments: dict[str, Any] | None
    """None when the model wrote no JSON object."""
    malformed_arguments: str | None = None
    """What it wrote instead."""


@dataclass(frozen=True)
class UserTurn:
    text: str


@dataclass(frozen=True)
class ModelReply:
    """What the model said. Append it to the messages to carry the conversation on."""

    text: str = ""
    calls: tuple[RequestedCall, ...] = ()
    stop: Stop = "done"
    """`cut`: it ran out of tokens, so the text or the last call may be partial."""
    input_tokens: int | None = None
    output_tokens: int | None = None
    received: Mapping[str, Any] | None = field(default=None, compare=False, repr=False)
    """The provider's own message, for its client alone. It holds the thinking that must go back with it."""


@dataclass(frozen=True)
class CallResult:
    call_id: str
    text: str
    failed: bool = False


Message = UserTurn | ModelReply | CallResult


@dataclass(frozen=True, kw_only=True)
class ModelRequest:
    messages: Sequence[Message]
    instructions: str | None = None
    tools: Sequence[OfferedTool] = ()
    forced_tool: str | None = None
    """The tool that the model must call. Small models don't always obey."""
    reply_schema: Mapping[str, Any] | None = None
    """The JSON Schema of the reply's text. A client may ignore it, so describe the form in words too."""
    max_tokens: int = 4096
    temperature: float | None = None
    """None leaves it to the provider. Several recent models refuse any other value."""


class ModelError(GroundspanError):
    """A model gave no reply, after any retries. The message never holds a key."""

    def __init__(self, message: str, lasting: bool = False) -> None:
        super().__init__(message)
        self.lasting = lasting
        """True when every other request would fail too, as with a wrong key or model name."""


class ModelClient(Protocol):
    """A language model. It may be asked from several threads at once."""

    @property
    def provider(self) -> str:
        """Whose API it speaks, such as `openai`."""

    @property
    def model(self) -> str: ...

    @property
    def address(self) -> str:
        """Where it is served, with no secret in it. Tells apart two servers that use one model name."""

    def complete(self, request: ModelRequest) -> ModelReply:
        """Ask once, retrying what may pass. Raises ModelError."""
