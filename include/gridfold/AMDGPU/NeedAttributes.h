/// \file
/// The attributes that state what a function or a call does not need.
#pragma once

#include "gridfold/AMDGPU/Inputs.h"

#include "llvm/IR/Attributes.h"

namespace gridfold {

/// \p Attrs are the function attributes of a function or a call site.
NeedPromises readNeedPromises(llvm::AttributeSet Attrs);

/// \p Attrs with exactly \p Promises stated. An AGPR count that is absent from \p Promises, or no
/// higher than the one in \p Attrs, is left as it is.
llvm::AttributeList withNeedPromises(llvm::LLVMContext &Context, llvm::AttributeList Attrs,
                                     const NeedPromises &Promises);

/// Whether it is safe to state how many AGPRs \p F needs.
bool mayPromiseAgprs(const llvm::Function &F);

/// Makes a function or a call site stop promising that \p Inputs are unused.
template <typename FunctionOrCall> bool retractUnused(FunctionOrCall &Holder, InputSet Inputs) {
  const InputSet Promised = readNeedPromises(Holder.getAttributes().getFnAttrs()).Unused;
  if (Promised.meet(Inputs).empty())
    return false;
  Holder.setAttributes(withNeedPromises(Holder.getContext(), Holder.getAttributes(),
                                        {Promised.without(Inputs), std::nullopt}));
  return true;
}

/// \p Attrs without each `amdgpu-no-*` that we do not know, and so might have made false.
llvm::AttributeList withoutUnknownPromises(llvm::LLVMContext &Context, llvm::AttributeList Attrs);

} // namespace gridfold
