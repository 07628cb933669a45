//! The views of built-in types and attributes, and of the types of `llvm` and `async`, against MLIR's own text.

use crate::support::*;
use beaver_runtime::dialects::{r#async, llvm};
use beaver_runtime::ir::AffineExpr::{self, Constant, Dimension, Symbol};
use beaver_runtime::ir::{
    AffineMap, ApInt, Attribute, Builder, ComplexType, DYNAMIC, DenseElements, FloatAttr,
    FloatKind, FloatType, FunctionType, IntegerAttr, IntegerType, IntoAttribute, MemRefType,
    Signedness, TensorType, Type, VectorType,
};
use beaver_runtime::{Error, ErrorKind, PassContext, PassResult, Plan, pass, version};
use std::cmp::Ordering;
use std::num::FpCategory;

#[track_caller]
fn with_builder(test: impl for<'a> FnOnce(&Builder<'a>) -> Result<(), Error>) {
    runtime().with_context(&Plan::new(), |context| context.module(test).map(drop)).unwrap();
}

#[track_caller]
fn refused<T>(outcome: Result<T, Error>, part: &str) {
    assert_error(outcome, ErrorKind::Edit, &[part]);
}

fn float_type<'a>(b: &Builder<'a>, kind: FloatKind) -> Type<'a> {
    FloatType::new(b, kind).unwrap().into()
}

#[test]
fn scalar_and_function_types_are_made_and_read() {
    with_builder(|b| {
        for (text, width, signedness) in [
            ("i0", 0, Signedness::Signless),
            ("si7", 7, Signedness::Signed),
            ("ui16777215", (1 << 24) - 1, Signedness::Unsigned),
        ] {
            let read = IntegerType::of(b.parse_type(text)?).unwrap();
            assert_eq!((read.width(), read.signedness()), (width, signedness));
            assert_eq!(IntegerType::new(b, width, signedness)?, read);
        }
        refused(b.integer_type(1 << 24), "cannot have 16777216 bits");
        assert!(IntegerType::of(b.index()).is_none() && b.index().is_index());

        for kind in FloatKind::ALL.iter().copied() {
            let read = FloatType::of(b.parse_type(&kind.to_string())?).unwrap();
            assert_eq!((read.kind(), Some(read.width())), (kind, read.float_width()));
            assert_eq!(FloatType::new(b, kind)?, read);
        }
        assert!(FloatType::of(b.parse_type("!llvm.ppc_fp128")?).is_none());

        let complex = ComplexType::new(b, b.f32())?;
        assert_eq!((complex.to_string().as_str(), complex.part()), ("complex<f32>", b.f32()));
        refused(ComplexType::new(b, b.index()), "parts of `index`");

        let function = FunctionType::new(b, &[b.i8(), *complex], &[b.i1()])?;
        assert_eq!(function.into_attribute(b)?.to_string(), "(i8, complex<f32>) -> i1");
        assert_eq!((function.inputs(), function.results()), (vec![b.i8(), *complex], vec![b.i1()]));
        assert!(FunctionType::of(b.parse_type("!llvm.func<void ()>")?).is_none());
        Ok(())
    });
}

