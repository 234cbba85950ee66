//! What the caller says about jobs, machines and tenants.

mod checked_machine;
mod job;
mod machine;
mod mode;
mod tenant;

pub(crate) use checked_machine::CheckedMachine;
pub use job::JobSpec;
pub(crate) use job::Request;
pub use machine::MachineSpec;
pub use mode::ModeSpec;
pub(crate) use mode::{Mode, Need, RunTime, WHOLE_DEVICE};
pub use tenant::TenantSpec;
