//! MLIR's interfaces as traits, interfaces of one's own, and what a pass can ask of any op.

use crate::interfaces::with_lang;
use crate::support::*;
use beaver_runtime::dialects::{arith, memref, tensor};
use beaver_runtime::interfaces::*;
use beaver_runtime::ir::{
    self, Builder, Effect, EffectKind, FunctionType, MixedSize, Op, Value, query,
};
use beaver_runtime::jit::{In, InOut};
use beaver_runtime::testing::check;
use beaver_runtime::{
    ErrorKind, PassContext, PassResult, Plan, defcompiler, defdialect, implementations, interface,
    pass, stock, version,
};
use std::ops::Range;

defdialect! {
    #[implements = exact_ops]
    mod exact {
        type Pair { element: Type }
        type Slot;

        #[symbol, isolated]
        op routine(#[attribute] shape: Type<function>, #[attribute] is_small: bool) { body(arguments: [any]) }
        op invoke(#[attribute] target: Symbol, clock: index, arguments: [any]) -> (outputs: [any]);
        #[pure, returns]
        op done(values: [any]);
        #[pure]
        op choose(condition: i1) -> (outputs: [any]) { then(), otherwise() }
        #[pure]
        op until(start: [any]) -> (outputs: [any]) { body(carried: [any]) }
        #[pure, terminator, parent = until]
        op again(is_done: i1, values: [any]);
        #[terminator]
        op fork(condition: i1, #[successor] yes, #[successor] no);
        #[pure]
        op count(upper: index) { body(counter: index) }

        op slot() -> Slot;
        op peek(slot: Slot) -> i64;
        op poke(slot: Slot, value: i64);
        op touch(buffer: memref, #[attribute] writes: bool) -> i64;
        #[effects()]
        op divide(left: i64, right: i64) -> i64;
        #[pure]
        op low_byte(value: i64) -> i64;
        #[pure]
        op widen(value: integer) -> integer;
        #[pure]
        op alias(whole: memref) -> memref;
        #[effects()]
        op double<T: tensor<f32> & rank(1)>(input: T, into: T) -> T;
        #[pure]
        op faulty(#[attribute] fault: String) -> i64 { body() }
    }
}

#[implementations(creates = ["affine", "arith", "memref", "scf", "tensor"])]
#[version(1)]
mod exact_ops {
    use super::*;

    impl<'a> Function<'a> for exact::RoutineOp<'a> {
        fn signature(&self, _: &Builder<'a>) -> PassResult<FunctionType<'a>> {
            Ok(FunctionType::of(self.shape()).ok_or("no function")?)
        }
        fn set_signature(&self, b: &Builder<'a>, signature: FunctionType<'a>) -> PassResult {
            Ok(self.set_shape(b, *signature)?)
        }
    }

    impl<'a> Inlining<'a> for exact::RoutineOp<'a> {
        fn may_inline(&self, _: Op<'a>, _: Op<'a>) -> PassResult<bool> {
            Ok(self.is_small())
        }
    }

    impl<'a> Call<'a> for exact::InvokeOp<'a> {
        fn called(&self) -> PassResult<Callee<'a>> {
            Ok(Callee::Symbol(self.target()))
        }
        fn passed(&self) -> PassResult<Range<usize>> {
            Ok(self.operand_positions("arguments")?)
        }
    }

    impl<'a> RegionFlow<'a> for exact::ChooseOp<'a> {
        fn next(&self, from: Point) -> PassResult<Vec<Point>> {
            Ok(if from == Point::Outside {
                vec![Point::Region(0), Point::Region(1)]
            } else {
                vec![Point::Outside]
            })
        }
        fn first(&self) -> PassResult<Vec<Point>> {
            match self.condition().constant().and_then(|known| known.as_bool()) {
                Some(holds) => Ok(vec![Point::Region(usize::from(!holds))]),
                None => RegionFlow::next(self, Point::Outside),
            }
        }
    }

    impl<'a> RegionFlow<'a> for exact::UntilOp<'a> {
        fn next(&self, from: Point) -> PassResult<Vec<Point>> {
            Ok(if from == Point::Outside {
                vec![Point::Region(0)]
            } else {
                vec![Point::Region(0), Point::Outside]
            })
        }
        fn entry_operands(&self, _: Point) -> PassResult<Range<usize>> {
            Ok(self.operand_positions("start")?)
        }
    }

    impl<'a> Loop<'a> for exact::UntilOp<'a> {}

    impl<'a> Return<'a> for exact::AgainOp<'a> {
        fn passed(&self, _: Point) -> PassResult<Range<usize>> {
            Ok(self.operand_positions("values")?)
        }
    }

    impl<'a> Branch<'a> for exact::ForkOp<'a> {
        fn forwarded(&self, _: usize) -> PassResult<Range<usize>> {
            Ok(1..1)
        }
        fn taken(&self) -> PassResult<Option<usize>> {
            Ok(self
                .condition()
                .constant()
                .and_then(|known| known.as_bool())
                .map(|holds| usize::from(!holds)))
        }
    }

    impl<'a> Loop<'a> for exact::CountOp<'a> {
        fn counted_by(&self) -> PassResult<Option<Counter<'a>>> {
            Ok(Some(Counter::new(
                self.body().arguments()[0],
                0.into(),
                self.upper().into(),
                1.into(),
            )))
        }
    }

    impl<'a> Variable<'a> for exact::SlotOp<'a> {
        fn held(&self) -> PassResult<Option<ir::Type<'a>>> {
            Ok(self
                .result()
                .users()
                .into_iter()
                .find_map(exact::PeekOp::of)
                .map(|peek| peek.result().ty()))
        }
    }

    impl<'a> Load<'a> for exact::PeekOp<'a> {
        fn loaded(&self) -> PassResult<Option<Value<'a>>> {
            Ok(Some(self.slot()))
        }
    }

    impl<'a> Store<'a> for exact::PokeOp<'a> {
        fn stored(&self) -> PassResult<Option<(Value<'a>, Value<'a>)>> {
            Ok(Some((self.value(), self.slot())))
        }
    }

    impl<'a> Effects<'a> for exact::TouchOp<'a> {
        fn own_effects(&self) -> PassResult<Vec<Effect<'a>>> {
            Ok(vec![
                Effect::new(if self.writes() { EffectKind::Write } else { EffectKind::Read })
                    .on(self.buffer()),
            ])
        }
    }

    impl<'a> Speculation<'a> for exact::DivideOp<'a> {
        fn cannot_fail(&self) -> PassResult<bool> {
            Ok(self
                .right()
                .constant()
                .and_then(|known| known.as_integer())
                .is_some_and(|divisor| divisor > 0))
        }
    }

    impl<'a> IntegerRanges<'a> for exact::LowByteOp<'a> {
        fn range_of(&self, _: Value<'a>, _: &[IntegerRange]) -> PassResult<IntegerRange> {
            Ok(IntegerRange::from_signed(0..=255))
        }
    }

    impl<'a> Cast<'a> for exact::WidenOp<'a> {
        fn is_compatible(&self) -> PassResult<bool> {
            Ok(self.value().ty().integer_width() <= self.result().ty().integer_width())
        }
    }

    impl<'a> ViewLike<'a> for exact::AliasOp<'a> {
        fn viewed(&self) -> PassResult<Value<'a>> {
            Ok(self.whole())
        }
    }

    impl<'a> DataLayout<'a> for exact::PairType<'a> {
        fn layout(&self, others: Layouts<'_>) -> PassResult<TypeLayout> {
            let one = others.of(self.element())?;
            Ok(TypeLayout::new(2 * one.bits, one.alignment))
        }
    }

    impl<'a> DestinationStyle<'a> for exact::DoubleOp<'a> {
        fn written(&self) -> PassResult<Range<usize>> {
            Ok(1..2)
        }
    }

    impl<'a> Bufferizable<'a> for exact::DoubleOp<'a> {
        fn buffer_use(&self, operand: usize) -> PassResult<BufferUse> {
            Ok(if operand == 0 { BufferUse::Read } else { BufferUse::Overwrite(0) })
        }
        fn bufferize(&self, b: &Builder<'a>, operands: &[Value<'a>]) -> PassResult<Vec<Value<'a>>> {
            b.scf_for(
                b.integer(0, b.index())?..b.dim(operands[0], 0)?,
                b.integer(1, b.index())?,
                &[],
                |b, i, _| {
                    let element = memref::load(b, operands[0], &[i])?;
                    memref::store(b, arith::addf(b, element, element)?, operands[1], &[i])
                        .map(|_| vec![])
                },
            )?;
            Ok(vec![operands[1]])
        }
    }

    impl<'a> Tiling<'a> for exact::DoubleOp<'a> {
        fn iterators(&self) -> PassResult<Vec<IteratorKind>> {
            Ok(vec![IteratorKind::Parallel])
        }
        fn trips(&self, b: &Builder<'a>) -> PassResult<Vec<MixedSize<'a>>> {
            Ok(vec![tensor::dim(b, self.input(), b.integer(0, b.index())?)?.into()])
        }
        fn tiled(&self, b: &Builder<'a>, tile: &Tile<'a>) -> PassResult<Op<'a>> {
            let ty = b.tensor(&MixedSize::split(&tile.sizes).0, b.f32())?;
            let part = |whole| {
                tensor::extract_slice(b, whole, &tile.offsets, &tile.sizes, &[1.into()], ty)
            };
            Ok(exact::double(b, part(self.input())?, part(self.operand(1)?)?)?
                .defining_op()
                .ok_or("no op")?)
        }
    }

    impl<'a> RegionFlow<'a> for exact::FaultyOp<'a> {
        fn next(&self, from: Point) -> PassResult<Vec<Point>> {
            Ok(match (&*self.fault(), from) {
                ("panic", _) => panic!("lost my way"),
                ("nowhere", _) => vec![],
                ("far", _) => vec![Point::Region(5)],
                (_, Point::Outside) => vec![Point::Region(0)],
                _ => vec![Point::Outside],
            })
        }
        fn first(&self) -> PassResult<Vec<Point>> {
            panic!("asked too late")
        }
    }
}

