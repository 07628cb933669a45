//! Expands `defdialect!`.
//!
//! `parse` turns tokens into declarations, with `marks` and `members`. `check` turns those into the dialect's model,
//! through `items`, `ops`, `traits` and `interfaces`, while `constraints` and `fields` resolve their types in a `scope`. `views`,
//! `enums` and `builders` write the Rust module. `register` writes the callback through which a plan holds the dialect,
//! with the user's code in `hooks`.

mod builders;
mod check;
mod constraints;
mod enums;
mod fields;
mod hooks;
mod interfaces;
mod items;
mod marks;
mod members;
pub(crate) mod names;
mod ops;
mod parse;
mod register;
mod scope;
mod settings;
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
        if let Some(mut declared) = parse::module(piece, &mut errors) {
            let settings = settings::Settings::take(&mut declared.attributes, &mut errors);
            let checked = check::dialect(declared, &settings, &mut errors);
            items.extend(register::expand(checked, &settings, &beaver, &mut errors));
        }
    }
    [errors.into_tokens(), items].into_iter().collect()
}
