// Tern's sorting and rearranging algorithms, on arrays of each size that is given as an argument.

#include <tern/algorithm.hpp>
#include <tern/tern.hpp>

#include "sorting_work.hpp"

namespace {

struct tern_library {
  template <class T>
  static auto array(std::size_t size) {
    return tern::global_vector<T>(size);
  }
  static void fill(auto& array, auto element_at) {
    tern::on_every_rank([all = array.span(), element_at] {
      std::size_t index = tern::first_owned(all, tern::rank()).data() - all.data();
      for (auto& element : tern::local(all)) element = element_at(index++);
    });
  }
  static void copy(auto& from, auto& to) {
    tern::on_every_rank(
        [from = from.span(), to = to.span()] { std::ranges::copy(tern::local(from), tern::local(to).begin()); });
  }
  static auto at(auto& array, std::size_t index) { return array[index].get(); }

  static void sort(auto& array, auto less) { tern::sort(array.span(), less); }
  static void stable_sort(auto& array, auto less) { tern::stable_sort(array.span(), less); }
  static void shuffle(auto& array) { tern::shuffle(array.span(), 1); }
  static void merge(auto& left, auto& right, auto& to) { tern::merge(left.span(), right.span(), to.span()); }
  static std::size_t partition(auto& array, auto test) { return tern::partition(array.span(), test) - array.data(); }
  static std::size_t stable_partition(auto& array, auto test) {
    return tern::stable_partition(array.span(), test) - array.data();
  }
  static std::size_t copy_if(auto& from, auto& to, auto test) {
    return tern::copy_if(from.span(), to.span(), test) - to.data();
  }
  static std::size_t unique(auto& array) { return tern::unique(array.span()) - array.data(); }
};

}  // namespace

int main(int argc, char** argv) {
  tern::runtime runtime(argc, argv);
  runtime.run([&] {
    bench::figures measured;
    for (const char* size : std::span(argv + 1, argc - 1))
      bench::time_sorting<tern_library>(std::stoul(size), measured);
    bench::print(measured);
  });
}
