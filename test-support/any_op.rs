//! Makes ops of MLIR's dialects whose parts each fit their definition, and are otherwise random.

use crate::samples;
use beaver_plan::__internal::dialect::upstream::table;
use beaver_plan::__internal::dialect::{Count, Group, Holds, Sizing, Trait, needs_segments};
use beaver_runtime::__private::dialect::Given;
use beaver_runtime::__private::probes::held;
use beaver_runtime::Error;
use beaver_runtime::dialects::func;
use beaver_runtime::ir::{
    AffineExpr, AffineMap, Attribute, Block, Builder, Context, Op, Position, Type, Value,
};
use fastrand::Rng;
use std::collections::HashMap;

/// Makes ops at the start of a function that has an argument of each sample type.
pub struct Maker<'m, 'a> {
    b: &'m Builder<'a>,
    entry: Block<'a>,
    random: Rng,
    types: Vec<Type<'a>>,
    attributes: Vec<Attribute<'a>>,
    values: Vec<Value<'a>>,
    /// The positions of the types that this op has so far.
    used: Vec<usize>,
    /// The types that each group allows, by its address.
    fitting: HashMap<*const Group, Vec<usize>>,
}

impl<'m, 'a> Maker<'m, 'a> {
    /// The builder that it makes ops with.
    pub fn builder(&self) -> &'m Builder<'a> {
        self.b
    }

    /// The types of the function's arguments.
    pub fn types(&self) -> &[Type<'a>] {
        &self.types
    }

    /// Makes what follows depend on `seed` and `position` alone.
    pub fn seed(&mut self, seed: u64, position: usize) {
        self.random.seed(seed << 32 | position as u64);
    }

