//! The result of a check.

/// Violations past this many are only counted.
const LISTED: usize = 1000;

/// What [`check_schedule`](crate::check_schedule) found.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Verdict {
    violations: Vec<String>,
    unlisted: usize,
    pub(super) certificates: usize,
    pub(super) unproved: Vec<String>,
    pub(super) names_prover: bool,
}

impl Verdict {
    /// Whether the schedule breaks no rule.
    pub fn is_valid(&self) -> bool {
        self.violations.is_empty()
    }

    /// A sentence for each broken rule, safe for a terminal. After 1000, a last one counts the rest.
    pub fn violations(&self) -> &[String] {
        &self.violations
    }

    /// How many certificates were rechecked and hold.
    pub fn certificates_checked(&self) -> usize {
        self.certificates
    }

    /// Whether the schedule is valid, and its certificates prove every bound and the status that it
    /// states. A valid schedule need not be as good as it says.
    pub fn is_bound_proved(&self) -> bool {
        self.is_valid() && self.unproved.is_empty()
    }

    /// What the schedule states and no certificate proves, such as `the lower bound 12`. A search
    /// that tried every schedule leaves such claims.
    pub fn unproved(&self) -> &[String] {
        &self.unproved
    }

    /// Whether the schedule says that its [unproved](Self::unproved) claims are those of a prover.
    pub fn rests_on_prover(&self) -> bool {
        self.names_prover && !self.unproved.is_empty()
    }

    pub(super) fn report(&mut self, message: impl FnOnce() -> String) {
        if self.violations.len() < LISTED {
            self.violations.push(message());
        } else {
            self.unlisted += 1;
        }
    }

    /// Adds the count of the violations that are not listed.
    pub(super) fn finish(mut self) -> Self {
        if self.unlisted > 0 {
            self.violations.push(format!("and {} more violations", self.unlisted));
        }
        self
    }
}
