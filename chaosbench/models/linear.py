"""A linear map of the inputs: with physics, the baseline that any hybrid must beat."""

from dataclasses import dataclass

from chaosbench.data.series import Series
from chaosbench.models.encoding import Encoding
from chaosbench.models.examples import Examples
from chaosbench.models.features.base import Features, Inputs
from chaosbench.models.features.seasonal import Seasonal
from chaosbench.models.readout import Readout
from chaosbench.models.regressors.linear_map import LinearMap
from chaosbench.typedefs import Arrays


@dataclass(frozen=True, kw_only=True)
class Linear(Readout):
    def width(self, train: Series) -> int:
        return self.layout.width(train.dim, len(train.roles.inputs))

    def features(self, examples: Examples) -> Features:
        return Inputs()

    def parts(
        self, encoding: Encoding, features: Arrays, regressor: Arrays
    ) -> tuple[Features, LinearMap]:
        return Seasonal.restored(features) if features else Inputs(), LinearMap.restored(regressor)
