"""A dialect, for the entry point `groundspan.dialects`. `read` gives None for a span that is not its own."""

from groundspan.plugins.dialects import Activity, Dialect


def read(span, histories):
    values = span.attributes
    if "acme.tool" not in values:
        return None
    return Activity("tool", span, values["acme.tool"], arguments=values["acme.in"], result=values["acme.out"])


DIALECT = Dialect("Acme", read)
