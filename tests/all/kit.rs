//! A dialect that uses every feature of `defdialect!`, and some types of another crate.

use beaver_runtime::ir::{Builder, Folded, Value};
use beaver_runtime::{Error, Plan, defdialect, version};
use test_support::units;

defdialect! {
    /// One of everything.
    #[version(1)]
    pub(crate) mod kit {
        /// A number with `scale` digits after the point.
        #[verify = verify_num]
        type Num { scale: i64 }
        type Token;
        type Record { name: String, fields: [Type], layout: Option<Span>, system: units::System }
        #[syntax = "`<` $rows `by` $element (`packed` $packed^)? (`,` `tag` `=` $tag^)? `>`"]
        type Grid { rows: [i64], element: Type, packed: bool, tag: Option<String> }
        #[syntax = "`<` struct(params) `>`"]
        attribute Span { start: i64, weight: f64, owner: Option<Symbol> }
        #[syntax = "`of` $value `:` $flags"]
        attribute Note { value: Attribute, flags: [Option<bool>] }
        enum Mode { Down, NearestEven }

        #[constant]
        op constant(#[attribute] value: i64) -> Num;
        #[constant]
        #[syntax = "$digits attr-dict `:` type($result)"]
        op small(#[attribute] digits: i64) -> integer;

        /// Adds two numbers.
        #[pure, commutative, fold = fold_add]
        #[syntax = "$left `,` $right attr-dict `:` type($result)"]
        op add<T: Num>(left: T, right: T) -> T;
        #[pure, verify = verify_round, canonicalize = drop_idle_round]
        #[syntax = "$mode $input attr-dict `:` type($input) `->` type($result)"]
        op round(input: Num, #[attribute] mode: Mode) -> Num;
        #[pure, fold = fold_split]
        op split(input: Num) -> (whole: i32, rest: f32);
        #[pure, fold = |_| Some(Folded::constant(2.5))]
        op stride() -> units::Metres;

        #[effects(read)]
        op peek(token: Token) -> Num;
        #[effects(write)]
        #[syntax = "$values attr-dict (`:` type($values)^)?"]
        op print(values: [Num]);
        #[effects(allocate)]
        #[syntax = "attr-dict"]
        op open() -> Token;
        #[effects(free)]
        #[syntax = "$token attr-dict"]
        op close(token: Token);
        op unknown(anything: [any]) -> [any];
        #[pure, no_inline]
        op pinned() -> index;

        op gather(first: [any], maybe: Option<float>, last: [integer]) -> (kept: [any], spare: Option<any>);
        #[syntax = "`(` $first `)` (`with` $maybe^ `:` type($maybe))? `\n` attr-dict `:` `[` type($first) `]` `->` `[` type($kept) `]` type($spare)"]
        op scatter(first: [any], maybe: Option<any>) -> (kept: [any], spare: Option<any>);
        #[syntax = "operands attr-dict `:` functional-type(operands, results)"]
        op flat(front: [any], back: [any]) -> Option<any>;
        op shaped(a: tensor, b: memref, c: "vector<4xf32>", d: units::Metres);
        op tagged(
            #[attribute] flag: bool, #[attribute] ratio: f64, #[attribute] label: Option<String>, #[attribute] held: Type,
            #[attribute, unchecked] target: Symbol, #[attribute] spans: [Span], #[attribute] note: Note,
        );
        #[syntax = "(`fast` $flag^)? $ratio $label `to` $target $spans $note ($modes^):(`plain`)? attr-dict $extra `:` $held"]
        op spelt(
            #[attribute] flag: bool, #[attribute] ratio: f64, #[attribute] label: Option<String>, #[attribute] held: Type,
            #[attribute, unchecked] target: Symbol, #[attribute] spans: [Span], #[attribute] note: Note, #[attribute] modes: [Mode],
            #[attribute] extra: Type,
        );
        #[syntax = "attr-dict `is` $value `:` type($result) ($label^)?"]
        op wrap(#[attribute] value: Attribute, #[attribute] label: Option<String>) -> any;

        #[pure]
        op repeat<T>(count: index, start: T) -> T { body(so_far: T) }
        #[effects(read), no_terminator]
        #[syntax = "attr-dict-with-keyword $first (`else` $second^)?"]
        op watch() -> i1 { first(seen: [any]), second() }
        #[pure, terminator, parent = repeat]
        op next(value: any);

        #[symbol, isolated]
        op routine() { body(arguments: [any]) }
        #[symbol, symbol_table, isolated, no_terminator]
        op library() { members() }
        op invoke(#[attribute, unchecked] callee: Symbol);
        #[terminator]
        #[syntax = "$values attr-dict (`:` type($values)^)?"]
        op stop(values: [any]);
        #[pure, terminator]
        op fork(condition: i1, yes_values: [any], no_values: [any], #[successor(yes_values)] yes, #[successor(no_values)] no);
        #[terminator]
        op switch(key: index, #[successor] otherwise, #[successor] cases: [Block]);

        #[pure, fold = misbehave, verify = verify_trap, canonicalize = spoil]
        op trap(input: any, #[attribute] how: String) -> i8;
    }
}

pub(crate) fn with_kit() -> Plan {
    Plan::new().add_dialect(kit::dialect()).unwrap()
}

fn scale(value: Value<'_>) -> i64 {
    kit::NumType::of(value.ty()).map_or(0, kit::NumType::scale)
}

fn verify_num(num: kit::NumType<'_>) -> Result<(), Error> {
    if num.scale() < 0 { Err(num.error("a scale cannot be negative")) } else { Ok(()) }
}

fn fold_add(add: kit::AddOp<'_>) -> Option<Folded<'_>> {
    let known = |value: Value<'_>| value.constant()?.as_integer();
    match (known(add.left()), known(add.right())?) {
        (Some(left), right) => Some(Folded::constant(left.checked_add(right)?)),
        (None, right) => (right == 0).then(|| Folded::value(add.left())),
    }
}

fn fold_split(split: kit::SplitOp<'_>) -> Option<Folded<'_>> {
    let digits = split.input().constant()?.as_integer()?;
    let unit = 10_i64.pow(scale(split.input()) as u32);
    Some(Folded::several([
        Folded::constant(digits / unit),
        Folded::constant((digits % unit) as f64 / unit as f64),
    ]))
}

fn verify_round(round: kit::RoundOp<'_>) -> Result<(), Error> {
    if scale(round.result()) > scale(round.input()) {
        Err(round.error("rounding cannot add digits"))
    } else {
        Ok(())
    }
}

fn drop_idle_round<'a>(b: &Builder<'a>, round: kit::RoundOp<'a>) -> Result<(), Error> {
    if round.input().ty() == round.result().ty() {
        b.replace(*round, &[round.input()])
    } else {
        Ok(())
    }
}

fn misbehave(trap: kit::TrapOp<'_>) -> Option<Folded<'_>> {
    match trap.how().as_str() {
        "fold panics" => panic!("in the folder"),
        "folds to another type" => Some(Folded::value(trap.input())),
        "folds to itself" => Some(Folded::value(trap.result())),
        "folds too wide" => Some(Folded::constant(300)),
        "folds twice" => Some(Folded::several([Folded::constant(1), Folded::constant(2)])),
        "folder edits" => Some(Folded::constant_with(move |b| b.erase(*trap).map(|()| 0))),
        _ => None,
    }
}

fn verify_trap(trap: kit::TrapOp<'_>) -> Result<(), Error> {
    assert!(trap.how() != "verifier panics", "in the verifier");
    Ok(())
}

fn spoil<'a>(b: &Builder<'a>, trap: kit::TrapOp<'a>) -> Result<(), Error> {
    match trap.how().as_str() {
        "pattern panics" => panic!("in the pattern"),
        "pattern fails" => Err(trap.error("no way on")),
        "pattern spoils" => b.replace(*trap, &[trap.input()]),
        _ => Ok(()),
    }
}
