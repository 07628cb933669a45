// MLIR's parser and printer, one step at a time, for the formats that Rust interprets.
// A function that takes an op's part is called only with an op's parser or printer.
#include "shim.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinDialect.h"
#include "mlir/IR/OpImplementation.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;

using Unresolved = OpAsmParser::UnresolvedOperand;

// Rust stores these without looking inside.
static_assert(sizeof(Unresolved) == 4 * sizeof(size_t) && std::is_trivially_copyable_v<Unresolved>);

namespace {

OpAsmParser &ofOp(AsmParser *parser) { return *static_cast<OpAsmParser *>(parser); }
OpAsmPrinter &ofOp(AsmPrinter *printer) { return *static_cast<OpAsmPrinter *>(printer); }

// Returns whether there was no error. An absent part leaves its result null.
bool isFine(OptionalParseResult result) { return !result.has_value() || succeeded(*result); }

// MLIR prints a type or an attribute without its prefix by calling such a method.
template <typename Base> struct Short : Base {
  void (*write)(void *);
  void *data;

  void print(AsmPrinter &) const { write(data); }
};

} // namespace

extern "C" {

MlirContext beaverParserContext(AsmParser *parser) { return wrap(parser->getContext()); }

// The start of the next token, in a text that ends in NUL.
const char *beaverParserPosition(AsmParser *parser) {
  return parser->getCurrentLocation().getPointer();
}

const char *beaverParserNamePosition(AsmParser *parser) { return parser->getNameLoc().getPointer(); }

MlirLocation beaverParserLocation(AsmParser *parser, const char *position) {
  return wrap(parser->getEncodedSourceLoc(SMLoc::getFromPointer(position)));
}

void beaverParserError(AsmParser *parser, const char *position, MlirStringRef message) {
  parser->emitError(SMLoc::getFromPointer(position)) << unwrap(message).str();
}

bool beaverParserEat(AsmParser *parser, MlirStringRef literal) {
  auto punctuation = llvm::StringSwitch<ParseResult (AsmParser::*)()>(unwrap(literal))
                         .Case("->", &AsmParser::parseOptionalArrow)
                         .Case(":", &AsmParser::parseOptionalColon)
                         .Case(",", &AsmParser::parseOptionalComma)
                         .Case("=", &AsmParser::parseOptionalEqual)
                         .Case("<", &AsmParser::parseOptionalLess)
                         .Case(">", &AsmParser::parseOptionalGreater)
                         .Case("(", &AsmParser::parseOptionalLParen)
                         .Case(")", &AsmParser::parseOptionalRParen)
                         .Case("{", &AsmParser::parseOptionalLBrace)
                         .Case("}", &AsmParser::parseOptionalRBrace)
                         .Case("[", &AsmParser::parseOptionalLSquare)
                         .Case("]", &AsmParser::parseOptionalRSquare)
                         .Case("?", &AsmParser::parseOptionalQuestion)
                         .Case("+", &AsmParser::parseOptionalPlus)
                         .Case("*", &AsmParser::parseOptionalStar)
                         .Case("|", &AsmParser::parseOptionalVerticalBar)
                         .Case("-", &AsmParser::parseOptionalMinus)
                         .Case("/", &AsmParser::parseOptionalSlash)
                         .Case("...", &AsmParser::parseOptionalEllipsis)
                         .Default(nullptr);
  return succeeded(punctuation ? (parser->*punctuation)()
                               : parser->parseOptionalKeyword(unwrap(literal)));
}

// It is empty if no keyword is next.
MlirStringRef beaverParserKeyword(AsmParser *parser) {
  StringRef word;
  return wrap(parser->parseOptionalKeyword(&word) ? StringRef() : word);
}

// Reads a keyword, a string, a symbol's name or a number, and drops it.
bool beaverParserSkip(AsmParser *parser) {
  StringRef word;
  std::string text;
  StringAttr name;
  APInt integer;
  double number;
  return !parser->parseOptionalKeyword(&word) || !parser->parseOptionalString(&text) ||
         !parser->parseOptionalSymbolName(name) || parser->parseOptionalInteger(integer).has_value() ||
         !parser->parseFloat(number);
}

MlirAttribute beaverParserSizes(AsmParser *parser) {
  SmallVector<int64_t> sizes;
  return wrap(parser->parseDimensionList(sizes) ? Attribute() : parser->getBuilder().getDenseI64ArrayAttr(sizes));
}

// Reads a number or another attribute that is written without its type.
MlirAttribute beaverParserAttributeOf(AsmParser *parser, MlirType type) {
  Attribute attr;
  return wrap(parser->parseAttribute(attr, unwrap(type)) ? Attribute() : attr);
}

bool beaverParserFloat(AsmParser *parser, double *value) {
  return succeeded(parser->parseFloat(*value));
}

bool beaverParserInteger(AsmParser *parser, int64_t *value) {
  return succeeded(parser->parseInteger(*value));
}

MlirAttribute beaverParserString(AsmParser *parser) {
  std::string text;
  return wrap(parser->parseString(&text) ? Attribute() : parser->getBuilder().getStringAttr(text));
}

MlirAttribute beaverParserSymbolName(AsmParser *parser) {
  StringAttr name;
  return wrap(parser->parseSymbolName(name) ? Attribute() : name);
}

bool beaverParserType(AsmParser *parser, MlirType *result) {
  Type type;
  bool fine = isFine(parser->parseOptionalType(type));
  *result = wrap(type);
  return fine;
}

// MLIR's optional parser does not know the start of every attribute, so there is also the other.
bool beaverParserAttribute(AsmParser *parser, bool isOptional, MlirAttribute *result) {
  Attribute attr;
  bool fine = isFine(isOptional ? parser->parseOptionalAttribute(attr)
                                : OptionalParseResult(parser->parseAttribute(attr)));
  *result = wrap(attr);
  return fine;
}

MlirAttribute beaverParserDictionary(AsmParser *parser, bool withKeyword) {
  NamedAttrList entries;
  ParseResult result = withKeyword ? parser->parseOptionalAttrDictWithKeyword(entries)
                                   : parser->parseOptionalAttrDict(entries);
  return wrap(result ? Attribute() : entries.getDictionary(parser->getContext()));
}

bool beaverParserOperand(AsmParser *parser, Unresolved *operand) {
  return succeeded(ofOp(parser).parseOperand(*operand));
}

MlirBlock beaverParserSuccessor(AsmParser *parser) {
  Block *block = nullptr;
  return wrap(ofOp(parser).parseSuccessor(block) ? nullptr : block);
}

// Adds a region to the op, and returns its position or a negative number. With a `terminator`, the
// region ends in that op unless it has another.
ptrdiff_t beaverParserRegion(AsmParser *parser, OperationState *state, size_t count,
                             const Unresolved *names, const Type *types, bool needsBlock,
                             MlirStringRef terminator) {
  SmallVector<OpAsmParser::Argument> arguments;
  for (size_t index = 0; index < count; ++index)
    arguments.push_back({names[index], types[index], {}, {}});
  Region &region = *state->addRegion();
  if (ofOp(parser).parseRegion(region, arguments))
    return -1;
  if ((needsBlock || terminator.length) && region.empty())
    region.emplaceBlock();
  // As in MLIR, an op that is not registered does not count as a terminator here.
  auto isEnded = [](Block &block) { return !block.empty() && block.back().hasTrait<OpTrait::IsTerminator>(); };
  if (terminator.length && !isEnded(region.back()))
    region.back().push_back(Operation::create(OperationState(state->location, unwrap(terminator))));
  return state->regions.size() - 1;
}

bool beaverParserResolve(AsmParser *parser, OperationState *state, const Unresolved *operand,
                         MlirType type) {
  return succeeded(ofOp(parser).resolveOperand(*operand, unwrap(type), state->operands));
}

size_t beaverStateRegionCount(OperationState *state) { return state->regions.size(); }

// `order` has the position of each region once, and a negative number for each new and empty one.
void beaverStateArrangeRegions(OperationState *state, size_t count, const ptrdiff_t *order) {
  auto parsed = std::move(state->regions);
  state->regions.clear();
  for (ptrdiff_t position : ArrayRef(order, count))
    state->addRegion(position < 0 ? std::make_unique<Region>() : std::move(parsed[position]));
}

// An op with the operands and the attributes so far, which the caller destroys.
MlirOperation beaverStateTrial(OperationState *state) {
  return wrap(Operation::create(state->location, state->name, {}, state->operands, NamedAttrList(state->attributes),
                                state->getRawProperties(), {}, 0));
}

void beaverStateAddAttribute(OperationState *state, MlirStringRef name, MlirAttribute value) {
  state->addAttribute(unwrap(name), unwrap(value));
}

void beaverStateAddResult(OperationState *state, MlirType type) { state->addTypes(unwrap(type)); }

void beaverStateAddSuccessor(OperationState *state, MlirBlock block) {
  state->addSuccessors(unwrap(block));
}

void beaverStateAddDictionary(OperationState *state, MlirAttribute dictionary) {
  state->addAttributes(cast<DictionaryAttr>(unwrap(dictionary)).getValue());
}

void beaverPrinterText(AsmPrinter *printer, MlirStringRef text) { *printer << unwrap(text); }

void beaverPrinterString(AsmPrinter *printer, MlirStringRef text, bool isSymbol) {
  isSymbol ? printer->printSymbolName(unwrap(text)) : printer->printString(unwrap(text));
}

void beaverPrinterFloat(AsmPrinter *printer, double value) { printer->printFloat(APFloat(value)); }

void beaverPrinterWithoutType(AsmPrinter *printer, MlirAttribute attr) {
  printer->printAttributeWithoutType(unwrap(attr));
}

// Prints its alias, or else what `write` does, or if that is nothing its full name.
void beaverPrinterShort(AsmPrinter *printer, MlirAttribute wrapped, void (*write)(void *), void *data) {
  if (auto type = dyn_cast<TypeAttr>(unwrap(wrapped)))
    printer->printStrippedAttrOrType(Short<Type>{type.getValue(), write, data});
  else
    printer->printStrippedAttrOrType(Short<Attribute>{unwrap(wrapped), write, data});
}

void beaverPrinterType(AsmPrinter *printer, MlirType type) { printer->printType(unwrap(type)); }

// Where a colon follows, an attribute that would take it for the start of its own type gets one.
void beaverPrinterAttribute(AsmPrinter *printer, MlirAttribute wrapped, bool isBeforeColon) {
  Attribute attr = unwrap(wrapped);
  printer->printAttribute(attr);
  auto typed = dyn_cast<TypedAttr>(attr);
  bool takesType = isa<StringAttr, OpaqueAttr>(attr) || !isa<BuiltinDialect>(attr.getDialect());
  if (isBeforeColon && takesType && (!typed || isa<NoneType>(typed.getType())))
    *printer << " : none";
}

void beaverPrinterNewline(AsmPrinter *printer) { ofOp(printer).printNewline(); }

void beaverPrinterOperand(AsmPrinter *printer, MlirValue value) {
  ofOp(printer).printOperand(unwrap(value));
}

void beaverPrinterSuccessor(AsmPrinter *printer, MlirBlock block) {
  ofOp(printer).printSuccessor(unwrap(block));
}

void beaverPrinterRegion(AsmPrinter *printer, MlirRegion region, bool showsArguments,
                         bool showsTerminators, bool showsEmptyBlock) {
  ofOp(printer).printRegion(*unwrap(region), showsArguments, showsTerminators, showsEmptyBlock);
}

void beaverPrinterArgument(AsmPrinter *printer, MlirValue value) {
  ofOp(printer).printRegionArgument(cast<BlockArgument>(unwrap(value)));
}

// Prints the op's attributes that are not `shown` elsewhere. `own` says whether to take its
// properties, and `others` whether the rest.
void beaverPrinterDictionary(AsmPrinter *printer, MlirOperation wrapped, bool withKeyword, bool own,
                             bool others, size_t count, const MlirStringRef *names) {
  Operation *op = unwrap(wrapped);
  auto isShown = [&](NamedAttribute entry) {
    return llvm::any_of(ArrayRef(names, count), [&](auto name) { return unwrap(name) == entry.getName().getValue(); });
  };
  NamedAttrList all;
  if (own && op->getPropertiesStorageSize())
    op->getName().populateInherentAttrs(op, all);
  if (others)
    all.append(op->getRawDictionaryAttrs().getValue());
  auto rest = llvm::filter_to_vector(all, std::not_fn(isShown));
    // ODS writes the space before `prop-dict` even where nothing follows it.
  if (!others)
    *printer << ' ';
  if (rest.empty())
    return;
  llvm::sort(rest);
  if (!others)
    *printer << '<' << DictionaryAttr::get(op->getContext(), rest) << '>';
  else if (withKeyword)
    ofOp(printer).printOptionalAttrDictWithKeyword(rest);
  else
    ofOp(printer).printOptionalAttrDict(rest);
}

void beaverPrinterGeneric(AsmPrinter *printer, MlirOperation op) {
  ofOp(printer).printGenericOp(unwrap(op));
}
}
