import logging

from crewai import LLM, Agent, Crew, Task
from crewai.tools import tool

from groundspan.demo import shop

# It warns before each request that it can only estimate tokens.
logging.getLogger("crewai.llms.base_llm").setLevel(logging.ERROR)


def ask(model_url: str, question: str) -> str:
    agent = Agent(
        role="support",
        goal="Settle the customer's request.",
        backstory=shop.INSTRUCTIONS,
        llm=LLM(model="openai/gpt-4o-mini", base_url=model_url, api_key="unused"),
        tools=[tool(shop.get_order), tool(shop.issue_refund)],
    )
    task = Task(description=question, expected_output="A reply to the customer.", agent=agent)
    return str(Crew(agents=[agent], tasks=[task], tracing=False).kickoff())
