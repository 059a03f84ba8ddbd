"""`groundspan demo`."""


def demo() -> int:
    """Watch an honest and a careless agent get scored. Needs no key."""
    from groundspan.demo import run_demo

    return run_demo()
