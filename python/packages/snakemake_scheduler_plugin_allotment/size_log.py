"""The sizes of past jobs' inputs. Snakemake records the times, but not the sizes, and temporary inputs vanish."""

from __future__ import annotations

import json
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

# Enough runs of a rule for a close fit, and few enough to read at once.
RUNS_OF_A_RULE = 200


class Start(NamedTuple):
    rule: str
    output: str
    size: int
    time: float


class SizeLog:
    """A file with a line of JSON for each job that was started. It is only a hint, so it may be lost or damaged."""

    def __init__(self, folder: Path | None) -> None:
        self._path = folder and folder / "allotment" / "input-sizes.jsonl"
        lines = list(self._read())
        by_rule: dict[str, dict[str, Start]] = defaultdict(dict)
        for start in lines:
            by_rule[start.rule].pop(start.output, None)
            by_rule[start.rule][start.output] = start
        kept = [start for starts in by_rule.values() for start in list(starts.values())[-RUNS_OF_A_RULE:]]
        self.starts = {start.output: start for start in kept}
        if len(lines) > 2 * len(kept):
            self._write("w", kept)

    def add(self, jobs: Iterable[tuple[str, str, int]]) -> None:
        """Notes the rule, the first output and the input's size of jobs that start now."""
        starts = [Start(*job, time.time()) for job in jobs]
        self.starts.update((start.output, start) for start in starts)
        self._write("a", starts)

    def _read(self) -> Iterator[Start]:
        if self._path:
            with suppress(OSError), self._path.open("rb") as file:
                for line in file:
                    with suppress(ValueError, TypeError, OverflowError):
                        rule, output, size, when = json.loads(line)
                        yield Start(str(rule), str(output), max(int(size), 0), float(when))

    def _write(self, mode: str, starts: list[Start]) -> None:
        if self._path and starts:
            with suppress(OSError):
                self._path.parent.mkdir(exist_ok=True)
                with self._path.open(mode) as file:
                    file.writelines(json.dumps(start) + "\n" for start in starts)
