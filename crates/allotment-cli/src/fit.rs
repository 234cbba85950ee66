//! `allotment fit`.

use std::io::{self, Write};
use std::iter::once;
use std::path::PathBuf;

use allotment::io::Dataset;
use allotment::logistic::{Classifier, FitReport, Regression};
use anyhow::{Context, Result};
use clap::Args;
use serde::Serialize;

use crate::flags::{self, Report};
use crate::text::Column::{Left, Right};
use crate::text::{counted, fact, rounded, table};
use crate::{Ending, files};

/// Fit a logistic regression to a table
#[derive(Args)]
#[command(after_help = "Example:\n  allotment fit runs.csv --target outcome --l2 0.5")]
pub(crate) struct Fit {
    /// A table with a header; its columns of numbers are the features
    data: PathBuf,
    /// The column that holds each row's class
    #[arg(long, value_name = "COLUMN")]
    target: String,
    /// The penalty on the coefficients: 0 for none, and the inverse of scikit-learn's C
    #[arg(long, value_name = "X", default_value_t = 1.0, value_parser = flags::penalty)]
    l2: f64,
    #[command(flatten)]
    report: Report,
}

#[derive(Serialize)]
struct Fitted<'a> {
    classes: &'a [String],
    features: &'a [String],
    rows: usize,
    intercept: PerClass<'a, f64>,
    coefficients: PerClass<'a, Vec<f64>>,
    #[serde(flatten)]
    report: &'a FitReport,
}

/// Two classes need one value, which is not written as a list.
#[derive(Serialize)]
#[serde(untagged)]
enum PerClass<'a, T> {
    Later(&'a T),
    Each(&'a [T]),
}

impl<'a, T> PerClass<'a, T> {
    fn new(values: &'a [T]) -> Self {
        if let [later] = values { Self::Later(later) } else { Self::Each(values) }
    }
}

impl Fit {
    pub(crate) fn run(self) -> Result<Ending> {
        files::check_outputs(&[Some(&self.data)], &[self.report.path()])?;
        let data = files::read(&self.data, |input| Dataset::read(input, &self.target))?;
        files::warn_about(&self.data, data.warnings());
        let rows: Vec<&[f64]> = data.rows().collect();
        let model = Regression::new().l2(self.l2).fit(&rows, data.targets());
        let model = model.with_context(|| files::name(&self.data))?;
        files::warn_about(&self.data, model.report().warning());
        let fitted = Fitted {
            classes: data.classes(),
            features: data.feature_names(),
            rows: rows.len(),
            intercept: PerClass::new(model.intercepts()),
            coefficients: PerClass::new(model.coefficients()),
            report: model.report(),
        };
        self.report.write(&fitted, |out| write_text(out, &data, &model))?;
        Ok(Ending::Done)
    }
}

fn write_text(out: &mut dyn Write, data: &Dataset, model: &Classifier<usize>) -> io::Result<()> {
    let (report, features) = (model.report(), data.feature_names());
    let size = [(data.rows().len(), "row"), (features.len(), "feature")];
    fact(out, "data", size.map(|(count, noun)| counted(count, noun)).join(", "))?;
    fact(out, "classes", data.classes().join(", "))?;
    fact(out, "log-loss", format_args!("{:.4} on these rows", report.log_loss))?;
    let answer = if report.converged { "yes" } else { "no" };
    fact(out, "converged", format_args!("{answer}, after {}", counted(report.iterations, "step")))?;

    let headings = match data.classes() {
        [_, later] => vec![format!("log-odds of {later}")],
        classes => classes.to_vec(),
    };
    let columns = Vec::from_iter(once(Left("feature")).chain(headings.iter().map(|it| Right(it))));
    let row = |name: &str, values: Vec<f64>| {
        Vec::from_iter(once(name.to_owned()).chain(values.into_iter().map(|it| rounded(it, 6))))
    };
    let rows = features
        .iter()
        .enumerate()
        .map(|(at, name)| row(name, model.coefficients().iter().map(|class| class[at]).collect()));
    table(out, &columns, once(row("(intercept)", model.intercepts().to_vec())).chain(rows))
}
