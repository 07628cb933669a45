//! Reads a declared op in its format.
//!
//! The format's elements come in any order, so the reader here only collects operands, types, successors and attributes.
//! `resolve` then makes the op of them.

mod resolve;

use super::read_value::expected;
use super::reader::{Fields, Reader, is_after_op};
use super::short::{read_short, short_kind};
use super::write_value::Place;
use crate::declared::callbacks::{Hook, find_hook};
use crate::declared::text::op_parser::{self, Operand, read_region};
use crate::declared::text::parts::{Part, Parts};
use crate::ffi::{Attr, Block, Declared, OpParser, Parsed, Reported, Type, Unresolved};
use crate::ir::{Role, Session, Variables, check_inputs, details_of};
use beaver_plan::__internal::dialect::{Count, Element, Group, Trait, Typed};
use smallvec::SmallVec;
use std::marker::PhantomData;
use std::ops::Range;

type Few<T> = SmallVec<[T; 4]>;

/// What a format gave for some groups: all together, or group by group.
struct Listed<T> {
    /// Everything, in the order in which it was read.
    items: Few<T>,
    together: Option<Range<usize>>,
    apart: Few<Option<Range<usize>>>,
}

impl<T: Copy> Listed<T> {
    fn empty() -> Self {
        Self { items: Few::new(), together: None, apart: Few::from_buf([None, None, None, None]) }
    }

    /// It is filled where it stands, since a move of it costs as much as reading an operand.
    #[inline]
    fn make_room(&mut self, groups: &[Group]) {
        self.apart.resize(groups.len(), None);
    }

    /// Stores what was read for one group or for all, and returns whether there is any.
    #[inline]
    fn set(&mut self, group: Option<usize>, items: &[T]) -> bool {
        let run = Some(self.items.len()..self.items.len() + items.len());
        for item in items {
            self.items.push(*item);
        }
        *group.map_or(&mut self.together, |group| &mut self.apart[group]) = run;
        !items.is_empty()
    }

    fn get(&self, group: Option<usize>) -> Option<&[T]> {
        group.map_or(&self.together, |group| &self.apart[group]).clone().map(|run| &self.items[run])
    }

    /// Gives each group its share of what was read together.
    fn divide(&mut self, runs: impl Iterator<Item = Range<usize>>) {
        let start = self.together.as_ref().map_or(0, |all| all.start);
        self.apart = runs.map(|run| Some(start + run.start..start + run.end)).collect();
    }
}

struct OpReader<'p, 'c> {
    parser: &'p OpParser<'c>,
    declared: Declared<'c>,
    hooks: &'p [Hook],
    fields: Fields<'p, 'c>,
    dictionaries: SmallVec<[Attr<'c>; 2]>,
    operands: Listed<Unresolved>,
    operand_types: Listed<Type<'c>>,
    result_types: Listed<Type<'c>>,
    successors: Listed<Block<'c>>,
    /// The position of each region in the declaration, and among those that were read.
    regions: Vec<(usize, Option<usize>)>,
}

fn refuse<T>(parser: &OpParser<'_>, message: &str) -> Parsed<T> {
    Err(parser.error(parser.name_position(), message))
}

/// Gives the op the result types that its Rust function works out, once it has its operands and attributes.
fn add_computed_results<'c>(declared: Declared<'c>, parser: &OpParser<'c>) -> Parsed<()> {
    let trial = parser.trial();
    check_inputs(declared.into(), trial.op(), &mut Variables::new(declared))
        .or_else(|fault| refuse(parser, &fault))?;
    let types = declared.dialect.behaviour.infer(declared, trial.op()).map_err(|error| {
        parser.location(parser.name_position()).raise(&error.summary(), details_of(&error));
        Reported
    })?;
    for ty in types {
        parser.add_result(ty);
    }
    Ok(())
}

fn arrange_regions(parser: &OpParser<'_>, order: &[Option<usize>]) -> Parsed<()> {
    if parser.arrange_regions(order) {
        Ok(())
    } else {
        refuse(parser, "has a parser that reads a region, and drops it")
    }
}

