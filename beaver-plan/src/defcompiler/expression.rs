//! Supports compilers in expression form, which can be checked only when they are called.

use crate::plans::plan::Plan;
use crate::support::error::{PlanError, Problem};

/// What the expression of an expression-form compiler may give.
#[diagnostic::on_unimplemented(
    message = "a compiler's expression must give a plan, not `{Self}`",
    label = "expected `Plan` or `Result<Plan, PlanError>`"
)]
#[doc(hidden)]
pub trait IntoPlan: Sized {
    fn into_result(self) -> Result<Plan, PlanError>;

    fn into_plan(self, name: &'static str) -> Result<Plan, PlanError> {
        let plan = self.into_result()?;
        plan.validate()?;
        plan.change(|parts| {
            parts.name = Some(name);
            Ok(())
        })
    }
}

impl IntoPlan for Plan {
    fn into_result(self) -> Result<Plan, PlanError> {
        Ok(self)
    }
}

impl<E: std::fmt::Display + 'static> IntoPlan for Result<Plan, E> {
    fn into_result(self) -> Result<Plan, PlanError> {
        self.map_err(|error| match (&error as &dyn std::any::Any).downcast_ref::<PlanError>() {
            Some(error) => error.clone(),
            None => Problem::new(error.to_string(), "correct the compiler's expression").into(),
        })
    }
}

/// A compiler function returns a plain `Plan`, so an invalid expression can only panic.
#[track_caller]
#[doc(hidden)]
pub fn unwrap_plan(name: &str, plan: Result<Plan, PlanError>) -> Plan {
    match plan {
        Ok(plan) => plan,
        Err(error) => panic!(
            "the compiler `{name}` is invalid (`{name}::try_plan()` returns this as an error): {error}"
        ),
    }
}
