//! A declared dialect's text reads back to the same IR, and a mistake in it is named at its place.

use crate::kit::{kit, with_kit};
use crate::support::*;
use beaver_runtime::Error;
use beaver_runtime::ir::{Attribute, Block, Builder, IntoAttribute, Position, Type, Value};
use beaver_runtime::melior::ir::Module;
use beaver_runtime::melior::ir::operation::{OperationLike, OperationPrintingFlags};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use std::cell::RefCell;
use std::collections::BTreeSet;
use test_support::units;

type Made<T> = Result<T, Error>;

/// Builds random IR from a list of rolls. Once they run out, each roll is 0.
struct Maker<'b, 'a> {
    b: &'b Builder<'a>,
    rolls: RefCell<std::vec::IntoIter<usize>>,
}

impl<'a> Maker<'_, 'a> {
    fn roll(&self, sides: usize) -> usize {
        self.rolls.borrow_mut().next().unwrap_or(0) % sides
    }

    fn pick<T: Copy>(&self, among: &[T]) -> T {
        among[self.roll(among.len())]
    }

    fn flag(&self) -> bool {
        self.roll(2) == 1
    }

    fn some<T>(&self, make: impl Fn() -> Made<T>) -> Made<Vec<T>> {
        (0..self.roll(3)).map(|_| make()).collect()
    }

    fn maybe<T>(&self, make: impl Fn() -> Made<T>) -> Made<Option<T>> {
        if self.flag() { make().map(Some) } else { Ok(None) }
    }

    fn integer(&self) -> i64 {
        self.pick(&[0, 1, -7, i64::MAX, i64::MIN])
    }

    fn float(&self) -> f64 {
        self.pick(&[0.0, -0.0, 0.1, 1e300, 5e-324, f64::NAN, f64::NEG_INFINITY])
    }

    fn name(&self) -> &'static str {
        self.pick(&[
            "plain",
            "two words",
            "a\"b\\c",
            "line\nbreak\0",
            "größe",
            ">]}",
            "// no comment",
        ])
    }

    fn label(&self) -> Option<&'static str> {
        self.pick(&[None, Some(""), Some(self.name())])
    }

    fn mode(&self) -> kit::Mode {
        self.pick(&[kit::Mode::Down, kit::Mode::NearestEven])
    }

    fn span(&self) -> Made<kit::SpanAttr<'a>> {
        kit::SpanAttr::new(self.b, self.integer(), self.float(), self.flag().then(|| self.name()))
    }

    fn note(&self) -> Made<kit::NoteAttr<'a>> {
        kit::NoteAttr::new(
            self.b,
            self.attribute()?,
            &self.some(|| self.maybe(|| Ok(self.flag())))?,
        )
    }

    fn attribute(&self) -> Made<Attribute<'a>> {
        let texts = [
            "1 : i8",
            "unit",
            "true",
            "[1, \"a\"]",
            "{a = 1}",
            "dense<[1.5, 2.0]> : tensor<2xf32>",
            "@a::@b",
            "\"typed\" : i32",
            "affine_map<(i) -> (i)>",
            "#arith.fastmath<fast>",
            "array<i32: 1>",
        ];
        match self.roll(8) {
            0 => self.name().into_attribute(self.b),
            1 => self.mode().into_attribute(self.b),
            2 => self.span()?.into_attribute(self.b),
            3 => self.note()?.into_attribute(self.b),
            4 => self.ty()?.into_attribute(self.b),
            _ => self.b.parse_attribute(self.pick(&texts)),
        }
    }

    fn num(&self) -> Made<Type<'a>> {
        kit::NumType::new(self.b, self.roll(4) as i64).map(Type::from)
    }

    fn ty(&self) -> Made<Type<'a>> {
        let b = self.b;
        let system = self.pick(&[units::System::Metric, units::System::Imperial]);
        match self.roll(8) {
            0 => self.num(),
            1 => kit::TokenType::new(b).map(Type::from),
            2 => kit::RecordType::new(
                b,
                self.name(),
                &self.some(|| self.ty())?,
                self.maybe(|| self.span())?,
                system,
            )
            .map(Type::from),
            3 => kit::GridType::new(
                b,
                &self.some(|| Ok(self.integer()))?,
                self.ty()?,
                self.flag(),
                self.label(),
            )
            .map(Type::from),
            4 => b.memref(&[2], self.num()?),
            _ => b.parse_type(self.pick(&[
                "i1",
                "index",
                "f32",
                "tensor<?x2xf64>",
                "(i32) -> (() -> i8)",
                "tuple<>",
            ])),
        }
    }

    fn of(&self, ty: Type<'a>) -> Made<Value<'a>> {
        Ok(kit::unknown(self.b, &[], &[ty])?.result()[0])
    }

    fn spelt(&self, ty: &str) -> Made<Value<'a>> {
        self.of(self.b.parse_type(ty)?)
    }

    fn values(&self) -> Made<Vec<Value<'a>>> {
        self.some(|| self.of(self.ty()?))
    }

    fn types(&self) -> Made<Vec<Type<'a>>> {
        self.some(|| self.ty())
    }

    fn fill(&self, block: Block<'a>, end: impl FnOnce() -> Made<()>) -> Made<()> {
        self.b.at(Position::Exit(block), |_| self.some(|| self.op()).and_then(|_| end()))
    }

    fn op(&self) -> Made<()> {
        let b = self.b;
        let num = self.num()?;
        let op_of = |value: Value<'a>| value.defining_op().unwrap();
        let op = match self.roll(21) {
            0 => op_of(kit::constant(b, self.integer(), num)?),
            1 => op_of(kit::small(b, self.integer(), b.i64())?),
            2 => op_of(kit::add(b, self.of(num)?, self.of(num)?)?),
            3 => op_of(kit::round(b, self.of(num)?, self.mode(), num)?),
            4 => *kit::split(b, self.of(num)?)?,
            5 => op_of(kit::peek(b, kit::open(b)?, num)?),
            6 => *kit::print(b, &self.some(|| self.of(self.num()?))?)?,
            7 => *kit::close(b, kit::open(b)?)?,
            8 => *kit::unknown(b, &self.values()?, &self.types()?)?,
            9 => *kit::gather(
                b,
                &self.values()?,
                self.maybe(|| self.spelt("f16"))?,
                &self.some(|| self.spelt("si7"))?,
                &self.types()?,
                self.maybe(|| self.ty())?,
            )?,
            10 => *kit::scatter(
                b,
                &self.values()?,
                self.values()?.pop(),
                &self.types()?,
                self.maybe(|| self.ty())?,
            )?,
            11 => *kit::flat(b, &self.values()?, &self.values()?, self.maybe(|| self.ty())?)?,
            12 => *kit::shaped(
                b,
                self.spelt("tensor<*xi8>")?,
                self.spelt("memref<3xf32>")?,
                self.spelt("vector<4xf32>")?,
                units::length(b, self.float())?,
            )?,
            13 => *kit::tagged(
                b,
                self.flag(),
                self.float(),
                self.label(),
                self.ty()?,
                self.name(),
                &self.some(|| self.span())?,
                self.note()?,
            )?,
            14 => *kit::spelt(
                b,
                self.flag(),
                self.float(),
                self.label(),
                self.ty()?,
                self.name(),
                &self.some(|| self.span())?,
                self.note()?,
                &self.some(|| Ok(self.mode()))?,
                self.ty()?,
            )?,
            15 => op_of(kit::wrap(b, self.attribute()?, self.label(), self.ty()?)?),
            16 => {
                let repeat = kit::repeat(b, kit::pinned(b)?, self.of(self.ty()?)?)?;
                self.fill(repeat.body().entry()?, || {
                    kit::next(b, repeat.body().arguments()[0]).map(drop)
                })?;
                *repeat
            }
            17 => {
                let watch = kit::watch(b, &self.types()?)?;
                for block in watch.blocks() {
                    self.fill(block, || Ok(()))?;
                }
                *watch
            }
            18 => b.op("kit.watch").results([b.i1()]).regions(2).build()?,
            19 => op_of(kit::stride(b, *units::MetresType::new(b)?)?),
            _ => *kit::invoke(b, self.name())?,
        };
        self.maybe(|| b.set_attribute(op, "other.note", self.attribute()?)).map(drop)
    }

    fn routine(&self, name: &str) -> Made<()> {
        let b = self.b;
        let types = self.types()?;
        let routine = kit::routine(b, name, &self.types()?)?;
        let [bare, taking, last] =
            [&[][..], &types, &[]].map(|arguments| b.add_block(*routine, 0, arguments).unwrap());
        self.fill(routine.body().entry()?, || {
            let given: Vec<_> = types.iter().map(|ty| self.of(*ty)).collect::<Made<_>>()?;
            kit::fork(b, self.spelt("i1")?, &[], &given, bare, taking).map(drop)
        })?;
        self.fill(bare, || {
            kit::switch(b, kit::pinned(b)?, last, &self.some(|| Ok(self.pick(&[bare, last])))?)
                .map(drop)
        })?;
        [taking, last]
            .into_iter()
            .try_for_each(|block| self.fill(block, || kit::stop(b, &self.values()?).map(drop)))
    }

    fn module(&self) -> Made<()> {
        let library = kit::library(self.b, "library")?;
        self.b.at(Position::Exit(library.members().entry()?), |_| {
            self.maybe(|| self.routine(self.name()))
        })?;
        self.routine(self.name())?;
        (0..6).try_for_each(|_| self.op())
    }
}

