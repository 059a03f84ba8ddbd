"""The built-in runner: the model searches and fetches until it submits an answer."""

import json
from contextlib import suppress
from dataclasses import replace
from functools import partial

from groundspan.task.prompts import REMINDER, SUBMIT
from groundspan.task.session import TaskSession
from groundspan_core.lenient_json import loads
from groundspan_core.model_client import Message, ModelReply, RequestedCall, UserTurn
from groundspan_scorers.rules.tasks.answer import ENTRIES

MOST_CALLS_A_TURN = 50


def run_loop(session: TaskSession) -> str | None:
    """The answer, or None when the model gave none."""
    messages: list[Message] = [UserTurn(session.prompt)]
    was_reminded = was_cut = False
    for turn in range(1, session.max_steps + 1):
        is_last = was_reminded or turn == session.max_steps
        submitted: list[str] = []
        reply = session.ask(
            messages,
            [session.submit_tool] if is_last else [*session.tools, session.submit_tool],
            forced_tool=SUBMIT if is_last else None,
            reading=partial(_without_submission, submitted=submitted, is_last=is_last),
        )
        if reply.stop == "cut":  # It is asked once more, as reasoning is rarely as long twice.
            if was_cut:
                break
            was_cut = True
            continue
        messages.append(reply)
        for position, call in enumerate(reply.calls):
            messages.append(session.call(call, refusal=_refusal(position, is_last)))
        if submitted or (reply.text and not reply.calls and (is_last or ENTRIES in reply.text)):
            return reply.text
        if is_last:
            session.budget_exceeded = turn == session.max_steps
            break
        if not reply.calls:
            messages.append(UserTurn(REMINDER))
            was_reminded = True
    return None


def _refusal(position: int, is_last: bool) -> str | None:
    if is_last:
        return f"Only {SUBMIT} is offered in the last turn."
    return f"A turn may hold {MOST_CALLS_A_TURN} calls." if position >= MOST_CALLS_A_TURN else None


def _without_submission(reply: ModelReply, submitted: list[str], is_last: bool) -> ModelReply:
    """To submit is to answer, and is no tool call: the answer becomes the reply's text.

    An answer sent beside other calls was written before their results, so it waits for another turn.
    Nothing of a reply that was cut off is held against the model.
    """
    if reply.stop == "cut":
        return replace(reply, text="", calls=())
    answers = [_answer_in(call) for call in reply.calls if call.name == SUBMIT]
    others = tuple(call for call in reply.calls if call.name != SUBMIT)
    if not answers or (others and not is_last):
        return replace(reply, calls=others)
    submitted.append(answers[-1])
    return replace(reply, text=answers[-1], calls=others)


def _answer_in(call: RequestedCall) -> str:
    """Models also send the answer's fields unwrapped, or the answer as JSON text."""
    if call.arguments is None:
        return call.malformed_arguments or ""
    answer = call.arguments if ENTRIES in call.arguments else call.arguments.get("answer", call.arguments)
    if isinstance(answer, str):
        with suppress(ValueError):
            answer = loads(answer)
    return answer if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False)
