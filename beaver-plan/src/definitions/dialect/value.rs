//! The public `Dialect`, which is IRDL text or a dialect that `defdialect!` declared.

use crate::callbacks::callback::Callback;
use crate::config::catalogue::entries::catalogue;
use crate::support::error::{PlanError, Problem};
use crate::support::identity::Identity;
use crate::support::mlir_tokens::{mentions, symbols_defined_by, tokens};
use crate::support::stored::read_file;
use crate::support::text::decode_utf8;
use std::path::Path;
use std::sync::Arc;

/// IRDL text that defines one or more dialects, or what `dialect()` in a `defdialect!` module returns.
/// Each compile loads it into its own context.
///
/// ```
/// use beaver_plan::{Dialect, Plan};
///
/// let dialect = Dialect::text("irdl.dialect @meter { irdl.operation @reset }")?;
/// assert_eq!(dialect.names(), ["meter"]);
/// let plan = Plan::new().add_dialect(dialect)?;
/// # Ok::<(), beaver_plan::PlanError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Dialect {
    #[doc(hidden)]
    pub text: Arc<str>,
    /// The file's name, for messages.
    #[doc(hidden)]
    pub file: Option<String>,
    pub(crate) names: Vec<String>,
    /// A plan holds a declared dialect among its callbacks, and it has no text.
    pub(crate) declared: Option<Callback>,
}

impl Dialect {
    /// Reads IRDL text. What would crash MLIR is refused here; the rest is verified when it loads.
    ///
    /// # Errors
    ///
    /// If the text defines no dialect, takes the name of one of MLIR's, or uses `irdl.c_pred`.
    pub fn text(irdl: impl AsRef<[u8]>) -> Result<Self, PlanError> {
        let text = decode_utf8(irdl.as_ref())?;
        let tokens = tokens(&text);
        let names = symbols_defined_by(&tokens, "irdl.dialect");
        let mut problems = Vec::new();
        if names.is_empty() {
            let help = "write `irdl.dialect @name { .. }`";
            problems.push(Problem::new("the IRDL text defines no dialect", help));
        }
        for name in names.iter().filter(|name| catalogue().dialects.contains(name)) {
            let message = format!("`{name}` is the name of one of MLIR's own dialects");
            problems.push(Problem::new(message, "give your dialect another name"));
        }
        if mentions(&tokens, "irdl.c_pred") {
            problems.push(Problem::new(
                "`irdl.c_pred` holds C++, which a dynamic dialect cannot run",
                "use `irdl.is`, `irdl.base`, `irdl.any_of` or `irdl.any`, and check the rest in a pass",
            ));
        }
        PlanError::check(problems)?;
        let names = names.into_iter().map(str::to_owned).collect();
        Ok(Self { text: text.into(), file: None, names, declared: None })
    }

    /// Reads an IRDL file. The plan keeps its contents, not its path.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, or as for [`text`](Self::text).
    pub fn file(path: impl AsRef<Path>) -> Result<Self, PlanError> {
        let path = path.as_ref();
        let dialect = Self::text(read_file(path)?).map_err(|error| error.in_file(path))?;
        Ok(Self { file: Some(path.display().to_string()), ..dialect })
    }

    /// The names of the dialects that it defines.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    #[doc(hidden)]
    pub fn digest(&self) -> String {
        Identity::of(self.text.as_bytes()).to_string()
    }
}

#[doc(hidden)]
pub fn declared_dialect(dialect: Callback) -> Dialect {
    Dialect {
        text: "".into(),
        file: None,
        names: vec![dialect.name().to_owned()],
        declared: Some(dialect),
    }
}
