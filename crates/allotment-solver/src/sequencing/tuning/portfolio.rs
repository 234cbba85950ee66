//! The choice among the searches.

/// The rounds of trials. The winner of the last one gets all that is left.
pub(crate) const ROUNDS: usize = 3;
/// Before that, a method that moves single jobs gets this share. A coarse one gets the first of
/// these, or the second if it is far ahead.
pub(crate) const FINE_SHARE: f64 = 0.85;
pub(crate) const COARSE_SHARES: (f64, f64) = (0.45, 0.8);
/// The turn of a method whose trial gained nothing on the schedule of a coarse one.
pub(crate) const POLISHING_SHARE: f64 = 0.25;
/// A trial gets this much for each job, within these shares. Above the last share, it is dear.
pub(crate) const TRIAL_WORK_PER_JOB: f64 = 2000.0;
pub(crate) const TRIAL_SHARES: (f64, f64) = (0.015, 0.4);
pub(crate) const DEAR_TRIAL: f64 = 0.03;
/// By how much a trial may mislead. A method that is made for the problem starts slowly: it may
/// be behind a coarse one by the first of its margins, and behind another by the second.
pub(crate) const MARGIN: f64 = 0.005;
pub(crate) const SPECIALIST_MARGINS: (f64, f64) = (0.01, 0.05);
pub(crate) const FAR_AHEAD: f64 = 0.035;
/// The most that forward-backward improvement may take.
pub(crate) const JUSTIFICATION_SHARE: f64 = 0.1;
