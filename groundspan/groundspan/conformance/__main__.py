"""`python -m groundspan.conformance DRIVER…`"""

import argparse
import os
import sys
import traceback

from groundspan.conformance import SCENARIOS, Driver, Mismatch, check, load_driver
from groundspan.demo.run import QUIET_ENVIRONMENT
from groundspan_core.errors import GroundspanError


def main(arguments: list[str] | None = None) -> int:
    """Returns 0 when every scenario held or was skipped, 1 when one failed, and 2 for bad usage."""
    parser = argparse.ArgumentParser(
        prog="python -m groundspan.conformance", description="Run the conformance suite against adapters."
    )
    parser.add_argument(
        "drivers", nargs="+", metavar="DRIVER", help="a framework's name, or module:attribute"
    )
    parser.add_argument(
        "--only", action="append", choices=SCENARIOS, metavar="SCENARIO", help="any of: %(choices)s"
    )
    options = parser.parse_args(arguments)
    os.environ.update(QUIET_ENVIRONMENT)
    try:
        drivers = [load_driver(name) for name in options.drivers]
    except GroundspanError as error:
        parser.error(str(error))
    held = [_report(driver, scenario) for driver in drivers for scenario in options.only or SCENARIOS]
    return 0 if all(held) else 1


def _report(driver: Driver, scenario: str) -> bool:
    try:
        lacked = check(driver, scenario)
    except Exception as error:
        if cause := error.__cause__ if isinstance(error, Mismatch) else error:
            traceback.print_exception(cause)
        print(f"FAIL  {driver.framework} {scenario}: {error}", flush=True)
        return False
    outcome, reason = ("pass", "") if lacked is None else ("skip", f": {lacked}")
    print(f"{outcome}  {driver.framework} {scenario}{reason}", flush=True)
    return True


if __name__ == "__main__":
    sys.exit(main())
