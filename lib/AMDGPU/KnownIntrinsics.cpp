/// \file
/// The intrinsics whose needs we know: those that InputRules.cpp has a rule for, and those that
/// need nothing. They are listed by name, so that the list holds for every LLVM. A name also stands
/// for those that continue it after a dot.

#include "gridfold/AMDGPU/InputRules.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace llvm;

namespace gridfold {

static constexpr StringLiteral Generic =
    "trap debugtrap ubsantrap r600.read.tidig r600.read.tgid read_register read_volatile_register "
    "write_register "
    // Notes to the optimiser.
    "allow annotation arithmetic.fence assume codeview dbg donothing expect fake.use invariant "
    "is.constant launder lifetime objectsize pseudoprobe ptr.annotation sideeffect ssa.copy strip "
    "var.annotation experimental.convergence experimental.noalias "
    // Arithmetic.
    "abs acos asin atan atan2 bitreverse bswap canonicalize ceil clmul convert copysign cos cosh "
    "ctlz ctpop cttz exp exp10 exp2 fabs floor fma fmuladd fptosi fptoui fptrunc frexp fshl fshr "
    "is.fpclass ldexp llrint llround log log10 log2 lrint lround maximum maximumnum maxnum minimum "
    "minimumnum minnum modf nearbyint pow powi rint round roundeven sadd scmp sdiv sin sincos sinh "
    "smax smin smul sqrt sshl ssub tan tanh trunc uadd ucmp udiv umax umin umul ushl usub vector "
    "stepvector experimental.constrained "
    // Memory, and the wave's own state.
    "masked memcpy.inline memset.inline prefetch ptrmask stackrestore stacksave va_copy va_end "
    "va_start frameaddress returnaddress get.fpenv get.fpmode get.rounding set.fpenv set.fpmode "
    "set.rounding reset.fpenv reset.fpmode readcyclecounter readsteadycounter";

static constexpr StringLiteral Amdgcn =
    "workitem.id workgroup.id cluster.id dispatch.ptr dispatch.id lds.kernel.id implicitarg.ptr "
    "queue.ptr kernarg.segment.ptr is.shared is.private addrspacecast.nonnull "
    // Arithmetic.
    "add alignbyte ashr bitop3 class cos cubeid cubema cubesc cubetc cvt div dot4 exp exp2 fdiv "
    "fdot2 fdot2c fma fmad fmed3 fmul fract frexp lerp log mfma mqsad msad mul mulhi perm pk prng "
    "qsad rcp rsq sad sat sbfe sdot2 sdot4 sdot8 sffbh sin smfmac sqrt sudot4 sudot8 swmmac tanh "
    "trig ubfe udot2 udot4 udot8 wmma "
    // Lanes, and the flow of control within a wave.
    "ballot dead else end endpgm fcmp icmp if init inverse kill live loop mbcnt mov permlane "
    "permlane16 permlane32 permlane64 permlanex16 ps readfirstlane readlane set softwqm strict "
    "unreachable update wave.barrier wave.id wave.reduce wave.shuffle wavefrontsize wqm writelane "
    "wwm "
    // Memory.
    "buffer cluster.load cooperative ds flat global groupstaticsize image interp lds.direct "
    "lds.param load make.buffer raw struct tensor "
    // Scalar instructions, and hints to the scheduler.
    "iglp sched s.barrier s.bitreplicate s.buffer s.dcache s.decperflevel s.get.barrier "
    "s.get.named s.get.waveid s.getpc s.getreg s.incperflevel s.memrealtime s.memtime s.monitor "
    "s.nop s.prefetch s.quadmask s.sendmsg s.sendmsghalt s.sethalt s.setprio s.setreg s.sleep "
    "s.ttracedata s.wait s.waitcnt s.wakeup s.wqm";

bool isKnownIntrinsic(Intrinsic::ID ID) {
  static const StringSet<> Known = [] {
    StringSet<> Names;
    for (StringRef Name : split(Generic, ' '))
      Names.insert(("llvm." + Name).str());
    for (StringRef Name : split(Amdgcn, ' '))
      Names.insert(("llvm.amdgcn." + Name).str());
    return Names;
  }();
  if (ID == Intrinsic::not_intrinsic)
    return false;
  // Their element-wise atomic forms, whose names continue these, become calls of a library.
  if (ID == Intrinsic::memcpy || ID == Intrinsic::memmove || ID == Intrinsic::memset)
    return true;
  StringRef Name = Intrinsic::getBaseName(ID);
  while (Name.contains('.') && !Known.contains(Name))
    Name = Name.rsplit('.').first;
  return Name.contains('.');
}

} // namespace gridfold
