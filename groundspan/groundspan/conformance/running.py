"""Finding a driver, and playing a scenario through it."""

import logging
import pkgutil
from contextlib import ExitStack
from logging.handlers import BufferingHandler

from groundspan.conformance import drivers
from groundspan.conformance.driver import Driver
from groundspan.conformance.scenarios import SCENARIOS
from groundspan.conformance.stage import Stage, expect
from groundspan_core.errors import GroundspanError

_MOST_WARNINGS = 1000


def built_in_drivers() -> list[str]:
    return sorted(module.name for module in pkgutil.iter_modules(drivers.__path__))


def load_driver(name: str) -> Driver:
    """A built-in adapter's driver by its name, or any other as `module:attribute`."""
    known = built_in_drivers()
    if name not in known and ":" not in name:
        raise GroundspanError(f"{name!r} is none of {', '.join(known)}. Name your own as module:attribute.")
    try:
        driver = pkgutil.resolve_name(f"{drivers.__name__}.{name}:DRIVER" if name in known else name)
    except (ImportError, AttributeError, ValueError) as error:
        raise GroundspanError(f"the driver {name} can't be loaded: {error}") from error
    if not isinstance(driver, Driver):
        raise GroundspanError(f"{name} is a {type(driver).__name__}, not a groundspan.conformance.Driver")
    return driver


def check(driver: Driver, scenario: str) -> str | None:
    """Play one scenario. Returns None if it holds, and the driver's reason if the framework lacks it.

    Raises:
        Mismatch: The scenario doesn't hold. This is an AssertionError, so a test can just call `check`.
    """
    chosen = SCENARIOS[scenario]
    if chosen.needs and chosen.needs in driver.lacks:
        return driver.lacks[chosen.needs]
    # An adapter's own failures are only logged, so that the agent goes on.
    logger, warnings = logging.getLogger("groundspan"), BufferingHandler(_MOST_WARNINGS)
    warnings.setLevel(logging.WARNING)
    with ExitStack() as resources:
        logger.addHandler(warnings)
        resources.callback(logger.removeHandler, warnings)
        chosen.play(Stage(driver, resources))
    expect("groundspan's warnings", [record.getMessage() for record in warnings.buffer], [])
    return None
