//! Cases that run the row driver. Its API is public only with the `unstable_row_fns` feature.

use std::marker::PhantomData;

use vortex_array::arrays::VarBinViewArray;
use vortex_array::dtype::DType;
use vortex_array::scalar_fn::unstable::row::{
    InputElement, RowFn, RowVisitor, Utf8Column, execute_rows,
};
use vortex_array::scalar_fn::{EmptyOptions, ScalarFnId, VecExecutionArgs};
use vortex_array::validity::Validity;
use vortex_array::{ArrayRef, ExecutionCtx, IntoArray};
use vortex_buffer::Buffer;
use vortex_error::{VortexResult, vortex_ensure};
use vortex_session::registry::CachedId;

use crate::bench::{Bench, check_rows, column, constant, valid_where};

const ROWS: usize = 16_384;

pub fn run(bench: &mut Bench) -> VortexResult<()> {
    deferred_bool(bench)?;
    increment::<NullUnsafeI64>(bench, "filtered_owned_i64[OneNullInEight]")?;
    increment::<i64>(bench, "dense_owned_i64[OneNullInEight]")?;
    decode(bench)
}

fn is_valid(i: usize) -> bool {
    !i.is_multiple_of(8)
}

/// As in Vortex's own benchmark, one timed call is eight runs of the driver.
fn deferred_bool(bench: &mut Bench) -> VortexResult<()> {
    for (scenario, poisoned) in [("PartialAccepted", false), ("NullOnlyFailure", true)] {
        let a_at = |i: usize| {
            if poisoned && !is_valid(i) {
                i64::MAX
            } else {
                i as i64 % 1024
            }
        };
        let b_at = |i: usize| i as i64 % 512 + 1;
        let a = column(ROWS, a_at, valid_where(ROWS, is_valid));
        let b = column(ROWS, b_at, Validity::NonNullable);

        let mut shape = |shape: &str, inputs, less: &dyn Fn(usize) -> bool| {
            let args = VecExecutionArgs::new(inputs, ROWS);
            let call =
                |ctx: &mut ExecutionCtx| execute_rows(&CheckedLess, &EmptyOptions, &args, ctx);
            bench.case(
                &format!("deferred_bool[{ROWS}, ({shape}, {scenario})] x8"),
                |ctx| Ok([(); 8].map(|()| call(ctx))),
                |[result, ..], ctx| {
                    check_rows(&result?, ROWS, |i| is_valid(i).then(|| less(i)), ctx)
                },
            )
        };
        shape(
            "ConstantLhs",
            vec![constant(ROWS, 512i64), a.clone()],
            &|i| 512 < a_at(i),
        )?;
        shape("Columns", vec![a, b], &|i| a_at(i) < b_at(i))?;
    }
    Ok(())
}

fn increment<In>(bench: &mut Bench, name: &str) -> VortexResult<()>
where
    In: for<'a> InputElement<Elem<'a> = i64>,
{
    let x = column(ROWS, |i| i as i64, valid_where(ROWS, is_valid));
    let args = VecExecutionArgs::new(vec![x], ROWS);
    bench.case(
        name,
        |ctx| execute_rows(&Increment::<In>(PhantomData), &EmptyOptions, &args, ctx),
        |result, ctx| check_rows(&result, ROWS, |i| is_valid(i).then_some(i as i64 + 1), ctx),
    )
}

fn decode(bench: &mut Bench) -> VortexResult<()> {
    const ROWS: usize = 8192;
    let external = "x".repeat(31) + "é";
    for (layout, text) in [("Inline", "short"), ("External", &external)] {
        for (pattern, nulls) in [("AllValid", false), ("OneNullInEight", true)] {
            let text_at = |i: usize| (!nulls || is_valid(i)).then_some(text);
            let strings =
                VarBinViewArray::from_iter_nullable_str((0..ROWS).map(text_at)).into_array();
            bench.case(
                &format!("decode[{ROWS}, ({layout}, {pattern})]"),
                |ctx| Utf8Column::decode(strings.clone(), ctx),
                |decoded, _| {
                    for i in 0..ROWS {
                        assert_eq!(Utf8Column::get(&decoded, i), text_at(i).unwrap_or(""));
                    }
                    Ok(())
                },
            )?;
        }
    }
    Ok(())
}

