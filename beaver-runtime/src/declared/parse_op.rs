//! Reads a declared op in its format, and works out the types that the format leaves out.
//!
//! The format's elements come in any order, so the reader first collects operands, types, successors and attributes. At
//! the end it divides them among the op's groups, and infers each missing type from the constraints.

use super::parse_item::{Fields, Reader, expected, is_after_op};
use super::print_op::is_symbol_name;
use crate::ffi::{Attr, Block, Declared, OpParser, Parsed, SourcePosition, Type, Unresolved};
use crate::ir::{Role, Variables};
use beaver_plan::__internal::dialect::{Count, Element, Group, Holds, Trait, Typed};

/// What a format gave for some groups: all together, or group by group.
struct Listed<T> {
    together: Option<Vec<T>>,
    apart: Vec<Option<Vec<T>>>,
}

impl<T> Listed<T> {
    fn new(groups: &[Group]) -> Self {
        Self { together: None, apart: groups.iter().map(|_| None).collect() }
    }
}

struct OpReader<'p, 'c> {
    parser: &'p OpParser<'c>,
    declared: Declared<'c>,
    start: SourcePosition,
    fields: Fields<'p, 'c>,
    dictionary: Attr<'c>,
    operands: Listed<Unresolved>,
    operand_types: Listed<Type<'c>>,
    result_types: Listed<Type<'c>>,
    successors: Vec<Vec<Block<'c>>>,
}

