//! The one validator, through which the macro, the builder and plan files all pass.
//!
//! It takes unchecked steps and gives nodes. Each name is looked up in the catalogue or among the program's Rust
//! passes, each option is checked against its type, and each pass against the scope that it stands in. All the mistakes
//! are collected, so that a user sees them at once.

use super::node::{Action, Node, Options};
use super::pipeline::options::{read_value, split_options, write_value};
use super::pipeline::parse::parse;
use super::pipeline::print::{Reader, print_options};
use super::step::{Draft, Given, Step};
use crate::callbacks::callback::{CallbackKind, Linked};
use crate::callbacks::registered::{find_callback, passes};
use crate::callbacks::version::Version;
use crate::config::catalogue::entries::catalogue;
use crate::config::catalogue::placement::{UNKNOWN_SCOPE, check_placement};
use crate::config::computed::ValueKind;
use crate::config::option_spec::{OptionSpec, Shape};
use crate::config::option_value::OptionValue;
use crate::config::settings::{ANY, ROOT, SEPARATELY};
use crate::support::error::{PlanError, PlanErrorKind, Problem, Site, closest};
use crate::support::limits::{Limits, too_deep};
use crate::support::origin::Origin;
use std::collections::BTreeMap;
use std::collections::BTreeSet;
use std::sync::Arc;

type GivenOptions = Vec<(String, Given)>;

/// Turns steps into checked nodes, collecting every mistake instead of stopping at the first.
#[doc(hidden)]
pub struct Validator {
    pub problems: Vec<Problem>,
    /// What each option that is [`Given::Computed`] takes, by its key.
    pub computed: BTreeMap<String, ValueKind>,
    /// How many more scopes may be opened.
    levels: usize,
    /// Whether the steps at hand run inside one MLIR pass, where a schedule cannot.
    inside_pass: bool,
    /// Whether they are in no scope but `separately`.
    is_top_level: bool,
    in_macro: bool,
    precedence: Precedence,
}

/// Which pass a name means when both a built-in pass and a Rust pass have it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Precedence {
    /// For text that a user gives at run time, which must keep its meaning when MLIR gains a pass.
    RustPass,
    /// For blocks, plan files and checked steps, all of which list Rust passes apart.
    BuiltIn,
}

/// The steps of pipeline text that names only built-in passes, whatever the program declares.
#[doc(hidden)]
pub fn built_in_steps(text: &str) -> Result<Vec<Node>, PlanError> {
    let mut validator = Validator::new(&Limits::default(), Precedence::BuiltIn);
    let nodes = validator.step(text.into(), ROOT);
    validator.finish(nodes)
}

/// The steps of pipeline text that a Rust pass runs on an op named `scope`.
#[doc(hidden)]
pub fn steps_inside_pass(text: &str, scope: &str) -> Result<Vec<Node>, PlanError> {
    let mut validator = Validator::new(&Limits::default(), Precedence::BuiltIn);
    validator.inside_pass = true;
    validator.is_top_level = false;
    let nodes = validator.step(text.into(), scope);
    validator.finish(nodes)
}

/// Checks the text between the braces of a Rust pass that MLIR's own parser met.
#[doc(hidden)]
pub fn parse_callback_options(callback: &Linked, text: &str) -> Result<Options, PlanError> {
    let mut validator = Validator::new(&Limits::default(), Precedence::BuiltIn);
    let options = validator.options(&callback.name, callback.options, split_options(text), ANY);
    validator.finish(options)
}

impl Validator {
    pub(crate) fn new(limits: &Limits, precedence: Precedence) -> Self {
        Self {
            problems: Vec::new(),
            computed: BTreeMap::new(),
            levels: limits.pipeline_nesting,
            inside_pass: false,
            is_top_level: true,
            in_macro: false,
            precedence,
        }
    }

    /// A validator for one step of a block, inside `scopes`.
    pub fn for_macro(scopes: &[String]) -> Self {
        let mut validator = Self::new(&Limits::default(), Precedence::BuiltIn);
        validator.levels = validator.levels.saturating_sub(scopes.len());
        validator.inside_pass = scopes.iter().any(|scope| scope == ANY);
        validator.is_top_level = scopes.is_empty();
        validator.in_macro = true;
        validator
    }

    pub(crate) fn finish<T>(self, value: T) -> Result<T, PlanError> {
        PlanError::check(self.problems).map(|()| value)
    }

    fn report<T>(&mut self, result: Result<T, Problem>) -> Option<T> {
        result.map_err(|problem| self.problems.push(problem)).ok()
    }

    pub(crate) fn steps(&mut self, steps: Vec<Step>, scope: &str) -> Vec<Node> {
        steps.into_iter().flat_map(|step| self.step(step, scope)).collect()
    }

