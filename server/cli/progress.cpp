#include "progress.hpp"

#include <fmt/format.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <stdexcept>

#ifdef _WIN32
#include <io.h>
#else
#include <unistd.h>
#endif

#include "terminal.hpp"

namespace kerncat::cli {
namespace {

constexpr int standard_error = 2;
constexpr std::chrono::milliseconds showing_interval(100);

std::atomic<int> pending_signal = 0;  // A handler can reach only a global.

void on_signal(int signal) {
  pending_signal = signal;
  std::signal(signal, SIG_DFL);
}

/// A signal that the shell has us ignore, as it does for a background job, stays ignored.
void handle_signals(void (*handler)(int)) {
  for (const int signal : {SIGINT, SIGTERM}) {
    if (std::signal(signal, handler) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

}  // namespace

Progress::Progress() : is_terminal_(isatty(standard_error) != 0) {}

void Progress::start(std::string_view verb, std::size_t total) {
  const std::scoped_lock lock(mutex_);
  verb_ = verb;
  done_ = 0;
  total_ = total;
  show("");
}

void Progress::advance(std::size_t files) {
  const std::scoped_lock lock(mutex_);
  done_ += files;
  const auto now = std::chrono::steady_clock::now();
  if (shown_width_ != 0 && now < next_showing_) return;
  next_showing_ = now + showing_interval;
  show(fmt::format("{} {} of {} files", verb_, done_, total_));
}

void Progress::note(std::string_view text) {
  const std::scoped_lock lock(mutex_);
  show("");
  cli::note(text);
}

void Progress::show(const std::string& line) {
  if (line.empty() && shown_width_ == 0) return;
  if (is_terminal_) std::fputs(fmt::format("\r{:{}}\r", line, shown_width_ + 1).c_str(), stderr);
  shown_width_ = line.size();
}

Interruption::Interruption() { handle_signals(on_signal); }

Interruption::~Interruption() {
  handle_signals(SIG_DFL);
  if (pending_signal != 0) std::raise(pending_signal);
}

void Interruption::check() {
  if (pending_signal != 0) throw std::runtime_error("interrupted");
}

}  // namespace kerncat::cli