impl<'c> OpReader<'_, 'c> {
    fn is_next(&self, sigil: u8) -> bool {
        self.parser.upcoming().next() == Some(sigil) && !is_after_op(self.parser)
    }

    /// Reads a comma, if more of the same follows it. Any other comma is the format's.
    fn continues_with(&self, sigil: u8) -> bool {
        let after = self.parser.upcoming().skip(1).find(|byte| !byte.is_ascii_whitespace());
        after.is_some_and(|next| next == sigil || next == b'/') && self.parser.eat(",")
    }

    /// Reads the operands or the successors of one group.
    fn run<T>(&self, count: Count, sigil: u8, read: impl Fn() -> Parsed<T>) -> Parsed<Vec<T>> {
        if count != Count::One && !self.is_next(sigil) {
            return Ok(Vec::new());
        }
        let mut all = vec![read()?];
        while count == Count::Variadic && self.continues_with(sigil) {
            all.push(read()?);
        }
        Ok(all)
    }

    fn required_type(&self) -> Parsed<Type<'c>> {
        self.parser.optional_type()?.ok_or_else(|| expected(self.parser, "a type"))
    }

    /// How many types `typed` stands for, if that is known by now.
    fn count(&self, typed: Typed) -> Option<usize> {
        let op = self.declared.op();
        let fixed = |groups: &[Group]| {
            groups.iter().all(|group| group.count == Count::One).then_some(groups.len())
        };
        match typed {
            Typed::Operand(group) => self.operands.apart[group]
                .as_ref()
                .map(Vec::len)
                .or(fixed(&op.operands[group..=group])),
            Typed::Operands => (self.operands.together.as_ref().map(Vec::len)).or_else(|| {
                (0..op.operands.len()).map(|group| self.count(Typed::Operand(group))).sum()
            }),
            Typed::Result(group) => fixed(&op.results[group..=group]),
            Typed::Results => fixed(&op.results),
        }
    }

    fn types(&self, typed: Typed) -> Parsed<Vec<Type<'c>>> {
        let op = self.declared.op();
        let is_optional = match typed {
            Typed::Operand(group) => op.operands[group].count == Count::Optional,
            Typed::Result(group) => op.results[group].count == Count::Optional,
            _ => false,
        };
        let mut all = Vec::new();
        let Some(count) = self.count(typed) else {
            all.extend(self.parser.optional_type()?);
            while !all.is_empty() && !is_optional && self.parser.eat(",") {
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

    /// Stores `types`, and returns whether there are any.
    fn set_types(&mut self, typed: Typed, types: Vec<Type<'c>>) -> bool {
        let slot = match typed {
            Typed::Operand(group) => &mut self.operand_types.apart[group],
            Typed::Result(group) => &mut self.result_types.apart[group],
            Typed::Operands => &mut self.operand_types.together,
            Typed::Results => &mut self.result_types.together,
        };
        !slot.insert(types).is_empty()
    }

    fn refuse<T>(&self, message: &str) -> Parsed<T> {
        Err(self.parser.error(self.start, message))
    }

    /// Each group's share of `listed`. Segment sizes for a list that was given together are in the dictionary.
    fn divided<T: Clone>(
        &self,
        role: Role,
        groups: &[Group],
        listed: &Listed<T>,
    ) -> Parsed<Vec<Option<Vec<T>>>> {
        let Some(all) = &listed.together else { return Ok(listed.apart.clone()) };
        let runs = role
            .runs(groups, all.len(), || self.dictionary.entry(role.segments()))
            .or_else(|fault| self.refuse(&fault))?;
        Ok(runs.into_iter().map(|run| Some(all[run].to_vec())).collect())
    }

    /// The types that the format gave for each group of `operands`.
    fn shown_operand_types(
        &self,
        operands: &[Vec<Unresolved>],
    ) -> Parsed<Vec<Option<Vec<Type<'c>>>>> {
        let Some(all) = &self.operand_types.together else {
            return Ok(self.operand_types.apart.clone());
        };
        let count = operands.iter().map(Vec::len).sum::<usize>();
        let mut rest = all.iter().copied();
        if count != all.len() {
            return self.refuse(&format!(
                "expected a type for each of its {count} operands, but found {}",
                all.len()
            ));
        }
        Ok(operands.iter().map(|group| Some(rest.by_ref().take(group.len()).collect())).collect())
    }

    fn finish(self) -> Parsed<()> {
        let op = self.declared.op();
        let parser = self.parser;
        let context = self.parser.context();
        let operands: Vec<_> = self
            .divided(Role::Operand, &op.operands, &self.operands)?
            .into_iter()
            .map(Option::unwrap_or_default)
            .collect();
        let operand_types = self.shown_operand_types(&operands)?;
        let result_types = self.divided(Role::Result, &op.results, &self.result_types)?;
        let mut variables = Variables::new(self.declared);
        for (role, groups, shown) in [
            (Role::Operand, &op.operands, &operand_types),
            (Role::Result, &op.results, &result_types),
        ] {
            let mut index = 0;
            for (position, (group, types)) in groups.iter().zip(shown).enumerate() {
                for (offset, ty) in types.iter().flatten().enumerate() {
                    variables
                        .require(role, group, index + offset, *ty)
                        .or_else(|fault| self.refuse(&fault))?;
                }
                index += if role == Role::Operand {
                    operands[position].len()
                } else {
                    types.as_ref().map_or(1, Vec::len)
                };
            }
        }
        let complete = |group: &Group, shown: Option<Vec<Type<'c>>>, count: usize| match shown {
            Some(types) => Ok(types),
            None if count == 0 => Ok(Vec::new()),
            None if let Some(ty) = variables.infer(context, &group.constraint) => {
                Ok(vec![ty; count])
            }
            None => self.refuse(&format!("expected the type of `{}`", group.name)),
        };
        for ((group, names), shown) in op.operands.iter().zip(&operands).zip(operand_types) {
            let types = complete(group, shown, names.len())?;
            if types.len() != names.len() {
                return self.refuse(&format!(
                    "expected {} types for `{}`, but found {}",
                    names.len(),
                    group.name,
                    types.len()
                ));
            }
            for (name, ty) in names.iter().zip(types) {
                parser.add_operand(*name, ty)?;
            }
        }
        let results =
            op.results.iter().zip(result_types).map(|(group, shown)| {
                complete(group, shown, usize::from(group.count == Count::One))
            });
        let results = results.collect::<Parsed<Vec<_>>>()?;
        for ty in results.iter().flatten() {
            parser.add_result(*ty);
        }
        for block in self.successors.iter().flatten() {
            parser.add_successor(*block);
        }

        let operand_sizes = match self.operands.together {
            None => Role::Operand.counted(context, &op.operands, operands.iter().map(Vec::len)),
            Some(_) => None,
        };
        let result_sizes = match self.result_types.together {
            None => Role::Result.counted(context, &op.results, results.iter().map(Vec::len)),
            Some(_) => None,
        };
        self.add_attributes(operand_sizes.into_iter().chain(result_sizes).collect())
    }

    fn add_attributes(&self, mut own: Vec<(&'c str, Attr<'c>)>) -> Parsed<()> {
        for (field, value) in self.declared.op().attributes.iter().zip(&self.fields.values) {
            let value = match field.holds {
                Holds::Optional(_) => value.and_then(|array| array.elements()?.pop()),
                _ => *value,
            };
            own.extend(value.map(|value| (field.name.as_str(), value)));
        }
        if let Some((name, _)) = own.iter().find(|(name, _)| self.dictionary.entry(name).is_some())
        {
            return self.refuse(&format!(
                "has its own place for `{name}`, which cannot also be among its attributes"
            ));
        }
        self.parser.add_attributes(self.parser.context().dictionary(&own));
        self.parser.add_attributes(self.dictionary);
        Ok(())
    }
}

