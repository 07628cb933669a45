// The greedy driver, one sweep at a time, and a listener that tells Rust what a driver changes.
#include "shim.h"

#include "mlir/CAPI/Rewrite.h"
#include "mlir/IR/Action.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "mlir/Transforms/RegionUtils.h"

#include <list>

using namespace mlir;

// An empty root stands for every op.
struct FlatPattern {
  MlirStringRef name, root;
  uint16_t benefit;
  Verdict (*rewrite)(const void *, MlirOperation, MlirRewriterBase);
  const void *data;
};

enum class Event : int { OpChanged, OpPlaced, OpErased, BlockChanged };

// `origin` is the block that an op was moved from, or the region that a block was.
using Notify = void (*)(const void *, Event, void *subject, void *origin);

// In `transform.cpp`.
void addDescribedPatterns(Operation *descriptor, RewritePatternSet &patterns);

namespace {

constexpr StringLiteral RUST = "rust";

// The driver cannot be told to stop, and would go on to fold IR that a failed pattern left invalid.
// So the root's contents are kept from it until it has returned.
struct Parking {
  explicit Parking(Operation *root) : root(root) {}

  void restore() {
    for (auto [parked, home] : llvm::zip(regions, root->getRegions()))
      home.takeBody(parked);
    regions.clear();
  }

  void park(RewriterBase &rewriter) {
    for (Region &region : root->getRegions())
      regions.emplace_back().takeBody(region);
    if (auto *driver = dyn_cast_if_present<RewriterBase::Listener>(rewriter.getListener()))
      for (Region &region : regions)
        region.walk([&](Operation *op) { driver->notifyOperationErased(op); });
  }

  Operation *root;
  std::list<Region> regions;
};

struct RustPattern : RewritePattern {
  template <typename Root>
  RustPattern(Root root, Parking &parking, FlatPattern flat)
      : RewritePattern(root, flat.benefit, parking.root->getContext()), parking(parking), flat(flat) {
    setDebugName(unwrap(flat.name));
    addDebugLabels(RUST);
  }

  LogicalResult matchAndRewrite(Operation *op, PatternRewriter &rewriter) const override {
    Verdict verdict = flat.rewrite(flat.data, wrap(op), wrap(static_cast<RewriterBase *>(&rewriter)));
    if (verdict == Verdict::Stop)
      parking.park(rewriter);
    return success(verdict != Verdict::Unchanged);
  }

  Parking &parking;
  FlatPattern flat;
};

// Reports the name of each of MLIR's own patterns that has matched.
struct MatchListener : RewriterBase::Listener {
  explicit MatchListener(Sink matched) : matched(matched) {}
  void notifyPatternEnd(const Pattern &pattern, LogicalResult status) override {
    if (succeeded(status) && !llvm::is_contained(pattern.getDebugLabels(), RUST))
      matched(pattern.getDebugName());
  }
  Sink matched;
};

struct SimplifyRegions : tracing::ActionImpl<SimplifyRegions> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(SimplifyRegions)
  using ActionImpl::ActionImpl;
  static constexpr StringLiteral tag = "simplify-regions";
};

// Stands between a rewriter and its driver for as long as it lives.
struct RustListener final : RewriterBase::ForwardingListener {
  RustListener(RewriterBase &rewriter, Notify notify, const void *data)
      : ForwardingListener(rewriter.getListener()), rewriter(rewriter), notify(notify), data(data) {
    rewriter.setListener(this);
  }
  ~RustListener() override { rewriter.setListener(listener); }

  void notifyOperationModified(Operation *op) override {
    notify(data, Event::OpChanged, op, nullptr);
    ForwardingListener::notifyOperationModified(op);
  }
  void notifyOperationInserted(Operation *op, OpBuilder::InsertPoint previous) override {
    notify(data, Event::OpPlaced, op, previous.getBlock());
    ForwardingListener::notifyOperationInserted(op, previous);
  }
  void notifyOperationErased(Operation *op) override {
    notify(data, Event::OpErased, op, nullptr);
    ForwardingListener::notifyOperationErased(op);
  }
  void notifyBlockInserted(Block *block, Region *previous, Region::iterator place) override {
    notify(data, Event::BlockChanged, block, previous);
    ForwardingListener::notifyBlockInserted(block, previous, place);
  }
  void notifyBlockErased(Block *block) override {
    notify(data, Event::BlockChanged, block, nullptr);
    ForwardingListener::notifyBlockErased(block);
  }

  RewriterBase &rewriter;
  Notify notify;
  const void *data;
};

struct Greedy {
  explicit Greedy(Operation *root) : parking(root), patterns(root->getContext()) {}

  Parking parking;
  RewritePatternSet patterns;
  std::optional<FrozenRewritePatternSet> frozen;
  bool hasUpstreamPatterns = false;
};

} // namespace

extern "C" {

Greedy *beaverGreedyCreate(MlirOperation root) { return new Greedy(unwrap(root)); }

void beaverGreedyDestroy(Greedy *greedy) { delete greedy; }

void beaverGreedyAdd(Greedy *greedy, FlatPattern flat) {
  greedy->patterns.add(
      flat.root.length ? std::make_unique<RustPattern>(unwrap(flat.root), greedy->parking, flat)
                       : std::make_unique<RustPattern>(Pattern::MatchAnyOpTypeTag(), greedy->parking, flat));
}

void beaverGreedyAddCanonicalizations(Greedy *greedy) {
  MLIRContext *context = greedy->patterns.getContext();
  for (Dialect *dialect : context->getLoadedDialects())
    dialect->getCanonicalizationPatterns(greedy->patterns);
  for (RegisteredOperationName op : context->getRegisteredOperations())
    op.getCanonicalizationPatterns(greedy->patterns, context);
  greedy->hasUpstreamPatterns = true;
}

// Returns whether the op gave any pattern.
bool beaverGreedyAddDescribed(Greedy *greedy, MlirOperation descriptor) {
  size_t before = greedy->patterns.getNativePatterns().size();
  addDescribedPatterns(unwrap(descriptor), greedy->patterns);
  greedy->hasUpstreamPatterns = true;
  return greedy->patterns.getNativePatterns().size() > before;
}

// Works through one list of all ops, and returns whether that changed anything.
bool beaverGreedySweep(Greedy *greedy, int64_t mostRewrites, Sink matched) {
  if (!greedy->frozen)
    greedy->frozen.emplace(std::move(greedy->patterns));
  MatchListener listener(matched);
  GreedyRewriteConfig config;
  config.setMaxIterations(1).setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled);
  if (greedy->hasUpstreamPatterns)
    config.setListener(&listener).setMaxNumRewrites(mostRewrites);
  bool hasChanged = failed(applyPatternsGreedily(greedy->parking.root, *greedy->frozen, config));
  greedy->parking.restore();
  return hasChanged;
}

// Erases what cannot be reached or is dead, merges equal blocks, and returns whether there was any.
bool beaverGreedySimplifyRegions(Greedy *greedy) {
  Operation *root = greedy->parking.root;
  IRRewriter rewriter(root->getContext());
  bool hasChanged = false;
  root->getContext()->executeAction<SimplifyRegions>(
      [&] { hasChanged = succeeded(simplifyRegions(rewriter, root->getRegions())); }, {root});
  return hasChanged;
}

RustListener *beaverListenerAttach(MlirRewriterBase rewriter, Notify notify, const void *data) {
  return new RustListener(*unwrap(rewriter), notify, data);
}

void beaverListenerDetach(RustListener *listener) { delete listener; }
}
