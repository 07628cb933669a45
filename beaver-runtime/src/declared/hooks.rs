//! Answers MLIR's calls about a declared dialect, and runs the user's folders, verifiers and patterns.

use super::callbacks::{DialectCode, Hook, find_hook};
use super::constants;
use super::format::{parse_item, parse_op, print_item, print_op};
use super::interfaces::Table;
use super::symbols::check_symbols;
use crate::ffi::{
    Answers, Attr, Behaviour, Declared, Fold, Loaded, Loc, Op, OpParser, OpPrinter, OwnedOp,
    Parsed, Parser, Printer, Region, Rewriter, SourcePosition, SymbolTables, Type, Value, Verdict,
};
use crate::ir::{
    Builder, Pattern, Role, Session, check_bounds, check_parts, check_structure, details_of,
    guarded, is_held, op_definition, raise_fatal,
};
use crate::pass::rules::driver::canonicalise;
use crate::pass::rules::set::Rule;
use crate::support::{Error, ErrorKind, Result};
use beaver_plan::__internal::dialect::{Field, Trait};

pub(super) struct Hooks {
    /// The callbacks at each position. An op, an item and a constraint share one, and the kind of hook tells them apart.
    callbacks: Vec<Vec<Hook>>,
    /// The rules of the op at each position.
    rules: Vec<Vec<&'static Rule>>,
    table: Table,
}

impl Hooks {
    pub(super) fn new(code: &DialectCode, rules: Vec<Vec<&'static Rule>>, table: Table) -> Self {
        let mut all = vec![
            Vec::new();
            code.hooks.iter().map(|(position, _)| position + 1).max().unwrap_or(0)
        ];
        for (position, hook) in code.hooks {
            all[*position].push(*hook);
        }
        Self { callbacks: all, rules, table }
    }

    fn at(&self, position: usize) -> &[Hook] {
        self.callbacks.get(position).map_or(&[], Vec::as_slice)
    }

    fn of(&self, declared: Declared<'_>) -> &[Hook] {
        self.at(declared.position)
    }

    /// Runs the user's verifiers of an op, in a session that `open` starts.
    fn run_verifiers(
        &self,
        declared: Declared<'_>,
        op: Op<'_>,
        open: impl Fn() -> Session,
    ) -> bool {
        let name = declared.op_name();
        self.of(declared).iter().all(|hook| {
            let Hook::VerifyOp(verify) = hook else { return true };
            let session = open();
            accepts(
                op,
                guarded(format_args!("the verifier of `{name}`"), || verify(session.op(op))),
            )
        })
    }

    fn check(&self, declared: Declared<'_>, op: Op<'_>) -> Result<(), String> {
        op_definition::check_whole(declared, op)?;
        if declared.op().has(Trait::Constant) {
            constants::value_of(declared, op)?;
        }
        if declared.op().has(Trait::Computes) {
            let wanted = self.infer(declared, op).map_err(|error| error.summary())?;
            if !op.results().map(Value::ty).eq(wanted.iter().copied()) {
                return Err(format!(
                    "must have the result types ({})",
                    Vec::from_iter(wanted.iter().map(Type::to_string)).join(", ")
                ));
            }
        }
        Ok(())
    }
}

/// Whether there is no fault. It reports one at the op.
fn passes(op: Op<'_>, checked: Result<(), String>) -> bool {
    checked
        .map_err(|fault| op.location().emit_error(&format!("'{}' op {fault}", op.name())))
        .is_ok()
}

/// As `passes`, for what a user's code may have found.
fn accepts(op: Op<'_>, checked: Result<()>) -> bool {
    let Err(error) = checked else { return true };
    let location = crate::ir::failure::location_of(&error, op);
    location.raise(&format!("'{}' op {}", op.name(), error.summary()), details_of(&error));
    false
}

/// Checks what a folder gave against the results of `op`.
fn checked_folds<'c>(op: Op<'c>, folds: Vec<Fold<'c>>) -> Result<Vec<Fold<'c>>, String> {
    if folds.len() != op.results().len() {
        return Err(format!(
            "it gave {} results, and the op has {}",
            folds.len(),
            op.results().len()
        ));
    }
    let check = |(fold, result): (Fold<'c>, crate::ffi::handles::Value<'c>)| match fold {
        Fold::Constant(constant) => constants::retyped(constant, result.ty()).map(Fold::Constant),
        Fold::Value(value) if value.ty() != result.ty() => {
            Err(format!("it gave a `{}` for a result of the type `{}`", value.ty(), result.ty()))
        }
        Fold::Value(value)
            if value.owner().is_some_and(|owner| owner.ancestors().any(|around| around == op)) =>
        {
            Err("it gave a value that the op defines itself".to_owned())
        }
        value => Ok(value),
    };
    folds.into_iter().zip(op.results()).map(check).collect()
}

