#include "sinks/kafka/started_topic.h"

#include <spdlog/spdlog.h>

#include <utility>

#include "sinks/denied.h"

namespace sinks::kafka {
namespace {

bool is_about_login(const base::Fault& fault) {
  const auto* denial = dynamic_cast<const Denied*>(&fault);
  return denial != nullptr && denial->denied() == Denied::What::connection;
}

}  // namespace

bool StartedTopic::exists(Admin& admin) const try { return admin.has_topic(name_); } catch (const base::Fault& fault) {
  if (is_about_login(fault)) throw;
  return false;
}

bool StartedTopic::leave(Admin& admin) try {
  if (!admin.has_topic(name_)) admin.create_replicated_topic(name_, {});
  return true;
} catch (const base::Fault& fault) {
  if (is_about_login(fault)) throw;
  if (!std::exchange(has_warned_, true)) {
    spdlog::warn(
        "{}; without that topic a lost checkpoint can pass for a first start, so allow this user Create on it, or "
        "create {} now and allow Describe",
        fault.what(), name_);
  }
  return false;
}

}  // namespace sinks::kafka
