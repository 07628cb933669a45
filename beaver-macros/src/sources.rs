//! Finds the functions that a dialect or a lowering names as callbacks, so that their tokens enter its fingerprint.
//!
//! They stand outside the macro, which is shown only their paths. So they are looked up by name in the
//! crate's source files. Where that finds several, all count. One in another crate is looked up in that
//! crate's files if it is named by a path, and otherwise counts by that crate's locked version.

use crate::dependencies::{Origin, dependencies};
use crate::fingerprint::{fingerprint, fingerprint_of_tokens};
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use syn::Expr;

/// Each function in a file by its name, as its tokens after that name. A renaming import is one too.
type Functions = BTreeMap<String, Vec<Found>>;

#[derive(Clone)]
enum Found {
    Function(TokenStream),
    Alias(String),
    /// The locked version of the crate that it comes from.
    Version(String),
}

fn rust_files(top: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = walkdir::WalkDir::new(top).sort_by_file_name().into_iter();
    let entries = entries.filter_entry(|entry| entry.file_name() != "target");
    let files = entries.flatten().map(walkdir::DirEntry::into_path);
    files.filter(|file| file.extension().is_some_and(|kind| kind == "rs"))
}

fn manifest_folder() -> Option<PathBuf> {
    Path::new(&std::env::var_os("CARGO_MANIFEST_DIR")?).canonicalize().ok()
}

/// The first name in each `use` of `text` that brings in `name`, or that brings in everything.
fn crates_that_give<'t>(text: &'t str, name: &str) -> Vec<&'t str> {
    let imports = text.split("use ").skip(1).filter_map(|rest| rest.split(';').next());
    let words = |import: &'t str| {
        import
            .split(|c: char| !c.is_alphanumeric() && c != '_' && c != '*')
            .filter(|word| !word.is_empty())
    };
    let giving = imports.filter(|import| words(import).any(|word| word == name || word == "*"));
    giving.filter_map(|import| words(import).next()).collect()
}

fn collect(tokens: TokenStream, functions: &mut Functions) {
    let tokens: Vec<_> = tokens.into_iter().collect();
    for (position, token) in tokens.iter().enumerate() {
        match (token, &tokens[position + 1..]) {
            (TokenTree::Group(group), _) if group.delimiter() == Delimiter::Brace => {
                collect(group.stream(), functions)
            }
            (TokenTree::Ident(keyword), [TokenTree::Ident(name), rest @ ..]) if keyword == "fn" => {
                let is_end = |token: &TokenTree| {
                    matches!(token, TokenTree::Group(body) if body.delimiter() == Delimiter::Brace)
                        || crate::pieces::is_punct(token, ';')
                };
                let body = rest.split_inclusive(is_end).next().unwrap_or_default();
                functions
                    .entry(name.to_string())
                    .or_default()
                    .push(Found::Function(body.iter().cloned().collect()));
            }
            (TokenTree::Ident(old), [TokenTree::Ident(keyword), TokenTree::Ident(new), ..])
                if keyword == "as" =>
            {
                functions.entry(new.to_string()).or_default().push(Found::Alias(old.to_string()));
            }
            _ => {}
        }
    }
}

pub(crate) struct Sources {
    /// The file that holds the macro.
    own: Option<PathBuf>,
    read: BTreeMap<PathBuf, Functions>,
}

impl Sources {
    pub(crate) fn around(item: &syn::Ident) -> Self {
        Self {
            own: item.span().local_file().and_then(|file| file.canonicalize().ok()),
            read: BTreeMap::new(),
        }
    }

    /// The files beside the macro's, in the manifest's `src`, `tests` or the like.
    fn others(&self) -> Vec<PathBuf> {
        let manifest = manifest_folder();
        let top = self.own.as_ref().and_then(|own| {
            own.ancestors()
                .skip(1)
                .find(|folder| folder.parent() == manifest.as_deref())
                .or(own.parent())
        });
        top.into_iter()
            .flat_map(rust_files)
            .filter(|file| Some(file) != self.own.as_ref())
            .collect()
    }

    /// The functions of this name in those dependencies of the crate in `folder` that are among `crates`. It follows a
    /// crate that only passes the function on.
    fn in_dependencies(
        &mut self,
        folder: &Path,
        crates: &[&str],
        name: &str,
        depth: usize,
    ) -> Vec<Found> {
        let mut found = Vec::new();
        for dependency in dependencies(folder) {
            // Beaver's own crates have no callbacks, and an upgrade of them is no change to one.
            if !crates.contains(&&*dependency.name)
                || dependency.name.starts_with("beaver_")
                || depth == 0
            {
                continue;
            }
            match dependency.origin {
                Origin::Locked(version) => found.push(Found::Version(version)),
                Origin::Folder(folder) => {
                    for file in rust_files(&folder.join("src")) {
                        let own = self.in_file(&file, name);
                        let text = std::fs::read_to_string(&file).unwrap_or_default();
                        let further = crates_that_give(&text, name);
                        if own.is_empty() && !further.is_empty() {
                            found.extend(self.in_dependencies(&folder, &further, name, depth - 1));
                        }
                        found.extend(own);
                    }
                }
            }
        }
        found
    }

