//! The engine on another problem: N queens, with a maximum neuron for each row.

use allotment_core::{Budget, Meter};
use allotment_neural::engine::{Ending, Inputs, MotionEquation, Network, maximum_neuron, run};

const SIZE: usize = 10;
const RESTART_INTERVAL: u64 = 50;

/// The outputs: the column that fires in each row.
struct Board([usize; SIZE]);

impl Board {
    /// The queens of other rows that attack this square.
    fn attacks(&self, row: usize, column: usize) -> usize {
        let others = self.0.iter().enumerate().filter(|&(other, _)| other != row);
        others.filter(|&(r, &c)| c == column || r.abs_diff(row) == c.abs_diff(column)).count()
    }
}

impl MotionEquation for Board {
    /// Attacks inhibit a square, and most of all the one that fires, so that its queen moves on.
    fn motion(&self, square: usize) -> f64 {
        let (row, column) = (square / SIZE, square % SIZE);
        let attacks = self.attacks(row, column) as f64;
        if self.0[row] == column { 1.0 - 3.0 * attacks } else { 1.5 - attacks }
    }
}

struct Queens {
    inputs: Inputs,
    board: Board,
}

impl Network for Queens {
    fn iterate(&mut self, iteration: u64, meter: &mut Meter) {
        if iteration.is_multiple_of(RESTART_INTERVAL) {
            self.inputs.randomize(-1.0..=0.0, iteration);
        }
        for row in 0..SIZE {
            let squares = row * SIZE..(row + 1) * SIZE;
            let inputs = squares.map(|square| self.inputs.step(square, &self.board, 1.0));
            self.board.0[row] = maximum_neuron(inputs).unwrap_or(0);
        }
        meter.spend(SIZE.pow(3) as u64);
    }

    fn has_converged(&self) -> bool {
        (0..SIZE).all(|row| self.board.attacks(row, self.board.0[row]) == 0)
    }
}

/// A solution and the iterations that it took.
fn solve() -> Option<(Board, u64)> {
    let inputs = Inputs::new(vec![0.0; SIZE * SIZE]).with_limit(3.0);
    let mut queens = Queens { inputs, board: Board([0; SIZE]) };
    let ran = run(&mut queens, 1_000, &mut Budget::default().start(u64::MAX), |_, _| {});
    (ran.ending == Ending::Converged).then_some((queens.board, ran.iterations))
}

fn main() -> Result<(), &'static str> {
    let (board, iterations) = solve().ok_or("the network did not converge")?;
    for column in board.0 {
        println!("{}Q{}", ". ".repeat(column), " .".repeat(SIZE - 1 - column));
    }
    println!("{SIZE} queens in {iterations} iterations");
    Ok(())
}

#[test]
fn no_two_queens_share_a_column_or_a_diagonal() {
    let (board, _) = solve().unwrap();
    for slope in [-1, 0, 1] {
        let lines = board.0.iter().zip(0..).map(|(&column, row)| column as i64 + slope * row);
        assert_eq!(lines.collect::<std::collections::HashSet<_>>().len(), SIZE);
    }
}
