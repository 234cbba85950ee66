//! Random processes of winners. Of two players, C is 1 and D is 0.

use std::iter::successors;

use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// The encounters that the paper looks back on.
pub const LAGS: usize = 15;

/// A source of bids.
#[derive(Clone, Copy, Debug)]
pub struct Process {
    players: usize,
    /// How much past wins sway an independent bid. `None` for the Markov chain.
    sway: Option<f64>,
}

/// Bids, each with the winners before it.
#[derive(Clone, Debug)]
pub struct Bids {
    /// The last winners, latest first: a bit each for two players, otherwise one-hot.
    pub rows: Vec<Vec<f64>>,
    /// Who won each bid.
    pub winners: Vec<usize>,
    /// Who won just before it.
    pub last_winners: Vec<usize>,
}

impl Process {
    /// The windows of one [`markov_chain`].
    pub const MARKOV: Self = Self { players: 2, sway: None };
    /// For 2, 3, 4 and 5 players: each bid has a history of its own, drawn uniformly, and a
    /// player's recent wins in it raise its odds the most.
    pub const INDEPENDENT: [Self; 4] = [
        Self { players: 2, sway: Some(0.18) },
        Self { players: 3, sway: Some(0.11) },
        Self { players: 4, sway: Some(0.18) },
        Self { players: 5, sway: Some(0.27) },
    ];

    /// The number of players.
    pub fn players(&self) -> usize {
        self.players
    }

    /// Draws `count` bids.
    pub fn bids(&self, count: usize, seed: u64) -> Bids {
        let (histories, winners): (Vec<Vec<usize>>, _) = match self.sway {
            None => markov_chain(count + LAGS, seed)
                .windows(LAGS + 1)
                .map(|window| (window[..LAGS].iter().rev().copied().collect(), window[LAGS]))
                .unzip(),
            Some(sway) => {
                let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
                (0..count).map(|_| self.independent_bid(sway, &mut random)).unzip()
            }
        };
        let coded = if self.players == 2 { 1..2 } else { 0..self.players };
        let code = |&won: &usize| coded.clone().map(move |player| f64::from(player == won));
        Bids {
            rows: histories.iter().map(|history| history.iter().flat_map(code).collect()).collect(),
            winners,
            last_winners: histories.iter().map(|history| history[0]).collect(),
        }
    }

    fn independent_bid(&self, sway: f64, random: &mut Xoshiro256PlusPlus) -> (Vec<usize>, usize) {
        /// Brings C's share to the paper's 60%.
        const HEAD_START_OF_C: f64 = 9.0;
        let history: Vec<_> = (0..LAGS).map(|_| random.random_range(0..self.players)).collect();
        let mut points = vec![0.0; self.players];
        history.iter().enumerate().for_each(|(lag, &won)| points[won] += (LAGS - lag) as f64);
        if let [_, c] = &mut points[..] {
            *c += HEAD_START_OF_C;
        }
        let odds = WeightedIndex::new(points.iter().map(|points| (sway * points).exp()));
        (history, odds.expect("odds are positive").sample(random))
    }
}

/// C wins with probability 0.93 after C and 0.105 after D, which gives it 60% in the long run.
pub fn markov_chain(rounds: usize, seed: u64) -> Vec<usize> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let first = random.random_bool(0.6);
    let wins = successors(Some(first), |&c| Some(random.random_bool(if c { 0.93 } else { 0.105 })));
    wins.map(usize::from).take(rounds).collect()
}
