#include "stopwatch.hpp"

#include <array>

#include "kerncat/internal/fail.hpp"

namespace kerncat::vulkan {

Stopwatch::Stopwatch(const Device& device) : device_(&device) {
  const PhysicalDevice& physical = device.physical();
  if (physical.timestamp_bits == 0) fail(ErrorCode::no_device, "{} has no timestamps", physical.profile.name);
  const VkQueryPoolCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = 2};
  queries_ = std::make_shared<const Owned<VkQueryPool>>(
      device.make(device.vk().vkCreateQueryPool, device.vk().vkDestroyQueryPool, info, "create timestamps"));
}

void Stopwatch::start(Recorder& recorder) const {
  recorder.keep(queries_);
  recorder.reset_queries(queries_->get(), 2);
  recorder.barrier();
  recorder.timestamp(queries_->get(), 0);
}

void Stopwatch::stop(Recorder& recorder) const { recorder.timestamp(queries_->get(), 1); }

double Stopwatch::microseconds() const {
  std::array<std::uint64_t, 2> ticks{};
  device_->check(
      device_->vk().vkGetQueryPoolResults(device_->handle(), queries_->get(), 0, 2, sizeof ticks, ticks.data(),
                                          sizeof ticks[0], VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
      "read timestamps");
  const PhysicalDevice& physical = device_->physical();
  const std::uint64_t valid = ~std::uint64_t{0} >> (64 - physical.timestamp_bits);  // A narrow counter may wrap.
  return static_cast<double>((ticks[1] - ticks[0]) & valid) * physical.timestamp_period / 1000;
}

}  // namespace kerncat::vulkan
