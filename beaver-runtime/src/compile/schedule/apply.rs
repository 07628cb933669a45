//! Runs a prepared schedule on its payload, and checks that it left valid IR.

use super::load::Prepared;
use crate::ffi::{Context, Failure, Op, Payload, apply};
use crate::support::{Error, ErrorKind, Result};
use beaver_plan::schedule::Binding;

impl<'c> Prepared<'c> {
    /// Runs the schedule once on each of `targets`, which are `module` or inside it.
    pub(crate) fn apply(
        &self,
        context: &Context,
        module: Op<'c>,
        targets: &[Op<'c>],
    ) -> Result<()> {
        self.precheck()?;
        crate::compile::schedule::print::redirect(context, self.module.op());
        for &target in targets {
            let arguments: Vec<_> = self
                .options
                .arguments
                .iter()
                .map(|binding| self.bind(binding, target))
                .collect::<Result<_>>()?;
            apply(target, self.entry, &arguments, self.options.expensive_checks).map_err(
                |failure| match failure {
                    Failure::Silenceable => Error::new(
                        ErrorKind::SilenceableFailure,
                        format!("{} does not apply to this payload", self.title),
                    ),
                    Failure::Definite => {
                        Error::new(ErrorKind::DefiniteFailure, format!("{} failed", self.title))
                    }
                },
            )?;
        }
        if !module.verify() {
            return Err(Error::new(ErrorKind::Verify, format!("{} left invalid IR", self.title))
                .with_help("check its sizes and permutations"));
        }
        Ok(())
    }

    fn bind(&self, binding: &Binding, target: Op<'c>) -> Result<Payload<'c>> {
        let context = target.context();
        let parse = |text: &String| {
            crate::input::screen::check_text_nesting(text)?;
            context.parse_attribute(text).ok_or_else(|| {
                self.invalid(&format!("is given `{text}`, which is not an attribute"))
            })
        };
        Ok(match binding {
            Binding::Ops(name) => Payload::Ops(target.walk().filter(|op| op.is(name)).collect()),
            Binding::Integers(values) => {
                Payload::Attributes(values.iter().map(|value| context.i64(*value)).collect())
            }
            Binding::Attributes(texts) => {
                Payload::Attributes(texts.iter().map(parse).collect::<Result<_>>()?)
            }
            other => return Err(self.invalid(&format!("cannot bind {other:?}"))),
        })
    }
}
