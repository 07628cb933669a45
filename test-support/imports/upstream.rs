//! Compares the text of MLIR's dialects with that of their imported copies.
//!
//! Each op is made many times at random. An instance counts if MLIR itself reads back what it prints for it. The copy
//! must then print the same text, and read that text as the same op. Few instances are valid, so nothing is verified,
//! and MLIR may crash on one. Each batch therefore runs in a process of its own.

use super::{DECLARED, PREFIX, with_dialects};
use crate::any_op::{Maker, with_maker};

use beaver_plan::__internal::dialect::upstream::table;
use beaver_plan::__internal::dialect::{Constraint, Definition, Field, Trait};

use beaver_runtime::__private::probes::{generic_text, reprinted};
use beaver_runtime::ir::Builder;
use beaver_runtime::{Callback, ContextOptions, Error, Plan, Runtime};
use regex::{Captures, Regex};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::Path;
use std::process::ExitCode;

const ATTEMPTS_IN_A_BATCH: usize = 60;
const MOST_BATCHES: u64 = 12;
const LEAST_INSTANCES: usize = 16;
const MOST_OPERANDS: usize = 16;

/// What a batch reports as it goes.
#[derive(Serialize, Deserialize)]
enum Event {
    /// The copy is about to be given this text.
    Trying(String),
    /// The copy agreed on an instance that has these of the optional attributes.
    Agreed(Vec<String>),
    /// The copy refused an instance that is not valid.
    Refused(String),
    Differed(Cause, String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Cause {
    /// The format leaves out a type that only C++ can work out, or shows a property that only C++ prints.
    TextNeedsCpp,
    /// It holds a type or an attribute that C++ verifies, or gives an interface.
    ItemInCpp,
    /// It has a property or a default that only C++ can hold.
    PropertyInCpp,
    /// The copy refused each instance, and so did MLIR's verifier.
    OnlyInvalidInstances,
    /// No random instance was found that MLIR reads back.
    NoInstance,
    Other,
}

struct Copies {
    definitions: BTreeMap<String, Definition>,
    /// The full names of the ops whose syntax TableGen declares.
    declared: BTreeSet<String>,
    names: Regex,
    arguments: Regex,
    values: Regex,
    mismatch: Regex,
}

fn reprint(b: &Builder<'_>, text: &str, is_generic: bool) -> Result<String, Error> {
    // SAFETY: only a process that was forked for one batch gets here, and it may die.
    unsafe { reprinted(b, text, is_generic) }
}

/// Types that some ops need, and that only their C++ names.
const MORE_TYPES: [&str; 8] = [
    "vector<[8]xf16>",
    "vector<[8]xi16>",
    "vector<[16]xi8>",
    "vector<[4]xi1>",
    "vector<[8]xi1>",
    "vector<[16]xi1>",
    "vector<16xf32>",
    "vector<8xf64>",
];

impl Copies {
    /// Each type that some op's constraint names exactly, so that an instance can meet it.
    fn wanted_types(&self) -> Vec<String> {
        let constraints = self
            .definitions
            .values()
            .flat_map(|copy| copy.ops.iter().flat_map(|op| op.constraints()));
        let exact = constraints.flat_map(Constraint::parts).filter_map(|part| match part {
            Constraint::Exact(text) => Some(text.replace(PREFIX, "")),
            _ => None,
        });
        Vec::from_iter(BTreeSet::from_iter(exact.chain(MORE_TYPES.map(str::to_owned))))
    }

    /// Renames the ops of `dialect` in generic text, and those of its items that the copy has. It returns `None` if an op
    /// inside the one that is named `outer` has no format in the copy.
    fn renamed(&self, dialect: &str, outer: &str, text: &str) -> Option<String> {
        let copy = &self.definitions[dialect];
        let (module, body) = text.split_once('\n')?;
        let mut has_formats = true;
        let renamed = self.names.replace_all(body, |found: &Captures<'_>| {
            let (whole, [sigil, owner, mark, name]) = found.extract();
            if owner != dialect || (sigil != "\"" && copy.item(name, sigil == "!").is_none()) {
                return whole.to_owned();
            }
            if sigil == "\"" && name != outer {
                has_formats &= copy.ops.iter().any(|op| op.name == name && op.syntax.is_some());
            }
            format!("{sigil}{PREFIX}{owner}{mark}{name}")
        });
        if has_formats { Some(format!("{module}\n{renamed}")) } else { None }
    }

    /// A module that defines the block that an op in the maker's function branches to, and a value for each operand.
    fn around(&self, maker: &Maker<'_, '_>, op: &str) -> String {
        let mut text = "\"test.around\"() ({\n".to_owned();
        let (head, regions) = op.split_at(op.find('\n').unwrap_or(op.len()));
        let mut define = |name: String, argument: &str| {
            if let Some(ty) = maker.types().get(argument.parse::<usize>().unwrap()) {
                text += &format!("{name} = \"test.value\"() : () -> ({ty})\n");
            }
            name
        };
        let mut operands = 0..;
        let head = self.arguments.replace_all(head, |found: &Captures<'_>| {
            define(format!("%operand{}", operands.next().unwrap()), &found[1])
        });
        let used = self.arguments.captures_iter(regions).map(|found| found.extract::<1>());
        for (name, [argument]) in BTreeSet::from_iter(used) {
            define(name.to_owned(), argument);
        }
        format!("{text}{head}{regions}\n^bb1:\n\"test.end\"() : () -> ()\n}}) : () -> ()")
    }

