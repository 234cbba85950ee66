//! The motion equation (Eq. 8), a term at a time.

#[cfg(test)]
mod tests;

use super::outputs::{Outputs, Row};
use super::settings::{Form, Settings, Term};
use crate::engine::MotionEquation;

/// `L`.
#[inline]
pub(super) fn sign(value: i64) -> i64 {
    value.signum()
}

/// `K`.
#[inline]
pub(super) fn ramp(value: i64) -> i64 {
    value.max(0)
}

/// `H`.
#[inline]
pub(super) fn heaviside(value: i64) -> i64 {
    i64::from(value > 0)
}

/// Eq. 8 for the neurons of job `i` on lane `j`. A term is given without its coefficient and its
/// minus sign, and `step` is `k`.
pub(super) struct Equation<'a> {
    pub settings: &'a Settings,
    pub outputs: &'a Outputs,
    pub row: Row<'a>,
}

impl Equation<'_> {
    #[inline]
    fn output(&self, step: usize) -> i64 {
        self.outputs.fires(self.row, step).into()
    }

    #[inline]
    fn occupancy(&self, step: usize) -> i64 {
        self.outputs.occupancy(self.row, step).into()
    }

    /// `A`: the sum over the other jobs `i'` of `V_ijk V_i'jk`. The amended form drops the factor
    /// `V_ijk`, so that a job keeps away from a taken step before it collides.
    #[inline]
    pub(super) fn overlap(&self, step: usize) -> f64 {
        let others = self.occupancy(step) - self.output(step);
        match self.settings.form {
            Form::Printed => (self.output(step) * others) as f64,
            Form::Amended => others as f64,
        }
    }

    /// `B`: the sum over the other lanes `j'` and all steps `k'` of `V_ijk V_ij'k'`.
    #[inline]
    pub(super) fn migration(&self, step: usize) -> f64 {
        (self.output(step) * i64::from(self.outputs.held_elsewhere(self.row))) as f64
    }

    /// `C`: `L(2 (sum over k' of V_ijk' - P_ij))`. The amended form scales the excitation by the
    /// segment's pull; as printed that is 1.
    #[inline]
    pub(super) fn duration(&self) -> f64 {
        let segment = self.row.segment;
        let excess = i64::from(self.outputs.held(self.row)) - i64::from(segment.duration);
        sign(2 * excess) as f64 * if excess < 0 { segment.pull } else { 1.0 }
    }

    /// `D`: `K(2 (sum over i' of V_i'jk - 1))`.
    #[inline]
    pub(super) fn capacity(&self, step: usize) -> f64 {
        ramp(2 * (self.occupancy(step) - 1)) as f64
    }

    /// `E`: `H(k - (d_i - 1))`. Eq. 8 has no term for availability, so this one also covers the
    /// steps before the lane opens.
    #[inline]
    pub(super) fn lateness(&self, step: usize) -> f64 {
        let (segment, step) = (self.row.segment, step as i64);
        let late = heaviside(step - (i64::from(segment.deadline) - 1));
        late.max(heaviside(i64::from(segment.opens) - step)) as f64
    }

    /// `F`: `H(P_ij - d_i)`.
    #[inline]
    pub(super) fn misfit(&self) -> f64 {
        let segment = self.row.segment;
        heaviside(i64::from(segment.duration) - i64::from(segment.deadline)) as f64
    }
}

impl MotionEquation for Equation<'_> {
    /// `neuron` counts through all of the job's segments.
    #[inline]
    fn motion(&self, neuron: usize) -> f64 {
        let step = neuron - self.row.segment.offset;
        let coefficient = |term| self.settings.coefficient(term);
        -coefficient(Term::Overlap) * self.overlap(step)
            - coefficient(Term::Migration) * self.migration(step)
            - coefficient(Term::Duration) * self.duration()
            - coefficient(Term::Capacity) * self.capacity(step)
            - coefficient(Term::Lateness) * self.lateness(step)
            - coefficient(Term::Misfit) * self.misfit()
    }
}
