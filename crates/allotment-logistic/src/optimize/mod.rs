//! Trust-region Newton minimisation of a convex loss.

mod curvature;
pub(crate) mod elementary;
pub(crate) mod kernels;

use nalgebra::DVector;

pub(crate) use curvature::{Curvature, positive, solve};

/// The fit ends when a Newton step promises less than this fraction of the loss. That step is
/// still taken, which squares the error once more.
const TOLERANCE: f64 = 1e-10;
/// A loss below this fraction of the first counts as that fraction, as separable data drive it to 0.
const NEGLIGIBLE_LOSS: f64 = 1e-4;
/// Fits take about ten iterations, and about thirty on separable data.
pub(crate) const DEFAULT_ITERATIONS: usize = 200;

/// A convex loss that is never negative.
pub(crate) trait Objective {
    /// The loss and its gradient.
    fn evaluate(&mut self, at: &DVector<f64>) -> (f64, DVector<f64>);

    /// The Hessian at the point evaluated last.
    fn curvature(&self) -> Curvature<'_>;
}

pub(crate) struct Minimum {
    pub(crate) point: DVector<f64>,
    /// The step that was too small a gain to go on for. `None` if the search was cut short.
    pub(crate) last_step: Option<DVector<f64>>,
    pub(crate) iterations: usize,
}

/// Powell's dogleg method, from `point`.
pub(crate) fn minimize(
    objective: &mut impl Objective,
    mut point: DVector<f64>,
    max_iterations: usize,
) -> Minimum {
    let (mut loss, mut gradient) = objective.evaluate(&point);
    let least_loss = NEGLIGIBLE_LOSS * loss;
    let mut radius = f64::INFINITY;
    for iterations in 1..=max_iterations {
        let curvature = objective.curvature();
        let newton = curvature.newton_step(&gradient);
        if (gradient.dot(&newton) / 2.0).abs() <= TOLERANCE * loss.max(least_loss) {
            let step = curvature.finer_step(&gradient).unwrap_or(newton);
            return Minimum { point: point + &step, last_step: Some(step), iterations };
        }
        let step = dogleg(&curvature, &gradient, newton, radius);
        let promised = -gradient.dot(&step) - step.dot(&curvature.times(&step)) / 2.0;
        drop(curvature);

        let trial = &point + &step;
        let (trial_loss, trial_gradient) = objective.evaluate(&trial);
        let delivered = (loss - trial_loss) / promised;
        if delivered > 0.75 {
            radius = radius.max(2.0 * step.norm());
        } else if delivered < 0.25 || delivered.is_nan() {
            radius = step.norm() / 4.0;
        }
        if trial_loss < loss {
            (point, loss, gradient) = (trial, trial_loss, trial_gradient);
        } else {
            objective.evaluate(&point);
        }
    }
    Minimum { point, last_step: None, iterations: max_iterations }
}

/// Where the path from here, by the steepest descent's best point, to `newton` leaves the region.
fn dogleg(
    curvature: &Curvature<'_>,
    gradient: &DVector<f64>,
    newton: DVector<f64>,
    radius: f64,
) -> DVector<f64> {
    if newton.norm() <= radius {
        return newton;
    }
    let downhill = -(gradient / gradient.amax()).normalize();
    let distance = -gradient.dot(&downhill) / downhill.dot(&curvature.times(&downhill));
    if !(0.0..radius).contains(&distance) {
        return downhill * radius;
    }
    let corner = downhill * distance;
    let onward = (newton - &corner).normalize();
    let along = corner.dot(&onward);
    corner + onward * ((along * along + radius * radius - distance * distance).sqrt() - along)
}