#[test]
fn shaped_types_are_made_and_read() {
    with_builder(|b| {
        let vector = VectorType::scalable(b, &[2, 4], &[false, true], b.f32())?;
        assert_eq!(vector.to_string(), "vector<2x[4]xf32>");
        assert_eq!((vector.shape(), vector.scalable_dims()), (vec![2, 4], vec![false, true]));
        assert!(vector.is_scalable() && !VectorType::new(b, &[], b.i8())?.is_scalable());
        assert_eq!((vector.element(), b.i8().scalar()), (b.f32(), b.i8()));

        let encoding = "mine".into_attribute(b)?;
        let tensor = TensorType::with_encoding(b, &[DYNAMIC, 3], b.f32(), Some(encoding))?;
        assert_eq!((tensor.shape(), tensor.encoding()), (Some(vec![DYNAMIC, 3]), Some(encoding)));
        let unranked = TensorType::unranked(b, b.f32())?;
        assert_eq!((unranked.shape(), unranked.encoding()), (None, None));

        let space = Some(3.into_attribute(b)?);
        let strided =
            MemRefType::strided(b, &[4], &[2], DYNAMIC, b.f32())?.in_memory_space(space)?;
        assert_eq!(strided.strides_and_offset(), Some((vec![2], DYNAMIC)));
        assert!(strided.memory_space() == space && !strided.has_identity_layout());
        let plain = MemRefType::new(b, &[4, 2], b.f32())?;
        assert_eq!(plain.layout(), Some(*AffineMap::identity(b, 2)?));
        assert!(plain.has_identity_layout() && plain.memory_space().is_none());
        let transposed = Some(*AffineMap::projection(b, 2, &[1, 0])?);
        let mapped = MemRefType::with_layout(b, &[4, 2], b.f32(), transposed, None)?;

        for (ty, changed) in [
            (*vector, "vector<2x[4]xi8>"),
            (*tensor, "tensor<?x3xi8, \"mine\">"),
            (*unranked, "tensor<*xi8>"),
            (*strided, "memref<4xi8, strided<[2], offset: ?>, 3>"),
            (*mapped, "memref<4x2xi8, affine_map<(d0, d1) -> (d1, d0)>>"),
            (*MemRefType::unranked(b, b.f32(), space)?, "memref<*xi8, 3>"),
            (b.f64(), "i8"),
        ] {
            assert_eq!(ty.with_element(b.i8())?.to_string(), changed);
        }
        Ok(())
    });
}

#[test]
fn a_shaped_type_with_a_bad_part_is_refused() {
    with_builder(|b| {
        let tensor = b.tensor(&[2], b.f32())?;
        let function = *FunctionType::new(b, &[], &[])?;
        refused(VectorType::new(b, &[0], b.f32()), "positive");
        refused(VectorType::new(b, &[DYNAMIC], b.f32()), "positive");
        refused(VectorType::scalable(b, &[2, 2], &[true], b.f32()), "rank 2");
        refused(VectorType::new(b, &[2], b.f32())?.with_element(tensor), "cannot make");
        refused(TensorType::new(b, &[-2], b.f32()), "size");
        refused(TensorType::unranked(b, function), "element type");
        let sparse = "#sparse_tensor.encoding<{map = (d0) -> (d0 : compressed)}>";
        let sparse = Some(b.parse_attribute(sparse)?);
        refused(TensorType::with_encoding(b, &[2, 2], b.f32(), sparse), "mismatch");
        refused(MemRefType::new(b, &[2], tensor), "element type");
        refused(MemRefType::strided(b, &[2], &[1, 1], 0, b.f32()), "strides");
        refused(MemRefType::with_layout(b, &[2], b.f32(), Some(b.unit()), None), "not the layout");
        let wide = Some(*AffineMap::identity(b, 2)?);
        refused(MemRefType::with_layout(b, &[2], b.f32(), wide, None), "mismatch");
        refused(MemRefType::unranked(b, b.f32(), Some(b.unit())), "memory space");
        with_builder(|other| {
            let theirs = Some(other.unit());
            refused(TensorType::with_encoding(b, &[2], b.f32(), theirs), "another context");
            refused(VectorType::new(b, &[2], other.f32()), "another builder");
            refused(ComplexType::new(b, other.f32()), "another builder");
            refused(llvm::convert_type(b, other.f32()), "another builder");
            Ok(())
        });
        Ok(())
    });
}

