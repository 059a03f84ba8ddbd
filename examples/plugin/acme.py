"""A framework as small as one can be."""


class Agent:
    def __init__(self, name, plan, tools):
        self.name, self.plan, self.tools = name, plan, tools

    def run(self, question):
        return self.plan(self, question)

    def use(self, tool, arguments):
        return self.tools[tool](**arguments)
