#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>

#include "base/assert.h"
#include "base/deadline.h"
#include "base/rebuff.h"
#include "base/words.h"
#include "connector/cli/commands.h"
#include "connector/cli/log.h"
#include "connector/cli/signals.h"
#include "connector/cli/standard_streams.h"

namespace connector {
namespace {

enum ExitCode : uint8_t { done = 0, fault = 1, wrong_usage = 2 };

using Command = void (*)(const Arguments&, const base::Shutdown&);

constexpr const char* kPositions =
    "POS is now, earliest, binlog.000007:1234, gtid:SET, before:GTID, 2025-03-04T05:06:07Z or '10m ago'.\n\n";

class CommandLine {
 public:
  CommandLine() {
    app_.require_subcommand(1)->fallthrough();
    app_.set_version_flag("--version", "aftercommit " AFTERCOMMIT_VERSION);
    app_.add_option("--log-format", log_format_, "How to write the log: text or json")
        ->transform(CLI::IsMember({"text", "json"}, CLI::ignore_case).description(""));
    app_.footer(
        "Examples:\n"
        "  aftercommit tail mysql://cdc@db:3306 --table shop.orders\n"
        "  aftercommit init mysql://cdc@db:3306/shop --sink kafka://broker:9092 > orders.toml\n"
        "  aftercommit check orders.toml\n"
        "  aftercommit run orders.toml");
    add_tail();
    add_init();
    add_import();
    add_check();
    add_run();
    add_status();
    add_trace();
    add_backfill();
    add_replay();
    add_offset();
  }

  int execute(int argc, char** argv) {
    std::vector<std::string> words(argv + 1, argv + argc);
    put_config_before_verb(words);
    require_command(words);
    try {
      app_.parse(std::vector(words.rbegin(), words.rend()));
    } catch (const CLI::Success& success) {
      return app_.exit(success);
    } catch (const CLI::ParseError& error) {
      throw base::ConfigError(error.what(), "see `aftercommit --help`");
    }
    start_log(log_format_ == "json" ? LogFormat::json : LogFormat::text, arguments_.config);
    if (command_ == run && !arguments_.dry_run) hold_hangups();
    command_(arguments_, shutdown_on_signals());
    flush_standard_output();
    return done;
  }

 private:
  // `offset show CONFIG` can mean only one thing.
  static void put_config_before_verb(std::vector<std::string>& words) {
    const auto is_verb = [](const std::string& word) { return word == "show" || word == "set" || word == "skip"; };
    if (words.size() >= 3 && words[0] == "offset" && is_verb(words[1]) && !words[2].starts_with('-'))
      std::swap(words[1], words[2]);
  }
  void require_command(const std::vector<std::string>& words) {
    if (words.empty() || words[0].starts_with('-')) return;
    std::vector<std::string> names;
    for (const CLI::App* command : app_.get_subcommands({})) names.push_back(command->get_name());
    if (std::ranges::count(names, words[0]) == 0)
      throw base::ConfigError(fmt::format("`{}` is not a command", words[0]), base::suggest(words[0], names));
  }

  CLI::App& add(CLI::App& parent, const char* name, const char* description, Command command) {
    return *parent.add_subcommand(name, description)->callback([this, command] { command_ = command; });
  }
  void add_config(CLI::App& command) {
    command.add_option("CONFIG", arguments_.config, "The config file")->required()->type_name("");
  }
  void add_url(CLI::App& command) {
    command
        .add_option("URL", arguments_.url, "mysql://user@host:port[/database]; the password may be in MYSQL_PASSWORD")
        ->required()
        ->type_name("");
  }
  void add_range(CLI::App& command, const char* to_description) {
    command.add_option("--to", arguments_.to, to_description)->type_name("POS");
    add_schema(command);
  }
  void add_schema(CLI::App& command) {
    command
        .add_option("--schema", arguments_.schema,
                    "A `mysqldump --no-data` file of the tables as they were at the start")
        ->check(CLI::ExistingFile.description(""))
        ->type_name("FILE");
  }

