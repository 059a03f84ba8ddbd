"""The names that logs give to the speakers of a conversation."""

from groundspan_normalizers.content.parts import Role

SPEAKERS: dict[str, Role] = {
    **dict.fromkeys(("system", "developer"), "instruction"),
    **dict.fromkeys(("assistant", "model", "ai", "chatbot", "aimessagechunk"), "assistant"),
    **dict.fromkeys(("bot", "agent", "gpt", "chatgpt", "claude", "gemini", "llm", "copilot"), "assistant"),
    **dict.fromkeys(("user", "human", "customer", "prompter"), "user"),
}
RESULTS = frozenset(
    {"tool", "function", "ipython", "toolresult", "tool_result", "tool-result", "tool_output"}
    | {"function_result", "function_response", "observation"}
)
SILENT = ("thinking", "reasoning", "tool-call", "tool_call")
"""By the last two, smolagents restates its calls."""


def role_of(message: dict[str, object]) -> str:
    return str(message.get("role")).lower().removeprefix("messagerole.")