fn generic(module: &Module<'_>) -> String {
    module
        .as_operation()
        .to_string_with_flags(OperationPrintingFlags::new().print_generic_operation_form())
        .unwrap()
}

#[test]
fn random_ops_read_back_from_short_form_generic_form_and_bytecode() {
    let runtime = runtime();
    let plan = with_kit();
    let seen = RefCell::new(BTreeSet::new());
    let read = |source: &[u8]| {
        let artifact = runtime
            .compile(&plan, source)
            .unwrap_or_else(|error| panic!("{error}\n{}", String::from_utf8_lossy(source)));
        (artifact.text().unwrap(), artifact.bytecode().to_vec())
    };
    let config = Config {
        cases: 200,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 50,
        ..Config::default()
    };
    let outcome =
        TestRunner::new(config).run(&prop::collection::vec(0..10_000usize, 600), |rolls| {
            let check = |context: &beaver_runtime::ir::Context| {
                let module = context
                    .module(|b| Maker { b, rolls: RefCell::new(rolls.into_iter()) }.module())?;
                let short = module.as_operation().to_string();
                let wanted = generic(&module);
                assert!(!short.contains("\"kit."), "{short}");
                let (from_short, bytecode) = read(short.as_bytes());
                for text in [&from_short, &read(wanted.as_bytes()).0, &read(&bytecode).0] {
                    assert_eq!(text.trim_end(), short.trim_end());
                }
                assert_eq!(generic(&Module::parse(context.to_melior(), &short).unwrap()), wanted);
                seen.borrow_mut().extend(
                    context
                        .operations("kit")?
                        .into_iter()
                        .filter(|op| wanted.contains(&format!("\"{op}\""))),
                );
                Ok(())
            };
            runtime
                .with_context(&plan, check)
                .map_err(|error| TestCaseError::fail(error.to_string()))
        });
    outcome.unwrap();
    let mut unseen = runtime.with_context(&plan, |context| context.operations("kit")).unwrap();
    unseen.retain(|op| !seen.borrow().contains(op));
    assert_eq!(unseen, ["kit.trap"]);
}

