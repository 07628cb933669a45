//! Resolves what the type of an operand, a result or a region's argument may be.

use super::members::{Bounds, Kind, Member};
use super::names::plain;
use super::scope::Scope;
use crate::errors::{Errors, error};
use beaver_plan::__internal::Problem;
use beaver_plan::__internal::dialect::{
    CLASSES, Constraint, Count, Group, ItemForm, check_type_text, class, is_scalar_name,
};
use syn::parse::{ParseStream, Parser};
use syn::{Ident, LitStr, Path, Token};

pub(super) type Variables = [(String, Constraint)];

/// The types that a message suggests.
const COMMON: [&str; 10] = ["index", "f16", "bf16", "f32", "f64", "i1", "i8", "i16", "i32", "i64"];
/// What an attribute can hold, and no value can be.
const HELD: [&str; 5] = ["bool", "String", "Type", "Attribute", "Symbol"];

/// Whether a declaration with this name could not be told from one of MLIR's or Beaver's own.
pub(super) fn is_reserved(name: &str) -> bool {
    is_scalar_name(name)
        || CLASSES[..6].contains(&name)
        || HELD.contains(&name)
        || ["Option", "Op"].contains(&name)
}

/// The name in `"!dialect.name<..>"` or `"#dialect.name<..>"`, which stand for any parameters.
pub(super) fn kind_in(text: &str, sigil: char) -> Option<&str> {
    text.trim().strip_prefix(sigil)?.strip_suffix("<..>").filter(|name| name.contains('.'))
}

