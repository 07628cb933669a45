//! Reads an op. Its parts have their names in ODS.

use super::draft::{Draft, Named, note_flags};
use super::items::TEXT;
use super::library::{Library, dialect_of, full_name};
use super::relations::relate_types;
use crate::definitions::dialect::model::{
    Constraint, Count, Field, Group, Holds, Op, SYMBOL_NAME, Sizing, Trait, needs_segments,
};
use crate::definitions::dialect::syntax::syntax_tokens;
use crate::definitions::dialect::syntax_rules::check_op_syntax;
use crate::definitions::ods::attributes::layers;
use crate::definitions::ods::ops::{group, region, traits_of};
use crate::definitions::ods::records::{Record, plain_code};
use crate::support::error::quoted_list;
use std::collections::BTreeSet;

/// The traits and interfaces that the draft's own say all about.
const CARRIED: [&str; 29] = [
    "ReturnLike",
    "AutomaticAllocationScope",
    "AffineScope",
    "HasOnlyGraphRegion",
    "MemoryEffectOpInterface",
    "ConditionallySpeculatable",
    "AlwaysSpeculatableImplTrait",
    "RecursivelySpeculatableImplTrait",
    "HasRecursiveMemoryEffects",
    "IsCommutative",
    "ConstantLike",
    "IsTerminator",
    "NoTerminator",
    "IsIsolatedFromAbove",
    "SymbolOpInterface",
    "SymbolTable",
    "SingleBlock",
    "SingleBlockImplicitTerminator",
    "HasParent",
    "NoRegionArguments",
    "AttrSizedOperandSegments",
    "AttrSizedResultSegments",
    "SameOperandsAndResultShape",
    "SameOperandsAndResultElementType",
    "Elementwise",
    "Scalarizable",
    "Vectorizable",
    "Tensorizable",
    "InferTypeOpAdaptor",
];

struct OpReader<'l, 'r> {
    library: &'l Library<'r>,
    record: Record<'r>,
    traits: Vec<Record<'r>>,
    op: Op,
    left: Vec<String>,
}

/// The name of a trait's class in C++, without its arguments.
fn class_name(known: Record<'_>) -> &str {
    known.text("trait").split(['<', ':']).next().unwrap_or_default()
}

