//! How a declared name is spelt in MLIR's text and in generated Rust.

use syn::Ident;
use syn::ext::IdentExt;

pub(super) fn plain(name: &Ident) -> String {
    name.unraw().to_string()
}

/// `FixedPoint` as `fixed_point`, and `GPUBuffer` as `gpu_buffer`.
pub(super) fn in_mlir(name: &Ident) -> String {
    heck::AsSnakeCase(plain(name)).to_string()
}

/// The name of a function or a parameter, which may be a keyword.
pub(super) fn in_rust(name: &Ident) -> Ident {
    match plain(name).as_str() {
        path @ ("self" | "Self" | "super" | "crate" | "_") => {
            Ident::new(&format!("{path}_"), name.span())
        }
        other => Ident::new_raw(other, name.span()),
    }
}

/// The name of a Rust type or variant, as `AddOp` is for `add`.
pub(crate) fn camel(name: &Ident, suffix: &str) -> Ident {
    let text = plain(name);
    let camel = if text.starts_with(char::is_uppercase) {
        text
    } else {
        heck::AsUpperCamelCase(text).to_string()
    };
    in_rust(&Ident::new(
        &format!(
            "{}{suffix}",
            if camel.starts_with(char::is_alphabetic) { camel } else { format!("N{camel}") }
        ),
        name.span(),
    ))
}
