#include "src/heap/small_objects.hpp"

#include "src/heap/home.hpp"

namespace tern::heap {

std::unique_ptr<small_objects::chunk>& small_objects::slot_of(address at) {
  auto& chunks = chunks_[region_of(at) - first_segment_];
  const std::size_t index = offset_of(at) / chunk_size;
  if (index >= chunks.size()) chunks.resize(index + 1);
  return chunks[index];
}

void small_objects::add_chunk(std::size_t bytes, address begin, std::byte* data) {
  chunk& fresh = *(slot_of(begin) = std::make_unique<chunk>());
  fresh.begin = begin;
  fresh.data = data;
  fresh.object_size = static_cast<std::uint32_t>(size_of(bytes));
  fresh.capacity = chunk_size / fresh.object_size;
  classes_[class_of(bytes)].push_front(fresh);
}

address small_objects::deallocate(address at, std::size_t bytes) {
  std::unique_ptr<chunk>& slot = slot_of(at);
  const auto offset = static_cast<std::uint32_t>(at % chunk_size);
  if (!slot || slot->object_size != size_of(bytes) || slot->used == 0 || slot->first_free == offset) report_bad_free();
  std::memcpy(slot->data + offset, &slot->first_free, sizeof slot->first_free);
  slot->first_free = offset;

  auto& with_room = classes_[class_of(bytes)];
  if (slot->used-- == slot->capacity) with_room.push_back(*slot);
  if (slot->used != 0 || with_room.size() == 1) return 0;
  with_room.erase(with_room.iterator_to(*slot));
  return std::exchange(slot, nullptr)->begin;
}

std::vector<address> small_objects::take_empty_chunks() {
  std::vector<address> empty;
  for (auto& with_room : classes_) {
    with_room.remove_and_dispose_if([](const chunk& each) { return each.used == 0; },
                                    [&](const chunk* each) { empty.push_back(each->begin); });
  }
  for (const address begin : empty) slot_of(begin).reset();
  return empty;
}

}  // namespace tern::heap
