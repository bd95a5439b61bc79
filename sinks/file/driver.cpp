#include "sinks/driver.h"

#include <unistd.h>

#include "sinks/file/file_sink.h"
#include "sinks/file/stdout_sink.h"
#include "sinks/patient_sink.h"

namespace sinks {
namespace {

void take_path(std::string_view /*url*/, std::string_view rest, std::string_view /*subject*/, Options& options) {
  options.address = rest;
}

}  // namespace

const Driver kFile{.prefix = "file:",
                   .parse = take_path,
                   .make = [](const Options& options) { return make_patient(std::make_unique<FileSink>(options)); },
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
                             .is_same_place = [](const Options& /*a*/, const Options& /*b*/) { return false; },
                             .nests_json = true};

}  // namespace sinks
