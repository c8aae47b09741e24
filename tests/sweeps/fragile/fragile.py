"""A model that fails, dies or waits on request."""

import os
import signal
import time
from pathlib import Path

from chaosbench.models.baselines import Climatology


class Fragile(Climatology):
    def __init__(self, fate: str):
        self.fate = fate

    def fit(self, train):
        if self.fate == "raise":
            raise RuntimeError("a fault of its own")
        if self.fate == "die":
            os.kill(os.getpid(), signal.SIGKILL)
        if self.fate == "wait" and not Path("go").exists():
            Path(f"waiting-{os.getpid()}").touch()
            time.sleep(120)
        super().fit(train)
