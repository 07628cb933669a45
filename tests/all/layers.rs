//! Reads which files of a crate import which, for `architecture.rs`.

use crate::support::rust_files;
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// A module's path from the crate's root.
type Module = Vec<String>;

pub(crate) struct Imports {
    /// The modules that the root declares, in order.
    layers: Vec<String>,
    edges: BTreeMap<Module, BTreeSet<Module>>,
}

fn name(module: &Module) -> String {
    if module.is_empty() { "crate".to_owned() } else { module.join("::") }
}

fn is_colon(token: Option<&TokenTree>) -> bool {
    matches!(token, Some(TokenTree::Punct(punct)) if punct.as_char() == ':')
}

/// Follows the path at the start of `tokens` from `base`, into each branch of a `use` tree.
fn follow(mut base: Module, tokens: &[TokenTree], found: &mut Vec<Module>) {
    match tokens.first() {
        Some(TokenTree::Group(group)) if group.delimiter() == Delimiter::Brace => {
            let inside: Vec<_> = group.stream().into_iter().collect();
            let branches =
                inside.split(|token| token.to_string() == ",").filter(|branch| !branch.is_empty());
            for branch in branches {
                follow(base.clone(), branch, found);
            }
            return;
        }
        Some(TokenTree::Ident(word)) => match word.to_string().as_str() {
            "crate" => base.clear(),
            "super" => drop(base.pop()),
            "self" => {}
            word => base.push(word.to_owned()),
        },
        _ => return found.push(base),
    }
    if is_colon(tokens.get(1)) && is_colon(tokens.get(2)) {
        follow(base, &tokens[3..], found);
    } else {
        found.push(base);
    }
}

/// Takes the re-exports out of a file, and returns the paths that they name. One is no import, but a name for others to use.
fn take_re_exports(module: &Module, stream: &mut TokenStream) -> Vec<Module> {
    let tokens: Vec<_> = std::mem::take(stream).into_iter().collect();
    let mut found = Vec::new();
    for item in tokens.split_inclusive(|token| token.to_string() == ";") {
        let is_at =
            |index: Option<usize>, word| index.is_some_and(|index| item[index].to_string() == word);
        let is_public = |index: usize| (1..=2).any(|back| is_at(index.checked_sub(back), "pub"));
        let start = (0..item.len()).find(|index| is_at(Some(*index), "use") && is_public(*index));
        if let Some(start) = start {
            follow(module.clone(), &item[start + 1..], &mut found);
        }
        stream.extend(item[..start.unwrap_or(item.len())].iter().cloned());
    }
    found
}

/// Adds every path in `stream`, in imports, code and macros alike.
fn paths(module: &Module, stream: TokenStream, found: &mut Vec<Module>) {
    let tokens: Vec<_> = stream.into_iter().collect();
    for (index, token) in tokens.iter().enumerate() {
        let before = |distance| index.checked_sub(distance).map(|earlier| &tokens[earlier]);
        let word_before = |distance| before(distance).map(ToString::to_string).unwrap_or_default();
        let continues_path = is_colon(before(1)) && is_colon(before(2));
        match token {
            TokenTree::Group(_) if continues_path || word_before(1) == "pub" => {}
            TokenTree::Group(group) if word_before(2) == "mod" => {
                paths(&[module.clone(), vec![word_before(1)]].concat(), group.stream(), found);
            }
            TokenTree::Group(group) => paths(module, group.stream(), found),
            TokenTree::Ident(_)
                if !continues_path
                    && is_colon(tokens.get(index + 1))
                    && is_colon(tokens.get(index + 2)) =>
            {
                follow(module.clone(), &tokens[index..], found);
            }
            _ => {}
        }
    }
}

impl Imports {
    pub(crate) fn of(source: &Path) -> Self {
        let module_of = |file: &Path| {
            let path = file.strip_prefix(source).unwrap().with_extension("");
            let parts = path.iter().map(|part| part.to_string_lossy().into_owned());
            parts
                .filter(|part| !["lib", "main", "mod"].contains(&part.as_str()))
                .collect::<Module>()
        };
        let read =
            |file: &Path| std::fs::read_to_string(file).unwrap().parse::<TokenStream>().unwrap();
        let mut files: BTreeMap<_, _> =
            rust_files(source).iter().map(|file| (module_of(file), read(file))).collect();
        let mut aliases = BTreeMap::new();
        for (module, tokens) in files.iter_mut().filter(|(module, _)| !module.is_empty()) {
            for target in take_re_exports(module, tokens) {
                aliases.insert([module, &target[target.len() - 1..]].concat(), target);
            }
        }
        aliases.retain(|alias, target| alias != target);
        let file_of = |mut path: Module| {
            while !files.contains_key(&path) {
                if let Some(target) = aliases.get(&path) {
                    path = target.clone();
                    continue;
                }
                path.pop();
            }
            path
        };
        let imports = |(module, tokens): (&Module, &TokenStream)| {
            let mut found = Vec::new();
            paths(module, tokens.clone(), &mut found);
            (
                module.clone(),
                found.into_iter().map(file_of).filter(|other| other != module).collect(),
            )
        };
        let root: Vec<_> =
            files[&Module::new()].clone().into_iter().map(|token| token.to_string()).collect();
        let declared = root.windows(3).filter(|words| words[0] == "mod" && words[2] == ";");
        Self {
            layers: declared.map(|words| words[1].clone()).collect(),
            edges: files.iter().map(imports).collect(),
        }
    }

    /// Each import from a later layer, or from the root, which is above them all.
    pub(crate) fn upward(&self) -> Vec<String> {
        let height = |module: &Module| {
            self.layers.iter().position(|layer| module.first() == Some(layer)).unwrap_or(usize::MAX)
        };
        let edges = self.edges.iter().flat_map(|(from, all)| all.iter().map(move |to| (from, to)));
        edges
            .filter(|(from, to)| height(to) > height(from))
            .map(|(from, to)| format!("{} -> {}", name(from), name(to)))
            .collect()
    }

    /// The imports that lie on a circle.
    pub(crate) fn circular(&self) -> Vec<String> {
        let leads_to = |start: &Module, end: &Module| {
            let mut seen = BTreeSet::new();
            let mut pending = vec![start];
            while let Some(module) = pending.pop() {
                pending.extend(self.edges[module].iter().filter(|next| seen.insert(*next)));
            }
            seen.contains(end)
        };
        let edges = self.edges.iter().flat_map(|(from, all)| all.iter().map(move |to| (from, to)));
        edges
            .filter(|(from, to)| leads_to(to, from))
            .map(|(from, to)| format!("{} -> {}", name(from), name(to)))
            .collect()
    }
}
