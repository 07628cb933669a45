//! Cuts a module into units, each keyed by exactly what LLVM will be given for it.
//!
//! In a unit a private symbol is known only by its position, and gets its name back when units are
//! merged. So renumbering `__constant_3` changes no key.

use super::glue::Glue;
use super::purpose::Purpose;
use crate::artifact::{Linked, SMALL, Signatures, Symbol, SymbolSummary};
use crate::cache::Constants;
use crate::support::{Digest, Hasher, encode};
use crate::target::Resolved;
use beaver_plan::{Limits, Plan};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use std::sync::Arc;

/// How much of other symbols' bodies one unit may see. Each makes it depend on one more.
const IMPORT_BUDGET: usize = 1024;

const LARGEST_GROUP: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Role {
    Own,
    /// Its body is there to be inlined, but another unit emits it.
    AvailableExternally,
    Declared,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Subject {
    /// The members that are its own, which come first.
    Symbols,
    Glue(Glue),
    /// The linked bitcode.
    Runtime,
    /// Every symbol, and the glue.
    Whole(Glue),
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Unit {
    pub(super) key: Digest,
    pub(super) subject: Subject,
    pub(super) members: Vec<(usize, Role)>,
}

/// What all the units of a module are compiled with.
#[derive(Clone)]
pub(super) struct Setting {
    pub(super) plan: Plan,
    pub(super) limits: Limits,
    pub(super) target: Resolved,
    pub(super) purpose: Purpose,
    pub(super) linked: Linked,
    pub(super) constants: Arc<Constants>,
}

/// Some units, with the IR that they are made from.
#[derive(Serialize, Deserialize)]
pub(super) struct Work {
    /// The artifact's encoded body, in which the parts that no unit needs are empty.
    pub(super) body: ByteBuf,
    pub(super) summary: SymbolSummary,
    pub(super) units: Vec<Unit>,
}

pub(super) fn placeholder(position: usize) -> String {
    format!("beaver.private.{position}")
}

pub(super) fn cut(
    summary: &SymbolSummary,
    signatures: &Signatures,
    target: &Resolved,
    purpose: Purpose,
    runtime: Option<Digest>,
    divides: bool,
) -> Vec<Unit> {
    let target_key = Hasher::for_key("target").field(target.describe_code()).finish();
    if !divides {
        let glue =
            Glue::new(summary, signatures, purpose, |symbol| summary.symbols[symbol].name.clone());
        let mut hasher = Hasher::new("whole module");
        hasher.field(target_key).number(purpose as usize).field(encode(summary));
        let key = hasher.field(encode(&glue)).field(encode(&runtime)).finish();
        return vec![Unit { key, subject: Subject::Whole(glue), members: Vec::new() }];
    }
    let mut units: Vec<_> = grouped(summary)
        .iter()
        .map(|own| unit(summary, own, target.level > 0, target_key))
        .collect();
    if let Some(runtime) = runtime {
        for unit in units.iter_mut().filter(|unit| unit.has_imports(summary)) {
            unit.key = Hasher::new("unit with a runtime").field(unit.key).field(runtime).finish();
        }
        let key = Hasher::new("runtime").field(target_key).field(runtime).finish();
        units.extend((purpose != Purpose::FurtherObject).then_some(Unit {
            key,
            subject: Subject::Runtime,
            members: Vec::new(),
        }));
    }
    let initialisers = summary.constructors.iter().chain(&summary.destructors);
    let members: Vec<_> =
        initialisers.map(|initialiser| (initialiser.symbol, Role::Declared)).collect();
    let glue = Glue::new(summary, signatures, purpose, |symbol| {
        match members.iter().position(|(member, _)| *member == symbol) {
            Some(position) if summary.symbols[symbol].is_private => placeholder(position),
            _ => summary.symbols[symbol].name.clone(),
        }
    });
    units.push(Unit {
        key: Hasher::new("glue").field(target_key).field(encode(&glue)).finish(),
        subject: Subject::Glue(glue),
        members,
    });
    units
}

/// The definitions that a public symbol, a comdat, a constructor or a destructor leads to, in order.
fn reachable(summary: &SymbolSummary) -> Vec<usize> {
    let symbols = &summary.symbols;
    let initialisers = summary
        .constructors
        .iter()
        .chain(&summary.destructors)
        .map(|initialiser| initialiser.symbol);
    let mut pending: Vec<_> = (0..symbols.len())
        .filter(|&symbol| !symbols[symbol].is_private || symbols[symbol].comdat.is_some())
        .chain(initialisers)
        .collect();
    let mut is_reached = vec![false; symbols.len()];
    while let Some(symbol) = pending.pop() {
        if !std::mem::replace(&mut is_reached[symbol], true) {
            pending.extend(&symbols[symbol].references);
        }
    }
    (0..symbols.len())
        .filter(|&symbol| {
            is_reached[symbol] && symbols[symbol].is_defined && symbols[symbol].data.is_none()
        })
        .collect()
}

/// What each unit emits. Small globals share one, since setting up LLVM costs more than any of them does.
fn grouped(summary: &SymbolSummary) -> Vec<Vec<usize>> {
    let mut groups = Vec::new();
    let mut open = Vec::new();
    for position in reachable(summary) {
        let symbol = &summary.symbols[position];
        if symbol.is_function
            || symbol.weight > SMALL
            || !symbol.references.is_empty()
            || symbol.comdat.is_some()
        {
            groups.push(vec![position]);
            continue;
        }
        open.push(position);
        // Contents decide where a group ends, so a global that is added or removed changes only its own.
        let digest = Hasher::new("group")
            .field(if symbol.is_private { "" } else { &symbol.name })
            .field(symbol.body)
            .finish();
        if digest.0[0] < 2 || open.len() == LARGEST_GROUP {
            groups.push(std::mem::take(&mut open));
        }
    }
    groups.extend((!open.is_empty()).then_some(open));
    groups
}

fn unit(summary: &SymbolSummary, own: &[usize], inlines: bool, target_key: Digest) -> Unit {
    let mut members: Vec<_> = own.iter().map(|member| (*member, Role::Own)).collect();
    let mut positions: FxHashMap<_, _> = own.iter().copied().zip(0..).collect();
    // For each member, the weight of the inlinable bodies on the way to it, and its own.
    let mut depths = vec![0; own.len()];
    let mut hasher = Hasher::new("unit");
    let mut budget = IMPORT_BUDGET;
    let mut next = 0;
    let mut distinct = FxHashMap::default();
    hasher.field(target_key).field(summary.header);
    while let Some(&(member, role)) = members.get(next) {
        let symbol = &summary.symbols[member];
        let depth = depths[next];
        next += 1;
        hasher
            .number(role as usize)
            .field(if symbol.is_private { "" } else { &symbol.name })
            .field(symbol.interface)
            .number(symbol.data.is_some().into())
            .number(symbol.is_defined.into());
        if role == Role::Declared {
            continue;
        }
        hasher
            .field(symbol.body)
            .field(encode(&symbol.comdat))
            .number(symbol.distinct_attributes.len());
        for attribute in &symbol.distinct_attributes {
            let count = distinct.len();
            hasher.number(*distinct.entry(attribute).or_insert(count));
        }
        hasher.number(symbol.references.len());
        for &reference in &symbol.references {
            let position = *positions.entry(reference).or_insert_with(|| {
                let used = &summary.symbols[reference];
                // Each call along a chain is inlined into the last, so a long one would be compiled over and over.
                let reach = depth
                    + if used.is_function && !used.is_always_inlined {
                        used.weight.max(1)
                    } else {
                        0
                    };
                let is_affordable = inlines && used.weight <= budget && reach <= SMALL;
                let is_imported = used.is_importable && (is_affordable || used.is_always_inlined);
                budget = budget.saturating_sub(if is_imported { used.weight } else { 0 });
                members.push((
                    reference,
                    if is_imported { Role::AvailableExternally } else { Role::Declared },
                ));
                depths.push(reach);
                members.len() - 1
            });
            hasher.number(position);
        }
    }
    Unit { key: hasher.finish(), subject: Subject::Symbols, members }
}

impl Unit {
    pub(super) fn defines<'o>(
        &self,
        summary: &'o SymbolSummary,
    ) -> impl Iterator<Item = &'o Symbol> {
        let own = self
            .members
            .iter()
            .take_while(|(_, role)| *role == Role::Own)
            .map(|(member, _)| &summary.symbols[*member]);
        own.chain(summary.symbols.iter().take(if matches!(self.subject, Subject::Whole(_)) {
            usize::MAX
        } else {
            0
        }))
    }

    pub(super) fn functions<'o>(
        &self,
        summary: &'o SymbolSummary,
    ) -> impl Iterator<Item = &'o str> {
        let symbols = self.defines(summary);
        symbols
            .filter(|symbol| symbol.is_function && symbol.is_defined)
            .map(|symbol| symbol.name.as_str())
    }

    /// Whether it names anything that the module only declares.
    pub(super) fn has_imports(&self, summary: &SymbolSummary) -> bool {
        self.members.iter().any(|(member, _)| !summary.symbols[*member].is_defined)
    }

    /// Such a unit is never cached, since its key cannot cover the files.
    pub(super) fn reads_files(&self, summary: &SymbolSummary) -> bool {
        let is_read = |(member, role): &(usize, Role)| {
            *role != Role::Declared && summary.symbols[*member].reads_files
        };
        match self.subject {
            Subject::Whole(_) => {
                summary.reads_files || summary.symbols.iter().any(|symbol| symbol.reads_files)
            }
            _ => self.members.iter().any(is_read),
        }
    }

    pub(super) fn weight(&self, summary: &SymbolSummary) -> usize {
        self.defines(summary).map(|symbol| symbol.weight).sum()
    }

    pub(super) fn name(&self, summary: &SymbolSummary) -> String {
        match self.subject {
            Subject::Symbols => summary.symbols[self.members[0].0].name.clone(),
            Subject::Glue(_) => "(entry points)".to_owned(),
            Subject::Runtime => "(the linked bitcode)".to_owned(),
            Subject::Whole(_) => "(the whole module)".to_owned(),
        }
    }

    /// The names in this unit's object of the symbols that are local to the program, and their own.
    pub(super) fn private_names<'o>(&self, summary: &'o SymbolSummary) -> Vec<(String, &'o str)> {
        let symbols = self.members.iter().map(|(member, _)| &summary.symbols[*member]).enumerate();
        symbols
            .filter(|(_, symbol)| symbol.is_private)
            .map(|(position, symbol)| (placeholder(position), symbol.name.as_str()))
            .collect()
    }
}
