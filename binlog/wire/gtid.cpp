#include "binlog/wire/gtid.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstring>
#include <limits>

#include "binlog/wire/bytes.h"
#include "binlog/wire/mariadb_gtid.h"

namespace binlog {
namespace {

constexpr size_t kUuidLength = 36;
constexpr size_t kLongestTag = 32;
constexpr uint64_t kTaggedFormat = 1;

bool dash_before(size_t byte) { return byte == 4 || byte == 6 || byte == 8 || byte == 10; }

// Removes and returns what comes before the separator.
std::string_view cut(std::string_view& text, char separator) {
  const size_t end = std::min(text.find(separator), text.size());
  const std::string_view part = text.substr(0, end);
  text.remove_prefix(std::min(end + 1, text.size()));
  return part;
}

std::optional<int64_t> parse_number(std::string_view text) {
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  const bool valid = error == std::errc{} && end == text.end();
  return valid && number > 0 && number < std::numeric_limits<int64_t>::max() ? std::optional(number) : std::nullopt;
}

void append_u64(std::string& out, uint64_t number) { out.append(reinterpret_cast<const char*>(&number), 8); }

}  // namespace

bool is_gtid_tag(std::string_view text) {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  return !text.empty() && text.size() <= kLongestTag && !is_digit(text[0]) &&
         std::ranges::all_of(text, [&](char c) { return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z'); });
}

void write_uuid(const Uuid& uuid, char* out) {
  static constexpr auto kPairs = [] {
    constexpr std::string_view kDigits = "0123456789abcdef";
    std::array<std::array<char, 2>, 256> pairs{};
    for (size_t byte = 0; byte < pairs.size(); ++byte) pairs[byte] = {kDigits[byte >> 4], kDigits[byte & 15]};
    return pairs;
  }();
#pragma GCC unroll 16
  for (size_t i = 0; i < 16; ++i, out += 2) {
    if (dash_before(i)) *out++ = '-';
    std::memcpy(out, kPairs[uuid[i]].data(), 2);
  }
}

std::string uuid_text(const Uuid& uuid) {
  std::string text(kUuidLength, ' ');
  write_uuid(uuid, text.data());
  return text;
}

std::optional<Uuid> parse_uuid(std::string_view text) {
  if (text.size() != kUuidLength) return std::nullopt;
  Uuid uuid{};
  const char* in = text.data();
  for (size_t i = 0; i < uuid.size(); ++i, in += 2) {
    if (dash_before(i) && *in++ != '-') return std::nullopt;
    if (std::from_chars(in, in + 2, uuid[i], 16).ptr != in + 2) return std::nullopt;
  }
  return uuid;
}

void Gtid::append_to(std::string& out) const {
  if (source.has_domain()) {
    out.append(domain_prefix(source)).append(fmt::format_int(number).c_str());
    return;
  }
  out.resize(out.size() + kUuidLength);
  write_uuid(source.uuid, out.data() + out.size() - kUuidLength);
  if (!source.tag.empty()) out.append(1, ':').append(source.tag);
  const fmt::format_int digits(number);
  out.append(1, ':').append(digits.data(), digits.size());
}

std::string Gtid::text() const {
  std::string out;
  append_to(out);
  return out;
}

std::optional<GtidSet> GtidSet::parse(std::string_view text) {
  std::string plain;
  for (const unsigned char c : text) {
    if (std::isspace(c) == 0) plain += static_cast<char>(std::tolower(c));
  }
  GtidSet set;
  for (std::string_view rest = plain; !rest.empty();) {
    std::string_view entry = cut(rest, ',');
    if (const std::optional<GtidSource> source = take_domain_prefix(entry)) {
      if (!set.add_in_domain(*source, entry)) return std::nullopt;
      continue;
    }
    const auto uuid = parse_uuid(cut(entry, ':'));
    if (!uuid) return std::nullopt;
    GtidSource source{*uuid, ""};
    do {
      std::string_view part = cut(entry, ':');
      if (is_gtid_tag(part)) {
        source.tag = part;
        part = cut(entry, ':');
      }
      const size_t dash = part.find('-');
      const auto first = parse_number(part.substr(0, dash));
      const auto last = dash == std::string_view::npos ? first : parse_number(part.substr(dash + 1));
      if (!first || !last || *last < *first) return std::nullopt;
      set.add(source, {*first, *last + 1});
    } while (!entry.empty());
  }
  return set;
}

// `42` is all up to there, as the server means it. Any other range is `7..42`.
bool GtidSet::add_in_domain(const GtidSource& source, std::string_view numbers) {
  const size_t dots = numbers.find("..");
  const auto first = dots == std::string_view::npos ? 1 : parse_number(numbers.substr(0, dots));
  const auto last = parse_number(dots == std::string_view::npos ? numbers : numbers.substr(dots + 2));
  if (!first || !last || *last < *first) return false;
  add(source, {*first, *last + 1});
  return true;
}

GtidSet GtidSet::decode(std::string_view bytes) {
  ByteReader in(bytes);
  const uint64_t head = in.u64();
  const bool tagged = head >> 56 == kTaggedFormat;
  GtidSet set;
  for (uint64_t count = tagged ? head << 8 >> 16 : head; count > 0; --count) {
    GtidSource source;
    std::ranges::copy(in.take(source.uuid.size()), source.uuid.begin());
    if (tagged) source.tag = in.take(in.u8() / 2);
    if (!source.tag.empty() && !is_gtid_tag(source.tag)) throw Malformed("a GTID set has an invalid tag");
    for (uint64_t intervals = in.u64(); intervals > 0; --intervals) {
      const auto first = static_cast<int64_t>(in.u64());
      const auto end = static_cast<int64_t>(in.u64());
      if (first <= 0 || end <= first) throw Malformed("a GTID set has an invalid interval");
      set.add(source, {first, end});
    }
  }
  return set;
}

std::string GtidSet::text() const {
  std::string out;
  const Uuid* previous = nullptr;
  for (const auto& [source, intervals] : sources_) {
    if (source.has_domain()) {
      for (const auto& [first, end] : intervals) {
        out += fmt::format("{}{}{}{}", out.empty() ? "" : ",", domain_prefix(source),
                           first == 1 ? "" : fmt::format("{}..", first), end - 1);
      }
      previous = nullptr;
      continue;
    }
    if (previous == nullptr || *previous != source.uuid) {
      if (!out.empty()) out += ',';
      out += uuid_text(source.uuid);
    }
    previous = &source.uuid;
    if (!source.tag.empty()) out.append(1, ':').append(source.tag);
    for (const auto& [first, end] : intervals) {
      out.append(1, ':').append(fmt::format_int(first).c_str());
      if (end - first > 1) out.append(1, '-').append(fmt::format_int(end - 1).c_str());
    }
  }
  return out;
}

std::string GtidSet::encode() const {
  // Servers before 8.3 know only the untagged form.
  const bool tagged = std::ranges::any_of(sources_, [](const auto& entry) { return !entry.first.tag.empty(); });
  std::string out;
  append_u64(out, tagged ? kTaggedFormat << 56 | sources_.size() << 8 | kTaggedFormat : sources_.size());
  for (const auto& [source, intervals] : sources_) {
    out.append(source.uuid.begin(), source.uuid.end());
    if (tagged) out.append(1, static_cast<char>(source.tag.size() * 2)).append(source.tag);
    append_u64(out, intervals.size());
    for (const auto& [first, end] : intervals) {
      append_u64(out, first);
      append_u64(out, end);
    }
  }
  return out;
}

void GtidSet::add(const GtidSource& source, Interval added) {
  auto& intervals = sources_[source];
  const auto first = std::ranges::lower_bound(intervals, added.first, {}, &Interval::end);
  auto last = first;
  for (; last != intervals.end() && last->first <= added.end; ++last) {
    added = {std::min(added.first, last->first), std::max(added.end, last->end)};
  }
  if (first == last) {
    intervals.insert(first, added);
  } else {
    *first = added;
    intervals.erase(first + 1, last);
  }
}

void GtidSet::add(const GtidSet& other) {
  for (const auto& [source, intervals] : other.sources_) {
    for (const Interval interval : intervals) add(source, interval);
  }
}

std::optional<Gtid> Gtid::parse(std::string_view text) {
  const std::optional<GtidSet> set = GtidSet::parse(text);
  if (!set || !set->is_one_range()) return std::nullopt;
  const Gtid last = set->any_last();
  GtidSet reached;
  reached.advance(last);
  return *set == reached ? std::optional(last) : std::nullopt;
}

bool GtidSet::has_domains() const {
  return std::ranges::any_of(sources_, [](const auto& entry) { return entry.first.has_domain(); });
}

std::vector<Gtid> GtidSet::lasts() const {
  std::vector<Gtid> gtids;
  gtids.reserve(sources_.size());
  for (const auto& [source, intervals] : sources_) gtids.push_back({source, intervals.back().end - 1});
  return gtids;
}

GtidSet GtidSet::minus(const GtidSet& other) const {
  GtidSet left;
  for (const auto& [source, intervals] : sources_) {
    const auto found = other.sources_.find(source);
    if (found == other.sources_.end()) {
      left.sources_[source] = intervals;
      continue;
    }
    const auto& holes = found->second;
    for (auto [first, end] : intervals) {
      auto hole = std::ranges::upper_bound(holes, first, {}, &Interval::end);
      for (; hole != holes.end() && hole->first < end; ++hole) {
        if (first < hole->first) left.add(source, {first, hole->first});
        first = hole->end;
      }
      if (first < end) left.add(source, {first, end});
    }
  }
  return left;
}

GtidSet GtidSet::without(const Uuid& uuid) const {
  GtidSet left = *this;
  std::erase_if(left.sources_, [&](const auto& entry) { return entry.first.uuid == uuid; });
  return left;
}

bool GtidSet::contains(const GtidSet& other) const {
  return std::ranges::all_of(other.sources_, [&](const auto& entry) {
    return std::ranges::all_of(entry.second, [&](Interval interval) { return contains(entry.first, interval); });
  });
}

bool GtidSet::contains(const GtidSource& source, Interval wanted) const {
  const auto found = sources_.find(source);
  if (found == sources_.end()) return false;
  const auto interval = std::ranges::upper_bound(found->second, wanted.first, {}, &Interval::end);
  return interval != found->second.end() && interval->first <= wanted.first && wanted.end <= interval->end;
}

uint64_t GtidSet::count() const {
  uint64_t total = 0;
  for (const auto& [source, intervals] : sources_) {
    for (const auto& [first, end] : intervals) total += end - first;
  }
  return total;
}

std::vector<Uuid> GtidSet::servers() const {
  std::vector<Uuid> uuids;
  for (const auto& [source, intervals] : sources_) {
    if (uuids.empty() || uuids.back() != source.uuid) uuids.push_back(source.uuid);
  }
  return uuids;
}

bool GtidSet::mentions(const Uuid& uuid) const {
  const auto found = sources_.lower_bound({uuid, ""});
  return found != sources_.end() && found->first.uuid == uuid;
}

bool GtidSet::shares_a_server_with(const GtidSet& other) const {
  return std::ranges::any_of(sources_, [&](const auto& entry) { return other.mentions(entry.first.uuid); });
}

}  // namespace binlog
