#include "kerncat/internal/json.hpp"

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>

#include "kerncat/internal/text.hpp"

namespace kerncat {
namespace {

/// Builds a tree from the parser's events. The library's own builder has no limits and lets a repeated key win.
class TreeBuilder {
 public:
  TreeBuilder(const JsonDocument& document, Json& root) : document_(document), root_(root) {}

  bool null() { return scalar(nullptr); }
  bool boolean(bool value) { return scalar(value); }
  bool number_integer(std::int64_t value) { return scalar(value); }
  bool number_unsigned(std::uint64_t value) { return scalar(value); }
  bool number_float(double value, const std::string& /*text*/) { return scalar(value); }
  bool string(std::string& value) { return scalar(std::move(checked(value))); }
  static bool binary(Json::binary_t& /*value*/) { return false; }
  bool start_object(std::size_t /*size*/) { return open(Json::object()); }
  bool start_array(std::size_t /*size*/) { return open(Json::array()); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }

  bool key(std::string& name) {
    if (open_.back()->contains(name)) here().refuse("the key '{}' is repeated", printable(name));
    if (open_.back()->size() == max_json_keys) here().refuse("an object may have at most {} keys", max_json_keys);
    key_ = std::move(checked(name));
    return true;
  }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/, const Json::exception& error) const {
    const std::string_view message = error.what();
    JsonNode(document_, root_).refuse("{}", printable(message.substr(message.find(']') + 2)));
  }

 private:
  [[nodiscard]] JsonNode here() const { return {document_, open_.empty() ? root_ : *open_.back()}; }

  std::string& checked(std::string& text) const {
    if (has_control_character(text)) here().refuse("'{}' holds a control character", printable(text));
    return text;
  }

  Json& place(Json value) {
    if (open_.empty()) return root_ = std::move(value);
    Json& parent = *open_.back();
    if (parent.is_array()) return parent.emplace_back(std::move(value));
    // The key is known to be new, which saves a second search.
    return parent.get_ref<Json::object_t&>().emplace_back(std::move(key_), std::move(value)).second;
  }

  bool scalar(Json value) {
    place(std::move(value));
    return true;
  }

  bool open(Json container) {
    if (open_.size() == max_json_nesting) here().refuse("JSON may nest at most {} deep", max_json_nesting);
    open_.push_back(&place(std::move(container)));
    return true;
  }

  bool close() {
    open_.pop_back();
    return true;
  }

  const JsonDocument& document_;
  Json& root_;
  std::vector<Json*> open_;
  std::string key_;
};

std::optional<std::string> path_between(const Json& from, const Json& to) {
  if (&from == &to) return "";
  if (!from.is_structured()) return std::nullopt;
  std::size_t index = 0;
  for (auto child = from.begin(); child != from.end(); ++child, ++index) {
    if (const std::optional<std::string> rest = path_between(*child, to)) {
      return (from.is_array() ? fmt::format("[{}]", index) : "." + printable(child.key())) + *rest;
    }
  }
  return std::nullopt;
}

std::string either(std::initializer_list<std::string_view> names) {
  return in_words(names, "or", [](std::string_view name) { return name; });
}

/// Windows PowerShell saves what a program prints as UTF-16. JSON starts with an ASCII character, so even without a
/// byte-order mark its first two bytes tell. Empty for any other encoding.
std::optional<std::string> from_utf16(std::string_view text, JsonNode document) {
  if (text.size() < 2) return std::nullopt;
  const bool big_endian = text.starts_with("\xfe\xff") || text[0] == '\0';
  if (!big_endian && !text.starts_with("\xff\xfe") && text[1] != '\0') return std::nullopt;
  std::u16string units(text.size() / 2, u'\0');
  for (std::size_t i = 0; i < units.size(); ++i) {
    const auto byte = [&](bool second) { return static_cast<unsigned char>(text[2 * i + (second ? 1 : 0)]); };
    units[i] = static_cast<char16_t>(byte(!big_endian) << 8 | byte(big_endian));
  }
  if (text.size() % 2 != 0 || units.find(u'\0') != std::u16string::npos) document.refuse("is neither UTF-8 nor UTF-16");
  try {
    // A path is the standard library's one converter that is not deprecated.
    const std::u8string converted = std::filesystem::path(units).u8string();
    return std::string(converted.begin(), converted.end());
  } catch (const std::system_error&) {
    document.refuse("is not valid UTF-16");
  }
}

}  // namespace

JsonDocument JsonDocument::parse(std::string_view text, std::string origin, ErrorCode code) {
  const auto tree = std::make_shared<Json>();
  JsonDocument document{.tree = tree, .origin = std::move(origin), .code = code};
  if (text.size() > max_json_bytes) document.root().refuse("is larger than {} MiB", max_json_bytes >> 20);
  const std::optional<std::string> converted = from_utf16(text, document.root());
  if (converted) text = *converted;
  TreeBuilder builder(document, *tree);
  Json::sax_parse(text, &builder, Json::input_format_t::json, /*strict=*/true, /*ignore_comments=*/true);
  return document;
}

JsonNode JsonDocument::root() const { return {*this, *tree}; }

