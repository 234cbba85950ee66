//! Variables and constraints on their way into Pumpkin.

use pumpkin_core::Solver;
use pumpkin_core::options::{RestartOptions, SequenceGeneratorType, SolverOptions};
use pumpkin_core::predicates::Predicate;
use pumpkin_core::proof::InferenceCode;

use crate::propagators::{Edge, Interval, Linear, Precedences, Shared, Term, Timetable};
use crate::tuning::{MOST_LONG_CLAUSES, RESTART_CONFLICTS, work};
use crate::variable::{Int, always, is_constant};

#[derive(Debug)]
pub(crate) struct Formula {
    solver: Solver,
    pub(crate) shared: Shared,
    /// By variable, the value to try first.
    targets: Vec<i32>,
    /// They go in last, since Pumpkin takes no variable after a clause that fails.
    clauses: Vec<Vec<Predicate>>,
    edges: Vec<Edge>,
    pub(crate) has_timetable: bool,
}

impl Formula {
    pub(crate) fn new() -> Self {
        // Pumpkin's default waits for 10,000 conflicts, which is most of a second.
        let restart_options = RestartOptions {
            sequence_generator_type: SequenceGeneratorType::Luby,
            base_interval: RESTART_CONFLICTS,
            min_num_conflicts_before_first_restart: 0,
            lbd_coef: 0.0,
            num_assigned_coef: f64::INFINITY,
            ..RestartOptions::default()
        };
        let mut options =
            SolverOptions { restart_options, memory_preallocated: 0, ..SolverOptions::default() };
        options.learning_options.max_num_high_lbd_nogoods = MOST_LONG_CLAUSES;
        let mut solver = Solver::with_options(options);
        let shared = Shared::new(InferenceCode::unknown_label(solver.new_constraint_tag()));
        shared.spend(work::ENGINE);
        Self {
            solver,
            shared,
            targets: vec![1],
            clauses: Vec::new(),
            edges: Vec::new(),
            has_timetable: false,
        }
    }

    pub(crate) fn integer(&mut self, least: i32, most: i32, target: i32) -> Int {
        if least == most {
            return Int::constant(least);
        }
        self.targets.push(target);
        Int { id: self.solver.new_bounded_integer(least, most), offset: 0 }
    }

    pub(crate) fn literal(&mut self, target: bool) -> Predicate {
        self.integer(0, 1, target.into()).at_least(1)
    }

    /// `None` if the literal can still go either way.
    pub(crate) fn truth(&self, literal: Predicate) -> Option<bool> {
        let (id, value) = (literal.get_domain(), literal.get_right_hand_side());
        let (least, most) = (self.solver.lower_bound(&id), self.solver.upper_bound(&id));
        match literal.is_lower_bound_predicate() {
            true => (value <= least || value > most).then_some(value <= least),
            false => (value >= most || value < least).then_some(value >= most),
        }
    }

    /// At least one of them holds.
    pub(crate) fn clause(&mut self, literals: impl IntoIterator<Item = Predicate>) {
        let mut clause: Vec<_> =
            literals.into_iter().filter(|&it| self.truth(it) != Some(false)).collect();
        clause.sort_unstable();
        clause.dedup();
        if clause.iter().all(|&it| self.truth(it).is_none() && !clause.contains(&!it)) {
            self.clauses.push(clause);
        }
    }

    /// If `when` holds, `from <= to`.
    pub(crate) fn edge(&mut self, when: Predicate, from: Int, to: Int) {
        let latest = self.solver.upper_bound(&from.id) + from.offset;
        let earliest = self.solver.lower_bound(&to.id) + to.offset;
        if is_constant(from.at_least(0)) {
            self.clause([!when, to.at_least(latest)]);
        } else if is_constant(to.at_least(0)) {
            self.clause([!when, from.at_most(earliest)]);
        } else if latest > earliest && when != !always() {
            self.edges.push(Edge { when, from, to });
        }
    }

    pub(crate) fn sum_at_most(&mut self, terms: Vec<Term>, limit: u128) {
        self.solver.add_propagator(Linear::new(terms, limit, self.shared.clone()));
    }

    pub(crate) fn cumulative(&mut self, tasks: Vec<Interval>, capacity: u64) {
        self.has_timetable = true;
        self.shared.spend(work::VARIABLE * tasks.len() as u64);
        self.solver.add_propagator(Timetable::new(tasks, capacity, self.shared.clone()));
    }

    /// The solver and the targets.
    pub(crate) fn finish(self) -> (Solver, Vec<i32>) {
        let Self { mut solver, shared, targets, clauses, edges, .. } = self;
        shared.spend(work::VARIABLE * targets.len() as u64 + work::CLAUSE * clauses.len() as u64);
        solver.add_propagator(Precedences::new(&edges, targets.len(), shared));
        let tag = solver.new_constraint_tag();
        clauses.into_iter().for_each(|clause| solver.add_clause(clause, tag));
        (solver, targets)
    }
}
