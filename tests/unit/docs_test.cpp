// The manual and the shipped configs say only what the program accepts.

#include <cstdlib>
#include <filesystem>
#include <map>
#include <regex>
#include <set>
#include <sstream>
#include <vector>

#include "tests/unit/config_file.h"

namespace connector {
namespace {

namespace fs = std::filesystem;

const fs::path kRoot = AFTERCOMMIT_SOURCE_DIR;

std::string read(const fs::path& file) {
  std::ostringstream text;
  text << std::ifstream(file).rdbuf();
  return std::move(text).str();
}

std::vector<fs::path> shipped(std::string_view extension) {
  std::vector<fs::path> files;
  if (extension == ".md") files.push_back(kRoot / "README.md");
  for (const char* folder : {"docs", "examples", "docker"}) {
    for (const auto& entry : fs::recursive_directory_iterator(kRoot / folder)) {
      if (entry.path().extension() == extension) files.push_back(entry.path());
    }
  }
  return files;
}

// The first group of each match.
std::vector<std::string> matches(const std::string& text, const std::regex& pattern) {
  std::vector<std::string> found;
  for (std::sregex_iterator it(text.begin(), text.end(), pattern), end; it != end; ++it) found.push_back(it->str(1));
  return found;
}

struct Page {
  explicit Page(const fs::path& file) {
    std::istringstream lines(read(file));
    std::string fence;
    for (std::string line; std::getline(lines, line);) {
      if (line.starts_with("```")) {
        fence = fence.empty() ? line : "";
        if (fence == "```toml") configs.emplace_back();
        if (fence == "```json") messages.emplace_back();
      } else if (fence == "```json") {
        messages.back() += line.substr(std::min(line.find_first_not_of(' '), line.size()));
      } else if (fence == "```toml") {
        configs.back() += line + '\n';
      } else if (fence.empty()) {
        read_prose(line);
      }
    }
  }

  std::vector<std::string> configs;
  std::vector<std::string> messages;  // each on one line
  std::vector<std::string> links;
  std::set<std::string> anchors;

 private:
  void read_prose(const std::string& line) {
    static const std::regex kCode("`[^`]*`");
    static const std::regex kLink(R"(\]\(([^)]+)\))");
    for (const auto& link : matches(std::regex_replace(line, kCode, ""), kLink)) links.push_back(link);
    if (!line.starts_with('#')) return;
    std::string anchor;  // as GitHub makes it
    for (const unsigned char c : line.substr(line.find(' ') + 1)) {
      if (c == ' ') anchor += '-';
      if (std::isalnum(c) != 0 || c == '-' || c == '_') anchor += static_cast<char>(std::tolower(c));
    }
    anchors.insert(anchor);
  }
};

// Adds what a fragment leaves out.
std::string completed(std::string text) {
  const auto lacks = [&](const std::string& start) { return ('\n' + text).find('\n' + start) == std::string::npos; };
  if (lacks("name =")) text = "name = 'n'\n" + text;
  if (lacks("[source]")) text += "[source]\nurl = '${MYSQL_URL}'\n";
  if (lacks("[sink]")) text += lacks("exchange =") ? "[sink]\nurl = '${KAFKA_URL}'\n" : "[sink]\nurl = '${AMQP_URL}'\n";
  if (lacks("[[")) text += "[[changes]]\ntables = ['shop.*']\n";
  return text;
}

const char* example_value(const std::string& variable) {
  if (variable == "KAFKA_URL") return "kafka://broker";
  if (variable == "AMQP_URL") return "amqp://broker";
  return variable.ends_with("_URL") ? "mysql://cdc@db" : "word";
}

void expect_to_load(const std::string& text, const fs::path& origin) {
  static const std::regex kVariable(R"(\$\{(\w+)\})");
  static const std::regex kFile(R"(\$\{file:[^}]*\})");
  const ScratchFile secret("secret", "word");
  const std::string here = std::regex_replace(text, kFile, "$${file:" + secret.path() + '}');
  const auto variables = matches(text, kVariable);
  for (const auto& name : variables) setenv(name.c_str(), example_value(name), 1);
  EXPECT_EQ(error_of([&] { load_text(here); }), "no error") << "in " << origin << ":\n" << text;
  for (const auto& name : variables) unsetenv(name.c_str());
}

TEST(Docs, EveryConfigFileLoads) {
  const auto files = shipped(".toml");
  EXPECT_GE(files.size(), 10);
  for (const auto& file : files) expect_to_load(read(file), file);
}

TEST(Docs, EveryConfigInTheManualLoads) {
  size_t count = 0;
  for (const auto& file : shipped(".md")) {
    for (const auto& config : Page(file).configs) {
      expect_to_load(completed(config), file);
      ++count;
    }
  }
  EXPECT_GE(count, 8);
}

TEST(Docs, EveryRecipeQuotesTheRuleAndAMessageOfACase) {
  std::map<std::string, std::string> messages_by_rule;
  for (const auto& entry : fs::directory_iterator(kRoot / "tests/cases/rules")) {
    fs::path file = entry.path();
    if (file.extension() != ".toml") continue;
    std::string& messages = messages_by_rule[read(file)];
    messages = read(file.replace_extension(".jsonl"));
  }
  const Page recipes(kRoot / "docs/recipes.md");
  EXPECT_GE(recipes.configs.size(), 10);
  ASSERT_EQ(recipes.messages.size(), recipes.configs.size());
  for (size_t i = 0; i < recipes.configs.size(); ++i)
    EXPECT_THAT(messages_by_rule[recipes.configs[i]], testing::HasSubstr(recipes.messages[i])) << recipes.configs[i];
}

void expect_to_resolve(const std::string& link, const fs::path& file) {
  const size_t mark = link.find('#');
  const fs::path target = mark == 0 ? file : file.parent_path() / link.substr(0, mark);
  EXPECT_TRUE(fs::exists(target)) << file << " links to " << link;
  if (mark == std::string::npos) return;
  EXPECT_THAT(Page(target).anchors, testing::Contains(link.substr(mark + 1))) << file << " links to " << link;
}

TEST(Docs, EveryRelativeLinkResolves) {
  size_t count = 0;
  for (const auto& file : shipped(".md")) {
    for (const auto& link : Page(file).links) {
      if (link.find("://") != std::string::npos) continue;
      expect_to_resolve(link, file);
      ++count;
    }
  }
  EXPECT_GE(count, 20);
}

}  // namespace
}  // namespace connector
