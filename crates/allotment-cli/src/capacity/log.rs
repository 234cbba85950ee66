//! The fewest processors that keep a log's waits short.

use std::io::{self, Write};
use std::path::Path;

use allotment::capacity::fewest;
use allotment::sim::Batching;
use anyhow::Result;
use serde::Serialize;

use super::Capacity;
use crate::plot;
use crate::simulate::{MAX_PROCESSORS, parallel, policies};
use crate::text::Column::Right;
use crate::text::{counted, fact, rounded, table};

#[derive(Serialize)]
struct Findings<'a> {
    processors: Option<usize>,
    limit: f64,
    policy: &'a str,
    predictor: String,
    widest_job: usize,
    skipped: usize,
    curve: Vec<Point>,
}

#[derive(Serialize)]
struct Point {
    processors: usize,
    p95_wait: f64,
}

impl Capacity {
    /// Returns whether some number of processors is enough.
    pub(super) fn size_for_log(&self, path: &Path, limit: f64) -> Result<bool> {
        let (policy, predictor) =
            (self.policy.as_deref().unwrap_or("auto"), self.predictor.unwrap_or_default());
        let (trace, workload) = parallel(path, MAX_PROCESSORS, predictor.run_times())?;
        let policies = policies(0, Batching::default());
        let attempt = |processors| {
            let comparison = predictor
                .run_times()
                .simulation(workload.clone(), processors)?
                .compare(&policies, [policy])?;
            let figures = &comparison.runs[0].figures;
            anyhow::Ok(figures.p95_wait.filter(|_| figures.completed == figures.submitted))
        };
        // On fewer processors than its widest job the log would be another, and a lighter one.
        let (sizes, guess) =
            (trace.widest()..=MAX_PROCESSORS, (1.5 * trace.mean_demand()) as usize);
        let sizing = fewest(sizes, guess, limit, &self.options(), attempt)?;
        let processors = sizing.size;
        let curve =
            Vec::from_iter(sizing.trials.iter().filter_map(|(&size, &wait)| Some((size, wait?))));
        let findings = Findings {
            processors,
            limit,
            policy,
            predictor: predictor.to_string(),
            widest_job: trace.widest(),
            skipped: trace.skipped().total(),
            curve: curve
                .iter()
                .map(|&(processors, p95_wait)| Point { processors, p95_wait })
                .collect(),
        };
        self.report.write(&findings, |out| findings.write(out))?;
        plot::save(self.plot.as_deref(), || {
            let subtitle = format!("Policy {policy}, with {predictor} run times");
            let names = ("processors", "95th percentile of the wait");
            plot::capacity(
                (&findings.answer(), &subtitle),
                names,
                &curve,
                (limit, processors),
                Some(1.0),
            )
        })?;
        Ok(processors.is_some())
    }
}

impl Findings<'_> {
    fn answer(&self) -> String {
        let goal = format!("95% of the jobs wait at most {} s", self.limit);
        match self.processors {
            Some(count) => format!("With {}, {goal}", counted(count, "processor")),
            None => format!("Not even with {MAX_PROCESSORS} processors do {goal}"),
        }
    }

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        match self.processors {
            Some(count) if count == self.widest_job => {
                writeln!(out, "{}. The widest job needs that many.", self.answer())
            }
            Some(count) => writeln!(out, "{}. With {} they do not.", self.answer(), count - 1),
            None => writeln!(out, "{}.", self.answer()),
        }?;
        fact(out, "policy", self.policy)?;
        fact(out, "run times", &self.predictor)?;
        let rows = self.curve.iter().map(|it| [it.processors.to_string(), rounded(it.p95_wait, 4)]);
        table(out, &[Right("processors"), Right("95% wait at most, s")], rows)
    }
}
