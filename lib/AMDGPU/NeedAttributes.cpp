#include "gridfold/AMDGPU/NeedAttributes.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace gridfold {
namespace {

constexpr StringLiteral AgprAttr = "amdgpu-agpr-alloc";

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
    if (Name == AgprAttr)
      Promises.Agprs = parseAgprs(A.getValueAsString());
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
    if (Promises.Unused.contains(I))
      Builder.addAttribute(Name);
    else
      Builder.removeAttribute(Name);
  }
  if (Promises.Agprs && Promises.Agprs > readNeedPromises(Attrs.getFnAttrs()).Agprs)
    Builder.addAttribute(AgprAttr, utostr(*Promises.Agprs));
  return Attrs.removeFnAttributes(Context).addFnAttributes(Context, Builder);
}

} // namespace gridfold
