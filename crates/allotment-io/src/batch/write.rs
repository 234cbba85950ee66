//! Writes a batch as problem JSON, an ETC matrix or a CSV table.

use std::io::{self, BufWriter, Write};

use allotment_core::{JobId, Labels, Machine, MachineId, Speed, Ticks};

use super::Batch;
use crate::decimal::{Decimal, power};
use crate::error::{Error, Result};
use crate::json::{OrNull, Text, VERSION, write_entries, write_list};
use crate::text::csv_cell;

impl Batch {
    /// Writes problem JSON, which holds any batch.
    ///
    /// # Errors
    /// If writing fails.
    pub fn write_json(&self, output: impl Write) -> Result<()> {
        let (mut output, problem) = (BufWriter::new(output), &self.problem);
        // A speed such as 1/3 has no decimal. Work is then written as its durations.
        let speeds: Option<Vec<_>> =
            problem.machines().iter().map(|machine| self.decimal_speed(machine.speed())).collect();
        let all_at_one = speeds.iter().flatten().all(|&speed| speed == Decimal::ONE);
        write!(output, "{{\n  \"version\": {VERSION}")?;
        let machines = problem.machine_ids().zip(problem.machines());
        write_entries(&mut output, "machines", machines, |output, (id, machine)| {
            let speed = speeds.as_ref().map_or(Decimal::ONE, |speeds| speeds[id.index()]);
            self.write_machine(output, id, machine, speed)
        })?;
        write_entries(&mut output, "jobs", problem.job_ids(), |output, job| {
            let work = problem.work(job).filter(|_| speeds.is_some());
            let fixed = problem.fixed_duration(job).filter(|_| all_at_one);
            let work = work.map(|work| self.work.decimal(work));
            self.write_job(output, job, work.or(fixed.map(|time| self.legend.time.decimal(time))))
        })?;
        output.write_all(b"\n}\n")?;
        Ok(output.flush()?)
    }

    /// Writes an ETC matrix with a header. It holds no names.
    ///
    /// # Errors
    /// If writing fails, or the batch has more to it than a duration for each job and machine.
    pub fn write_etc(&self, output: impl Write) -> Result<()> {
        let (mut output, problem) = (BufWriter::new(output), &self.problem);
        self.refuse_special_machines("an ETC matrix")?;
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
            writeln!(output, "{}", self.legend.time.show(duration))?;
        }
        Ok(output.flush()?)
    }

    /// Writes a table with a row for each job and a column for each machine.
    ///
    /// # Errors
    /// If writing fails, a machine has slots, windows or busy times, or a machine's name would be
    /// read as another kind of column.
    pub fn write_csv(&self, output: impl Write) -> Result<()> {
        let (mut output, problem) = (BufWriter::new(output), &self.problem);
        self.refuse_special_machines("a CSV table")?;
        super::roles::check_machine_columns(&self.legend.machines)?;
        let has_weights = problem.job_ids().any(|job| self.written_weight(job).is_some());
        output.write_all(b"job")?;
        output.write_all(if problem.has_deadlines() { b",deadline" } else { b"" })?;
        output.write_all(if has_weights { b",weight" } else { b"" })?;
        for name in self.legend.machines.iter() {
            write!(output, ",{}", csv_cell(name))?;
        }
        let write_time = |output: &mut BufWriter<_>, time: Option<Ticks>| match time {
            Some(time) => write!(output, ",{}", self.legend.time.show(time)),
            None => output.write_all(b","),
        };
        for job in problem.job_ids() {
            write!(output, "\n{}", csv_cell(self.job_name(job)))?;
            if problem.has_deadlines() {
                write_time(&mut output, problem.deadline(job))?;
            }
            if has_weights {
                write!(output, ",{}", self.legend.weight.show(problem.weight(job)))?;
            }
            for machine in problem.machine_ids() {
                write_time(&mut output, problem.duration(job, machine))?;
            }
        }
        output.write_all(b"\n")?;
        Ok(output.flush()?)
    }

    fn decimal_speed(&self, speed: Speed) -> Option<Decimal> {
        let (work, ticks) = speed.as_ratio();
        let scaled = |count: u64, places| u128::from(count) * u128::from(power(places));
        Decimal::ratio(scaled(work, self.legend.time.places), scaled(ticks, self.work.places))
            .ok()
            .filter(|speed| !speed.cut)
    }

    /// The job's weight, unless it is the default.
    fn written_weight(&self, job: JobId) -> Option<Decimal> {
        Some(self.legend.weight.decimal(self.problem.weight(job))).filter(|&w| w != Decimal::ONE)
    }

    fn refuse_special_machines(&self, format: &str) -> Result<()> {
        let is_special = |machine: &Machine| {
            machine.slots() != 1 || machine.busy_until(0) != 0 || has_windows(machine)
        };
        match self.problem.machines().iter().position(is_special) {
            Some(at) => Err(Error::new(format!(
                "{} has slots, windows or busy times, which {format} cannot hold; write JSON",
                self.machine(MachineId::new(at))
            ))),
            None => Ok(()),
        }
    }

    fn write_machine(
        &self,
        output: &mut impl Write,
        id: MachineId,
        machine: &Machine,
        speed: Decimal,
    ) -> io::Result<()> {
        let time = self.legend.time;
        write!(output, "{{\"name\": {}", Text(self.machine_name(id)))?;
        if machine.slots() != 1 {
            write!(output, ", \"slots\": {}", machine.slots())?;
        }
        if speed != Decimal::ONE {
            write!(output, ", \"speed\": {speed}")?;
        }
        if let Some(last) = (0..machine.slots()).rfind(|&slot| machine.busy_until(slot) > 0) {
            output.write_all(b", \"busy_until\": ")?;
            write_list(output, (0..=last).map(|slot| time.show(machine.busy_until(slot))))?;
        }
        if has_windows(machine) {
            output.write_all(b", \"windows\": ")?;
            let windows = machine.windows().iter().map(|window| {
                let until = window.until.map(|until| format!(", \"until\": {}", time.show(until)));
                format!("{{\"from\": {}{}}}", time.show(window.from), until.unwrap_or_default())
            });
            write_list(output, windows)?;
        }
        output.write_all(b"}")
    }

    fn write_job(
        &self,
        output: &mut impl Write,
        job: JobId,
        work: Option<Decimal>,
    ) -> io::Result<()> {
        let (problem, time) = (&self.problem, self.legend.time);
        write!(output, "{{\"name\": {}", Text(self.job_name(job)))?;
        if let Some(work) = work {
            write!(output, ", \"work\": {work}")?;
        } else {
            output.write_all(b", \"durations\": ")?;
            let row = problem.machine_ids().map(|machine| problem.duration(job, machine));
            write_list(output, row.map(|cell| OrNull(cell.map(|ticks| time.show(ticks)))))?;
        }
        if let Some(deadline) = problem.deadline(job) {
            write!(output, ", \"deadline\": {}", time.show(deadline))?;
        }
        if let Some(weight) = self.written_weight(job) {
            write!(output, ", \"weight\": {weight}")?;
        }
        output.write_all(b"}")
    }
}

fn has_windows(machine: &Machine) -> bool {
    machine.windows() != Machine::new().windows()
}