#[test]
fn an_affine_map_is_made_matched_and_checked() {
    with_builder(|b| {
        let results =
            [Dimension(1) * 4 + Symbol(0), Dimension(0).ceil_div(3), Dimension(0) % Symbol(0)];
        let map = AffineMap::new(b, 2, 1, &results)?;
        let text = "affine_map<(d0, d1)[s0] -> (d1 * 4 + s0, d0 ceildiv 3, d0 mod s0)>";
        assert_eq!(AffineMap::of(b.parse_attribute(text)?), Some(map));
        assert_eq!((map.dimensions(), map.symbols(), map.results()), (2, 1, results.to_vec()));
        let values = results.map(|result| result.evaluate(&[-7, 2], &[5]));
        assert_eq!(values, [Some(13), Some(-2), Some(3)]);
        assert!(map.projected_axes().is_none() && map.linear_terms().is_none());

        let linear = AffineMap::new(b, 2, 0, &[Constant(2) * Dimension(0) - Dimension(1) + 5])?;
        assert_eq!(linear.linear_terms(), Some(vec![vec![2, -1, 5]]));
        assert_eq!(AffineMap::projection(b, 3, &[2, 0])?.projected_axes(), Some(vec![2, 0]));
        assert!(AffineMap::identity(b, 0)?.is_identity());
        assert!(!AffineMap::projection(b, 2, &[0])?.is_identity());

        let made = |result: AffineExpr| AffineMap::new(b, 2, 1, &[result]);
        refused(made(Dimension(2)), "dimension 2");
        refused(made(Symbol(1) + 1), "symbol 1");
        refused(made(Dimension(0) * (Dimension(1) + 1)), "not affine");
        refused(made(Symbol(0).floor_div(Dimension(0))), "not affine");
        refused(made(Dimension(0) % (Constant(1) - 1)), "divide by 0");
        refused(made((0..300).fold(Dimension(0), |sum, _| sum + Symbol(0))), "nested");
        refused(AffineMap::identity(b, usize::MAX), "cannot have");
        // MLIR mistakes this for a remainder.
        let quotient = Dimension(0).floor_div(Symbol(0));
        let sum = made(Dimension(0) + (quotient * Symbol(0) - 1))?;
        assert_eq!(sum.results()[0].evaluate(&[23, 0], &[5]), Some(42));
        refused(made(Dimension(0) * i64::MAX * 2), "other values");
        Ok(())
    });
}

#[test]
fn integers_of_eight_bits_agree_with_rust() -> Result<(), Error> {
    for x in i8::MIN..=i8::MAX {
        let left = ApInt::from(x);
        let is = |found: ApInt, expected: i8| assert_eq!(found, ApInt::from(expected), "{x}");
        for y in [i8::MIN, -77, -1, 1, 2, 9, i8::MAX] {
            let right = ApInt::from(y);
            is(left.wrapping_add(&right)?, x.wrapping_add(y));
            is(left.wrapping_sub(&right)?, x.wrapping_sub(y));
            is(left.wrapping_mul(&right)?, x.wrapping_mul(y));
            is(left.and(&right)?, x & y);
            is(left.or(&right)?, x | y);
            is(left.xor(&right)?, x ^ y);
            is(left.sdiv(&right)?, x.wrapping_div(y));
            is(left.srem(&right)?, x.wrapping_rem(y));
            is(left.udiv(&right)?, (x as u8 / y as u8) as i8);
            is(left.urem(&right)?, (x as u8 % y as u8) as i8);
            assert_eq!(
                (left.scmp(&right), left.ucmp(&right)),
                (x.cmp(&y), (x as u8).cmp(&(y as u8)))
            );
        }
        for distance in [0, 1, 7, 8, u32::MAX] {
            is(left.shl(distance), x.unbounded_shl(distance));
            is(left.ashr(distance), x.unbounded_shr(distance));
            is(left.lshr(distance), (x as u8).unbounded_shr(distance) as i8);
        }
        is(left.not(), !x);
        is(left.wrapping_neg(), x.wrapping_neg());
        is(left.sext(200)?.trunc(8)?, x);
        assert_eq!(left.sext(200)?.to_signed(), Some(x));
        assert_eq!(left.zext(200)?.to_signed(), Some(i64::from(x as u8)));
        assert_eq!(
            [left.count_ones(), left.leading_zeros(), left.trailing_zeros()],
            [x.count_ones(), x.leading_zeros(), x.trailing_zeros()]
        );
        assert_eq!(left.exact_log2(), (x as u8).is_power_of_two().then(|| x.trailing_zeros()));
        assert_eq!(
            [left.is_zero(), left.is_all_ones(), left.is_negative()],
            [x == 0, x == -1, x < 0]
        );
    }
    Ok(())
}

