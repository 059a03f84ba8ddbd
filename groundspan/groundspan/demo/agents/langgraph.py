from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from pydantic import SecretStr

from groundspan.demo import shop


def ask(model_url: str, question: str) -> str:
    model = ChatOpenAI(model="scripted", base_url=model_url, api_key=SecretStr("unused"))
    tools = [shop.get_order, shop.issue_refund]
    agent = create_agent(model, tools, system_prompt=shop.INSTRUCTIONS, name="support")
    state = agent.invoke({"messages": [{"role": "user", "content": question}]})
    return str(state["messages"][-1].text)
