#include "rma/rdma.hpp"

#include <filesystem>

namespace tern::rma {

bool has_rdma_device() {
  for (const char* devices : {"/sys/class/infiniband", "/sys/class/cxi"}) {
    std::error_code absent;
    if (std::filesystem::directory_iterator(devices, absent) != std::filesystem::directory_iterator()) return true;
  }
  return false;
}

}  // namespace tern::rma
