// `import` on files as people have them. tests/server/debezium holds its configs against Debezium itself.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/support/connector.h"

namespace {

using namespace support;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

const std::string kConnector =
    "connector.class=io.debezium.connector.mysql.MySqlConnector\ndatabase.hostname=db\ndatabase.user=cdc\n"
    "topic.prefix=shop\n";

Outcome import_text(const std::string& connector, const std::string& worker = "", const std::string& offset = "") {
  const TempDir dir;
  Strings command = aftercommit({"import", dir / "connector"});
  write_file(dir / "connector", connector);
  for (const auto& [flag, text] : {std::pair("--worker", worker), std::pair("--offset", offset)}) {
    if (text.empty()) continue;
    write_file(dir / flag, text);
    command = command + Strings{flag, dir / flag};
  }
  return Process(command).wait();
}

TEST(Import, GivesOneConfigForEveryWayOfWritingAConnector) {
  const std::string worker =
      "bootstrap.servers=PLAINTEXT://a:9092, b:9092\nkey.converter=org.apache.kafka.connect.json.JsonConverter\n"
      "value.converter=org.apache.kafka.connect.json.JsonConverter\nkey.converter.schemas.enable=false\n";
  const Outcome plain = import_text(
      kConnector + "database.port=3307\ndatabase.password=hunter2\ntable.include.list=shop\\\\.caf\\u00e9,shop.b\n",
      worker);
  EXPECT_EQ(plain.exit_code, 0);
  EXPECT_EQ(plain.out, R"(name = "shop"

[source]
url = "mysql://cdc@db:3307"
password = "${MYSQL_PASSWORD}"

[sink]
url = "kafka://a:9092,b:9092"

[[changes]]
tables = [
  { regex = 'shop\.café' },
  { regex = "shop.b" },
]
truncate = false
unlogged = ["cascades", "partitions", "swaps"]
snapshot = true
format = "debezium"
quirks = true
encoding = "connect-json"
key_encoding = "json"
context_headers = true
)");
  EXPECT_THAT(plain.log, AllOf(HasSubstr("the topic of schema changes"), Not(HasSubstr("hunter2"))));

  const std::string json =
      R"({"connector.class": "io.debezium.connector.mysql.MySqlConnector", "database.hostname": "db",
    "database.port": 3307, "database.user": "cdc", "database.password": "x", "database.server.name": "shop", // the old names
    "table.whitelist": "shop\\.café, shop.b", "database.history.kafka.topic": "h", "tasks.max": 1, "include.query": false})";
  const std::string saved =
      "\xEF\xBB\xBF# The shop\r\n! really\r\n  connector.class : io.debezium.connector.mysql.MySqlConnector \r\n"
      "database.hostname db\r\ndatabase.port=3307\r\ndatabase.user=cdc\r\ndatabase.password=x\r\ntopic.prefix=shop\r\n"
      "snapshot.mode=INITIAL\r\ntable.include.list=shop\\\\.café,\\\r\n    shop.b";
  for (const std::string& text : {json, "\xEF\xBB\xBF{\"name\": \"n\",\r\n\"config\": " + json + "}\r\n", saved})
    EXPECT_EQ(import_text(text, worker).out, plain.out) << text;
}

