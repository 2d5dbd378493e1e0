// Every file's header is read and its work planned first, while the driver starts. That finds mistakes before anything
// is written, and says what each file will cost in memory. The files are then cut into parts. One thread takes a part
// from decoding to writing, so the stages overlap by being in different threads' parts.
#include "folder.hpp"

#include <mutex>
#include <set>

#include "batch_file.hpp"
#include "budget.hpp"
#include "device.hpp"
#include "kerncat/internal/fail.hpp"
#include "kerncat/internal/text.hpp"
#include "listing.hpp"
#include "progress.hpp"
#include "tuning/parallel.hpp"

namespace kerncat::cli {
namespace {

namespace fs = std::filesystem;

/// Bytes of inputs, results and scratch memory: in one part, and in all that are in flight. A larger file runs alone.
constexpr std::int64_t max_part_bytes = std::int64_t{32} << 20;
constexpr std::int64_t max_bytes_in_flight = std::int64_t{1} << 30;
constexpr std::size_t max_part_files = 256;

/// What a file's header foretells.
struct Forecast {
  View source, result;
  std::int64_t bytes = 0;

  /// Files of one kind share a dispatch.
  [[nodiscard]] auto kind() const { return std::tuple(source.dtype, source.extent(Axis::c), source.lanes()); }
};

/// Files that go through the device together, by their places in the listing.
struct Part {
  std::vector<std::size_t> files;
  std::int64_t bytes = 0;
};

/// Whether the other files can still succeed.
bool concerns_one_file(const Error& error) {
  const ErrorCode code = error.code();
  return code == ErrorCode::invalid_argument || code == ErrorCode::invalid_file || code == ErrorCode::io ||
         code == ErrorCode::out_of_memory;
}

/// A batch takes the depth of its deepest image. So that a part of 8-bit files takes that of the whole folder, it ends
/// with this stand-in: one 16-bit element that every pixel reads. Its row is dropped.
View deep_stand_in(View view) {
  view.dtype = DType::u16;
  view.offset = 0;
  for (const Axis axis : all_axes) view.dims[axis].stride = 0;
  return view;
}

/// What would make two files' results agree, or nothing if they do.
std::string_view cure_for(const View& a, const View& b) {
  if (a.extent(Axis::c) != b.extent(Axis::c)) return "convert:channels=rgb as the first step";
  if (a.extents() != b.extents()) return "a resize, crop or letterbox of one size";
  return a.dtype != b.dtype ? "convert:dtype" : "";
}

class FolderRun {
 public:
  FolderRun(const Catalog& catalog, const RunOptions& options, const Paths& names, Paths targets)
      : catalog_(&catalog), options_(&options), targets_(std::move(targets)), forecasts_(names.size()) {
    for (const fs::path& name : names) rows_.push_back({.file = name});
  }

  /// Returns how many files failed.
  std::size_t run() {
    survey();
    if (makes_batch()) batch_.emplace(options_->output, common_result(), rows_.size());
    const std::vector<Part> parts = cut();
    progress_.start("finished", sound_files().size());
    for_each(parts.size(), [&](std::size_t i) {
      budget_.spend(parts[i].bytes, [&] { batch_ ? write_rows(parts[i].files) : write_image(parts[i].files.front()); });
      progress_.advance(parts[i].files.size());
    });
    check_any_sound();
    if (batch_) batch_->commit(options_->input, rows_);
    if (options_->explain) progress_.note(fmt::format("in all: {} dispatches for {} files", dispatches_, rows_.size()));
    return rows_.size() - sound_files().size();
  }

 private:
  [[nodiscard]] bool makes_batch() const { return targets_.empty(); }
  [[nodiscard]] fs::path path_of(std::size_t file) const { return options_->input / rows_[file].file; }
  [[nodiscard]] Server& server() const { return *server_.get(); }

  /// Those that have not failed.
  [[nodiscard]] std::vector<std::size_t> sound_files() const {
    std::vector<std::size_t> files;
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      if (rows_[i].error.empty()) files.push_back(i);
    }
    return files;
  }

