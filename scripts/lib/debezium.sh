# shellcheck shell=bash disable=SC2154,SC2034 # it follows install.sh, and sets variables for its callers
# Installs Debezium, and the programs that stand around it.

debezium_version=3.6.1.Final
apicurio_version=2.6.13.Final
# The newest whose dependencies resolve.
jdbc_sink_version=3.5.0.Final
flink_version=2.2.0

# connect_plugin POM VERSION DIR
connect_plugin() {
  maven_jars "$root/scripts/lib/$1.pom.xml" "$2" "$3"
  # The worker brings its own of these.
  rm -f "$3"/{connect-api,connect-json,connect-runtime,kafka-clients,slf4j-,log4j-slf4j}*.jar
}

# install_plugins DIR
install_plugins() {
  connect_plugin debezium "$debezium_version" "$1/mysql"
  connect_plugin apicurio "$apicurio_version" "$1/avro"
  # The converter does not announce itself, and a worker that searches all jars for it takes much longer to start.
  need_command jar openjdk-17-jdk-headless
  mkdir -p "$1/avro/META-INF/services"
  echo io.apicurio.registry.utils.converter.AvroConverter >"$1/avro/META-INF/services/org.apache.kafka.connect.storage.Converter"
  jar --create --file "$1/avro/services.jar" -C "$1/avro" META-INF
  rm -r "$1/avro/META-INF" "$1"/mysql/jackson-*.jar
}

# Sets $connect_jars to the folder of a Kafka Connect worker, and $connect_plugins to Debezium and an Avro converter.
need_debezium() {
  connect_jars=$cache/connect-$kafka_version connect_plugins=$cache/debezium-$debezium_version-avro
  cached "$connect_jars" maven_jars "$root/scripts/lib/connect.pom.xml" "$kafka_version"
  cached "$connect_plugins" install_plugins
}

# unpack_registry DIR
unpack_registry() {
  need_command mvn maven
  say "Installing Apicurio Registry from Maven Central"
  mvn --batch-mode --quiet org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy -DoutputDirectory="$1" \
    -Dartifact="io.apicurio:apicurio-registry-app:$apicurio_version:tar.gz:all"
  tar --extract --file "$1"/*.tar.gz --directory "$1"
  rm "$1"/*.tar.gz
}

# Sets $registry_jar.
need_registry() {
  need_command java openjdk-17-jre-headless
  cached "$cache/apicurio-$apicurio_version" unpack_registry
  registry_jar=$(find "$cache/apicurio-$apicurio_version" -name '*-runner.jar')
}

# install_jdbc_sink DIR
install_jdbc_sink() {
  connect_plugin jdbc_sink "$jdbc_sink_version" "$1/jdbc"
  rm -f "$1"/jdbc/jackson-*.jar
}

# install_avro_consumer DIR
install_avro_consumer() {
  need_packages python3-venv
  python3 -m venv "$1"
  "$1/bin/pip" install --quiet 'confluent-kafka[avro]==2.16.*'
}

# Sets $jdbc_plugins, $flink_jars, and $avro_python to an interpreter that has Confluent's client.
need_consumers() {
  jdbc_plugins=$cache/jdbc-sink-$jdbc_sink_version flink_jars=$cache/flink-$flink_version
  avro_python=$cache/avro-consumer/bin/python
  cached "$jdbc_plugins" install_jdbc_sink
  cached "$flink_jars" maven_jars "$root/scripts/lib/flink.pom.xml" "$flink_version"
  cached "$cache/avro-consumer" install_avro_consumer
}
