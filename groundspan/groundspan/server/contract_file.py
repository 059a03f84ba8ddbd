"""A contract that follows its file."""

from pathlib import Path

from groundspan.server.messages import log
from groundspan_core.contract import Contract, blind_spots, load_contract
from groundspan_core.errors import ContractError


class ContractFile:
    """A broken edit leaves the last good contract in force."""

    def __init__(self, path: str) -> None:
        self.contract: Contract | None = None
        self.broken = False
        self._path = Path(path).expanduser()
        self._seen: object = object()
        self.reload()

    def reload(self) -> None:
        try:
            status = self._path.stat()
            stamp = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        except OSError:
            stamp = None
        if stamp == self._seen:
            return
        self._seen = stamp
        try:
            contract = load_contract(self._path)
        except ContractError as error:
            self.broken = True
            outcome = (
                "the last good one stays in force" if self.contract else "scoring waits until it is mended"
            )
            log.error("the contract can't be loaded, so %s:\n%s", outcome, error)
            return
        if self.contract is not None or self.broken:
            log.info("reloaded the contract %s", self._path)
        for warning in blind_spots(contract, self._path):
            log.warning("warning: %s", warning)
        self.contract, self.broken = contract, False
