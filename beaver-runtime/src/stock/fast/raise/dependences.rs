//! Checks that a nest gives the same results if each group of stores runs all its iterations before the next group starts.
//!
//! Different memrefs count as apart here, since the code checks that. So does it that no two iterations store to one element.

use super::super::kernels::have_one_root;
use super::nest::{Access, Array, Group, Nest, Outcome};

fn accesses<'g, 'a>(group: &'g Group<'a>) -> impl Iterator<Item = &'g Access<'a>> {
    group.stores.iter().chain(&group.loads).map(|(access, _)| access)
}

fn stores<'n, 'a>(nest: &'n Nest<'a>) -> impl Iterator<Item = &'n Access<'a>> {
    nest.groups.iter().flat_map(|group| &group.stores).map(|(store, _)| store)
}

/// Whether two accesses can meet only in one iteration of a loop.
fn meet_in_step<'a>(nest: &Nest<'a>, [first, second]: [&Access<'a>; 2], index: usize) -> bool {
    let mut axes = first.indices.iter().zip(&second.indices);
    axes.any(|(left, right)| {
        left == right && left.loops() == [index] && left.factor(Some(index)).known().is_some()
    }) || first.indices == second.indices
        && first.loops().contains(&index)
        && stores(nest).any(|store| store.is_same_element(first))
}

/// Whether a load gives the same value just before the first store of a group.
fn can_wait<'a>(nest: &Nest<'a>, load: &Access<'a>, group: &Group<'a>) -> bool {
    let entered = group.around().iter().find(|index| !load.around.contains(index));
    let first = group.stores[0].0.time;
    let until = entered.map_or(first, |index| nest.loops[*index].end);
    let between = load.time.min(until)..load.time.max(until);
    let is_own = |store: &Access<'a>| {
        entered.is_none()
            && group
                .stores
                .iter()
                .any(|(own, _)| own.time == store.time && own.array == store.array)
    };
    !stores(nest)
        .any(|store| store.array == load.array && between.contains(&store.time) && !is_own(store))
}

pub(super) fn check(nest: &Nest<'_>) -> Outcome {
    let arrays = nest.groups.iter().flat_map(accesses).map(|access| access.array);
    let arrays = Vec::from_iter(arrays.chain(nest.searched.iter().copied().map(Array::Given)));
    for store in stores(nest) {
        let is_alias = |other: &Array<'_>| match (store.array, *other) {
            (Array::Given(own), Array::Given(other)) => {
                (own != other || nest.searched.contains(&own)) && have_one_root(own, other)
            }
            _ => false,
        };
        if arrays.iter().any(is_alias) {
            return Err("it may read what it writes elsewhere");
        }
        // A temporary array is to be no larger than what the nest stores anyway.
        let is_as_large = |other: &Access<'_>| {
            matches!(other.array, Array::Given(_))
                && store.loops().iter().all(|index| other.loops().contains(index))
        };
        if store.loops().len() > 1 && !stores(nest).any(is_as_large) {
            return Err("what its loops carry would take too much memory");
        }
    }
    for (position, group) in nest.groups.iter().enumerate() {
        for (load, _) in &group.loads {
            let is_elsewhere = |(store, _): &(Access<'_>, _)| {
                store.array == load.array && !store.is_same_element(load)
            };
            if group.stores.iter().any(is_elsewhere) || !can_wait(nest, load, group) {
                return Err("an iteration reads what another writes");
            }
        }
        for later in &nest.groups[position + 1..] {
            let shared = Vec::from_iter(
                group.around().iter().filter(|index| later.around().contains(index)),
            );
            for (writer, other) in [(group, later), (later, group)] {
                let pairs = writer
                    .stores
                    .iter()
                    .flat_map(|(store, _)| accesses(other).map(move |access| [store, access]));
                let mut pairs = pairs.filter(|[store, access]| store.array == access.array);
                if !pairs.all(|pair| shared.iter().all(|index| meet_in_step(nest, pair, **index))) {
                    return Err("an iteration reads what another writes");
                }
            }
        }
    }
    Ok(())
}