impl<'c> OpReader<'_, 'c> {
    fn is_next(&self, sigil: u8) -> bool {
        self.parser.peek() == Some(sigil) && !is_after_op(self.parser)
    }

    /// Reads a comma, if more of the same follows it. Any other comma is the format's.
    fn continues_with(&self, sigil: u8) -> bool {
        let after = self.parser.upcoming().skip(1).find(|byte| !byte.is_ascii_whitespace());
        after.is_some_and(|next| next == sigil || next == b'/') && self.parser.eat(",")
    }

    /// Reads the operands, the successors or the regions of one group.
    fn run<T>(
        &self,
        count: Count,
        sigil: u8,
        mut read: impl FnMut() -> Parsed<T>,
    ) -> Parsed<Few<T>> {
        let mut all = Few::new();
        if count == Count::One || self.is_next(sigil) {
            all.push(read()?);
            while count == Count::Variadic && self.continues_with(sigil) {
                all.push(read()?);
            }
        }
        Ok(all)
    }

    /// Reads a list of lists, each in brackets, as one list and the length of each.
    fn lists<T>(&self, read: impl Fn() -> Parsed<T>) -> Parsed<(Few<T>, Few<i32>)> {
        let mut all = Few::new();
        let lengths = self.run(Count::Variadic, b'(', || {
            let before = all.len();
            self.parser.eat("(");
            while !self.parser.eat(")") {
                if all.len() > before && !self.parser.eat(",") {
                    return Err(expected(self.parser, "`,` or `)`"));
                }
                all.push(read()?);
            }
            Ok((all.len() - before) as i32)
        })?;
        Ok((all, lengths))
    }

    fn operands(&mut self, position: usize) -> Parsed<bool> {
        let op = self.declared.op();
        let group = &op.operands[position];
        let Some(field) =
            op.attributes.iter().position(|field| Some(&field.name) == group.lengths.as_ref())
        else {
            let names = self.run(group.count, b'%', || self.parser.operand())?;
            return Ok(self.operands.set(Some(position), &names));
        };
        let (names, lengths) = self.lists(|| self.parser.operand())?;
        self.fields.values[field] = Some(self.parser.context().dense_i32(&lengths));
        self.operands.set(Some(position), &names);
        Ok(!lengths.is_empty())
    }

    fn required_type(&self) -> Parsed<Type<'c>> {
        self.parser.optional_type()?.ok_or_else(|| expected(self.parser, "a type"))
    }

    /// How many types `typed` stands for, if that is known by now.
    fn count(&self, typed: Typed) -> Option<usize> {
        let op = self.declared.op();
        let fixed = |groups: &[Group]| {
            if groups.iter().all(|group| group.count == Count::One) {
                Some(groups.len())
            } else {
                None
            }
        };
        match typed {
            Typed::Operand(group) => self
                .operands
                .get(Some(group))
                .map(<[_]>::len)
                .or(fixed(&op.operands[group..=group])),
            Typed::Operands => (self.operands.get(None).map(<[_]>::len)).or_else(|| {
                (0..op.operands.len()).map(|group| self.count(Typed::Operand(group))).sum()
            }),
            Typed::Result(group) => fixed(&op.results[group..=group]),
            Typed::Results => fixed(&op.results),
        }
    }

    fn group_of(&self, typed: Typed) -> Option<&'c Group> {
        match typed {
            Typed::Operand(group) => Some(&self.declared.op().operands[group]),
            Typed::Result(group) => Some(&self.declared.op().results[group]),
            _ => None,
        }
    }

    /// Most types are such, and need no list.
    fn is_one_plain_type(&self, typed: Typed) -> bool {
        self.group_of(typed).is_some_and(|group| {
            group.count == Count::One && short_kind(self.declared, group).is_none()
        })
    }

    fn types(&self, typed: Typed, is_qualified: bool) -> Parsed<Few<Type<'c>>> {
        let op = self.declared.op();
        let group = self.group_of(typed);
        if let Some(group) = group {
            if group.lengths.is_some() {
                return Ok(self.lists(|| self.required_type())?.0);
            }
            let may_be_short =
                |next| next == Some(b'<') || (op.is_ods && !is_qualified && next != Some(b'!'));
            if let Some(kind) = short_kind(self.declared, group)
                && may_be_short(self.parser.peek())
            {
                return Ok(read_short(self.parser, kind, true)?.as_type().into_iter().collect());
            }
        }
        let mut all = Few::new();
        if group.is_some_and(|group| group.count == Count::One) {
            all.push(self.required_type()?);
            return Ok(all);
        }
        let Some(count) = self.count(typed) else {
            all.extend(self.parser.optional_type()?);
            while !all.is_empty()
                && group.is_none_or(|group| group.count == Count::Variadic)
                && self.parser.eat(",")
            {
                all.push(self.required_type()?);
            }
            return Ok(all);
        };
        while all.len() < count {
            if !all.is_empty() && !self.parser.eat(",") {
                return Err(expected(
                    self.parser,
                    &format!("{count} types, with commas between them"),
                ));
            }
            all.push(self.required_type()?);
        }
        Ok(all)
    }

    fn listed_types(&mut self, typed: Typed) -> (&mut Listed<Type<'c>>, Option<usize>) {
        match typed {
            Typed::Operand(group) => (&mut self.operand_types, Some(group)),
            Typed::Result(group) => (&mut self.result_types, Some(group)),
            Typed::Operands => (&mut self.operand_types, None),
            Typed::Results => (&mut self.result_types, None),
        }
    }

    /// Stores `types`, and returns whether there are any.
    #[inline]
    fn set_types(&mut self, typed: Typed, types: &[Type<'c>]) -> bool {
        let (listed, group) = self.listed_types(typed);
        listed.set(group, types)
    }

    fn regions(&mut self, position: usize, may_be_absent: bool) -> Parsed<bool> {
        let op = self.declared.op();
        let region = &op.regions[position];
        let count = if region.is_variadic {
            Count::Variadic
        } else if may_be_absent {
            Count::Optional
        } else {
            Count::One
        };
        let needs_block = region.least_blocks > 0 || (op.is_ods && region.most_blocks == Some(1));
        let read =
            self.run(count, b'{', || read_region(self.parser, self.declared, &[], needs_block))?;
        self.regions.extend(read.iter().map(|read| (position, Some(*read))));
        Ok(!read.is_empty())
    }

    /// What a `ref` gives a directive.
    fn earlier<'a>(&mut self, part: &Element, session: &'a Session) -> Part<'a> {
        match *part {
            Element::Field(field) => self.fields.part(field, session),
            Element::Types(typed) => {
                let (listed, group) = self.listed_types(typed);
                Part::Types(
                    listed
                        .get(group)
                        .unwrap_or_default()
                        .iter()
                        .map(|raw| session.ty(*raw))
                        .collect(),
                )
            }
            _ => {
                let group = if let Element::Operand(group) = *part { Some(group) } else { None };
                Part::Operands(
                    self.operands
                        .get(group)
                        .unwrap_or_default()
                        .iter()
                        .map(|name| Operand(*name, PhantomData))
                        .collect(),
                )
            }
        }
    }

    /// Keeps what a directive has parsed for one of its arguments, and returns whether there is anything.
    fn keep<'a>(
        &mut self,
        argument: &Element,
        part: Part<'a>,
        parser: &op_parser::OpParser<'a>,
    ) -> crate::support::Result<bool> {
        Ok(match (argument, part) {
            (Element::Field(field), Part::Given(given)) => {
                self.fields.set(*field, &given, parser.builder())?
            }
            (Element::Types(typed), Part::Types(types)) => {
                self.set_types(*typed, &parser.builder().raw_types(&types)?)
            }
            (Element::Successor(group), Part::Successors(all)) => {
                self.successors.set(Some(*group), &Vec::from_iter(all.iter().map(|each| each.0)))
            }
            (Element::Region(position), Part::ParsedRegions(all)) => {
                self.regions.extend(all.iter().map(|region| (*position, region.0)));
                all.iter().any(|region| region.0.is_some())
            }
            (_, Part::Operands(all)) => {
                let group =
                    if let Element::Operand(group) = argument { Some(*group) } else { None };
                self.operands.set(group, &Vec::from_iter(all.iter().map(|each| each.0)))
            }
            _ => false,
        })
    }

    fn directive(&mut self, name: &str, position: usize, arguments: &[Element]) -> Parsed<bool> {
        let parse =
            find_hook!(self.hooks, Hook::OpDirective(own, parse, _) if own == position => parse)
                .ok_or(Reported)?;
        Session::without_ops(self.parser.context(), |session| {
            let mut given = Vec::new();
            let mut own = Vec::new();
            for argument in arguments {
                match argument {
                    Element::Reference(earlier) => given.push(self.earlier(earlier, session)),
                    _ => own.push(argument),
                }
            }
            let parser = op_parser::OpParser::new(*self.parser, self.declared, session, false);
            parser.run(name, || {
                let mut has_any = false;
                for (argument, part) in
                    own.into_iter().zip(parse(&parser, &mut Parts(given.into_iter()))?)
                {
                    has_any |= self.keep(argument, part, &parser)?;
                }
                Ok(has_any)
            })
        })
    }
}

