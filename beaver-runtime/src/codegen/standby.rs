//! A worker process that gets LLVM ready while the plan's steps still run.
//!
//! In a new process, LLVM's first function takes twice as long as its second: it faults in the code and fills its tables.
//! After an edit, the first is the only one.

use super::purpose::Purpose;
use super::units::{Setting, Work};
use super::workers::Crew;
use crate::exec::{Executor, Waiting};
use crate::target::Resolved;
use beaver_plan::{Plan, Target};
use serde_bytes::ByteBuf;

pub(crate) struct Standby {
    setting: Setting,
    worker: Waiting<Work, Vec<ByteBuf>>,
}

impl Standby {
    /// It gives nothing without a core to spare, or for a target that may be unable to compile the rehearsal.
    pub(crate) fn start(
        executor: &Executor,
        plan: &Plan,
        target: &Target,
        purpose: Purpose,
    ) -> Option<Self> {
        let is_host = [&target.triple, &target.cpu, &target.features, &target.llvm_passes]
            .iter()
            .all(|choice| choice.is_none());
        if executor.threads() < 2 || !is_host || !target.link.is_empty() {
            return None;
        }
        let setting = Setting {
            plan: plan.clone(),
            limits: executor.limits,
            target: purpose.adapt(Resolved::new(target).ok()?),
            purpose,
            linked: Default::default(),
            constants: Default::default(),
        };
        // A worker would do this too, and then this process again to load the code.
        crate::ffi::target::initialise();
        let worker = executor.start_waiting(
            || Crew::rehearsing(setting.clone()),
            |crew, work, report| crew.compile(work, executor.threads(), report),
        );
        Some(Self { worker: worker.ok()?, setting })
    }

    /// The worker, if it was started with all that `setting` has.
    pub(super) fn worker_for(self, setting: &Setting) -> Option<Waiting<Work, Vec<ByteBuf>>> {
        let own = &self.setting;
        let suits = own.plan.identity() == setting.plan.identity()
            && own.purpose == setting.purpose
            && own.target.describe_code() == setting.target.describe_code()
            && setting.linked.bitcode.is_empty()
            && setting.constants.is_empty();
        suits.then_some(self.worker)
    }
}
