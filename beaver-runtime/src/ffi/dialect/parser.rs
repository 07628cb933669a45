//! MLIR's parser, while it waits for a declared op, type or attribute to be read.

use crate::ffi::boundary::{bytes, string_ref};
use crate::ffi::handles::{Attr, Block, Ctx, Loc, Op, Type, methods};
use crate::ffi::ir::OwnedOp;
use mlir_sys::*;
use std::ffi::c_void;
use std::marker::PhantomData;
use std::ops::Deref;

type Data = *mut c_void;

/// An error has been reported at its position.
pub(crate) struct Reported;

pub(crate) type Parsed<T> = Result<T, Reported>;

/// The start of a token.
#[derive(Clone, Copy)]
pub(crate) struct SourcePosition(*const u8);

/// An operand's name, until its type is known.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub(crate) struct Unresolved([usize; 4]);

unsafe extern "C" {
    fn beaverParserContext(parser: Data) -> MlirContext;
    fn beaverParserPosition(parser: Data) -> *const u8;
    fn beaverParserNamePosition(parser: Data) -> *const u8;
    fn beaverParserLocation(parser: Data, position: *const u8) -> MlirLocation;
    fn beaverParserError(parser: Data, position: *const u8, message: MlirStringRef);
    fn beaverParserEat(parser: Data, literal: MlirStringRef) -> bool;
    fn beaverParserInteger(parser: Data, value: *mut i64) -> bool;
    fn beaverParserFloat(parser: Data, value: *mut f64) -> bool;
    fn beaverParserString(parser: Data) -> MlirAttribute;
    fn beaverParserSymbolName(parser: Data) -> MlirAttribute;
    fn beaverParserType(parser: Data, result: *mut MlirType) -> bool;
    fn beaverParserAttribute(parser: Data, is_optional: bool, result: *mut MlirAttribute) -> bool;
    fn beaverParserDictionary(parser: Data, with_keyword: bool) -> MlirAttribute;
    fn beaverParserOperand(parser: Data, operand: *mut Unresolved) -> bool;
    fn beaverParserSuccessor(parser: Data) -> MlirBlock;
    fn beaverParserRegion(
        parser: Data,
        state: Data,
        count: usize,
        names: *const Unresolved,
        types: *const MlirType,
        needs_block: bool,
        terminator: MlirStringRef,
    ) -> isize;
    fn beaverParserKeyword(parser: Data) -> MlirStringRef;
    fn beaverParserSkip(parser: Data) -> bool;
    fn beaverParserSizes(parser: Data) -> MlirAttribute;
    fn beaverParserAttributeOf(parser: Data, ty: MlirType) -> MlirAttribute;
    fn beaverParserResolve(
        parser: Data,
        state: Data,
        operand: *const Unresolved,
        ty: MlirType,
    ) -> bool;
    fn beaverStateRegionCount(state: Data) -> usize;
    fn beaverStateArrangeRegions(state: Data, count: usize, order: *const isize);
    fn beaverStateTrial(state: Data) -> MlirOperation;
    fn beaverStateAddAttribute(state: Data, name: MlirStringRef, value: MlirAttribute);
    fn beaverStateAddField(state: Data, position: usize, value: MlirAttribute);
    fn beaverStateAddResult(state: Data, ty: MlirType);
    fn beaverStateAddSuccessor(state: Data, block: MlirBlock);
    fn beaverStateAddDictionary(state: Data, dictionary: MlirAttribute);
}

fn unless_failed<T>(is_fine: bool, value: T) -> Parsed<T> {
    if is_fine { Ok(value) } else { Err(Reported) }
}

/// It is only ever lent for the length of one callback.
#[derive(Clone, Copy)]
pub(crate) struct Parser<'c> {
    raw: Data,
    /// Where a type or an attribute ends. MLIR would go on to read the text after it.
    end: Option<*const u8>,
    context: PhantomData<Ctx<'c>>,
}

impl<'c> Parser<'c> {
    pub(super) fn new(raw: Data, end: Option<*const u8>) -> Self {
        Self { raw, end, context: PhantomData }
    }

