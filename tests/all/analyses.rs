//! Data flow in Rust, and MLIR's own analyses, through declared calls, branches and loops.

use crate::interfaces::{lang, with_lang};
use crate::support::*;
use beaver_runtime::analysis::*;
use beaver_runtime::ir::{Builder, Op, Value, query};
use beaver_runtime::{Error, PassResult};
use std::collections::BTreeSet;

const SOURCE: &str = r#"lang.func private @same(%x: i64) -> i64 {
  lang.show %x {tag = "inside"} : (i64) -> ()
  lang.ret %x : (i64) -> ()
}
lang.func @main(%c: i1, %n: index, %unknown: i64) -> i64 {
  %one = arith.constant {tag = "one"} 1 : i64
  %two = arith.constant {tag = "two"} 2 : i64
  %nine = arith.constant {tag = "nine"} 9 : i64
  %called = lang.call %one {callee = @same, name = "call"} : (i64) -> i64
  %either = lang.when %c {name = "when"} : (i1) -> i64 {
    lang.show %called {tag = "then"} : (i64) -> ()
    lang.give %called : (i64) -> ()
  }, { lang.give %two : (i64) -> () }
  %last = lang.repeat %n, %either {name = "repeat"} : (index, i64) -> i64 {
  ^bb0(%i: index, %carried: i64):
    %sum = arith.addi %carried, %nine {name = "sum"} : i64
    lang.give %sum : (i64) -> ()
  }
  %idle = arith.muli %unknown, %unknown {name = "idle"} : i64
  %first = memref.alloca() {name = "first"} : memref<4xi8>
  %second = memref.alloca() {name = "second"} : memref<4xi8>
  %part = lang.window %first {name = "part"} : (memref<4xi8>) -> memref<2xi8>
  lang.show %last {tag = "end"} : (i64) -> ()
  lang.ret %two : (i64) -> ()
}"#;

/// Runs `ask` on the source, with a way to find each op by its tag or its name.
fn analysed(
    ask: impl for<'a> Fn(&Builder<'a>, Op<'a>, &dyn Fn(&str) -> Op<'a>) -> Result<(), Error>,
) -> Result<(), Error> {
    runtime().with_context(&with_lang(""), |context| {
        let module = context.module(|b| {
            let root = b.parse(SOURCE)?[0].parent().unwrap();
            let is_it = |op: &Op<'_>, name: &str| {
                ["tag", "name", "sym_name"]
                    .iter()
                    .any(|key| text(*op, key).as_deref() == Some(name))
            };
            ask(b, root, &|name| root.find(query::all()).find(|op| is_it(op, name)).unwrap())
        });
        module.map(drop)
    })
}

fn text(op: Op<'_>, key: &str) -> Option<String> {
    op.attribute(key)?.as_string()
}

/// Some tags of ops.
#[derive(Clone, Default, PartialEq)]
struct Tags(BTreeSet<String>);

impl Tags {
    fn with(&self, op: Op<'_>) -> Self {
        Self(self.0.iter().cloned().chain(text(op, "tag")).collect())
    }
}

fn listed(tags: Option<&Tags>) -> String {
    Vec::from_iter(tags.unwrap().0.iter().cloned()).join(" ")
}

impl Lattice for Tags {
    fn join(&self, other: &Self) -> Self {
        Self(&self.0 | &other.0)
    }
}

struct Sources;
struct Sinks;
struct Earlier;
struct Later;

impl<'a> SparseForward<'a> for Sources {
    type State = Tags;

    fn unknown(&self, _: Value<'a>) -> Tags {
        Tags(["outside".to_owned()].into())
    }
    fn transfer(&self, op: Op<'a>, _: usize, operands: &[&Tags]) -> PassResult<Tags> {
        Ok(operands.iter().fold(Tags::default().with(op), |all, each| all.join(each)))
    }
}

impl<'a> SparseBackward<'a> for Sinks {
    type State = Tags;

    fn unknown(&self, _: Value<'a>) -> Tags {
        Tags(["outside".to_owned()].into())
    }
    fn transfer(
        &self,
        op: Op<'a>,
        _: usize,
        results: &[Option<&Tags>],
    ) -> PassResult<Option<Tags>> {
        Ok(Some(
            results.iter().flatten().fold(Tags::default().with(op), |all, each| all.join(each)),
        ))
    }
}

impl<'a> DenseForward<'a> for Earlier {
    type State = Tags;

    fn unknown(&self) -> Tags {
        Tags::default()
    }
    fn transfer(&self, op: Op<'a>, before: &Tags) -> PassResult<Tags> {
        Ok(if lang::ShowOp::of(op).is_some() { before.with(op) } else { before.clone() })
    }
}

impl<'a> DenseBackward<'a> for Later {
    type State = Tags;

