//! `allotment forecast`.

mod saved;
mod summary;

use std::path::{Path, PathBuf};

use allotment::io::History;
use allotment::io::limits::MAX_LABELS;
use allotment::logistic::{Backtest, Evaluation, ForecastOptions, MAX_LAGS, Model};
use anyhow::{Context, Result};
use clap::Args;

use crate::flags::{self, Report};
use crate::{Ending, files, plot};
use saved::Saved;

/// Forecast who wins a contested resource next, and what share each tenant needs
#[derive(Args)]
#[command(after_help = "\
Examples:
  allotment forecast winners.csv --top 5 --plot shares.svg --save model.json
  allotment forecast today.csv --load model.json --save model.json")]
pub(crate) struct Forecast {
    /// One winner a line, a table with `winner` and perhaps `kind`, or an SWF log; oldest first
    #[arg(required_unless_present = "load")]
    history: Option<PathBuf>,
    /// The forecaster: weights shared by all players, or the model of Kumar et al.
    #[arg(long, value_name = "NAME", default_value_t = Model::Shared)]
    #[arg(value_parser = flags::one_of(Model::ALL.iter().copied()))]
    model: Model,
    /// How many past winners are features
    #[arg(long, value_name = "N", default_value_t = 15, value_parser = flags::count(1..=MAX_LAGS))]
    lags: usize,
    /// The share of the history to train on; the rest tests the model
    #[arg(long, value_name = "SHARE", default_value_t = 0.7, value_parser = flags::fraction)]
    train: f64,
    /// Keep only the rounds of the K most frequent winners
    #[arg(long, value_name = "K", value_parser = flags::count(1..=MAX_LABELS))]
    top: Option<usize>,
    /// The penalty on the coefficients
    #[arg(long, value_name = "X", default_value_t = 1.0, value_parser = flags::penalty)]
    l2: f64,
    /// Go on learning from each round after training
    #[arg(long)]
    online: bool,
    /// Draw the shares and the calibration
    #[arg(long, value_name = "OUT.svg", value_parser = flags::side_file())]
    plot: Option<PathBuf>,
    /// Save the model as it stands at the end of the history
    #[arg(long, value_name = "MODEL", value_parser = flags::side_file())]
    save: Option<PathBuf>,
    /// Go on from a saved model; the history, if any, holds the rounds since it was saved
    #[arg(long, value_name = "MODEL")]
    #[arg(conflicts_with_all = ["model", "lags", "train", "top", "l2", "online", "plot"])]
    load: Option<PathBuf>,
    #[command(flatten)]
    report: Report,
}

/// A history by name.
struct Rounds<'a> {
    winners: Vec<&'a str>,
    kinds: Option<Vec<&'a str>>,
}

impl<'a> Rounds<'a> {
    fn new(history: &'a History) -> Self {
        let named = |positions: &[usize], names: &'a [String]| {
            positions.iter().map(|&at| names[at].as_str()).collect()
        };
        Self {
            winners: named(history.winners(), history.players()),
            kinds: history.kinds().map(|kinds| named(kinds, history.kind_names())),
        }
    }
}

fn read_history(path: &Path) -> Result<History> {
    let history = files::read(path, History::read)?;
    files::warn_about(path, history.warnings());
    Ok(history)
}

impl Forecast {
    pub(crate) fn run(self) -> Result<Ending> {
        let (history, load) = (self.history.as_deref(), self.load.as_deref());
        files::check_inputs([history, load])?;
        // Only the new model may replace the old one.
        files::check_outputs(&[load], &[self.report.path()])?;
        let outputs = [self.report.path(), self.plot.as_deref(), self.save.as_deref()];
        files::check_outputs(&[history], &outputs)?;
        match load {
            Some(model) => self.resume(model)?,
            None => self.backtest(history.context("name a history")?)?,
        }
        Ok(Ending::Done)
    }

    fn options(&self) -> ForecastOptions {
        ForecastOptions::new().model(self.model).lags(self.lags).l2(self.l2).online(self.online)
    }

    fn backtest(&self, path: &Path) -> Result<()> {
        let history = read_history(path)?;
        let rounds = Rounds::new(&history);
        let test = Backtest::new(self.options()).train(self.train);
        let test = self.top.into_iter().fold(test, Backtest::top);
        let name = || files::name(path);
        let overall = if let Some(kinds) = &rounds.kinds {
            let found = test.run_by_kind(kinds, &rounds.winners).with_context(name)?;
            self.report.write(&found, |out| summary::write_by_kind(out, &found))?;
            found.overall
        } else {
            let found = test.run(&rounds.winners).with_context(name)?;
            self.report.write(&found, |out| summary::write(out, &found))?;
            found
        };
        files::warn_about(path, &overall.warnings);
        plot::save(self.plot.as_deref(), || plot::forecast(&overall))?;
        if let Some(target) = &self.save {
            self.fit(&rounds, &overall).with_context(name)?.write(target)?;
        }
        Ok(())
    }

    /// Fits to all the rounds of the players that were tested.
    fn fit(&self, rounds: &Rounds<'_>, tested: &Evaluation<&str>) -> Result<Saved> {
        let is_kept = |winner| self.top.is_none() || tested.shares.contains_key(winner);
        let kept = |labels: &[&str]| -> Vec<String> {
            let pairs = labels.iter().zip(&rounds.winners).filter(|(_, winner)| is_kept(*winner));
            pairs.map(|(&label, _)| label.to_owned()).collect()
        };
        let winners = kept(&rounds.winners);
        Ok(match &rounds.kinds {
            Some(kinds) => Saved::ByKind(self.options().fit_by_kind(&kept(kinds), &winners)?),
            None => Saved::Plain(Box::new(self.options().fit(&winners)?)),
        })
    }

    fn resume(&self, model: &Path) -> Result<()> {
        let mut model = files::read(model, Saved::read)?;
        let (mut rounds, mut predicted) = (0, 0);
        if let Some(path) = &self.history {
            let history = read_history(path)?;
            rounds = history.winners().len();
            predicted = model.observe(&Rounds::new(&history)).with_context(|| files::name(path))?;
        }
        let outlook = model.outlook(rounds, predicted);
        self.report.write(&outlook, |out| summary::write_outlook(out, &outlook))?;
        self.save.as_deref().map_or(Ok(()), |target| model.write(target))
    }
}
