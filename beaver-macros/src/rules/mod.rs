//! Expands `defrules!`.
//!
//! `parse` turns tokens into the rules of `tree`, and `names` checks the names that they bind and use. `left` writes
//! the code that matches a rule and `right` the code that builds its replacement, both with `writer`. `shape` describes
//! the left side as data, from which the checker builds instances. `hiding` finds the rules that can never apply, and
//! `register` writes the module and its pass.

mod hiding;
mod left;
mod names;
mod parse;
mod register;
mod right;
mod shape;
mod tree;
mod writer;

use crate::errors::Errors;
use crate::literals::track_environment;
use crate::paths::Beaver;
use crate::pieces::split;
use proc_macro2::TokenStream;

pub(crate) fn expand(input: TokenStream) -> TokenStream {
    let beaver = Beaver::find();
    let mut errors = Errors::default();
    let mut items = track_environment(input.clone());
    for piece in split(input, |_, _| true) {
        if let Some(mut set) = parse::set(piece, &mut errors) {
            names::check(&mut set, &mut errors);
            items.extend(register::expand(set, &beaver, &mut errors));
        }
    }
    [errors.into_tokens(), items].into_iter().collect()
}
