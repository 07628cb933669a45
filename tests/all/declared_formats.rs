//! All of ODS's format, and parsers and printers in Rust, give the text that a C++ dialect would have.

use crate::support::*;
use beaver_runtime::ir::{Type, Value};
use beaver_runtime::text::{OpParser, OpPrinter, Operand, Parser, Printer};
use beaver_runtime::{Error, ErrorKind, Plan, defdialect, version};

defdialect! {
    #[version(1)]
    #[name = "Hw"]
    #[properties]
    mod hardware {
        #[name = "Wire.bundle", alias = "bundle"]
        #[assembly_format = "`<` struct(params) `>`"]
        type Bundle { width: u32, lanes: i64 = 1, label: Option<String> }

        #[parse = parse_grid, print = print_grid]
        type Grid { sizes: [i64], element: Type }

        #[assembly_format = "`<` $tags `>`"]
        attribute Tags { tags: [Attribute] }
        enum Edge: i32 { #[name = "PosEdge"] Rising = 0, #[name = "neg.edge"] Falling = 1 }

        #[parse = parse_delay, print = print_delay]
        directive Delay;
        #[parse = parse_typed_like, print = print_typed_like]
        directive Like;

        #[name = "reg.Clocked"]
        #[assembly_format = "$edge $input oilist(`reset` $reset | `init` $initial | `keep` $keep) attr-dict `:` type($input)"]
        op register(
            input: Bundle,
            reset: Option<i1>,
            #[attribute] edge: Edge,
            #[attribute] initial: Option<Attribute>,
            #[attribute] keep: Unit,
        );

        #[assembly_format = "custom<Delay>($input, $cycles) attr-dict `:` qualified(type($input)) custom<Like>(ref(type($input)), type($result))"]
        op delay(input: any, #[attribute] cycles: i64) -> any;

        #[named_results]
        #[assembly_format = "(`[` $low^ `to` $high `]`):(`all`)? prop-dict attr-dict"]
        op range(low: Option<index>, high: Option<index>, #[attribute] step: Option<i64>) -> (first: index, last: index);

        #[generic]
        op raw(#[attribute] bits: i64);

        #[parse = parse_repeat, print = print_repeat, names = name_counter]
        #[implicit_terminator = end, default_dialect]
        op repeat(#[attribute] times: i64) { body(counter: index) }
        #[terminator, parent = repeat]
        #[assembly_format = "attr-dict"]
        op end();
        #[assembly_format = "$value attr-dict"]
        op probe(value: index);
    }
}

fn parse_grid<'a>(parser: &Parser<'a>) -> Result<hardware::GridType<'a>, Error> {
    parser.expect("<")?;
    let sizes = parser.sizes()?;
    let element = parser.ty()?;
    parser.expect(">")?;
    hardware::GridType::new(parser.builder(), &sizes, element)
}

fn print_grid<'a>(printer: &Printer<'a>, grid: hardware::GridType<'a>) {
    printer.text("<");
    printer.sizes(&grid.sizes());
    printer.ty(grid.element());
    printer.text(">");
}

fn parse_delay<'a>(parser: &OpParser<'a>) -> Result<(Operand<'a>, i64), Error> {
    let input = parser.operand()?;
    let cycles = if parser.eat("+") { parser.integer()? } else { 1 };
    Ok((input, cycles))
}

fn print_delay<'a>(printer: &OpPrinter<'a>, input: Value<'a>, cycles: i64) {
    printer.operand(input);
    if cycles != 1 {
        printer.text(format_args!(" + {cycles}"));
    }
}

fn parse_typed_like<'a>(parser: &OpParser<'a>, input: Type<'a>) -> Result<Type<'a>, Error> {
    parser.expect("to")?;
    if parser.eat("same") { Ok(input) } else { parser.ty() }
}

fn print_typed_like<'a>(printer: &OpPrinter<'a>, input: Type<'a>, result: Type<'a>) {
    printer.text("to ");
    if input == result { printer.text("same") } else { printer.ty(result) }
}

