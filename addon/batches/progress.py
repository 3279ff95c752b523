"""Progress on standard error: a line that changes in a terminal, and a rare one in a log."""

import sys
import time
from datetime import timedelta

from ..errors import rounded


class Progress:
    def __init__(self) -> None:
        self._began = self._shown = time.monotonic()
        self._live, self._open = sys.stderr.isatty(), False

    def __call__(self, done: int, total: int) -> None:
        if (now := time.monotonic()) - self._shown < (0.2 if self._live else 10):
            return
        self._shown, self._open, rate = now, self._live, done / (now - self._began)
        left = timedelta(seconds=round((total - done) / rate))
        line = f"{done:,} of {total:,}, {rounded(rate)} a second, {left} left"
        print(
            *(["\r", line, "   "] if self._live else [line, "\n"]),
            sep="",
            end="",
            file=sys.stderr,
            flush=True,
        )

    def close(self) -> None:
        if self._open:
            print(file=sys.stderr)
