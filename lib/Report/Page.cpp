/// \file
/// A report as a page. The data goes in as JSON, and the page's script only ever makes text nodes
/// of it.
#include "gridfold/Report/Report.h"

#include "gridfold/AMDGPU/Processor.h"
#include "gridfold/Launch/KernelNames.h"

#include "gridfold/Report/Table.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <map>

using namespace llvm;

namespace gridfold {

namespace {

// The build makes this from Page.html, Page.css and Page.js.
constexpr StringLiteral Template =
#include "Page.inc"
    ;
constexpr StringLiteral DataMarker = "REPORT_DATA";

/// The last register count at each occupancy, with all else as it is in \p K.
json::Array occupancySteps(const KernelFigures &K) {
  const Processor Cpu = Processor::of(K);
  const uint32_t Last = std::max(Cpu.MaxVgprs, std::min(saturate32(K.Vgprs), Cpu.VgprFile));
  auto At = [&](uint32_t Vgprs) {
    return Cpu.occupancy(
        {Vgprs, saturate32(K.Sgprs), saturate32(K.LdsBytes), saturate32(K.BlockSize)});
  };
  json::Array Steps;
  for (uint32_t Vgprs = 1; Vgprs <= Last; ++Vgprs)
    if (Vgprs == Last || At(Vgprs) != At(Vgprs + 1))
      Steps.push_back(json::Array{Vgprs, At(Vgprs)});
  return Steps;
}

} // namespace

void printPage(const Report &R, raw_ostream &OS) {
  json::Value Data = toJSON(R);
  const StringMap<std::string> Titles =
      shortNames(map_to_vector(R.Rows, [](const ReportRow &Row) { return StringRef(Row.Name); }),
                 /*MaxLength=*/64);
  for (auto [Row, Item] : zip_equal(R.Rows, *Data.getAsObject()->getArray("kernels"))) {
    json::Object &Fields = *Item.getAsObject();
    Fields["title"] = json::fixUTF8(Titles.lookup(sourceName(Row.Name)));
    if (!Row.Executed.empty())
      Fields["executed"] = Row.Executed;
    Fields["variant"] = isVariantName(Row.Name);
    if (Row.After || Row.Before)
      Fields["steps"] = occupancySteps(Row.After ? *Row.After : *Row.Before);
    json::Array Sites;
    for (const LaunchSite &Site : Row.Sites)
      for (const Launch &L : Site.Launches)
        Sites.push_back(
            json::fixUTF8(formatv("{0}:{1}: {2}", Site.File, Site.Line, L.describe()).str()));
    Fields["sites"] = std::move(Sites);
  }
  (*Data.getAsObject())["opening"] = R.Opening;
  const auto [Head, Tail] = Template.split(DataMarker);
  OS << Head;
  // Nothing in a name can then end the script element, or open a comment in it.
  for (char C : formatv("{0}", Data).str())
    C == '<' ? OS << "\\u003c" : OS << C;
  OS << Tail;
}

} // namespace gridfold