    /// The generic form of what MLIR reads from `custom`, once each operand has the type that the format implies.
    fn settled(&self, b: &Builder<'_>, mut custom: String) -> Option<String> {
        for _ in 0..MOST_OPERANDS {
            let error = match reprint(b, &custom, true) {
                Ok(generic) => return Some(generic),
                Err(error) => error.to_string(),
            };
            let (_, [value, wanted]) = self.mismatch.captures(&error)?.extract();
            let definition = format!("{value} = \"test.value\"() : () -> ");
            let (before, rest) = custom.split_once(&definition)?;
            custom = format!("{before}{definition}({wanted})\n{}", rest.split_once('\n')?.1);
        }
        None
    }

    /// The first lines in which the copy's text differs from MLIR's. The names of values are left out unless
    /// `has_names`, since C++ gives most of them.
    fn difference(&self, theirs: &str, ours: &str, has_names: bool) -> Option<String> {
        let lines = |text: &str| {
            let text = text.replace(PREFIX, "");
            let text = if has_names { text.into() } else { self.values.replace_all(&text, "%") };
            // The copy gives a region the one block that it needs, where MLIR leaves that to the verifier.
            Vec::from_iter(
                text.lines().map(str::trim).filter(|line| *line != "^bb0:").map(str::to_owned),
            )
        };
        let (theirs, ours) =
            lines(theirs).into_iter().zip(lines(ours)).find(|(one, other)| one != other)?;
        Some(format!("MLIR: {theirs}\n      copy: {ours}"))
    }

    /// Makes one instance, and reports how the copy does on it if it counts.
    fn attempt(&self, maker: &mut Maker<'_, '_>, position: usize, log: &mut File) -> Option<()> {
        let entry = &table().ops[position];
        let (dialect, name) = entry.line.name.split_once('.')?;
        let b = maker.builder();
        let op = maker.op(position).ok()?;
        let source = self.around(maker, &generic_text(op));
        // Printing verifies an op, and one that is not valid has the generic form.
        let is_valid = !op.to_string().contains(&format!("\"{}\"", entry.line.name));
        let optional = entry.op().attributes.iter().filter(|field| !field.is_required());
        let present = optional.filter(|field| op.attribute(&field.name).is_some());
        let present = Vec::from_iter(present.map(|field| field.name.clone()));
        b.erase(op).ok()?;
        let generic = self.settled(b, reprint(b, &source, false).ok()?)?;
        let custom = reprint(b, &generic, false).ok()?;
        if reprint(b, &custom, true).ok()? != generic {
            return None;
        }
        let renamed = self.renamed(dialect, name, &generic)?;

        let mut report = |event: Event| {
            log.write_all((serde_json::to_string(&event).unwrap() + "\n").as_bytes()).unwrap();
        };
        report(Event::Trying(renamed.clone()));
        let copy = self.definitions[dialect].ops.iter().find(|op| op.name == name)?;
        let texts = reprint(b, &renamed, false)
            .and_then(|printed| Ok((reprint(b, &printed, true)?, printed)));
        let has_names = is_valid && copy.has(Trait::NamedResults);
        let difference = match &texts {
            Ok((read, printed)) => self
                .difference(&custom, printed, has_names)
                .or_else(|| self.difference(&generic, read, false)),
            Err(error) => error.to_string().lines().next().map(str::to_owned),
        };
        let is_lost = |field: &Field| {
            let own = copy.attributes.iter().find(|own| own.name == field.name);
            field.is_property || (field.has_default() && own.is_some_and(|own| !own.has_default()))
        };
        // A type that is inferred for an op that is not valid means nothing, as long as it gives the same text.
        let has_same_text = texts.as_ref().is_ok_and(|(read, _)| {
            reprint(b, read, false)
                .is_ok_and(|again| self.difference(&custom, &again, false).is_none())
        });
        report(match difference {
            None => Event::Agreed(present),
            Some(text) if copy.syntax.is_none() => Event::Differed(Cause::TextNeedsCpp, text),
            // The copy's parser checks types that MLIR leaves to the verifier.
            Some(text) if !is_valid && (texts.is_err() || has_same_text) => Event::Refused(text),
            Some(text) if reprint(b, &renamed, true).is_err() => {
                Event::Differed(Cause::ItemInCpp, text)
            }
            Some(text) if entry.op().attributes.iter().any(is_lost) => {
                Event::Differed(Cause::PropertyInCpp, text)
            }
            Some(text) => Event::Differed(Cause::Other, text),
        });
        Some(())
    }

