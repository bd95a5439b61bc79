#pragma once

#include <string>
#include <string_view>

#include "base/error.h"

namespace sinks {

// A name has had a checkpoint, and it is gone or damaged. Only StateStore::accept_loss gets past the loss.
class Lost : public base::Fault {
 public:
  // `other_way` reads on from "or".
  Lost(const std::string& cause, std::string_view other_way)
      : Fault(cause,
              "say where to go on with `aftercommit offset CONFIG set POS`, such as from the `position` header of the "
              "last message; or " +
                  std::string(other_way)) {}
};

}  // namespace sinks