  void check_any_sound() const {
    if (sound_files().empty()) fail(ErrorCode::invalid_file, "every file failed, so nothing was written");
  }

  /// As `in_parallel`, but the first exception or signal stops every thread.
  static void for_each(std::size_t count, const std::function<void(std::size_t)>& work) {
    std::atomic<bool> stopped = false;
    tuning::in_parallel(count, [&](std::size_t i) {
      try {
        Interruption::check();
        if (!stopped) work(i);
      } catch (...) {
        stopped = true;
        throw;
      }
    });
    Interruption::check();
  }

  void report(std::size_t file, std::string_view why) {
    constexpr std::string_view batch_of_one = "image 0: ";
    if (why.starts_with(batch_of_one)) why.remove_prefix(batch_of_one.size());
    const std::string path = path_of(file).string();
    rows_[file].error = why.find(path) == std::string_view::npos ? fmt::format("{}: {}", path, why) : std::string(why);
    progress_.note("kerncat: " + printable(rows_[file].error, std::string::npos));
  }

  /// Reports the file if `work` fails for it.
  void attempt(std::size_t file, const std::function<void()>& work) {
    try {
      work();
    } catch (const Error& error) {
      if (!concerns_one_file(error)) throw;
      report(file, error.what());
    } catch (const std::bad_alloc&) {
      report(file, "out of host memory");
    }
  }

  [[nodiscard]] Signature signature_of(std::vector<View> sources) const {
    if (is_deep_ && sources.front().dtype != DType::u16) sources.push_back(deep_stand_in(sources.front()));
    return {.inputs = std::move(sources), .demands = demands_, .is_batch = makes_batch()};
  }

  /// A result's shape is the same on any device.
  [[nodiscard]] Program outline(const Signature& signature) const {
    Program program = plan(*catalog_, pipeline_, signature, DeviceProfile::typical());
    if (program.reads_output) refuse("sum reads what the output holds, which a folder cannot give");
    check_pin(program, demands_);
    return program;
  }

  void forecast(std::size_t file) {
    Forecast& known = forecasts_[file];
    const Program program = outline(signature_of({known.source}));
    known.result = program.output;
    if (makes_batch()) known.result = known.result.cropped(Axis::n, 0, 1);
    std::ignore = files::stored_view(files::format_named_by(makes_batch() ? options_->output : targets_[file].string()),
                                     known.result);
    known.bytes = known.source.bytes().end + known.result.bytes().end + program.scratch_size;
  }

  /// Steps that were written for colour fail on the odd grey or transparent file.
  [[nodiscard]] std::string advice_for(const View& source) const {
    Pipeline in_colour = Pipeline().then("convert:channels=rgb");
    for (const Step& step : pipeline_.steps()) in_colour.then(step);
    const auto suits = [&](const Pipeline& pipeline) {
      try {
        return static_cast<bool>(plan(*catalog_, pipeline, {.inputs = {source}}, DeviceProfile::typical()));
      } catch (const Error&) {
        return false;
      }
    };
    return !suits(pipeline_) && suits(in_colour) ? "; add convert:channels=rgb as the first step" : "";
  }

  void survey() {
    progress_.start("opened", rows_.size());
    for_each(rows_.size(), [&](std::size_t i) {
      attempt(i, [&] { forecasts_[i].source = files::peek(path_of(i)); });
      progress_.advance();
    });
    check_any_sound();

    const std::vector<std::size_t> files = sound_files();
    progress_.start("planned", files.size());
    std::vector<std::string> refusals(files.size());
    for (const DType dtype : {DType::u16, DType::u8}) {
      std::atomic<bool> any_passed = false;
      for_each(files.size(), [&](std::size_t i) {
        if (forecasts_[files[i]].source.dtype != dtype) return;
        try {
          forecast(files[i]);
          any_passed = true;
        } catch (const Error& error) {
          refusals[i] = error.what() + advice_for(forecasts_[files[i]].source);
        }
        progress_.advance();
      });
      if (dtype == DType::u16) is_deep_ = makes_batch() && any_passed;
    }
    // Steps that suit no file are one mistake, not one for each.
    if (std::ranges::none_of(refusals, &std::string::empty)) {
      report(files.front(), refusals.front());
      refuse("the steps suit no file in {}", options_->input);
    }
    for (std::size_t i = 0; i < files.size(); ++i) {
      if (!refusals[i].empty()) report(files[i], refusals[i]);
    }
  }

