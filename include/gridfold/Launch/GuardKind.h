/// \file
/// The kinds of condition that a guard is made of. Each has a field in Launch, an entry in
/// GuardKinds, and one file in lib/Launch/Guards that says all there is to say about it.
#pragma once

#include "gridfold/Launch/Launch.h"

#include "llvm/IR/IRBuilder.h"

namespace gridfold {

/// Builds a host function as a list of tests, each of which either goes on or leaves.
class TestBuilder : public llvm::IRBuilder<> {
public:
  TestBuilder(llvm::Module &M, llvm::Type *Result, llvm::ArrayRef<llvm::Type *> Parameters,
              const llvm::Twine &Name);

  llvm::Function *function() const { return F; }
  llvm::BasicBlock *newBlock() { return llvm::BasicBlock::Create(getContext(), "", F); }
  llvm::BasicBlock *returning(llvm::Value *Result);
  llvm::Value *wide(llvm::Value *V) { return CreateZExt(V, getInt64Ty()); }
  /// A test that fails goes to Otherwise.
  void require(llvm::Value *Condition);
  void requireWithin(llvm::Value *V, uint64_t Min, uint64_t Max);

  llvm::BasicBlock *Otherwise = nullptr;

private:
  llvm::Function *F;
};

/// A launch, as the runtime is about to be given it.
struct HostLaunch {
  Dim3<llvm::Value *> Block;
  Dim3<llvm::Value *> Grid;
  llvm::Value *DynamicLds;
  /// An array of pointers to the arguments, or null.
  llvm::Value *Arguments;
};

/// Soundness: `test` must fail for every launch of which `bound` or `assume` says something false.
class GuardKind {
public:
  /// Widens or narrows this kind's part of \p Into. `meet` fails if no launch is left.
  virtual void join(Launch &Into, const Launch &Other) const = 0;
  virtual bool meet(Launch &Into, const Launch &Other) const = 0;

  virtual void describe(const Launch & /*Guard*/, std::vector<std::string> & /*Phrases*/) const {}
  virtual void write(const Launch &Guard, llvm::json::Object &Object) const = 0;
  virtual bool read(const llvm::json::Object &Object, Launch &Guard, llvm::json::Path P) const = 0;

  /// The host's test.
  virtual void test(const Launch &Guard, const HostLaunch &Actual, TestBuilder &B) const = 0;
  /// The device's assumption: what launch bounds can say, and the rest.
  virtual void bound(const Launch & /*Guard*/, LaunchBounds & /*Bounds*/) const {}
  virtual void assume(const Launch & /*Guard*/, llvm::Function & /*Kernel*/) const {}

protected:
  ~GuardKind() = default;
};

/// A kind that is one field of Launch, and one field in JSON.
template <typename T> class FieldGuard : public GuardKind {
public:
  constexpr FieldGuard(llvm::StringLiteral Name, T Launch::*Field) : Name(Name), Field(Field) {}

  void write(const Launch &Guard, llvm::json::Object &Object) const override {
    Object[Name] = detail::encode(Guard.*Field);
  }
  bool read(const llvm::json::Object &Object, Launch &Guard, llvm::json::Path P) const override {
    const llvm::json::Value *Member = Object.get(Name);
    return !Member || detail::decode(*Member, Guard.*Field, P.field(Name));
  }

protected:
  ~FieldGuard() = default;
  llvm::StringLiteral Name;
  T Launch::*Field;
};

const GuardKind &blockGuard();
const GuardKind &gridGuard();
const GuardKind &threadsGuard();
const GuardKind &dynamicLdsGuard();
const GuardKind &argumentsGuard();

/// In the order in which the host tests them: those that read memory come last.
inline constexpr std::array GuardKinds{blockGuard, gridGuard, threadsGuard, dynamicLdsGuard,
                                       argumentsGuard};

/// True if the host's bytes for \p Fact are exactly what the kernel gets as that parameter.
bool fitsParameter(const ArgumentFact &Fact, const llvm::Function &Kernel);
/// Leaves only the arguments that fit.
void fitToParameters(Launch &Guard, const llvm::Function &Kernel);

/// If \p V loads from a structure that its kernel takes by value: the place and the bytes.
std::optional<ArgumentFact> fieldReadBy(const llvm::Value &V);
/// What such a load gives, if one of \p Facts settles it.
std::optional<llvm::APInt> bitsRead(const ArgumentFact &Read, llvm::ArrayRef<ArgumentFact> Facts);
/// The facts about fields that a variant assumes.
std::vector<ArgumentFact> promisedFields(const llvm::Function &Kernel);

} // namespace gridfold
