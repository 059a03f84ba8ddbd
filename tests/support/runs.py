"""Builds small trajectories for tests.

trajectory = Run("Refund ORD-1").call("get_order", {"order_id": "ORD-1"}, {"total": 20}).say("Done.").build()
"""

from groundspan_core.trajectory import Gap, Step, ToolCall, ToolDefinition, Trajectory


def tool(name, required=(), **properties):
    """A definition. Each property is a JSON Schema, or the name of a type."""
    schemas = {key: {"type": kind} if isinstance(kind, str) else kind for key, kind in properties.items()}
    parameters = {"type": "object", "properties": schemas, "required": list(required)}
    return ToolDefinition(name=name, parameters=parameters)


class Run:
    def __init__(self, prompt="Please help.", *, tools=None, agent=None, run_id="run-1", **fields):
        self._trajectory = Trajectory(run_id=run_id, prompt=prompt, tools=tools, **fields)
        self._agent = agent
        self.user(prompt)

    def step(self, kind, text=None, **fields):
        steps = self._trajectory.steps
        steps.append(Step(kind=kind, text=text, agent=self._agent, span_id=f"span-{len(steps)}", **fields))
        if self._agent and self._agent not in self._trajectory.agents:
            self._trajectory.agents.append(self._agent)
        return self

    def user(self, text):
        return self.step("user", text)

    def say(self, text, **fields):
        self._trajectory.final_answer = text
        return self.step("said", text, **fields)

    def as_agent(self, name):
        self._agent = name
        return self

    def call(self, name, arguments, result=None, *, cut=False, **fields):
        """A call and its result. Other keywords are fields of the ToolCall."""
        return self.step("result", call=self._ask(name, arguments, result, **fields), cut=cut)

    def fail(self, name, arguments, error="Error: upstream timed out", **fields):
        return self.call(name, arguments, error, error=error, **fields)

    def parallel(self, *calls):
        """Each is (name, arguments, result)."""
        for index in [self._ask(*call) for call in calls]:
            self.step("result", call=index)
        return self

    def gap(self, kind, message="spans are missing", remedy="export every span"):
        gap = Gap(kind=kind, message=message, remedy=remedy, step=len(self._trajectory.steps))
        self._trajectory.gaps.append(gap)
        return self

    def new_turn(self, prompt):
        """Make all so far history. Use it once."""
        trajectory = self._trajectory
        for step in trajectory.steps:
            step.earlier = True
        trajectory.earlier_calls, trajectory.tool_calls = trajectory.tool_calls, []
        trajectory.prompt, trajectory.final_answer = prompt, None
        return self.user(prompt)

    def build(self):
        return self._trajectory

    def _ask(self, name, arguments, result, **fields):
        trajectory = self._trajectory
        if trajectory.tools is not None:
            fields.setdefault("offered", any(offered.name == name for offered in trajectory.tools))
        index, span_id = len(trajectory.tool_calls), f"span-{len(trajectory.steps)}"
        trajectory.tool_calls.append(
            ToolCall(
                name=name, arguments=arguments, result=result, agent=self._agent, span_id=span_id, **fields
            )
        )
        self.step("call", call=index)
        return index
