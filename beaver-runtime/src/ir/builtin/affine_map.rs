//! The view of an affine map, and the checks of its expressions that MLIR leaves to assertions.

use super::view::{declare_view, known};
use crate::ir::builder::Builder;
use crate::ir::misuse::refuse;
use crate::support::{AffineExpr, Result};

/// MLIR walks an expression by recursion.
const DEEPEST: usize = 256;
const MOST_INPUTS: usize = 1 << 16;

declare_view! {
    /// `affine_map<(d0, d1)[s0] -> (d0 + s0, d1 * 2)>` and the like.
    #[doc(alias = "AffineMapAttr")]
    AffineMap(Attribute) if |raw| raw.affine_inputs().is_some()
}

impl<'a> AffineMap<'a> {
    /// The map from that many dimensions and symbols to `results`. MLIR simplifies each result.
    ///
    /// # Errors
    ///
    /// If a result uses an input that the map lacks, multiplies two dimensions, or divides by a dimension or by a number
    /// that is not positive.
    pub fn new(
        b: &Builder<'a>,
        dimensions: usize,
        symbols: usize,
        results: &[AffineExpr],
    ) -> Result<Self> {
        let inputs = Inputs::new(dimensions, symbols)?;
        for result in results {
            inputs.check(result, 0)?;
        }
        let raw = b.session.context.affine_map_of(dimensions, symbols, results);
        let map = Self(b.session.attribute(raw));
        map.check_simplified(results)?;
        Ok(map)
    }

    /// The map that gives each of its `rank` dimensions back.
    ///
    /// # Errors
    ///
    /// If the rank is above 65,536.
    pub fn identity(b: &Builder<'a>, rank: usize) -> Result<Self> {
        Inputs::new(rank, 0)?;
        Self::projection(b, rank, &Vec::from_iter(0..rank))
    }

    /// The map whose results are these of its dimensions, as for an operand of a `linalg.generic`.
    ///
    /// # Errors
    ///
    /// If an axis is not one of the dimensions.
    pub fn projection(b: &Builder<'a>, dimensions: usize, axes: &[usize]) -> Result<Self> {
        let results = Vec::from_iter(axes.iter().copied().map(AffineExpr::Dimension));
        Self::new(b, dimensions, 0, &results)
    }

    /// MLIR lets a product of constants overflow, which one point shows.
    fn check_simplified(self, given: &[AffineExpr]) -> Result<()> {
        let dimensions = Vec::from_iter((101..).step_by(6).take(self.dimensions()));
        let symbols = Vec::from_iter((7..).step_by(4).take(self.symbols()));
        for (given, made) in given.iter().zip(self.results()) {
            let expected = given.evaluate(&dimensions, &symbols);
            let found = made.evaluate(&dimensions, &symbols);
            if found.is_some() && found != expected {
                let message =
                    format!("MLIR simplifies this map to `{self}`, which has other values");
                return refuse(message, "use smaller constants");
            }
        }
        Ok(())
    }

    /// Its number of dimensions.
    pub fn dimensions(self) -> usize {
        known(self.raw.affine_inputs()).0
    }

    /// Its number of symbols.
    pub fn symbols(self) -> usize {
        known(self.raw.affine_inputs()).1
    }

    /// Its results.
    pub fn results(self) -> Vec<AffineExpr> {
        known(self.raw.affine_results())
    }

    /// Whether its results are its dimensions, in order.
    pub fn is_identity(self) -> bool {
        self.projected_axes().is_some_and(|axes| axes.into_iter().eq(0..self.dimensions()))
    }

    /// The dimension that each result is, if each is one. `(d0, d1, d2) -> (d2, d0)` gives `[2, 0]`.
    pub fn projected_axes(self) -> Option<Vec<usize>> {
        self.raw.projected_axes()
    }

    /// For each result, the factor of each dimension and then a constant, if all are such sums.
    pub fn linear_terms(self) -> Option<Vec<Vec<i64>>> {
        self.0.linear_terms()
    }
}

/// What the results of a map may use.
struct Inputs {
    dimensions: usize,
    symbols: usize,
}

impl Inputs {
    fn new(dimensions: usize, symbols: usize) -> Result<Self> {
        let most = dimensions.max(symbols);
        if most > MOST_INPUTS {
            let message = format!("an affine map cannot have {most} dimensions or symbols");
            return refuse(message, format!("use at most {MOST_INPUTS}"));
        }
        Ok(Self { dimensions, symbols })
    }

    /// Returns whether `expression` uses a dimension.
    fn check(&self, expression: &AffineExpr, depth: usize) -> Result<bool> {
        if depth > DEEPEST {
            let message = format!("an affine expression is nested more than {DEEPEST} deep");
            return refuse(message, "split it between several maps");
        }
        let inner = |operand| self.check(operand, depth + 1);
        match expression {
            AffineExpr::Constant(_) => Ok(false),
            AffineExpr::Dimension(position) => {
                check_position("dimension", *position, self.dimensions).map(|()| true)
            }
            AffineExpr::Symbol(position) => {
                check_position("symbol", *position, self.symbols).map(|()| false)
            }
            AffineExpr::Add(left, right) => Ok(inner(left)? | inner(right)?),
            AffineExpr::Mul(left, right) => match (inner(left)?, inner(right)?) {
                (true, true) => {
                    refuse("a product of two dimensions is not affine", "make one of them a symbol")
                }
                (left, right) => Ok(left || right),
            },
            AffineExpr::Mod(left, right)
            | AffineExpr::FloorDiv(left, right)
            | AffineExpr::CeilDiv(left, right) => {
                if inner(right)? {
                    return refuse("a division by a dimension is not affine", "make it a symbol");
                }
                if let Some(divisor @ ..=0) = right.evaluate(&[], &[]) {
                    let message = format!("an affine expression cannot divide by {divisor}");
                    return refuse(message, "use a positive divisor");
                }
                inner(left)
            }
        }
    }
}

fn check_position(what: &str, position: usize, count: usize) -> Result<()> {
    if position < count {
        return Ok(());
    }
    let message = format!("a result uses {what} {position}, and the map has {count}");
    refuse(message, format!("count each {what} from 0, or give the map more"))
}
