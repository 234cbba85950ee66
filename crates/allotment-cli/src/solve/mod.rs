//! `allotment solve`.

mod kinds;
mod loads;
mod summary;

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::time::Duration;

use allotment::io::{Batch, WarmStart};
use allotment::{Budget, Progress, Schedule, Solution, SolveOptions, schedulers, solve_batch};
use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};

use crate::risk::{Promise, PromiseFlags};
use crate::{Ending, estimate, files, flags, plot, terminal};

const DEFAULT_SOLVER: &str = "auto";
const MAX_THREADS: usize = 256;
/// Some thirty years.
const MAX_SECONDS: f64 = 1e9;

/// Schedule a batch, and prove how good the schedule is
#[derive(Args)]
#[command(after_help = "\
Without --time-limit, one seed gives one schedule. Ctrl-C prints the best schedule so far.

Examples:
  allotment solve batch.json --time-limit 0.5 --output plan.json --gantt plan.svg
  allotment solve batch.json --warm-start plan.json --move-cost 2
  allotment solve report.xml --machines 8 --format csv")]
pub(crate) struct Solve {
    /// The batch: a table, problem JSON, a JUnit report, WfFormat, an ETC matrix, .fjs, .jsp or .sm
    file: PathBuf,
    /// The method
    #[arg(long, value_name = "NAME", default_value = DEFAULT_SOLVER)]
    #[arg(value_parser = flags::one_of(schedulers(0).map(|it| it.name().to_owned())))]
    solver: String,
    /// Search for this long at most, in seconds or as in 500ms; reading and writing do not count
    #[arg(long, value_name = "TIME", value_parser = flags::seconds(0.0..=MAX_SECONDS))]
    time_limit: Option<f64>,
    /// Search for this many units of about a nanosecond, which gives one result on any computer
    #[arg(long, value_name = "UNITS", value_parser = flags::whole)]
    work_limit: Option<u64>,
    /// The seed of the search
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = flags::whole)]
    seed: u64,
    /// Search on this many threads
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = flags::count(1..=MAX_THREADS))]
    threads: usize,
    /// Start from an earlier schedule, as JSON
    #[arg(long, value_name = "SCHEDULE")]
    warm_start: Option<PathBuf>,
    /// Move a job off its earlier machine only to gain this much, in the file's unit or as in 2min
    #[arg(long, value_name = "TIME", requires = "warm_start")]
    move_cost: Option<String>,
    /// Whether jobs that cannot be on time are left out, or run after the others
    #[arg(long, value_enum, value_name = "WHAT", default_value = "drop")]
    late: Late,
    #[command(flatten)]
    promise: PromiseFlags,
    /// Past runs, which give jobs without a duration one and show --confidence how run times vary
    #[arg(long, value_name = "FILE")]
    history: Option<PathBuf>,
    /// List every job in the text, however many there are
    #[arg(long)]
    list: bool,
    /// Draw the schedule: as SVG, or with OUT.html as a page to zoom and search
    #[arg(long, value_name = "OUT.svg", value_parser = flags::side_file())]
    gantt: Option<PathBuf>,
    /// How to write the schedule [default: the extension of --output, or text]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Write the schedule to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    input: flags::BatchFlags,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Late {
    Drop,
    Run,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    Csv,
}

impl Solve {
    pub(crate) fn run(self) -> Result<Ending> {
        self.check()?;
        let reading = self.input.options(&self.file)?;
        let (batch, history) = estimate::read_batch(&self.file, &reading, self.history.as_deref())?;
        let model = self.promise.model(&batch, &history, self.seed);
        let options = self.options(&batch)?.with_risk_model(model);
        let solution = terminal::stoppable(|cancel| {
            let budget = with_progress(self.budget().with_cancel(cancel.clone()), &batch);
            solve_batch(batch, &options.with_budget(budget))
        })
        .with_context(|| files::name(&self.file))?;
        let (batch, outcome) = (solution.batch(), solution.outcome());
        self.write(&solution, Promise::of(&solution).as_ref())?;
        plot::save_gantt(self.gantt.as_deref(), || plot::Gantt::of_plan(batch, outcome))?;
        Ok(if outcome.schedule().unplaced().is_empty() { Ending::Done } else { Ending::Wanting })
    }

