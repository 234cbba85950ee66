//! Sets a run up, and writes what came of it.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use allotment::JobId;
use allotment::io::{Batch, Cluster, RunTimeLog, Start};
use allotment_runner::{
    Backend, Local, Node, Partition, Report, Reuse, RunError, Runner, Slurm, State,
};
use anyhow::{Context, Result, ensure};

use super::status::named;
use super::watcher::Watcher;
use super::{Place, Run, SlurmFlags, history, signals, summary};
use crate::{Ending, estimate, files, plot, terminal};

/// What a job is taken to last at speed 1 until something has been measured, in seconds.
const GUESS: f64 = 1.0;

impl Run {
    pub(super) fn execute(&self, file: &Path) -> Result<Ending> {
        let partition = self.partition()?;
        let gpus = self.gpus()?;
        let nodes = match &partition {
            Some(partition) => partition.nodes(),
            None => vec![this_computer(gpus.as_deref())?],
        };
        let origin = State::peek(&self.folder(file)?, named(file))?.origin(&self.reuse());
        let batch = self.read_batch(file, &nodes, partition.as_ref(), origin)?;
        let in_file = || files::name(file);
        partition.iter().try_for_each(|it| it.check(&batch)).with_context(in_file)?;
        let runner = self.runner(&batch).with_context(in_file)?.with_gpus(gpus);

        // The outputs may be in the state's folder, so that comes first.
        let (folder, state) = self.open_state(file)?;
        let history = self.history.clone().unwrap_or_else(|| folder.join("history.csv"));
        let appended = state.is_some().then_some(history.as_path());
        let outputs = [self.report.path(), self.gantt.as_deref(), appended];
        let journal = folder.join("journal.jsonl");
        files::check_outputs(&[Some(file), self.input.cluster_path(), Some(&journal)], &outputs)?;
        if state.is_some() && self.history.is_none() && history.exists() {
            let jobs = batch.problem().job_count();
            history::tidy(&history, jobs).with_context(|| files::name(&history))?;
        }
        let past = history.exists().then(|| estimate::read_history(&history)).transpose()?;
        let runner = runner.with_history(past.unwrap_or_default());

        let report = match state {
            None => runner.dry_run_for(&folder, named(file))?,
            Some(mut state) => {
                state.check_owner(self.fresh)?;
                let log = RunTimeLog::append_to(&history).with_context(|| files::name(&history))?;
                let mut backend = self.backend(&state, partition, &batch)?;
                let mut watcher = Watcher::new(&batch, log, &history, self.confidence);
                terminal::stoppable(|cancel| {
                    let runner = runner.with_requests(signals::requests(cancel.clone(), self.on)?);
                    anyhow::Ok(runner.run(&mut state, &mut *backend, |it| watcher.hear(it))?)
                })?
            }
        };
        self.write(&batch, &report)
    }

    fn reuse(&self) -> Reuse {
        let mut reuse = Reuse::default();
        (reuse.label, reuse.fresh) = (self.label.clone(), self.fresh);
        reuse.resume = self.resume || !self.only.is_empty();
        reuse
    }

    fn runner(&self, batch: &Batch) -> Result<Runner> {
        let find = |name: &String| {
            batch.job_id(name).with_context(|| format!("--only names {name:?}, which is no job"))
        };
        let only = self.only.iter().map(find).collect::<Result<Vec<JobId>>>()?;
        let runner =
            Runner::new(batch)?.with_retries(self.retries).with_confidence(self.confidence);
        let runner = runner.with_reuse(self.reuse()).with_only(only);
        Ok(self.shell.iter().fold(runner, |runner, shell| runner.with_shell(shell.0.clone())))
    }

    fn folder(&self, file: &Path) -> Result<PathBuf, RunError> {
        self.state.clone().map_or_else(|| State::default_folder(named(file)), Ok)
    }

