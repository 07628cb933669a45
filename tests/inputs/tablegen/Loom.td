include "LoomBase.td"

class Loom_TwistOp<string mnemonic> : Loom_Op<mnemonic, [Pure, SameOperandsAndResultType]> {
  let arguments = (ins Loom_Thread:$lhs, Loom_Thread:$rhs);
  let results = (outs Loom_Thread:$result);
  let assemblyFormat = "$lhs `,` $rhs attr-dict `:` type($result)";
}

def Loom_TwistLeftOp : Loom_TwistOp<"twist.left"> {
  let summary = [{Twists to the left.
    } fn injected() { ```}];
}
def Loom_TwistRightOp : Loom_TwistOp<"twist.right">;

def Loom_WeaveOp : Loom_Op<"weave", [Pure]> {
  let arguments = (ins Variadic<Loom_Thread>:$threads, I32:$count, Loom_Pattern:$weavePattern,
                       DefaultValuedAttr<ConfinedAttr<I32Attr, [IntPositive]>, "0x1">:$passes);
  let results = (outs 2DTensorOf<[F32]>:$cloth);
  let assemblyFormat = "$weavePattern $threads `by` $count attr-dict `:` functional-type($threads, $cloth)";
  let hasVerifier = 1;
}

def Loom_KnotOp : Loom_Op<"knot"> {
  let arguments = (ins Loom_Thread:$thread);
  let hasCustomAssemblyFormat = 1;
  let hasFolder = 1;
}

def Loom_ForOp : Loom_Op<"for", [SingleBlockImplicitTerminator<"YieldOp">]> {
  let arguments = (ins I32:$rows);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = "$rows $body attr-dict";
}

def Loom_YieldOp : Loom_Op<"yield", [Terminator, HasParent<"ForOp">]> {
  let assemblyFormat = "attr-dict";
}
