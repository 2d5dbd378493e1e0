#include "listing.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "kerncat/internal/fail.hpp"
#include "kerncat/internal/text.hpp"
#include "terminal.hpp"

namespace kerncat::cli {
namespace {

namespace fs = std::filesystem;

/// Text whose bytes sort as names do in natural order: each number stands behind its length, capitals count as small
/// letters, and a folder's files stay together.
std::string natural_key(std::string_view name) {
  std::string key;
  while (!name.empty()) {
    std::string_view number = name.substr(0, name.find_first_not_of("0123456789"));
    if (number.empty()) {
      const char letter = name.front();
      key += letter == '/' ? '\0' : letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
      name.remove_prefix(1);
      continue;
    }
    name.remove_prefix(number.size());
    number.remove_prefix(std::min(number.find_first_not_of('0'), number.size()));
    key += fmt::format("0{:03}{}", number.size(), number);
  }
  return key;
}

/// A broken link counts, so that it is reported. A pipe does not, since opening one could wait for ever.
bool is_image(const fs::directory_entry& entry) {
  const std::optional<files::Format> format = files::format_in_name(entry.path());
  std::error_code unknown;
  return format && format != files::Format::npy && !entry.is_other(unknown);
}

void note_skipped(const Paths& skipped, std::string_view why) {
  if (skipped.empty()) return;
  note(fmt::format("note: skipped {}{}: {}", printable(std::ranges::min(skipped).string()),
                   skipped.size() > 1 ? fmt::format(" and {} more", skipped.size() - 1) : "", why));
}

}  // namespace

Paths list_images(const RunOptions& options) {
  std::set<std::pair<std::string, fs::path>> images;
  Paths others;
  Paths folders;
  for (fs::recursive_directory_iterator entry(options.input), end; entry != end; ++entry) {
    const fs::path name = entry->path().lexically_relative(options.input);
    std::error_code unknown;
    const bool is_folder = entry->is_directory(unknown);
    if (name.filename().string().starts_with('.') || (is_folder && fs::equivalent(*entry, options.output, unknown))) {
      entry.disable_recursion_pending();
    } else if (is_folder) {
      if (options.recursive && !entry->is_symlink()) continue;
      entry.disable_recursion_pending();
      folders.push_back(name);
    } else if (is_image(*entry)) {
      images.emplace(natural_key(name.generic_string()), name);
    } else {
      others.push_back(name);
    }
  }
  note_skipped(others, "only .png, .jpg and .jpeg files are taken");
  note_skipped(folders, options.recursive ? "links to folders are not followed" : "subfolders need --recursive");
  if (images.empty()) fail(ErrorCode::io, "{} has no .png, .jpg or .jpeg files", options.input);

  Paths names;
  for (const auto& [key, name] : images) names.push_back(name);
  return names;
}

Paths targets_for(const Paths& names, const RunOptions& options) {
  const fs::path input = options.input;
  const fs::path output = options.output;
  if (!fs::is_directory(output)) {
    if (fs::exists(output)) fail(ErrorCode::io, "cannot write into {}: it is not a folder", options.output);
    if (files::format_in_name(output)) {
      refuse("the images of a folder go into a folder or one .npy batch, not into {}", options.output);
    }
  } else if (fs::equivalent(input, output)) {
    refuse("{} is the input folder: write to another, so that the originals are kept", options.output);
  }

  Paths targets;
  std::map<fs::path, fs::path> sources;
  std::set<fs::path> replaced;
  for (const fs::path& name : names) {
    fs::path& target = targets.emplace_back(output / name);
    if (!options.format.empty()) target.replace_extension(options.format);
    if (const auto [taken, is_new] = sources.emplace(target, name); !is_new) {
      refuse("{} and {} would both be written to {}: rename one, or leave out --format", taken->second.string(),
             name.string(), target.string());
    }
    std::error_code absent;
    replaced.insert(fs::canonical(target, absent));
  }
  replaced.erase(fs::path());
  for (const fs::path& name : names) {
    std::error_code broken;
    if (replaced.empty() || !replaced.contains(fs::canonical(input / name, broken))) continue;
    refuse("an output would replace the input {}: write to another folder", (input / name).string());
  }
  return targets;
}

}  // namespace kerncat::cli
