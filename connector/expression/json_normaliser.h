#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace connector::expr {

// Takes the JSON string that `rest` starts with, and overwrites `text` with its value. False if it is not valid.
bool take_json_string(std::string_view& rest, std::string& text);

// Rewrites JSON as the server would print it: its spacing, its numbers, and sorted keys of which the last wins.
// Unlike a general parser, it allocates nothing once its buffers have grown. One thread.
class JsonNormaliser {
 public:
  // Empty if the server would refuse the text. The result lasts until the next call.
  std::optional<std::string_view> normalise(std::string_view utf8);

 private:
  struct Member {
    size_t key_start;  // in `keys_`
    size_t key_size;
    size_t start;  // of the key and its value, in `out_`
    size_t size;
  };

  bool accept(char c);
  bool value(size_t depth);
  bool number();
  bool array(size_t depth);
  bool object(size_t depth);
  void sort_members(size_t first);

  std::string_view rest_;
  std::string out_;
  std::string scratch_;
  std::string keys_;
  std::vector<Member> members_;  // of the objects that are open
};

}  // namespace connector::expr
