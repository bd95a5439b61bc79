#include "base/letter_case.h"

#include <algorithm>
#include <locale>

#include "base/utf8.h"

namespace base {
namespace {

std::string lower_case_beyond_ascii(const std::string& name) {
  static const std::locale unicode("C.UTF-8");
  const auto& codec = std::use_facet<std::codecvt<wchar_t, char, std::mbstate_t>>(unicode);
  std::mbstate_t state{};
  std::wstring wide(name.size(), L'\0');
  const char* read = nullptr;
  wchar_t* wide_end = nullptr;
  codec.in(state, name.data(), name.data() + name.size(), read, wide.data(), wide.data() + wide.size(), wide_end);
  std::use_facet<std::ctype<wchar_t>>(unicode).tolower(wide.data(), wide_end);

  std::string lower(wide.size() * codec.max_length(), '\0');
  const wchar_t* written = nullptr;
  char* end = nullptr;
  codec.out(state, wide.data(), wide_end, written, lower.data(), lower.data() + lower.size(), end);
  lower.resize(end - lower.data());
  return lower;
}

}  // namespace

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char byte) { return static_cast<unsigned char>(byte) < 0x80; });
}

std::string lower_case(std::string_view name) {
  std::string lower(name);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return is_ascii(lower) || !is_utf8(lower) ? lower : lower_case_beyond_ascii(lower);
}

}  // namespace base
