"""A model that fails, exits, dies or waits on request."""

import os
import signal
import sys
import time
from pathlib import Path

from chaosbench.models.baselines import Climatology


class Fragile(Climatology):
    """It meets its `fate` in `fit`, or in its constructor if that begins with "early_"."""

    def __init__(self, fate: str):
        self.fate = fate.removeprefix("early_")
        if self.fate != fate:
            self.meet_fate()

    def fit(self, train):
        self.meet_fate()
        super().fit(train)

    def meet_fate(self):
        if self.fate == "raise":
            raise RuntimeError("a fault of its own")
        if self.fate == "exit":
            sys.exit(0)
        if self.fate == "vanish":
            os._exit(0)
        if self.fate == "die":
            os.kill(os.getpid(), signal.SIGKILL)
        if self.fate == "wait" and not Path("go").exists():
            Path(f"waiting-{os.getpid()}").touch()
            time.sleep(120)
