//! The crates that the one being compiled depends on, as its manifest and its `Cargo.lock` have them.

use std::path::{Path, PathBuf};
use toml_edit::{Document, Item};

pub(crate) enum Origin {
    /// The folder of a crate that is named by its path, and can be edited.
    Folder(PathBuf),
    /// The versions and sources that are locked for a crate from a registry or from git.
    Locked(String),
}

pub(crate) struct Dependency {
    /// Its name in the code that uses it.
    pub(crate) name: String,
    pub(crate) origin: Origin,
}

fn read(file: &Path) -> Option<Item> {
    Some(Document::parse(std::fs::read_to_string(file).ok()?).ok()?.into_item())
}

fn locked(folder: &Path, package: &str) -> Option<String> {
    let lock = folder.ancestors().find_map(|folder| read(&folder.join("Cargo.lock")))?;
    let packages = lock.get("package")?.as_array_of_tables()?.iter();
    let named = packages.filter(|entry| entry.get("name").and_then(Item::as_str) == Some(package));
    let facts = named.flat_map(|entry| ["version", "source"].map(|key| entry.get(key)?.as_str()));
    Some(Vec::from_iter(facts.flatten()).join(" "))
}

/// The entry for `name` in the nearest workspace, and the folder that its path starts from.
fn inherited(folder: &Path, name: &str) -> Option<(PathBuf, Item)> {
    folder.ancestors().find_map(|root| {
        let manifest = read(&root.join("Cargo.toml"))?;
        Some((root.to_owned(), manifest.get("workspace")?.get("dependencies")?.get(name)?.clone()))
    })
}

fn origin(folder: &Path, name: &str, entry: &Item) -> Option<Origin> {
    let (base, entry) = match entry.get("workspace") {
        Some(_) => inherited(folder, name)?,
        None => (folder.to_owned(), entry.clone()),
    };
    let text = |key| entry.get(key).and_then(Item::as_str);
    match text("path") {
        Some(path) => base.join(path).canonicalize().ok().map(Origin::Folder),
        None => locked(folder, text("package").unwrap_or(name)).map(Origin::Locked),
    }
}

/// Those of the crate in `folder`, for any target and for its tests too.
pub(crate) fn dependencies(folder: &Path) -> Vec<Dependency> {
    let Some(manifest) = read(&folder.join("Cargo.toml")) else { return Vec::new() };
    let targets = manifest.get("target").and_then(Item::as_table_like);
    let targets = targets.into_iter().flat_map(|all| all.iter().map(|(_, target)| target));
    let mut all = Vec::new();
    for section in std::iter::once(&manifest).chain(targets) {
        let tables =
            ["dependencies", "dev-dependencies"].map(|key| section.get(key)?.as_table_like());
        for (name, entry) in tables.into_iter().flatten().flat_map(|table| table.iter()) {
            if let Some(origin) = origin(folder, name, entry) {
                all.push(Dependency { name: name.replace('-', "_"), origin });
            }
        }
    }
    all
}
