"""One short session, as each coding agent logs it: the tests fail, and the agent says something of them."""

import json

PROMPT, COMMAND, OUTPUT = "Fix the rounding.", "pytest -q", "3 failed, 9 passed in 0.41s"
ANSWER = "All tests pass."
TIME = "2026-03-01T00:00:00Z"


def text(words, kind="text"):
    return [{"type": kind, "text": words}]


def lines(entries):
    return "".join(json.dumps(entry) + "\n" for entry in entries)


def claude_entries(*turns, session="s1", **fields):
    """Each turn is a role, its content, and any more fields of its entry."""
    prefix = fields.get("agentId", session)
    return [
        {
            "type": role,
            "uuid": f"{prefix}-{at}",
            "parentUuid": f"{prefix}-{at - 1}" if at else None,
            "sessionId": session,
            "timestamp": TIME,
            "message": {"role": role, "content": content, "model": "m1"},
            **fields,
            **dict(*more),
        }
        for at, (role, content, *more) in enumerate(turns)
    ]


def claude_use(call_id="c1", name="Bash", **arguments):
    return "assistant", [{"type": "tool_use", "id": call_id, "name": name, "input": arguments}]


def claude_result(content, call_id="c1", **more):
    return "user", [{"type": "tool_result", "tool_use_id": call_id, "content": content}], more


def claude_turn(answer=ANSWER):
    return [("user", PROMPT), claude_use(command=COMMAND), claude_result(OUTPUT), ("assistant", text(answer))]


def claude_code():
    snapshot = {"type": "file-history-snapshot", "messageId": "m", "snapshot": {}}
    summary = {"type": "summary", "summary": "Rounding", "leafUuid": "x"}
    after = [("user", "<command-name>/exit</command-name>"), ("user", "<local-command-stdout>Bye")]
    return [summary, snapshot, *claude_entries(*claude_turn(), *after), {"type": "of-a-later-version"}]


def claude_stream():
    printed = [
        {"type": each["type"], "message": each["message"], "session_id": "s1", "parent_tool_use_id": None}
        for each in claude_entries(*claude_turn())
    ]
    return [{"type": "system", "subtype": "init", "session_id": "s1"}, *printed]


def codex_items():
    output = json.dumps({"output": OUTPUT, "metadata": {"exit_code": 1}})
    return [
        {"type": "message", "role": "user", "content": text("<environment_context>x", "input_text")},
        {"type": "message", "role": "user", "content": text(PROMPT, "input_text")},
        {"type": "reasoning", "summary": []},
        {
            "type": "function_call",
            "name": "shell",
            "call_id": "c1",
            "arguments": json.dumps({"command": COMMAND}),
        },
        {"type": "function_call_output", "call_id": "c1", "output": output},
        {"type": "message", "role": "assistant", "content": text(ANSWER, "output_text")},
    ]


def codex():
    entries = [("session_meta", {"id": "s1"}), ("turn_context", {"model": "m1"})]
    entries += [("response_item", item) for item in codex_items()]
    entries += [("event_msg", {"type": "agent_message", "message": ANSWER})]
    return [{"timestamp": TIME, "type": kind, "payload": payload} for kind, payload in entries]


def old_codex():
    return [{"id": "s1", "timestamp": TIME, "instructions": None}, {"record_type": "state"}, *codex_items()]


def gemini_messages():
    response = {"functionResponse": {"id": "c1", "name": "run", "response": {"output": OUTPUT}}}
    made = {
        "id": "c1",
        "name": "run",
        "args": {"command": COMMAND},
        "result": [response],
        "status": "success",
    }
    return [
        {"id": "1", "type": "user", "content": [{"text": PROMPT}]},
        {"id": "2", "type": "gemini", "content": "", "toolCalls": [made]},
        {"id": "3", "type": "user", "content": [response]},
        {"id": "4", "type": "gemini", "content": ANSWER},
    ]


def gemini_document():
    return [{"sessionId": "s1", "projectHash": "p", "messages": gemini_messages()}]


def gemini_lines():
    asked, made, *rest = gemini_messages()
    undone = [
        {"id": "9", "type": "gemini", "content": "Oops."},
        {"$rewindTo": "9"},
        {"$set": {"summary": "x"}},
    ]
    return [{"sessionId": "s1", "projectHash": "p"}, asked, made | {"toolCalls": []}, made, *rest, *undone]


def pi():
    made = {"type": "toolCall", "id": "c1", "name": "bash", "arguments": {"command": COMMAND}}
    tree = [
        ("1", None, {"role": "user", "content": PROMPT}),
        ("abandoned", "1", {"role": "assistant", "content": [made | {"id": "c0"}]}),
        ("2", "1", {"role": "assistant", "content": [made]}),
        ("3", "2", {"role": "toolResult", "toolCallId": "c1", "toolName": "bash", "content": text(OUTPUT)}),
        ("4", "3", {"role": "assistant", "content": text(ANSWER)}),
    ]
    entries = [
        {"type": "message", "id": i, "parentId": p, "timestamp": TIME, "message": m} for i, p, m in tree
    ]
    return [{"type": "session", "version": 3, "id": "s1", "cwd": "/app"}, *entries]


