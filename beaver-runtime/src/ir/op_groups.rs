//! Divides an op's operands, results, successors and block arguments among the groups that declare them.

use crate::ffi::{Attr, Ctx, Op};
use beaver_plan::__internal::dialect::{Count, Group, Sizing, needs_segments};
use smallvec::SmallVec;
use std::ops::Range;

pub(crate) type Runs = SmallVec<[Range<usize>; 4]>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Operand,
    Result,
    Successor,
    Argument,
}

/// Whether each group has one of `total` values. Most do, and every parse, print and verification asks several times.
#[inline]
pub(super) fn are_single(groups: &[Group], total: usize) -> bool {
    groups.len() == total
        && groups.iter().all(|group| group.count == Count::One && group.sizing != Sizing::Counted)
}

impl Role {
    pub(crate) fn noun(self) -> &'static str {
        match self {
            Self::Operand => "operand",
            Self::Result => "result",
            Self::Successor => "successor",
            Self::Argument => "region argument",
        }
    }

    /// The attribute that counts each group, where more than one can vary.
    pub(crate) fn segments(self) -> &'static str {
        if self == Self::Result { "resultSegmentSizes" } else { "operandSegmentSizes" }
    }

    /// That attribute for groups of these sizes, if they need it.
    #[inline]
    pub(crate) fn counted<'c>(
        self,
        context: Ctx<'c>,
        groups: &[Group],
        sizes: impl Iterator<Item = usize>,
    ) -> Option<(&'static str, Attr<'c>)> {
        if !needs_segments(groups) {
            return None;
        }
        let sizes: SmallVec<[_; 8]> = sizes.map(|size| size as i32).collect();
        Some((self.segments(), context.dense_i32(&sizes)))
    }

    /// Where each of `groups` lies among the `total` that `op` has.
    #[inline]
    pub(crate) fn runs_of(
        self,
        op: Op<'_>,
        groups: &[Group],
        total: usize,
    ) -> Result<Runs, String> {
        if total <= 4 && are_single(groups, total) {
            return Ok(Runs::from_buf_and_len([0..1, 1..2, 2..3, 3..4], total));
        }
        self.runs(groups, total, || op.attribute(self.segments()))
    }

    pub(crate) fn runs<'c>(
        self,
        groups: &[Group],
        total: usize,
        segments: impl FnOnce() -> Option<Attr<'c>>,
    ) -> Result<Runs, String> {
        let sizes = if needs_segments(groups) {
            self.listed_sizes(groups, total, segments())?
        } else {
            self.implied_sizes(groups, total)?
        };
        let mut end = 0;
        Ok(sizes
            .into_iter()
            .map(|size| {
                end += size;
                end - size..end
            })
            .collect())
    }

    fn implied_sizes(self, groups: &[Group], total: usize) -> Result<SmallVec<[usize; 4]>, String> {
        let fixed = groups.iter().filter(|group| group.count == Count::One).count();
        let varying = groups.iter().map(|group| group.count).find(|count| *count != Count::One);
        let count = (groups.len() - fixed).max(1);
        let each =
            total.checked_sub(fixed).filter(|rest| rest % count == 0).map(|rest| rest / count);
        let wanted = match (varying, each) {
            (None, Some(0))
            | (Some(Count::Optional), Some(0 | 1))
            | (Some(Count::Variadic), Some(_)) => {
                return Ok(groups
                    .iter()
                    .map(
                        |group| if group.count == Count::One { 1 } else { (total - fixed) / count },
                    )
                    .collect());
            }
            (Some(_), _) if groups[0].sizing == Sizing::Equal && count > 1 => {
                format!("{fixed} and then {count} equally long lists of")
            }
            (Some(Count::Optional), _) => format!("{fixed} or {}", fixed + 1),
            (Some(_), _) => format!("{fixed} or more"),
            (None, _) => fixed.to_string(),
        };
        Err(format!(
            "expected {wanted} {}{}, but found {total}",
            self.noun(),
            if wanted == "1" { "" } else { "s" }
        ))
    }

    fn listed_sizes(
        self,
        groups: &[Group],
        total: usize,
        segments: Option<Attr<'_>>,
    ) -> Result<SmallVec<[usize; 4]>, String> {
        let name = self.segments();
        let sizes = segments
            .filter(|sizes| sizes.is_dense_i32())
            .and_then(Attr::dense_integers)
            .filter(|sizes| sizes.len() == groups.len());
        let sizes = sizes.ok_or_else(|| {
            format!("requires attribute '{name}' to be an `array<i32>` of {} sizes", groups.len())
        })?;
        for (group, size) in groups.iter().zip(&sizes) {
            let allowed = match group.count {
                Count::One => 1..=1,
                Count::Optional => 0..=1,
                Count::Variadic => 0..=i64::MAX,
            };
            if !allowed.contains(size) {
                return Err(format!(
                    "'{name}' gives `{}` a size of {size}, which it cannot have",
                    group.name
                ));
            }
        }
        match sizes.iter().sum::<i64>() {
            sum if sum == total as i64 => Ok(sizes.iter().map(|size| *size as usize).collect()),
            sum => Err(format!("'{name}' counts {sum} {}s, but there are {total}", self.noun())),
        }
    }
}