#[test]
fn a_wide_integer_crosses_to_mlir_and_back() {
    with_builder(|b| {
        let text = "-1606938044258990275541962092341162602522202993782792835301376";
        let value = ApInt::new(256, 1)?.shl(200).wrapping_neg();
        assert_eq!((&ApInt::parse(256, text)?, value.to_signed::<i128>()), (&value, None));
        let made = IntegerAttr::from_bits(b, &value, b.integer_type(256)?)?;
        assert_eq!(*made, b.parse_attribute(&format!("{text} : i256"))?);
        assert_eq!((made.bits(), made.ty().integer_width()), (value.clone(), Some(256)));
        assert_eq!(ApInt::from_words(256, &value.words())?, value);
        assert_eq!(IntegerAttr::new(b, -1, b.index())?.bits().to_unsigned(), Some(u64::MAX));
        assert_eq!(IntegerAttr::of(true.into_attribute(b)?).unwrap().bits(), true.into());
        let nothing = ApInt::new(0, 0)?;
        assert_eq!(IntegerAttr::from_bits(b, &nothing, b.integer_type(0)?)?.bits(), nothing);

        let byte = ApInt::from(1u8);
        refused(IntegerAttr::from_bits(b, &byte, b.i32()), "8 bits cannot make a `i32`");
        refused(IntegerAttr::from_bits(b, &1u32.into(), b.f32()), "cannot have the type");
        refused(ApInt::new(8, 256), "cannot hold 256");
        refused(ApInt::new(8, -129), "cannot hold -129");
        refused(ApInt::new(u32::MAX, -1), "cannot have");
        refused(ApInt::parse(8, "1.5"), "not an integer");
        refused(byte.wrapping_add(&value), "8 bits, and the other 256");
        refused(byte.srem(&0u8.into()), "by zero");
        refused(byte.zext(4), "cannot be widened");
        refused(byte.trunc(9), "cannot be cut");
        Ok(())
    });
}

#[test]
fn floats_round_in_their_own_format() {
    with_builder(|b| {
        let values = [0.1f32, -3.0, 1e-45, 3e38, 0.0, f32::INFINITY];
        for (x, y) in values.into_iter().flat_map(|x| values.map(|y| (x, y))) {
            let left = FloatAttr::new(b, x.into(), b.f32())?;
            let right = FloatAttr::from_bits(b, &y.to_bits().into(), b.f32())?;
            let found = [left.add(right)?, left.sub(right)?, left.mul(right)?, left.div(right)?];
            for (found, expected) in found.into_iter().zip([x + y, x - y, x * y, x / y]) {
                assert_eq!(found.classify(), expected.classify());
                assert!(expected.is_nan() || found.bits() == expected.to_bits().into());
            }
            assert_eq!(left.compare(right), x.partial_cmp(&y));
        }
        let third = |kind| {
            let number = |value| FloatAttr::new(b, value, float_type(b, kind));
            number(1.0)?.div(number(3.0)?)
        };
        let quad = third(FloatKind::F128)?;
        let extended = third(FloatKind::F80)?;
        assert_eq!(format!("{:x}", quad.bits()), "3ffd5555555555555555555555555555");
        assert_eq!(format!("{:x}", extended.bits()), "3ffdaaaaaaaaaaaaaaab");
        assert_eq!(quad.convert(*extended.ty())?, extended);
        assert_eq!((quad.compare(extended), quad.to_f64()), (Some(Ordering::Less), 1.0 / 3.0));

        // The first odd integer that a type cannot hold shows how wide its mantissa is.
        for kind in FloatKind::ALL.iter().copied().filter(|kind| kind.width() >= 16) {
            let number = |value| FloatAttr::new(b, value, float_type(b, kind));
            let limit = number(2f64.powi(kind.mantissa_width() as i32))?;
            assert!(
                limit.add(number(1.0)?)? == limit && limit.sub(number(1.0)?)? != limit,
                "{kind}"
            );
        }
        refused(quad.add(extended), "different types");
        refused(quad.convert(b.i32()), "cannot make a `i32`");
        refused(FloatAttr::from_bits(b, &0u32.into(), b.f64()), "32 bits cannot make");
        refused(FloatAttr::from_bits(b, &0u32.into(), b.i32()), "cannot have the type");
        Ok(())
    });
}