TEST(Import, KeepsProvidersAsVariablesAndPasswordsOut) {
  const Outcome outcome =
      import_text(kConnector +
                      "database.hostname=${env:DB_HOST}\ndatabase.user=a@b\ndatabase.password=${secrets:/run/"
                      "db.properties:password}\n"
                      "value.converter=io.confluent.connect.avro.AvroConverter\nvalue.converter.schema.registry.url="
                      "https://r:8081\n"
                      "value.converter.basic.auth.user.info=ann:hunter2\nvalue.converter.schemas.enable=false\n",
                  "bootstrap.servers=k:9092\nconfig.providers.secrets.class=org.apache.kafka.common.config.provider."
                  "FileConfigProvider\n"
                  "key.converter=org.apache.kafka.connect.storage.StringConverter\nproducer.security.protocol=SASL_"
                  "SSL\nproducer.sasl.mechanism=PLAIN\n"
                  "producer.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required "
                  "username=\"k\" password=\"hunter2\";\n");
  EXPECT_EQ(outcome.exit_code, 0) << outcome.log;
  EXPECT_THAT(outcome.out, AllOf(HasSubstr(R"(url = "mysql://a%40b@${DB_HOST}:3306")"),
                                 HasSubstr(R"(password = "${properties:/run/db.properties:password}")"),
                                 HasSubstr(R"(registry = "https://ann:${REGISTRY_PASSWORD}@r:8081")"),
                                 HasSubstr(R"("sasl.username" = "k", "sasl.password" = "${KAFKA_PASSWORD}")")));
  EXPECT_THAT(outcome.out + outcome.log, Not(HasSubstr("hunter2")));
}

TEST(Import, NamesWhatItCannotCarry) {
  for (const auto& [lines, named] : std::initializer_list<std::pair<const char*, const char*>>{
           {"provide.transaction.metadata=true", "provide.transaction.metadata: only false"},
           {"column.propagate.source.type=.*", "column.propagate.source.type: aftercommit has nothing like it"},
           {"table.include.list=shop.(?!tmp).*", "table.include.list: it is not a regular expression of RE2"},
           {"transforms=t\ntransforms.t.type=org.apache.kafka.connect.transforms.Cast$Value",
            "transforms.t.type: org.apache"},
           {"transforms=t\ntransforms.t.type=io.debezium.transforms.ExtractNewRecordState\ntransforms.t.predicate=p",
            "transforms.t.predicate"},
           {"value.converter=io.confluent.connect.protobuf.ProtobufConverter", "value.converter: io.confluent"},
           {"value.converter=io.apicurio.registry.utils.converter.AvroConverter", "only Confluent's framing"},
           {"producer.override.partitioner.class=com.shop.Mine", "partitioner.class"},
           {"topic.creation.groups=hot", "topic.creation.groups"},
           {"database.password=${vault:a:b}", "database.password: only the config providers"},
           {"snapshot.mode=initial_only", "snapshot.mode: only initial"}}) {
    const Outcome outcome = import_text(kConnector + lines);
    EXPECT_EQ(outcome.exit_code, 1) << lines;
    EXPECT_THAT(outcome.log, HasSubstr(named));
    EXPECT_THAT(outcome.out, testing::StartsWith("# Not carried: "));
  }
}

TEST(Import, TakesAnOffsetOnlyIfItIsThisConnectorsAndWhole) {
  const auto offset = [](const char* server, const char* more) {
    return fmt::format(
        R"({{"offsets":[{{"partition":{{"server":"{}"}},"offset":{{"file":"binlog.000002","pos":72495{}}}}}]}})",
        server, more);
  };
  EXPECT_THAT(import_text(kConnector, "", offset("shop", R"(,"row":1,"event":2)")).out,
              AllOf(HasSubstr(R"(start = "binlog.000002:72495,event=2,row=1")"), HasSubstr("snapshot = false")));
  EXPECT_EQ(import_text(kConnector, "", offset("shop", R"(,"snapshot":"INITIAL","snapshot_completed":true)")).exit_code,
            0);
  EXPECT_THAT(import_text(kConnector, "", offset("shop", R"(,"snapshot":"INITIAL")")).log,
              HasSubstr("in the middle of a snapshot"));
  EXPECT_THAT(import_text(kConnector, "", offset("other", "")).log, HasSubstr("no offset for the topic.prefix shop"));
}

TEST(Import, SaysWhatIsWrongWithAFile) {
  for (const auto& [text, problem] : std::initializer_list<std::pair<std::string, const char*>>{
           {"{\n\"database.password\": \"hunter2\"\n\"a\": 1}", "connector:3: this is not valid JSON"},
           {"bootstrap.servers=k:9092", "connector.class is missing"},
           {std::string("\xFF\xFE"
                        "c\0o\0",
                        6),
            "is not in UTF-8"},
           {kConnector + "tombstones.on.delete=maybe", "tombstones.on.delete"}}) {
    const Outcome outcome = import_text(text);
    EXPECT_EQ(outcome.exit_code, 2);
    EXPECT_THAT(outcome.log, AllOf(HasSubstr(problem), Not(HasSubstr("hunter2"))));
  }
}

}  // namespace
