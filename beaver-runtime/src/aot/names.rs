//! Identifiers for symbols, whose own names may be any text.

use std::collections::BTreeSet;

/// The keywords of C, C++ and Rust that are not caught by a rule below.
const RESERVED: &str = "abstract alignas alignof and as asm async auto await become bool box break case catch char class \
    concept const consteval constexpr continue crate decltype default delete do double dyn else enum explicit export extern \
    false final float fn for friend gen goto if impl in inline int let long loop macro main match mod move mut mutable \
    namespace new noexcept not nullptr operator or override priv private protected pub public ref register requires restrict \
    return self Self short signed sizeof static struct super switch template this throw trait true try type typedef typeid \
    typename typeof union unsafe unsigned unsized use using virtual void volatile where while xor yield _";

const RESERVED_IN_C: &str = "_Alignas _Alignof _Atomic _BitInt _Bool _Complex _Countof _Generic _Imaginary _Noreturn _Pragma \
    _Static_assert _Thread_local _Accum _Fract _Sat _Nonnull _Nullable __alignof __asm __auto_type __bf16 __bool_true_false_are_defined \
    __cdecl __complex __const __cplusplus __decltype __extern_inline __always_inline __flexarr __float128 __float80 __fp16 __imag __inline __int128 \
    __linux __nonnull __null __real __restrict __restrict_arr __signed __thread __typeof __unix __volatile __wur __x86_64 __amd64 __k8 \
    i386 linux unix NULL typeof_unqual";

const RESERVED_IN_CPP: &str = "and_eq bitand bitor char16_t char32_t char8_t co_await co_return co_yield compl const_cast constinit \
    contract_assert dynamic_cast not_eq nullptr_t or_eq reinterpret_cast static_assert static_cast std thread_local wchar_t xor_eq";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Language {
    C,
    Rust,
}

pub(super) struct Identifiers {
    taken: BTreeSet<String>,
    language: Language,
}

fn is_listed(list: &str, name: &str) -> bool {
    list.split(' ').any(|word| word == name)
}

/// Whether only C can have a function of this name.
pub(super) fn is_reserved_in_cpp(name: &str) -> bool {
    is_listed(RESERVED_IN_CPP, name)
}

/// Whether a compiler or `<stdint.h>` may have it as a keyword, a macro or a type.
fn is_reserved_in_c(name: &str) -> bool {
    let is_shouted = !name.contains(|c: char| c.is_ascii_lowercase());
    let starts = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
    let ends = |ends: &[&str]| ends.iter().any(|end| name.ends_with(end));
    is_listed(RESERVED_IN_C, name)
        || starts(&[
            "__builtin_",
            "__atomic_",
            "__sync_",
            "__has_",
            "__is_",
            "__cpp_",
            "__glibc_",
            "__stub_",
            "__attr",
            "_Float",
            "_Decimal",
            "beaver_memref_",
            "beaver_type_",
            "BEAVER_MEMREF_",
            "BEAVER_TYPE_",
        ])
        || starts(&["__"]) && ends(&["__", "_t", "_defined"])
        || starts(&["_"]) && is_shouted && name.contains(|c: char| c.is_ascii_uppercase())
        || starts(&["int", "uint"]) && ends(&["_t"])
        || is_shouted
            && starts(&["INT", "UINT", "SIZE_", "PTRDIFF_", "SIG_ATOMIC_", "WCHAR_", "WINT_"])
            && ends(&["_MIN", "_MAX", "_WIDTH", "_C"])
}

impl Language {
    fn can_use(self, name: &str) -> bool {
        name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
            && !is_listed(RESERVED, name)
            && match self {
                Self::C => !is_reserved_in_c(name),
                Self::Rust => !is_listed("Some None NOT_ALLOCATED", name),
            }
    }
}

impl Identifiers {
    /// Sets aside those of `names` that can be identifiers as they are.
    pub(super) fn reserving(names: impl Iterator<Item = String>, language: Language) -> Self {
        Self { taken: names.filter(|name| language.can_use(name)).collect(), language }
    }

    /// `name` if it can be one, and else a spelling that nothing else has.
    pub(super) fn of(&mut self, name: &str) -> String {
        if self.language.can_use(name) { name.to_owned() } else { self.fresh(name) }
    }

    /// A spelling of `name` that nothing else has.
    pub(super) fn fresh(&mut self, name: &str) -> String {
        let mut identifier = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        if identifier.starts_with(|c: char| c.is_ascii_digit()) {
            identifier.insert(0, '_');
        }
        while !self.language.can_use(&identifier) || !self.taken.insert(identifier.clone()) {
            // No ending would free a name that is reserved for how it starts.
            if self.language == Language::C
                && is_reserved_in_c(&identifier)
                && is_reserved_in_c(&format!("{identifier}_"))
            {
                identifier.insert(0, 'f');
            } else {
                identifier.push('_');
            }
        }
        identifier
    }
}

/// `text` with nothing that could end a comment or its line.
pub(super) fn for_comment(text: &str) -> String {
    text.replace(|c: char| !matches!(c, ' '..='~') || c == '\\', "?").replace("??", "? ?")
}