    pub fn step(&mut self, step: Step, scope: &str) -> Vec<Node> {
        let Step { draft, options: given, origin } = step;
        let checked = match draft {
            Draft::Text(text) => return self.text(&text, given, origin, scope),
            Draft::Nested { .. } | Draft::Schedule(_) if !given.is_empty() => self.report(Err(
                Problem::new("only a pass takes options", "set the option on the pass itself"),
            )),
            Draft::Named(name) => self.named(&name, given, scope),
            Draft::Callback(callback) => self.callback(callback, given, scope),
            Draft::Extern { text, version } => self.extern_pass(&text, version, given),
            Draft::Nested { op, steps } => self.nested(op, steps, origin.as_ref()),
            Draft::Schedule(schedule) => {
                if self.inside_pass {
                    let help = "name the scope's op, or move the schedule to the top level";
                    self.problems.push(Problem::new("a schedule cannot run inside `any`", help));
                }
                // The macro checks a schedule itself, to put each mistake on its own tokens.
                if !self.in_macro {
                    self.problems.extend(schedule.problems());
                }
                Some((Action::Schedule(Arc::from(schedule)), Options::default()))
            }
        };
        let Some((action, options)) = checked else { return Vec::new() };
        let node = Node { action, options, origin };
        // A Rust pass is handed its options directly. All others get them as text.
        if !matches!(node.action, Action::Callback(_)) {
            self.report(print_options(&node, Reader::Mlir));
        }
        vec![node]
    }

    fn text(
        &mut self,
        text: &str,
        given: GivenOptions,
        origin: Option<Origin>,
        scope: &str,
    ) -> Vec<Node> {
        let Some(mut steps) = self.report(parse(text, self.levels)) else { return Vec::new() };
        match (steps.as_mut_slice(), given.first()) {
            ([], _) => self.problems.push(Problem::new(
                "the pipeline text names no pass",
                "name one, such as `canonicalize`, or remove the step",
            )),
            ([step @ Step { draft: Draft::Named(_), .. }], _) => step.options.extend(given),
            (_, None) => {}
            (_, Some((key, _))) => self.problems.push(
                Problem::new(
                    "these options follow more than one pass, or a scope",
                    "give the pass that takes them a step of its own",
                )
                .at(Site::Key(key.clone())),
            ),
        }
        for step in &mut steps {
            step.origin.clone_from(&origin);
        }
        self.steps(steps, scope)
    }

    /// Checks a scope's op and depth, and that it is not empty.
    pub fn open_scope(&mut self, op: &str, is_empty: bool) -> bool {
        if is_empty {
            let message = format!("the scope `{op}` is empty");
            self.problems.push(Problem::new(message, "add a pass to it, or remove it"));
        }
        let deep_enough = if self.levels == 0 { Err(too_deep()) } else { Ok(()) };
        let is_placed = |()| match op {
            SEPARATELY if self.is_top_level => Ok(()),
            SEPARATELY => Err(Problem::new(
                "`separately` cannot stand inside `nested`, or inside a pass",
                "move it to the top level, around the scope",
            )),
            _ => catalogue().check_anchor(op),
        };
        self.report(deep_enough.and_then(is_placed)).is_some()
    }

    fn nested(
        &mut self,
        op: String,
        mut steps: Vec<Step>,
        origin: Option<&Origin>,
    ) -> Option<(Action, Options)> {
        let known = self.open_scope(&op, steps.is_empty());
        for step in &mut steps {
            step.origin = step.origin.take().or_else(|| origin.cloned());
        }
        // Under a misspelt scope, complaints about where passes can run would only be noise.
        let scope = if known { op.as_str() } else { UNKNOWN_SCOPE };
        let steps = self.deeper(op == ANY, |validator| {
            validator.is_top_level = scope == SEPARATELY;
            validator.steps(steps, if scope == SEPARATELY { ROOT } else { scope })
        })?;
        Some((Action::Nested { op, steps }, Options::default()))
    }

    fn deeper<T>(&mut self, inside_pass: bool, work: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let outer = (self.levels, self.inside_pass, self.is_top_level);
        self.levels = self.levels.checked_sub(1)?;
        self.inside_pass |= inside_pass;
        self.is_top_level = false;
        let result = work(self);
        (self.levels, self.inside_pass, self.is_top_level) = outer;
        Some(result)
    }

