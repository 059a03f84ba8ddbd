from crewai import LLM, Agent, Crew, Task
from crewai.tools import tool

from groundspan.demo import shop


def ask(model_url: str, question: str) -> str:
    agent = Agent(
        role="support",
        goal="Settle the customer's request.",
        backstory=shop.INSTRUCTIONS,
        llm=LLM(model="openai/gpt-4o-mini", base_url=model_url, api_key="unused"),
        tools=[tool(shop.get_order), tool(shop.issue_refund)],
        respect_context_window=False,  # It would warn that it can only estimate tokens.
    )
    task = Task(description=question, expected_output="A reply to the customer.", agent=agent)
    return str(Crew(agents=[agent], tasks=[task], tracing=False).kickoff())