    /// For the public parser, which borrows a session that ends within the callback.
    pub(crate) fn unbound(self) -> Parser<'static> {
        Parser::new(self.raw, self.end)
    }

    /// The first byte of the next token.
    pub(crate) fn peek(&self) -> Option<u8> {
        self.upcoming().next()
    }

    /// The text from `start`, which is a position of this parser's, up to the next token.
    pub(crate) fn text_since(&self, start: SourcePosition) -> String {
        let length = self.position().0.addr().saturating_sub(start.0.addr());
        // SAFETY: both positions are in the one text, which outlives the parser.
        String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(start.0, length) }).into_owned()
    }

    pub(crate) fn is_at_end(&self) -> bool {
        self.end.is_some_and(|end| self.position().0 >= end)
    }

    /// The text from the next token on, which stays unread.
    pub(crate) fn upcoming(&self) -> impl Iterator<Item = u8> + Clone {
        let start = self.position().0;
        let count = if self.is_at_end() { 0 } else { usize::MAX };
        // SAFETY: the text ends in NUL, and reading stops there.
        (0..count).map(move |offset| unsafe { *start.add(offset) }).take_while(|byte| *byte != 0)
    }

    /// If the next token is the first of its line, the end of the line before.
    pub(crate) fn end_of_line(&self) -> Option<SourcePosition> {
        let start = self.position().0;
        // SAFETY: a name was read before any callback, and reading backwards stops there at the latest.
        let before =
            (1..).map(|offset| unsafe { (SourcePosition(start.sub(offset)), *start.sub(offset)) });
        before
            .take_while(|(_, byte)| byte.is_ascii_whitespace())
            .filter(|(_, byte)| *byte == b'\n')
            .last()
            .map(|(position, _)| position)
    }

    methods! {
        fn context(&self) -> Ctx<'c> { Ctx::new(beaverParserContext(self.raw)) }
        fn position(&self) -> SourcePosition { SourcePosition(beaverParserPosition(self.raw)) }
        fn location(&self, position: SourcePosition) -> Loc<'c> { Loc::new(beaverParserLocation(self.raw, position.0)) }
        fn error(&self, position: SourcePosition, message: &str) -> Reported {
            beaverParserError(self.raw, position.0, string_ref(message));
            Reported
        }
        /// Reads a keyword or punctuation, if that is next.
        fn eat(&self, literal: &str) -> bool { !self.is_at_end() && beaverParserEat(self.raw, string_ref(literal)) }
        fn keyword(&self) -> Option<&str> {
            if self.is_at_end() { None } else { str::from_utf8(bytes(beaverParserKeyword(self.raw))).ok().filter(|word| !word.is_empty()) }
        }
        /// Reads a keyword, a string, a symbol's name or a number, and drops it.
        fn skip(&self) -> Parsed<()> { unless_failed(beaverParserSkip(self.raw), ()) }
        /// Reads sizes such as `4x?x`, as a dense array.
        fn sizes(&self) -> Parsed<Attr<'c>> { Attr::optional(beaverParserSizes(self.raw)).ok_or(Reported) }
        /// Reads an attribute that is written without its type.
        fn attribute_of(&self, ty: Type<'c>) -> Parsed<Attr<'c>> { Attr::optional(beaverParserAttributeOf(self.raw, ty.0)).ok_or(Reported) }
        fn integer(&self) -> Parsed<i64> {
            let mut value = 0;
            unless_failed(beaverParserInteger(self.raw, &mut value), value)
        }
        fn float(&self) -> Parsed<f64> {
            let mut value = 0.0;
            unless_failed(beaverParserFloat(self.raw, &mut value), value)
        }
        fn string(&self) -> Parsed<Attr<'c>> { Attr::optional(beaverParserString(self.raw)).ok_or(Reported) }
        /// Reads `@name` as a string.
        fn symbol_name(&self) -> Parsed<Attr<'c>> { Attr::optional(beaverParserSymbolName(self.raw)).ok_or(Reported) }
        /// Reads attributes in braces. Without any, the dictionary is empty.
        fn dictionary(&self, with_keyword: bool) -> Parsed<Attr<'c>> { Attr::optional(beaverParserDictionary(self.raw, with_keyword)).ok_or(Reported) }
        fn optional_type(&self) -> Parsed<Option<Type<'c>>> {
            let mut ty = MlirType { ptr: std::ptr::null() };
            unless_failed(self.is_at_end() || beaverParserType(self.raw, &mut ty), Type::optional(ty))
        }
        fn attribute(&self, is_optional: bool) -> Parsed<Option<Attr<'c>>> {
            let mut attribute = MlirAttribute { ptr: std::ptr::null() };
            unless_failed(self.is_at_end() || beaverParserAttribute(self.raw, is_optional, &mut attribute), Attr::optional(attribute))
        }
    }
}

