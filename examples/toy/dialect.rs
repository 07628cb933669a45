//! Short functions for the ops that `toy.irdl.mlir` defines.

use beaver_runtime::Error;
use beaver_runtime::ir::{Builder, DYNAMIC, Type, Value};

pub(crate) trait ToyBuilder<'a> {
    fn array_type(&self) -> Result<Type<'a>, Error>;

    fn array(&self, values: &[f64]) -> Result<Value<'a>, Error>;

    /// An op that makes an array and has no attributes.
    fn toy(&self, name: &str, operand: Value<'a>) -> Result<Value<'a>, Error>;
}

impl<'a> ToyBuilder<'a> for Builder<'a> {
    fn array_type(&self) -> Result<Type<'a>, Error> {
        self.tensor(&[DYNAMIC], self.f64())
    }

    #[track_caller]
    fn array(&self, values: &[f64]) -> Result<Value<'a>, Error> {
        self.op("toy.constant").attribute("values", values).results([self.array_type()?]).value()
    }

    #[track_caller]
    fn toy(&self, name: &str, operand: Value<'a>) -> Result<Value<'a>, Error> {
        self.op(name).operands([operand]).results([self.array_type()?]).value()
    }
}

/// The elements of `array`, if it is a `toy.constant`.
pub(crate) fn literal(array: Value<'_>) -> Option<Vec<f64>> {
    let values = array.defining_op().filter(|op| op.is("toy.constant"))?.attribute("values")?;
    values.elements()?.into_iter().map(|value| value.as_float()).collect()
}
