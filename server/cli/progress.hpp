// What a long run owes the person who waits for it: a count, and a clean stop.
#pragma once

#include <chrono>
#include <cstddef>
#include <mutex>
#include <string>
#include <string_view>

namespace kerncat::cli {

/// A line on standard error that counts files, if that is a terminal. Safe from many threads.
class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { show(""); }

  void start(std::string_view verb, std::size_t total);
  void advance(std::size_t files = 1);

  /// As `cli::note`, above the count.
  void note(std::string_view text);

 private:
  void show(const std::string& line);

  std::mutex mutex_;
  bool is_terminal_;
  std::string verb_;
  std::size_t done_ = 0, total_ = 0, shown_width_ = 0;
  std::chrono::steady_clock::time_point next_showing_;
};

/// While it lives, Ctrl-C or a request to terminate only sets a flag, so that work can stop and remove its partial
/// files. The signal takes effect when this is destroyed, or when it is sent again.
class Interruption {
 public:
  Interruption();
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;
  ~Interruption();

  /// Throws if a signal has come.
  static void check();
};

}  // namespace kerncat::cli
