//! Turns `|root| { .. }` into a schedule's tree, and puts the checker's findings on its tokens.
//!
//! Each call and region becomes a numbered node, and its tokens are kept under that number. A Rust expression, which
//! only the running program can work out, leaves a gap in the tree that generated code fills in.

use super::state::Block;
use crate::definition::declared;
use crate::errors::error;
use crate::syntax::{Closure, Field, Value, ValueForm, checked_fields, first_span};
use beaver_plan::__internal::ValueKind;
use beaver_plan::__internal::schedule::{
    Code, Deferred, FUNCTIONS, Mistake, Node, Part, RUST_PREFIX, Region, check, function, handle,
};
use beaver_plan::__internal::schedule::{bound_results, with_stand_ins};
use beaver_plan::__internal::{OperandKind, closest, new_origin};
use beaver_plan::schedule::{Argument, Handle, HandleKind};
use beaver_plan::{OptionValue, Schedule};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Pat, Path};

/// The tokens of one call or region. They are indexed by its node's number.
#[derive(Default)]
struct Tokens {
    function: TokenStream,
    results: Option<TokenStream>,
    arguments: Vec<Value>,
    named: Vec<Field>,
    uses: Vec<(Handle, TokenStream)>,
    rust_op: Option<Path>,
    bound: Option<usize>,
}

/// What a `transform` statement computes at run time.
#[derive(Default)]
pub(super) struct Gaps {
    /// An expression for each gap in its trees.
    pub(super) values: Vec<TokenStream>,
    pub(super) bound: Vec<Option<usize>>,
}

struct Lowering<'a, 'b> {
    /// The Rust expressions met so far, and the number of the first one's gap.
    computed: Vec<Value>,
    first_gap: usize,
    block: &'a mut Block<'b>,
    nodes: Vec<Tokens>,
    /// `None` follows a mistake, so that its uses stay quiet.
    variables: Vec<(String, Option<Argument>)>,
    body: Vec<Node>,
    /// The handles met since the current call began.
    uses: Vec<(Handle, TokenStream)>,
}

pub(super) fn lower(
    block: &mut Block,
    source: &Value,
    closure: &Closure,
    gaps: &mut Gaps,
) -> Schedule {
    let mut closure = closure.clone();
    // The entry point yields nothing, so a last call without `;` is a statement like the others.
    closure.statements.extend(closure.tail.take().map(|tail| (Vec::new(), None, *tail)));
    let mut lowering = Lowering {
        computed: Vec::new(),
        first_gap: gaps.values.len(),
        block,
        nodes: Vec::new(),
        variables: Vec::new(),
        body: Vec::new(),
        uses: Vec::new(),
    };
    let tree = lowering.region(source, &closure);
    let (checkable, kinds) = with_stand_ins(&tree);
    for value in &lowering.computed {
        let kind = kinds.get(&gaps.values.len()).copied().unwrap_or(ValueKind::Anything);
        gaps.values.push(lowering.block.computed(value, &(kind as u8)));
    }
    gaps.bound.extend(bound_results(&tree));
    let report = check(&checkable, true);
    for mistake in report.mistakes {
        lowering.report(mistake);
    }
    for deferred in report.deferred {
        lowering.defer(deferred);
    }
    let mut schedule = Schedule::of(Code::Tree(tree.into()));
    for (tokens, node) in lowering.nodes.iter().zip(0..) {
        let start = first_span(&tokens.function).start();
        schedule
            .main
            .origins
            .insert(node, new_origin("", start.line as u32, start.column as u32 + 1));
    }
    schedule
}

fn names(pattern: &Pat, found: &mut Vec<String>) -> syn::Result<()> {
    match pattern {
        Pat::Ident(name) => found.push(name.ident.to_string()),
        Pat::Wild(_) => found.push("_".to_owned()),
        Pat::Tuple(tuple) => {
            for inner in &tuple.elems {
                names(inner, found)?;
            }
        }
        Pat::Slice(slice) => {
            for inner in &slice.elems {
                names(inner, found)?;
            }
        }
        Pat::Paren(inner) => names(&inner.pat, found)?,
        _ => {
            return Err(error(
                pattern,
                "a schedule cannot bind this pattern",
                "use names, `_`, tuples and `[..]`",
            ));
        }
    }
    Ok(())
}

fn dotted(path: &Path) -> String {
    path.segments.iter().map(|segment| segment.ident.to_string()).collect::<Vec<_>>().join(".")
}

impl Lowering<'_, '_> {
    fn open(&mut self, tokens: Tokens) -> u32 {
        self.nodes.push(tokens);
        self.nodes.len() as u32 - 1
    }