    fn named(&mut self, name: &str, given: GivenOptions, scope: &str) -> Option<(Action, Options)> {
        let own = find_callback(CallbackKind::Pass, name, None);
        let is_taken = self.precedence == Precedence::RustPass && !matches!(own, Ok(None));
        if !is_taken && let Some(entry) = catalogue().get(name) {
            if scope != UNKNOWN_SCOPE {
                self.report(entry.check_scope(scope));
            }
            if self.inside_pass && entry.is_named_pipeline() {
                let message = format!("`{name}` cannot run inside `any` or inside another pass");
                self.problems.push(Problem::new(message, "move it to the top level"));
            }
            return Some((
                Action::Pass(entry.name),
                self.options(name, &entry.options, given, scope),
            ));
        }
        let found = own.and_then(|found| found.ok_or_else(|| self.unknown_pass(name)));
        let callback = self.report(found)?.link();
        self.callback(callback, given, scope)
    }

    fn unknown_pass(&self, name: &str) -> Problem {
        let registered = passes();
        let known =
            catalogue().entries.keys().copied().chain(registered.iter().map(|pass| pass.name()));
        let help = match closest(name.trim_start_matches('-'), known) {
            _ if catalogue().anchors.contains(&name) => {
                format!("a scope holds passes: `{name}(cse)`")
            }
            Some(nearest) => format!("did you mean `{nearest}`?"),
            None if self.in_macro => {
                "`beaver plan passes` lists MLIR's passes; name a Rust pass by its \
                path, without quotes, and a C++ pass of your own with `extern pass`"
                    .to_owned()
            }
            None => "`beaver plan passes` lists the passes; declare a C++ pass of your own with \
                `extern_pass`"
                .to_owned(),
        };
        Problem::new(format!("unknown pass `{name}`"), help).of_kind(PlanErrorKind::UnknownName)
    }

    /// Checks the name and version of a pass that the user defines.
    #[doc(hidden)]
    pub fn check_definition(name: &str, version: &Version) -> Result<(), Problem> {
        let plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
        if name.is_empty() || !name.chars().all(plain) {
            let help = "use letters, digits, `-`, `_` and `.`, so that pipeline text can name it";
            return Err(Problem::new(format!("`{name}` cannot be the name of a pass"), help));
        }
        if matches!(version, Version::Text(text) if text.trim().is_empty()) {
            return Err(Problem::new(
                format!("the version of `{name}` is empty"),
                "start with version 1",
            ));
        }
        Ok(())
    }

    fn callback(
        &mut self,
        callback: Arc<Linked>,
        given: GivenOptions,
        scope: &str,
    ) -> Option<(Action, Options)> {
        let Linked { name, anchor, kind, .. } = &*callback;
        if *kind != CallbackKind::Pass {
            let message = format!("the {} `{name}` is not a pass", kind.name());
            return self.report(Err(Problem::new(message, "add it with `uses`")));
        }
        self.report(Self::check_definition(name, &callback.version));
        if self.report(catalogue().check_anchor(anchor)).is_some() {
            self.problems.extend(check_placement(name, anchor, scope).map(Problem::from));
        }
        let options = self.options(name, callback.options, given, scope);
        Some((Action::Callback(callback), options))
    }

    /// An extern pass's option types are unknown, so each value is kept as the text MLIR will read.
    fn extern_pass(
        &mut self,
        text: &str,
        version: Version,
        given: GivenOptions,
    ) -> Option<(Action, Options)> {
        let (name, inline) = match self.report(parse(text, self.levels))?.as_mut_slice() {
            [Step { draft: Draft::Named(name), options, .. }] => {
                (name.clone(), std::mem::take(options))
            }
            _ => {
                let message = format!("`{text}` is not the name of one pass");
                return self
                    .report(Err(Problem::new(message, "declare each extern pass by itself")));
            }
        };
        self.report(Self::check_definition(&name, &version));
        // MLIR aborts when two C++ passes are registered under one name.
        if catalogue().get(&name).is_some() {
            let message = format!("`{name}` is already the name of a built-in pass");
            self.problems.push(
                Problem::new(message, "choose another name").of_kind(PlanErrorKind::Conflict),
            );
        }
        let mut options = Options::default();
        for (key, value) in inline.into_iter().chain(given) {
            let text = match value {
                Given::Text(text) => Some(text.unwrap_or_default()),
                Given::Value(OptionValue::Text(text)) => Some(text),
                Given::Value(list @ OptionValue::List(_)) => {
                    write_value(&list).map(|text| text[1..text.len() - 1].to_owned())
                }
                Given::Value(value) => write_value(&value),
                Given::Steps(_) => None,
                Given::Computed => continue,
            };
            let plain_key = !key.is_empty()
                && key.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
            let (true, Some(text)) = (plain_key, text) else {
                let message = format!("MLIR cannot read option `{key}` of `{name}`");
                self.problems
                    .push(Problem::new(message, "write it as `key=value`").at(Site::Key(key)));
                continue;
            };
            let occurrences = match options.values.remove(&key) {
                None => text.into(),
                Some(OptionValue::List(earlier)) => {
                    OptionValue::List([earlier, vec![text.into()]].concat())
                }
                Some(earlier) => OptionValue::List(vec![earlier, text.into()]),
            };
            options.values.insert(key, occurrences);
        }
        Some((Action::Extern { name, version }, options))
    }

