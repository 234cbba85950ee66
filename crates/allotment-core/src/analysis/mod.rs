//! What a schedule shows: its critical path, and its use of resources.
//!
//! ```
//! use allotment_core::analysis::{critical_path, spans, usage};
//! use allotment_core::{Job, Machine, MachineId, Placement, Problem, ResourceId, Schedule};
//!
//! let (cores, node) = (ResourceId::new(0), MachineId::new(0));
//! let mut batch = Problem::builder([Machine::new().with_resource(cores, 4)]);
//! let build = batch.add_job(Job::with_duration(6).with_need(cores, 3));
//! let test = batch.add_job(Job::with_duration(2).with_need(cores, 1).after(build));
//! let problem = batch.build()?;
//! let placed = vec![Placement::new(build, node, 0, 0, 6), Placement::new(test, node, 0, 6, 8)];
//! let schedule = Schedule::new(placed, vec![]);
//!
//! assert!(critical_path(&problem, &schedule).iter().map(|it| it.job).eq([build, test]));
//! let cores = &usage(&problem, spans(&schedule))[0];
//! assert_eq!((cores.peak(), cores.share(8.0)), (3, 0.625));
//! # Ok::<(), allotment_core::ProblemError>(())
//! ```

mod critical_path;
mod usage;

pub use critical_path::critical_path;
pub use usage::{Span, Usage, spans, usage};
