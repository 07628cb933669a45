//! Joins the summaries and signatures of lowered pieces into those of their module, so that it need not be read.

use super::link::Linked;
use super::stored::{Lowered, StoredPiece};
use crate::artifact::{Initialiser, Position, Reach, Signatures, Symbol, SymbolSummary};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// Also lists the symbols in the body. It gives nothing if only the module as a whole can tell.
pub(crate) fn summarise(
    linked: &mut Linked<'_>,
    pieces: &[StoredPiece<'_>],
) -> Option<(SymbolSummary, Signatures)> {
    let lowered: Vec<_> =
        pieces.iter().map(|piece| piece.lowered.as_ref()).collect::<Option<_>>()?;
    let header = lowered.first()?.summary.header;
    // Assembly can name a private symbol of another piece.
    let is_plain = |summary: &SymbolSummary| {
        summary.whole.is_none()
            && summary.header == header
            && !summary.symbols.iter().any(|symbol| symbol.has_assembly)
    };
    if !lowered.iter().all(|piece| is_plain(&piece.summary)) {
        return None;
    }

    // The member that each symbol of each piece's summary is.
    let summarised = |piece: &StoredPiece<'_>| {
        Vec::from_iter((0..piece.members.len()).filter(|at| piece.members[*at].is_summarised))
    };
    let members: Vec<_> = pieces.iter().map(summarised).collect();
    let symbol_of =
        |&(piece, member): &Position| Some((piece, members[piece].binary_search(&member).ok()?));
    let kept: Vec<_> = linked.body.ops.iter().flatten().filter_map(symbol_of).collect();
    let numbers: FxHashMap<_, _> = kept.iter().copied().zip(0..).collect();
    let number = |piece: usize, symbol: usize| {
        numbers.get(&symbol_of(&linked.targets[piece][members[piece][symbol]])?).copied()
    };

    let mut summary = SymbolSummary { header, ..SymbolSummary::default() };
    let mut distinct = FxHashMap::default();
    for &(piece, symbol) in &kept {
        let symbol = &lowered[piece].summary.symbols[symbol];
        let mut renumber = |attribute: &usize| {
            let next = distinct.len();
            *distinct.entry((piece, *attribute)).or_insert(next)
        };
        summary.symbols.push(Symbol {
            name: linked.body.parts[piece]
                .new_name(&symbol.name)
                .unwrap_or(&symbol.name)
                .to_owned(),
            references: symbol
                .references
                .iter()
                .map(|other| number(piece, *other))
                .collect::<Option<_>>()?,
            distinct_attributes: symbol.distinct_attributes.iter().map(&mut renumber).collect(),
            ..symbol.clone()
        });
    }
    for (piece, Lowered { summary: own, .. }) in lowered.iter().enumerate() {
        for (from, to) in [
            (&own.constructors, &mut summary.constructors),
            (&own.destructors, &mut summary.destructors),
        ] {
            for initialiser in from {
                to.push(Initialiser { symbol: number(piece, initialiser.symbol)?, ..*initialiser });
            }
        }
    }
    let signatures = signatures(&lowered, &summary)?;
    linked.body.symbols = kept;
    Some((summary, signatures))
}

fn signatures(pieces: &[&Lowered], summary: &SymbolSummary) -> Option<Signatures> {
    let undefined: FxHashSet<_> = summary
        .symbols
        .iter()
        .filter(|symbol| !symbol.is_defined)
        .map(|symbol| &symbol.name)
        .collect();
    let imports = pieces
        .iter()
        .flat_map(|piece| &piece.signatures.imports)
        .filter(|(name, _)| undefined.contains(name));
    let mut all = Signatures {
        functions: pieces.iter().flat_map(|piece| piece.signatures.functions.clone()).collect(),
        imports: imports.map(|(name, ty)| (name.clone(), ty.clone())).collect(),
    };
    let reaches = pieces
        .iter()
        .flat_map(|piece| &piece.reaches)
        .map(|(name, reaches)| (name.as_str(), reaches))
        .collect();
    let mut is_settled = true;
    all.settle_writes(|function, argument| {
        let verdict = may_write(&reaches, function, argument);
        is_settled &= verdict.is_some();
        verdict.unwrap_or(true)
    });
    is_settled.then_some(all)
}

/// It gives nothing if the pointer comes back from another piece, or reaches one through memory.
fn may_write(
    reaches: &FxHashMap<&str, &BTreeMap<usize, Reach>>,
    function: &str,
    argument: usize,
) -> Option<bool> {
    let mut pending = vec![(function, argument, false)];
    let mut seen = FxHashSet::default();
    let mut is_clear = true;
    while let Some(visit @ (function, argument, is_called)) = pending.pop() {
        if !seen.insert(visit) {
            continue;
        }
        let reach = reaches.get(function)?.get(&argument)?;
        if reach.is_written {
            return Some(true);
        }
        is_clear &= !(reach.is_held_elsewhere || (is_called && reach.is_returned));
        pending.extend(
            reach.passed_on.iter().map(|(callee, argument)| (callee.as_str(), *argument, true)),
        );
    }
    is_clear.then_some(false)
}
