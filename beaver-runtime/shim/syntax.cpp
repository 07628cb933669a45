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
static_assert(sizeof(Unresolved) <= 4 * sizeof(size_t) && std::is_trivially_copyable_v<Unresolved>);

namespace {

OpAsmParser &ofOp(AsmParser *parser) { return *static_cast<OpAsmParser *>(parser); }
OpAsmPrinter &ofOp(AsmPrinter *printer) { return *static_cast<OpAsmPrinter *>(printer); }

// Returns whether there was no error. An absent part leaves its result null.
bool isFine(OptionalParseResult result) { return !result.has_value() || succeeded(*result); }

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
                         .Default(nullptr);
  return succeeded(punctuation ? (parser->*punctuation)()
                               : parser->parseOptionalKeyword(unwrap(literal)));
}

bool beaverParserInteger(AsmParser *parser, int64_t *value) {
  return succeeded(parser->parseInteger(*value));
}

bool beaverParserFloat(AsmParser *parser, double *value) {
  return succeeded(parser->parseFloat(*value));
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

bool beaverParserRegion(AsmParser *parser, OperationState *state, size_t index, bool needsBlock) {
  Region &region = *state->regions[index];
  if (ofOp(parser).parseRegion(region))
    return false;
  if (needsBlock && region.empty())
    region.emplaceBlock();
  return true;
}

bool beaverParserResolve(AsmParser *parser, OperationState *state, const Unresolved *operand,
                         MlirType type) {
  return succeeded(ofOp(parser).resolveOperand(*operand, unwrap(type), state->operands));
}

void beaverStateAddRegion(OperationState *state) { state->addRegion(); }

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

void beaverPrinterRegion(AsmPrinter *printer, MlirRegion region, bool showsEmptyBlock) {
  ofOp(printer).printRegion(*unwrap(region), true, true, showsEmptyBlock);
}

void beaverPrinterDictionary(AsmPrinter *printer, MlirOperation op, bool withKeyword, size_t count,
                             const MlirStringRef *names) {
  SmallVector<StringRef> shown;
  for (MlirStringRef name : ArrayRef(names, count))
    shown.push_back(unwrap(name));
  withKeyword ? ofOp(printer).printOptionalAttrDictWithKeyword(unwrap(op)->getAttrs(), shown)
              : ofOp(printer).printOptionalAttrDict(unwrap(op)->getAttrs(), shown);
}

void beaverPrinterGeneric(AsmPrinter *printer, MlirOperation op) {
  ofOp(printer).printGenericOp(unwrap(op));
}
}
