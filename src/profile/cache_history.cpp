#include "src/profile/cache_history.hpp"

namespace tern::profile {

template <class Visit>
void cache_history::for_each_block(std::uint64_t begin, std::size_t size, Visit visit) {
  shape_.for_each_piece({nullptr, begin, size}, [&](const cache::piece& part) {
    block& state = blocks_[part.block];
    if (std::exchange(state.epoch, epoch_) != epoch_) state.this_epoch = 0;
    visit(state, part);
  });
}

miss cache_history::demand(std::uint64_t begin, std::size_t size,
                           const std::function<void(const origin&, std::uint64_t, std::size_t)>& first_use) {
  demand_ = {nullptr, begin, size};
  bool cold = false;
  bool invalidated = false;
  for_each_block(begin, size, [&](block& state, const cache::piece& part) {
    const cache::sub_mask wanted = shape_.touched_by(part.bytes);
    cold |= (wanted & ~state.ever) != 0;
    invalidated |= (wanted & ~state.this_epoch) != 0;
    cache::for_each_sub_run(wanted & state.ahead & state.this_epoch, [&](cache::sub_mask used) {
      bytes_ahead_used_ += shape_.size_of(used);
      first_use(state.fetcher, part.block + shape_.bytes_of(used).begin, shape_.size_of(used));
    });
    state.ahead &= ~wanted;
  });
  return cold ? miss::cold : invalidated ? miss::invalidation : miss::capacity;
}

void cache_history::fetched(std::uint64_t begin, std::size_t size, const origin& by) {
  for_each_block(begin, size, [&](block& state, const cache::piece& part) {
    const cache::sub_mask got = shape_.touched_by(part.bytes);
    const bool in_demand = demand_.size != 0 && demand_.offset < part.block + shape_.block_size() &&
                           part.block < demand_.offset + demand_.size;
    const cache::sub_mask ahead =
        got & ~(in_demand ? shape_.touched_by(shape_.piece_in(demand_, part.block).bytes) : 0);
    state.ever |= got;
    state.this_epoch |= got;
    state.ahead |= ahead;
    if (ahead != 0) state.fetcher = by;
    bytes_ahead_ += shape_.size_of(ahead);
  });
}

void cache_history::forget(std::uint64_t begin, std::size_t size) {
  shape_.for_each_piece({nullptr, begin, size}, [this](const cache::piece& part) {
    const auto found = blocks_.find(part.block);
    if (found == blocks_.end()) return;
    for (cache::sub_mask* subs : {&found->second.ever, &found->second.this_epoch, &found->second.ahead}) {
      *subs &= ~shape_.touched_by(part.bytes);
    }
  });
}

void cache_history::written(std::uint64_t begin, std::size_t size) {
  for_each_block(begin, size, [&](block& state, const cache::piece& part) {
    const cache::sub_mask filled = shape_.filled_by(part.bytes);
    state.ever |= filled;
    state.this_epoch |= filled;
    state.ahead &= ~filled;
  });
}

}  // namespace tern::profile
