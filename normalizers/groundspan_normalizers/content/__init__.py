"""What spans and logs carry, whoever wrote them: messages, tool definitions, arguments and results."""
