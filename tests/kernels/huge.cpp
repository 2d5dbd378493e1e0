#include "kernels/huge.hpp"

#include <doctest/doctest.h>

#include <cstring>

namespace kerncat::test {
namespace {

constexpr std::int64_t samples = 400;

std::int64_t buffer_size() { return 6 * huge_count(); }

/// Every input is a view of `noise`, and `output` starts as a copy of it.
struct Memory {
  std::shared_ptr<Buffer> noise, output;
  Bytes bytes;
};

/// No pattern repeats at a power of two, and any aligned float lies between 1/128 and 512.
void fill_with_noise(Bytes& bytes) {
  std::uint64_t state = 1;
  std::byte* const end = bytes.data() + bytes.size();
  for (std::byte* at = bytes.data(); at + sizeof state <= end; at += sizeof state) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    const std::uint64_t word = ((state ^ state >> 32) & 0x07ff07ff07ff07ffU) + 0x3c003c003c003c00U;
    std::memcpy(at, &word, sizeof word);
  }
}

Memory* made_on(Server& server) {
  const View rows = View::dense(DType::u8, Layout::hw, {buffer_size() / 1024, 1024});
  auto memory = std::make_unique<Memory>(Memory{server.allocate(rows).buffer, server.allocate(rows).buffer});
  memory->bytes.resize(buffer_size());
  fill_with_noise(memory->bytes);
  server.write(memory->noise, 0, memory->bytes);
  return memory.release();
}

}  // namespace

std::int64_t huge_count() {
  const int exponent = std::stoi("0" + environment("KERNCAT_TEST_HUGE"));
  return exponent == 0 ? 0 : std::int64_t{1} << exponent;
}

bool is_huge(const Job& job) {
  const auto fits = [](const View& view) { return view.bytes().end <= buffer_size(); };
  const auto passes = [](const View& view) {
    return view.unpacked().element_count() > huge_count() && view.bytes().end > 2 * huge_count();
  };
  return std::ranges::all_of(job.inputs, fits) && fits(job.output) &&
         (passes(job.inputs.front()) || passes(job.output));
}

void check_huge(const Job& job) {
  Server& server = server_for(job);
  static const Memory* const memory = made_on(server);  // Never destroyed, as the server.
  std::vector<Tensor> inputs;
  std::vector<reference::Array> arrays;
  for (const View& view : job.inputs) {
    inputs.push_back({memory->noise, view});
    arrays.push_back({memory->bytes, view});
  }
  INFO(describe(job));
  const Prepared prepared = server.prepare(job.steps, {job.inputs, job.output, job.demands});
  INFO(prepared.program().explanation());
  server.copy(memory->noise, 0, memory->output, 0, buffer_size());
  server.launch(prepared, inputs, {memory->output, job.output});

  const auto bits_at = [&](const Extents& index) {
    std::uint32_t bits = 0;
    const auto size = static_cast<std::size_t>(size_of(reference::channel_dtype(job.output.dtype)));
    server.read(memory->output, reference::byte_offset(job.output, index),
                std::as_writable_bytes(std::span(&bits, 1)).first(size));
    return bits;
  };
  const reference::Array held{memory->bytes, job.output};
  const reference::Verdict verdict = reference::Oracle(job.steps, arrays, held).check_sample(held, bits_at, samples, 0);
  INFO(verdict.first_wrong, "of ", verdict.checked);
  CHECK(verdict.wrong == 0);
  WARN(verdict.unbounded <= verdict.checked / 2);
}

}  // namespace kerncat::test
