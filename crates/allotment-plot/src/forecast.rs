//! The shares that a forecast expects, and how well its probabilities hold.

use allotment_logistic::Evaluation;
use plotters::prelude::{Circle, Color};

use crate::axis::Axis;
use crate::chart::{Area, Result, bar, figure, guide, key, panel};
use crate::style::{BLUE, GREY, shortened};
use crate::text::{counted, largest_first, percent};

const DRAWN_PLAYERS: usize = 12;

/// The shares that a forecast expects beside those that were won, and its calibration.
pub fn forecast(found: &Evaluation<&str>) -> Result<String> {
    let title = format!("The likeliest next winner is {}", shortened(found.next, 50));
    let last = found.baselines.last_winner;
    let subtitle = format!(
        "Accuracy {} and log-loss {:.3} in {} after training; “last winner again” has {} and {:.3}",
        percent(found.accuracy),
        found.log_loss,
        counted(found.tested, "round"),
        percent(last.accuracy),
        last.log_loss
    );
    figure(&title, &subtitle, 440, |area| {
        let (left, right) = area.split_horizontally(640);
        shares(&left, found)?;
        calibration(&right, found)
    })
}

fn shares(area: &Area<'_>, found: &Evaluation<&str>) -> Result<()> {
    let mut ranking = largest_first(&found.shares);
    ranking.truncate(DRAWN_PLAYERS);
    let caption = match found.shares.len() {
        all if all > ranking.len() => format!("The {} largest of {all} shares", ranking.len()),
        _ => "Share of the resource".to_owned(),
    };
    let won = |player| found.actual_shares.get(player).copied().unwrap_or(0.0);
    let most = ranking.iter().map(|&(player, share)| share.max(won(player))).fold(0.0, f64::max);
    let x = Axis::linear(0.0, 1.12 * most, 7).in_percent();
    let y = Axis::names(ranking.iter().map(|&(player, _)| player));
    key(area, &[("forecast", BLUE), ("won", GREY)])?;
    let mut panel = panel(area, (&caption, "share of the tested rounds"), &x, &y)?;
    let thickness = (0.08 * ranking.len() as f64).min(0.4);
    for (at, &(player, share)) in ranking.iter().enumerate() {
        let middle = -(at as f64);
        for (share, colour, edge) in [(share, BLUE, thickness), (won(player), GREY, -thickness)] {
            bar(&mut panel, (share, colour), (middle + edge, middle), (share, percent(share)))?;
        }
    }
    Ok(())
}

fn calibration(area: &Area<'_>, found: &Evaluation<&str>) -> Result<()> {
    let axis = Axis::linear(0.0, 1.0, 6).in_percent();
    let words = ("Predictions that came true", "their probability; a larger dot is more rounds");
    let mut panel = panel(area, words, &axis, &axis)?;
    guide(&mut panel, [(0.0, 0.0), (1.0, 1.0)])?;
    panel.draw_series(found.calibration.iter().map(|bin| {
        let radius = 3.0 + 12.0 * (bin.count as f64 / found.tested as f64).sqrt();
        Circle::new((bin.probability, bin.accuracy), radius, BLUE.mix(0.85).filled())
    }))?;
    Ok(())
}
