#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <vector>

#include "kerncat/server.hpp"

namespace kerncat::tuning {

/// Random integers of every value, or reals of either sign from 1/8 up to 2. For a view of an image, the
/// bytes are those that `Server::write_texels` takes.
[[nodiscard]] HostTensor random_tensor(const View& view, std::uint64_t seed);

/// The bytes that a program must read and write at the least.
[[nodiscard]] std::int64_t bytes_moved(const Program& program);

/// What a timing covers.
enum class Trip : std::uint8_t {
  device,  ///< The kernels, by the device's clock.
  launch,  ///< A launch and the wait for it.
  host,    ///< Uploading the inputs, a launch, and downloading the output into new memory.
};

/// Random operands on a device, for timing and checking any preparation of one signature.
class Testbed {
 public:
  using Microseconds = std::chrono::duration<double, std::micro>;

  /// Gives a program's microseconds in place of the device's clock.
  using Timer = std::function<double(const Program&)>;

  Testbed(Server& server, const Program& program, Timer timer = {});

  /// Only for timing, on whatever these tensors hold.
  Testbed(Server& server, std::vector<Tensor> inputs, Tensor output)
      : server_(&server), inputs_(std::move(inputs)), output_(std::move(output)) {}

  [[nodiscard]] const std::vector<HostTensor>& inputs() const { return host_inputs_; }

  /// The random values that the output holds before `run`.
  [[nodiscard]] const HostTensor& initial_output() const { return initial_output_; }

  /// Keeps the device busy until its timings are steady. A GPU's clock falls within seconds of idleness, so this
  /// belongs after any compiling or checking.
  void warm_up(const Prepared& prepared);

  /// The time of one launch among as many as fill `round`, if each takes `estimate`.
  Microseconds time_round(const Prepared& prepared, Microseconds round, Microseconds estimate);

  /// The device's time for one launch: the median of seven rounds of about `round` each. A launch as long
  /// as twenty rounds is timed once.
  [[nodiscard]] Microseconds device_time(const Prepared& prepared, Microseconds round = std::chrono::milliseconds(20));

  /// The median of seven rounds of `trip`.
  [[nodiscard]] Microseconds wall_time(const Prepared& prepared, Trip trip = Trip::launch);

  /// Takes one trip, and returns how long it took.
  Microseconds take(const Prepared& prepared, Trip trip);

  /// Launches once onto `initial_output`, so that an element left unwritten shows, and reads all of the buffer.
  void run(const Prepared& prepared, HostTensor& result);

 private:
  Server* server_;
  std::vector<HostTensor> host_inputs_;
  HostTensor initial_output_;
  std::vector<Tensor> inputs_;
  Tensor output_;
  Timer timer_;
};

}  // namespace kerncat::tuning
