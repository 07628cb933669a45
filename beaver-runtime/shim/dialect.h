// What the files of a dialect that is declared in Rust share.
#pragma once

#include "numbers.h"

#include "mlir-c/Rewrite.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/SymbolTable.h"

#include <map>
#include <mutex>

// One of the two is set.
struct Fold {
  MlirAttribute constant;
  MlirValue value;
};

// Some of an op's operands. `segment` is negative if no attribute counts them.
struct Run {
  unsigned start, length;
  int segment;
};

// A dialect's data in Rust, and a position among its ops or its items.
struct Declared {
  void *data;
  size_t position;
};

// A type travels through these as a type attribute.
struct DialectFunctions {
  bool (*verify)(Declared, MlirOperation, bool afterRegions);
  bool (*verifySymbols)(Declared, MlirOperation, mlir::SymbolTableCollection *);
  bool (*fold)(Declared, MlirOperation, const mlir::Attribute *constants, size_t count, Fold *results);
  Verdict (*canonicalise)(Declared, MlirOperation, MlirRewriterBase);
  bool (*parseOp)(Declared, mlir::AsmParser *, mlir::OperationState *);
  void (*printOp)(Declared, MlirOperation, mlir::AsmPrinter *, bool withPrefix);
  void (*nameValues)(Declared, MlirOperation, MlirRegion, mlir::OpAsmSetValueNameFn *);
  MlirAttribute (*parseItem)(Declared, mlir::AsmParser *, const char *end, bool isType, MlirType own);
  void (*printItem)(Declared, MlirAttribute item, mlir::AsmPrinter *);
  MlirAttribute (*alias)(Declared, MlirAttribute item);
  MlirOperation (*constant)(Declared, MlirAttribute, MlirType, MlirLocation);
};

// What some operands are for. The first three go to a successor, or to a region or past the op.
enum class Operands : int { Successor, Entry, Passed, Arguments, Destinations };

// Where control may go, with the arguments or the results that get values there. The op itself is negative.
struct Edge {
  int region;
  unsigned start, length;
};

struct Counter {
  MlirValue value;
  Fold lower, upper, step;
};

// A variable has an `element`, and a store has what is `stored`.
struct Slot {
  MlirValue cell, stored;
  MlirType element;
};

// What an op does with the buffer of one operand. `result` is negative if none shares that.
struct Access {
  bool reads, writes, isWhole;
  int result;
};

// Where new ops go.
struct Place {
  MlirRewriterBase rewriter;
  MlirBlock block;
  MlirOperation before;
};

constexpr size_t MOST_LOOPS = 64;

// Where one of these fails, Rust has reported an error that fails the step, and gives an answer that is safe.
struct InterfaceFunctions {
  Run (*operands)(Declared, MlirOperation, Operands, int index);
  size_t (*flow)(Declared, MlirOperation, int from, const mlir::Attribute *constants, Edge *edges);
  int (*taken)(Declared, MlirOperation, const mlir::Attribute *constants);
  Counter (*counter)(Declared, MlirOperation);
  Fold (*callee)(Declared, MlirOperation);
  MlirType (*signature)(Declared, MlirOperation);
  void (*setSignature)(Declared, MlirOperation, MlirType);
  bool (*mayInline)(Declared, MlirOperation, MlirOperation call, MlirOperation callee);
  MlirOperation (*cast)(Declared, MlirValue, MlirType, MlirLocation);
  void (*effects)(Declared, MlirOperation, void *effects);
  bool (*speculates)(Declared, MlirOperation);
  Slot (*slot)(Declared, MlirOperation);
  MlirValue (*source)(Declared, MlirOperation);
  void (*range)(Declared, MlirOperation, MlirValue, const Bounds *operands, Bounds *result);
  Access (*access)(Declared, MlirOperation, size_t operand);
  bool (*bufferize)(Declared, MlirOperation, Place, const mlir::Value *operands, mlir::Value *results);
  size_t (*loops)(Declared, MlirOperation, bool *isReduction);
  bool (*domain)(Declared, MlirOperation, Place, size_t count, Fold *sizes);
  // `tile` has the offsets and then the sizes, and so has `position`.
  MlirOperation (*tile)(Declared, MlirOperation, Place, size_t count, const Fold *tile);
  bool (*resultTile)(Declared, MlirOperation, Place, size_t count, const Fold *tile, size_t result, Fold *position);
  Layout (*layout)(Declared, MlirType, const mlir::DataLayout *);
};

struct Item {
  mlir::SelfOwningTypeID id;
  Declared declared;
  std::string name;
  bool isType;
  // The parameter that is an attribute's own type, or a negative number.
  int selfType;
};

struct RustDialect : mlir::SelfOwningTypeID, mlir::Dialect {
  RustDialect(llvm::StringRef name, mlir::MLIRContext *context, const DialectFunctions &functions,
              const InterfaceFunctions &interfaces, void *data, void (*release)(void *))
      : Dialect(name, context, SelfOwningTypeID::getTypeID()), functions(functions), interfaces(interfaces),
        whole{data, 0}, owned(data, release) {}

  // Returns null unless it is loaded, and is one of these.
  static RustDialect *find(MlirContext context, MlirStringRef name);
  // The trait by which a declared op, type or attribute is recognised.
  static mlir::TypeID marker();

  mlir::Type parseType(mlir::DialectAsmParser &parser) const override;
  mlir::Attribute parseAttribute(mlir::DialectAsmParser &parser, mlir::Type) const override;
  void printType(mlir::Type type, mlir::DialectAsmPrinter &printer) const override;
  void printAttribute(mlir::Attribute attr, mlir::DialectAsmPrinter &printer) const override;
  mlir::Operation *materializeConstant(mlir::OpBuilder &builder, mlir::Attribute value, mlir::Type type,
                                       mlir::Location at) override;
  void addInliner();

  const DialectFunctions &functions;
  const InterfaceFunctions &interfaces;
  Declared whole;
  std::unique_ptr<void, void (*)(void *)> owned;
  std::map<size_t, Item> items;
  // The IR that a failed callback has spoilt. Rust frees it before the context goes.
  std::vector<std::unique_ptr<mlir::Region>> abandoned;
  std::mutex abandonedLock;
};
