/// \file
/// Lets a struct list its JSON fields once, for both reading and writing.
#pragma once

#include "llvm/Support/JSON.h"

#include <array>

namespace gridfold {

/// Specialise it with `static void visit(auto &Struct, auto Visit)`, which calls
/// `Visit("name", Struct.Field)` for each field.
template <typename T> struct JsonFields;

/// An enumeration is written as its number, unless it has a toJSON and a fromJSON and says so here.
template <typename T> inline constexpr bool IsNamedInJson = false;

namespace detail {

template <typename T> llvm::json::Value encode(const T &V) {
  if constexpr (std::is_enum_v<T> && !IsNamedInJson<T>)
    return static_cast<int64_t>(V);
  else if constexpr (std::is_same_v<T, std::string>)
    return llvm::json::isUTF8(V) ? V : llvm::json::fixUTF8(V);
  else if constexpr (std::is_base_of_v<std::string, T>)
    return toJSON(V);
  else
    return V;
}
template <typename T> llvm::json::Value encode(const std::vector<T> &V) {
  llvm::json::Array Items;
  for (const T &Item : V)
    Items.push_back(encode(Item));
  return Items;
}

template <typename T, size_t N> llvm::json::Value encode(const std::array<T, N> &V) {
  return llvm::json::Array(V);
}

template <typename T> bool decode(const llvm::json::Value &J, T &V, llvm::json::Path P) {
  if constexpr (std::is_enum_v<T> && !IsNamedInJson<T>) {
    int64_t Number = 0;
    const bool IsValid = fromJSON(J, Number, P);
    V = static_cast<T>(Number);
    return IsValid;
  } else {
    return fromJSON(J, V, P);
  }
}
template <typename T, size_t N>
bool decode(const llvm::json::Value &J, std::array<T, N> &V, llvm::json::Path P) {
  std::vector<T> Items;
  if (!fromJSON(J, Items, P))
    return false;
  if (Items.size() != N) {
    P.report("wrong number of items");
    return false;
  }
  std::ranges::copy(Items, V.begin());
  return true;
}

} // namespace detail

template <typename T> llvm::json::Object fieldsToJSON(const T &V) {
  llvm::json::Object Object;
  JsonFields<T>::visit(V, [&](llvm::StringLiteral Name, const auto &Field) {
    Object[Name] = detail::encode(Field);
  });
  return Object;
}

/// A field that is missing keeps its value.
template <typename T> bool fieldsFromJSON(const llvm::json::Value &J, T &V, llvm::json::Path P) {
  const llvm::json::Object *Object = J.getAsObject();
  if (!Object) {
    P.report("expected an object");
    return false;
  }
  bool IsValid = true;
  JsonFields<T>::visit(V, [&](llvm::StringLiteral Name, auto &Field) {
    if (const llvm::json::Value *Member = Object->get(Name))
      IsValid = IsValid && detail::decode(*Member, Field, P.field(Name));
  });
  return IsValid;
}

#define GRIDFOLD_DECLARE_JSON(Type)                                                                \
  llvm::json::Value toJSON(const Type &V);                                                         \
  bool fromJSON(const llvm::json::Value &J, std::type_identity_t<Type> &V, llvm::json::Path P);

/// Defines toJSON and fromJSON for a type that has JsonFields.
#define GRIDFOLD_DEFINE_JSON(Type)                                                                 \
  llvm::json::Value toJSON(const Type &V) { return fieldsToJSON(V); }                              \
  bool fromJSON(const llvm::json::Value &J, std::type_identity_t<Type> &V, llvm::json::Path P) {   \
    return fieldsFromJSON(J, V, P);                                                                \
  }

} // namespace gridfold
