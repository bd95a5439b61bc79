#include "binlog/wire/position.h"

#include <charconv>

namespace binlog {
namespace {

constexpr std::string_view kGtidPrefix = "gtid:";

std::optional<uint64_t> parse_unsigned(std::string_view text) {
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && end == text.end() ? std::optional(number) : std::nullopt;
}

std::optional<uint64_t> file_number(std::string_view file) {
  const size_t dot = file.rfind('.');
  return dot == std::string_view::npos ? std::nullopt : parse_unsigned(file.substr(dot + 1));
}

bool reaches(const FilePosition& place, const std::string& file, uint64_t offset) {
  return place.file == file ? place.offset >= offset : file_number(place.file) > file_number(file);
}

}  // namespace

std::optional<FilePosition> FilePosition::parse(std::string_view text) {
  const size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) return std::nullopt;
  const std::string_view file = text.substr(0, colon);
  const auto offset = parse_unsigned(text.substr(colon + 1));
  if (!offset || !file_number(file)) return std::nullopt;
  return FilePosition{std::string(file), *offset};
}

std::string FilePosition::text() const { return file + ':' + std::to_string(offset); }

bool FilePosition::covers(const FilePosition& other) const { return reaches(*this, other.file, other.offset); }

std::string Commit::name() const {
  std::string out;
  append_name(out);
  return out;
}

void Commit::append_name(std::string& out) const {
  if (gtid) return gtid->append_to(out);
  out.append(start.file).append(1, ':').append(std::to_string(start.offset));
}

std::optional<Position> Position::parse(std::string server_uuid, std::string_view text) {
  if (text.starts_with(kGtidPrefix)) {
    auto gtids = GtidSet::parse(text.substr(kGtidPrefix.size()));
    return gtids ? std::optional(Position(std::move(server_uuid), std::move(*gtids))) : std::nullopt;
  }
  auto place = FilePosition::parse(text);
  return place ? std::optional(Position(std::move(server_uuid), std::move(*place))) : std::nullopt;
}

std::string Position::text() const { return gtids_ ? std::string(kGtidPrefix) + gtids_->text() : place_.text(); }

bool Position::covers(const Position& other) const {
  if (gtids_ || other.gtids_) return gtids_ && other.gtids_ && gtids_->contains(*other.gtids_);
  return server_uuid_ == other.server_uuid_ && place_.covers(other.place_);
}

bool Position::covers(const Commit& commit) const {
  if (gtids_) return commit.gtid && gtids_->contains(*commit.gtid);
  return reaches(place_, commit.start.file, commit.end_offset);
}

void Position::advance(const Commit& commit) {
  if (gtids_) {
    if (commit.gtid) gtids_->advance(*commit.gtid);
  } else if (!covers(commit)) {
    place_.file = commit.start.file;
    place_.offset = commit.end_offset;
  }
}

void Position::advance(const FilePosition& place) {
  if (!gtids_ && !place_.covers(place)) place_ = place;
}

void Position::advance(const Position& other) {
  server_uuid_ = other.server_uuid_;
  if (gtids_ && other.gtids_) gtids_->add(*other.gtids_);
  if (!other.gtids_) advance(other.place_);
}

}  // namespace binlog
