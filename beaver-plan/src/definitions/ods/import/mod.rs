//! Writes a `defdialect!` for dialects that are defined in TableGen.
//!
//! `library` finds the records. `items` and `ops` turn them into drafts in the model, through `fields` for attributes,
//! `types` for constraints and `relations` for the traits that tie types together. A draft refers to types and attributes
//! by their names in MLIR. `spelling` and `source` then write the drafts as Rust, with `names`.
//!
//! C++ is never carried over. Each draft lists what it lacks for that reason, and is looser than the original there.

mod draft;
mod fields;
mod items;
mod library;
mod names;
mod ops;
mod relations;
mod source;
mod spelling;
mod types;

use crate::config::catalogue::entries::catalogue;
use crate::support::error::{Problem, quoted_list};
use library::Library;
use serde_json::Value;

#[doc(hidden)]
pub struct Imported {
    pub source: String,
    /// Each dialect that it declares, with its number of ops.
    pub dialects: Vec<(String, usize)>,
    /// How many comments name something that is left to write.
    pub left: usize,
}

fn is_upstream(name: &str) -> bool {
    catalogue().dialects.contains(&name)
}

/// The dialects that a file is there for. Those that it only includes are mostly without ops, or MLIR's.
fn own_dialects<'r>(file: &Library<'r>) -> Vec<&'r str> {
    let among = |is_wanted: &dyn Fn(&str) -> bool| {
        Vec::from_iter(file.dialect_names().filter(|name| is_wanted(name)))
    };
    let has_ops = |name: &str| file.ops_of(name).next().is_some();
    let choices = [
        among(&|name| !is_upstream(name) && has_ops(name)),
        among(&|name| !is_upstream(name)),
        among(&has_ops),
    ];
    choices.into_iter().find(|names| !names.is_empty()).unwrap_or_default()
}

/// The dialects to start from. The others come along if these name them.
fn chosen<'r>(
    files: &'r [Value],
    library: &Library<'r>,
    wanted: Option<&str>,
    is_renamed: bool,
) -> Result<Vec<&'r str>, Problem> {
    let all = Vec::from_iter(library.dialect_names());
    if let Some(wanted) = wanted {
        let found = all.iter().find(|name| **name == wanted).map(|name| vec![*name]);
        return found.ok_or_else(|| {
            Problem::unknown(
                format!("these files define no dialect `{wanted}`"),
                wanted,
                all.iter().copied(),
            )
        });
    }
    let own = Vec::from_iter(files.chunks(1).flat_map(|file| own_dialects(&Library::new(file))));
    let names = Vec::from_iter(all.into_iter().filter(|name| own.contains(name)));
    if names.is_empty() {
        return Err(Problem::new(
            "these files define no dialect of their own",
            "give the file that has the ops, which includes the others",
        ));
    }
    if is_renamed && names.len() > 1 {
        return Err(Problem::new(
            format!("these files define {}", quoted_list(names)),
            "say which one to rename, with `--dialect`",
        ));
    }
    Ok(names)
}

/// `files` are what `llvm-tblgen --dump-json` has printed. `new_name` replaces the name of the one dialect that is wanted.
///
/// # Errors
///
/// If they have no such dialect, or it would have the name of one of MLIR's.
#[doc(hidden)]
pub fn import_ods(
    files: &[Vec<u8>],
    wanted: Option<&str>,
    new_name: Option<&str>,
) -> Result<Imported, Problem> {
    let parsed =
        files.iter().map(|json| serde_json::from_slice(json)).collect::<Result<Vec<_>, _>>();
    let parsed = parsed.map_err(|cause| {
        Problem::new(
            format!("TableGen's records cannot be read: {cause}"),
            "use `llvm-tblgen` of LLVM 22",
        )
    })?;
    let mut library = Library::new(&parsed);
    let roots = chosen(&parsed, &library, wanted, new_name.is_some())?;
    for root in &roots {
        let name = new_name.unwrap_or(root);
        if is_upstream(name) {
            return Err(Problem::new(
                format!("`{name}` is one of MLIR's own dialects, which every plan has"),
                "give it another name with `--as`",
            ));
        }
        if !crate::definitions::dialect::syntax::is_keyword(name) || name.contains('.') {
            return Err(Problem::new(
                format!("MLIR cannot read `{name}` as the name of a dialect"),
                "give one of letters, digits and `_` with `--as`",
            ));
        }
    }
    library.renamed = roots.first().copied().zip(new_name.map(str::to_owned));
    if let Some((old, _)) = library.renamed {
        let in_cpp = library.items_of(old).filter(|item| items::lacks_text(&library, *item));
        library.in_cpp = in_cpp.map(|item| (item.is("TypeDef"), library::kind_of(item))).collect();
    }
    let (source, dialects, left) = source::write(&library, &roots);
    Ok(Imported { source, dialects, left })
}
