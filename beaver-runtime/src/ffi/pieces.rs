//! What cutting a module into pieces needs of MLIR: the contents of attributes, locations, names and constants.

use super::boundary::{PointerCallback, Sink, bytes, collect_bytes, collect_pointers, string_ref};
use super::handles::{Attr, Ctx, Loc, Op, Type, methods};
use crate::support::Unpoisoned;
use mlir_sys::*;
use std::collections::BTreeSet;
use std::ffi::c_void;
use std::sync::Mutex;

#[repr(C)]
struct RawConstant {
    bytes: MlirStringRef,
    name: MlirStringRef,
    alignment: usize,
}

type MapLocation = unsafe extern "C" fn(*mut c_void, MlirLocation) -> MlirLocation;

unsafe extern "C" {
    fn beaverOperationProperties(op: MlirOperation) -> MlirAttribute;
    fn beaverOperationDiscardables(op: MlirOperation) -> MlirAttribute;
    fn beaverLocationAttribute(location: MlirLocation) -> MlirAttribute;
    fn beaverAttributePrintWhole(attribute: MlirAttribute, sink: Sink);
    fn beaverAttributeMentions(root: MlirAttribute, report: PointerCallback, data: *mut c_void);
    fn beaverAttributeIsDistinct(attribute: MlirAttribute) -> bool;
    fn beaverOperationMapLocations(root: MlirOperation, map: MapLocation, data: *mut c_void);
    fn beaverOperationRenameUses(root: MlirOperation, count: usize, pairs: *const MlirStringRef);
    fn beaverAttributeConstant(attribute: MlirAttribute, result: *mut RawConstant) -> bool;
    fn beaverConstantAttribute(ty: MlirType, constant: RawConstant) -> MlirAttribute;
    fn beaverResourceNames(context: MlirContext, sink: Sink);
    fn beaverResourceForget(context: MlirContext, name: MlirStringRef);
    fn beaverResourceReset(attribute: MlirAttribute, length: usize) -> *mut u8;
    fn beaverStandInAttribute(ty: MlirType, text: MlirStringRef) -> MlirAttribute;
    fn beaverAttributeStandIn(attribute: MlirAttribute) -> MlirStringRef;
}

/// The elements of a `dense<..>` or of a `dense_resource`, as MLIR keeps them.
pub(crate) struct Constant<'a> {
    pub(crate) bytes: &'a [u8],
    /// The name and the alignment of a resource.
    pub(crate) resource: Option<(&'a [u8], usize)>,
}

/// What a location is made of.
pub(crate) enum Shape<'c> {
    /// A file, and the line and column of the start and of the end.
    FileRange(&'c [u8], [u32; 4]),
    Named(&'c [u8], Loc<'c>),
    Call([Loc<'c>; 2]),
    /// Its parts, and its metadata.
    Fused(Vec<Loc<'c>>, Option<Attr<'c>>),
    Other(Attr<'c>),
}

unsafe extern "C" fn map_location<'c, F: FnMut(Loc<'c>) -> Loc<'c>>(
    map: *mut c_void,
    location: MlirLocation,
) -> MlirLocation {
    // SAFETY: `map` is the closure that `map_locations` borrows for the whole of its call.
    unsafe { (*map.cast::<F>())(Loc::new(location)).0 }
}

impl<'c> Op<'c> {
    /// Replaces each location in a file, wherever it stands in a location inside the op. `map` must not panic.
    pub(crate) fn map_locations<F: FnMut(Loc<'c>) -> Loc<'c>>(self, mut map: F) {
        // SAFETY: the op is live, and the callback is given the closure of its own type.
        unsafe { beaverOperationMapLocations(self.0, map_location::<F>, (&raw mut map).cast()) }
    }

    methods! {
        /// Its properties and its other attributes, which together are all that its generic form shows.
        fn properties_and_attributes(self) -> [Option<Attr<'c>>; 2] {
            [beaverOperationProperties(self.0), beaverOperationDiscardables(self.0)].map(Attr::optional)
        }
        /// Gives each use of a pair's first name its second, all at once.
        fn rename_uses(self, pairs: &[(String, String)]) {
            let names: Vec<_> = pairs.iter().flat_map(|(old, new)| [string_ref(old), string_ref(new)]).collect();
            beaverOperationRenameUses(self.0, names.len(), names.as_ptr());
        }
    }
}

impl<'c> Attr<'c> {
    methods! {
        /// Its text with nothing elided.
        fn whole_text(self) -> Vec<u8> { collect_bytes(|sink| beaverAttributePrintWhole(self.0, sink)) }
        /// The symbols, distinct attributes and resources inside it, which its text only names.
        fn mentions(self) -> Vec<Attr<'c>> {
            let found = collect_pointers(|report, data| beaverAttributeMentions(self.0, report, data));
            found.into_iter().map(|ptr| Attr::new(MlirAttribute { ptr })).collect()
        }
        fn root_symbol(self) -> Option<&'c [u8]> {
            mlirAttributeIsASymbolRef(self.0).then(|| bytes(mlirSymbolRefAttrGetRootReference(self.0)))
        }
        fn is_distinct(self) -> bool { beaverAttributeIsDistinct(self.0) }
        /// Dense elements that are all equal do not count.
        fn constant(self) -> Option<Constant<'c>> {
            let mut raw = RawConstant { bytes: string_ref(""), name: string_ref(""), alignment: 0 };
            beaverAttributeConstant(self.0, &mut raw).then(|| Constant {
                bytes: bytes(raw.bytes),
                resource: (raw.alignment > 0).then(|| (bytes(raw.name), raw.alignment)),
            })
        }
        /// Has `fill` give a `dense_resource` other bytes. Nothing may still borrow those of [`Self::constant`].
        fn refill(self, length: usize, fill: impl FnOnce(&mut [u8]) -> Option<()>) -> Option<()> {
            let start = std::ptr::NonNull::new(beaverResourceReset(self.0, length))?;
            fill(std::slice::from_raw_parts_mut(start.as_ptr(), length))
        }
        /// The text of what [`Type::stand_in`] made, and nothing for any other attribute.
        fn stand_in_text(self) -> &'c [u8] { bytes(beaverAttributeStandIn(self.0)) }
    }
}