  void add_tail() {
    CLI::App& command = add(app_, "tail", "Print changes; needs no config and keeps no state", tail);
    add_url(command);
    command.add_option("--table", arguments_.tables, "A table to print, with * for any part; by default all")
        ->type_name("DB.TABLE")
        ->allow_extra_args(false);
    command.add_option("--format", arguments_.format, "json (the default) or debezium")->type_name("F");
    command.add_option("--from", arguments_.from, "Where to start; by default now")->type_name("POS");
    add_range(command, "Where to end; by default it goes on");
    command.footer(std::string(kPositions) +
                   "Examples:\n"
                   "  aftercommit tail mysql://cdc@db:3306 --table shop.orders\n"
                   "  aftercommit tail mysql://cdc@db:3306 --table 'shop.*' --from '10m ago' --to now");
  }

  void add_init() {
    CLI::App& command = add(app_, "init", "Look at the database and print a working config", init);
    add_url(command);
    command.add_option("--sink", arguments_.sink, "Where to publish; by default stdout:")->type_name("URL");
    command.footer("Examples:\n  aftercommit init mysql://cdc@db:3306/shop --sink kafka://broker:9092 > orders.toml");
  }

  void add_import() {
    CLI::App& command = add(app_, "import", "Print the config that replaces a Debezium connector", import_debezium);
    command.add_option("CONNECTOR", arguments_.connector, "Its JSON or properties")->required()->type_name("");
    command.add_option("--worker", arguments_.worker, "The worker's properties, for the brokers and the converters")
        ->type_name("FILE");
    command.add_option("--offset", arguments_.position, "The stopped connector's offset, to go on from")
        ->type_name("FILE-OR-URL");
    command.footer(
        "Examples:\n"
        "  aftercommit import shop.json --worker connect-distributed.properties > shop.toml\n"
        "  aftercommit import shop.json --offset http://connect:8083/connectors/shop/offsets > shop.toml");
  }

  void add_check() {
    CLI::App& command = add(app_, "check", "Report every problem at once, each with its fix; changes nothing", check);
    add_config(command);
    command.footer("Examples:\n  aftercommit check orders.toml");
  }

  void add_status() {
    CLI::App& command = add(app_, "status", "Tell the state, the positions and what it waits for", status);
    add_config(command);
    command.add_flag("--json", arguments_.json, "Print one JSON object");
    command.footer("Examples:\n  aftercommit status orders.toml\n  aftercommit status orders.toml --json");
  }

  void add_trace() {
    CLI::App& command = add(app_, "trace", "Tell what became of each change of one row; changes nothing", trace);
    add_config(command);
    command.add_option("--table", arguments_.table, "The row's table, or a pattern for its shards")
        ->required()
        ->type_name("DB.TABLE");
    command.add_option("--key", arguments_.key, R"(Its primary key: 42, 42:7 or {"id":42})")
        ->required()
        ->type_name("KEY");
    command.add_option("--from", arguments_.from, "Where to start; by default earliest")->type_name("POS");
    add_schema(command);
    command.add_flag("--json", arguments_.json, "Print one JSON object a line");
    command.footer(std::string(kPositions) +
                   "Examples:\n"
                   "  aftercommit trace orders.toml --table shop.orders --key 42\n"
                   "  aftercommit trace orders.toml --table 'shop.t_order_#' --key 42 --from '2h ago' --json");
  }

  void add_backfill() {
    CLI::App& command = add(app_, "backfill", "Ask for a table's rows to be sent, with no restart", backfill);
    add_config(command);
    CLI::Option* table =
        command.add_option("--table", arguments_.table, "The table, or a pattern")->type_name("DB.TABLE");
    command.add_option("--where", arguments_.where, "Only the rows that meet this expression")
        ->needs(table)
        ->type_name("SQL");
    command.add_option("--rule", arguments_.rule, "An event's name or type; by default [[changes]]")
        ->needs(table)
        ->type_name("NAME");
    CLI::Option* id = command.add_option("--id", arguments_.id, "An earlier backfill, to wait for or to cancel")
                          ->excludes(table)
                          ->type_name("ID");
    command.add_flag("--wait", arguments_.wait, "Exit only once it has ended");
    command.add_flag("--cancel", arguments_.cancel, "Stop it")->needs(id);
    command.footer(
        "Examples:\n"
        "  aftercommit backfill orders.toml --table shop.customer --wait\n"
        "  aftercommit backfill orders.toml --table shop.orders --rule OrderCreated --where 'id BETWEEN 100 AND 200'\n"
        "  aftercommit backfill orders.toml --id 3f2a9c01b7e4 --cancel");
  }