/// `left < right`, failing where either is `i64::MAX`.
#[derive(Clone)]
struct CheckedLess;

impl RowFn for CheckedLess {
    type Options = EmptyOptions;
    const ARG_NAMES: &'static [&'static str] = &["left", "right"];
    const INFALLIBLE: bool = false;

    fn id(&self) -> ScalarFnId {
        static ID: CachedId = CachedId::new("peer.checked_less");
        *ID
    }

    fn dispatch<V: RowVisitor>(
        &self,
        _: &EmptyOptions,
        _: &[DType],
        visitor: V,
    ) -> VortexResult<V::VisitResult> {
        // Choosing the packing loop at run time (`true`) is no faster in a native build.
        visitor.visit_deferred_bool::<(i64, i64), bool, false>(
            |(left, right)| (left < right, (left == i64::MAX) | (right == i64::MAX)),
            |failed| {
                vortex_ensure!(!failed, "an operand is i64::MAX");
                Ok(())
            },
        )
    }
}

/// Wrapping `x + 1`. The input type `In` decides the driver's policy.
struct Increment<In>(PhantomData<fn(In)>);

impl<In> Clone for Increment<In> {
    fn clone(&self) -> Self {
        Self(PhantomData)
    }
}

impl<In> RowFn for Increment<In>
where
    In: for<'a> InputElement<Elem<'a> = i64>,
{
    type Options = EmptyOptions;
    const ARG_NAMES: &'static [&'static str] = &["x"];
    const INFALLIBLE: bool = true;

    fn id(&self) -> ScalarFnId {
        static ID: CachedId = CachedId::new("peer.increment");
        *ID
    }

    fn dispatch<V: RowVisitor>(
        &self,
        _: &EmptyOptions,
        _: &[DType],
        visitor: V,
    ) -> VortexResult<V::VisitResult> {
        visitor.visit::<(In,), i64>(|(x,)| x.wrapping_add(1))
    }
}

/// An i64 that claims to be unreadable under nulls, so the driver filters to the valid rows first.
struct NullUnsafeI64;

// SAFETY: the view is a slice, so every index below its length is readable.
unsafe impl InputElement for NullUnsafeI64 {
    type Column = Buffer<i64>;
    type Constant = i64;
    type View<'a> = &'a [i64];
    type Elem<'a> = i64;
    const DENSE_SAFE: bool = false;
    const DECODE_INFALLIBLE: bool = true;

    fn validate(dtype: &DType) -> VortexResult<()> {
        <i64 as InputElement>::validate(dtype)
    }

    fn decode(array: ArrayRef, ctx: &mut ExecutionCtx) -> VortexResult<Buffer<i64>> {
        <i64 as InputElement>::decode(array, ctx)
    }

    fn decode_constant(array: ArrayRef, ctx: &mut ExecutionCtx) -> VortexResult<i64> {
        <i64 as InputElement>::decode_constant(array, ctx)
    }

    fn get(column: &Buffer<i64>, index: usize) -> i64 {
        column[index]
    }

    fn get_constant(constant: &i64) -> i64 {
        *constant
    }

    fn view(column: &Buffer<i64>) -> &[i64] {
        column
    }

    fn get_from_view<'a>(view: &&'a [i64], index: usize) -> i64
    where
        Self: 'a,
    {
        view[index]
    }

    unsafe fn get_from_view_unchecked<'a>(view: &&'a [i64], index: usize) -> i64
    where
        Self: 'a,
    {
        // SAFETY: the caller keeps `index` below the view's length.
        unsafe { *view.get_unchecked(index) }
    }
}
