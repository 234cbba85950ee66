//! What a proof about a rounded batch says about its file.

use allotment_core::{
    Certificate, JobId, Mapping, ModeId, Problem, RunTime, Ticks, verify_certificate,
};

use super::Batch;

/// Which of a file's times are no whole numbers of ticks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Rounding {
    #[default]
    None,
    /// Work divided by speed.
    Quotients,
    /// Any may be.
    All,
}

impl Batch {
    /// Whether some time had to be rounded, as work divided by a speed of 3 is. Schedules are valid
    /// for the file all the same, but bounds and proofs hold only for the rounded times.
    pub fn is_rounded(&self) -> bool {
        self.rounding != Rounding::None
    }

    /// For a [rounded](Self::is_rounded) batch, the problem with its times rounded the other way.
    /// What is proved impossible there is impossible for the file's exact times too.
    pub fn relaxation(&self) -> Option<Problem> {
        let problem = self.is_rounded().then_some(&self.problem)?;
        let speeds = problem.machines().iter().map(|machine| machine.speed().as_ratio());
        let fastest = speeds.map(|(work, ticks)| work.div_ceil(ticks)).max().unwrap_or(0);
        let ticks = Ticks::from(self.rounding == Rounding::All);
        let work = fastest.saturating_add(ticks).saturating_mul(1 + ticks);
        problem.map(&Relaxed { ticks, work }).build().ok()
    }

    /// Whether the certificate also proves its claim about the file's exact times.
    pub fn holds_unrounded(&self, certificate: &Certificate) -> bool {
        let certificate = certificate.clone().with_grain(1);
        !self.is_rounded()
            || self.relaxation().is_some_and(|it| verify_certificate(&it, &certificate).is_ok())
    }
}

struct Relaxed {
    /// The most by which a time, or an amount of work, may have been rounded against the jobs.
    ticks: Ticks,
    work: u64,
}

impl Mapping for Relaxed {
    fn opening(&self, time: Ticks) -> Ticks {
        time.saturating_sub(self.ticks)
    }

    fn closing(&self, time: Ticks) -> Ticks {
        time.saturating_add(self.ticks)
    }

    fn run_time(&self, _: JobId, _: ModeId, run_time: RunTime) -> RunTime {
        let less = if matches!(run_time, RunTime::Work(_)) { self.work } else { self.ticks };
        run_time.map(|size| size.saturating_sub(less))
    }

    fn wait(&self, time: Ticks) -> Ticks {
        time.saturating_sub(self.ticks)
    }
}
