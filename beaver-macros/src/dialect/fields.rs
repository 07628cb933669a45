//! Resolves what an op's attribute or an item's parameter holds, with its bounds and its default.

use super::constraints::{Variables, kind_in};
use super::marks::ungrouped;
use super::members::{Kind, Member};
use super::names::{in_mlir, plain};
use super::scope::Scope;
use crate::errors::{Errors, error};
use beaver_plan::__internal::Problem;
use beaver_plan::__internal::dialect::{
    Constraint, Fallback, Field, HELD, Holds, ItemForm, Literal, Sign, Target, held,
};
use syn::{BinOp, Expr, Lit, Path, UnOp};

/// The least and the greatest integer that `holds` takes, if it holds integers.
fn range_of(holds: &Holds) -> Option<(i128, i128)> {
    let (width, sign) = match *holds {
        Holds::Integer | Holds::Index => (64, Sign::Signed),
        Holds::SizedInteger(width, sign) => (width.min(65), sign),
        Holds::DenseArray(width) if width > 1 => (width, Sign::Signed),
        _ => return None,
    };
    let half = 1i128 << (width - 1);
    Some(if sign == Sign::Unsigned { (0, 2 * half - 1) } else { (-half, half - 1) })
}

fn literal_in(value: &Expr) -> Option<Lit> {
    match ungrouped(value) {
        Expr::Lit(literal) => Some(literal.lit.clone()),
        Expr::Unary(negated) if matches!(negated.op, UnOp::Neg(_)) => {
            syn::parse2(quote::quote!(#negated)).ok()
        }
        _ => None,
    }
}

fn innermost(kind: &Kind) -> &Kind {
    if let Kind::List(inner) | Kind::Optional(inner) = kind { innermost(inner) } else { kind }
}

impl Scope {
    fn applied_holds(
        &mut self,
        path: &Path,
        arguments: &[Kind],
        variables: &Variables,
    ) -> syn::Result<Holds> {
        let name = path.get_ident().map(plain).unwrap_or_default();
        Ok(match (name.as_str(), arguments) {
            ("Type", [inner]) => Holds::TypeOf(self.resolve(inner, variables)?),
            ("Typed", [inner]) => Holds::Typed(self.resolve(inner, variables)?),
            ("Symbol", [_]) => Holds::Symbol,
            ("NestedSymbol", [_]) => Holds::NestedSymbol,
            ("Array", [inner]) => match self.holds(inner, variables)? {
                Holds::Bool => Holds::DenseArray(1),
                Holds::Integer => Holds::DenseArray(64),
                Holds::SizedInteger(width @ (8 | 16 | 32), Sign::Signless) => {
                    Holds::DenseArray(width)
                }
                Holds::F32 => Holds::DenseFloats(32),
                Holds::Float => Holds::DenseFloats(64),
                _ => {
                    return Err(error(
                        inner,
                        "a dense array cannot hold this",
                        "write `bool`, `i8`, `i16`, `i32`, `i64`, `f32` or `f64`",
                    ));
                }
            },
            _ => {
                let help = "only `Option`, `Array`, `Type`, `Typed`, `Symbol` and `NestedSymbol` take one thing in `<..>`";
                return Err(error(path, "an attribute cannot hold this", help));
            }
        })
    }

    fn holds(&mut self, kind: &Kind, variables: &Variables) -> syn::Result<Holds> {
        match kind {
            Kind::Optional(inner) if matches!(**inner, Kind::Optional(_)) => Err(error(
                kind,
                "an `Option` of an `Option` could not be told from `None` in text",
                "keep one of them",
            )),
            Kind::List(inner) | Kind::Optional(inner) => {
                match (self.holds(inner, variables)?, kind) {
                    (Holds::Unit, _) => Err(error(
                        inner,
                        "a `Unit` is there or not, and holds nothing",
                        "write `Unit` alone, or `bool`",
                    )),
                    (inner, Kind::List(_)) => Ok(Holds::List(Box::new(inner))),
                    (inner, _) => Ok(Holds::Optional(Box::new(inner))),
                }
            }
            Kind::Quoted(text) => match kind_in(&text.value(), '#') {
                Some(name) => {
                    self.check_own_name(text, name, false).map(|()| Holds::Kind(name.to_owned()))
                }
                None => Err(error(
                    kind,
                    "this does not name a kind of attribute",
                    "write `\"#dialect.name<..>\"`, or `Type<\"..\">` for a type",
                )),
            },
            Kind::Applied(path, arguments) => self.applied_holds(path, arguments, variables),
            Kind::Named(path) => {
                let plain = || held(&path.get_ident()?.to_string());
                let found = self.item(path, false).map(Holds::Declared).or_else(plain);
                found.ok_or_else(|| match self.own(path, true) {
                    Some(item) => error(
                        path,
                        "this is a type of values",
                        format!("to hold such a type, write `Type<{}>`", item.name),
                    ),
                    None => syn::Error::new_spanned(
                        path,
                        self.unknown(path, false, HELD.into_iter().chain(["i32", "u32"])),
                    ),
                })
            }
            Kind::Call(..) | Kind::AnyOf(_) | Kind::AllOf(_) => Err(error(
                kind,
                "an attribute holds one kind of thing",
                "write `Attribute`, and check it with `verify`",
            )),
        }
    }

    /// The spellings of the cases in `A` or `A | B`. `kind` is the enum, or an attribute that holds one.
    fn cases(&self, value: &Expr, kind: &Path) -> syn::Result<Vec<String>> {
        match ungrouped(value) {
            Expr::Binary(both) if matches!(both.op, BinOp::BitOr(_)) => {
                Ok([self.cases(&both.left, kind)?, self.cases(&both.right, kind)?].concat())
            }
            Expr::Path(path) if let Some(last) = path.path.segments.last() => {
                let mut owner = path.path.clone();
                owner.segments.pop();
                owner.segments.pop_punct();
                let is_enum = |item: &&super::scope::KnownItem| item.form == ItemForm::Enum;
                let Some(item) = self.own(kind, false).filter(is_enum).or(self.own(&owner, false))
                else {
                    if self.own(kind, false).is_some() {
                        return Err(error(
                            value,
                            "this attribute is not an enum",
                            "name the case with its enum, as `Mode::Down`",
                        ));
                    }
                    return Ok(vec![in_mlir(&last.ident)]);
                };
                if let Some((_, spelling)) = item.cases.iter().find(|(name, _)| *name == last.ident)
                {
                    return Ok(vec![spelling.clone()]);
                }
                let known = Vec::from_iter(item.cases.iter().map(|(name, _)| plain(name)));
                let message = format!("`{}` has no case `{}`", item.name, last.ident);
                Err(syn::Error::new_spanned(
                    last,
                    Problem::unknown(
                        message,
                        &plain(&last.ident),
                        known.iter().map(String::as_str),
                    ),
                ))
            }
            _ => Err(error(
                value,
                "this is not a case of an enum",
                "name one, or write MLIR's text in quotes",
            )),
        }
    }

    fn default(
        &self,
        value: &Expr,
        holds: &Holds,
        field: &Field,
        kind: &Kind,
    ) -> syn::Result<Literal> {
        let each = |all: &syn::ExprArray, inner: &Holds| {
            all.elems
                .iter()
                .map(|one| self.default(one, inner, field, kind))
                .collect::<syn::Result<_>>()
                .map(Literal::List)
        };
        match (holds, ungrouped(value), literal_in(value)) {
            (Holds::List(inner), Expr::Array(all), _) => each(all, inner),
            (Holds::DenseArray(1), Expr::Array(all), _) => each(all, &Holds::Bool),
            (Holds::DenseArray(width), Expr::Array(all), _) => {
                each(all, &Holds::SizedInteger(*width, Sign::Signed))
            }
            (Holds::DenseFloats(_), Expr::Array(all), _) => each(all, &Holds::Float),
            (Holds::Bool, _, Some(Lit::Bool(flag))) => Ok(Literal::Bool(flag.value)),
            (Holds::Float | Holds::F32, _, Some(Lit::Float(number))) => {
                Ok(Literal::Float(number.base10_parse()?))
            }
            (_, _, Some(Lit::Int(number))) if let Some((least, most)) = range_of(holds) => {
                let least = field.bounds.0.map_or(least, |own| least.max(own.into()));
                let most = field.bounds.1.map_or(most, |own| most.min(own.into()));
                if !(least..=most).contains(&number.base10_parse()?) {
                    return Err(error(
                        value,
                        "this default is out of range",
                        format!("give one from {least} to {most}"),
                    ));
                }
                Ok(Literal::Integer(number.base10_parse()?))
            }
            (Holds::Type | Holds::TypeOf(_), _, Some(Lit::Str(text))) => {
                self.check_type(&text).map(|()| Literal::Text(text.value()))
            }
            (_, _, Some(Lit::Str(text)))
                if range_of(holds).is_none()
                    && !matches!(
                        holds,
                        Holds::Bool | Holds::Unit | Holds::Float | Holds::F32 | Holds::List(_)
                    ) =>
            {
                Ok(Literal::Text(text.value()))
            }
            (Holds::Declared(_), ..) if let Kind::Named(path) = kind => {
                Ok(Literal::Text(self.cases(value, path)?.join("|")))
            }
            _ => Err(error(
                value,
                "this default is not of the attribute's kind",
                "write a literal, a list, a case, or MLIR's text in quotes",
            )),
        }
    }

    fn target(&self, member: &Member, kind: &Kind, holds: &Holds, errors: &mut Errors) -> Target {
        let is_symbol = matches!(holds.innermost(), Holds::Symbol | Holds::NestedSymbol);
        match (member.marks.get("unchecked"), kind) {
            (Some(_), Kind::Named(_)) if is_symbol => Target::Unchecked,
            (Some(mark), _) => {
                errors.add(
                    &mark.name,
                    "only a symbol that names no op can be `unchecked`",
                    "remove the mark",
                );
                Target::AnyOp
            }
            (None, Kind::Applied(_, arguments)) if is_symbol => {
                let ops = if let [Kind::AnyOf(all)] = &arguments[..] { all } else { arguments };
                Target::Ops(ops.iter().filter_map(|op| self.op(op, errors)).collect())
            }
            (None, _) => Target::AnyOp,
        }
    }

    pub(super) fn field(
        &mut self,
        member: &Member,
        variables: &Variables,
        errors: &mut Errors,
    ) -> Field {
        let mut field = Field { name: member.spelling(), ..Field::default() };
        let Some(kind) = &member.kind else {
            errors.add(
                &member.name,
                format!("`{}` has no type", member.name),
                "write `name: Type`",
            );
            return field;
        };
        let Some(holds) = errors.keep(self.holds(kind, variables)) else { return field };
        field.holds = holds;
        field.target = self.target(member, innermost(kind), &field.holds, errors);
        if let Some(bounds) = &member.bounds {
            if range_of(field.holds.innermost()).is_none() {
                errors.add(
                    kind,
                    "only integers have bounds",
                    "remove them, and check it with `verify`",
                );
            }
            field.bounds = (bounds.least, bounds.most);
        }
        if let Holds::List(inner) = field.present()
            && let Holds::Typed(constraint) | Holds::TypeOf(constraint) = inner.innermost()
            && constraint.variables().next().is_some()
        {
            errors.add(
                kind,
                "the types in a list cannot name a variable",
                "check them with `verify`",
            );
            field.holds = Holds::TypeOf(Constraint::Any);
        }
        if field.holds == Holds::Unit {
            field.fallback = Some(Fallback::Number(0));
        }
        if let Some(value) = &member.value {
            field.default =
                errors.keep(self.default(value, field.present(), &field, innermost(kind)));
        }
        field
    }
}
