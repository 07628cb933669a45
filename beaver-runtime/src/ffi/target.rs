//! What LLVM knows about the host and about other targets.

use super::boundary::{Sink, collect_bytes, collect_list, string_ref};
use super::llvm_strings::take_message;
use super::shim;
use llvm_sys::target_machine::{
    LLVMGetDefaultTargetTriple, LLVMGetHostCPUFeatures, LLVMGetHostCPUName,
};
use std::sync::{LazyLock, Once};

/// Registers every code generator.
pub(crate) fn initialise() {
    static ONCE: Once = Once::new();
    // A fork in the middle of it would leave the child waiting for good.
    let _busy = (!ONCE.is_completed()).then(crate::ffi::process::Busy::enter);
    // SAFETY: `Once` keeps two threads from filling LLVM's target registry together.
    ONCE.call_once(|| unsafe { shim::beaverTargetsInitialize() });
}

pub(crate) struct Host {
    pub(crate) triple: String,
    pub(crate) cpu: String,
    /// Sorted, each with its sign.
    pub(crate) features: Vec<String>,
}

pub(crate) fn host() -> &'static Host {
    static HOST: LazyLock<Host> = LazyLock::new(|| {
        // SAFETY: each call returns a message that is ours to free.
        let [triple, cpu, features] = unsafe {
            [LLVMGetDefaultTargetTriple(), LLVMGetHostCPUName(), LLVMGetHostCPUFeatures()]
                .map(|message| take_message(message))
        };
        let mut features: Vec<_> = features.split_terminator(',').map(str::to_owned).collect();
        features.sort();
        Host { triple, cpu, features }
    });
    &HOST
}

/// A triple in normal form, and LLVM's names for its parts, which are `unknown` if it has none.
pub(crate) struct Triple {
    pub(crate) normal: String,
    pub(crate) architecture: String,
    pub(crate) system: String,
    pub(crate) environment: String,
}

impl Triple {
    pub(crate) fn parse(triple: &str) -> Self {
        // SAFETY: the string and the sink live for the call.
        let parts =
            collect_list(|sink| unsafe { shim::beaverTripleParts(string_ref(triple), sink) });
        let [normal, architecture, system, environment] = parts.try_into().unwrap_or_default();
        Self { normal, architecture, system, environment }
    }
}

/// The CPUs and the features of `triple`, if LLVM can generate code for it.
pub(crate) fn cpus_and_features(triple: &str) -> Option<(Vec<String>, Vec<String>)> {
    initialise();
    let mut cpus = Vec::new();
    let mut known = false;
    let mut add_cpu = |name: &[u8]| cpus.push(String::from_utf8_lossy(name).into_owned());
    let features = collect_list(|sink| {
        known =
            // SAFETY: the string and both sinks live for the call.
            unsafe { shim::beaverTargetNames(string_ref(triple), Sink::new(&mut add_cpu), sink) }
    });
    known.then_some((cpus, features))
}

/// Every feature that `cpu` and `features` turn on, implied ones included.
pub(crate) fn enabled_features(triple: &str, cpu: &str, features: &str) -> Vec<String> {
    initialise();
    // SAFETY: the strings and the sink live for the call.
    collect_list(|sink| unsafe {
        shim::beaverTargetEnabledFeatures(
            string_ref(triple),
            string_ref(cpu),
            string_ref(features),
            sink,
        )
    })
}

/// A static library of named objects.
pub(crate) fn archive(members: &[(String, Vec<u8>)]) -> Result<Vec<u8>, String> {
    let (names, objects): (Vec<_>, Vec<_>) =
        members.iter().map(|(name, object)| (string_ref(name), string_ref(object))).unzip();
    let mut written = false;
    let output = collect_bytes(|sink| {
        written =
            // SAFETY: both lists point into `members` and have one entry for each.
            unsafe { shim::beaverArchive(members.len(), names.as_ptr(), objects.as_ptr(), sink) }
    });
    if written { Ok(output) } else { Err(String::from_utf8_lossy(&output).into_owned()) }
}
