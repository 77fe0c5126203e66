#include "gridfold/Analysis/PointsTo.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <numeric>

using namespace llvm;

namespace gridfold {

Pointee Pointee::moved(int64_t Delta, uint32_t Step) const {
  // Offsets stay far from where 64-bit address arithmetic wraps.
  if (!isInt<32>(Delta) || !isInt<32>(Offset + Delta))
    return anywhereIn(Object);
  const uint32_t NewStride = std::gcd(Stride, Step);
  return {Object, NewStride, NewStride == 0 ? Offset + Delta : mod(Offset + Delta, NewStride)};
}

PointsTo::PointsTo(SmallVector<Pointee, 1> Unsorted) {
  if (Unsorted.empty())
    return;
  sort(Unsorted);
  Unsorted.erase(unique(Unsorted), Unsorted.end());
  SmallVector<Pointee, 1> Kept;
  for (ArrayRef<Pointee> Rest = Unsorted; !Rest.empty();) {
    const Pointee Anywhere = Pointee::anywhereIn(Rest.front().Object);
    const ArrayRef<Pointee> Same =
        Rest.take_while([&](const Pointee &P) { return P.Object == Anywhere.Object; });
    if (Same.size() > MaxOffsets || is_contained(Same, Anywhere))
      Kept.push_back(Anywhere);
    else
      append_range(Kept, Same);
    Rest = Rest.drop_front(Same.size());
  }
  Places = std::make_shared<const SmallVector<Pointee, 1>>(std::move(Kept));
}

PointsTo PointsTo::foreign() {
  PointsTo Set;
  Set.Foreign = true;
  return Set;
}

PointsTo PointsTo::null() {
  PointsTo Set;
  Set.Null = true;
  return Set;
}

PointsTo PointsTo::join(const PointsTo &Other) const {
  PointsTo Result;
  if (Places == Other.Places || std::ranges::includes(places(), Other.places()))
    Result.Places = Places;
  else if (std::ranges::includes(Other.places(), places()))
    Result.Places = Other.Places;
  else
    Result = PointsTo(to_vector_of<Pointee, 1>(concat<const Pointee>(places(), Other.places())));
  Result.Foreign = Foreign || Other.Foreign;
  Result.Null = Null || Other.Null;
  return Result;
}

bool PointsTo::operator==(const PointsTo &Other) const {
  return Foreign == Other.Foreign && Null == Other.Null &&
         (Places == Other.Places || places() == Other.places());
}

} // namespace gridfold
