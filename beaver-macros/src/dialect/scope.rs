//! The names that a dialect's declarations can refer to.

use super::names::{camel, in_mlir, plain};
use crate::errors::Errors;
use beaver_plan::__internal::Problem;
use beaver_plan::__internal::dialect::{ItemForm, ItemName};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Ident, Path};

pub(super) struct KnownItem {
    pub(super) name: Ident,
    pub(super) form: ItemForm,
    pub(super) spelling: String,
    /// How many of its parameters are types.
    pub(super) types: usize,
    /// The name of each case, with its spelling.
    pub(super) cases: Vec<(Ident, String)>,
}

#[derive(Default)]
pub(super) struct Scope {
    /// The dialect's name in MLIR.
    pub(super) dialect: String,
    pub(super) items: Vec<KnownItem>,
    /// Each op's name, with its full name in MLIR.
    pub(super) ops: Vec<(String, String)>,
    /// The named constraints that have been declared so far.
    pub(super) constraints: Vec<Ident>,
    /// The modules of the other dialects that have been named.
    pub(super) dialects: Vec<Path>,
    /// Those dialects' items, as Rust types that must exist.
    pub(super) foreign: Vec<TokenStream>,
}

/// The module and the name in `other::Name`.
pub(super) fn split_path(path: &Path) -> Option<(Path, Ident)> {
    let mut module = path.clone();
    let name = module.segments.pop()?.ident;
    module.segments.pop_punct()?;
    Some((module, name))
}

impl Scope {
    pub(super) fn own(&self, path: &Path, is_type: bool) -> Option<&KnownItem> {
        self.items
            .iter()
            .find(|item| path.is_ident(&item.name) && (item.form == ItemForm::Type) == is_type)
    }

    /// The position of a dialect among those that come along with this one.
    pub(super) fn uses(&mut self, module: &Path) -> usize {
        let spelt = |path: &Path| path.to_token_stream().to_string();
        self.dialects.iter().position(|known| spelt(known) == spelt(module)).unwrap_or_else(|| {
            self.dialects.push(module.clone());
            self.dialects.len() - 1
        })
    }

    /// The macro cannot see how another dialect spells its item, so that goes by its key.
    pub(super) fn item(&mut self, path: &Path, is_type: bool) -> Option<ItemName> {
        let Some((module, name)) = split_path(path) else {
            return self
                .own(path, is_type)
                .map(|item| ItemName { dialect: None, name: item.spelling.clone() });
        };
        let view = camel(&name, "Type");
        self.foreign.push(if is_type {
            quote!(#module::#view)
        } else {
            quote!(#module::__parameters::#name)
        });
        Some(ItemName { dialect: Some(self.uses(&module)), name: in_mlir(&name) })
    }

    /// The full name of one of this dialect's ops, or of another's that is given in quotes.
    pub(super) fn op(&self, name: &impl ToTokens, errors: &mut Errors) -> Option<String> {
        let tokens = name.to_token_stream();
        if let Some(quoted) = syn::parse2::<syn::LitStr>(tokens.clone())
            .ok()
            .filter(|text| text.value().contains('.'))
        {
            return Some(quoted.value());
        }
        let text = tokens.to_string().replace("r#", "");
        let found = self.ops.iter().find(|(own, _)| *own == text);
        if found.is_none() {
            let known = self.ops.iter().map(|(own, _)| own.as_str());
            let mut problem =
                Problem::unknown(format!("`{text}` is not an op of this dialect"), &text, known);
            problem.help += "; another dialect's op goes in quotes, as \"func.func\"";
            errors.problem(name, problem);
        }
        found.map(|(_, full)| full.clone())
    }

    pub(super) fn unknown<'a>(
        &self,
        path: &Path,
        is_type: bool,
        others: impl Iterator<Item = &'a str>,
    ) -> Problem {
        let name = path.to_token_stream().to_string();
        let declared = self.items.iter().filter(|item| (item.form == ItemForm::Type) == is_type);
        let known =
            Vec::from_iter(declared.map(|item| plain(&item.name)).chain(others.map(str::to_owned)));
        Problem::unknown(format!("unknown type `{name}`"), &name, known.iter().map(String::as_str))
    }
}