fn with_exact(passes: &str) -> Plan {
    with_lang(passes).add_dialect(exact::dialect()).unwrap()
}

#[test]
fn a_function_of_any_form_is_inlined_where_it_agrees() {
    let routine = |name, is_small| {
        format!(
            "exact.routine @{name} attributes {{shape = (i64) -> i64, is_small = {is_small}}} {{
        ^bb0(%x: i64): exact.done %x : (i64) -> () }}\n"
        )
    };
    let main = "// CHECK-LABEL: @main
        // CHECK-NEXT: exact.invoke %arg0, %arg1 {target = @large}
        // CHECK-NEXT: return
        func.func @main(%t: index, %x: i64) -> i64 {
          %a = exact.invoke %t, %x {target = @small} : (index, i64) -> i64
          %b = exact.invoke %t, %a {target = @large} : (index, i64) -> i64
          return %b : i64
        }";
    check(with_exact("inline"), &(routine("small", true) + &routine("large", false) + main));
}

#[test]
fn a_constant_settles_which_way_control_goes() {
    check(with_exact("sccp"), "
        // CHECK: return %c2_i64
        func.func @main(%c: i1) -> i64 {
          %false = arith.constant false
          %one = arith.constant 1 : i64
          %two = arith.constant 2 : i64
          %a = exact.choose %false : (i1) -> i64 { exact.done %one : (i64) -> () }, { exact.done %two : (i64) -> () }
          %b = exact.until %a : (i64) -> i64 { ^bb0(%x: i64): exact.again %c, %x : (i1, i64) -> () }
          \"exact.fork\"(%false)[^yes, ^no] : (i1) -> ()
        ^yes:
          cf.br ^end(%one : i64)
        ^no:
          cf.br ^end(%b : i64)
        ^end(%r: i64):
          return %r : i64
        }");
}

#[test]
fn slots_effects_speculation_ranges_and_casts_reach_their_passes() {
    check(
        with_exact("mem2reg,loop-invariant-code-motion,int-range-optimizations,canonicalize"),
        "
        // CHECK-NOT: {{exact.slot|exact.widen|writes = false}}
        // CHECK: exact.divide %arg0, %c4_i64
        // CHECK-NEXT: exact.count
        // CHECK-NEXT: ^bb0
        // CHECK-NEXT: exact.divide %{{.*}}, %arg0
        // CHECK: writes = true
        // CHECK-NEXT: return %true
        func.func @main(%x: i64, %n: index, %m: memref<i64>) -> i1 {
          %four = arith.constant 4 : i64
          %limit = arith.constant 256 : i64
          %slot = exact.slot : () -> !exact.slot
          exact.poke %slot, %x : (!exact.slot, i64) -> ()
          %y = exact.peek %slot : (!exact.slot) -> i64
          %same = exact.widen %y : (i64) -> i64
          exact.count %n : (index) -> () {
          ^bb0(%i: index):
            %safe = exact.divide %same, %four : (i64, i64) -> i64
            %risky = exact.divide %safe, %x : (i64, i64) -> i64
            lang.show %risky : (i64) -> ()
            exact.done : () -> ()
          }
          %unread = exact.touch %m {writes = false} : (memref<i64>) -> i64
          %written = exact.touch %m {writes = true} : (memref<i64>) -> i64
          %byte = exact.low_byte %x : (i64) -> i64
          %fits = arith.cmpi slt, %byte, %limit : i64
          return %fits : i1
        }",
    );
    let narrowing = "func.func @f(%x: i64) { %y = exact.widen %x : (i64) -> i8\n return }";
    assert_has(
        runtime().compile(&with_exact(""), narrowing).unwrap_err(),
        &["cannot cast `i64` to `i8`"],
    );
}

defcompiler! {
    fn tiled_doubles() {
        dialect exact;
        transform |root| {
            tile_using_for(match_ops(root, ["exact.double"]), tile_sizes: [2]);
        };
    }
}

#[test]
fn a_declared_op_is_tiled_and_bufferized() {
    let source = "func.func @main(%t: tensor<?xf32>, %out: memref<?xf32>) {
      %twice = exact.double %t, %t : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
      %thrice = arith.addf %twice, %t : tensor<?xf32>
      bufferization.materialize_in_destination %thrice in writable %out : (tensor<?xf32>, memref<?xf32>) -> ()
      return
    }";
    assert_has(
        optimised(&tiled_doubles(), source),
        &["scf.for", "tensor.extract_slice", "exact.double"],
    );
    let runtime = runtime();
    for (first, last) in [
        (with_exact(""), stock::to_llvm()),
        (tiled_doubles(), stock::to_llvm()),
        (with_exact(""), stock::fast_cpu()),
    ] {
        let artifact = runtime.compile(&first.include(&last).unwrap(), source).unwrap();
        let main = runtime
            .jit(&artifact)
            .unwrap()
            .function::<fn(In<f32, 1>, InOut<f32, 1>)>("main")
            .unwrap();
        let (given, mut out) = ([1f32, 2.0, 3.0, 4.0, 5.0], [0f32; 5]);
        // SAFETY: both buffers have one length.
        unsafe { main.try_call((&given, &mut out)).unwrap() };
        assert_eq!((given, out), ([1.0, 2.0, 3.0, 4.0, 5.0], [3.0, 6.0, 9.0, 12.0, 15.0]));
    }
}