    fn region(&mut self, source: &Value, closure: &Closure) -> Region {
        let opening = source.to_token_stream().into_iter().take(1).collect();
        let number = self.open(Tokens { function: opening, ..Tokens::default() });
        let outer =
            (std::mem::take(&mut self.body), std::mem::take(&mut self.uses), self.variables.len());
        let mut region = Region::default();
        for (index, (name, kind)) in closure.parameters.iter().enumerate() {
            region.arguments.push(match kind {
                Some(kind) if kind == "Parameter" => HandleKind::Parameter,
                Some(kind) => {
                    self.block.errors.add(
                        kind,
                        format!("`{kind}` is not a type in a schedule"),
                        "write `Parameter`, or no type for a handle",
                    );
                    HandleKind::Ops
                }
                None => HandleKind::Ops,
            });
            self.variables.push((name.to_string(), Some(handle(number, index).into())));
        }
        for (attributes, pattern, value) in &closure.statements {
            let mut others = attributes.clone();
            if self.block.conditions.hold(&mut others) {
                self.statement(pattern.as_ref(), value);
            }
            for attribute in others.iter().filter(|attribute| !attribute.path().is_ident("doc")) {
                self.block.errors.add(
                    attribute,
                    "this attribute has no meaning here",
                    "a schedule's statements take only `#[cfg(..)]`",
                );
            }
        }
        if let Some(tail) = &closure.tail {
            region.yields = self.yields(tail);
        }
        self.nodes[number as usize].uses = std::mem::replace(&mut self.uses, outer.1);
        region.body = std::mem::replace(&mut self.body, outer.0);
        self.variables.truncate(outer.2);
        region
    }

    fn yields(&mut self, tail: &Value) -> Vec<Handle> {
        let items = match &tail.kind {
            ValueForm::Tuple(items) | ValueForm::List(items) => items.as_slice(),
            _ => std::slice::from_ref(tail),
        };
        let mut handle = |item: &Value| match self.value(item)? {
            Argument::Handle(handle) => Some(handle),
            _ => self.block.errors.keep(Err(error(
                item,
                "a closure can only yield handles",
                "end it with `;` to yield nothing",
            ))),
        };
        items.iter().filter_map(&mut handle).collect()
    }

    fn statement(&mut self, pattern: Option<&Pat>, value: &Value) {
        let mut bound = Vec::new();
        let is_sound = pattern
            .is_none_or(|pattern| self.block.errors.keep(names(pattern, &mut bound)).is_some());
        let pattern = pattern.filter(|pattern| is_sound && !matches!(pattern, Pat::Wild(_)));
        let values: Vec<_> = match (&value.kind, pattern) {
            (ValueForm::Call { .. }, _) if !is_constant_call(value) => {
                let node = self
                    .call(value, pattern.map(|pattern| (bound.len(), pattern.to_token_stream())));
                let node = if is_sound { node } else { None };
                (0..bound.len()).map(|index| node.map(|node| handle(node, index).into())).collect()
            }
            (_, Some(Pat::Ident(_))) => vec![self.value(value)],
            _ => {
                self.block.errors.add(
                    value,
                    "this statement does nothing",
                    "call a function, or bind the value to one name",
                );
                vec![None; bound.len()]
            }
        };
        self.uses.clear();
        self.variables.extend(bound.into_iter().zip(values));
    }

    fn variable(&self, path: &Path) -> Option<Option<Argument>> {
        self.variables.iter().rfind(|(name, _)| path.is_ident(name)).map(|(_, value)| value.clone())
    }

    /// Whether `path` is a parameter, a name from `if let`, or by its spelling a constant.
    fn is_rust_value(&self, path: &Path) -> bool {
        path.get_ident().is_none_or(|name| {
            self.block.variables.contains(name) || name.to_string().starts_with(char::is_uppercase)
        })
    }

    fn gap(&mut self, value: &Value) -> Argument {
        self.computed.push(value.clone());
        Argument::Computed(self.first_gap + self.computed.len() - 1)
    }

