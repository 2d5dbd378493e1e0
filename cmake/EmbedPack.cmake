# Script: writes OUTPUT, a C++ source that defines builtin_pack_files() from the FILES in FOLDER.
set(arrays "")
set(entries "")
foreach(file IN LISTS FILES)
  string(MAKE_C_IDENTIFIER ${file} name)
  file(READ ${FOLDER}/${file} hex HEX)
  string(REGEX REPLACE "(................................)" "\\1\n" hex ${hex})
  string(REGEX REPLACE "([0-9a-f][0-9a-f])" "0x\\1," bytes ${hex})
  string(APPEND arrays "constexpr unsigned char ${name}[] = {\n${bytes}};\n")
  string(APPEND entries "      {\"${file}\", std::as_bytes(std::span(${name}))},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"kerncat/builtin.hpp\"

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
