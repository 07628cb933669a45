//! Finds the functions that a dialect or a lowering names as callbacks, so that their tokens enter its fingerprint.
//!
//! They stand outside the macro, which is shown only their paths. So they are looked up by name in the
//! crate's source files. Where that finds several, all count. One in another crate is not found, and
//! counts as the helper of a pass does: the cache sees it change, and the lock does not.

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
        let manifest = std::env::var_os("CARGO_MANIFEST_DIR")
            .and_then(|path| Path::new(&path).canonicalize().ok());
        let top = self.own.as_ref().and_then(|own| {
            own.ancestors()
                .skip(1)
                .find(|folder| folder.parent() == manifest.as_deref())
                .or(own.parent())
        });
        let walk = |top| {
            walkdir::WalkDir::new(top)
                .sort_by_file_name()
                .into_iter()
                .filter_entry(|entry| entry.file_name() != "target")
        };
        let files = top.into_iter().flat_map(walk).flatten().map(walkdir::DirEntry::into_path);
        files
            .filter(|file| {
                file.extension().is_some_and(|kind| kind == "rs") && Some(file) != self.own.as_ref()
            })
            .collect()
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
        let names: Vec<_> =
            path.path.segments.iter().rev().map(|segment| segment.ident.to_string()).collect();
        let mut found = self.find(names.get(1).map(String::as_str), &names[0]);
        for alias in found.clone() {
            if let Found::Alias(name) = alias {
                found.extend(self.find(None, &name));
            }
        }
        let bodies = found.iter().filter_map(|found| {
            if let Found::Function(rest) = found {
                Some(fingerprint(quote!(fn callback #rest), &[]))
            } else {
                None
            }
        });
        let bodies: Vec<_> = bodies.collect();
        fingerprint_of_tokens(
            if bodies.is_empty() { path.to_token_stream() } else { TokenStream::new() },
            &bodies,
        )
    }
}
