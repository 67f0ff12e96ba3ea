#pragma once

#include <ucp/api/ucp.h>

#include <string>

namespace tern::rma::ucx {

/// The transports and devices that UCX chose for an endpoint, such as "sysv/memory, cma/memory".
std::string describe_lanes(ucp_ep_h endpoint);

}  // namespace tern::rma::ucx
