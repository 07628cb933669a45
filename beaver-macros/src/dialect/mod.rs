//! Expands `defdialect!`.
//!
//! `parse` turns tokens into declarations. `check` turns those into the dialect's model, with `kinds`
//! resolving their types and `traits` their traits. `views` and `builders` write the Rust module, and
//! `register` the callback through which a plan holds the dialect, with `sources` for its fingerprint.

mod builders;
mod check;
mod kinds;
pub(crate) mod names;
mod parse;
mod register;
mod traits;
mod views;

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
        if let Some(declared) = parse::module(piece, &mut errors) {
            let checked = check::dialect(declared, &mut errors);
            items.extend(register::expand(checked, &beaver, &mut errors));
        }
    }
    [errors.into_tokens(), items].into_iter().collect()
}
