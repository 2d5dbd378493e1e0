#include "testbed.hpp"

#include <algorithm>
#include <cstring>
#include <tuple>

#include "kerncat/internal/integer.hpp"

namespace kerncat::tuning {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Microseconds = Testbed::Microseconds;

/// An H100 regains its full clock after about 400 ms of load.
constexpr auto least_warm_up = 500ms;
constexpr auto most_warm_up = 2s;
constexpr auto warm_up_round = 50ms;
constexpr double steady_change = 0.02;
constexpr double most_repeats = 1000;

struct BitPattern {
  std::uint64_t random = ~std::uint64_t{0};
  std::uint64_t set = 0;
};

/// A real keeps its sign, its fraction and the last two bits of its exponent.
BitPattern pattern_of(DType dtype) {
  switch (dtype) {
    case DType::f16: return {0x8fff'8fff'8fff'8fff, 0x3000'3000'3000'3000};
    case DType::bf16: return {0x81ff'81ff'81ff'81ff, 0x3e00'3e00'3e00'3e00};
    case DType::f32: return {0x81ff'ffff'81ff'ffff, 0x3e00'0000'3e00'0000};
    default: return {};
  }
}

/// SplitMix64, which gives gigabytes a second where the standard engines do not.
std::uint64_t next_random(std::uint64_t& state) {
  std::uint64_t bits = state += 0x9e37'79b9'7f4a'7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58'476d'1ce4'e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d0'49bb'1331'11eb;
  return bits ^ (bits >> 31);
}

std::int64_t size_on_host(const View& view) {
  if (!view.is_image()) return view.bytes().end;
  const TexelBox box = view.texels();
  return box.width * box.height * box.layers * view.image_format->size();
}

void overwrite(Server& server, const Tensor& tensor, std::span<const std::byte> bytes) {
  tensor.view.is_image() ? server.write_texels(tensor, bytes) : server.write(tensor.buffer, 0, bytes);
}

Microseconds median_of_seven(auto measure) {
  std::array<Microseconds, 7> times{};
  std::ranges::generate(times, measure);
  std::ranges::sort(times);
  return times[times.size() / 2];
}

}  // namespace

HostTensor random_tensor(const View& view, std::uint64_t seed) {
  const BitPattern pattern = pattern_of(view.dtype);
  const std::int64_t size = size_on_host(view);
  Bytes bytes(static_cast<std::size_t>(round_up(size, sizeof seed)));
  for (std::byte *at = bytes.data(), *end = at + bytes.size(); at != end; at += sizeof seed) {
    const std::uint64_t word = (next_random(seed) & pattern.random) | pattern.set;
    std::memcpy(at, &word, sizeof word);
  }
  bytes.resize(static_cast<std::size_t>(size));
  return {std::move(bytes), view};
}

std::int64_t bytes_moved(const Program& program) {
  const auto bytes_of = [](const View& view) { return view.element_count() * size_of(view.dtype); };
  std::int64_t total = bytes_of(program.output) * (program.reads_output ? 2 : 1);
  for (const View& input : program.inputs) total += bytes_of(input);
  return total;
}

Testbed::Testbed(Server& server, const Program& program, Timer timer)
    : server_(&server), output_(server.allocate(program.output)), timer_(std::move(timer)) {
  // The device refuses an operand that is too large before the host spends time and memory on it.
  for (const View& view : program.inputs) inputs_.push_back(server.allocate(view));
  std::uint64_t seed = 0;
  const auto fill = [&](const Tensor& tensor) {
    HostTensor host = random_tensor(tensor.view, seed++);
    overwrite(server, tensor, host.bytes);
    return host;
  };
  initial_output_ = fill(output_);
  for (const Tensor& input : inputs_) host_inputs_.push_back(fill(input));
}

Microseconds Testbed::time_round(const Prepared& prepared, Microseconds round, Microseconds estimate) {
  if (timer_) return Microseconds(timer_(prepared.program()));
  const double repeats = std::clamp(round / std::max<Microseconds>(estimate, 1us), 1.0, most_repeats);
  return Microseconds(server_->time(prepared, inputs_, output_, static_cast<int>(repeats)));
}

void Testbed::warm_up(const Prepared& prepared) {
  Microseconds last(server_->time(prepared, inputs_, output_));
  if (timer_ || server_->profile().type == "software") return;
  const auto start = Clock::now();
  for (bool steady = false; Clock::now() - start < (steady ? least_warm_up : most_warm_up);) {
    const Microseconds time = time_round(prepared, warm_up_round, last);
    steady = std::abs(time / last - 1) < steady_change;
    last = time;
  }
}

Microseconds Testbed::device_time(const Prepared& prepared, Microseconds round) {
  const Microseconds estimate(server_->time(prepared, inputs_, output_));
  if (estimate > 20 * round) return time_round(prepared, round, estimate);
  return median_of_seven([&] { return time_round(prepared, round, estimate); });
}

Microseconds Testbed::take(const Prepared& prepared, Trip trip) {
  if (trip == Trip::device) return Microseconds(server_->time(prepared, inputs_, output_));
  const auto start = Clock::now();
  for (std::size_t i = 0; trip == Trip::host && i < inputs_.size(); ++i) inputs_[i] = server_->upload(host_inputs_[i]);
  server_->launch(prepared, inputs_, output_);
  if (trip == Trip::host) std::ignore = server_->download(output_);
  server_->wait();
  return Clock::now() - start;
}

Microseconds Testbed::wall_time(const Prepared& prepared, Trip trip) {
  // The first launches after a long batch pay for recycling its command buffers, so a round holds many.
  return median_of_seven([&] {
    Microseconds total{};
    int trips = 0;
    for (; total < 5ms; ++trips) total += take(prepared, trip);
    return total / trips;
  });
}

void Testbed::run(const Prepared& prepared, HostTensor& result) {
  overwrite(*server_, output_, initial_output_.bytes);
  server_->launch(prepared, inputs_, output_);
  if (output_.view.is_image()) {
    result = server_->download(output_);
    return;
  }
  result.view = output_.view;
  result.bytes.resize(initial_output_.bytes.size());
  server_->read(output_.buffer, 0, result.bytes);
}

}  // namespace kerncat::tuning