#[test]
fn a_panic_or_a_wrong_answer_is_an_error_at_its_op() {
    let cases = [
        ("panic", "lost my way"),
        ("nowhere", "somewhere to go next"),
        ("far", "only regions that have a block"),
        ("late", "asked too late"),
    ];
    for (fault, message) in cases {
        let source = format!(
            "func.func @f(%x: i64) -> i64 {{\n%y = exact.faulty {{fault = \"{fault}\"}} : () -> i64 {{ exact.done %x : (i64) -> () }}\nreturn %y : i64 }}"
        );
        assert_has(
            runtime().compile(&with_exact("sccp"), source).unwrap_err(),
            &["`RegionFlow` of `exact.faulty`", message, ":2:6"],
        );
    }
}

#[interface]
trait Cost<'a> {
    fn cost(&self) -> usize;
}

#[implementations]
#[version(1)]
mod costs {
    use super::*;

    impl<'a> Cost<'a> for exact::DivideOp<'a> {
        fn cost(&self) -> usize {
            20
        }
    }
    impl<'a> Cost<'a> for arith::MuliOp<'a> {
        fn cost(&self) -> usize {
            3
        }
    }
    impl<'a> Cost<'a> for exact::PairType<'a> {
        fn cost(&self) -> usize {
            100
        }
    }
    impl<'a> Cost<'a> for ir::IntegerAttr<'a> {
        fn cost(&self) -> usize {
            1000
        }
    }
}

