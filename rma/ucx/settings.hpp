#pragma once

#include <ucp/api/ucp.h>

#include "rma/ucx/request.hpp"

namespace tern::rma::ucx {

/// The user's UCX_ variables over Tern's defaults, for one context.
///
/// UCX warns of a default that no transport took, such as TCP's when TCP is off. That one warning is dropped while this
/// object lives, so it should live until the worker has been created.
class settings {
 public:
  settings();
  settings(const settings&) = delete;
  settings& operator=(const settings&) = delete;
  ~settings();

  [[nodiscard]] const ucp_config_t* get() const { return config_.get(); }

 private:
  owned<ucp_config_t*, ucp_config_release> config_;
};

}  // namespace tern::rma::ucx
