#include "affine.hpp"

#include <array>
#include <cstddef>
#include <numeric>

#include "support/test_device.hpp"

namespace kerncat::test {
namespace {

std::shared_ptr<const Descriptor> affine_descriptor() {
  Module module{.name = "affine.spv", .hash = 1};
  module.words = {
#include "affine.inc"
  };
  return std::make_shared<const Descriptor>(
      Descriptor{.id = "test/affine", .module = std::make_shared<const Module>(module), .entry_point = "main"});
}

Bytes bytes_of(const auto& value) {
  const auto bytes = std::as_bytes(std::span(&value, 1));
  return {bytes.begin(), bytes.end()};
}

Operand words_at(const char* name, Place place, std::int64_t count) {
  View view = View::dense(DType::s32, Layout::w, {count});
  view.offset = place.word * 4;
  return {name, view, place.buffer};
}

/// One word, after another that must not be read.
Operand table_of(const char* name, std::uint32_t value) {
  Operand table = words_at(name, {.word = 1}, 1);
  table.data = std::make_shared<const Bytes>(bytes_of(std::array{0xdeadU, value}));
  return table;
}

}  // namespace

Plan Affine::plan() const {
  static const auto descriptor = affine_descriptor();
  const Block push{bytes_of(AffinePush{.count = count}),
                   {{offsetof(AffinePush, src), 0},
                    {offsetof(AffinePush, dst), 1},
                    {offsetof(AffinePush, first), 2},
                    {offsetof(AffinePush, parameters), Relocation::parameter_block}}};
  return {.descriptor = descriptor,
          .constants = {{0, factor}},
          .threadgroup = {64, 1, 1},
          .bindings = {{words_at("src", src, count), Access::read, in_place},
                       {words_at("dst", dst, count), Access::write},
                       {table_of("first", addend - 1)},
                       {table_of("second", 1)}},
          .parameter_block = {Bytes(8), {{0, 3}}},
          .dispatches = {{{(count + 63) / 64, 1, 1}, push}}};
}

Words Affine::of(Words words) const {
  for (std::uint32_t& word : words) word = word * factor + addend;
  return words;
}

Words counting(std::size_t count, std::uint32_t first) {
  Words words(count);
  std::iota(words.begin(), words.end(), first);
  return words;
}

vulkan::DeviceOptions device_options() {
  static const bool software = vulkan::choose_device(vulkan::Instance(), device_name()).is_software();
  vulkan::DeviceOptions options = plain_options();
  if (wants_validation(software)) options.on_validation_message = fail_on_message;
  return options;
}

vulkan::DeviceOptions plain_options(std::function<void(vulkan::DeviceFunctions&)> wrap) {
  return {.name = device_name(), .wrap_functions = std::move(wrap)};
}

std::shared_ptr<Buffer> Rig::allocate(std::int64_t words) { return launcher.memory().allocate(words * 4); }

std::shared_ptr<Buffer> Rig::upload(const Words& words) {
  return launcher.memory().upload(std::as_bytes(std::span(words)));
}

Words Rig::download(const std::shared_ptr<Buffer>& buffer) {
  Words words(static_cast<std::size_t>(buffer->size() / 4));
  launcher.memory().read(buffer.get(), 0, std::as_writable_bytes(std::span(words)));
  return words;
}

std::shared_ptr<const vulkan::Executable> Rig::prepare(const std::vector<Affine>& stages) {
  std::vector<Plan> plans;
  for (const Affine& stage : stages) plans.push_back(stage.plan());
  return launcher.prepare(plans);
}

void Rig::launch(const std::shared_ptr<const vulkan::Executable>& work, const std::shared_ptr<Buffer>& input,
                 const std::shared_ptr<Buffer>& output) {
  const Tensor from{input};
  const Tensor to{output};
  launcher.launch(work, {{&from, 1}, &to});
}

}  // namespace kerncat::test
