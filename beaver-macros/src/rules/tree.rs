//! A rule set, as it was written.

use crate::dialect::names::camel;
use proc_macro2::{Span, TokenStream};
use syn::{Attribute, Expr, Ident, ItemUse, Lit, LitStr, Path, Type, UnOp, Visibility};

pub(super) struct Set {
    pub(super) attributes: Vec<Attribute>,
    pub(super) visibility: Visibility,
    pub(super) name: Ident,
    pub(super) imports: Vec<ItemUse>,
    pub(super) rules: Vec<Rule>,
}

pub(super) struct Rule {
    pub(super) samples: Samples,
    pub(super) name: Ident,
    /// The name that `name @` gives the root.
    pub(super) root_name: Option<Ident>,
    pub(super) root: Call<Pattern>,
    pub(super) guard: Option<Expr>,
    /// What stands for the root's results, in order.
    pub(super) right: Vec<Term>,
    pub(super) right_tokens: TokenStream,
    /// All of it but its attributes.
    pub(super) tokens: TokenStream,
}

/// What a rule's attributes give the checker.
#[derive(Default)]
pub(super) struct Samples {
    pub(super) types: Vec<LitStr>,
    pub(super) constants: Vec<Expr>,
    pub(super) functions: Vec<LitStr>,
}

/// `dialect::op(argument, .., part = value, ..)`, and perhaps `.result`.
pub(super) struct Call<T> {
    pub(super) path: Path,
    pub(super) arguments: Vec<T>,
    pub(super) parts: Vec<(Ident, T)>,
    pub(super) result: Option<Ident>,
}

/// An argument on the left.
pub(super) enum Pattern {
    Any,
    Name(Ident),
    /// `name @ pattern`.
    Bound(Ident, Box<Pattern>),
    Op(Call<Pattern>),
    Constant(Span, Number),
    /// A literal or a path, which an attribute must equal.
    Equal(Box<Expr>),
    List(Span, Vec<Pattern>),
    Present(Span, Box<Pattern>),
    Absent(Span),
}

/// What stands in `constant(..)` on the left.
pub(super) enum Number {
    Any,
    Name(Ident, Option<Box<Type>>),
    Equal(Box<Expr>),
}

/// An argument or a result on the right.
pub(super) enum Term {
    Op(Call<Term>),
    /// Its value, and its type if that is given.
    Constant(Span, Box<Expr>, Option<Box<Expr>>),
    List(Span, Vec<Term>),
    Present(Span, Box<Term>),
    Rust(Box<Expr>),
}

impl<T> Call<T> {
    pub(super) fn function(&self) -> &Ident {
        &self.path.segments[self.path.segments.len() - 1].ident
    }

    pub(super) fn span(&self) -> Span {
        self.function().span()
    }

    /// The path of the op's view.
    pub(super) fn view(&self) -> Path {
        let mut view = self.path.clone();
        let last = view.segments.len() - 1;
        view.segments[last].ident = camel(self.function(), "Op");
        view
    }

    pub(super) fn inner(&self) -> impl Iterator<Item = &T> {
        self.arguments.iter().chain(self.parts.iter().map(|(_, part)| part))
    }
}

impl Pattern {
    fn collect<'r>(&'r self, all: &mut Vec<&'r Self>) {
        all.push(self);
        let inner = match self {
            Self::Bound(_, inner) | Self::Present(_, inner) => vec![&**inner],
            Self::Op(call) => call.inner().collect(),
            Self::List(_, items) => items.iter().collect(),
            _ => Vec::new(),
        };
        for pattern in inner {
            pattern.collect(all);
        }
    }

    /// The name of what it matches as a whole, if it has one.
    pub(super) fn name(&self) -> Option<&Ident> {
        match self {
            Self::Name(name) | Self::Bound(name, _) => Some(name),
            _ => None,
        }
    }
}

impl Term {
    fn collect<'r>(&'r self, all: &mut Vec<&'r Self>) {
        all.push(self);
        let inner = match self {
            Self::Present(_, inner) => vec![&**inner],
            Self::Op(call) => call.inner().collect(),
            Self::List(_, items) => items.iter().collect(),
            _ => Vec::new(),
        };
        for term in inner {
            term.collect(all);
        }
    }
}

impl Rule {
    /// Each pattern inside the root, in the order of the source.
    pub(super) fn patterns(&self) -> Vec<&Pattern> {
        let mut all = Vec::new();
        for pattern in self.root.inner() {
            pattern.collect(&mut all);
        }
        all
    }

    /// Each term of the right side, in the order of the source.
    pub(super) fn terms(&self) -> Vec<&Term> {
        let mut all = Vec::new();
        for term in &self.right {
            term.collect(&mut all);
        }
        all
    }

    /// Each piece of Rust in it, literals and names included.
    pub(super) fn expressions(&self) -> Vec<&Expr> {
        let mut all = Vec::new();
        for pattern in self.patterns() {
            if let Pattern::Equal(value) | Pattern::Constant(_, Number::Equal(value)) = pattern {
                all.push(&**value);
            }
        }
        all.extend(&self.guard);
        for term in self.terms() {
            match term {
                Term::Constant(_, value, ty) => {
                    all.extend([&**value].into_iter().chain(ty.as_deref()))
                }
                Term::Rust(value) => all.push(value),
                _ => {}
            }
        }
        all
    }
}

pub(super) fn ungrouped(value: &Expr) -> &Expr {
    if let Expr::Group(group) = value { ungrouped(&group.expr) } else { value }
}

/// The literal that `value` is, apart from a minus sign.
pub(super) fn literal_in(value: &Expr) -> Option<&Lit> {
    match ungrouped(value) {
        Expr::Lit(literal) => Some(&literal.lit),
        Expr::Unary(negated) if matches!(negated.op, UnOp::Neg(_)) => literal_in(&negated.expr),
        _ => None,
    }
}

/// Whether it is spelt as a variable is, and not as a constant or a type.
pub(super) fn is_variable(name: &Ident) -> bool {
    !name.to_string().starts_with(char::is_uppercase)
}

/// The variable that `value` is, if it is only that.
pub(super) fn variable_in(value: &Expr) -> Option<&Ident> {
    let Expr::Path(path) = ungrouped(value) else { return None };
    path.path.get_ident().filter(|name| is_variable(name))
}
