//! Names a schedule's module by numbers in locations. Its real path is in no cache key, so it must not reach a
//! cached diagnostic.

use std::fmt;

/// One module of one step's schedule. It displays as the name of the file that MLIR is told it is in.
#[derive(Clone, Copy)]
pub(crate) struct ScheduleFile {
    pub(crate) step: usize,
    /// The main module is 0, and its libraries follow.
    pub(crate) module: usize,
}

impl ScheduleFile {
    /// Reads the name that a location has brought back from MLIR.
    pub(crate) fn named(file: &str) -> Option<Self> {
        let (step, module) = file.strip_prefix("<schedule ")?.strip_suffix('>')?.split_once('.')?;
        Some(Self { step: step.parse().ok()?, module: module.parse().ok()? })
    }
}

impl fmt::Display for ScheduleFile {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "<schedule {}.{}>", self.step, self.module)
    }
}