impl<'c> Type<'c> {
    methods! {
        /// `None` if the bytes do not fit the type.
        fn constant(self, constant: &Constant<'_>) -> Option<Attr<'c>> {
            let (name, alignment) = constant.resource.unwrap_or((b"", 0));
            let raw = RawConstant { bytes: string_ref(constant.bytes), name: string_ref(name), alignment };
            Attr::optional(beaverConstantAttribute(self.0, raw))
        }
        /// Elements of this type that hold only `text`.
        fn stand_in(self, text: &[u8]) -> Option<Attr<'c>> {
            self.shape().map(|_| Attr::new(beaverStandInAttribute(self.0, string_ref(text))))
        }
    }
}

impl<'c> Loc<'c> {
    methods! {
        fn shape(self) -> Shape<'c> {
            let at = self.0;
            if mlirLocationIsAFileLineColRange(at) {
                let numbers = [
                    mlirLocationFileLineColRangeGetStartLine(at),
                    mlirLocationFileLineColRangeGetStartColumn(at),
                    mlirLocationFileLineColRangeGetEndLine(at),
                    mlirLocationFileLineColRangeGetEndColumn(at),
                ];
                Shape::FileRange(bytes(mlirIdentifierStr(mlirLocationFileLineColRangeGetFilename(at))), numbers.map(i32::cast_unsigned))
            } else if mlirLocationIsAName(at) {
                Shape::Named(bytes(mlirIdentifierStr(mlirLocationNameGetName(at))), Self::new(mlirLocationNameGetChildLoc(at)))
            } else if mlirLocationIsACallSite(at) {
                Shape::Call([mlirLocationCallSiteGetCallee(at), mlirLocationCallSiteGetCaller(at)].map(Self::new))
            } else if mlirLocationIsAFused(at) {
                let mut parts = vec![at; mlirLocationFusedGetNumLocations(at) as usize];
                mlirLocationFusedGetLocations(at, parts.as_mut_ptr());
                Shape::Fused(parts.into_iter().map(Self::new).collect(), Attr::optional(mlirLocationFusedGetMetadata(at)))
            } else {
                Shape::Other(Attr::new(beaverLocationAttribute(at)))
            }
        }
    }
}

/// The contexts in which a user's code may have read a line or a column.
static LOCATIONS_READ: Mutex<BTreeSet<usize>> = Mutex::new(BTreeSet::new());

impl<'c> Ctx<'c> {
    pub(crate) fn note_location_read(self) {
        LOCATIONS_READ.lock().unpoisoned().insert(self.address());
    }

    /// Whether that was noted since the last call.
    pub(crate) fn take_location_read(self) -> bool {
        LOCATIONS_READ.lock().unpoisoned().remove(&self.address())
    }

    methods! {
        /// The location that [`Shape::FileRange`] describes.
        fn file_range(self, file: &[u8], numbers: [u32; 4]) -> Loc<'c> {
            let [line, column, last_line, last_column] = numbers;
            Loc::new(match (line, column) == (last_line, last_column) {
                true => mlirLocationFileLineColGet(self.0, string_ref(file), line, column),
                false => mlirLocationFileLineColRangeGet(self.0, string_ref(file), line, column, last_line, last_column),
            })
        }
    }
}

impl Ctx<'_> {
    methods! {
        fn resource_names(self) -> BTreeSet<Vec<u8>> {
            let mut names = BTreeSet::new();
            beaverResourceNames(self.0, Sink::new(&mut |name: &[u8]| _ = names.insert(name.to_vec())));
            names
        }
        /// Lets another resource have this name. No op may still use the one that has it.
        fn forget_resource(self, name: &[u8]) { beaverResourceForget(self.0, string_ref(name)) }
    }
}