impl Behaviour for Hooks {
    fn verify(&self, declared: Declared<'_>, op: Op<'_>, after_regions: bool) -> bool {
        if !after_regions {
            return passes(op, self.check(declared, op))
                && accepts(op, self.table.verify(declared, op));
        }
        // Other threads may be changing the symbols now, so a verifier that may look one up waits for their table's turn.
        declared.op().attributes.iter().any(Field::must_resolve)
            || self.run_verifiers(declared, op, || Session::for_reading(op.scope()))
    }

    fn verify_symbols(&self, declared: Declared<'_>, op: Op<'_>, tables: SymbolTables) -> bool {
        let Some(table) = op.ancestors().skip(1).find(|around| around.is_symbol_table()) else {
            return true;
        };
        let open = || {
            let mut session = Session::for_reading(table);
            session.symbol_tables = Some(tables);
            session
        };
        passes(
            op,
            check_parts(declared, op).and_then(|_| check_symbols(declared, op, table, tables)),
        ) && accepts(op, self.table.verify_callee(declared, op, table, tables))
            && (!declared.op().attributes.iter().any(Field::must_resolve)
                || self.run_verifiers(declared, op, open))
    }

    fn satisfies(&self, position: usize, ty: Type<'_>) -> bool {
        let Some(holds) = find_hook!(self.at(position), Hook::Predicate(holds) => holds) else {
            return true;
        };
        let answer = Session::without_ops(ty.context(), |session| {
            guarded("a constraint's predicate", || Ok(holds(session.ty(ty))))
        });
        answer
            .map_err(|error| raise_fatal(ty.context().unknown_location(), &error))
            .unwrap_or(false)
    }

    fn infer<'c>(&self, declared: Declared<'c>, op: Op<'c>) -> Result<Vec<Type<'c>>> {
        let Some(infer) = find_hook!(self.of(declared), Hook::Infer(infer) => infer) else {
            return Ok(Vec::new());
        };
        let session = Session::for_reading(op.scope());
        let builder = Builder::new(&session);
        let types =
            guarded(format_args!("the type inference of `{}`", declared.op_name()), || {
                infer(&builder, session.op(op))
            })?;
        Ok(builder.raw_types(&types)?.into_vec())
    }

