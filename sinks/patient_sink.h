#pragma once

#include <memory>

#include "sinks/sink.h"

namespace sinks {

// Wraps a sink, and throws Outage in place of Denied once the same kind of call has worked: once it has stored, sent or
// stood by and, for a request to take messages, once it has delivered some.
std::unique_ptr<Sink> make_patient(std::unique_ptr<Sink> sink);

}  // namespace sinks