impl<'p, 'c> Reader<'p, 'c> for OpReader<'p, 'c> {
    fn fields(&mut self) -> &mut Fields<'p, 'c> {
        &mut self.fields
    }

    /// The few elements that nearly every op has come first, in a function that needs next to no stack.
    fn variable(
        &mut self,
        element: &'c Element,
        may_be_absent: bool,
        is_qualified: bool,
    ) -> Parsed<bool> {
        match *element {
            Element::Operand(group) if self.declared.op().operands[group].count == Count::One => {
                Ok(self.operands.set(Some(group), &[self.parser.operand()?]))
            }
            Element::Types(typed) if self.is_one_plain_type(typed) => {
                let ty = self.required_type()?;
                Ok(self.set_types(typed, &[ty]))
            }
            Element::Attributes { with_keyword } => {
                if self.parser.peek() == Some(if with_keyword { b'a' } else { b'{' }) {
                    self.dictionaries.push(self.parser.dictionary(with_keyword)?);
                }
                Ok(true)
            }
            _ => self.rare_variable(element, may_be_absent, is_qualified),
        }
    }
}

impl<'c> OpReader<'_, 'c> {
    #[inline(never)]
    fn rare_variable(
        &mut self,
        element: &'c Element,
        may_be_absent: bool,
        is_qualified: bool,
    ) -> Parsed<bool> {
        let op = self.declared.op();
        let parser = self.parser;
        match *element {
            Element::Operand(group) => self.operands(group),
            Element::Operands => {
                let names = self.run(Count::Variadic, b'%', || parser.operand())?;
                Ok(self.operands.set(None, &names))
            }
            Element::Successor(group) => {
                let blocks = self.run(op.successors[group].count, b'^', || parser.successor())?;
                Ok(self.successors.set(Some(group), &blocks))
            }
            Element::Types(typed) => {
                let types = self.types(typed, is_qualified)?;
                Ok(self.set_types(typed, &types))
            }
            Element::Field(field) => self.fields.read(field, may_be_absent, is_qualified),
            Element::Region(position) => self.regions(position, may_be_absent),
            Element::FunctionType(..) if may_be_absent && parser.peek() != Some(b'(') => Ok(false),
            Element::FunctionType(inputs, outputs) => {
                let start = parser.position();
                let signature =
                    parser.optional_type()?.filter(|ty| ty.is_function()).and_then(Type::signature);
                let (taken, given) = signature.ok_or_else(|| {
                    parser.error(start, "expected a function type, such as `(i32) -> i32`")
                })?;
                self.set_types(inputs, &taken);
                self.set_types(outputs, &given);
                Ok(true)
            }
            Element::Properties if parser.eat("<") => {
                self.dictionaries.push(parser.dictionary(false)?);
                if parser.eat(">") { Ok(true) } else { Err(expected(parser, "`>`")) }
            }
            Element::Custom { ref name, position, ref arguments } => {
                self.directive(name, position, arguments)
            }
            _ => Ok(true),
        }
    }
}

