//! Writes a batch that is no more than a matrix of durations.

use std::io::{BufWriter, Write};

use allotment_core::{Features, Labels, Machine, MachineId};
use csv::QuoteStyle;

use crate::batch::Batch;
use crate::batch::table::machines::machine_headings;
use crate::error::{Error, Result, csv_error};
use crate::output::text::{csv_cell, csv_writer};

impl Batch {
    /// Writes an ETC matrix with a header. It holds no names.
    ///
    /// # Errors
    /// If writing fails, or the batch has more to it than a duration for each job and machine.
    pub fn write_etc(&self, output: impl Write) -> Result<()> {
        let (mut output, problem) = (BufWriter::new(output), &self.problem);
        self.refuse_all_but_a_matrix("an ETC matrix")?;
        if let Some(job) = problem.job_ids().find(|&job| {
            problem.deadline(job).is_some()
                || self.written_weight(job).is_some()
                || problem.durations(job).count() < problem.machine_count()
        }) {
            return Err(Error::new(format!(
                "{} has a deadline, a weight or a machine where it may not run, which an ETC \
                 matrix cannot hold; write JSON or CSV",
                self.job(job)
            )));
        }
        writeln!(output, "{} {}", problem.job_count(), problem.machine_count())?;
        for (_, duration) in problem.job_ids().flat_map(|job| problem.durations(job)) {
            writeln!(output, "{}", self.labels.time.show(duration))?;
        }
        Ok(output.flush()?)
    }

    /// Writes a table with a row for each job and a column for each machine.
    ///
    /// # Errors
    /// If writing fails, or the batch has more to it than durations, deadlines and weights.
    pub fn write_csv(&self, output: impl Write) -> Result<()> {
        let Self { problem, labels, .. } = self;
        self.refuse_all_but_a_matrix("a CSV table")?;
        let machines = machine_headings(&Vec::from_iter(labels.machines.iter()));
        if machines.is_empty() {
            return Err(Error::new("a table needs a machine; write JSON"));
        }
        // The reader could take a bar outside quotes for the separator.
        let has_bars =
            labels.jobs.iter().chain(labels.machines.iter()).any(|name| name.contains('|'));
        let style = if has_bars { QuoteStyle::NonNumeric } else { QuoteStyle::Necessary };
        let mut table = csv_writer().quote_style(style).from_writer(output);
        let has_weights = problem.job_ids().any(|job| self.written_weight(job).is_some());
        let known = [("job", true), ("deadline", problem.has_deadlines()), ("weight", has_weights)];
        let known = known.into_iter().filter_map(|(name, is_used)| is_used.then_some(name));
        let header = known
            .chain(machines.iter().map(String::as_str))
            .map(|name| csv_cell(name).into_owned());
        table.write_record(header).map_err(csv_error)?;
        for job in problem.job_ids() {
            let deadline =
                problem.has_deadlines().then(|| self.written_time(problem.deadline(job)));
            let weight = has_weights.then(|| Some(labels.weight.decimal(problem.weight(job))));
            table.write_field(&*csv_cell(self.job_name(job))).map_err(csv_error)?;
            for cell in deadline
                .into_iter()
                .chain(weight)
                .chain(problem.modes(job).flat_map(|mode| self.row(mode)))
            {
                let mut buffer = Default::default();
                let text = cell.map_or("", |number| number.spell(&mut buffer));
                table.write_field(text).map_err(csv_error)?;
            }
            table.write_record(None::<&str>).map_err(csv_error)?;
        }
        Ok(table.flush()?)
    }

    fn refuse_all_but_a_matrix(&self, format: &str) -> Result<()> {
        let problem = &self.problem;
        let catalog = &self.labels.catalog;
        let others = [
            (catalog.resources.names.len() > 0, "resources"),
            (catalog.families.len() > 0, "families"),
            (!self.prices.is_empty(), "prices"),
            (catalog.tags.len() > 0, "tags"),
            (!self.details.is_empty(), "commands, files, time limits, kinds, sizes or a cv"),
        ];
        let others = others.into_iter().filter(|other| other.0).map(|other| other.1.to_owned());
        if let Some(what) =
            problem.features().beyond(Features::BASIC).map(|it| it.to_string()).chain(others).next()
        {
            return Err(Error::new(format!(
                "the batch has {what}, which {format} is not written with; write JSON"
            )));
        }
        let is_special =
            |machine: &Machine| machine.slot_limit() != Some(1) || !machine.is_always_free();
        match self.problem.machines().iter().position(is_special) {
            Some(at) => Err(Error::new(format!(
                "{} has slots, windows or busy times, which {format} cannot hold; write JSON",
                self.machine(MachineId::new(at))
            ))),
            None => Ok(()),
        }
    }
}
