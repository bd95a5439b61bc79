#include "connector/cli/service.h"

#include "connector/cli/progress_bar.h"
#include "connector/cli/signals.h"
#include "connector/http/routes.h"
#include "connector/pipeline/server_database.h"
#include "connector/registry/http_registry.h"
#include "connector/reload/review.h"
#include "connector/reload/supervisor.h"

namespace connector {
namespace {

bool listen_alike(const std::optional<HttpConfig>& a, const std::optional<HttpConfig>& b) {
  return a && b ? a->host == b->host && a->port == b->port : a.has_value() == b.has_value();
}

}  // namespace

bool serve(Config config, const std::string& file, Job job, const base::Shutdown& shutdown) {
  const auto first = std::make_shared<const Config>(std::move(config));
  Status status;
  const auto sink = sinks::make_sink(first->sink);
  Committer committer(*sink, Committer::Keeping::in_sink, status);
  job.writes_back = true;
  job.open_registry = open_http_registry;
  job.open_mailbox = [&] { return first->sink.driver->make_mailbox(first->sink); };
  const auto servers = [&](const Config& each) { return connect_to_servers(each, status); };
  Supervisor supervisor(first, std::move(job), servers, committer, base::system_scheduler(), status, shutdown);
  const ProgressBar bar(status);
  std::unique_ptr<HttpServer> http = serve_status(*first, status);

  const base::Worker reloads(base::system_scheduler(), [&](const std::stop_token& stop) {
    for (std::optional<HttpConfig> address = first->http; wait_for_hangup(stop);) {
      try {
        auto next = std::make_shared<const Config>(load_config(file));
        review_reload(*first, *next, stop);
        if (!listen_alike(address, next->http)) http = serve_status(*next, status);
        address = next->http;
        supervisor.reload(std::move(next));
      } catch (const base::Fault& fault) {
        if (!stop.stop_requested()) supervisor.refuse(fault);
      } catch (const std::exception& error) {
        supervisor.refuse({error.what(), "put that right, and reload again"});
      }
    }
  });
  return supervisor.run();
}

}  // namespace connector