/// The parser of an op, with the op that it is putting together.
#[derive(Clone, Copy)]
pub(crate) struct OpParser<'c> {
    parser: Parser<'c>,
    state: Data,
}

impl<'c> Deref for OpParser<'c> {
    type Target = Parser<'c>;

    fn deref(&self) -> &Parser<'c> {
        &self.parser
    }
}

impl<'c> OpParser<'c> {
    pub(super) fn new(raw: Data, state: Data) -> Self {
        Self { parser: Parser::new(raw, None), state }
    }

    pub(crate) fn unbound(self) -> OpParser<'static> {
        OpParser { parser: self.parser.unbound(), state: self.state }
    }

    methods! {
        fn name_position(&self) -> SourcePosition { SourcePosition(beaverParserNamePosition(self.raw)) }
        fn operand(&self) -> Parsed<Unresolved> {
            let mut operand = Unresolved::default();
            unless_failed(beaverParserOperand(self.raw, &mut operand), operand)
        }
        fn successor(&self) -> Parsed<Block<'c>> { Block::optional(beaverParserSuccessor(self.raw)).ok_or(Reported) }
        /// Reads a region whose first block takes `arguments`, and returns its position among those that were read.
        fn region(&self, arguments: &[(Unresolved, Type<'c>)], needs_block: bool, terminator: Option<&str>) -> Parsed<usize> {
            let (names, types): (Vec<_>, Vec<_>) = arguments.iter().map(|(name, ty)| (*name, ty.0)).unzip();
            let terminator = string_ref(terminator.unwrap_or_default());
            usize::try_from(beaverParserRegion(self.raw, self.state, names.len(), names.as_ptr(), types.as_ptr(), needs_block, terminator)).or(Err(Reported))
        }
        /// Gives the op these of the regions that were read, and an empty one for each `None`. It does nothing, and
        /// returns false, unless each is named once.
        fn arrange_regions(&self, order: &[Option<usize>]) -> bool {
            let mut named = Vec::from_iter(order.iter().flatten().copied());
            named.sort_unstable();
            if !named.into_iter().eq(0..beaverStateRegionCount(self.state)) { return false }
            let order = Vec::from_iter(order.iter().map(|position| position.map_or(-1, |position| position as isize)));
            beaverStateArrangeRegions(self.state, order.len(), order.as_ptr());
            true
        }
        /// An op with the operands and the attributes that have been added.
        fn trial(&self) -> OwnedOp<'c> { OwnedOp(Op::new(beaverStateTrial(self.state))) }
        fn add_attribute(&self, name: &str, value: Attr<'c>) { beaverStateAddAttribute(self.state, string_ref(name), value.0) }
        /// As `add_attribute`, for the one at this position among the op's own.
        fn add_field(&self, position: usize, value: Attr<'c>) { beaverStateAddField(self.state, position, value.0) }
        fn add_operand(&self, operand: Unresolved, ty: Type<'c>) -> Parsed<()> { unless_failed(beaverParserResolve(self.raw, self.state, &operand, ty.0), ()) }
        fn add_result(&self, ty: Type<'c>) { beaverStateAddResult(self.state, ty.0) }
        fn add_successor(&self, block: Block<'c>) { beaverStateAddSuccessor(self.state, block.0) }
        fn add_attributes(&self, dictionary: Attr<'c>) {
            assert!(mlirAttributeIsADictionary(dictionary.0));
            beaverStateAddDictionary(self.state, dictionary.0)
        }
    }
}
