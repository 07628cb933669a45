// What the files of a dialect that is declared in Rust share.
#pragma once

#include "shim.h"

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

// The operands that go to a successor. `segment` is negative if no attribute counts them.
struct Forwarded {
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
  Forwarded (*forwarded)(Declared, MlirOperation, size_t successor);
  bool (*parseOp)(Declared, mlir::AsmParser *, mlir::OperationState *);
  void (*printOp)(Declared, MlirOperation, mlir::AsmPrinter *, bool withPrefix);
  void (*nameValues)(Declared, MlirOperation, MlirRegion, mlir::OpAsmSetValueNameFn *);
  MlirAttribute (*parseItem)(Declared, mlir::AsmParser *, const char *end, bool isType, MlirType own);
  void (*printItem)(Declared, MlirAttribute item, mlir::AsmPrinter *);
  MlirAttribute (*alias)(Declared, MlirAttribute item);
  MlirOperation (*constant)(Declared, MlirAttribute, MlirType, MlirLocation);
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
  RustDialect(llvm::StringRef name, mlir::MLIRContext *context, DialectFunctions functions, void *data)
      : Dialect(name, context, SelfOwningTypeID::getTypeID()), functions(functions), whole{data, 0} {}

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

  DialectFunctions functions;
  Declared whole;
  std::map<size_t, Item> items;
  // The IR that a failed callback has spoilt. Rust frees it before the context goes.
  std::vector<std::unique_ptr<mlir::Region>> abandoned;
  std::mutex abandonedLock;
};