/// Runs the parser that the user wrote for a whole op.
fn parse_by_hand<'c>(
    declared: Declared<'c>,
    raw: &OpParser<'c>,
    parse: fn(&op_parser::OpParser<'_>) -> crate::ir::PassResult,
) -> Parsed<()> {
    let op = declared.op();
    let added = Session::without_ops(raw.context(), |session| {
        let parser = op_parser::OpParser::new(*raw, declared, session, true);
        parser.run(declared.op_name(), || parse(&parser)).map(|()| parser.take_added())
    })?;
    for (name, value) in &added.attributes {
        raw.add_attribute(name, *value);
    }
    for (role, groups, sizes) in [
        (Role::Operand, &op.operands, &added.operand_sizes),
        (Role::Result, &op.results, &added.result_sizes),
    ] {
        if let Some((name, value)) = role.counted(raw.context(), groups, sizes.iter().copied())
            && added.attributes.iter().all(|(given, _)| given != name)
        {
            raw.add_attribute(name, value);
        }
    }
    if op.has(Trait::Computes) && added.result_sizes.is_empty() {
        add_computed_results(declared, raw)?;
    }
    arrange_regions(raw, &added.regions)
}

pub(in crate::declared) fn parse_op<'c>(
    declared: Declared<'c>,
    hooks: &[Hook],
    parser: &OpParser<'c>,
) -> Parsed<()> {
    let op = declared.op();
    if op.has(Trait::Generic) {
        return refuse(
            parser,
            &format!("has only the generic form, which starts with `\"{}\"(`", declared.op_name()),
        );
    }
    if let Some(parse) = find_hook!(hooks, Hook::ParseOp(parse) => parse) {
        return parse_by_hand(declared, parser, parse);
    }
    let place =
        Place { dialect: declared.dialect, is_ods: op.is_ods, is_in_op: true, is_qualified: false };
    let mut reader = OpReader {
        parser,
        declared,
        hooks,
        fields: Fields::new(parser, place, &op.attributes),
        dictionaries: SmallVec::new(),
        operands: Listed::empty(),
        operand_types: Listed::empty(),
        result_types: Listed::empty(),
        successors: Listed::empty(),
        regions: Vec::new(),
    };
    reader.operands.make_room(&op.operands);
    reader.operand_types.make_room(&op.operands);
    reader.result_types.make_room(&op.results);
    reader.successors.make_room(&op.successors);
    reader.elements(&declared.dialect.op_formats[declared.position])?;
    reader.finish()
}
