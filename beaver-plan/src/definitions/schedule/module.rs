//! One module of a schedule, the main one or a library, and its form in a plan file.

use super::check::checker::check;
use super::check::report::Mistake;
use super::print::print;
use super::tree::Region;
use crate::support::canonical::canonical;
use crate::support::error::Problem;
use crate::support::identity::Identity;
use crate::support::mlir_tokens::{Token, mentions, tokens};
use crate::support::origin::{Origin, new_origin};
use crate::support::stored::malformed;
use crate::support::text::is_bytecode;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct Module {
    pub code: Code,
    /// The file's name, for messages.
    pub name: Option<String>,
    /// Where each node of a tree was written. An empty file stands for the step's own.
    pub origins: BTreeMap<u32, Origin>,
}

#[derive(Clone, Debug)]
#[doc(hidden)]
pub enum Code {
    Text(Arc<str>),
    Bytecode(Arc<[u8]>),
    Tree(Arc<Region>),
    /// Text that could not be decoded, which `Schedule::problems` reports.
    Undecodable(Problem),
}

impl Module {
    /// A tree is hashed as a tree, so that a better printer leaves identities alone.
    pub(super) fn digest(&self) -> String {
        match &self.code {
            Code::Text(text) => Identity::of(text.as_bytes()),
            Code::Bytecode(bytes) => Identity::of(bytes),
            Code::Tree(tree) => Identity::of(canonical(&json!({ "tree": **tree })).as_bytes()),
            Code::Undecodable(_) => Identity::of(&[]),
        }
        .to_string()
    }

    pub fn text(&self) -> Option<Cow<'_, str>> {
        self.text_in("<rust schedule>")
    }

    /// A printed tree locates each op at line N of `file`, where N is the number of its node.
    pub fn text_in(&self, file: &str) -> Option<Cow<'_, str>> {
        match &self.code {
            Code::Text(text) => Some(Cow::Borrowed(text)),
            Code::Tree(tree) => Some(print(tree, file).into()),
            Code::Bytecode(_) | Code::Undecodable(_) => None,
        }
    }

    pub(super) fn mentions(&self, op: &str) -> bool {
        match &self.code {
            // Bytecode keeps an op's name apart from its dialect's, in a table of C strings.
            Code::Bytecode(bytes) => {
                let name = format!("{}\0", op.trim_start_matches("transform."));
                bytes.windows(name.len()).any(|window| window == name.as_bytes())
            }
            _ => self.text().is_some_and(|text| mentions(&tokens(&text), op)),
        }
    }

    /// Whether it names `name` as a handle type or a PDL constraint.
    pub(super) fn names_type_or_constraint(&self, name: &str) -> bool {
        use Token::{Punctuation, String, Word};
        let Some(text) = self.text() else { return self.mentions(name) };
        tokens(&text).windows(3).any(|window| match window {
            [Word("transform.rust"), Punctuation('<'), String(used)] => *used == name,
            [Word(op), String(used), _] => op.ends_with("apply_native_constraint") && *used == name,
            _ => false,
        })
    }

    pub fn problems(&self) -> Vec<Problem> {
        let name = self
            .name
            .as_ref()
            .map_or_else(|| "the schedule".to_owned(), |name| format!("`{name}`"));
        match &self.code {
            Code::Text(text) if text.trim().is_empty() => {
                vec![Problem::new(
                    format!("{name} is empty"),
                    "write a `transform.named_sequence`, or remove the step",
                )]
            }
            Code::Bytecode(bytes) if !is_bytecode(bytes) => {
                vec![Problem::new(
                    format!("{name} is not MLIR bytecode"),
                    "use `Schedule::text` for text",
                )]
            }
            Code::Undecodable(problem) => {
                vec![Problem::new(format!("in {name}, {}", problem.message), &problem.help)]
            }
            Code::Tree(tree) => check(tree, false)
                .mistakes
                .into_iter()
                .map(|mistake| self.locate(mistake))
                .collect(),
            Code::Text(_) | Code::Bytecode(_) => Vec::new(),
        }
    }

    fn locate(&self, mistake: Mistake) -> Problem {
        let mut problem = mistake.problem;
        if let Some(origin) = self.origins.get(&mistake.node) {
            problem.message.push_str(&format!(", at {origin}"));
        }
        if let Some(origin) = mistake.consumed_at.and_then(|(node, _)| self.origins.get(&node)) {
            problem.message.push_str(&format!("; it was consumed at {origin}"));
        }
        problem
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct StoredModule {
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<String>,
    /// In Base64.
    #[serde(skip_serializing_if = "Option::is_none")]
    bytecode: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tree: Option<Region>,
    /// Node, line and column. Only a block stores them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    lines: Vec<(u32, u32, u32)>,
}

impl StoredModule {
    pub(super) fn of(module: &Module, with_lines: bool) -> Self {
        let mut stored = Self { name: module.name.clone(), ..Self::default() };
        match &module.code {
            Code::Text(text) => stored.text = Some(text.to_string()),
            Code::Bytecode(bytes) => stored.bytecode = Some(BASE64_STANDARD.encode(bytes)),
            Code::Tree(tree) => stored.tree = Some(Region::clone(tree)),
            Code::Undecodable(_) => {}
        }
        if with_lines {
            stored.lines =
                module.origins.iter().map(|(node, at)| (*node, at.line, at.column)).collect();
        }
        stored
    }

    pub(super) fn restore(self) -> Result<Module, Problem> {
        let code = match (self.text, self.bytecode, self.tree) {
            (Some(text), None, None) => Code::Text(text.into()),
            (None, Some(bytes), None) => {
                Code::Bytecode(BASE64_STANDARD.decode(bytes).map_err(malformed)?.into())
            }
            (None, None, Some(tree)) => Code::Tree(tree.into()),
            _ => {
                return Err(malformed(
                    "a schedule needs exactly one of `text`, `bytecode` and `tree`",
                ));
            }
        };
        let origins =
            self.lines.into_iter().map(|(node, line, column)| (node, new_origin("", line, column)));
        Ok(Module { code, name: self.name, origins: origins.collect() })
    }
}