#[pass]
#[version(1)]
fn add_costs(cx: &mut PassContext) -> PassResult {
    let mut total = 0;
    for op in cx.op().find(query::all()) {
        let of_types =
            op.operands().into_iter().filter_map(|operand| operand.ty().interface::<dyn Cost>());
        let of_attributes =
            op.attributes().into_iter().filter_map(|(_, value)| value.interface::<dyn Cost>());
        total += of_types
            .chain(of_attributes)
            .chain(op.interface::<dyn Cost>())
            .map(|own| own.cost())
            .sum::<usize>();
    }
    Ok(cx.builder().set_attribute(cx.op(), "test.cost", total as i64)?)
}

defcompiler! {
    fn costed() {
        dialect exact;
        uses costs;
        pass add_costs;
    }
}

#[test]
fn an_interface_of_ones_own_reaches_ops_types_and_attributes_and_is_in_the_plan() {
    let source = "func.func @f(%x: i64, %p: !exact.pair<i8>) -> !exact.pair<i8> {
      %y = exact.divide %x, %x : (i64, i64) -> i64
      %z = arith.muli %y, %y {weight = 1} : i64
      return %p : !exact.pair<i8>
    }";
    assert_has(optimised(&costed(), source), &["test.cost = 1123"]);
    assert_has(costed().declaration(), &["costs"]);
    let sandbox = Sandbox::new();
    beaver_runtime::update_lock(sandbox.path("beaver.lock"), &[]).unwrap();
    assert_has(sandbox.read("beaver.lock"), &[costs.fingerprint(), exact_ops.fingerprint()]);
    let forgetful = Plan::new().add_dialect(exact::dialect()).unwrap().add_pass(add_costs).unwrap();
    assert_error(
        runtime().compile(&forgetful, source),
        ErrorKind::Callback,
        &["no implementation of `Cost`", "uses "],
    );
}

