// Programs whose traffic is known. test_profile.py finds the lines of their accesses by the words in square brackets.

#include <array>
#include <chrono>
#include <functional>
#include <map>
#include <string>
#include <tern/tern.hpp>
#include <vector>

namespace {

using namespace std::chrono_literals;

tern::global_vector<long> array_on(int rank, std::size_t size) {
  std::vector<std::size_t> counts(tern::rank_count());
  counts[rank] = size;
  return {size, 1, tern::distribution::counts(counts)};  // [allocation]
}

void compute_for(std::chrono::milliseconds length) {
  for (const auto end = std::chrono::steady_clock::now() + length; std::chrono::steady_clock::now() < end;) {
  }
}

void windows(tern::runtime& /*runtime*/) {
  tern::window window(4096);
  if (tern::rank() != 0) return;
  std::array<std::byte, 300> buffer{};
  for (int i = 0; i < 3; ++i) window.get_nb(1, 0, std::span(buffer).subspan(100UL * i, 100));  // [window get]
  window.flush(1);
  window.put_nb(std::span(buffer).first(50), 1, 1000);  // [window put]
  window.flush();
  window.flush();
  for (int i = 0; i < 4; ++i) window.atomic<long>(tern::atomic_op::add, 1, 2048, 1);  // [atomic]
}

void heap(tern::runtime& runtime) {
  runtime.run([] {
    auto named = array_on(1, 100'000);
    auto unnamed = array_on(1, 100'000);
    const auto xs = named.span();
    tern::name(xs, "=\"<edges>\"\xff");
    {
      const tern::region bulk("bulk");
      std::vector<long> buffer(1000);
      tern::get_nb(xs.first(1000), buffer);  // [bulk get]
      tern::flush();
      tern::put_nb(buffer, unnamed.span().last(1000));  // [bulk put]
      tern::flush();
    }
    const tern::region cached("cached");
    for (int pass = 0; pass < 2; ++pass) {
      for (int i = 0; i < 10; ++i) (void)xs[50'000].get();  // [single get]
      tern::on_rank(1, [] {});
    }
    for (std::size_t i = 0; i < 100; ++i) xs[70'000 + 2 * i] = 5;  // [scattered put]
    {
      const tern::region inner("inner");
      std::ranges::fill(tern::checkout(xs.subspan(90'000, 100), tern::write), 7);  // [view]
    }
    tern::on_rank(1, [] {});
  });
}

void stream_twice(tern::runtime& runtime) {
  runtime.run([] {
    const auto array = array_on(1, 1 << 18);
    for (std::size_t at = 0; at < 2 * array.size(); at += 128) {
      (void)tern::checkout(array.span().subspan(at % array.size(), 128), tern::read);
    }
  });
}

void scratch_arrays(tern::runtime& runtime) {
  runtime.run([] {
    for (int i = 0; i < 10; ++i) (void)array_on(1, 100'000)[0].get();
  });
}

/// Fails unless a thread can move from inside a fork that the profiler times.
void moving(tern::runtime& runtime) {
  runtime.run([] {
    const bool moved = tern::on_rank(1, [] {
      bool has_moved = false;
      tern::parallel_invoke([] {}, [&has_moved] { has_moved = tern::migrate_to(0); });
      return has_moved;
    });
    if (!moved) throw std::logic_error("the thread stayed");
  });
}

void stolen_regions(tern::runtime& runtime) {
  const tern::region in_main("main");
  runtime.run([] {
    const auto array = array_on(0, 1 << 16);
    const auto read_all = [xs = array.span()](std::size_t count) {
      tern::parallel_for(0, count, [xs](std::size_t i) { (void)xs[i * 100].get(); });
    };
    read_all(200);
    tern::parallel_invoke(
        [read_all] {
          const tern::region left("left");
          read_all(300);
        },
        [read_all] { read_all(100); });
  });
}

void phases(tern::runtime& runtime) {
  runtime.run([] {
    for (int phase = 0; phase < 2; ++phase) tern::parallel_for(0, 4, [](int /*part*/) { compute_for(20ms); });
  });
}

void kept(tern::runtime& runtime) {
  runtime.run([] {
    const auto length = 50ms;
    int calls = 0;
    // The answer comes with a request for work, so the fork below meets a waiting thief.
    tern::on_rank(1, [] {});
    tern::parallel_invoke([length] { compute_for(length); }, [&calls] { ++calls; });
  });
}

void many_events(tern::runtime& runtime) {
  runtime.run([] {
    for (int i = 0; i < 150'000; ++i) const tern::region each("each");
  });
}

}  // namespace

int main(int argc, char** argv) {
  tern::runtime runtime(argc, argv);
  const std::map<std::string, std::function<void(tern::runtime&)>> scenarios{{"windows", windows},
                                                                             {"heap", heap},
                                                                             {"stream_twice", stream_twice},
                                                                             {"stolen_regions", stolen_regions},
                                                                             {"phases", phases},
                                                                             {"scratch_arrays", scratch_arrays},
                                                                             {"moving", moving},
                                                                             {"kept", kept},
                                                                             {"many_events", many_events}};
  scenarios.at(argv[1])(runtime);
}
