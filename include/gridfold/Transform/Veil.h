/// \file
/// Lets LLVM optimise a function again, with new facts, and still leave each operation as the GPU
/// would have done it without them.
///
/// LLVM evaluates an operation on constants by the rules of its IR. Those differ from the GPU's: a
/// logarithm is exact, `x * 1` flushes no denormal, and a conversion out of range is poison, which
/// takes the code around it away. So the operands of such operations are wrapped in *veils*, which
/// LLVM cannot see through, and gridfold folds only what it knows the GPU to do alike.
#pragma once

#include "llvm/IR/IRBuilder.h"

namespace gridfold {

/// Whether \p I is under fast math, which alone lets a copy of it round otherwise.
bool isFast(const llvm::Instruction &I);

/// A copy of \p V of which the optimiser and the back end know nothing. It takes no instruction,
/// except to put a constant in a register, and it is as uniform as \p V.
llvm::Value *opaque(llvm::IRBuilderBase &B, llvm::Value *V);
/// Replaces an operand by such a copy.
void makeOpaque(llvm::Use &Operand);
bool isOpaque(const llvm::Value &V);

/// Call it before \p F learns anything, and after pinFusion.
void veil(llvm::Function &F);
/// For one operand. It is as opaque, but a later compile may lift it.
void addVeil(llvm::Use &Operand);
bool isVeil(const llvm::Value &V);

/// Evaluates the veiled operations for which that is safe, and lifts the veils that are no longer
/// needed.
bool foldVeiled(llvm::Function &F);

/// Lifts every veil, but keeps each constant behind one opaque. It belongs after LLVM's last
/// simplification.
bool liftVeils(llvm::Function &F);

/// Whether liftVeils found a divisor of zero, or a count of bits that may be of zero, for which the
/// GPU's result depends on the code.
bool dividesByZero(const llvm::Function &F);

} // namespace gridfold