/// APFloat's behaviour is undefined where a format lacks the result.
#[test]
fn a_narrow_float_gives_the_nearest_value_or_is_refused() {
    with_builder(|b| {
        for kind in FloatKind::ALL.iter().copied().filter(|kind| kind.width() <= 8) {
            let ty = float_type(b, kind);
            let number = |bits| FloatAttr::from_bits(b, &ApInt::new(kind.width(), bits)?, ty);
            let all: Vec<_> = (0..1 << kind.width()).map(number).collect::<Result<_, _>>()?;
            let finite = Vec::from_iter(all.iter().map(|x| x.to_f64()).filter(|x| x.is_finite()));
            let largest = finite.iter().copied().fold(0.0, f64::max);
            let least = finite.iter().copied().fold(f64::MAX, f64::min);
            for left in all.iter().step_by(3).copied() {
                let x = left.to_f64();
                assert!(x.is_nan() || left.convert(b.f64())?.convert(ty)? == left, "{left}");
                for right in all.iter().step_by(all.len() / 8 - 1).copied() {
                    let y = right.to_f64();
                    let found =
                        [left.add(right), left.sub(right), left.mul(right), left.div(right)];
                    for (found, exact) in found.into_iter().zip([x + y, x - y, x * y, x / y]) {
                        if (least..=largest).contains(&exact) {
                            let error = (found?.to_f64() - exact).abs();
                            let is_nearest =
                                finite.iter().all(|other| (other - exact).abs() >= error);
                            assert!(is_nearest, "{left} and {right} for {exact}");
                        } else if exact.is_nan() {
                            assert!(found.ok().is_none_or(|found| found.to_f64().is_nan()));
                        }
                    }
                }
            }
        }
        let finite = float_type(b, FloatKind::F4E2M1FN);
        let scale = float_type(b, FloatKind::F8E8M0FNU);
        let without_infinity = float_type(b, FloatKind::F8E4M3FN);
        assert_eq!(FloatAttr::new(b, -1e9, finite)?.to_f64(), -6.0);
        assert_eq!(FloatAttr::new(b, 1e9, without_infinity)?.classify(), FpCategory::Nan);
        assert!(FloatAttr::new(b, -0.0, finite)?.is_sign_negative());
        refused(b.float_attribute(f64::NAN, finite), "NaN cannot make");
        refused(b.dense_floats(&[f64::INFINITY], b.tensor(&[1], finite)?), "cannot make");
        refused(
            FloatAttr::new(b, 1.0, finite)?.div(FloatAttr::new(b, 0.0, finite)?),
            "cannot make",
        );
        refused(FloatAttr::new(b, -2.0, scale), "-2.0 cannot make");
        Ok(())
    });
}

