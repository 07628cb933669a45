//! Everything that an artifact depends on. `docs/cache.md` has the same list in words.

use super::registry::extern_pass;
use crate::cache::Inputs;
use crate::ffi::image_of;
use crate::input::Input;
use crate::pass::address_of_unregistered;
use crate::support::{BEAVER_BUILD, Digest, Error, LLVM_BUILD, Result, Unpoisoned};
use crate::target::{Resolved, fits_machine};
use beaver_plan::__internal::{Action, Node, PlanParts, Shape, catalogue, descriptor_of};
use beaver_plan::Identity;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

#[derive(Default)]
pub(super) struct Dependencies {
    pub(super) inputs: Inputs,
    /// The key of all but the source and the plan.
    pub(super) environment: Digest,
    pub(super) reads_files: bool,
    /// Why no key can cover this compile.
    pub(super) uncacheable: Option<String>,
}

/// `behaviour` is the digest of the plan without its target and telemetry.
pub(super) fn dependencies(
    parts: &PlanParts,
    behaviour: Identity,
    input: &Input<'_>,
    trusts_versions: bool,
) -> Result<Dependencies> {
    let mut found = Dependencies::default();
    found.inputs.add("the version of Beaver", BEAVER_BUILD);
    found.inputs.add("the build of LLVM", LLVM_BUILD.as_str());
    let mut runs_users_code = false;
    for callback in parts.callbacks() {
        runs_users_code = true;
        found.inputs.add(format!("the code of `{}`", callback.name), callback.fingerprint);
        if !trusts_versions {
            let declared = callback
                .declared
                .map(|declared| std::ptr::from_ref(descriptor_of(declared)).addr());
            let unregistered = address_of_unregistered(&callback);
            found.add_image(&callback.name, declared.or(unregistered), unregistered.is_some());
        }
    }
    for node in Node::all(&parts.steps) {
        match &node.action {
            Action::Pass(name)
                if catalogue().get(name).is_some_and(|entry| entry.has_outside_effects()) =>
            {
                found.uncacheable = Some(format!("`{name}` has effects outside the IR"));
            }
            Action::Pass("sparsifier") if node.options.values.contains_key("gpu-triple") => {
                found.uncacheable = Some("`sparsifier` runs a GPU's tools".to_owned());
            }
            Action::Extern { name, .. } => {
                runs_users_code = true;
                if !trusts_versions {
                    for address in extern_pass(name)?.addresses() {
                        found.add_image(name, Some(address), false);
                    }
                }
            }
            _ => {}
        }
        for path in named_paths(node) {
            found.add_path(Path::new(path), 0)?;
        }
    }
    // Resolving also refuses an unknown triple, CPU or feature before any step runs.
    let target = Resolved::new(&parts.settings.target)?;
    let is_readable = target.is_explicit || runs_users_code || fits_machine(&parts.steps);
    found.inputs.add("the target", if is_readable { target.describe() } else { String::new() });
    found.environment = found.inputs.key();
    found.inputs.add("the source", &*input.bytes);
    found.inputs.add("the source's name", &input.name);
    found.inputs.add("the plan", behaviour.as_bytes());
    Ok(found)
}

/// The files and directories that a step's options name.
pub(crate) fn named_paths(node: &Node) -> Vec<&str> {
    let options = match &node.action {
        Action::Pass(name) => catalogue().get(name).map_or(&[][..], |entry| &entry.options),
        Action::Callback(callback) => callback.options,
        // The options' types are unknown, so any that names a file counts.
        _ => {
            let texts = node.options.values.values().flat_map(|value| value.texts());
            return texts
                .flat_map(|text| text.split(','))
                .filter(|text| Path::new(text).is_file())
                .collect();
        }
    };
    let values = options
        .iter()
        .filter(|option| option.shape == Shape::Path)
        .filter_map(|option| node.options.values.get(option.name));
    values.flat_map(|value| value.texts()).collect()
}

impl Dependencies {
    /// A callback made at run time has no fingerprint, so its place in the image tells it from others.
    fn add_image(&mut self, name: &str, address: Option<usize>, with_offset: bool) {
        let image = address.and_then(image_of);
        let Some((build, offset)) = image.and_then(|image| {
            Some((image.build_id.or_else(|| file_digest(&image.path))?, image.offset))
        }) else {
            self.uncacheable =
                Some(format!("the program that holds `{name}` has no build ID and cannot be read"));
            return;
        };
        self.inputs.add("the program that holds the callbacks", build);
        if with_offset {
            self.inputs.add(format!("the code of `{name}`"), offset.to_le_bytes());
        }
    }

    fn add_path(&mut self, path: &Path, depth: usize) -> Result<()> {
        const DEEPEST: usize = 16;
        self.reads_files = true;
        let name = format!("the file `{}`", path.display());
        let unreadable = |cause| Error::io("read", path, cause);
        if path.is_file() {
            let bytes = std::fs::read(path).map_err(unreadable)?;
            if bytes.windows(15).any(|window| window == b"transform.print") {
                self.uncacheable = Some(format!("`{}` prints", path.display()));
            }
            self.inputs.add(name, bytes);
        } else if path.is_dir() && depth < DEEPEST {
            let children = std::fs::read_dir(path)
                .and_then(|files| files.map(|file| Ok(file?.path())).collect());
            let mut children: Vec<PathBuf> = children.map_err(unreadable)?;
            children.sort();
            self.inputs.add(name, format!("{children:?}"));
            for child in &children {
                self.add_path(child, depth + 1)?;
            }
        } else if path.exists() {
            self.uncacheable = Some(format!("`{}` is not a plain file", path.display()));
        } else {
            // The pass decides whether that is an error.
            self.inputs.add(name.clone(), "absent");
            self.inputs.add(name, "");
        }
        Ok(())
    }
}

/// Stands in for a build ID where the linker wrote none.
fn file_digest(path: &Path) -> Option<Vec<u8>> {
    static KNOWN: Mutex<BTreeMap<PathBuf, Option<Digest>>> = Mutex::new(BTreeMap::new());
    let mut known = KNOWN.lock().unpoisoned();
    known
        .entry(path.to_owned())
        .or_insert_with(|| std::fs::read(path).ok().map(Digest::of))
        .map(|digest| digest.0.to_vec())
}