    fn unknown(&self) -> Tags {
        Tags::default()
    }
    fn transfer(&self, op: Op<'a>, after: &Tags) -> PassResult<Tags> {
        Earlier.transfer(op, after)
    }
}

#[test]
fn each_kind_follows_calls_branches_and_loops() {
    analysed(|_, root, op| {
        let result = |name| op(name).result(0).unwrap();
        let sources = Sources.solve(root)?;
        assert_eq!(
            ["call", "when", "repeat", "idle"].map(|name| listed(sources.of(result(name)))),
            ["one", "one two", "nine one two", "outside"]
        );
        let sinks = Sinks.solve(root)?;
        assert_eq!(
            ["one", "two", "nine"].map(|name| listed(sinks.of(result(name)))),
            ["end inside then", "end outside", "end"]
        );
        let earlier = Earlier.solve(root)?;
        assert_eq!(
            ["call", "when", "end"].map(|name| listed(earlier.before(op(name)))),
            ["", "inside", "inside then"]
        );
        let later = Later.solve(root)?;
        assert_eq!(
            ["one", "call", "when"].map(|name| listed(later.after(op(name)))),
            ["end inside then", "end then", "end"]
        );
        // Without the module, the call is an op like any other.
        assert_eq!(listed(Earlier.solve(op("main"))?.before(op("end"))), "then");
        Ok(())
    })
    .unwrap();
}

#[derive(Clone, PartialEq)]
struct Depth(usize);

impl Lattice for Depth {
    fn join(&self, other: &Self) -> Self {
        Self(self.0.max(other.0))
    }
}

enum Restless<'b, 'a> {
    Grows,
    Panics,
    Edits(&'b Builder<'a>),
}

impl<'a> SparseForward<'a> for Restless<'_, 'a> {
    type State = Depth;

    fn unknown(&self, _: Value<'a>) -> Depth {
        Depth(0)
    }
    fn transfer(&self, op: Op<'a>, _: usize, operands: &[&Depth]) -> PassResult<Depth> {
        match self {
            Self::Panics if op.is("arith.addi") => panic!("too hard"),
            Self::Edits(b) if op.is("arith.muli") => b.erase(op)?,
            _ => {}
        }
        Ok(Depth(operands.iter().map(|depth| depth.0 + 1).max().unwrap_or(0)))
    }
}

#[test]
fn an_analysis_that_never_settles_panics_or_edits_is_an_error() {
    assert_has(
        analysed(|_, root, _| Restless::Grows.solve(root).map(drop)).unwrap_err(),
        &["Restless", "never settles"],
    );
    assert_has(
        analysed(|_, root, _| Restless::Panics.solve(root).map(drop)).unwrap_err(),
        &["Restless", "too hard"],
    );
    assert_has(
        analysed(|b, root, _| Restless::Edits(b).solve(root).map(drop)).unwrap_err(),
        &["cannot change IR"],
    );
}

#[test]
fn mlirs_analyses_answer_and_follow_an_edit() {
    analysed(|b, root, op| {
        let result = |name| op(name).result(0).unwrap();
        let all = root.analyses();
        let constant =
            |name| all.constant(result(name)).unwrap().and_then(|known| known.as_integer());
        assert_eq!([constant("call"), constant("when")], [Some(1), None]);
        assert_eq!(all.integer_range(result("when"))?.signed(), Some(1..=2));
        assert_eq!([all.is_needed(result("sum"))?, all.is_needed(result("idle"))?], [true, false]);
        assert_eq!(
            [
                all.is_dead_after(result("one"), op("call"))?,
                all.is_dead_after(result("two"), op("when"))?
            ],
            [true, false]
        );
        assert!(!all.is_dead_after(result("nine"), op("sum"))?, "the next trip uses it");
        assert_eq!(
            [
                all.may_alias(result("first"), result("part"))?,
                all.may_alias(result("second"), result("part"))?
            ],
            [true, false]
        );
        assert_eq!(
            [
                all.post_dominates(op("end"), op("call"))?,
                all.post_dominates(op("then"), op("call"))?
            ],
            [true, false]
        );
        assert_eq!(all.callees(op("main"))?, Some(vec![op("same")]));
        assert_eq!(all.call_order()?, [[op("same")], [op("main")]]);
        assert_eq!(all.backward_slice(op("when"))?, [op("one"), op("two"), op("call")]);
        assert!(all.forward_slice(op("nine"))?.ends_with(&[op("end")]));
        assert_eq!(all.layout(b.f64())?.bits, 64);
        assert_has(all.layout(b.tensor(&[2], b.f64())?).unwrap_err(), &["has no layout"]);
        assert_has(op("same").analyses().is_needed(result("one")).unwrap_err(), &["is not inside"]);

        b.set_operand(op("call"), 0, result("two"))?;
        assert_eq!([constant("call"), constant("when")], [Some(2), Some(2)]);
        Ok(())
    })
    .unwrap();
}
