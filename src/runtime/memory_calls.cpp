// What the inline memory paths call. Each tries what needs no lock, and then enters the runtime.
// Destructors call some of them, and those do nothing once the runtime has stopped: the heap went with it.

#include <fmt/core.h>

#include <cstring>
#include <tern/runtime.hpp>
#include <tern/transfer.hpp>

#include "src/diagnostics.hpp"
#include "src/runtime/instance.hpp"

namespace tern {
namespace {

using profile::activity;

void require_equal_sizes(const char* call, std::size_t global, std::size_t local) {
  if (global == local) return;
  throw std::invalid_argument(
      fmt::format("tern::{} was given a global span of {} bytes and a local one of {}", call, global, local));
}

/// False once the runtime has stopped. Throws on a thread that may not call it.
bool has_runtime() {
  if (instance::find() == nullptr && instance::exists()) instance::own();
  return instance::find() != nullptr;
}

}  // namespace

void flush() {
  with_instance(
      [](instance& self) {
        self.memory.flush();
        if (self.engine.network() != nullptr && !self.engine.network()->is_flushed())
          self.engine.network()->flush_all();
        self.scheduler.set_unflushed(false);
      },
      activity::data);
}

namespace detail {

void load(address from, void* to, std::size_t size, call_site site) {
  if (instance::own().memory.try_load(from, to, size, site)) return;
  with_access({site, activity::data, true},
              [=](instance& self) { self.memory.load(from, static_cast<std::byte*>(to), size); });
}

void store(const void* from, address to, std::size_t size, call_site site) {
  if (std::byte* local = heap::global_memory::try_local(to, size)) return void(std::memcpy(local, from, size));
  with_access({site, activity::write_back, true},
              [=](instance& self) { self.memory.store(static_cast<const std::byte*>(from), to, size); });
}

int owner(address at) {
  if (heap::directory::known_layout(at) == nullptr)
    with_instance([at](instance& self) { self.directory.checked_layout(at, 0); });
  if (!heap::is_array(at)) return heap::rank_of_segment(heap::region_of(at));
  return static_cast<int>(heap::offset_of(at) / heap::directory::known_layout(at)->block_size % rank_count());
}

loan open_view(address at, std::size_t bytes, std::size_t alignment, access mode, bool wait, call_site site) {
  std::byte* local = heap::global_memory::try_local(at, bytes);
  if (local != nullptr || bytes == 0) return {local, backing::home};
  return with_access({site, activity::data, true}, [=](instance& self) {
    const loan view = self.memory.open_view(at, bytes, alignment, mode);
    if (wait) self.memory.complete();
    return view;
  });
}

void complete_views() {
  with_instance([](instance& self) { self.memory.complete(); }, activity::data);
}

void close_view(address at, std::size_t bytes, access mode, loan view, bool written, call_site site) {
  if (has_runtime())
    with_access({site, activity::write_back, true},
                [=](instance& self) { self.memory.close_view(at, bytes, mode, view, written); });
}

void get_nb(address from, std::size_t bytes, std::span<std::byte> to, call_site site) {
  require_equal_sizes("get_nb", bytes, to.size());
  with_access({site, activity::data, false}, [=](instance& self) {
    self.memory.get_nb(from, to);
    self.scheduler.set_unflushed(true);
  });
}

void put_nb(std::span<const std::byte> from, address to, std::size_t bytes, call_site site) {
  require_equal_sizes("put_nb", bytes, from.size());
  with_access({site, activity::write_back, false}, [=](instance& self) {
    self.memory.put_nb(from, to);
    self.scheduler.set_unflushed(true);
  });
}

void prefetch(address at, std::size_t bytes, call_site site) {
  if (region_of(at).home.covers(at, bytes)) return;
  with_access({site, activity::data, true}, [=](instance& self) { self.memory.prefetch(at, bytes); });
}

std::uint64_t freeze(address at, std::size_t bytes) {
  return with_instance([=](instance& self) { return self.memory.freeze(at, bytes); });
}

void thaw(std::uint64_t id) {
  if (has_runtime()) with_instance([id](instance& self) { self.memory.thaw(id); });
}

address allocate_small(std::size_t bytes) {
  const address at = instance::own().allocator.try_allocate_small(bytes);
  return at != 0 ? at : allocate(1, bytes, {}, nullptr, call_site());
}

address allocate(std::size_t count, std::size_t element_size, distribution spread, const void* value, call_site site) {
  return with_instance([=](instance& self) {
    const address at = self.allocator.allocate(count, element_size, spread, value);
    if (self.recorder() != nullptr && heap::is_array(at) && !self.engine.place().is_whole_job()) {
      self.memory.name(at, count * element_size, self.profile()->labels().of(site_text(site)));
    }
    return at;
  });
}

void deallocate(address at, std::size_t bytes) {
  if (!has_runtime()) return;
  if (!instance::own().allocator.is_own_small(at, bytes)) {
    return with_instance([=](instance& self) { self.allocator.deallocate(at, bytes); });
  }
  if (const address chunk = instance::own().allocator.deallocate_own_small(at, bytes)) {
    with_instance([chunk](instance& self) { self.allocator.free_chunk(chunk); });
  }
}

std::uint64_t publish_replica(wire packed, replica original) {
  const std::uint64_t id =
      with_instance([&packed](instance& self) { return self.replicas.publish(std::move(packed)); });
  instance::own().replicas.keep(id, std::move(original));
  return id;
}

const void* find_replica(std::uint64_t id, replica (*rebuild)(wire&)) {
  if (const void* copy = instance::own().replicas.find(id)) return copy;
  wire packed = with_instance([id](instance& self) { return self.replicas.fetch(id); });
  return instance::own().replicas.keep(id, rebuild(packed));
}

void drop_replica(std::uint64_t id) {
  if (has_runtime()) with_instance([id](instance& self) { self.replicas.drop(id); });
}

}  // namespace detail
}  // namespace tern
