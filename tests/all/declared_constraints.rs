//! What a declaration says of types, attributes, regions and symbols is checked, and builders infer the rest.

use crate::support::*;
use beaver_runtime::ir::{Builder, IntegerType, Op, Type};
use beaver_runtime::{Error, Plan, defdialect, version};

defdialect! {
    #[version(1)]
    #[properties]
    mod strict {
        type Cell { element: Type }
        enum Lane: i32 { Left = 1, Right = 4 }
        flags Access: i8 { None = 0, Read = 1, Write = 2 }

        constraint Number = signless | float;
        constraint Wide = integer where is_wide;

        #[pure]
        class Binary<T: Number | tensor<Number>>(left: T, right: T) -> T;
        #[commutative]
        op add: Binary;
        op sub: Binary;

        op matrix(input: tensor<f32> & rank(2));
        op bytes(input: unsigned & width(8));
        op wide(input: Wide);
        op less<T>(left: T, right: T) -> like(T, i1);
        op load<T>(cell: Cell<T>) -> T;
        op literal<T>(#[attribute] value: Typed<T>) -> T;
        #[infer = twice_as_wide]
        op widen(input: signless) -> signless;
        #[same_shape, satisfies = is_named]
        op convert(input: tensor) -> tensor;

        op settings(
            #[attribute] level: u8 in 1..=9,
            #[attribute] scale: f32 = 0.5,
            #[attribute] fast: Unit,
            #[attribute] lane: Lane = Lane::Right,
            #[attribute] access: Option<Access>,
            #[attribute] order: Option<Array<i32>>,
            #[attribute] map: Option<AffineMap>,
            #[attribute] table: Option<DenseElements>,
            #[attribute] notes: Option<Dictionary>,
        );

        #[no_terminator]
        op cases(#[lengths = "sizes"] keys: [[index]]) { #[blocks = 1] first(), #[variadic] others() }

        #[symbol = label]
        op global(#[attribute] label: SymbolName) -> i32;
        op address(#[attribute] target: Symbol<global>);
        op far(#[attribute] target: NestedSymbol);
        op anything(#[attribute, unchecked] target: Symbol);
        #[verify = takes_nothing]
        op start(#[attribute] target: Symbol);
    }
}

fn width(ty: Type<'_>) -> u32 {
    IntegerType::of(ty).map_or(0, |integer| integer.width())
}

fn is_wide(ty: Type<'_>) -> bool {
    width(ty) > 32
}

fn twice_as_wide<'a>(b: &Builder<'a>, op: strict::WidenOp<'a>) -> Result<Vec<Type<'a>>, Error> {
    Ok(vec![b.parse_type(&format!("i{}", width(op.input().ty()) * 2))?])
}

fn is_named(op: Op<'_>) -> Result<(), Error> {
    op.attribute("name").map(drop).ok_or_else(|| op.error("has no name"))
}

fn takes_nothing(op: strict::StartOp<'_>) -> Result<(), Error> {
    let callee = op.lookup_symbol(&op.target())?;
    let ty = callee.and_then(|callee| callee.attribute("function_type")).map(|ty| ty.to_string());
    if ty.as_deref() == Some("() -> ()") {
        Ok(())
    } else {
        Err(op.error("starts a function with arguments"))
    }
}

fn with_strict() -> Plan {
    Plan::new().add_dialect(strict::dialect()).unwrap()
}

const VALUES: &str = "%i: i32, %l: i64, %u: ui8, %s: si8, %f: f32, %x: index, %v: vector<2xf32>, %row: tensor<2xf32>, \
    %m: tensor<2x2xf32>, %mi: tensor<2x2xi32>, %cell: !strict.cell<f32>";

fn compiled(op: &str) -> Result<String, Error> {
    let source = format!(
        r#"%g = "strict.global"() <{{label = "g"}}> : () -> i32
        func.func private @idle()
        module @inner {{ func.func private @deep() }}
        func.func @f({VALUES}) {{
          {op}
          return
        }}"#
    );
    Ok(runtime().compile(&with_strict(), source)?.text()?.to_string())
}

#[test]
fn each_constraint_takes_what_it_says_and_names_what_it_refuses() {
    let settings = |attributes: &str| {
        format!("\"strict.settings\"() <{{level = 1 : ui8{attributes}}}> : () -> ()")
    };
    let cases = |sizes: &str, regions: &str| {
        format!(
            "\"strict.cases\"(%x, %x) <{{sizes = array<i32: {sizes}>}}> ({regions}) : (index, index) -> ()"
        )
    };
    let all: &[(&str, &str, &str)] = &[
        (
            "strict.add %m, %m : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>",
            "strict.add %u, %u : (ui8, ui8) -> ui8",
            "ui8",
        ),
        (
            "strict.sub %f, %f : (f32, f32) -> f32",
            "strict.sub %i, %l : (i32, i64) -> i32",
            "like the other uses of `T`",
        ),
        (
            "strict.matrix %m : (tensor<2x2xf32>) -> ()",
            "strict.matrix %row : (tensor<2xf32>) -> ()",
            "rank 2",
        ),
        ("", "strict.matrix %mi : (tensor<2x2xi32>) -> ()", "`f32`"),
        ("strict.bytes %u : (ui8) -> ()", "strict.bytes %s : (si8) -> ()", "unsigned"),
        ("strict.wide %l : (i64) -> ()", "strict.wide %i : (i32) -> ()", "Wide"),
        (
            "strict.less %v, %v : (vector<2xf32>, vector<2xf32>) -> vector<2xi1>",
            "strict.less %v, %v : (vector<2xf32>, vector<2xf32>) -> i1",
            "result #0",
        ),
        (
            "strict.load %cell : (!strict.cell<f32>) -> f32",
            "strict.load %cell : (!strict.cell<f32>) -> f64",
            "f64",
        ),
        (
            "strict.literal {value = 1 : i8} : () -> i8",
            "strict.literal {value = 1 : i8} : () -> i16",
            "i16",
        ),
        ("strict.widen %i : (i32) -> i64", "strict.widen %i : (i32) -> i32", "i64"),
        (
            "strict.convert %m {name} : (tensor<2x2xf32>) -> tensor<2x2xi8>",
            "strict.convert %m {name} : (tensor<2x2xf32>) -> tensor<3xi8>",
            "shape",
        ),
        ("", "strict.convert %m : (tensor<2x2xf32>) -> tensor<2x2xi8>", "has no name"),
        (&settings(""), &settings("").replace("1 : ui8", "10 : ui8"), "9"),
        (&settings(", lane = 1 : i32, access = 3 : i8"), &settings(", lane = 2 : i32"), "lane"),
        (&settings(", order = array<i32: 1>, fast"), &settings(", access = 4 : i8"), "access"),
        (
            &settings(", map = affine_map<(i) -> (i)>, notes = {}"),
            &settings(", order = array<i64: 1>"),
            "order",
        ),
        (&settings(", table = dense<1> : tensor<2xi8>"), &settings(", scale = 1.0 : f64"), "scale"),
        (&cases("1, 0, 1", "{^a:}, {}, {}"), &cases("1", "{^a:}"), "sizes"),
        (&cases("2", "{^a:}"), &cases("2", "{}"), "block"),
        ("strict.address {target = @g}", "strict.address {target = @idle}", "strict.global"),
        (
            "strict.far {target = @inner::@deep}",
            "strict.far {target = @inner::@idle}",
            "not defined",
        ),
        ("strict.anything {target = @nowhere}", "strict.start {target = @nowhere}", "@nowhere"),
        (
            "strict.start {target = @idle}",
            "strict.start {target = @f}",
            "starts a function with arguments",
        ),
    ];
    for (right, wrong, complaint) in all {
        let printed = compiled(right).unwrap_or_else(|error| panic!("{right}: {error}"));
        assert_eq!(optimised(&with_strict(), &printed), printed);
        let error = compiled(wrong).err().unwrap_or_else(|| panic!("{wrong} was accepted"));
        assert_has(&error.diagnostics()[0].message, &[complaint]);
    }
}

#[test]
fn builders_infer_results_and_getters_have_defaults() {
    let built = runtime().with_context(&with_strict(), |context| {
        let module = context.module(|b| {
            let types =
                [b.i32(), b.parse_type("vector<2xf32>")?, *strict::CellType::new(b, b.f16())?];
            b.function("f", &types, &[], |b, values| {
                assert_eq!(strict::widen(b, values[0])?.ty(), b.i64());
                assert_eq!(strict::less(b, values[1], values[1])?.ty().to_string(), "vector<2xi1>");
                assert_eq!(strict::load(b, values[2])?.ty(), b.f16());
                assert_eq!(strict::literal(b, b.parse_attribute("1 : i8")?)?.ty(), b.i8());

                let access = Some(strict::Access::Read | strict::Access::Write);
                let op = strict::settings(b, 3, access, None, None, None, None)?;
                assert_eq!((op.level(), op.scale(), op.fast()), (3, 0.5, false));
                assert_eq!((op.lane(), op.access()), (strict::Lane::Right, access));
                op.set_fast(b, true)?;
                op.set_lane(b, strict::Lane::Left)?;
                assert_eq!((op.fast(), op.lane()), (true, strict::Lane::Left));
                assert_has(op.set_level(b, 0).unwrap_err(), &["level"]);
                assert_has(strict::wide(b, values[0]).unwrap_err(), &["Wide"]);
                Ok(Vec::new())
            })
            .map(drop)
        })?;
        Ok(runtime().compile(&with_strict(), &module)?.text()?.to_string())
    });
    assert_has(built.unwrap(), &["{access = 3 : i8, fast, lane = 1 : i32, level = 3 : ui8}"]);
}

#[test]
fn properties_count_for_cse_and_survive_bytecode() {
    let source = r#"func.func @f() -> (i8, i8) {
      %a = strict.literal {value = 1 : i8} : () -> i8
      %b = strict.literal {value = 2 : i8} : () -> i8
      return %a, %b : i8, i8
    }"#;
    let first = runtime().compile(&with_strict().add_pass("cse").unwrap(), source).unwrap();
    let again = runtime().compile(&with_strict(), first.bytecode()).unwrap();
    assert_has(again.text().unwrap(), &["value = 1 : i8", "value = 2 : i8"]);
}
