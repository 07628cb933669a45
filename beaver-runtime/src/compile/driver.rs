//! The part of a compile that differs between callers: how the source is read, and what is made of the result.
//!
//! The library's driver is in `to_artifact`. `beaver opt` has its own, which keeps mlir-opt's flags out of this folder.

use super::flatten::FlatStep;
use super::job::StepOptions;
use super::progress::CompileOutput;
use super::step::Compile;
use crate::input::Input;
use crate::support::Result;

pub(crate) trait Driver: Sync {
    /// Reads `input`, runs `steps` on it with [`Compile::run_steps`], and encodes the result.
    fn run(
        &self,
        compile: Compile<'_>,
        input: &Input<'_>,
        steps: &[FlatStep<'_>],
    ) -> Result<CompileOutput>;

    fn step_options(&self) -> StepOptions;

    /// Those of its settings that can change the result, for the cache key.
    fn key(&self) -> Vec<u8>;
}