    fn fold<'c>(
        &self,
        declared: Declared<'c>,
        op: Op<'c>,
        constants: &mut dyn Iterator<Item = Option<Attr<'c>>>,
    ) -> Option<Vec<Fold<'c>>> {
        if declared.op().has(Trait::Constant) {
            // MLIR relies on a constant to fold, even one that is not valid.
            let value = Some(op)
                .filter(|op| op.results().len() == 1)
                .and_then(|op| constants::value_of(declared, op).ok());
            return Some(vec![Fold::Constant(value.unwrap_or_else(|| op.context().unit()))]);
        }
        let fold = find_hook!(self.of(declared), Hook::Fold(fold) => fold)?;
        let mut session = Session::for_reading(op.scope());
        session.assume(
            op.operands()
                .zip(constants)
                .filter_map(|(operand, constant)| Some((operand, constant?))),
        );
        let name = declared.op_name();
        let run = || Ok(fold(session.op(op)).map(|folded| folded.finish(&session)).transpose()?);
        let folded = guarded(format_args!("the folder of `{name}`"), run).and_then(|folds| {
            folds.map(|folds| checked_folds(op, folds)).transpose().map_err(|fault| {
                Error::new(ErrorKind::Callback, format!("the folder of `{name}` is wrong: {fault}"))
                    .with_help("give each result a constant or an earlier value of its type, or return `None`")
            })
        });
        folded.map_err(|error| raise_fatal(op.location(), &error)).ok()?
    }

    fn canonicalise<'c>(
        &self,
        declared: Declared<'c>,
        op: Op<'c>,
        rewriter: Rewriter<'c>,
    ) -> Verdict {
        let Some(parent) = op.parent() else { return Verdict::Unchanged };
        let session = Session::for_pattern(parent.scope(), rewriter);
        let location = op.location();
        let name = declared.op_name();
        let by_rules = || canonicalise(&self.rules[declared.position], session.op(op));
        let by_functions = self.of(declared).iter().copied().filter_map(|hook| {
            let Hook::Canonicalise(rewrite) = hook else { return None };
            op.as_pattern(name, || Pattern::attempt(name, &rewrite, &session, op))
        });
        for outcome in std::iter::once_with(by_rules).chain(by_functions) {
            match outcome.map_err(|error| raise_fatal(location, &error)) {
                Ok(()) if session.has_changed() => return Verdict::Changed,
                Err(()) if session.has_changed() => return Verdict::Stop,
                Ok(()) => {}
                Err(()) => break,
            }
        }
        Verdict::Unchanged
    }

    fn answers(&self) -> &dyn Answers {
        &self.table
    }

    fn parse_op<'c>(&self, declared: Declared<'c>, parser: &OpParser<'c>) -> Parsed<()> {
        parse_op::parse_op(declared, self.of(declared), parser)
    }

    fn print_op<'c>(
        &self,
        declared: Declared<'c>,
        op: Op<'c>,
        printer: &OpPrinter,
        with_prefix: bool,
    ) {
        print_op::print_op(declared, self.of(declared), op, printer, with_prefix);
    }

    fn names<'c>(
        &self,
        declared: Declared<'c>,
        op: Op<'c>,
        region: Option<Region<'c>>,
    ) -> Vec<(Value<'c>, String)> {
        if check_structure(declared.into(), op).is_err() {
            return Vec::new();
        }
        let mut names = Vec::new();
        if let Some(name) = find_hook!(self.of(declared), Hook::Names(name) => name) {
            let session = Session::for_reading(op.scope());
            match guarded(
                format_args!("the function that names the values of `{}`", declared.op_name()),
                || Ok(name(session.op(op))),
            ) {
                Ok(given) => names.extend(given.into_iter().map(|(value, name)| (value.raw, name))),
                Err(error) => raise_fatal(op.location(), &error),
            }
        }
        let groups = &declared.op().results;
        if declared.op().has(Trait::NamedResults) {
            for (group, run) in groups
                .iter()
                .zip(Role::Result.runs_of(op, groups, op.results().len()).unwrap_or_default())
            {
                names.extend(
                    run.take(1)
                        .filter_map(|first| Some((op.result_at(first)?, group.name.clone()))),
                );
            }
        }
        // MLIR takes each value once, and only those that it asks about.
        let mut seen = rustc_hash::FxHashSet::default();
        names.retain(|(value, name)| {
            let is_asked = match region {
                None => value.defining_op() == Some(op),
                Some(region) => {
                    value.owner_block().and_then(|block| block.region()) == Some(region)
                }
            };
            is_asked && !name.is_empty() && seen.insert(*value)
        });
        names
    }

    fn parse_item<'c>(
        &self,
        dialect: &'c Loaded,
        parser: &Parser<'c>,
        is_type: bool,
        own: Option<Type<'c>>,
    ) -> Parsed<Attr<'c>> {
        parse_item::parse_item(dialect, parser, is_type, own)
    }

    fn parse_parameters<'c>(
        &self,
        declared: Declared<'c>,
        parser: &Parser<'c>,
        start: SourcePosition,
        own: Option<Type<'c>>,
    ) -> Parsed<Attr<'c>> {
        parse_item::parse_parameters(declared, self.of(declared), parser, start, own)
    }

    fn print_parameters<'c>(&self, declared: Declared<'c>, item: Attr<'c>, printer: &Printer) {
        print_item::print_parameters(declared, self.of(declared), item, printer);
    }

    fn alias(&self, declared: Declared<'_>, item: Attr<'_>) -> Option<String> {
        let Some(name) = find_hook!(self.of(declared), Hook::Alias(name) => name) else {
            return declared.item().alias.clone();
        };
        let given = Session::without_ops(item.context(), |session| {
            guarded(format_args!("the alias of `{}`", declared.item().name), || {
                Ok(name(session.attribute(item)))
            })
        });
        given
            .map_err(|error| raise_fatal(item.context().unknown_location(), &error))
            .ok()?
            .filter(|name| !name.is_empty())
    }

    fn verify_item(&self, declared: Declared<'_>, item: Attr<'_>) -> Result<()> {
        let Some((_, parameters)) = item.declared_item() else { return Ok(()) };
        let invalid = |fault: String| {
            Error::new(
                ErrorKind::Callback,
                format!("`{}` is not valid: {fault}", declared.item().name),
            )
        };
        for (position, field) in declared.item().parameters.iter().enumerate() {
            let Some(value) = parameters.element(position) else { continue };
            if !is_held(declared.dialect, &field.holds, value) {
                return Err(invalid(format!("'{}' cannot be `{value}`", field.name)));
            }
            check_bounds(field, value).map_err(invalid)?;
        }
        if print_item::is_unwritable(declared, item) {
            return Err(invalid(
                "its format would leave out a parameter, since the anchor of its group is absent"
                    .to_owned(),
            ));
        }
        let Some(verify) = find_hook!(self.of(declared), Hook::VerifyItem(verify) => verify) else {
            return Ok(());
        };
        Session::without_ops(item.context(), |session| {
            guarded(format_args!("the verifier of `{item}`"), || verify(session.attribute(item)))
        })
    }

    fn constant<'c>(
        &self,
        dialect: &'c Loaded,
        value: Attr<'c>,
        ty: Type<'c>,
        at: Loc<'c>,
    ) -> Option<OwnedOp<'c>> {
        constants::materialise(dialect, value, ty, at)
    }
}