impl<'r> OpReader<'_, 'r> {
    fn has(&self, name: &str) -> bool {
        self.traits.iter().any(|known| known.name() == name || class_name(*known) == name)
    }

    /// Whether the op implements an interface in C++ of its own.
    fn implements(&self, interface: &str) -> bool {
        self.traits.iter().any(|known| {
            known.text("cppInterfaceName") == interface && !known.is("SideEffectsTraitBase")
        })
    }

    fn parts(&mut self, named: &mut Named<'r>) {
        let Self { library, record, .. } = *self;
        let op = &mut self.op;
        let mut value = |entry, name, role, position| Group {
            constraint: library.constraint(entry, record, named),
            ..group(entry, name, role, position)
        };
        for (argument, name) in record.arguments("arguments") {
            if argument.is("TypeConstraint") {
                op.operands.push(value(argument, name, "operand", op.operands.len()));
                op.order.extend(op.operands.last().map(|operand| operand.name.clone()));
            } else if !argument.is("DerivedAttr") {
                op.attributes.push(library.attribute(argument, name, record, &mut self.left));
                op.order.push(name.to_owned());
            }
        }
        op.order
            .retain(|name| op.operands.iter().all(|group| group.lengths.as_ref() != Some(name)));
        for (result, name) in record.arguments("results") {
            op.results.push(value(result, name, "result", op.results.len()));
        }
        for (successor, name) in record.arguments("successors") {
            let count =
                if successor.is("VariadicSuccessor") { Count::Variadic } else { Count::One };
            op.successors.push(Group { name: name.to_owned(), count, ..Group::default() });
        }
        for (constraint, name) in record.arguments("regions") {
            let mut own = region(constraint, name, self.has("SingleBlock"));
            if !self.has("NoRegionArguments") {
                own.arguments.push(Group {
                    name: "arguments".to_owned(),
                    count: Count::Variadic,
                    ..Group::default()
                });
            }
            self.op.regions.push(own);
        }
        for role in ["Operand", "Result"] {
            let [is_counted, is_equal] =
                [format!("AttrSized{role}Segments"), format!("SameVariadic{role}Size")]
                    .map(|name| self.has(&name));
            let groups =
                if role == "Operand" { &mut self.op.operands } else { &mut self.op.results };
            let sizing =
                match (is_counted && !needs_segments(groups), is_equal && needs_segments(groups)) {
                    (true, _) => Sizing::Counted,
                    (_, true) => Sizing::Equal,
                    _ => Sizing::AsNeeded,
                };
            for group in groups {
                group.sizing = sizing;
            }
        }
    }

    /// An effect is taken to be on any memory if its value has no name, or if the op's effects are on several resources.
    fn effects(&mut self) {
        if self.implements("MemoryEffectOpInterface") && !self.has("NoMemoryEffect") {
            return self.left.push("its `effects`. Until then, it may have any".to_owned());
        }
        let decorated = self.record.decorated("arguments").chain(self.record.decorated("results"));
        let on_values = decorated.flat_map(|(entry, name)| {
            entry.records("decorators").map(move |effect| (effect, name))
        });
        let on_all = self
            .traits
            .iter()
            .flat_map(|known| known.records("effects"))
            .map(|effect| (effect, ""));
        let mut found = Vec::new();
        let mut resources = BTreeSet::new();
        for (effect, name) in on_all.chain(on_values) {
            let kind = match effect.text("effect").strip_prefix("::mlir::MemoryEffects::") {
                Some("Read") => Trait::Reads,
                Some("Write") => Trait::Writes,
                Some("Allocate") => Trait::Allocates,
                Some("Free") => Trait::Frees,
                _ => return,
            };
            found.push((kind, name));
            resources.insert(effect.text("resource"));
        }
        // MLIR's own resources are not those of any name.
        if let [only] = Vec::from_iter(resources)[..]
            && !only.is_empty()
            && !only.contains("SideEffects::")
        {
            self.op.resource = only.rsplit("::").next().map(str::to_owned);
        }
        let mut effects = BTreeSet::new();
        for (kind, name) in &found {
            match self
                .op
                .operands
                .iter_mut()
                .chain(&mut self.op.results)
                .find(|group| group.name == *name)
            {
                Some(group) => group.effects.insert(*kind),
                None => effects.insert(*kind),
            };
        }
        if found.is_empty() && (self.has("NoMemoryEffect") || self.has("HasRecursiveMemoryEffects"))
        {
            let is_speculated = self.has("AlwaysSpeculatableImplTrait")
                || self.has("RecursivelySpeculatableImplTrait");
            effects.insert(if is_speculated { Trait::Pure } else { Trait::NoEffects });
        }
        self.op.traits.extend(effects);
    }

    /// Adds each trait of ODS's that the op also fits here.
    fn flags(&mut self) {
        let op = &self.op;
        let is_one = |groups: &[Group]| matches!(groups, [only] if only.count == Count::One);
        let has_values = !op.operands.is_empty() && !op.results.is_empty();
        let ends_block = self.has("IsTerminator") || !op.successors.is_empty();
        let are_alike = op.operands.windows(2).all(|pair| pair[0].constraint == pair[1].constraint);
        let is_name = |field: &Field| matches!(field, Field { name, holds: Holds::Text | Holds::SymbolName, default: None, .. } if name == SYMBOL_NAME);
        // C++ says what a constant folds to. That is its attribute for certain only if the two have one type.
        let is_value = |field: &Field| {
            field.is_required()
                && (field.constraint() == Some(&op.results[0].constraint)
                    || matches!(op.results[0].constraint, Constraint::Exact(_)))
        };
        let is_constant = op.operands.is_empty()
            && op.regions.is_empty()
            && is_one(&op.results)
            && op.has(Trait::Pure);
        let known = [
            (
                "IsCommutative",
                Trait::Commutative,
                !op.operands.is_empty()
                    && !is_one(&op.operands)
                    && are_alike
                    && !needs_segments(&op.operands),
            ),
            (
                "ConstantLike",
                Trait::Constant,
                is_constant && matches!(&op.attributes[..], [only] if is_value(only)),
            ),
            ("NoTerminator", Trait::NoTerminator, !op.regions.is_empty()),
            ("IsIsolatedFromAbove", Trait::Isolated, !op.regions.is_empty()),
            ("SymbolOpInterface", Trait::Symbol, !ends_block && op.attributes.iter().any(is_name)),
            ("SymbolTable", Trait::SymbolTable, op.regions.len() == 1),
            ("SameOperandsAndResultShape", Trait::SameShape, has_values),
            ("SameOperandsAndResultElementType", Trait::SameElementType, has_values),
            ("Tensorizable", Trait::Elementwise, true),
            (
                "ReturnLike",
                Trait::Returns,
                ends_block
                    && op.results.is_empty()
                    && op.regions.is_empty()
                    && op.successors.is_empty()
                    && !needs_segments(&op.operands),
            ),
            ("AutomaticAllocationScope", Trait::AllocationScope, !op.regions.is_empty()),
            ("AffineScope", Trait::AffineScope, !op.regions.is_empty()),
            ("HasOnlyGraphRegion", Trait::Graph, !op.regions.is_empty()),
        ];
        for (name, flag, fits) in known {
            if self.has(name) && fits {
                self.op.traits.insert(flag);
            } else if self.has(name) && ![Trait::Isolated, Trait::NoTerminator].contains(&flag) {
                self.left.push(format!("what `{name}` did"));
            }
        }
        if self.op.has(Trait::Constant) {
            self.op.traits.remove(Trait::Pure);
        }
        if ends_block {
            self.op.traits.insert(Trait::Terminator);
        }
        let has_names = self.record.arguments("results").any(|(_, name)| !name.is_empty());
        if self.op.results.len() > 1 && has_names && !self.implements("OpAsmOpInterface") {
            self.op.traits.insert(Trait::NamedResults);
        }
    }

    /// The ops that a trait such as `HasParent<A, B>` names, if the op has it and they are all known.
    fn ops_in(&mut self, name: &str) -> Vec<Record<'r>> {
        let Some(known) = self.traits.iter().find(|known| class_name(**known) == name) else {
            return Vec::new();
        };
        let code = plain_code(known.text("trait"));
        let classes = code.split(['<', '>']).nth(1).unwrap_or_default();
        let found: Option<Vec<_>> =
            classes.split(',').map(|class| self.library.op_of_class(class, self.record)).collect();
        if found.is_none() {
            self.left.push(format!("what `{name}<{classes}>` did"));
        }
        found.unwrap_or_default()
    }

    fn relatives(&mut self) {
        let parents = self.ops_in("HasParent");
        self.op.parents = parents
            .into_iter()
            .filter(|parent| parent.arguments("regions").next().is_some())
            .map(full_name)
            .collect();
        let needs_nothing = |last: &Record<'_>| {
            let may_be_absent = |(entry, _): (Record<'_>, _)| {
                entry.is("Variadic") || entry.is("Optional") || entry.integer("isOptional") != 0
            };
            last.arguments("arguments").chain(last.arguments("results")).all(may_be_absent)
                && last.arguments("regions").next().is_none()
        };
        let last = self.ops_in("SingleBlockImplicitTerminator").into_iter().find(needs_nothing);
        if self.op.regions.is_empty() {
            return;
        }
        self.op.implicit_terminator =
            last.filter(|_| !self.op.has(Trait::NoTerminator)).map(full_name);
        let declaration = self.record.code("extraClassDeclaration");
        if !self.implements("OpAsmOpInterface") {
            return;
        }
        let is_promised = |known: &Record<'_>| {
            known.texts("alwaysOverriddenMethods").any(|name| name == "getDefaultDialect")
        };
        let body = match declaration.split_once("getDefaultDialect()") {
            Some((_, body)) => body,
            None if self.traits.iter().any(is_promised) => "",
            None => return,
        };
        // One that is defined in C++ nearly always names the op's own dialect.
        let named = body.strip_prefix("{return\"").and_then(|rest| rest.split('"').next());
        let name = named.unwrap_or(dialect_of(self.record));
        self.op.default_dialect = Some(name.to_owned()).filter(|name| !name.is_empty());
    }

    /// Whether only one kind of type meets `constraint`, and that is a dialect's.
    fn has_one_kind(&self, constraint: &Constraint, shared: &[Constraint]) -> bool {
        match constraint {
            Constraint::Kind(kind) => !kind.starts_with("builtin."),
            Constraint::Exact(text) => text.starts_with('!'),
            Constraint::Variable(variable) => {
                self.has_one_kind(&self.op.variables[*variable].1, shared)
            }
            Constraint::Shared(position) => self.has_one_kind(&shared[*position], shared),
            Constraint::AllOf(all) => all.iter().any(|each| self.has_one_kind(each, shared)),
            _ => false,
        }
    }

    /// ODS leaves out a type's prefix by the class of its constraint, and Beaver wherever only one kind of type fits. So
    /// this adds `qualified` where the two differ.
    fn qualified(&self, format: &str, shared: &[Constraint]) -> String {
        let entries = Vec::from_iter(
            self.record.arguments("arguments").chain(self.record.arguments("results")),
        );
        let differs = |variable: &str| {
            let name = variable.trim_start_matches('$');
            let own = self
                .op
                .operands
                .iter()
                .chain(&self.op.results)
                .find(|group| group.name == name && group.count == Count::One);
            own.is_some_and(|group| self.has_one_kind(&group.constraint, shared))
                && entries.iter().any(|(entry, own)| {
                    *own == name && !self.library.has_own_class(*entry, self.record)
                })
        };
        let mut tokens = syntax_tokens(format);
        for position in (0..tokens.len()).rev() {
            if matches!(tokens[position..], ["type", "(", variable, ")", ..] if differs(variable))
                && !tokens[..position].ends_with(&["qualified", "("])
            {
                tokens.insert(position + 4, ")");
                tokens.splice(position..position, ["qualified", "("]);
            }
        }
        tokens.join(" ")
    }

    fn text(&mut self, named: &Named<'r>) {
        let format = self.record.text("assemblyFormat");
        let has_own_text = |(entry, _): (Record<'r>, _)| {
            layers(entry).any(|layer| layer.class().starts_with("NamedEnumProp"))
        };
        // ODS ignores `hasCustomAssemblyFormat` where there is a format.
        let is_cpp = (format.is_empty() && self.record.integer("hasCustomAssemblyFormat") != 0)
            || format.contains("custom<")
            || self.record.arguments("arguments").any(has_own_text);
        if !is_cpp && !format.is_empty() {
            self.op.syntax = Some(self.qualified(format, &named.dialect.constraints));
            self.op.is_ods = true;
            let Some(problem) = check_op_syntax(&named.dialect, &self.op).into_iter().next() else {
                return;
            };
            self.left.insert(0, format!("{TEXT}, or the `infer` that its format needs, since {}. The format was: {format}", problem.message));
        } else if is_cpp {
            self.left.insert(
                0,
                if format.is_empty() {
                    TEXT.to_owned()
                } else {
                    format!("{TEXT}, or the directives of its format: {format}")
                },
            );
        }
        self.op.syntax = None;
        self.op.traits.insert(Trait::Generic);
    }

    fn note_the_rest(&mut self) {
        let flags = [
            ("hasVerifier", "its `verify`"),
            ("hasRegionVerifier", "the `verify` of its regions"),
            ("hasFolder", "its `fold`"),
            ("hasCanonicalizer", "its `canonicalize`"),
            ("hasCanonicalizeMethod", "its `canonicalize`"),
        ];
        note_flags(self.record, &flags, &mut self.left);
        let checks = self.traits.iter().filter(|known| known.is("PredOpTrait"));
        self.left.extend(checks.map(|known| format!("a check that \"{}\"", known.text("summary"))));
        let names = self
            .traits
            .iter()
            .map(|known| class_name(*known))
            .filter(|name| !name.is_empty() && !CARRIED.contains(name));
        let names = BTreeSet::from_iter(names);
        if !names.is_empty() {
            self.left.push(format!("what {} did", quoted_list(names)));
        }
    }
}

pub(super) fn read_op<'r>(
    library: &Library<'r>,
    record: Record<'r>,
    named: &mut Named<'r>,
) -> Draft<'r, Op> {
    let op = Op {
        name: record.text("opName").to_owned(),
        docs: record.text("summary").to_owned(),
        ..Op::default()
    };
    let mut reader = OpReader { library, record, traits: traits_of(record), op, left: Vec::new() };
    if record
        .record("opDialect")
        .is_some_and(|dialect| dialect.integer("usePropertiesForAttributes") != 0)
    {
        reader.op.traits.insert(Trait::Properties);
    }
    reader.parts(named);
    reader.traits = relate_types(library, record, reader.traits, &mut reader.op);
    reader.effects();
    reader.flags();
    reader.relatives();
    reader.text(named);
    reader.note_the_rest();
    Draft { record, model: reader.op, left: reader.left }
}
