#pragma once

/// Evaluates \p NEWER if it compiles, and else \p OLDER. Both must depend on `It`, which stands for
/// \p SUBJECT.
#define GRIDFOLD_EITHER(SUBJECT, NEWER, OLDER)                                                     \
  [&](auto &&It) -> decltype(auto) {                                                               \
    if constexpr (requires { NEWER; })                                                             \
      return NEWER;                                                                                \
    else                                                                                           \
      return OLDER;                                                                                \
  }(SUBJECT)