    fn batch(&self, maker: &mut Maker<'_, '_>, position: usize, seed: u64) -> Vec<Event> {
        let mut log = tempfile::tempfile().unwrap();
        maker.seed(seed, position);
        // SAFETY: the runtime has no other threads, and the child leaves without running destructors.
        unsafe {
            let child = libc::fork();
            if child == 0 {
                libc::alarm(20);
                libc::close(libc::STDERR_FILENO);
                let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
                    let attempts = 0..ATTEMPTS_IN_A_BATCH;
                    let counted = attempts.filter_map(|_| self.attempt(maker, position, &mut log));
                    counted.take(LEAST_INSTANCES).count()
                }));
                libc::_exit(0);
            }
            libc::waitpid(child, std::ptr::null_mut(), 0);
        }
        let mut text = String::new();
        log.rewind().and_then(|()| log.read_to_string(&mut text)).unwrap();
        text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// How many optional attributes of the op were seen both present and absent, and how many it has.
    fn compare(
        &self,
        maker: &mut Maker<'_, '_>,
        position: usize,
    ) -> Result<(usize, usize), (Cause, String)> {
        let fields = table().ops[position].op().attributes.iter();
        let optional =
            Vec::from_iter(fields.filter(|field| !field.has_default() && !field.is_required()));
        let mut instances = Vec::<Vec<String>>::new();
        let mut both_ways = 0;
        let mut refusal = None;
        for seed in 0..MOST_BATCHES {
            let events = self.batch(maker, position, seed);
            if let Some(Event::Trying(text)) = events.last() {
                return Err((Cause::Other, format!("the copy crashes on {text}")));
            }
            for event in events {
                match event {
                    Event::Trying(_) => {}
                    Event::Refused(text) => refusal = Some(text),
                    Event::Agreed(present) => instances.push(present),
                    Event::Differed(cause, text) => return Err((cause, text)),
                }
            }
            let having = |name| instances.iter().filter(|present| present.contains(name)).count();
            let counts = optional.iter().map(|field| having(&field.name));
            both_ways = counts.filter(|count| (1..instances.len()).contains(count)).count();
            if instances.len() >= LEAST_INSTANCES && both_ways == optional.len() {
                break;
            }
        }
        if instances.is_empty() {
            return Err(refusal.map_or((Cause::NoInstance, String::new()), |text| {
                (Cause::OnlyInvalidInstances, text)
            }));
        }
        Ok((both_ways, optional.len()))
    }
}

/// Compares each op whose name starts with the program's argument, and lists those that differ by cause. `folder` is
/// where the first stage wrote.
pub fn compare(dialects: &[Callback], folder: &Path) -> ExitCode {
    let wanted = std::env::args().nth(1).unwrap_or_default();
    let declared = std::fs::read_to_string(folder.join(DECLARED)).unwrap();
    let options = ContextOptions::new().with_allow_unregistered(true);
    let (plan, definitions) =
        with_dialects(Plan::new().set_context_options(options).unwrap(), dialects);
    let by_old_name =
        definitions.into_iter().map(|copy| (copy.name[PREFIX.len()..].to_owned(), copy));
    let copies = Copies {
        definitions: by_old_name.collect(),
        declared: declared.lines().map(str::to_owned).collect(),
        names: Regex::new(r#"([!#"])(\w+)([.<])([\w.]+)"#).unwrap(),
        arguments: Regex::new(r"%arg(\d+)").unwrap(),
        values: Regex::new(r"%[\w.#-]+(:\d+)?(, %[\w.-]+(:\d+)?)* =|%[\w.#-]+").unwrap(),
        mismatch: Regex::new(
            r"use of value '(%\w+)' expects different type than prior uses: '(.*)' vs",
        )
        .unwrap(),
    };
    let mut differing = BTreeMap::<Cause, Vec<(&str, String)>>::new();
    let [mut ops, mut agreeing, mut both_ways, mut optional] = [0; 4];
    let runtime = Runtime::builder().no_cache().threads(1).build().unwrap();
    let compared = runtime.with_context(&plan, |context| {
        with_maker(context, &copies.wanted_types(), |maker| {
            for (position, entry) in table().ops.iter().enumerate() {
                let name = entry.line.name;
                if !copies.declared.contains(name) || !name.starts_with(&wanted) {
                    continue;
                }
                ops += 1;
                match copies.compare(maker, position) {
                    Ok((seen, all)) => {
                        agreeing += 1;
                        both_ways += seen;
                        optional += all;
                    }
                    Err((cause, text)) => differing.entry(cause).or_default().push((name, text)),
                }
            }
        })
    });
    compared.unwrap();
    for (cause, all) in &differing {
        println!("{cause:?}: {}", all.len());
        for (name, text) in all {
            println!("  {name}\n      {text}");
        }
    }
    let in_cpp = differing.get(&Cause::TextNeedsCpp).map_or(0, Vec::len);
    println!("{ops} ops have a format, which for {in_cpp} needs C++");
    let ops = ops - in_cpp;
    println!("{agreeing} of the other {ops} read and print as MLIR's do");
    println!(
        "{both_ways} of their {optional} optional attributes were seen both present and absent"
    );
    // The importer says which formats need C++, so their share has a bound too.
    if agreeing * 100 >= ops * 98 && ops > 0 && in_cpp * 30 <= ops {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}
