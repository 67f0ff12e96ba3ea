#include "src/profile/trace.hpp"

#include <fmt/ostream.h>

#include <map>

#include "src/profile/json.hpp"

namespace tern::profile {
namespace {

/// A rank is a process with two threads. An arrow must start and end on a slice, and those of messages could overlap
/// the worker's.
constexpr int worker_track = 1;
constexpr int message_track = 2;
constexpr std::size_t longest_name = 200;

double microseconds(duration time) { return 1e6 * seconds(time); }

}  // namespace

trace_writer::trace_writer(std::ostream& out, std::function<std::string(label)> name_of)
    : out_(out), name_of_(std::move(name_of)) {
  out_ << R"({"displayTimeUnit":"ns","traceEvents":[)";
}

void trace_writer::add_rank(int rank, const std::string& host, std::span<const trace_event> events) {
  // Perfetto keeps process 0 for the kernel.
  const auto track = [](std::uint64_t of, int thread) {
    return fmt::format(R"("pid":{},"tid":{})", of + 1, 2 * of + thread);
  };
  const auto describe = [&](const char* what, int thread, const std::string& name) {
    fmt::print(out_, R"({{"ph":"M","name":"{}",{},"args":{{"name":{}}}}})", what, track(rank, thread), dump(name));
  };
  const auto slice = [&](std::string_view name, const std::string& where, duration begin, duration end) {
    fmt::print(out_,
               ",\n"
               R"({{"ph":"X","name":{},{},"ts":{:.3f},"dur":{:.3f}}})",
               name, where, microseconds(begin), microseconds(end - begin));
  };
  out_ << (rank == 0 ? "\n" : ",\n");
  describe("process_name", worker_track, fmt::format("rank {} on {}", rank, host));
  out_ << ",\n";
  describe("thread_name", worker_track, "worker");
  out_ << ",\n";
  describe("thread_name", message_track, "messages");

  const std::string worker = track(rank, worker_track);
  std::map<label, std::string> task_names{{0, dump("task")}};
  for (const trace_event& event : events) {
    if (event.what == trace_event::kind::task) {
      const auto [name, is_new] = task_names.try_emplace(event.detail);
      if (is_new) name->second = dump(name_of_(event.detail).substr(0, longest_name));
      slice(name->second, worker, event.begin, event.end);
    } else if (event.what == trace_event::kind::stall) {
      slice(fmt::format(R"("{}")", activity_names.at(event.detail)), worker, event.begin, event.end);
    } else {
      const char* name = event.what == trace_event::kind::steal ? R"("steal")" : R"("migration")";
      const auto end_of_arrow = [&](const char* phase, std::uint64_t of, duration time) {
        slice(name, track(of, message_track), time, time + 1ns);
        fmt::print(out_,
                   ",\n"
                   R"({{"ph":{},"name":{},"cat":"work","id":{},{},"ts":{:.3f}}})",
                   phase, name, arrows_, track(of, message_track), microseconds(time));
      };
      ++arrows_;
      end_of_arrow(R"("s")", event.detail, event.begin);
      end_of_arrow(R"("f","bp":"e")", rank, std::max(event.end, event.begin + 1ns));
    }
  }
}

void trace_writer::finish(std::uint64_t dropped) {
  fmt::print(out_,
             "\n"
             R"(],"otherData":{{"dropped_events":{}}}}})"
             "\n",
             dropped);
}

}  // namespace tern::profile
