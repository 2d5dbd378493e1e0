# Script: writes OUTPUT, a C++ source that defines builtin_pack_files() from the FILES in FOLDER.
set(arrays "")
set(entries "")
foreach(file IN LISTS FILES)
  string(MAKE_C_IDENTIFIER ${file} name)
  file(READ ${FOLDER}/${file} hex HEX)
  file(SIZE ${FOLDER}/${file} size)
  # Little-endian words, of which a compiler takes a megabyte far faster than it does bytes.
  string(REGEX MATCHALL "................" words "${hex}00000000000000")
  list(TRANSFORM words REPLACE "(..)(..)(..)(..)(..)(..)(..)(..)" "0x\\8\\7\\6\\5\\4\\3\\2\\1")
  list(JOIN words ",\n" words)
  string(APPEND arrays "constexpr std::uint64_t ${name}[] = {\n${words}};\n")
  string(APPEND entries "      {\"${file}\", std::as_bytes(std::span(${name})).first(${size})},\n")
endforeach()
file(WRITE ${OUTPUT} "#include <bit>
#include <cstdint>

#include \"kerncat/builtin.hpp\"

static_assert(std::endian::native == std::endian::little);

namespace kerncat {
namespace {
${arrays}}  // namespace

std::span<const PackFile> builtin_pack_files() {
  static const PackFile files[] = {
${entries}  };
  return files;
}

}  // namespace kerncat
")
