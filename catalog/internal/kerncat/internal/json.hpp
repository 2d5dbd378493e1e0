#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "kerncat/internal/fail.hpp"
#include "kerncat/value.hpp"

namespace kerncat {

using Json = nlohmann::ordered_json;

inline constexpr std::size_t max_json_bytes = std::size_t{16} << 20;
inline constexpr std::size_t max_json_nesting = 32;
inline constexpr std::size_t max_json_keys = 1024;  ///< In one object, whose keys are searched in order.

class JsonNode;

struct JsonPlace {
  std::string origin;  ///< "pack demo: pack.json".
  std::string path;    ///< "descriptors[2].grid".

  /// The origin's last part. No path in a pack has a colon.
  [[nodiscard]] std::string file() const { return origin.substr(origin.rfind(": ") + 2); }
  [[nodiscard]] std::string text(std::string_view cause) const {
    return fmt::format("{}: {}{}{}", origin, path, path.empty() ? "" : ": ", cause);
  }
};

/// A complaint about a document, with the parts of its message kept apart.
struct JsonError : Error {
  JsonError(ErrorCode code, JsonPlace where, std::string_view why)
      : Error(code, where.text(why)), place(std::move(where)), cause(why) {}

  JsonPlace place;
  std::string cause;
};

/// A JSON tree that knows where it is from, so that every complaint about it can say so.
struct JsonDocument {
  /// Takes comments, a byte-order mark and UTF-16. Refuses repeated keys, control characters and what is past a limit.
  [[nodiscard]] static JsonDocument parse(std::string_view text, std::string origin, ErrorCode code);

  /// Nodes are valid while the document stays where it is.
  [[nodiscard]] JsonNode root() const;

  std::shared_ptr<const Json> tree;
  std::string origin;  ///< "pack demo: pack.json".
  std::string path;    ///< Where the tree stands in its file, if it is only a part.
  ErrorCode code = ErrorCode::invalid_pack;
};

/// A value in a document. Each getter throws, naming the file and the JSON path, if the value is of another kind.
class JsonNode {
 public:
  using Member = std::pair<std::string_view, JsonNode>;

  JsonNode(const JsonDocument& document, const Json& value) : document_(&document), value_(&value) {}

  [[nodiscard]] const JsonDocument& document() const { return *document_; }
  [[nodiscard]] const Json& json() const { return *value_; }
  [[nodiscard]] bool is_text() const;
  [[nodiscard]] bool is_list() const;
  [[nodiscard]] bool is_object() const;

  /// The bytes that the value takes as compact JSON.
  [[nodiscard]] std::size_t size() const;

  [[nodiscard]] const std::string& text() const;
  [[nodiscard]] const std::string& identifier() const;
  [[nodiscard]] bool flag() const;
  [[nodiscard]] double real() const;
  [[nodiscard]] std::int64_t integer(std::int64_t min = std::numeric_limits<std::int64_t>::min(),
                                     std::int64_t max = std::numeric_limits<std::int64_t>::max()) const;

  /// A number, a flag, text or a list of numbers.
  [[nodiscard]] Value value() const;

  /// The position of this text among `names`.
  [[nodiscard]] std::size_t one_of(std::initializer_list<std::string_view> names) const;

  /// A list of texts, none repeated.
  [[nodiscard]] std::vector<std::string> distinct_texts() const;

  [[nodiscard]] std::vector<JsonNode> elements() const;
  [[nodiscard]] std::vector<JsonNode> elements(std::size_t count) const;
  [[nodiscard]] std::vector<Member> members() const;

  void allow_keys(std::initializer_list<std::string_view> keys) const;
  [[nodiscard]] JsonNode at(std::string_view key) const;
  [[nodiscard]] std::optional<JsonNode> find(std::string_view key) const;

  /// Optional keys; an absent list or object is empty.
  [[nodiscard]] std::string text_or(std::string_view key, std::string_view absent) const;
  [[nodiscard]] bool flag_or(std::string_view key, bool absent) const;
  [[nodiscard]] std::vector<JsonNode> elements_of(std::string_view key) const;
  [[nodiscard]] std::vector<Member> members_of(std::string_view key) const;

  /// Requires a `format` key that is `version`.
  void require_format(int version) const;

  /// "descriptors[2].grid". It searches the document, so it is for complaints only.
  [[nodiscard]] std::string path() const;

  template <class... Args>
  [[noreturn]] void refuse(fmt::format_string<Args...> cause, Args&&... args) const {
    complain(fmt::format(cause, std::forward<Args>(args)...));
  }

  /// Runs `read`, which knows nothing of files, and gives this node's place to an Error that it throws.
  auto blame(auto read) const {
    try {
      return read();
    } catch (const Error& error) {
      complain(error.what());
    }
  }

 private:
  [[noreturn]] void complain(std::string_view cause) const;
  void require(bool holds, std::string_view kind) const;

  const JsonDocument* document_;
  const Json* value_;
};

/// Indented text. Bytes that are not UTF-8 become U+FFFD.
[[nodiscard]] std::string pretty(const Json& json);

}  // namespace kerncat
