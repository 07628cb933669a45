//! TableGen's records, as `llvm-tblgen --dump-json` prints them. A field that a record lacks reads as empty.

use serde_json::Value;

#[derive(Clone, Copy)]
pub(super) struct Record<'r> {
    all: &'r Value,
    own: &'r Value,
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

impl<'r> Record<'r> {
    pub(super) fn instances(all: &'r Value, class: &str) -> impl Iterator<Item = Self> + use<'r> {
        let names = items(&all["!instanceof"][class]).iter().filter_map(Value::as_str);
        names.map(move |name| Self { all, own: &all[name] })
    }

    /// The records of this class in the same file.
    pub(super) fn beside(self, class: &str) -> impl Iterator<Item = Self> + use<'r> {
        Self::instances(self.all, class)
    }

    pub(super) fn name(self) -> &'r str {
        self.text("!name")
    }

    pub(super) fn is(self, class: &str) -> bool {
        items(&self.own["!superclasses"]).iter().any(|name| name == class)
    }

    pub(super) fn text(self, field: &str) -> &'r str {
        self.own[field].as_str().unwrap_or_default().trim()
    }

    /// A field of C++, without white space and the namespaces that may be left out.
    pub(super) fn code(self, field: &str) -> String {
        plain_code(self.text(field))
    }

    pub(super) fn integer(self, field: &str) -> i64 {
        self.own[field].as_i64().unwrap_or(0)
    }

    pub(super) fn texts(self, field: &str) -> impl Iterator<Item = &'r str> + use<'r> {
        items(&self.own[field]).iter().filter_map(Value::as_str)
    }

    fn referred(self, reference: &Value) -> Option<Self> {
        Some(Self { own: self.all.get(reference["def"].as_str()?)?, ..self })
    }

    pub(super) fn record(self, field: &str) -> Option<Self> {
        self.referred(&self.own[field])
    }

    pub(super) fn records(self, field: &str) -> impl Iterator<Item = Self> + use<'r> {
        items(&self.own[field]).iter().filter_map(move |reference| self.referred(reference))
    }

    /// The constraint and the name of each entry of a dag such as `(ins I32:$count)`.
    pub(super) fn arguments(self, field: &str) -> impl Iterator<Item = (Self, &'r str)> + use<'r> {
        items(&self.own[field]["args"]).iter().filter_map(move |pair| {
            let entry = self.referred(&pair[0])?;
            let constraint =
                if entry.is("OpVariable") { entry.record("constraint")? } else { entry };
            Some((constraint, pair[1].as_str().unwrap_or_default()))
        })
    }

    /// The `Arg` or `Res` around each entry of such a dag that has one.
    pub(super) fn decorated(self, field: &str) -> impl Iterator<Item = (Self, &'r str)> + use<'r> {
        items(&self.own[field]["args"])
            .iter()
            .filter_map(move |pair| {
                Some((self.referred(&pair[0])?, pair[1].as_str().unwrap_or_default()))
            })
            .filter(|(entry, _)| entry.is("OpVariable"))
    }

    /// The name and the C++ type of each parameter of a type or an attribute, with its record if it has one.
    pub(super) fn parameters(
        self,
    ) -> impl Iterator<Item = (&'r str, String, Option<Self>)> + use<'r> {
        items(&self.own["parameters"]["args"]).iter().map(move |pair| {
            let record = self.referred(&pair[0]);
            let class = record.map_or_else(
                || plain_code(pair[0].as_str().unwrap_or_default()),
                |record| record.code("cppType"),
            );
            (pair[1].as_str().unwrap_or_default(), class, record)
        })
    }

    /// The class that it was defined from, without the mixins that only list its arguments and results.
    pub(super) fn class(self) -> &'r str {
        let mut classes = items(&self.own["!superclasses"]).iter().rev().filter_map(Value::as_str);
        classes.find(|name| !["Arguments", "Results"].contains(name)).unwrap_or_default()
    }

    pub(super) fn is_anonymous(self) -> bool {
        self.own["!anonymous"] == true
    }

    /// The file and the line that define it.
    pub(super) fn place(self) -> (&'r str, u64) {
        let (file, line) =
            self.texts("!locs").next().and_then(|place| place.rsplit_once(':')).unwrap_or_default();
        (file, line.parse().unwrap_or(0))
    }

    /// A string, with any spaces at its ends.
    pub(super) fn whole_text(self, field: &str) -> &'r str {
        self.own[field].as_str().unwrap_or_default()
    }

    /// The C++ type of its one parameter, if that is given as a string.
    pub(super) fn sole_parameter(self) -> Option<String> {
        let [only] = items(&self.own["parameters"]["args"]) else { return None };
        only[0].as_str().map(plain_code)
    }
}

pub(super) fn plain_code(code: &str) -> String {
    let mut code = code.replace(char::is_whitespace, "");
    for namespace in ["::mlir::", "mlir::", "::llvm::", "llvm::"] {
        code = code.replace(namespace, "");
    }
    code
}
