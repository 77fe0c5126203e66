#include "gridfold/AMDGPU/InputRules.h"

#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/IntrinsicsR600.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

using namespace llvm;

namespace gridfold {

std::optional<IdRead> idReadBy(Intrinsic::ID ID) {
  switch (ID) {
  case Intrinsic::amdgcn_workitem_id_x:
  case Intrinsic::r600_read_tidig_x:
    return IdRead{IdRead::WorkItem, 0};
  case Intrinsic::amdgcn_workitem_id_y:
  case Intrinsic::r600_read_tidig_y:
    return IdRead{IdRead::WorkItem, 1};
  case Intrinsic::amdgcn_workitem_id_z:
  case Intrinsic::r600_read_tidig_z:
    return IdRead{IdRead::WorkItem, 2};
  case Intrinsic::amdgcn_workgroup_id_x:
  case Intrinsic::r600_read_tgid_x:
    return IdRead{IdRead::WorkGroup, 0};
  case Intrinsic::amdgcn_workgroup_id_y:
  case Intrinsic::r600_read_tgid_y:
    return IdRead{IdRead::WorkGroup, 1};
  case Intrinsic::amdgcn_workgroup_id_z:
  case Intrinsic::r600_read_tgid_z:
    return IdRead{IdRead::WorkGroup, 2};
  default:
    return std::nullopt;
  }
}

bool callsThroughOperand(Intrinsic::ID ID) {
  return Intrinsic::getBaseName(ID) == "llvm.amdgcn.call.whole.wave" ||
         is_contained<Intrinsic::ID>(
             {Intrinsic::amdgcn_cs_chain, Intrinsic::experimental_gc_statepoint,
              Intrinsic::experimental_patchpoint, Intrinsic::experimental_patchpoint_void,
              Intrinsic::icall_branch_funnel, Intrinsic::coro_resume, Intrinsic::coro_destroy},
             ID);
}

bool isAbiPointer(Intrinsic::ID ID) {
  return ID == Intrinsic::amdgcn_implicitarg_ptr || ID == Intrinsic::amdgcn_dispatch_ptr;
}

bool isTrap(Intrinsic::ID ID) {
  return ID == Intrinsic::trap || ID == Intrinsic::debugtrap || ID == Intrinsic::ubsantrap;
}

InputSet InputRules::forIntrinsic(Intrinsic::ID ID) const {
  auto ForId = [&](Input X, unsigned Dim) {
    return IsEntry && Dim == 0 ? InputSet{}
                               : InputSet{static_cast<Input>(static_cast<unsigned>(X) + Dim)};
  };
  if (std::optional<IdRead> Id = idReadBy(ID))
    return ForId(Id->Level == IdRead::WorkItem ? Input::WorkItemIdX : Input::WorkGroupIdX, Id->Dim);
  if (isTrap(ID))
    return forTrap();
  if (StringRef Dim = Intrinsic::getBaseName(ID); Dim.consume_front("llvm.amdgcn.cluster.id."))
    return ForId(Input::ClusterIdX, Dim.front() - 'x');
  switch (ID) {
  case Intrinsic::amdgcn_dispatch_ptr:
    return {Input::DispatchPtr};
  case Intrinsic::amdgcn_dispatch_id:
    return {Input::DispatchId};
  case Intrinsic::amdgcn_lds_kernel_id:
    return {Input::LdsKernelId};
  case Intrinsic::amdgcn_implicitarg_ptr:
    return {Input::ImplicitArgPtr};
  case Intrinsic::amdgcn_queue_ptr:
    return forQueue();
  case Intrinsic::amdgcn_wwm:
  case Intrinsic::amdgcn_strict_wwm:
    return {Input::WholeWaveMode};
  case Intrinsic::amdgcn_is_shared:
  case Intrinsic::amdgcn_is_private:
    return forAperture();
  default:
    return isKnownIntrinsic(ID) ? InputSet{} : InputSet::all();
  }
}

InputSet InputRules::forCastFrom(unsigned AddressSpace) const {
  if (AddressSpace == AMDGPUAS::PRIVATE_ADDRESS)
    return forAperture().join({Input::FlatScratchInit});
  return AddressSpace == AMDGPUAS::LOCAL_ADDRESS ? forAperture() : InputSet{};
}

// Outside an entry, the back end turns a use of a variable that it cannot place into a trap. That
// happens only in code that never runs, so the trap needs a way to the queue but not the queue.
InputSet InputRules::forSharedVariable() const {
  if (IsEntry)
    return {};
  return Version == AbiVersion::V5 ? forTrap().without({Input::QueuePtr}) : forTrap();
}

InputSet InputRules::forSanitizer() {
  return {Input::ImplicitArgPtr, Input::HostcallPtr, Input::FlatScratchInit};
}

// Without registers for them, the apertures are in the queue up to version 4, and among the hidden
// arguments after it.
InputSet InputRules::forAperture() const {
  if (Cpu.HasApertureRegisters)
    return {};
  return Version == AbiVersion::V5 ? InputSet{Input::ImplicitArgPtr} : forQueue();
}

// From version 5 the queue pointer is itself a hidden argument.
InputSet InputRules::forQueue() const {
  if (Version == AbiVersion::V4)
    return {Input::QueuePtr};
  return {Input::QueuePtr, Input::ImplicitArgPtr};
}

InputSet InputRules::forTrap() const { return Cpu.HasDoorbellId ? InputSet{} : forQueue(); }

} // namespace gridfold
