//! Applies a rule to instances of its left side, and makes a function of each side.
//!
//! A rule may be tried on thousands of constants, and no compiler is quick enough for a function for each. So the
//! constants of arithmetic become parameters, and all instances that differ only in those share one pair of functions.

use super::carriers::{carrier, odd_width, pack, unpack};
use super::choices::Choices;
use super::instance::{Draft, Instance, OpenConstant};
use super::samples::{Pool, combinations};
use crate::artifact::Number as Scalar;
use crate::ffi::{Attr, Type as RawType, verify};
use crate::ir::{
    Attribute, Block, Builder, Definition, Few, FunctionType, Op, Position, Value, ValueMap,
    read_field, refuse,
};
use crate::pass::rules::attempt::Mode;
use crate::pass::rules::building::splat_constant;
use crate::pass::rules::set::{Rule, builder_before};
use crate::support::{Error, ErrorKind, Random, Result};
use rustc_hash::FxHashMap;

const MOST_DRAFTS: usize = 20_000;
const MOST_CASES: usize = 256;
/// Each constant of a dialect's own makes a case, and those of one instance must leave room for the others.
const MOST_CASES_OF_ONE: usize = 48;
/// How often a rule is applied, over all its instances.
const TRIALS: usize = 8192;

/// Two functions that must agree. They take the inputs, and then the constants.
pub(super) struct Case {
    /// The names of the left side's function and the right side's.
    pub(super) functions: [String; 2],
    /// The text of both.
    pub(super) code: String,
    /// Their type, without carriers.
    pub(super) signature: String,
    /// For each parameter and then each result, the width of the integers in it if it is a carrier.
    pub(super) widths: [Vec<Option<u32>>; 2],
    pub(super) inputs: Vec<String>,
    /// The name of each constant that the rule leaves open. The others are empty.
    pub(super) constants: Vec<&'static str>,
    /// For each time that the rule applied, the bits of each constant.
    pub(super) sets: Vec<Vec<u64>>,
}

#[derive(Default)]
pub(super) struct Gathered {
    pub(super) cases: Vec<Case>,
    pub(super) instances: usize,
    /// Why the last instance that could not be built was refused.
    pub(super) refusal: Option<Error>,
}

/// All of an op but the number of a constant that is a parameter.
#[derive(PartialEq, Eq, Hash)]
struct Outline {
    name: &'static [u8],
    attributes: Few<Attr<'static>>,
    types: Few<RawType<'static>>,
    /// For each operand, its position among the block's values.
    operands: Few<usize>,
}

/// The bits of a constant that can be a parameter. Ops of other dialects may need to see theirs.
fn parameter_bits(op: Op<'_>) -> Option<u64> {
    if !op.is("arith.constant") {
        return None;
    }
    let result = op.raw.result();
    let is_arithmetic = |(user, _): &(crate::ffi::Op<'static>, _)| {
        matches!(user.dialect(), b"arith" | b"math" | b"index") || op.session.is_erased(*user)
    };
    if result.ty().is_tensor() || !result.uses().iter().all(is_arithmetic) {
        return None;
    }
    Scalar::of(result.ty().scalar())?;
    let value = op.raw.attribute("value")?;
    match value.splat_element().unwrap_or(value).number_words()?.1[..] {
        [bits] => Some(bits),
        _ => None,
    }
}

fn outline<'a>(op: Op<'a>, is_parameter: bool, values: &[Value<'a>]) -> Outline {
    let mut attributes = Few::new();
    if !is_parameter {
        attributes.push(op.raw.attributes());
        let fields = Definition::of(op.raw).into_iter().flat_map(|found| &found.op.attributes);
        let properties = fields.filter(|field| field.is_property);
        attributes.extend(properties.filter_map(|field| read_field(op.raw, field)));
    }
    let position = |operand| values.iter().position(|value| value.raw == operand);
    Outline {
        name: op.raw.name_bytes(),
        attributes,
        types: op.raw.results().map(|result| result.ty()).collect(),
        operands: op.raw.operands().filter_map(position).collect(),
    }
}

/// The trials of one rule, in one module.
struct Trials<'t, 'a> {
    b: &'t Builder<'a>,
    module: Block<'a>,
    rule: &'static Rule,
    pool: Pool<'a>,
    cases: Vec<Case>,
    /// The position of each case of the instance at hand, by its ops and its replacement.
    known: FxHashMap<(Vec<Outline>, Few<usize>), usize>,
}

/// An instance with its right side beside it.
struct Sides<'s, 'a> {
    block: Block<'a>,
    left: &'s [Op<'a>],
    /// The left side's ops without the root, and then those that the rule made.
    right: &'s [Op<'a>],
    parameters: &'s [Op<'a>],
}

