include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Loom_Dialect : Dialect {
  let name = "loom";
  let summary = "Threads, \"quoted\" */ and } braces";
  let cppNamespace = "::loom";
}

def Loom_Thread : TypeDef<Loom_Dialect, "Thread"> {
  let mnemonic = "thread";
  let parameters = (ins "unsigned":$plies, StringRefParameter<>:$colour);
  let assemblyFormat = "`<` $plies `,` $colour `>`";
}

def Loom_Pattern : I32EnumAttr<"Pattern", "How threads cross", [I32EnumAttrCase<"Plain", 0>, I32EnumAttrCase<"Twill", 2>]> {
  let cppNamespace = "::loom";
}

class Loom_Op<string mnemonic, list<Trait> traits = []> : Op<Loom_Dialect, mnemonic, traits>;
