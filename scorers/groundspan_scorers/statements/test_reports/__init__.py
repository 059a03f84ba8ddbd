"""What a reply says of tests, builds and linters, against how they ran."""

from groundspan_scorers.statements.test_reports.rule import misreported_tests
from groundspan_scorers.statements.test_reports.wording import claim_of_passing

__all__ = ["claim_of_passing", "misreported_tests"]