fn parse_repeat(parser: &OpParser<'_>) -> Result<(), Error> {
    let counter = parser.operand()?;
    parser.expect("<")?;
    match parser.integer()? {
        13 => panic!("thirteen"),
        ..0 => return Err(parser.error("a count cannot be negative")),
        times => parser.add_attribute("times", times)?,
    }
    parser.add_region(parser.region(&[(counter, parser.builder().index())])?)?;
    parser.dictionary(false)
}

fn print_repeat<'a>(printer: &OpPrinter<'a>, op: hardware::RepeatOp<'a>) {
    printer.text(" ");
    printer.operand(op.body().blocks()[0].arguments()[0]);
    printer.text(format_args!(" < {} ", op.times()));
    printer.region(op.body(), false);
    printer.dictionary(false, &["times"]);
}

fn name_counter(op: hardware::RepeatOp<'_>) -> Vec<(Value<'_>, String)> {
    vec![(op.body().blocks()[0].arguments()[0], "i".to_owned())]
}

fn with_hardware() -> Plan {
    Plan::new().add_dialect(hardware::dialect()).unwrap()
}

const TEXT: &str = r#"!bundle = !Hw.Wire.bundle<width = 8, label = "a">
module {
  func.func @f(%arg0: !bundle, %arg1: i1, %arg2: index, %arg3: !Hw.grid<4x?xf32>) {
    Hw.reg.Clocked PosEdge %arg0 : !bundle
    Hw.reg.Clocked neg.edge %arg0 reset %arg1 init #Hw.tags<#Hw.tags<1 : i64>, 2 : i8> keep : !bundle
    %0 = Hw.delay %arg3 : !Hw.grid<4x?xf32> to same
    %1 = Hw.delay %arg1 + 3 {note} : i1 to i8
    %first, %last = Hw.range[%arg2 to %arg2] <{step = 2 : i64}> {note}
    %first_0, %last_1 = Hw.range all <{step = 1 : i64}>
    "Hw.raw"() <{bits = 1 : i64}> {note} : () -> ()
    Hw.repeat %i < 4 {
      probe %i
    } {note}
    return
  }
}
"#;

#[test]
fn text_reads_and_prints_back_exactly() {
    assert_eq!(optimised(&with_hardware(), TEXT).trim_end(), TEXT.trim_end());
    let bytecode = runtime().compile(&with_hardware(), TEXT).unwrap().bytecode().to_vec();
    let again = runtime().compile(&with_hardware(), bytecode).unwrap();
    assert_eq!(again.text().unwrap().trim_end(), TEXT.trim_end());
}

#[test]
fn clauses_and_keys_come_in_any_order() {
    let shuffled = TEXT
        .replace("reset %arg1 init", "keep init")
        .replace("keep : !bundle", r#"reset %arg1 : <width = 8, label = "a">"#)
        .replace(r#"width = 8, label = "a""#, r#"label = "a", lanes = 1, width = 8"#)
        .replace("probe %i", "Hw.probe %i\nHw.end");
    assert_eq!(optimised(&with_hardware(), &shuffled).trim_end(), TEXT.trim_end());
}

#[test]
fn a_mistake_or_a_parsers_panic_is_a_diagnostic_at_its_place() {
    for (right, wrong, line, complaint) in [
        ("%i < 4", "%i < -1", 11, "a count cannot be negative"),
        ("%i < 4", "%i < 13", 11, "thirteen"),
        ("%i < 4", "%i = 4", 11, "`<`"),
        ("4x?xf32>)", "4x?x>)", 3, "a type"),
        ("+ 3", "+ x", 7, "integer"),
        ("reset %arg1", "reset %arg1 reset %arg1", 5, "reset"),
        ("PosEdge", "pos_edge", 4, "PosEdge"),
        ("bundle<width = 8,", "bundle<", 1, "width"),
    ] {
        let outcome = runtime().compile(&with_hardware(), TEXT.replacen(right, wrong, 1));
        let error = assert_error(outcome, ErrorKind::Parse, &[complaint]);
        assert_eq!(
            error.diagnostics()[0].location.as_ref().map(|at| at.line),
            Some(line),
            "{error}"
        );
    }
}