    fn value(&mut self, value: &Value) -> Option<Argument> {
        let integer = |value: &Value| value.integer::<i64>("an `i64`");
        let argument = match &value.kind {
            ValueForm::Literal(OptionValue::Bool(flag)) => Ok((*flag).into()),
            ValueForm::Literal(OptionValue::Text(text)) => Ok(text.as_str().into()),
            ValueForm::Literal(OptionValue::Float(_)) => {
                Err(error(value, "a float needs its MLIR type", "write `attribute(\"0.0 : f32\")`"))
            }
            ValueForm::Literal(_) => integer(value).map(Argument::Integer),
            ValueForm::Expression => Ok(self.gap(value)),
            ValueForm::List(items) | ValueForm::Tuple(items) => {
                return self.values(items, Self::value).map(Argument::List);
            }
            ValueForm::Map(fields) => return self.fields(fields).map(Argument::Map),
            ValueForm::Path(path) => match self.variable(path) {
                Some(known) => Ok(known?),
                None if self.is_rust_value(path) => Ok(self.gap(value)),
                None if path.is_ident("all") => Ok(Argument::All),
                None => {
                    let name = dotted(path);
                    let outside: Vec<_> =
                        self.block.variables.iter().map(ToString::to_string).collect();
                    let known = self.variables.iter().map(|(name, _)| name).chain(&outside);
                    let help = match closest(&name, known.map(String::as_str)) {
                        Some(nearest) => format!("did you mean `{nearest}`?"),
                        None => "a schedule sees its own `let`s, the compiler's parameters, and constants in capitals".to_owned(),
                    };
                    Err(error(path, format!("cannot find `{name}` in this schedule"), help))
                }
            },
            ValueForm::Call { .. } => match value.simple_call() {
                Some((name, text)) if name == "attribute" => text.string().map(Argument::Attribute),
                Some((name, list)) if name == "except" => list
                    .list()
                    .and_then(|items| items.iter().map(integer).collect())
                    .map(Argument::Except),
                _ => Ok(handle(self.call(value, Some((1, value.to_token_stream())))?, 0).into()),
            },
            ValueForm::Closure(closure) => {
                let number =
                    self.open(Tokens { function: value.to_token_stream(), ..Tokens::default() });
                let regions = vec![self.region(value, closure)];
                self.body.push(Node {
                    function: "named_sequence".to_owned(),
                    regions,
                    bound: Some(1),
                    ..Node::default()
                });
                Ok(handle(number, 0).into())
            }
        };
        let argument = self.block.errors.keep(argument)?;
        if let Argument::Handle(handle) = argument {
            self.uses.push((handle, value.to_token_stream()));
        }
        Some(argument)
    }

    /// Lowers every item, so that each mistake among them is reported.
    fn values(
        &mut self,
        items: &[Value],
        lower: fn(&mut Self, &Value) -> Option<Argument>,
    ) -> Option<Vec<Argument>> {
        items.iter().map(|item| lower(self, item)).collect::<Vec<_>>().into_iter().collect()
    }

    fn fields(&mut self, fields: &[Field]) -> Option<std::collections::BTreeMap<String, Argument>> {
        let fields = checked_fields(fields, "", None, self.block.errors);
        fields
            .iter()
            .map(|field| Some((field.key.clone(), self.value(&field.value)?)))
            .collect::<Vec<_>>()
            .into_iter()
            .collect()
    }

    /// `vector::lower_contraction(..)` names a pattern set, not a variable or a function.
    fn pattern_set(&mut self, value: &Value) -> Option<Argument> {
        match &value.kind {
            ValueForm::List(items) => self.values(items, Self::pattern_set).map(Argument::List),
            ValueForm::Path(path) if self.variable(path).is_none() => Some(dotted(path).into()),
            ValueForm::Call { function, arguments, named } if arguments.is_empty() => {
                Some(Argument::List(vec![
                    dotted(function).into(),
                    Argument::Map(self.fields(named)?),
                ]))
            }
            _ => self.value(value),
        }
    }

    /// Appends a call and returns its number, unless it has a mistake that the checker need not repeat.
    fn call(&mut self, value: &Value, results: Option<(usize, TokenStream)>) -> Option<u32> {
        let ValueForm::Call { function: path, arguments, named } = &value.kind else { return None };
        let name = dotted(path);
        let takes_regions =
            matches!(name.as_str(), "match_structured" | "foreach" | "alternatives");
        let (regions, arguments): (Vec<_>, Vec<_>) = arguments
            .iter()
            .cloned()
            .partition(|argument| takes_regions && matches!(argument.kind, ValueForm::Closure(_)));
        let outer_uses = std::mem::take(&mut self.uses);
        let lowered = match arguments.split_first() {
            Some((target, sets)) if name == "apply_patterns" => self
                .value(target)
                .zip(self.values(sets, Self::pattern_set))
                .map(|(target, sets)| [vec![target], sets].concat()),
            _ => self.values(&arguments, Self::value),
        };
        let options = self.fields(named);
        let uses = std::mem::replace(&mut self.uses, outer_uses);
        let mut node =
            Node { function: name, arguments: lowered?, options: options?, ..Node::default() };
        let mut tokens = Tokens {
            function: path.to_token_stream(),
            arguments,
            named: named.clone(),
            uses,
            ..Tokens::default()
        };
        if let Some(sequence) = self.variable(path) {
            node.function = "include".to_owned();
            node.arguments = vec![sequence?, Argument::List(node.arguments)];
            tokens.arguments.clear();
        } else if is_rust_op(path) {
            node.function = format!("{RUST_PREFIX}{}", path.segments.last()?.ident);
            tokens.rust_op = Some(path.clone());
        }
        if let Some((count, pattern)) = results {
            node.bind(count);
            (tokens.results, tokens.bound) = (Some(pattern), Some(count));
        }
        let number = self.open(tokens);
        for region in &regions {
            if let ValueForm::Closure(closure) = &region.kind {
                node.regions.push(self.region(region, closure));
            }
        }
        self.body.push(node);
        Some(number)
    }

