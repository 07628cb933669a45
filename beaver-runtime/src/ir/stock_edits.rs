//! Edits that only Beaver's own passes make. They do not tell a pattern driver or a schedule of new ops.

use super::builder::Builder;
use super::handles::Op;
use crate::ffi::Loc;
use crate::support::Result;

impl<'a> Builder<'a> {
    pub(crate) fn set_location(&self, op: Op<'a>, location: Loc<'static>) -> Result<()> {
        self.check_within(op)?;
        op.raw.set_location(location);
        self.session.touch(op.raw);
        Ok(())
    }

    /// Puts a block with only a `cf.br` on each edge of `branch`, but for an edge whose operands the branch produces.
    pub(crate) fn split_edges(&self, branch: Op<'a>) -> Result<()> {
        self.check_inside(branch)?;
        self.session.require_own_op("cf.br")?;
        self.modify(branch.raw, || {
            for edge in 0..branch.raw.successors().len() {
                if let Some(block) = branch.raw.split_edge(edge) {
                    self.session.note_block(block, None);
                }
            }
        });
        Ok(())
    }
}
