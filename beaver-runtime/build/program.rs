//! How the `beaver` program is linked. Its start is half the time of a run from a warm cache.

use std::path::Path;
use std::process::Command;

pub(crate) fn link_arguments(holds_llvm: bool) -> Vec<String> {
    // Relocating all of LLVM would take longer than all else that the start does.
    let mut arguments = vec!["-no-pie".to_owned()];
    if holds_llvm {
        // LLVM's hundreds of constructors then share a few pages.
        arguments.push("-Wl,-z,keep-text-section-prefix".to_owned());
        // The type information of each class points into C++'s library. With that in the program, the loader need not
        // write to megabytes of it, nor look up thousands of symbols.
        let whole = |archive| format!("-Wl,--whole-archive,{archive},--no-whole-archive");
        arguments.extend(cpp_library().map(whole));
    }
    arguments
}

/// The archive of `libstdc++`, where that is installed.
fn cpp_library() -> Option<String> {
    let is_native = std::env::var_os("HOST") == std::env::var_os("TARGET");
    let output = Command::new("cc").arg("-print-file-name=libstdc++.a").output().ok()?;
    let path = String::from_utf8(output.stdout).ok()?.trim().to_owned();
    (is_native && Path::new(&path).is_absolute()).then_some(path)
}
