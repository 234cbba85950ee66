//! The cheapest mix of machines that finishes a batch by a time.

use std::io::{self, Write};

use allotment::capacity::{CheapestMix, Mix};
use allotment::io::{Batch, terminal_safe};
use anyhow::Result;

use super::Capacity;
use crate::plot;
use crate::text::Column::{Left, Right};
use crate::text::{Times, percent_at_most, rounded, table};

impl Capacity {
    /// Returns whether some mix is done in time. `goal` says when that is.
    pub(super) fn report_mix(
        &self,
        batch: &Batch,
        found: &CheapestMix,
        goal: &str,
    ) -> Result<bool> {
        let (answer, proof) = sentences(found, goal);
        self.report.write(found, |out| {
            writeln!(out, "{}. {proof}.", terminal_safe(&answer))?;
            write_curve(out, Times::of(batch), found)
        })?;
        plot::save(self.plot.as_deref(), || {
            let curve = Vec::from_iter(found.curve.iter().map(|it| (name(it), it.end(), it.cost)));
            let unit = batch.seconds_per_unit().or(Some(1.0));
            plot::cost((&answer, &proof), &curve, found.finish_by, unit)
        })?;
        Ok(found.best.is_some())
    }
}

/// `2 × large + 1 × small`.
fn name(mix: &Mix) -> String {
    Vec::from_iter(mix.mix.iter().map(|(kind, count)| format!("{count} × {kind}"))).join(" + ")
}

fn money(amount: f64) -> String {
    if amount >= 10.0 { format!("{amount:.2}") } else { rounded(amount, 4) }
}

/// The answer, and what is proved of it.
fn sentences(found: &CheapestMix, goal: &str) -> (String, String) {
    let Some(best) = &found.best else {
        let proof = match found.proved {
            true => "It is proved that there is none",
            false => "That there is none is not proved",
        };
        return (format!("No mix was found with which the batch is {goal}"), proof.to_owned());
    };
    let proof = match found.cost_bound {
        _ if found.proved => "It is proved that no mix is cheaper".to_owned(),
        Some(bound) => {
            let saving = percent_at_most(1.0 - bound / best.cost);
            format!("It is proved that no mix saves more than {saving} of that")
        }
        None => "No cheaper mix was found".to_owned(),
    };
    (format!("With {} the batch is {goal}, for {}", name(best), money(best.cost)), proof)
}

fn write_curve(out: &mut dyn Write, times: Times<'_>, found: &CheapestMix) -> io::Result<()> {
    if found.curve.is_empty() {
        return Ok(());
    }
    let rows = found.curve.iter().map(|mix| {
        let note = match found.best.as_ref() {
            Some(best) if best == mix => "cheapest in time",
            _ if mix.end() > found.finish_by => "too late",
            _ => "",
        };
        let [price, cost] = [mix.price_per_hour, mix.cost].map(money);
        [name(mix), price, times.length(mix.end()), cost, note.to_owned()]
    });
    table(out, &[Left("mix"), Right("per hour"), Right("takes"), Right("cost"), Left("")], rows)
}