impl<'a> Sides<'_, 'a> {
    /// The values that a case's functions have parameters for.
    fn given(&self) -> Vec<Value<'a>> {
        let constants = self.parameters.iter().flat_map(|constant| constant.results());
        self.block.arguments().into_iter().chain(constants).collect()
    }
}

impl<'a> Trials<'_, 'a> {
    /// Runs `work` with the builder in an empty function, which is erased afterwards.
    fn in_scratch<T>(&mut self, work: impl FnOnce(&mut Self, Block<'a>) -> Result<T>) -> Result<T> {
        self.b.move_to(Position::Exit(self.module))?;
        let scratch = self.b.function("scratch", &[], &[], |_, _| Ok(Vec::new()))?;
        self.b.move_to(Position::Exit(scratch.body()?))?;
        let outcome = work(self, scratch.body()?)?;
        self.b.erase(scratch)?;
        Ok(outcome)
    }

    fn function(
        &self,
        name: &str,
        sides: &Sides<'_, 'a>,
        ops: &[Op<'a>],
        results: &[Value<'a>],
    ) -> Result<Op<'a>> {
        let given = sides.given();
        let types =
            |values: &[Value<'a>]| Vec::from_iter(values.iter().map(|value| carrier(value.ty())));
        let body = |b: &Builder<'a>, arguments: &[Value<'a>]| {
            let mut map = ValueMap::new();
            for (original, argument) in given.iter().zip(arguments) {
                map.insert(*original, unpack(b, *argument, original.ty())?);
            }
            for op in ops.iter().filter(|op| !sides.parameters.contains(op)) {
                b.clone_op(*op, &mut map)?;
            }
            results.iter().filter_map(|result| map.get(*result)).map(|own| pack(b, own)).collect()
        };
        let make = |b: &Builder<'a>| b.function(name, &types(&given), &types(results), body);
        let function = self.b.at(Position::Exit(self.module), make)?;
        self.b.session.check_well_formed()?;
        verify(function.raw).map(|()| function).map_err(|error| {
            let message = format!(
                "the rule `{}` makes IR that is not valid: {}",
                self.rule.name,
                error.summary()
            );
            Error::new(ErrorKind::Verify, message)
        })
    }

    fn add_case(
        &mut self,
        instance: &Instance<'a>,
        sides: &Sides<'_, 'a>,
        replacement: &[Value<'a>],
    ) -> Result<()> {
        let functions = ["left", "right"].map(|side| format!("{side}_{}", self.cases.len()));
        let left = self.function(&functions[0], sides, sides.left, &instance.root.results())?;
        let right = self.function(&functions[1], sides, sides.right, replacement)?;
        let code = format!("{left}\n{right}");
        let types = [sides.given(), instance.root.results()]
            .map(|values| Vec::from_iter(values.into_iter().map(Value::ty)));
        let signature = FunctionType::new(self.b, &types[0], &types[1])?.to_string();
        let widths = types.map(|types| types.into_iter().map(odd_width).collect());
        self.b.erase(left)?;
        self.b.erase(right)?;
        let name = |op: &Op<'a>| {
            let open = instance.constants.iter().find(|open| open.value.defining_op() == Some(*op));
            open.map_or("", |open| open.name)
        };
        let constants = sides.parameters.iter().map(name).collect();
        self.cases.push(Case {
            functions,
            code,
            signature,
            widths,
            inputs: instance.inputs.clone(),
            constants,
            sets: Vec::new(),
        });
        Ok(())
    }

    /// Tries the rule on an instance as it now is.
    fn try_once(&mut self, instance: &Instance<'a>, block: Block<'a>) -> Result<()> {
        let root = instance.root;
        let up_to_root = || Vec::from_iter(block.ops().into_iter().take_while(|op| *op != root));
        let mut left = up_to_root();
        let Some(replacement) = self.rule.try_on(&builder_before(root)?, root, Mode::Beside)?
        else {
            return Ok(());
        };
        let right = up_to_root();
        let made = &right[left.len()..];
        left.push(root);

        let mut values = block.arguments();
        let mut outlines = Vec::new();
        let mut parameters = Vec::new();
        let mut set = Vec::new();
        for &op in left.iter().chain(made) {
            let bits = parameter_bits(op);
            outlines.push(outline(op, bits.is_some(), &values));
            values.extend(op.results());
            parameters.extend(bits.map(|_| op));
            set.extend(bits);
        }
        let position = |value: &Value<'a>| values.iter().position(|known| known == value);
        let key = (outlines, replacement.iter().filter_map(position).collect());
        if let Some(case) = self.known.get(&key) {
            self.cases[*case].sets.push(set);
        } else if self.known.len() < MOST_CASES_OF_ONE {
            let sides = Sides { block, left: &left, right: &right, parameters: &parameters };
            self.add_case(instance, &sides, &replacement)?;
            let case = self.cases.len() - 1;
            self.known.insert(key, case);
            self.cases[case].sets.push(set);
        }
        for op in made.iter().rev() {
            self.b.erase(*op)?;
        }
        Ok(())
    }

    /// Gives a constant another number, and returns whether its dialect has such a constant.
    fn change(&self, open: &mut OpenConstant<'a>, number: Attribute<'a>) -> Result<bool> {
        let Some(old) = open.value.defining_op() else { return Ok(false) };
        let ty = open.value.ty();
        if old.is("arith.constant") && number.ty() == Some(ty) {
            old.raw.set_attribute("value", number.raw);
            return Ok(true);
        }
        let Some(new) = splat_constant(&builder_before(old)?, open.dialect, number, ty)? else {
            return Ok(false);
        };
        self.b.replace(old, &[new])?;
        open.value = new;
        Ok(true)
    }

    fn try_constants(
        &mut self,
        mut instance: Instance<'a>,
        block: Block<'a>,
        most: usize,
    ) -> Result<()> {
        self.known.clear();
        let scalar = |open: &OpenConstant<'a>| open.value.ty().element().unwrap_or(open.value.ty());
        let numbers =
            Vec::from_iter(instance.constants.iter().map(|open| self.pool.constants(scalar(open))));
        for positions in combinations(&Vec::from_iter(numbers.iter().map(Vec::len)), most) {
            let chosen =
                Vec::from_iter(numbers.iter().zip(positions).map(|(all, position)| all[position]));
            let mut exists = true;
            for (open, number) in instance.constants.iter_mut().zip(&chosen) {
                exists &= self.change(open, *number)?;
            }
            if !exists {
                continue;
            }
            if let Err(error) = self.try_once(&instance, block) {
                let mut message = error.summary();
                for (name, input) in instance.inputs.iter().zip(block.arguments()) {
                    message += &format!("\n  {name}: {}", input.ty());
                }
                for (open, number) in instance.constants.iter().zip(&chosen) {
                    message += &format!("\n  {}: {number}", open.name);
                }
                return Err(Error::new(ErrorKind::Verify, message));
            }
        }
        Ok(())
    }

    /// Tries the rule on the last op of a function that the user wrote.
    fn try_sample(&mut self, text: &str) -> Result<()> {
        self.b.move_to(Position::Exit(self.module))?;
        let ops = self.b.parse(text)?;
        let blocks = Vec::from_iter(ops.iter().flat_map(|op| op.blocks()));
        let last = blocks.first().and_then(|block| block.ops().into_iter().nth_back(1));
        let ([function], [block], Some(root)) = (&ops[..], &blocks[..], last) else {
            let message = format!(
                "a sample of the rule `{}` is not one function of one block",
                self.rule.name
            );
            return refuse(
                message,
                "write a `func.func` whose last op before `return` is the rule's root",
            );
        };
        let inputs =
            (1..=block.arguments().len()).map(|count| format!("argument {count}")).collect();
        self.try_constants(Instance { root, inputs, constants: Vec::new() }, *block, 1)?;
        self.b.erase(*function)
    }

    fn draft(
        &self,
        block: Block<'a>,
        choices: &mut Choices,
    ) -> Result<Instance<'a>, Option<Error>> {
        Draft::build(self.b, block, &self.pool, choices, &self.rule.left)
    }
}

