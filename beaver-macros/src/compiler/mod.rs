//! Expands `defcompiler!`.
//!
//! `parse` turns tokens into statements, without those that `conditions` turn off. `block` goes through them, and
//! has `passes`, `transform`, `declarations` and `settings` check each with the plan validator. The resulting
//! `parts` become constant data or code, which `item` wraps in the compiler's function. A compiler with mistakes is
//! still emitted, so that the code that uses it draws no further errors.

mod block;
mod conditions;
mod declarations;
mod files;
mod item;
mod parameters;
mod parse;
mod parts;
mod passes;
mod schedule;
mod settings;
mod state;
mod transform;

use crate::errors::Errors;
use crate::literals::track_environment;
use crate::paths::Beaver;
use conditions::Conditions;
use parse::Grammar;
use proc_macro2::TokenStream;

pub(crate) fn expand(input: TokenStream) -> TokenStream {
    let beaver = Beaver::find();
    let (answered, input) = Conditions::take(input);
    let mut output = TokenStream::new();
    let mut names = Vec::new();
    for declaration in parse::declarations(input) {
        let mut errors = Errors::default();
        let mut conditions = answered.clone();
        let tokens: TokenStream = declaration.iter().cloned().collect();
        let compiler =
            Grammar { errors: &mut errors, conditions: &mut conditions }.declaration(declaration);
        let name = compiler.as_ref().map(|compiler| compiler.name.clone());
        let items = match compiler {
            Some(compiler) if names.contains(&compiler.name) => {
                let message = format!("there is already a compiler named `{}`", compiler.name);
                errors.add(&compiler.name, message, "rename one of them");
                None
            }
            compiler => compiler.map(|compiler| {
                item::expand(compiler, &tokens, &beaver, &mut errors, &mut conditions)
            }),
        };
        if let Some(question) = conditions.ask(&tokens, &beaver) {
            output.extend(question);
            continue;
        }
        names.extend(name);
        output.extend([errors.into_tokens(), items.unwrap_or_default(), track_environment(tokens)]);
    }
    output
}