impl<'p, 'c> Reader<'p, 'c> for OpReader<'p, 'c> {
    fn fields(&mut self) -> &mut Fields<'p, 'c> {
        &mut self.fields
    }

    fn variable(&mut self, element: &Element, may_be_absent: bool) -> Parsed<bool> {
        let op = self.declared.op();
        let parser = self.parser;
        match *element {
            Element::Operand(group) => {
                let names = self.run(op.operands[group].count, b'%', || parser.operand())?;
                return Ok(!self.operands.apart[group].insert(names).is_empty());
            }
            Element::Operands => {
                let names = self.run(Count::Variadic, b'%', || parser.operand())?;
                return Ok(!self.operands.together.insert(names).is_empty());
            }
            Element::Successor(group) => {
                self.successors[group] =
                    self.run(op.successors[group].count, b'^', || parser.successor())?;
                return Ok(!self.successors[group].is_empty());
            }
            Element::Types(typed) => {
                let types = self.types(typed)?;
                return Ok(self.set_types(typed, types));
            }
            Element::Field(field) if is_symbol_name(op, field) => {
                self.fields.values[field] = Some(parser.symbol_name()?)
            }
            Element::Field(field) => return self.fields.read(field, may_be_absent),
            Element::Region(_) if may_be_absent && !self.is_next(b'{') => return Ok(false),
            Element::Region(region) => parser.region(region, op.has(Trait::SymbolTable))?,
            Element::FunctionType(inputs, outputs) => {
                let start = parser.position();
                let signature =
                    parser.optional_type()?.filter(|ty| ty.is_function()).and_then(Type::signature);
                let (taken, given) = signature.ok_or_else(|| {
                    parser.error(start, "expected a function type, such as `(i32) -> i32`")
                })?;
                self.set_types(inputs, taken);
                self.set_types(outputs, given);
            }
            Element::Attributes { with_keyword } => {
                self.dictionary = parser.dictionary(with_keyword)?
            }
            Element::Literal(_) | Element::Spacing(_) | Element::Group { .. } => {
                unreachable!("these are not variables")
            }
        }
        Ok(true)
    }
}

pub(super) fn parse_op<'c>(declared: Declared<'c>, parser: &OpParser<'c>) -> Parsed<()> {
    let op = declared.op();
    parser.add_regions(op.regions.len());
    let mut reader = OpReader {
        parser,
        declared,
        start: parser.name_position(),
        fields: Fields::new(parser, declared.dialect, &op.attributes),
        dictionary: parser.context().dictionary(&[]),
        operands: Listed::new(&op.operands),
        operand_types: Listed::new(&op.operands),
        result_types: Listed::new(&op.results),
        successors: vec![Vec::new(); op.successors.len()],
    };
    reader.elements(&declared.dialect.op_formats[declared.position])?;
    reader.finish()
}