  /// One row of the batch.
  [[nodiscard]] View common_result() const {
    const std::vector<std::size_t> files = sound_files();
    const View& first = forecasts_[files.front()].result;
    for (const std::size_t file : files) {
      const View& other = forecasts_[file].result;
      if (const std::string_view cure = cure_for(first, other); !cure.empty()) {
        refuse("{} comes out as {}, but {} as {}: for one batch, add {}", path_of(file).string(), other.text(),
               path_of(files.front()).string(), first.text(), cure);
      }
    }
    return first;
  }

  /// An image takes far longer to encode than to dispatch, so each is a part of its own.
  [[nodiscard]] std::vector<Part> cut() const {
    std::vector<std::size_t> files = sound_files();
    const auto kind_of = [&](std::size_t file) { return forecasts_[file].kind(); };
    if (makes_batch()) std::ranges::sort(files, {}, [&](std::size_t file) { return std::pair(kind_of(file), file); });
    std::vector<Part> parts;
    for (const std::size_t file : files) {
      const std::int64_t bytes = forecasts_[file].bytes;
      const bool joins = makes_batch() && !parts.empty() && kind_of(parts.back().files.front()) == kind_of(file) &&
                         parts.back().files.size() < max_part_files && parts.back().bytes + bytes <= max_part_bytes;
      Part& part = joins ? parts.back() : parts.emplace_back();
      part.files.push_back(file);
      part.bytes += bytes;
    }
    return parts;
  }

  /// Explains the first work that each list of kernels does, since a folder repeats it many times.
  void explain(const Program& program, std::span<const std::size_t> files) {
    const std::scoped_lock lock(explaining_);
    for (const Stage& stage : program.stages) dispatches_ += stage.resolution.plan.value().dispatches.size();
    const Words ids = descriptors_of(program);
    if (!explained_.emplace(ids.begin(), ids.end()).second) return;
    std::string lines = program.explanation();
    if (makes_batch()) lines = lines.substr(0, lines.find("\nletterbox "));  // The order file has those.
    progress_.note(fmt::format("{}{}:\n{}", printable(path_of(files.front()).string()),
                               files.size() > 1 ? fmt::format(" and {} more", files.size() - 1) : "", lines));
  }

  void write_image(std::size_t file) {
    attempt(file, [&] {
      files::Image image = files::load(path_of(file)).image;
      Pipeline pipeline = pipeline_;
      Signature signature = signature_of({image.tensor.view});
      const Forecast& known = forecasts_[file];
      const View result = image.tensor.view == known.source ? known.result : outline(signature).output;
      store_as(files::format_named_by(targets_[file]), result, pipeline, signature);
      const Prepared prepared = server().prepare(pipeline, signature);
      if (options_->explain) explain(prepared.program(), {&file, 1});
      const Tensor input = server().upload(std::exchange(image.tensor, {}));
      const Tensor output = server().allocate(prepared.program().output);
      server().launch(prepared, {&input, 1}, output);
      image.tensor = server().download(output);
      std::error_code left_to_save;
      fs::create_directories(targets_[file].parent_path(), left_to_save);
      files::save(targets_[file], image, options_->quality);
    });
  }

  /// Throws unless a file whose pixels differ from its header still makes a row.
  void check_fits(std::size_t file, const View& source) const {
    const Forecast& known = forecasts_[file];
    if (source == known.source) return;
    const View result = outline(signature_of({source})).output.cropped(Axis::n, 0, 1);
    if (source.dtype == known.source.dtype && cure_for(known.result, result).empty()) return;
    refuse("it comes out as {}, but the other rows as {}", result.text(), known.result.text());
  }

