"""The demo's agent, once for each framework. Each module has `ask(model_url, question) -> str`."""
