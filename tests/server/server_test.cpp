#include <doctest/doctest.h>

#include <optional>

#include "errors.hpp"
#include "floats.hpp"
#include "host_allocations.hpp"
#include "intercept.hpp"
#include "support/test_server.hpp"

namespace kerncat::test {
namespace {

TEST_CASE("the default server takes the first device of the list") {
  CHECK(Server().profile() == list_devices().front());
  check_error(ErrorCode::no_device, list_devices().front().name, [] { Server({.device = "abacus"}); });
}

TEST_CASE("a pipeline runs into a new tensor, a given one, or in place") {
  Server& server = shared_server();
  const Tensor input = upload(server);
  const Tensor result = server.run(step("relu"), input);
  CHECK(result.view == grid);
  CHECK(download(server, result) == Floats{0, 2, 0, 4, 0, 6});

  server.run(step("abs"), {&input, 1}, {result.buffer, grid.flipped(Axis::x)});
  CHECK(download(server, result) == Floats{3, 2, 1, 6, 5, 4});

  server.run(step("square"), {&input, 1}, input);
  CHECK(download(server, input) == Floats{1, 4, 9, 16, 25, 36});
}

TEST_CASE("a step may read a second input, or the output") {
  Server& server = shared_server();
  const std::array inputs{upload(server), upload(server, {1, 1, 1, 2, 2, 2})};
  CHECK(download(server, server.run(step("add:input=1"), inputs)) == Floats{0, 3, -2, 6, -3, 8});

  server.run(step("sum:scale=10"), {inputs.data(), 1}, inputs[1]);
  CHECK(download(server, inputs[1]) == Floats{9, 12, 7, 24, 15, 26});
  check_refusal("give an output tensor", [&] { (void)server.run(step("sum"), inputs[0]); });
}

TEST_CASE("a download is dense, whatever the view") {
  Server& server = shared_server();
  const Tensor whole = upload(server);
  const auto part = [&](const View& view) { return download(server, {whole.buffer, view}); };
  CHECK(part(grid.cropped(Axis::y, 1, 1)) == Floats{4, -5, 6});
  CHECK(part(grid.cropped(Axis::x, 1, 2)) == Floats{2, -3, -5, 6});
  CHECK(part(grid.flipped(Axis::y)) == Floats{4, -5, 6, -1, 2, -3});
  CHECK(part(grid.transposed(Axis::x, Axis::y)) == Floats{-1, 4, 2, -5, -3, 6});
}

TEST_CASE("a download keeps the bits, of NaN too, and what the view says of them") {
  Server& server = shared_server();
  for (const DType dtype : {DType::u8, DType::f16, DType::u32}) {
    CAPTURE(name_of(dtype));
    View view = View::dense(dtype, Layout::hwc, {2, 3, dtype == DType::u32 ? 1 : 4});
    view.straight_alpha = true;
    view.full_scale = 100;
    Bytes bytes(static_cast<std::size_t>(view.bytes().end));
    for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<std::byte>(255 - i);

    const HostTensor flipped = server.download(server.upload(bytes, view.flipped(Axis::y)));
    std::rotate(bytes.begin(), bytes.begin() + view.stride(Axis::y), bytes.end());
    CHECK(flipped.view == view);
    CHECK(flipped.bytes == bytes);
  }
}

TEST_CASE("tensors must be those that the work was prepared for") {
  Server& server = shared_server();
  const Prepared prepared = server.prepare(step("relu"), {.inputs = {grid}});
  const Tensor input = upload(server);
  const Tensor output = server.allocate(grid);
  const auto refused = [&](const std::string& words, const std::vector<Tensor>& inputs, const Tensor& into) {
    check_refusal(words, [&] { server.launch(prepared, inputs, into); });
    check_refusal(words, [&] { (void)server.time(prepared, inputs, into); });
  };
  refused("prepared for 1 inputs, got 2", {input, input}, output);
  refused("an input is s32:hw:2x3", {{input.buffer, View::parse("s32:hw:2x3")}}, output);
  refused("the output is f32:hw:2x3 with strides 12,-4 at offset 8", {input}, {output.buffer, grid.flipped(Axis::x)});
  refused("its buffer has 12", {input}, {server.allocate(View::parse("f32:w:3")).buffer, grid});
  check_refusal("the Prepared is empty", [&] { server.launch({}, {&input, 1}, output); });

  CHECK(server.time(prepared, {&input, 1}, output, 2) > 0);
  CHECK(download(server, output) == Floats{0, 2, 0, 4, 0, 6});
  CHECK(server.statistics(prepared).size() == prepared.program().stages.size());
}

TEST_CASE("bad views, unsafe overlaps and work that nothing matches are errors") {
  Server& server = shared_server();
  const Tensor input = upload(server);
  check_refusal("ends at byte 24, but the upload has 8", [&] { (void)upload(server, {1, 2}); });
  const View huge = View::parse("f32:hw:1000000x1000000");
  check_refusal("leaves its buffer", [&] { (void)server.download({input.buffer, huge}); });
  check_error(ErrorCode::out_of_memory, "does not fit the device's", [&] { (void)server.allocate(huge); });
  check_refusal("the output overlaps input 0", [&] { server.run(step("flip:axis=x"), {&input, 1}, input); });
  check_error(ErrorCode::no_match, "threadgroup", [&] {
    (void)server.prepare(step("relu"), {.inputs = {grid}, .demands = {.threadgroup = Size3{3, 5, 7}}});
  });
}

TEST_CASE("run remembers a bounded number of preparations, and repeating one allocates nothing") {
  int copies = 0;
  std::uint64_t finished = 0;
  Server server({.device = device_name(), .wrap_functions = [&](Table& table) {
                   count_calls<&Table::vkCmdCopyBuffer>(table, copies);
                   finish_only_on_wait(table, finished);
                 }});
  const Tensor tensor = upload(server);
  const auto prepares = [&](const Pipeline& pipeline) {
    const int before = copies;  // Preparing always uploads a parameter block.
    server.run(pipeline, {&tensor, 1}, tensor);
    server.wait();
    return copies != before;
  };
  const Pipeline relu = step("relu");
  CHECK(prepares(relu));
  for (int i = 0; i < 32; ++i) CHECK_FALSE(prepares(relu));
  const std::int64_t allocations = host_allocations();
  const bool again = prepares(relu);
  CHECK((!again && host_allocations() == allocations));

  for (int i = 0; i < 100; ++i) CHECK(prepares(step("linear:alpha=1:beta=" + std::to_string(i))));
  CHECK(prepares(relu));
}

TEST_CASE("tensors and preparations outlive their server, and are of no use to another") {
  std::optional<Server> first(server_options());
  const Tensor tensor = upload(*first);
  const Prepared prepared = first->prepare(step("relu"), {.inputs = {grid}});
  Server moved = std::move(*first);
  first.reset();
  moved.launch(prepared, {&tensor, 1}, tensor);
  CHECK(download(moved, tensor) == Floats{0, 2, 0, 4, 0, 6});

  moved = Server(server_options());
  CHECK(prepared.program().output == grid);
  check_refusal("another server", [&] { (void)moved.download(tensor); });
  const Tensor own = upload(moved);
  check_refusal("another server", [&] { moved.launch(prepared, {&own, 1}, own); });
}

}  // namespace
}  // namespace kerncat::test
