#include "rma/ucx/request.hpp"

#include <fmt/core.h>

#include <tern/error.hpp>

namespace tern::rma::ucx {

void fail(ucs_status_t status, std::string_view what) {
  throw error(fmt::format("{}: {}", what, ucs_status_string(status)));
}

}  // namespace tern::rma::ucx
