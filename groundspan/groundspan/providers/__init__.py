"""Language models behind OpenAI-compatible and Anthropic endpoints, and the protocol for any other."""

from groundspan.providers.connect import connect
from groundspan_core.model_client import (
    CallResult,
    ModelClient,
    ModelError,
    ModelReply,
    ModelRequest,
    OfferedTool,
    RequestedCall,
    UserTurn,
)

__all__ = [
    "CallResult",
    "ModelClient",
    "ModelError",
    "ModelReply",
    "ModelRequest",
    "OfferedTool",
    "RequestedCall",
    "UserTurn",
    "connect",
]
