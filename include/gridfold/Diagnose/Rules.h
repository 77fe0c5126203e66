/// \file
/// What `gridfold check` looks for. The names are stable.
#pragma once

#include "gridfold/Diagnose/Notes.h"

#include "llvm/ADT/Twine.h"

namespace gridfold {

struct Rule {
  llvm::StringLiteral Name;
  Severity Level;
  llvm::StringLiteral Description;
  llvm::StringLiteral Remedy;

  Note finding(const llvm::Twine &Text, std::vector<Frame> Chain = {}) const {
    return {"finding", Name.str(), Level, Text.str(), Remedy.str(), std::move(Chain)};
  }
};

namespace rules {

inline constexpr Rule FalseAttribute{
    "false-attribute", Severity::Error, "An amdgpu-no-* attribute that the code contradicts",
    "remove the attribute, or run `gridfold opt`, which corrects it"};
inline constexpr Rule MalformedBound{
    "malformed-bound", Severity::Error, "A launch bound that cannot be parsed",
    "write it as the right number of positive integers, with commas between them"};
inline constexpr Rule InvalidBound{"invalid-bound", Severity::Error,
                                   "A flat size that is inverted or out of range",
                                   "give a minimum and a maximum with 1 <= min <= max <= 1024"};
inline constexpr Rule ConflictingBounds{
    "conflicting-bounds", Severity::Error, "Bounds that no launch can satisfy together",
    "make the flat size include the product of the required size, or drop one of the bounds"};
inline constexpr Rule CalleeBound{
    "callee-bound", Severity::Error, "A callee's bound that a calling kernel exceeds",
    "tighten the kernel's bound, or remove the callee's and let it be inferred"};
inline constexpr Rule WavesDropped{
    "waves-dropped", Severity::Error, "A waves-per-EU request that the back end ignores",
    "ask for a number that the block size and the processor allow, or lower the launch bound"};
inline constexpr Rule WavesNoEffect{"waves-no-effect", Severity::Warning,
                                    "A waves-per-EU request that changes nothing",
                                    "raise its minimum, or remove it"};
inline constexpr Rule ClustersUnsupported{
    "clusters-unsupported", Severity::Error, "Cluster dimensions on a processor without clusters",
    "state them only for processors that have clusters, such as gfx1250"};
inline constexpr Rule OpenMPTeams{
    "openmp-teams", Severity::Error, "OpenMP's least number of teams, written as the most",
    "build with `gridfold cc`, which removes the attribute, or drop the num_teams clause"};
inline constexpr Rule RegistersOverBudget{
    "registers-over-budget", Severity::Error,
    "More registers than the kernel's largest block can have",
    "lower the bound with __launch_bounds__, or make the calls direct so that the callees get "
    "the kernel's budget"};
inline constexpr Rule LdsOverLimit{"lds-over-limit", Severity::Error,
                                   "More LDS than the processor gives a work-group",
                                   "shrink the __shared__ arrays, or split the kernel"};
inline constexpr Rule DefaultBoundSpills{
    "default-bound-spills", Severity::Warning, "Spills under the default bound of 1024 threads",
    "build with `gridfold cc`, or state the real block size with __launch_bounds__"};
inline constexpr Rule BoundSpills{
    "bound-spills", Severity::Warning, "Spills under the kernel's own launch bounds",
    "ask for fewer waves or a smaller block in __launch_bounds__, or keep fewer values live"};
inline constexpr Rule FrameTooLarge{"frame-too-large", Severity::Error,
                                    "More local variables than a thread can have scratch for",
                                    "move the large arrays to global memory"};
inline constexpr Rule DynamicStack{
    "dynamic-stack", Severity::Warning, "A stack whose size is not known",
    "raise the limit before the launch with hipDeviceSetLimit(hipLimitStackSize, BYTES), or give "
    "the kernel a fixed stack with loops, direct calls and arrays of constant size"};
inline constexpr llvm::StringLiteral DefaultStack =
    "the runtime's default of 1024 bytes for each thread applies, and a deeper stack corrupts "
    "memory";
inline constexpr Rule LaunchOverBound{"launch-over-bound", Severity::Error,
                                      "A launch that breaks the kernel's bounds",
                                      "change the launch, or the kernel's __launch_bounds__"};
inline constexpr Rule ImpossibleGrid{
    "impossible-grid", Severity::Error, "A block or a grid that is empty or too large",
    "skip a launch that has no work, and split a large one or give each thread several elements"};
inline constexpr Rule LaunchLdsOverLimit{
    "launch-lds-over-limit", Severity::Error, "A launch whose static and dynamic LDS do not fit",
    "ask for less dynamic shared memory, or shrink the __shared__ arrays"};
inline constexpr Rule PartialCluster{
    "partial-cluster", Severity::Error, "A grid that is not a whole number of clusters",
    "round the grid up to a multiple of the kernel's cluster_dims"};
inline constexpr Rule IndexOverflow{
    "index-overflow", Severity::Error, "An index that overflows at the sizes of a launch",
    "convert one factor to size_t or int64_t before the arithmetic"};
inline constexpr Rule NarrowBallot{
    "narrow-ballot", Severity::Warning, "A ballot that is kept in 32 bits on a wave of 64",
    "keep it in an unsigned long long, and use __popcll and __ffsll"};
inline constexpr Rule ShuffleLeavesWave{
    "shuffle-leaves-wave", Severity::Warning,
    "A shuffle from a lane that a wave of 32 does not have",
    "keep distances and lanes below the width of a wave on this GPU"};
inline constexpr Rule Hostcall{
    "hostcall", Severity::Warning, "A kernel that needs the hostcall buffer",
    "build with -DNDEBUG or trap in place of assert; use -mprintf-kind=buffered for printf; "
    "avoid malloc on the device; and optimise, since -O0 keeps every service"};
inline constexpr Rule NotMeasured{
    "not-measured", Severity::Warning, "IR whose registers and LDS could not be checked",
    "give --mcpu if it names no processor, and compile for the target amdgcn-amd-amdhsa"};

inline constexpr std::array All{
    &FalseAttribute, &MalformedBound,      &InvalidBound,   &ConflictingBounds,
    &CalleeBound,    &WavesDropped,        &WavesNoEffect,  &ClustersUnsupported,
    &OpenMPTeams,    &RegistersOverBudget, &LdsOverLimit,   &DefaultBoundSpills,
    &Hostcall,       &NotMeasured,         &BoundSpills,    &FrameTooLarge,
    &DynamicStack,   &LaunchOverBound,     &ImpossibleGrid, &LaunchLdsOverLimit,
    &PartialCluster, &IndexOverflow,       &NarrowBallot,   &ShuffleLeavesWave};

} // namespace rules

} // namespace gridfold