#[test]
fn dense_elements_of_any_width_are_made_and_read() {
    with_builder(|b| {
        for text in [
            "dense<[true, false, true]> : vector<3xi1>",
            "dense<[[1, -2], [3, 340282366920938463463374607431768211456]]> : tensor<2x2xi200>",
            "dense<[1, -2]> : tensor<2xindex>",
            "dense<[0.1, -2.0]> : tensor<2xf80>",
            "dense<[0.5, -2.0]> : tensor<2xtf32>",
            "dense<[0.5, -2.0]> : tensor<2xf4E2M1FN>",
            "dense<[(1.0, 2.0), (3.0, 4.0)]> : tensor<2xcomplex<f128>>",
            "dense<[(1, 2), (3, 4)]> : tensor<2xcomplex<i7>>",
            "dense<> : tensor<0xi8>",
        ] {
            let read = DenseElements::of(b.parse_attribute(text)?).unwrap();
            let elements = Vec::from_iter(read.elements());
            assert_eq!(DenseElements::new(b, &elements, read.ty())?, read);
            assert!(read.splat().is_none() && read.get(read.len()).is_none(), "{text}");
        }
        let seven = IntegerAttr::new(b, 7, b.i8())?;
        let huge = DenseElements::filled(b, seven, b.tensor(&[1 << 20, 1 << 20], b.i8())?)?;
        assert_eq!(
            (huge.len(), huge.splat(), huge.get(1 << 39)),
            (1 << 40, Some(*seven), Some(*seven))
        );
        let scalable = *VectorType::scalable(b, &[2], &[true], b.i8())?;
        let filled = DenseElements::filled(b, seven, scalable)?;
        assert_eq!(filled.to_string(), "dense<7> : vector<[2]xi8>");
        let strings = b.parse_attribute("dense<\"a\"> : tensor<1x!llvm.ptr>")?;
        assert!(DenseElements::of(strings).is_none());

        for ty in
            ["tensor<3xi8>", "tensor<?xi8>", "tensor<*xi8>", "memref<2xi8>", "i8", "vector<[2]xi8>"]
        {
            refused(DenseElements::new(b, &[seven, seven], b.parse_type(ty)?), "2 elements cannot");
        }
        refused(DenseElements::filled(b, seven, b.tensor(&[2], b.i32())?), "cannot be an element");
        refused(DenseElements::filled(b, "a", b.tensor(&[2], b.i8())?), "cannot be an element");
        let complex = b.parse_type("tensor<1xcomplex<i8>>")?;
        refused(DenseElements::filled(b, &[seven][..], complex), "cannot be an element");
        let none: [Attribute<'_>; 0] = [];
        refused(DenseElements::new(b, &none, b.parse_type("tensor<0x!llvm.ptr>")?), "cannot make");
        Ok(())
    });
}

#[test]
fn the_types_of_llvm_and_async_are_made_and_read() {
    with_builder(|b| {
        let pointer = llvm::PointerType::new(b, 3)?;
        let array = llvm::ArrayType::new(b, 1 << 33, *pointer)?;
        assert_eq!(
            (pointer.address_space(), array.length(), array.element()),
            (3, 1 << 33, *pointer)
        );
        let named = llvm::StructType::packed(b, &[b.i8(), *array])?.named("pair")?;
        assert_eq!(
            named.to_string(),
            "!llvm.struct<\"pair\", packed (i8, array<8589934592 x ptr<3>>)>"
        );
        assert_eq!((named.name().as_deref(), named.is_packed()), (Some("pair"), true));
        assert_eq!(named.fields(), Some(vec![b.i8(), *array]));
        let opaque =
            llvm::StructType::of(b.parse_type("!llvm.struct<\"hidden\", opaque>")?).unwrap();
        assert_eq!(opaque.fields(), None);
        let void = llvm::void_type(b)?;
        let function = llvm::FunctionType::variadic(b, &[*pointer], void)?;
        assert_eq!(function.to_string(), "!llvm.func<void (ptr<3>, ...)>");
        assert_eq!((function.inputs(), function.result()), (vec![*pointer], void));
        assert!(function.is_variadic() && !llvm::FunctionType::new(b, &[], b.i8())?.is_variadic());

        refused(llvm::PointerType::new(b, 1 << 24), "no address space");
        refused(llvm::ArrayType::new(b, 2, void), "element type");
        refused(llvm::StructType::new(b, &[*function]), "element type");
        refused(llvm::FunctionType::new(b, &[void], void), "argument type");
        refused(llvm::StructType::new(b, &[b.i8()])?.named("pair"), "cannot have the fields");
        refused(llvm::StructType::new(b, &[b.i8()])?.named("hidden"), "cannot have the fields");
        refused(opaque.named("other"), "cannot have the fields");

        let value = r#async::ValueType::new(b, b.f32())?;
        assert_eq!(
            (value.to_string().as_str(), value.value_type()),
            ("!async.value<f32>", b.f32())
        );
        assert_eq!(
            r#async::TokenType::of(b.parse_type("!async.token")?),
            Some(r#async::TokenType::new(b)?)
        );
        assert_eq!(
            r#async::GroupType::of(b.parse_type("!async.group")?),
            Some(r#async::GroupType::new(b)?)
        );
        assert!(r#async::TokenType::of(*value).is_none() && llvm::ArrayType::of(*value).is_none());
        Ok(())
    });
}

#[test]
fn a_type_is_converted_as_mlirs_lowerings_do() {
    with_builder(|b| {
        let converted = |text| llvm::convert_type(b, b.parse_type(text)?);
        for (text, expected) in [
            ("index", "i64"),
            ("ui8", "i8"),
            ("complex<f32>", "!llvm.struct<(f32, f32)>"),
            ("vector<2x4xf32>", "!llvm.array<2 x vector<4xf32>>"),
            ("memref<?xf32>", "!llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)>"),
            ("memref<*xf32>", "!llvm.struct<(i64, ptr)>"),
            ("!llvm.ptr<1>", "!llvm.ptr<1>"),
        ] {
            assert_eq!(converted(text)?.to_string(), expected);
        }
        for text in [
            "tensor<2xf32>",
            "none",
            "complex<tf32>",
            "memref<2xcomplex<tf32>>",
            "vector<2xtf32>",
            "vector<[2]x2xf32>",
            "memref<2xf32, \"far\">",
            "memref<4xf32, affine_map<(d0) -> (d0 floordiv 2)>>",
        ] {
            refused(converted(text), "has no counterpart");
        }
        Ok(())
    });
}

/// Tries to make each type of a dialect that it has not declared.
#[pass]
#[version(1)]
fn make_undeclared_types(cx: &mut PassContext) -> PassResult {
    let b = &cx.builder();
    for outcome in [
        llvm::void_type(b),
        llvm::convert_type(b, b.index()),
        llvm::PointerType::new(b, 0).map(Type::from),
        llvm::StructType::new(b, &[]).map(Type::from),
        llvm::ArrayType::new(b, 1, b.i8()).map(Type::from),
        llvm::FunctionType::new(b, &[], b.i8()).map(Type::from),
        r#async::ValueType::new(b, b.i8()).map(Type::from),
        r#async::TokenType::new(b).map(Type::from),
        r#async::GroupType::new(b).map(Type::from),
    ] {
        refused(outcome, "is not loaded");
    }
    assert!(llvm::StructType::of(b.i8()).is_none() && r#async::ValueType::of(b.i8()).is_none());
    Err(cx.op().error("every type was refused").into())
}

#[test]
fn a_type_of_a_dialect_that_is_not_loaded_is_refused() {
    let outcome = runtime().compile(&plan(make_undeclared_types), "module {}");
    assert_error(outcome, ErrorKind::Callback, &["every type was refused"]);
}
