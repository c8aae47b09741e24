"""One copy of each computed series in a sweep, so that its jobs see the same data on any node."""

from dataclasses import dataclass, replace
from pathlib import Path

from chaosbench.data.series import Series
from chaosbench.runs.identity import series_digest
from chaosbench.runtime import sealed
from chaosbench.runtime.writing import without_link, write_atomically
from chaosbench.typedefs import Config

_FOLDER = ".series"


def kept_copy(sweep: Path, digest: str | None, series: Series) -> Series:
    """The sweep's copy of a `series` that this machine has computed, if there is a sound one."""
    kept = sealed.load(sweep / _FOLDER / digest) if digest else None
    return replace(series, values=kept["values"]) if kept else series


@dataclass
class Offer:
    """While a sweep is planned, nothing is written to it. A series that it lacks waits in the
    folder `staging`, since together they may not fit the memory."""

    sweep: Path
    staging: Path
    config: Config
    digest: str | None = None

    def __call__(self, series: Series) -> Series:
        self.digest = series_digest(self.config, series.values)
        kept = kept_copy(self.sweep, self.digest, series)
        if self.digest and kept is series and not (self.staging / self.digest).exists():
            sealed.save(self.staging / self.digest, {"values": series.values.copy("C")})
        return kept


def adopt(sweep: Path, staging: Path, digests: set[str | None]) -> None:
    """Copy into the sweep those of the waiting series that have these `digests`."""
    for path in staging.iterdir():
        if path.name in digests:
            without_link(sweep / _FOLDER).mkdir(exist_ok=True)
            write_atomically(sweep / _FOLDER / path.name, path.read_bytes())