    fn tokens(&self, node: u32, part: &Part) -> TokenStream {
        let tokens = &self.nodes[node as usize];
        let field = |key: &String| tokens.named.iter().find(|field| field.key == *key);
        let found = match part {
            Part::Function => None,
            Part::Results => tokens.results.clone(),
            Part::Argument(index) => tokens.arguments.get(*index).map(ToTokens::to_token_stream),
            Part::OptionKey(key) => field(key).map(|field| field.key_token.to_token_stream()),
            Part::OptionValue(key) => field(key).map(|field| field.value.to_token_stream()),
            Part::Use(wanted) => tokens
                .uses
                .iter()
                .rfind(|(handle, _)| handle == wanted)
                .map(|(_, tokens)| tokens.clone()),
        };
        found.unwrap_or_else(|| tokens.function.clone())
    }

    fn report(&mut self, Mistake { node, part, problem, consumed_at }: Mistake) {
        let place = self.tokens(node, &part);
        let Some((consumer, handle)) = consumed_at else {
            return self.block.errors.problem(place, problem);
        };
        let consumption = self.tokens(consumer, &Part::Use(handle));
        let function = &self.nodes[consumer as usize].function;
        // A macro's error has one span, so the second place gets an error of its own.
        let mut both = error(
            &place,
            format!("`{place}` is used after `{function}` consumed it"),
            problem.help,
        );
        let line = first_span(&place).start().line;
        both.combine(syn::Error::new_spanned(
            &consumption,
            format!("`{consumption}` is consumed here, and used again on line {line}"),
        ));
        self.block.errors.keep::<()>(Err(both));
    }

    fn defer(&mut self, deferred: Deferred) {
        let (Deferred::Call { node, .. } | Deferred::UseAfter { node, .. }) = deferred;
        let Some(path) = self.nodes[node as usize].rust_op.clone() else { return };
        let beaver = self.block.beaver;
        let op = declared(beaver, &path);
        let private = beaver.private(first_span(&path));
        let name = path.segments.last().map(|segment| segment.ident.to_string());
        let optional = |value: Option<TokenStream>| {
            value.map_or_else(
                || quote!(::core::option::Option::None),
                |value| quote!(::core::option::Option::Some(#value)),
            )
        };
        match deferred {
            Deferred::Call { operands, .. } => {
                let kind = |kind| {
                    if kind == OperandKind::Handle {
                        quote!(#private::OperandKind::Handle)
                    } else {
                        quote!(#private::OperandKind::Parameter)
                    }
                };
                let operands = operands.into_iter().map(|operand| optional(operand.map(kind)));
                let results =
                    optional(self.nodes[node as usize].bound.map(ToTokens::into_token_stream));
                self.block.items.extend(beaver.const_check(
                    first_span(&path),
                    quote!(check_op_call(#op, #name, &[#(#operands),*], #results)),
                ));
                self.block.uses(&path);
            }
            Deferred::UseAfter { operand, handle, used_at, .. } => {
                let (place, consumption) = (
                    self.tokens(used_at, &Part::Use(handle)),
                    self.tokens(node, &Part::Use(handle)),
                );
                let name = name.unwrap_or_default();
                let line = first_span(&place).start().line;
                let messages = [
                    (
                        &place,
                        format!("`{place}` is used after `{name}` consumed it"),
                        "use a result of the op that consumed it, or match the payload again",
                    ),
                    (
                        &consumption,
                        format!("`{consumption}` is consumed here, and used again on line {line}"),
                        "",
                    ),
                ];
                for (tokens, message, help) in messages {
                    self.block.items.extend(beaver.const_check(
                        first_span(tokens),
                        quote!(check_not_consumed(#op, #operand, #message, #help)),
                    ));
                }
            }
        }
    }
}

fn is_constant_call(value: &Value) -> bool {
    value.simple_call().is_some_and(|(name, _)| name == "attribute" || name == "except")
}

/// A plain name within two letters of a built-in function is taken for a misspelling of it.
fn is_rust_op(path: &Path) -> bool {
    let Some(name) = path.get_ident().map(ToString::to_string) else { return true };
    let nearest = closest(&name, FUNCTIONS.iter().map(|function| function.name));
    function(&name).is_none()
        && nearest
            .is_none_or(|nearest| strsim::osa_distance(nearest, &name) > 2.min(name.len() / 4))
}
