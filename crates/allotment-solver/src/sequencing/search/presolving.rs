//! Runs the searches on the presolved problem, for as long as their results hold in the real one.

use super::{Context, portfolio};
use crate::sequencing::construct::{Serial, first_plan};
use crate::sequencing::incumbent::Incumbent;
use crate::sequencing::model::{Instance, NEVER};
use crate::sequencing::presolve::{Presolved, Scope, has_room_for};
use crate::sequencing::tuning::presolve::*;

/// Improves the incumbent up to the share `until`. It drops as many rules as it can hope to, and
/// fewer if they turn out to bind.
pub(super) fn improve(context: &mut Context, until: f64) {
    let (incumbent, instance) = (&*context.incumbent, context.incumbent.instance);
    let hoped = match (instance.objective.is_sum(), incumbent.places_all()) {
        (true, true) => (SUM_HORIZON * incumbent.best.makespan() as f64) as u64,
        _ if incumbent.is_overloaded => NEVER,
        _ => incumbent.makespan_bound,
    };
    let mut scope = Scope { horizon: hoped, drops_resources: true };
    while context.goes_on(until) {
        let most_work = MOST_SHARE * context.work_left(until);
        let Some(presolved) = Presolved::new(context.incumbent, scope, most_work, context.meter)
        else {
            break;
        };
        match search(context, &presolved, until) {
            Ok(()) => return,
            Err(Binding::Resources) => scope.drops_resources = false,
            Err(Binding::Times) if scope.horizon == NEVER => break,
            Err(Binding::Times) if is_safe(context.incumbent, scope.horizon) => {
                scope.horizon = NEVER
            }
            Err(Binding::Times) => {
                let makespan = context.incumbent.best.makespan();
                scope.horizon = if is_safe(context.incumbent, makespan) { makespan } else { NEVER };
            }
        }
    }
    portfolio::improve(context, until);
}

/// Whether every better schedule ends by this time.
fn is_safe(incumbent: &Incumbent, time: u64) -> bool {
    !incumbent.instance.objective.is_sum()
        && incumbent.places_all()
        && incumbent.best.makespan() <= time
}

/// The kind of rule that was dropped in vain.
enum Binding {
    Resources,
    Times,
}

fn search(context: &mut Context, presolved: &Presolved, until: f64) -> Result<(), Binding> {
    let (real, unit) = (context.incumbent.instance, presolved.times.unit);
    let instance = Instance::new(&presolved.problem, true);
    let (drops_resources, safe_until) =
        (presolved.has_dropped_resources(), presolved.times.safe_until);
    let binding = || if drops_resources { Binding::Resources } else { Binding::Times };
    if instance.order.len() != real.order.len() {
        return Err(binding());
    }
    let mut own = first_plan(&instance, None, context.meter);
    if drops_resources && !has_room_for(real, &presolved.real_hints(&own, real), context.meter) {
        return Err(Binding::Resources);
    }
    own.offer(
        &Serial::new(&instance).follow(&presolved.hints(&context.incumbent.best), context.meter),
    );
    own.silence();
    own.bound.cost = context.incumbent.bound.cost.div_ceil(unit.into());
    own.makespan_bound = context.incumbent.makespan_bound.div_ceil(unit);
    let energies = context.energies.in_units_of(unit);
    let is_sure =
        !drops_resources && (safe_until == NEVER || is_safe(context.incumbent, safe_until));
    let reports = is_sure && unit == 1;
    if reports {
        own.report_after(context.incumbent);
    }
    for &part in if is_sure { &[1.0][..] } else { &TURNS } {
        let decoding = DECODING_WORK_PER_JOB * instance.order.len() as f64;
        let turn = context.reserve(decoding, context.share_of(part, until));
        portfolio::improve(&mut Context { energies: &energies, ..context.with(&mut own) }, turn);
        let hints = presolved.real_hints(&own, real);
        let found = Serial::new(real).follow(&hints, context.meter);
        context.incumbent.offer(&found);
        if reports {
            context.incumbent.report_after(&own);
        }
        if found.score > presolved.real_score(own.best.score) {
            let lacks_room = drops_resources && !has_room_for(real, &hints, context.meter);
            return Err(if lacks_room { Binding::Resources } else { Binding::Times });
        }
    }
    // What is left of the budget goes to the real problem, whose bound may be lower.
    portfolio::improve(context, until);
    Ok(())
}