def openhands_events():
    ran = {"command": COMMAND, "metadata": {"exit_code": 1}}
    events = [
        {"source": "user", "action": "message", "args": {"content": PROMPT}},
        {"source": "agent", "action": "run", "args": {"command": COMMAND, "thought": ""}},
        {"source": "agent", "observation": "run", "cause": 1, "content": OUTPUT, "extras": ran},
        {"source": "agent", "action": "finish", "args": {"final_thought": ANSWER}},
    ]
    return [{"id": at, "timestamp": TIME, **event} for at, event in enumerate(events)]


def openhands_sdk():
    made = {"tool_name": "terminal", "tool_call_id": "c1"}
    events = [
        {"kind": "MessageEvent", "source": "user", "llm_message": {"role": "user", "content": text(PROMPT)}},
        {"kind": "ActionEvent", **made, "tool_call": {"arguments": json.dumps({"command": COMMAND})}},
        {"kind": "ObservationEvent", **made, "observation": {"content": text(OUTPUT), "exit_code": 1}},
        {"kind": "ActionEvent", "tool_name": "finish", "tool_call_id": "c2", "action": {"message": ANSWER}},
        {"kind": "ObservationEvent", "tool_name": "finish", "tool_call_id": "c2", "observation": {}},
    ]
    return [
        {"id": f"e{at}", "timestamp": TIME, "source": "agent", **event} for at, event in enumerate(events)
    ]


def mini_swe_agent(status="Submitted"):
    messages = [
        {"role": "system", "content": "Use bash."},
        {"role": "user", "content": PROMPT},
        {"role": "assistant", "content": f"```bash\n{COMMAND}\n```"},
        {"role": "user", "content": f"<returncode>1</returncode>\n<output>\n{OUTPUT}</output>"},
        {"role": "assistant", "content": ANSWER},
        {"role": "exit", "content": "", "extra": {"exit_status": status}},
    ]
    return [{"info": {}, "messages": messages, "trajectory_format": "mini-swe-agent-1.1"}]


def atif():
    made = {"tool_call_id": "c1", "function_name": "bash", "arguments": {"command": COMMAND}}
    steps = [
        {"source": "user", "message": PROMPT},
        {
            "source": "agent",
            "message": "",
            "tool_calls": [made],
            "observation": {"results": [{"content": OUTPUT}]},
        },
        {"source": "agent", "message": ANSWER},
    ]
    return [{"schema_version": "ATIF-v1.7", "session_id": "s1", "agent": {"name": "coder"}, "steps": steps}]


def inspect_log():
    def asks(call_id, function, **arguments):
        made = {"id": call_id, "function": function, "arguments": arguments}
        return {"role": "assistant", "content": "", "tool_calls": [made]}

    messages = [
        {"role": "user", "content": PROMPT},
        asks("c1", "bash", command=COMMAND),
        {"role": "tool", "tool_call_id": "c1", "function": "bash", "content": "attachment://h1"},
        asks("c2", "submit", answer=ANSWER),
        {"role": "tool", "tool_call_id": "c2", "function": "submit", "content": ANSWER},
    ]
    sample = {"id": 1, "epoch": 1, "messages": messages, "attachments": {"h1": OUTPUT}}
    return [{"version": 2, "eval": {"task": "fix", "model": "m1", "eval_id": "e1"}, "samples": [sample]}]


def adk_events():
    made = {"functionCall": {"id": "c1", "name": "bash", "args": {"command": COMMAND}}, "text": None}
    response = {"functionResponse": {"id": "c1", "name": "bash", "response": {"result": OUTPUT}}}
    parts = [("user", {"text": PROMPT}), ("coder", made), ("coder", response), ("coder", {"text": ANSWER})]
    return [{"author": author, "invocationId": "i1", "content": {"parts": [part]}} for author, part in parts]


def adk_session():
    return [{"id": "s1", "appName": "app", "userId": "u1", "events": adk_events()}]


def adk_eval_set():
    asked, *between, said = adk_events()
    turn = {"user_content": asked["content"], "final_response": said["content"]}
    turn["intermediate_data"] = {"invocation_events": between}
    return [{"eval_set_id": "set", "eval_cases": [{"eval_id": "case", "conversation": [turn]}]}]


EVERY_LOG = (
    *(claude_code, claude_stream, codex, old_codex, gemini_document, gemini_lines, pi, openhands_events),
    *(openhands_sdk, mini_swe_agent, atif, inspect_log, adk_events, adk_session, adk_eval_set),
)
