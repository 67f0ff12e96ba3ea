#pragma once

#include <stdexcept>

namespace tern {

/// The environment failed: MPI, UCX or the kernel refused something. Misuse throws a `std::logic_error` instead.
class error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace tern