  /// Leaves in `files` those that decode. Each is uploaded while it is still in the cache, unless the driver is still
  /// starting.
  std::vector<Tensor> upload(std::vector<std::size_t>& files) {
    std::vector<Tensor> inputs;
    std::vector<HostTensor> waiting;
    const auto flush = [&] {
      for (const HostTensor& image : std::exchange(waiting, {})) inputs.push_back(server().upload(image));
    };
    for (const std::size_t file : files) {
      Interruption::check();
      attempt(file, [&] {
        HostTensor image = files::load(path_of(file)).image.tensor;
        check_fits(file, image.view);
        waiting.push_back(std::move(image));
      });
      if (server_.wait_for(std::chrono::seconds(0)) == std::future_status::ready) flush();
    }
    flush();
    std::erase_if(files, [&](std::size_t file) { return !rows_[file].error.empty(); });
    return inputs;
  }

  void write_rows(std::vector<std::size_t> files) {
    std::vector<Tensor> inputs = upload(files);
    if (inputs.empty()) return;
    std::vector<View> sources(inputs.size());
    std::ranges::transform(inputs, sources.begin(), &Tensor::view);
    const Signature signature = signature_of(std::move(sources));
    if (signature.inputs.size() > inputs.size()) inputs.push_back(server().allocate(signature.inputs.back()));

    const Prepared prepared = server().prepare(pipeline_, signature);
    const Program& program = prepared.program();
    if (options_->explain) explain(program, files);
    const Tensor output = server().allocate(program.output);
    server().launch(prepared, inputs, output);
    const HostTensor result = server().download(output);

    const auto row_size = static_cast<std::size_t>(batch_.value().row_size());
    const std::size_t boxes_each = program.letterboxes.size() / inputs.size();
    for (std::size_t i = 0; i < files.size(); ++i) {
      batch_.value().write(files[i], std::span(result.bytes).subspan(i * row_size, row_size));
      const auto boxes = std::span(program.letterboxes).subspan(i * boxes_each, boxes_each);
      rows_[files[i]].letterboxes.assign(boxes.begin(), boxes.end());
    }
  }

  const Catalog* catalog_;
  const RunOptions* options_;
  Pipeline pipeline_ = options_->work.pipeline();
  Demands demands_ = options_->work.demands();
  Paths targets_;  ///< Empty for a batch.

  // One thread at a time has a file's entries.
  std::vector<Forecast> forecasts_;
  std::vector<Row> rows_;

  bool is_deep_ = false;  ///< The batch has a 16-bit file.
  std::shared_future<std::unique_ptr<Server>> server_ = std::async(
      std::launch::async, [this] { return std::make_unique<Server>(open_device(options_->device, *catalog_)); });
  std::optional<BatchFile> batch_;
  Budget budget_{max_bytes_in_flight};
  Progress progress_;

  std::mutex explaining_;
  std::set<std::set<std::string>> explained_;
  std::size_t dispatches_ = 0;
};

}  // namespace

Exit run_folder(const Catalog& catalog, const RunOptions& options) {
  if (!options.operands.empty() || !options.onto.empty() || !options.layouts.empty()) {
    refuse("--operand, --onto and --layout are for one file, and {} is a folder", options.input);
  }
  const bool makes_batch = files::format_in_name(options.output) == files::Format::npy;
  if (makes_batch && !options.format.empty()) refuse("--format is for an output folder, not a batch");
  if (makes_batch) files::check_destination(options.output);
  const Paths names = list_images(options);
  if (makes_batch) {
    for (const fs::path& output : {fs::path(options.output), BatchFile::order_path(options.output)}) {
      if (!is_symlink(output)) continue;  // Neither has an image's name, so only a link can lead to one.
      for (const fs::path& name : names) check_keeps(options.input / name, output);
    }
  }

  const Interruption interruption;
  const std::size_t failures =
      FolderRun(catalog, options, names, makes_batch ? Paths() : targets_for(names, options)).run();
  if (failures == 0) return Exit::done;
  note(fmt::format("kerncat: {} of {} files failed{}", failures, names.size(),
                   makes_batch
                       ? "; their rows are zeros, and are marked in " + BatchFile::order_path(options.output).string()
                       : ""));
  return Exit::failed;
}

}  // namespace kerncat::cli