    /// The functions that a path means. `names` are its segments.
    fn named(&mut self, names: &[String]) -> Vec<Found> {
        /// How many crates in a row may pass a function on.
        const DEPTH: usize = 4;
        let ([first, ..], [.., name]) = (names, names) else { return Vec::new() };
        let folder = manifest_folder().unwrap_or_default();
        if names.len() > 1 {
            let found = self.in_dependencies(&folder, &[first], name, DEPTH);
            if !found.is_empty() {
                return found;
            }
        }
        let module = names.iter().nth_back(1).map(String::as_str);
        let mut found = self.find(module, name);
        let mut old_names = vec![name.clone()];
        for alias in found.clone() {
            if let Found::Alias(name) = alias {
                found.extend(self.find(None, &name));
                old_names.push(name);
            }
        }
        if !found.iter().any(|found| matches!(found, Found::Function(_))) {
            let text = self
                .own
                .as_ref()
                .and_then(|own| std::fs::read_to_string(own).ok())
                .unwrap_or_default();
            for name in old_names {
                found.extend(self.in_dependencies(
                    &folder,
                    &crates_that_give(&text, first),
                    &name,
                    DEPTH,
                ));
            }
        }
        found
    }

    fn in_file(&mut self, file: &Path, name: &str) -> Vec<Found> {
        if !self.read.contains_key(file) {
            let text = std::fs::read_to_string(file).unwrap_or_default();
            if !text.contains(&format!("fn {name}")) && !text.contains(&format!("as {name}")) {
                return Vec::new();
            }
            collect(
                text.trim_start_matches('\u{feff}').parse().unwrap_or_default(),
                self.read.entry(file.to_owned()).or_default(),
            );
        }
        self.read[file].get(name).cloned().unwrap_or_default()
    }

    /// The nearest functions of this name: in the file of `module`, else in the macro's, else anywhere.
    fn find(&mut self, module: Option<&str>, name: &str) -> Vec<Found> {
        let is_module = |file: &PathBuf| {
            module.is_some_and(|module| {
                file.ends_with(format!("{module}.rs")) || file.ends_with(format!("{module}/mod.rs"))
            })
        };
        let among = |sources: &mut Self, files: Vec<PathBuf>| {
            Some(files.iter().flat_map(|file| sources.in_file(file, name)).collect::<Vec<_>>())
                .filter(|found| !found.is_empty())
        };
        let named =
            module.map_or_else(Vec::new, |_| self.others().into_iter().filter(is_module).collect());
        among(self, named)
            .or_else(|| among(self, Vec::from_iter(self.own.clone())))
            .or_else(|| among(self, self.others()))
            .unwrap_or_default()
    }

    pub(crate) fn fingerprint(&mut self, callback: &Expr) -> String {
        let Expr::Path(path) = callback else {
            return fingerprint(callback.to_token_stream(), &[]);
        };
        let names =
            Vec::from_iter(path.path.segments.iter().map(|segment| segment.ident.to_string()));
        let bodies =
            Vec::from_iter(self.named(&names).into_iter().filter_map(|found| match found {
                Found::Function(rest) => Some(fingerprint(quote!(fn callback #rest), &[])),
                Found::Version(version) => Some(version),
                Found::Alias(_) => None,
            }));
        fingerprint_of_tokens(
            if bodies.is_empty() { path.to_token_stream() } else { TokenStream::new() },
            &bodies,
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_callback_of_another_crate_counts_by_its_code_or_by_its_locked_version() {
        let root = tempfile::tempdir().unwrap();
        let write = |name: &str, text: &str| {
            let file = root.path().join(name);
            std::fs::create_dir_all(file.parent().unwrap()).unwrap();
            std::fs::write(file, text).unwrap();
        };
        write("Cargo.toml", "[workspace.dependencies]\nour-rules.path = 'rules'");
        write("Cargo.lock", "[[package]]\nname = 'far'\nversion = '1.2.3'");
        write("app/Cargo.toml", "[dependencies]\nour-rules.workspace = true\nfar = '1'");
        write("rules/Cargo.toml", "[dependencies]\ninner = { path = '../inner' }");
        write("rules/src/lib.rs", "pub use inner::check; pub fn fold() { 1 }");
        write("inner/src/lib.rs", "pub fn check() { 2 }");
        let found = |krate, name| {
            let mut sources = Sources { own: None, read: BTreeMap::new() };
            let found = sources.in_dependencies(&root.path().join("app"), &[krate], name, 4);
            Vec::from_iter(found.into_iter().map(|found| match found {
                Found::Function(rest) => rest.to_string(),
                Found::Version(text) | Found::Alias(text) => text,
            }))
        };
        assert_eq!(found("our_rules", "fold"), ["() { 1 }"]);
        assert_eq!(found("our_rules", "check"), ["() { 2 }"]);
        assert_eq!(found("far", "fold"), ["1.2.3"]);
        assert_eq!(
            crates_that_give("use far::{a, fold}; use near::b; use all::*;", "fold"),
            ["far", "all"]
        );
    }
}
