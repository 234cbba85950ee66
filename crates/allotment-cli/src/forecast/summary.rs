//! A forecast as text for people.

use std::collections::BTreeMap;
use std::io::{self, Write};

use allotment::logistic::{Evaluation, KindEvaluation};

use super::saved::{Next, Outlook};
use crate::text::Column::{Left, Right};
use crate::text::{bar, counted, fact, largest_first, percent, rest, table};

/// The JSON has them all.
const LISTED_PLAYERS: usize = 20;

pub(super) fn write(out: &mut dyn Write, found: &Evaluation<&str>) -> io::Result<()> {
    let Evaluation { rounds, trained, tested, baselines, .. } = found;
    fact(out, "next", favourite(found.next, &found.next_probabilities))?;
    fact(out, "model", format_args!("{}, {}", found.model, counted(found.lags, "lag")))?;
    fact(out, "rounds", format_args!("{rounds}: trained on {trained}, tested on {tested}"))?;
    if found.filtered > 0 {
        fact(out, "left out", format_args!("{} by --top", counted(found.filtered, "round")))?;
    }
    let scores = [
        ("this model", found.accuracy, found.log_loss),
        ("last winner again", baselines.last_winner.accuracy, baselines.last_winner.log_loss),
        ("majority", baselines.majority.accuracy, baselines.majority.log_loss),
    ];
    let rows = scores.iter().map(|(name, accuracy, log_loss)| {
        [(*name).to_owned(), format!("{:.2}%", 100.0 * accuracy), format!("{log_loss:.4}")]
    });
    table(out, &[Left("when tested"), Right("accuracy"), Right("log-loss")], rows)?;

    let ranking = largest_first(&found.shares);
    let rows = ranking.iter().take(LISTED_PLAYERS).map(|&(player, share)| {
        let [won, next] = [&found.actual_shares, &found.next_probabilities]
            .map(|shares| percent(shares.get(player).copied().unwrap_or(0.0)));
        [player.to_owned(), bar(share), percent(share), won, next]
    });
    let columns = [Left("player"), Left("share needed"), Right(""), Right("won"), Right("next")];
    table(out, &columns, rows)?;
    rest(out, ranking.len(), LISTED_PLAYERS)
}

pub(super) fn write_by_kind(
    out: &mut dyn Write,
    found: &KindEvaluation<&str, &str>,
) -> io::Result<()> {
    write(out, &found.overall)?;
    let rows = found.kinds.iter().map(|(&kind, it)| {
        let next = favourite(it.next, &it.next_probabilities);
        let log_loss = format!("{:.4}", it.log_loss);
        [kind.to_owned(), it.rounds.to_string(), percent(it.accuracy), log_loss, next]
    });
    let columns =
        [Left("kind"), Right("rounds"), Right("accuracy"), Right("log-loss"), Left("next")];
    table(out, &columns, rows)
}

pub(super) fn write_outlook(out: &mut dyn Write, outlook: &Outlook<'_>) -> io::Result<()> {
    let likeliest = |it: &Next<'_>| {
        it.next
            .map_or("nobody has won yet".to_owned(), |next| favourite(next, &it.next_probabilities))
    };
    if let Some(overall) = &outlook.overall {
        fact(out, "next", likeliest(overall))?;
    }
    fact(out, "new rounds", outlook.rounds)?;
    if let Some(accuracy) = outlook.accuracy {
        fact(out, "accuracy", percent(accuracy))?;
    }
    let Some(overall) = &outlook.overall else {
        let rows = outlook.kinds.iter().map(|(&kind, it)| [kind.to_owned(), likeliest(it)]);
        return table(out, &[Left("kind"), Left("next")], rows);
    };
    let ranking = largest_first(&overall.next_probabilities);
    let rows = ranking.iter().take(LISTED_PLAYERS);
    let rows = rows.map(|&(player, chance)| [player.to_owned(), bar(chance), percent(chance)]);
    table(out, &[Left("player"), Left("chance of being next"), Right("")], rows)?;
    rest(out, ranking.len(), LISTED_PLAYERS)
}

fn favourite(player: &str, chances: &BTreeMap<&str, f64>) -> String {
    format!("{player}, with a chance of {}", percent(chances.get(player).copied().unwrap_or(0.0)))
}
