//! Which ops can anchor a scope, and which passes can run in it.

use super::entries::{Catalogue, CatalogueEntry, catalogue};
use crate::config::settings::{ANY, ROOT, SEPARATELY};
use crate::support::const_text::{ConstProblem, ConstText, same};
use crate::support::error::{PlanErrorKind, Problem, closest, quoted_list};

/// The scope in which every pass may run, for steps under a scope that was already refused.
pub const UNKNOWN_SCOPE: &str = "";

impl Catalogue {
    /// Checks the op of a scope. Ops of users' dialects pass, to be checked at run time.
    #[doc(hidden)]
    pub fn check_anchor(&self, op: &str) -> Result<(), Problem> {
        if op == ANY || self.anchors.contains(&op) {
            return Ok(());
        }
        let is_op_name = op.split('.').count() > 1
            && op.split('.').all(|part| !part.is_empty())
            && op.chars().all(|c| c.is_ascii_alphanumeric() || "_$.-".contains(c));
        let dialect = op.split('.').next().unwrap_or(op);
        if is_op_name && !self.dialects.contains(&dialect) {
            return Ok(());
        }
        let completed = self
            .anchors
            .iter()
            .copied()
            .find(|anchor| matches!((op, *anchor), ("func", "func.func") | ("module", ROOT)));
        let help = match completed
            .or_else(|| closest(op, self.anchors.iter().copied().chain([SEPARATELY])))
        {
            Some(nearest) => format!("did you mean `{nearest}`?"),
            None if is_op_name => {
                "only an op that is isolated from above can, such as `func.func`".to_owned()
            }
            None => "name an op with its dialect, such as `func.func`".to_owned(),
        };
        Err(Problem::new(format!("`{op}` is not an op that can anchor a scope"), help)
            .of_kind(PlanErrorKind::UnknownName))
    }
}

impl CatalogueEntry {
    pub(crate) fn check_scope(&self, scope: &str) -> Result<(), Problem> {
        let name = self.name;
        let is_function = scope.ends_with(".func") && catalogue().anchors.contains(&scope);
        let move_out = format!("move it out of `nested \"{scope}\"`, to the top level");
        if self.crashes_on_functions() && (is_function || scope == ANY) {
            return Err(Problem::new(format!("`{name}` crashes MLIR inside `{scope}`"), move_out));
        }
        if self.needs_symbol_table() && is_function {
            let message = format!("`{name}` needs a symbol table, and `{scope}` has none");
            return Err(Problem::new(message, move_out));
        }
        let undecided =
            scope == ANY || (self.by_interface && !catalogue().anchors.contains(&scope));
        if self.anchors.is_empty() || self.anchors.contains(&scope) || undecided {
            return Ok(());
        }
        Err(if self.anchors.contains(&"func.func") && self.by_interface {
            misplaced(name, "functions", "func.func", scope)
        } else {
            misplaced(name, &quoted_list(&self.anchors), self.anchors[0], scope)
        }
        .into())
    }
}

/// Checks that a pass of the user's, which is declared for `anchor`, can run in `scope`.
pub(crate) const fn check_placement(name: &str, anchor: &str, scope: &str) -> Option<ConstProblem> {
    if same(anchor, scope) || same(anchor, ANY) || same(scope, ANY) || same(scope, UNKNOWN_SCOPE) {
        return None;
    }
    Some(misplaced(name, ConstText::of(&["`", anchor, "`"]).as_str(), anchor, scope))
}

const fn misplaced(name: &str, runs_on: &str, anchor: &str, scope: &str) -> ConstProblem {
    let help: &[&str] = if same(anchor, ROOT) {
        &["move it out of `nested \"", scope, "\"`, to the top level"]
    } else {
        &["put it in `nested \"", anchor, "\" { .. }`, or `", anchor, "(..)` in pipeline text"]
    };
    ConstProblem::new(&["`", name, "` runs on ", runs_on, ", not on `", scope, "`"], help)
}
