//! Durations for the jobs whose file gives none.

use super::Draft;
use super::column::Column;
use crate::batch::details::Details;
use crate::batch::options::RunTimeSource;
use crate::error::Result;
use crate::limits::{self, MAX_CELLS};
use crate::table::Unit;
use crate::values::decimal::Decimal;

impl Draft {
    /// Sets the details of the job that is added next.
    #[inline]
    pub(crate) fn describe(&mut self, details: Details) {
        if details != Details::default() {
            self.details.resize(self.job_names.len(), None);
            self.details.push(Some(Box::new(details)));
        }
    }

    /// Gives each job without a duration a row of estimates.
    pub(crate) fn estimate(&mut self, estimate: Option<&RunTimeSource>) -> Result<()> {
        if !self.details.iter().flatten().any(|details| details.is_untimed) {
            return Ok(());
        }
        let (given, width) = (std::mem::take(&mut self.cells), self.machine_count());
        let mut given = (0..).map(|at| given.get(at));
        let mut cells = Column::default();
        for at in (0..self.job_names.len()).filter(|&at| self.sizes.get(at).is_none()) {
            limits::ensure(cells.len() + width, MAX_CELLS, "durations")?;
            let details = self.details.get(at).and_then(Option::as_deref);
            let Some(details) = details.filter(|details| details.is_untimed) else {
                given.by_ref().take(width).for_each(|cell| cells.push(cell));
                continue;
            };
            let Some(RunTimeSource(estimate)) = estimate else {
                let fault =
                    "has neither `durations` nor `work`; give it one, or a history of run times";
                return Err(self.fault(at, fault));
            };
            let kind = details.kind.as_deref().unwrap_or(self.job_names.get(at));
            let (size, mut spread) = (details.size.map(Decimal::to_f64), 0.0_f64);
            for (name, machine) in self.machine_names.iter().zip(&self.machines) {
                let Some((mean, cv)) = estimate(kind, size, name, machine.speed.to_f64())
                    .filter(|(mean, _)| mean.is_finite() && *mean >= 0.0)
                else {
                    return Err(self.fault(at, "has no duration, and the history has none for it"));
                };
                cells.push(Some(thousandths(mean / self.unit.map_or(1.0, Unit::seconds))));
                spread = spread.max(cv);
            }
            if let Some(details) = self.details[at].as_mut().filter(|_| spread > 0.0) {
                details.is_cv_estimated = details.cv.is_none();
                details.cv.get_or_insert(thousandths(spread));
            }
        }
        self.cells = cells;
        Ok(())
    }
}

/// Rounded up, but not for the last bits of a float.
fn thousandths(value: f64) -> Decimal {
    Decimal::new((1e3 * value * (1.0 - 1e-12)).ceil() as u64, 3)
}
