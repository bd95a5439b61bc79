#include "tests/support/load.h"

#include <thread>

namespace support {

Load::Load(Shop& shop, std::chrono::milliseconds pause)
    : done_(std::async(std::launch::async, [this, &shop, pause] {
        for (bool connected = true; running_; std::this_thread::sleep_for(connected ? pause : 100ms)) {
          try {
            if (!connected) {
              shop.reconnect();
              // The commit that was under way may or may not have happened.
              last_ = std::stoll(shop.value("SELECT COALESCE(MAX(id), 0) FROM orders"));
            }
            place_some(shop);
            connected = true;
          } catch (const base::Outage&) {
            connected = false;
          }
        }
      })) {}

void Load::place_some(Shop& shop) {
  if (last_ % 7 == 0) shop.sql({"BEGIN", "INSERT INTO orders (id) VALUES (-1)", "ROLLBACK"});
  const int64_t count = last_ % 10 == 0 ? 23 : 1;
  shop.place_together(last_ + 1, last_ + count);
  last_ += count;
}

void Load::wait_for_more(int64_t count) const {
  const int64_t goal = last_ + count;
  eventually("more orders", [&] { return last_ >= goal; });
}

int64_t Load::finish() {
  wait_for_more(1);  // so that no commit is left in doubt
  running_ = false;
  done_.get();
  return last_;
}

}  // namespace support
