// Calls MLIR's verifiers, type inference and effects on ops that may be malformed.
//
// Hundreds of them read an operand or an attribute before anything has checked that it is there.
// They only read, so after such a fault the call is abandoned, and the caller refuses the op.
#include "shim.h"

#include "mlir/Interfaces/SideEffectInterfaces.h"

#include <atomic>
#include <csetjmp>
#include <csignal>
#include <mutex>

using namespace mlir;

enum class Guarded : int { No, Yes, Crashed };

namespace {

thread_local sigjmp_buf *landing = nullptr;
struct sigaction previous[NSIG];
std::atomic<bool> isInstalled = false;

// A signal from anywhere else goes to whoever would have had it.
void onCrash(int signal, siginfo_t *info, void *state) {
  if (landing)
    siglongjmp(*landing, 1);
  const struct sigaction &earlier = previous[signal];
  if (earlier.sa_flags & SA_SIGINFO)
    return earlier.sa_sigaction(signal, info, state);
  if (earlier.sa_handler != SIG_DFL && earlier.sa_handler != SIG_IGN)
    return earlier.sa_handler(signal);
  sigaction(signal, &earlier, nullptr);
  raise(signal);
}

void install() {
  static std::mutex mutex;
  std::lock_guard lock(mutex);
  if (isInstalled)
    return;
  struct sigaction action = {};
  action.sa_sigaction = onCrash;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
  for (int signal : {SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGFPE, SIGTRAP})
    sigaction(signal, &action, &previous[signal]);
  isInstalled = true;
}

Guarded guarded(function_ref<bool()> work) {
  if (!isInstalled)
    install();
  sigjmp_buf here, *outer = landing;
  volatile Guarded outcome = Guarded::Crashed;
  if (sigsetjmp(here, 0) == 0) {
    landing = &here;
    outcome = work() ? Guarded::Yes : Guarded::No;
  }
  landing = outer;
  return outcome;
}

// MLIR's verifier refuses a block with no terminator before it asks the op about its regions.
bool hasWholeBlocks(Operation *op) {
  for (Region &region : op->getRegions())
    for (Block &block : region)
      if (!block.mightHaveTerminator() && !op->hasTrait<OpTrait::NoTerminator>())
        return false;
  return true;
}

} // namespace

extern "C" {

// For a process that has reset its signal handlers.
void beaverGuardForget() { isInstalled = false; }

// Runs the op's own verifiers, and not those of the ops inside it.
Guarded beaverGuardVerify(MlirOperation wrapped) {
  Operation *op = unwrap(wrapped);
  return guarded([&] {
    return succeeded(op->getName().verifyInvariants(op)) && hasWholeBlocks(op) &&
           succeeded(op->getName().verifyRegionInvariants(op));
  });
}

MlirOperation beaverGuardCreate(MlirOperationState *state) {
  MlirOperation op = {nullptr};
  guarded([&] { return (op = mlirOperationCreate(state)).ptr; });
  return op;
}

bool beaverOperationAccesses(MlirOperation op, MlirValue value, bool write) {
  return Guarded::No != guarded([&] {
           return write ? hasEffect<MemoryEffects::Write>(unwrap(op), unwrap(value))
                        : hasEffect<MemoryEffects::Read>(unwrap(op), unwrap(value));
         });
}
}