  void add_replay() {
    CLI::App& command = add(app_, "replay", "Send a stretch of the log again, with the same ids", replay);
    add_config(command);
    command.add_option("--from", arguments_.from, "Where to start")->required()->type_name("POS");
    add_range(command, "Where to end; by default the stored offset");
    command.add_option("--sink", arguments_.sink, "Where to publish, in place of the config's sink")->type_name("URL");
    command.add_option("--only", arguments_.only, "Only events of this type")->type_name("TYPE");
    command.add_option("--key", arguments_.key, "Only messages with this key")->type_name("KEY");
    command.add_option("--rule", arguments_.rule, "Only this rule, by its name or type")
        ->excludes("--only")
        ->type_name("NAME");
    command.add_option("--table", arguments_.table, "Only rows of this table")->type_name("DB.TABLE");
    command.add_option("--change", arguments_.change, "Only the table's Nth change in a transaction")
        ->check(CLI::PositiveNumber.description(""))
        ->type_name("N");
    command.footer(std::string(kPositions) +
                   "Examples:\n"
                   "  aftercommit replay orders.toml --from '2h ago' --only OrderCreated\n"
                   "  aftercommit replay orders.toml --from earliest --key 42 --sink stdout:");
  }

  void add_run() {
    CLI::App& command = add(app_, "run", "Publish from the stored offset; SIGHUP reloads the config", run);
    add_config(command);
    add_range(command, "Exit once this is published, and scans and marks are done");
    command.add_flag("--dry-run", arguments_.dry_run, "Print instead; take no lease, store nothing, write nothing");
    command.footer(std::string(kPositions) +
                   "Examples:\n"
                   "  aftercommit run orders.toml\n"
                   "  aftercommit run orders.toml --dry-run --to now");
  }

  void add_offset() {
    CLI::App& command = *app_.add_subcommand("offset", "Show or move the stored offset")->require_subcommand(1);
    add_config(command);
    // Before its own commands are added, as they inherit it.
    command.footer(std::string(kPositions) +
                   "Examples:\n"
                   "  aftercommit offset orders.toml show\n"
                   "  aftercommit offset orders.toml set '10m ago'\n"
                   "  aftercommit offset orders.toml skip");
    add(command, "show", "Print the position up to which all is published", show_offset);
    add(command, "set", "Move it, and say what that loses or repeats", set_offset)
        .add_option("POS", arguments_.position, "Where to go on from")
        ->required()
        ->type_name("");
    add(command, "skip", "Pass over the next transaction, and say what that loses", skip_offset);
  }

  CLI::App app_{"Publishes committed MySQL rows to Kafka or RabbitMQ, once they can be read.", "aftercommit"};
  Arguments arguments_;
  std::string log_format_;
  Command command_ = nullptr;
};

}  // namespace
}  // namespace connector

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only if standard error cannot be written
  using namespace connector;
  try {
    reserve_standard_streams();
    return CommandLine().execute(argc, argv);
  } catch (const base::ConfigError& error) {
    log_failure(error.what(), error.fix());
    return wrong_usage;
  } catch (const base::Fault& error) {
    log_failure(error.what(), error.fix());
  } catch (const base::Rebuff& rebuff) {
    log_failure(rebuff.what(), rebuff.fix());
  } catch (const base::Outage& outage) {
    log_failure(outage.what(), base::kOutageFix);
  } catch (const base::BrokenInvariant& error) {
    log_failure(error.what(), "nothing wrong has been stored; run the command again, and report this");
  } catch (const std::exception& error) {
    log_failure(error.what(), "put that right, and run the command again");
  }
  return fault;
}
