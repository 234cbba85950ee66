"""`snakemake --scheduler allotment`: starts jobs in the order that ends the workflow soonest."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from snakemake_interface_scheduler_plugins.base import SchedulerBase

if TYPE_CHECKING:
    from .dispatcher import Dispatcher
    from .workflow import Job

__all__ = ["Scheduler"]


class Scheduler(SchedulerBase):
    """The class that Snakemake looks for."""

    _dispatcher: Dispatcher | None = None
    _has_failed = False

    def dag_updated(self) -> None:
        """Plans again at the next decision. Snakemake 9.27 never calls it, so new jobs have the same effect."""
        if self._dispatcher:
            self._dispatcher.forget_plan()

    def select_jobs(
        self,
        selectable_jobs: Sequence[Job],
        remaining_jobs: Sequence[Job],
        available_resources: Mapping[str, int | str],
        input_sizes: dict[Any, int],
    ) -> Sequence[Job] | None:
        """The jobs to start now. After a failure it is always `None`, which hands over to Snakemake."""
        if self._has_failed:
            return None
        try:
            if self._dispatcher is None:
                # Every call of `snakemake` imports this package, so nothing that can fail is imported with it.
                from .dispatcher import Dispatcher

                self._dispatcher = Dispatcher(self.dag)
            return self._dispatcher.select(selectable_jobs, remaining_jobs, available_resources, input_sizes)
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # noqa: BLE001 (a panic in Rust is no Exception)
            self._has_failed = True
            self.logger.warning(f"The scheduler allotment failed, so Snakemake's greedy one takes over: {error!r}")
            return None