impl Scope {
    /// Refuses a name that has this dialect's prefix and is none of its items.
    pub(super) fn check_own_name(
        &self,
        text: &LitStr,
        name: &str,
        is_type: bool,
    ) -> syn::Result<()> {
        let own = || {
            let items = self.items.iter().filter(|item| (item.form == ItemForm::Type) == is_type);
            items.map(|item| item.spelling.as_str())
        };
        match name.split_once('.') {
            Some((dialect, name))
                if dialect == self.dialect && !own().any(|known| known == name) =>
            {
                Err(syn::Error::new_spanned(
                    text,
                    Problem::unknown(format!("this dialect declares no `{name}`"), name, own()),
                ))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn check_type(&self, text: &LitStr) -> syn::Result<()> {
        let named = check_type_text(&text.value()).map_err(|problem| {
            error(text, format!("this is not a type: {}", problem.message), problem.help)
        })?;
        named.iter().try_for_each(|name| self.check_own_name(text, name, true))
    }

    fn quoted(&self, text: &LitStr) -> syn::Result<Constraint> {
        let value = text.value();
        match kind_in(&value, '!') {
            Some(name) => {
                self.check_own_name(text, name, true).map(|()| Constraint::Kind(name.to_owned()))
            }
            None => self.check_type(text).map(|()| Constraint::Exact(value.trim().to_owned())),
        }
    }

    fn named(&mut self, path: &Path, variables: &Variables) -> syn::Result<Constraint> {
        let name = path.get_ident().map(plain).unwrap_or_default();
        if let Some(variable) = variables.iter().position(|(variable, _)| *variable == name) {
            return Ok(Constraint::Variable(variable));
        }
        if let Some(shared) = self.constraints.iter().position(|known| path.is_ident(known)) {
            return Ok(Constraint::Shared(shared));
        }
        if is_scalar_name(&name) {
            return Ok(Constraint::Exact(name));
        }
        if let Some(found) =
            self.item(path, true).map(Constraint::Declared).or_else(|| class(&name))
        {
            return Ok(found);
        }
        if self.own(path, false).is_some() || HELD.contains(&&*name) {
            let help = "mark it `#[attribute]`, or name a type of MLIR's, such as `i1`";
            return Err(error(path, format!("no value can have the type `{name}`"), help));
        }
        let shared = Vec::from_iter(self.constraints.iter().map(plain));
        let others = variables.iter().map(|(name, _)| name).chain(&shared).map(String::as_str);
        Err(syn::Error::new_spanned(
            path,
            self.unknown(path, true, others.chain(CLASSES).chain(COMMON)),
        ))
    }

    fn applied(
        &mut self,
        path: &Path,
        arguments: &[Kind],
        variables: &Variables,
    ) -> syn::Result<Constraint> {
        let outer = self.named(path, variables)?;
        let mut inner = self.each(arguments, variables)?;
        let has_elements = ["tensor", "memref", "vector", "complex", "shaped"]
            .iter()
            .any(|name| path.is_ident(name));
        let most = match self.own(path, true) {
            Some(item) => item.types,
            None if has_elements => 1,
            None if matches!(outer, Constraint::Exact(_)) => 0,
            None => usize::MAX,
        };
        if inner.len() > most {
            return Err(error(
                path,
                format!("this has {most} types inside it, and is given {}", inner.len()),
                "remove some",
            ));
        }
        let inside = if has_elements {
            Constraint::Element(Box::new(inner.remove(0)))
        } else {
            Constraint::Inside(inner)
        };
        Ok(if outer == Constraint::Any { inside } else { Constraint::AllOf(vec![outer, inside]) })
    }

    fn call(
        &mut self,
        name: &Ident,
        input: ParseStream,
        variables: &Variables,
    ) -> syn::Result<Constraint> {
        let size = |bound: i64| {
            usize::try_from(bound)
                .map_err(|_| error(name, "this cannot be negative", "start from 0"))
        };
        match name.to_string().as_str() {
            "rank" => {
                let Bounds { least, most } = input.parse()?;
                Ok(Constraint::Rank(size(least.unwrap_or(0))?, most.map(size).transpose()?))
            }
            "width" => Ok(Constraint::Width(input.parse::<syn::LitInt>()?.base10_parse()?)),
            "like" => {
                let model: Path = input.parse()?;
                let Constraint::Variable(variable) = self.named(&model, variables)? else {
                    return Err(error(
                        model,
                        "`like` takes a type variable first",
                        "declare one, as in `op less<T>(a: T, b: T) -> like(T, i1)`",
                    ));
                };
                input.parse::<Token![,]>()?;
                Ok(Constraint::Like(variable, Box::new(self.resolve(&input.parse()?, variables)?)))
            }
            other => Err(syn::Error::new_spanned(
                name,
                Problem::unknown(
                    format!("unknown constraint `{other}`"),
                    other,
                    ["rank", "width", "like"],
                ),
            )),
        }
    }

    fn each(&mut self, kinds: &[Kind], variables: &Variables) -> syn::Result<Vec<Constraint>> {
        kinds.iter().map(|kind| self.resolve(kind, variables)).collect()
    }

    pub(super) fn resolve(
        &mut self,
        kind: &Kind,
        variables: &Variables,
    ) -> syn::Result<Constraint> {
        match kind {
            Kind::Named(path) => self.named(path, variables),
            Kind::Quoted(text) => self.quoted(text),
            Kind::Applied(path, arguments) => self.applied(path, arguments, variables),
            Kind::Call(name, tokens) if tokens.is_empty() => Err(error(
                name,
                format!("`{name}` has nothing in its brackets"),
                "write `rank(2)`, `width(8)` or `like(T, i1)`",
            )),
            Kind::Call(name, tokens) => {
                (|input: ParseStream| self.call(name, input, variables)).parse2(tokens.clone())
            }
            Kind::AnyOf(all) => self.each(all, variables).map(Constraint::AnyOf),
            Kind::AllOf(all) => self.each(all, variables).map(Constraint::AllOf),
            Kind::List(_) | Kind::Optional(_) => Err(error(
                kind,
                "this is not one type",
                "put `[..]` or `Option<..>` around the whole type",
            )),
        }
    }

    pub(super) fn constraint(
        &mut self,
        kind: &Kind,
        variables: &Variables,
        errors: &mut Errors,
    ) -> Constraint {
        // A fixed type draws no second error from the format.
        errors
            .keep(self.resolve(kind, variables))
            .unwrap_or_else(|| Constraint::Exact("none".to_owned()))
    }

    /// Only an operand `may_nest`, as a list of lists.
    pub(super) fn group(
        &mut self,
        member: &Member,
        variables: &Variables,
        may_nest: bool,
        errors: &mut Errors,
    ) -> Group {
        let mut group = Group { name: member.spelling(), ..Group::default() };
        if member.bounds.is_some() || member.value.is_some() {
            errors.add(
                &member.name,
                "only an attribute has bounds or a default",
                "mark it `#[attribute]`, or remove them",
            );
        }
        let kind = match &member.kind {
            Some(Kind::List(inner)) => {
                group.count = Count::Variadic;
                match &**inner {
                    Kind::List(innermost) if may_nest => {
                        let given = member.marks.text("lengths").map(LitStr::value);
                        group.lengths =
                            Some(given.unwrap_or_else(|| format!("{}_lengths", group.name)));
                        innermost
                    }
                    _ => inner,
                }
            }
            Some(Kind::Optional(inner)) => {
                group.count = Count::Optional;
                inner
            }
            Some(other) => other,
            None => {
                errors.add(
                    &member.name,
                    format!("`{}` has no type", member.name),
                    "write `name: Type`",
                );
                return group;
            }
        };
        if let Some(mark) = member.marks.get("lengths").filter(|_| group.lengths.is_none()) {
            errors.add(
                &mark.name,
                "only a list of lists has `lengths`",
                "write its type as `[[X]]`",
            );
        }
        group.constraint = self.constraint(kind, variables, errors);
        group
    }
}
