#include "HostSide.h"

#include "gridfold/Transform/MoveToHost.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gridfold {

constexpr StringLiteral ValuesAttr = "gridfold-host-values";
constexpr StringLiteral MayAskAttr = "gridfold-may-ask";

void offerHostValues(Function &Kernel, HostValues Values, bool MayAskForMore) {
  Values.After = Kernel.arg_size();
  if (MayAskForMore || Kernel.hasFnAttribute(ValuesAttr) || !Values.List.empty() ||
      !Values.Conditions.empty())
    Kernel.addFnAttr(ValuesAttr, formatv("{0}", toJSON(Values)).str());
  if (MayAskForMore)
    Kernel.addFnAttr(MayAskAttr);
}

void endOffer(Function &Kernel) {
  Kernel.removeFnAttr(MayAskAttr);
  if (const HostValues Own = hostValuesOf(Kernel); Own.List.empty() && Own.Conditions.empty())
    Kernel.removeFnAttr(ValuesAttr);
}

HostValues hostValuesOf(const Function &Kernel) {
  const StringRef Text = Kernel.getFnAttribute(ValuesAttr).getValueAsString();
  return expectedToOptional(json::parse<HostValues>(Text)).value_or(HostValues());
}

std::optional<HostSide> HostSide::of(Function &Kernel, const DeviceModule &M) {
  if (!Kernel.hasFnAttribute(ValuesAttr))
    return std::nullopt;
  HostSide Host;
  Host.Agreed = hostValuesOf(Kernel);
  Host.MayAsk = Kernel.hasFnAttribute(MayAskAttr);
  // A link sees the kernel again, when it has its further parameters.
  if (Host.Agreed.After != Kernel.arg_size())
    return std::nullopt;
  Host.Uniform = findUniformValues(Kernel, M);
  return Host;
}

bool HostSide::ask(std::vector<HostValue> &List, ArrayRef<HostValue> Wanted) const {
  const bool HasRoom = MayAsk && List.size() + Wanted.size() <= MaxValues;
  for (const HostValue &V : Wanted)
    if (HasRoom && !is_contained(List, V))
      List.push_back(V);
  return all_of(Wanted, [&](const HostValue &V) { return is_contained(List, V); });
}

void HostSide::save(Function &Kernel) const { offerHostValues(Kernel, Agreed, MayAsk); }

} // namespace gridfold