#[pass]
#[version(1)]
fn describe_ops(cx: &mut PassContext) -> PassResult {
    let b = cx.builder();
    for op in Vec::from_iter(cx.op().find(query::all())) {
        let mut facts = Vec::new();
        facts.extend(op.callee()?.map(|callee| format!("{callee:?}")));
        facts.extend(op.call_arguments()?.map(|all| format!("passes {}", all.len())));
        facts.extend(op.function_signature()?.map(|ty| format!("is {}", *ty)));
        facts.extend(op.loop_parts()?.map(|own| {
            format!(
                "repeats {} counts {} carries {}",
                own.body.len(),
                own.counters.len(),
                own.next.len()
            )
        }));
        facts.extend(op.view_source()?.map(|whole| format!("views {}", whole.ty())));
        let effects = op.effects()?.into_iter().flatten().filter(|_| op.regions().is_empty());
        facts
            .extend(effects.map(|effect| {
                format!("{:?} {}", effect.kind, effect.resource.unwrap_or("memory"))
            }));
        if let Some(pair) =
            op.operands().into_iter().find(|operand| exact::PairType::of(operand.ty()).is_some())
        {
            facts.push(format!("{} bits", cx.op().analyses().layout(pair.ty())?.bits));
        }
        b.set_attribute(op, "test.facts", facts.join(", ").replace('"', "").as_str())?;
    }
    Ok(())
}

#[test]
fn a_pass_asks_any_op_for_mlirs_interfaces() {
    let source = "lang.func @f(%n: index, %m: memref<4xi8>, %p: !exact.pair<i32>) {
      lang.call %n, %m, %p {callee = @f} : (index, memref<4xi8>, !exact.pair<i32>) -> ()
      %a = scf.for %i = %n to %n step %n iter_args(%x = %n) -> index { scf.yield %x : index }
      %b, %c = lang.repeat %n, %n, %n : (index, index, index) -> (index, index) { ^bb0(%i: index, %x: index, %y: index): lang.give %y, %x : (index, index) -> () }
      exact.count %n : (index) -> () { ^bb0(%i: index): exact.done : () -> () }
      %w = lang.window %m : (memref<4xi8>) -> memref<2xi8>
      %v = exact.alias %w : (memref<2xi8>) -> memref<1xi8>
      lang.show %n : (index) -> ()
      lang.ret : () -> ()
    }";
    let facts = [
        "Symbol(f), passes 3, 64 bits",
        "is (index, memref<4xi8>, !exact.pair<i32>) -> ()",
        "repeats 1 counts 1 carries 1",
        "repeats 1 counts 0 carries 2",
        "repeats 1 counts 1 carries 0",
        "views memref<4xi8>",
        "views memref<2xi8>",
        "Write console",
    ];
    assert_has(optimised(&with_exact("").add_pass(describe_ops).unwrap(), source), &facts);
}