    fn options(
        &mut self,
        pass: &str,
        specs: &[OptionSpec<'_>],
        given: GivenOptions,
        scope: &str,
    ) -> Options {
        let mut options = Options::default();
        let mut seen = BTreeSet::new();
        for (key, value) in given {
            let same =
                |spec: &&OptionSpec<'_>| spec.name.replace('_', "-") == key.replace('_', "-");
            let Some(spec) = specs.iter().find(same) else {
                self.problems.push(unknown_option(pass, &key, &value, specs).at(Site::Key(key)));
                continue;
            };
            if !seen.insert(spec.name) && !matches!(value, Given::Text(_)) {
                let message = format!("option `{key}` of `{pass}` is given twice");
                self.problems.push(Problem::new(message, "keep one of them").at(Site::Key(key)));
                continue;
            }
            let first_new = self.problems.len();
            if matches!(value, Given::Computed) {
                self.computed.insert(key.clone(), ValueKind::of(spec));
            } else if spec.shape == Shape::Pipeline {
                self.pipeline_option(pass, spec, value, scope, &mut options);
            } else if let Some(value) = self.report(plain_value(pass, spec, value)) {
                match (options.values.get_mut(spec.name), value) {
                    (Some(OptionValue::List(earlier)), OptionValue::List(more)) => {
                        earlier.extend(more)
                    }
                    (_, value) => drop(options.values.insert(spec.name.to_owned(), value)),
                }
            }
            for problem in &mut self.problems[first_new..] {
                problem.site = Site::Value(key.clone());
            }
        }
        for spec in specs.iter().filter(|spec| spec.required && !seen.contains(spec.name)) {
            self.problems.push(spec.missing(pass).into());
        }
        options
    }

    fn pipeline_option(
        &mut self,
        pass: &str,
        spec: &OptionSpec<'_>,
        value: Given,
        scope: &str,
        options: &mut Options,
    ) {
        let texts = match value {
            Given::Steps(steps) => Ok(steps),
            Given::Text(Some(text)) | Given::Value(OptionValue::Text(text)) => {
                parse(&text, self.levels)
            }
            Given::Value(OptionValue::List(items))
                if items.iter().all(|item| matches!(item, OptionValue::Text(_))) =>
            {
                parse(&OptionValue::List(items).texts().join(","), self.levels)
            }
            _ => Err(needs_value(pass, spec)),
        };
        let Some(steps) = self.report(texts) else { return };
        if spec.list && steps.iter().any(|step| !matches!(step.draft, Draft::Nested { .. })) {
            let message =
                format!("each pipeline in option `{}` of `{pass}` must name its op", spec.name);
            return self.problems.push(Problem::new(message, "wrap it, as in `func.func(cse)`"));
        }
        // The inliner runs its pipelines on whichever callables it meets.
        let scope = if pass == "inline" { ANY } else { scope };
        let checked = self.deeper(true, |validator| validator.steps(steps, scope));
        let Some(nodes) = self.report(checked.ok_or_else(too_deep)) else { return };
        let pipeline = options.pipelines.entry(spec.name.to_owned()).or_default();
        if !spec.list {
            pipeline.clear();
        }
        pipeline.extend(nodes);
    }
}

fn plain_value(pass: &str, spec: &OptionSpec<'_>, value: Given) -> Result<OptionValue, Problem> {
    let value = match value {
        Given::Text(None) if spec.shape == Shape::Bool => true.into(),
        Given::Text(Some(text)) => read_value(spec, &text),
        Given::Value(value) => value,
        Given::Text(None) | Given::Steps(_) | Given::Computed => {
            return Err(needs_value(pass, spec));
        }
    };
    spec.check(pass, value)
}

fn needs_value(pass: &str, spec: &OptionSpec<'_>) -> Problem {
    Problem::new(
        format!(
            "option `{}` of `{pass}` needs a value: {}",
            spec.name,
            spec.description().as_str()
        ),
        format!("in pipeline text, write `{}=VALUE` with no space around `=`", spec.name),
    )
}

/// Suggests names in the spelling that the user's form of options calls for.
fn unknown_option(pass: &str, key: &str, value: &Given, specs: &[OptionSpec<'_>]) -> Problem {
    let spell = |name: &str| match value {
        Given::Value(_) | Given::Computed if !key.contains('-') => name.replace('-', "_"),
        _ => name.to_owned(),
    };
    let names: Vec<_> = specs.iter().map(|spec| spell(spec.name)).collect();
    Problem::unknown(
        format!("`{pass}` has no option `{key}`"),
        key,
        names.iter().map(String::as_str),
    )
}