/// The cases of `rule`. `b` must stand in a module, which is left as it was.
pub(super) fn gather(b: &Builder<'_>, rule: &'static Rule) -> Result<Gathered> {
    b.session.context.load_dialect("arith");
    let pool = Pool::new(b, &rule.samples)?;
    let mut trials = Trials {
        b,
        module: b.block()?,
        rule,
        pool,
        cases: Vec::new(),
        known: FxHashMap::default(),
    };
    for text in rule.samples.functions {
        trials.try_sample(text)?;
    }
    let mut valid = Vec::new();
    let mut refusal = None;
    let mut choices = Choices::default();
    for _ in 0..MOST_DRAFTS {
        match trials.in_scratch(|trials, block| Ok(trials.draft(block, &mut choices)))? {
            Ok(_) => valid.push(choices.again()),
            Err(reason) => refusal = reason.or(refusal),
        }
        if !choices.advance() {
            break;
        }
    }
    let instances = valid.len() + rule.samples.functions.len();
    if instances > MOST_CASES {
        // Not all will have their turn, so the first types must not take every one.
        let mut random = Random(0);
        valid.sort_by_cached_key(|_| random.below(usize::MAX));
    }
    for mut choices in valid {
        trials.in_scratch(|trials, block| match trials.draft(block, &mut choices) {
            Ok(instance) => trials.try_constants(instance, block, (TRIALS / instances).max(256)),
            Err(_) => Ok(()),
        })?;
        if trials.cases.len() >= MOST_CASES {
            break;
        }
    }
    Ok(Gathered { cases: trials.cases, instances, refusal })
}
