#include "gridfold/AMDGPU/NeedAttributes.h"

#include "gridfold/Compat/BackEnd.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/AttributeMask.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace gridfold {
namespace {

constexpr StringLiteral AgprAttr = "amdgpu-agpr-alloc";
/// Its forerunner, which can only say 0. A back end reads one or the other.
constexpr StringLiteral NoAgprAttr = "amdgpu-no-agpr";

/// The minimum of "min" or "min,max".
std::optional<uint16_t> parseAgprs(StringRef Text) {
  const auto [MinText, MaxText] = Text.split(',');
  uint16_t Min = 0;
  uint32_t Max = 0;
  if (MinText.trim().getAsInteger(0, Min) ||
      (Text.contains(',') && MaxText.trim().getAsInteger(0, Max)))
    return std::nullopt;
  return Min;
}

} // namespace

NeedPromises readNeedPromises(AttributeSet Attrs) {
  NeedPromises Promises;
  for (const Attribute &A : Attrs) {
    if (!A.isStringAttribute())
      continue;
    StringRef Name = A.getKindAsString();
    if (Name == AgprAttr && compat::backEndReads(Name))
      Promises.Agprs = parseAgprs(A.getValueAsString());
    else if (Name == NoAgprAttr && compat::backEndReads(Name))
      Promises.Agprs = 0;
    else if (Name.consume_front(UnusedPrefix))
      if (std::optional<Input> I = inputNamed(Name))
        Promises.Unused.add({*I});
  }
  return Promises;
}

AttributeList withNeedPromises(LLVMContext &Context, AttributeList Attrs,
                               const NeedPromises &Promises) {
  AttrBuilder Builder(Context, Attrs.getFnAttrs());
  for (Input I : allInputs()) {
    const std::string Name = (UnusedPrefix + inputName(I)).str();
    if (!Promises.Unused.contains(I))
      Builder.removeAttribute(Name);
    else if (compat::backEndReads(Name))
      Builder.addAttribute(Name);
  }
  if (Promises.Agprs && Promises.Agprs > readNeedPromises(Attrs.getFnAttrs()).Agprs) {
    if (compat::backEndReads(AgprAttr))
      Builder.addAttribute(AgprAttr, utostr(*Promises.Agprs));
    else if (Promises.Agprs == 0 && compat::backEndReads(NoAgprAttr))
      Builder.addAttribute(NoAgprAttr);
    else
      Builder.removeAttribute(NoAgprAttr);
  }
  return Attrs.removeFnAttributes(Context).addFnAttributes(Context, Builder);
}

AttributeList withoutUnknownPromises(LLVMContext &Context, AttributeList Attrs) {
  AttributeMask Unknown;
  for (const Attribute &A : Attrs.getFnAttrs())
    if (StringRef Name = A.isStringAttribute() ? A.getKindAsString() : "";
        Name != NoAgprAttr && Name.consume_front(UnusedPrefix) && !inputNamed(Name))
      Unknown.addAttribute(A);
  return Attrs.removeFnAttributes(Context, Unknown);
}

// A back end that knows only the older attribute heeds it only in kernels. It still spills to AGPRs
// in their callees, and the two together could then have more registers than a launch allows.
bool mayPromiseAgprs(const Function &F) {
  return compat::backEndReads(AgprAttr) || none_of(instructions(F), [](const Instruction &I) {
           return isa<CallBase>(I) && !isa<IntrinsicInst>(I) && !cast<CallBase>(I).isInlineAsm();
         });
}

} // namespace gridfold