    /// The state's folder, and the state unless the run is dry.
    fn open_state(&self, file: &Path) -> Result<(PathBuf, Option<State>)> {
        loop {
            let folder = self.folder(file)?;
            let state = (!self.dry_run).then(|| State::open_for(&folder, named(file))).transpose();
            // Another file of this name may have taken the folder a moment ago.
            if self.folder(file)? == folder {
                return Ok((folder, state?));
            }
        }
    }

    fn partition(&self) -> Result<Option<Partition>> {
        if self.on == Place::Local {
            ensure!(
                self.slurm == SlurmFlags::default(),
                "--partition, --account, --time, --sbatch and --max-jobs need --on slurm"
            );
            return Ok(None);
        }
        ensure!(
            self.gpus.is_none(),
            "--gpus is for this computer; Slurm tells what its nodes have"
        );
        let SlurmFlags { partition, account, time, sbatch, .. } = &self.slurm;
        let account = account.iter().map(|name| format!("--account={name}"));
        let time = time.iter().map(|limit| format!("--time={limit}"));
        let options = account.chain(time).chain(sbatch.iter().cloned()).collect();
        Ok(Some(Partition::find(partition.as_deref(), options)?))
    }

    /// The ids of the GPUs to hand out, if anything tells.
    fn gpus(&self) -> Result<Option<Vec<String>>> {
        let found = (self.on == Place::Local).then(Local::gpus).flatten();
        let Some(count) = self.gpus else { return Ok(found) };
        let ids = found.unwrap_or_else(|| (0..count).map(|id| id.to_string()).collect());
        ensure!(count <= ids.len(), "--gpus is {count}, but this process may use {}", ids.len());
        Ok(Some(ids[..count].to_vec()))
    }

    /// Clock times count from the origin of a run that goes on, and else from now.
    fn read_batch(
        &self,
        file: &Path,
        nodes: &[Node],
        partition: Option<&Partition>,
        origin: Option<SystemTime>,
    ) -> Result<Batch> {
        ensure!(!self.input.has_start(), "a run begins at once, so it cannot take --start");
        let cluster = nodes.iter().try_fold(Cluster::new(), |cluster, node| {
            cluster.with_machine(&node.name, node.amounts(), node.tags.iter().map(String::as_str))
        })?;
        let mut licences = partition.into_iter().flat_map(Partition::licences);
        let cluster =
            licences.try_fold(cluster, |it, (name, count)| it.with_shared(name, *count))?;
        let start = Start::at(origin.unwrap_or_else(SystemTime::now));
        let options =
            self.input.options(file)?.with_default_cluster(cluster).with_default_start(start);
        files::read_batch_with(
            file,
            &options.with_estimate(|_, _, _, speed| Some((GUESS / speed, 0.0))),
        )
    }

    fn backend(
        &self,
        state: &State,
        partition: Option<Partition>,
        batch: &Batch,
    ) -> Result<Box<dyn Backend>> {
        if let Some(partition) = partition {
            let most = self.slurm.max_jobs.unwrap_or(Slurm::MOST_JOBS);
            return Ok(Box::new(Slurm::new(state, partition, batch)?.with_most_jobs(most)));
        }
        let mut supervisor = Command::new(env::current_exe().context("cannot find this program")?);
        supervisor.args(["run", "--supervise"]);
        Ok(Box::new(Local::new(state, supervisor)?))
    }

    fn write(&self, batch: &Batch, report: &Report) -> Result<Ending> {
        self.report.write(report, |out| {
            summary::write(out, report, plot::Kinds::of(batch), self.dry_run, self.list)
        })?;
        plot::save_gantt(self.gantt.as_deref(), || summary::gantt(batch, report, self.dry_run))?;
        let is_well = !report.interrupted && !summary::has_failures(report);
        Ok(if is_well { Ending::Done } else { Ending::Wanting })
    }
}

fn this_computer(gpus: Option<&[String]>) -> Result<Node> {
    let mut node = Local::node()?;
    // With none, a job that needs one is skipped with that reason, and the others run.
    node.resources.push(("gpus".to_owned(), gpus.map_or(0, <[_]>::len) as u64));
    Ok(node)
}
