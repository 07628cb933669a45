//! What the macro has gathered about one block, which each kind of statement adds to.

use crate::definition::declared;
use crate::errors::Errors;
use crate::paths::Beaver;
use beaver_plan::__internal::{PlanParts, ROOT};
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Ident, Path};

pub(super) struct Block<'a> {
    pub(super) name: &'a Ident,
    pub(super) beaver: &'a Beaver,
    pub(super) errors: &'a mut Errors,
    /// Items that stand beside the block: inline passes, constant checks and tracked files.
    pub(super) items: TokenStream,
    pub(super) entries: Vec<TokenStream>,
    /// What the macro can see of the plan, which is all of it while `is_literal` holds.
    pub(super) parts: PlanParts,
    pub(super) is_literal: bool,
    pub(super) scopes: Vec<String>,
    pub(super) settings_seen: Vec<String>,
    pub(super) inline_passes: Vec<String>,
}

impl Block<'_> {
    pub(super) fn scope(&self) -> &str {
        self.scopes.last().map_or(ROOT, String::as_str)
    }

    pub(super) fn uses(&mut self, path: &Path) {
        self.is_literal = false;
        let callback = declared(self.beaver, path);
        self.entries.push(quote!(Use(#callback)));
    }
}