    fn check(&self) -> Result<()> {
        if self.solver != DEFAULT_SOLVER {
            ensure!(self.warm_start.is_none(), "--warm-start needs --solver {DEFAULT_SOLVER}");
            if self.threads > 1 {
                terminal::warn(format_args!("{} runs on one thread", self.solver));
            }
        }
        let inputs = [Some(&*self.file), self.input.cluster_path(), self.history.as_deref()];
        files::check_inputs([inputs[0], inputs[1], inputs[2], self.warm_start.as_deref()])?;
        // Only the new schedule may replace the one that it started from.
        files::check_outputs(&[self.warm_start.as_deref()], &[self.gantt.as_deref()])?;
        files::check_outputs(&inputs, &[self.output.as_deref(), self.gantt.as_deref()])
    }

    fn options(&self, batch: &Batch) -> Result<SolveOptions> {
        let move_cost = self.move_cost.as_deref().unwrap_or("0");
        let earlier = self.warm_start.as_deref().map(|path| read_warm_start(path, batch));
        Ok(SolveOptions::new()
            .with_scheduler(&self.solver)
            .with_prover(allotment::ClauseLearning::new())
            .with_seed(self.seed)
            .with_threads(self.threads)
            .with_late_jobs(self.late == Late::Run)
            .with_move_cost(batch.parse_time(move_cost).context("--move-cost")?)
            .with_warm_start(earlier.transpose()?))
    }

    fn budget(&self) -> Budget {
        let time = self.time_limit.map(Duration::from_secs_f64);
        let budget = time.map(Budget::time).unwrap_or_default();
        self.work_limit.into_iter().fold(budget, Budget::with_work)
    }

    fn write(&self, solution: &Solution, promise: Option<&Promise<'_>>) -> Result<()> {
        let path = self.output.as_deref().filter(|path| !files::is_standard(path));
        let write_as = |path, format| {
            files::write(path, |out| match (format, promise) {
                (Format::Text, _) => {
                    promise.map_or(Ok(()), |promise| promise.write_lead(out))?;
                    Ok(summary::write(out, solution, self.list)?)
                }
                (Format::Json, _) => Ok(solution.write_json(out)?),
                (Format::Csv, _) => Ok(solution.write_csv(out)?),
            })
        };
        let format = self.format.or_else(|| flags::by_extension(path)).unwrap_or(Format::Text);
        if !matches!(format, Format::Text) {
            files::warn_about(&self.file, solution.rounding_caveat());
        }
        promise.inspect(|promise| promise.warn(!matches!(format, Format::Csv)));
        write_as(path, format)?;
        if path.is_some() && io::stdout().is_terminal() {
            write_as(None, Format::Text)?;
        }
        Ok(())
    }
}

fn read_warm_start(path: &Path, batch: &Batch) -> Result<Schedule> {
    let plan = files::read(path, |input| WarmStart::read(batch, input))?;
    files::warn_about(path, plan.warnings());
    Ok(plan.schedule().clone())
}

/// Shows the best schedule so far, until the budget is dropped.
fn with_progress(budget: Budget, batch: &Batch) -> Budget {
    let (line, time) = (terminal::progress("{spinner} {elapsed} {wide_msg}"), batch.time_scale());
    if line.is_hidden() {
        return budget;
    }
    line.set_message("searching (Ctrl-C stops)");
    budget.with_progress(move |Progress { makespan, lower_bound, unplaced, .. }| {
        let rest = match unplaced {
            0 => format!("lower bound {}", time.show(lower_bound)),
            _ => format!("{unplaced} left out"),
        };
        line.set_message(format!("makespan {}, {rest} (Ctrl-C stops)", time.show(makespan)));
    })
}