    /// An op of the kind at `position` in the table. It need not be valid.
    ///
    /// # Errors
    ///
    /// If the builder refuses the parts that were chosen.
    pub fn op(&mut self, position: usize) -> Result<Op<'a>, Error> {
        self.used.clear();
        self.b.move_to(Position::Entry(self.entry))?;
        self.op_at(position, 0)
    }

    fn pick<T: Copy>(&mut self, among: &[T]) -> T {
        among[self.random.usize(..among.len())]
    }

    /// Most ops want their types alike, and most of the rest a common one.
    fn ty(&mut self, fitting: &[usize]) -> usize {
        let alike = Vec::from_iter(self.used.iter().copied().filter(|ty| fitting.contains(ty)));
        let chosen = match self.random.u8(..4) {
            0 | 1 if !alike.is_empty() => self.pick(&alike),
            2 => self.pick(&fitting[..fitting.len().min(70)]),
            _ => self.pick(fitting),
        };
        self.used.push(chosen);
        chosen
    }

    fn groups(&mut self, position: usize, groups: &[Group]) -> Vec<Vec<usize>> {
        let equal = self.random.usize(..3);
        let mut all = Vec::new();
        for group in groups {
            let count = match group.count {
                Count::One => 1,
                Count::Variadic if group.sizing == Sizing::Equal => equal,
                Count::Optional => self.random.usize(..2),
                Count::Variadic => self.pick(&[0, 0, 1, 1, 1, 2, 2, 3]),
            };
            let find = || samples::fitting(&self.types, position, &group.constraint);
            let fitting = self.fitting.entry(group).or_insert_with(find).clone();
            assert!(
                !fitting.is_empty(),
                "no sample suits `{}` of `{}`",
                group.name,
                table().ops[position].line.name
            );
            all.push((0..count).map(|_| self.ty(&fitting)).collect());
        }
        all
    }

    fn given(&mut self, position: usize, holds: &Holds) -> Result<Given<'a>, Error> {
        let b = self.b;
        let length = self.random.usize(..4);
        Ok(match holds {
            Holds::Bool | Holds::Unit => Given::Bool(self.random.bool()),
            Holds::Integer | Holds::Index | Holds::SizedInteger(..) => {
                Given::Integer(self.pick(&[0, 0, 1, 1, 2, 3, 16, -1]))
            }
            Holds::Float | Holds::F32 => Given::Float(0.5),
            Holds::Text | Holds::Symbol => Given::Text(self.pick(&["f", "name"]).to_owned()),
            Holds::Type => {
                let ty = self.ty(&Vec::from_iter(0..self.types.len()));
                let function = b.parse_type(self.pick(&[
                    "() -> ()",
                    "(i32) -> i32",
                    "!llvm.func<void (i32)>",
                ]))?;
                Given::Type(self.pick(&[self.types[ty], function]))
            }
            Holds::Attribute
            | Holds::Declared(_)
            | Holds::DenseFloats(_)
            | Holds::SymbolName
            | Holds::NestedSymbol
            | Holds::Kind(_)
            | Holds::Typed(_)
            | Holds::TypeOf(_) => Given::Attribute(self.pick(&self.attributes.clone())),
            Holds::Optional(inner) => self.given(position, inner)?,
            Holds::List(inner) => Given::List(
                (0..length).map(|_| self.given(position, inner)).collect::<Result<_, _>>()?,
            ),
            Holds::DenseArray(_) => Given::List(
                (0..length)
                    .map(|_| Given::Integer(self.pick(&[0, 0, 1, 1, 2, 5, -1, i64::MIN])))
                    .collect(),
            ),
            Holds::DenseElements => {
                let element = self.pick(&[b.i64(), b.i32(), b.index()]);
                Given::Attribute(b.dense_integers(
                    &vec![self.pick(&[0, 1, 1, 2]); length],
                    b.tensor(&[length as i64], element)?,
                )?)
            }
            Holds::AffineMap => {
                let results = Vec::from_iter((0..self.random.usize(..3)).map(|_| {
                    match self.random.usize(..=length) {
                        0 => AffineExpr::Constant(0),
                        axis => AffineExpr::Dimension(axis - 1),
                    }
                }));
                Given::Attribute(*AffineMap::new(b, length, self.random.usize(..4) / 3, &results)?)
            }
            Holds::Case(item, _) => {
                let item = &table().ops[position].dialect().described().definition.items[*item];
                Given::Integer(self.pick(&item.numbering.as_ref().unwrap().values) as i64)
            }
        })
    }

    fn op_at(&mut self, position: usize, depth: usize) -> Result<Op<'a>, Error> {
        let b = self.b;
        let entry = &table().ops[position];
        let definition = entry.op();
        let groups = self.groups(position, &definition.operands);
        let groups = Vec::from_iter(
            groups.iter().map(|group| Vec::from_iter(group.iter().map(|ty| self.values[*ty]))),
        );
        let mut op = match needs_segments(&definition.operands) {
            true => b
                .op(entry.line.name)
                .operand_groups(&Vec::from_iter(groups.iter().map(Vec::as_slice))),
            false => b.op(entry.line.name).operands(groups.concat()),
        };
        for field in &definition.attributes {
            let divided = definition
                .operands
                .iter()
                .position(|group| group.lengths.as_ref() == Some(&field.name));
            if let Some(group) = divided {
                op = op.attribute(&field.name, b.i32_array(&vec![1; groups[group].len()]));
            } else if field.is_required()
                || self.random.usize(..definition.attributes.len() + 1) == 0
            {
                let holds =
                    if let Holds::Optional(inner) = &field.holds { inner } else { &field.holds };
                op = op.attribute(
                    &field.name,
                    held(b, position, holds, &self.given(position, holds)?)?,
                );
            }
        }
        if !definition.has(Trait::InfersTypes) || self.random.bool() {
            let results = self.groups(position, &definition.results);
            if needs_segments(&definition.results) {
                op = op.attribute(
                    "resultSegmentSizes",
                    b.i32_array(&Vec::from_iter(results.iter().map(|group| group.len() as i32))),
                );
            }
            op = op.results(results.concat().iter().map(|ty| self.types[*ty]));
        }
        let later = b.block()?.region().unwrap().blocks().pop();
        let op = op
            .successors(definition.successors.iter().filter_map(|_| later))
            .regions(definition.regions.len())
            .build()?;
        for region in 0..definition.regions.len() {
            if depth < 2 && self.random.u8(..5) > 0 {
                self.fill(op, region, position, depth)?;
            }
        }
        Ok(op)
    }

    /// Gives a region a block, which mostly ends in a terminator of the op's own dialect.
    fn fill(
        &mut self,
        op: Op<'a>,
        region: usize,
        position: usize,
        depth: usize,
    ) -> Result<(), Error> {
        let b = self.b;
        let arguments = match self.random.u8(..4) {
            0 => Vec::new(),
            1 => op.operands().iter().map(|operand| operand.ty().scalar()).collect(),
            2 => vec![b.index(); self.random.usize(1..3)],
            _ => op.operands().iter().map(|operand| operand.ty()).collect(),
        };
        let block = b.add_block(op, region, &arguments)?;
        let own = table().ops[position].dialect().ops.clone();
        let ends =
            Vec::from_iter(own.clone().filter(|end| table().ops[*end].op().has(Trait::Terminator)));
        b.at(Position::Exit(block), |b| {
            if self.random.u8(..4) == 0 {
                let inner = self.random.usize(own);
                let _ = self.op_at(inner, depth + 1);
            }
            if ends.is_empty() || self.random.u8(..6) == 0 {
                let _ = b.op(self.pick(&["llvm.unreachable", "scf.yield", "nothing"])).build();
            } else {
                let end = self.pick(&ends);
                let _ = self.op_at(end, depth + 1);
            }
            Ok(())
        })
    }
}

/// Loads every dialect, and gives `work` a maker that has the sample types and `more_types`.
///
/// # Errors
///
/// If a dialect does not load.
pub fn with_maker(
    context: &Context,
    more_types: &[String],
    work: impl FnOnce(&mut Maker<'_, '_>),
) -> Result<(), Error> {
    for dialect in context.dialects() {
        context.operations(&dialect)?;
    }
    let module = context.module(|b| {
        let mut types = samples::types(b);
        types.extend(more_types.iter().filter_map(|text| b.parse_type(text).ok()));
        let function = b.function("f", &types, &[], |_, _| Ok(Vec::new()))?;
        let entry = function.body()?;
        b.at(Position::Entry(b.add_block(function, 0, &[])?), |b| func::r#return(b, &[]))?;
        work(&mut Maker {
            b,
            entry,
            random: Rng::new(),
            types,
            attributes: samples::attributes(b),
            values: entry.arguments(),
            used: Vec::new(),
            fitting: HashMap::new(),
        });
        b.erase(function)
    });
    module.map(drop)
}
