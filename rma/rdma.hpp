#pragma once

namespace tern::rma {

/// Whether this host has a card that may pin registered memory. Neither MPI nor UCP says whether it uses one.
[[nodiscard]] bool has_rdma_device();

}  // namespace tern::rma