#[test]
fn text_is_spaced_as_mlirs_own_and_takes_the_longer_spellings_too() {
    let source = r#"
kit.library @empty {}
kit.routine @main attributes {sym_visibility = "private"} {
^start(%n: !kit.num<2>, %x: f32, %g: !kit.grid<[2,3]by !kit.token packed,tag="t">):
  %t = kit.open
  kit.print
  %r = kit.round #kit.mode<down> %n : !kit.num<2> -> !kit.num<1>
  kit.print
    %n, // A comment may follow a comma.
    %r : !kit.num<2>, !kit.num<1>
  %a:2 = kit.gather [%n, %x], [], [] {resultSegmentSizes = array<i32: 1, 1>} : (!kit.num<2>, f32) -> (i1, i8)
  %b = kit.scatter(%x) with %t : !kit.token : [f32] -> [] i8
  %w = kit.wrap is "text" : none : i32
  "kit.close"(%t) : (!kit.token) -> ()
  kit.spelt fast 0.5 ? to @main [#kit.span<start = 1, weight = 2.0, owner = ?>] #kit<note of 1 : i8 : [true, ?]> plain i1 : i2
  kit.fork %a#0, [], [] ^end, ^end : (i1) -> ()
^end:
  kit.stop
}"#;
    snapshot!(optimised(&with_kit(), source));
}

#[test]
fn mistakes_are_named_at_their_place() {
    let lines = [
        "%r = kit.add %n %n : !kit.num<2>",
        "%r = kit.add %x, %x : f32",
        "%r = kit.add %n, %x : !kit.num<2>",
        "%r = kit.add %n, %n :",
        "%r = kit.round up %n : !kit.num<2> -> !kit.num<1>",
        "%r = kit.round down %n {mode = 1} : !kit.num<2> -> !kit.num<1>",
        "%r = kit.round down %n : !kit.num<2> -> !kit.num<3>",
        "%r = kit.small 300 : i8",
        "%r = kit.small 99999999999999999999 : i64",
        "kit.print %n, %n : !kit.num<2>",
        "kit.print %n",
        "kit.unknown %n : () -> ()",
        "kit.unknown %n : !kit.num<2>",
        "kit.flat %n : (!kit.num<2>) -> ()",
        "kit.unknown : () -> !kit.nun<2>",
        "kit.unknown : () -> !kit.num<two>",
        "kit.unknown : () -> !kit.num<-1>",
        "kit.unknown : () -> !kit.token<1>",
        "kit.unknown {a = #kit.mode<up>} : () -> ()",
        "kit.unknown {a = #kit.span<start = 1, weight = 1.0, owner = @a::@b>} : () -> ()",
        "kit.ad %n, %n : !kit.num<2>",
        r#"%r = "kit.add"(%n) : (!kit.num<2>) -> !kit.num<2>"#,
        r#"%r = "kit.add"(%n, %n) : (!kit.num<2>, !kit.num<2>) -> !kit.num<1>"#,
        r#"%r = "kit.constant"() : () -> !kit.num<2>"#,
        r#"%r = "kit.constant"() {value = 1 : i32} : () -> !kit.num<2>"#,
        r#"%r = "kit.constant"() <{value = 1}> : () -> !kit.num<2>"#,
        r#""kit.flat"(%n) {operandSegmentSizes = array<i32: 2, -1>} : (!kit.num<2>) -> ()"#,
        r#""kit.flat"(%n) {operandSegmentSizes = array<i32: 1, 1>} : (!kit.num<2>) -> ()"#,
        r#""kit.close"() ({}) : () -> ()"#,
        "%r = kit.watch { kit.next %x : (f32) -> () }",
        "%i = kit.pinned : () -> index %r = kit.repeat %i, %x : (index, f32) -> f32 { ^b(%y: i8): kit.next %x : (f32) -> () }",
        "kit.fork %c, [%x], [] ^b, ^b : (i1, f32) -> () ^b:",
        "kit.stop kit.print",
        "builtin.module { kit.routine @r { kit.stop } kit.routine @r { kit.stop } }",
    ];
    let report = lines.map(|line| {
        let source =
            format!("func.func @f(%n: !kit.num<2>, %x: f32, %c: i1) {{\n{line}\nreturn\n}}");
        let error = runtime()
            .compile(&with_kit(), source.as_str())
            .err()
            .unwrap_or_else(|| panic!("{line} was taken"));
        let cause = error.diagnostics().last().unwrap();
        let at = cause.location.as_ref().unwrap();
        format!("{line}\n  {}:{}: {}\n", at.line, at.column, cause.message)
    });
    snapshot!(report.concat());
}
