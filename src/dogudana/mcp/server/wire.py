"""Standard input and output, kept for the protocol alone."""

import io
import os
import sys
from dataclasses import dataclass
from typing import BinaryIO, Self


@dataclass(frozen=True, slots=True)
class Wire:
    incoming: BinaryIO
    outgoing: BinaryIO

    @classmethod
    def claim(cls) -> Self:
        """Take both streams for the rest of the process. Call it before any user's code loads.

        Whatever else writes to standard output then reaches standard error, be it `print`, a C
        library or a child process, and whatever reads standard input finds it empty.
        """
        sys.stdout.flush()
        wire = cls(os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"))
        with open(os.devnull, "rb") as nothing:  # noqa: PTH123
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(line_buffering=True)
        return wire
