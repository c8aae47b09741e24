"""One copy of each computed series in a sweep, so that its jobs see the same data on any node."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from chaosbench import sealed
from chaosbench.runs.identity import series_digest
from chaosbench.series import Series
from chaosbench.typedefs import Array, Config
from chaosbench.writing import real_folder

_FOLDER = ".series"


@dataclass
class SharedSeries:
    """Called with the series that this machine computes for a job, it returns the sweep's copy
    if there is a sound one. `digest` names the copy; where it is None, the call finds it."""

    sweep: Path
    config: Config
    digest: str | None = None
    unsaved: Array | None = field(default=None, init=False)

    def __call__(self, series: Series) -> Series:
        self.digest = self.digest or series_digest(self.config, series.values)
        if self.digest is None:
            return series
        if kept := sealed.load(self.sweep / _FOLDER / self.digest):
            return replace(series, values=kept["values"])
        self.unsaved = series.values
        return series

    def save(self) -> None:
        if self.digest and self.unsaved is not None:
            folder = real_folder(self.sweep / _FOLDER)
            sealed.save(folder / self.digest, {"values": self.unsaved.copy("C")})