bool JsonNode::is_text() const { return value_->is_string(); }
bool JsonNode::is_list() const { return value_->is_array(); }
bool JsonNode::is_object() const { return value_->is_object(); }
std::size_t JsonNode::size() const { return value_->dump().size(); }

const std::string& JsonNode::text() const {
  require(is_text(), "text");
  return value_->get_ref<const std::string&>();
}

const std::string& JsonNode::identifier() const {
  require(is_identifier(text()), "a name of letters, digits and underscores");
  return text();
}

bool JsonNode::flag() const {
  require(value_->is_boolean(), "true or false");
  return value_->get<bool>();
}

double JsonNode::real() const {
  require(value_->is_number(), "a number");
  return value_->get<double>();
}

std::int64_t JsonNode::integer(std::int64_t min, std::int64_t max) const {
  require(value_->is_number_integer(), "an integer");
  const auto value = value_->get<std::int64_t>();
  const bool wrapped = value_->is_number_unsigned() && value < 0;
  if (wrapped || value < min || value > max) require(false, fmt::format("from {} to {}", min, max));
  return value;
}

Value JsonNode::value() const {
  if (value_->is_boolean()) return std::int64_t{flag() ? 1 : 0};
  if (value_->is_number_integer()) return integer();
  if (value_->is_number()) return real();
  if (is_text()) return text();
  require(is_list(), "a number, a flag or text");
  std::vector<double> list;
  for (const JsonNode element : elements()) list.push_back(element.real());
  return list;
}

std::size_t JsonNode::one_of(std::initializer_list<std::string_view> names) const {
  const auto* const found = std::ranges::find(names, text());
  if (found == names.end()) require(false, either(names));
  return static_cast<std::size_t>(found - names.begin());
}

std::vector<std::string> JsonNode::distinct_texts() const {
  std::vector<std::string> texts;
  std::set<std::string_view> seen;
  for (const JsonNode element : elements()) {
    if (!seen.insert(element.text()).second) element.refuse("'{}' is repeated", printable(element.text()));
    texts.push_back(element.text());
  }
  return texts;
}

std::vector<JsonNode> JsonNode::elements() const {
  require(is_list(), "a list");
  std::vector<JsonNode> nodes;
  nodes.reserve(value_->size());
  for (const Json& element : *value_) nodes.emplace_back(*document_, element);
  return nodes;
}

std::vector<JsonNode> JsonNode::elements(std::size_t count) const {
  std::vector<JsonNode> nodes = elements();
  if (nodes.size() != count) refuse("must have {} elements, got {}", count, nodes.size());
  return nodes;
}

std::vector<JsonNode::Member> JsonNode::members() const {
  require(is_object(), "an object");
  std::vector<Member> nodes;
  nodes.reserve(value_->size());
  for (const auto& [key, value] : value_->get_ref<const Json::object_t&>()) {
    nodes.emplace_back(key, JsonNode(*document_, value));
  }
  return nodes;
}

void JsonNode::allow_keys(std::initializer_list<std::string_view> keys) const {
  for (const auto& [key, value] : members()) {
    if (std::ranges::find(keys, key) == keys.end()) refuse("unknown key '{}': use {}", printable(key), either(keys));
  }
}

std::optional<JsonNode> JsonNode::find(std::string_view key) const {
  require(is_object(), "an object");
  const auto found = value_->find(key);
  return found == value_->end() ? std::nullopt : std::optional(JsonNode(*document_, *found));
}

JsonNode JsonNode::at(std::string_view key) const {
  const std::optional<JsonNode> found = find(key);
  if (!found) refuse("the key '{}' is missing", key);
  return *found;
}

std::string JsonNode::text_or(std::string_view key, std::string_view absent) const {
  const std::optional<JsonNode> found = find(key);
  return found ? found->text() : std::string(absent);
}

bool JsonNode::flag_or(std::string_view key, bool absent) const {
  const std::optional<JsonNode> found = find(key);
  return found ? found->flag() : absent;
}

std::vector<JsonNode> JsonNode::elements_of(std::string_view key) const {
  const std::optional<JsonNode> found = find(key);
  return found ? found->elements() : std::vector<JsonNode>();
}

std::vector<JsonNode::Member> JsonNode::members_of(std::string_view key) const {
  const std::optional<JsonNode> found = find(key);
  return found ? found->members() : std::vector<Member>();
}

void JsonNode::require_format(int version) const {
  const JsonNode format = at("format");
  if (format.integer() != version) format.refuse("this kerncat reads format {}, got {}", version, format.integer());
}

std::string JsonNode::path() const {
  const std::string path = document_->path + path_between(*document_->tree, *value_).value_or("");
  return path.starts_with('.') ? path.substr(1) : path;
}

void JsonNode::complain(std::string_view cause) const {
  throw JsonError(document_->code, {document_->origin, path()}, cause);
}

void JsonNode::require(bool holds, std::string_view kind) const {
  if (holds) return;
  if (value_->is_structured()) refuse("must be {}, got {}", kind, is_list() ? "a list" : "an object");
  refuse("must be {}, got {}", kind, printable(value_->dump()));
}

std::string pretty(const Json& json) { return json.dump(2, ' ', false, Json::error_handler_t::replace); }

}  // namespace kerncat
