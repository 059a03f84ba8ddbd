"""Its adapter. `install` is called once acme is imported, and `attach` serves `observe(agent)`."""

from groundspan.plugins import adapters as recorder

FRAMEWORK = recorder.Framework(trigger="acme", adapter=__name__)


def install():
    import acme

    recorder.patch(acme.Agent, "run", begin_run, when=recorder.is_watched)
    recorder.patch(acme.Agent, "use", begin_call)


def attach(target, open_run):
    import acme

    return recorder.mark(target, acme.Agent, open_run)


def begin_run(agent, given):
    question = recorder.message("user", recorder.text_part(given["question"]))
    return recorder.open_agent(agent, agent.name, [question], framework="acme")


def begin_call(agent, given):
    span = recorder.ToolSpan(recorder.current_span(), given["tool"], given["arguments"])
    decision = span.before()
    return recorder.Replace(decision.reason) if isinstance(decision, recorder.Block) else decision or span
