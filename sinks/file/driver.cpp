#include "sinks/driver.h"

#include <unistd.h>

#include "sinks/file/file_sink.h"
#include "sinks/file/request_directory.h"
#include "sinks/file/stdout_sink.h"
#include "sinks/patient_sink.h"

namespace sinks {
namespace {

void take_path(std::string_view /*url*/, std::string_view rest, std::string_view /*subject*/, Options& options) {
  options.address = rest;
}

template <typename Kind>
std::unique_ptr<Mailbox> make_mailbox(const Options& options) {
  return std::make_unique<RequestDirectory>(Kind::checkpoint_path(options));
}

}  // namespace

const Driver kFile{.prefix = "file:",
                   .parse = take_path,
                   .make = [](const Options& options) { return make_patient(std::make_unique<FileSink>(options)); },
                   .make_mailbox = make_mailbox<FileSink>,
                   .is_same_place =
                       [](const Options& a, const Options& b) {
                         return std::filesystem::weakly_canonical(a.address) ==
                                std::filesystem::weakly_canonical(b.address);
                       },
                   .nests_json = true,
                   .has_one_writer = true};

const Driver kStandardOutput{.prefix = "stdout:",
                             .parse = take_path,
                             .make = [](const Options& options) -> std::unique_ptr<Sink> {
                               return std::make_unique<StdoutSink>(options, STDOUT_FILENO);
                             },
                             .make_mailbox = make_mailbox<StdoutSink>,
                             .is_same_place = [](const Options& /*a*/, const Options& /*b*/) { return false; },
                             .nests_json = true};

}  // namespace sinks
