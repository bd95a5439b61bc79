# shellcheck shell=bash
# Installs what is missing. Debian's packages go into the system, and everything else into $cache.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
cache=${AFTERCOMMIT_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/aftercommit}
mysql_version=${AFTERCOMMIT_MYSQL:-8.4}
kafka_version=4.3.1
spring_boot_version=3.5.6
cloudevents_version=4.0.1

say() { printf '%s\n' "$*" >&2; }

# die CAUSE FIX
die() {
  say "error: $1"
  say "  fix: $2"
  exit 1
}

have() { command -v "$1" >/dev/null; }

# need_packages PACKAGE...
need_packages() {
  local package missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  if ! have apt-get; then
    say "Not a Debian system, so these are taken to be installed: $*"
    return
  fi
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    have sudo || die "packages are missing" "as root: apt-get install ${missing[*]}"
    apt=(sudo "${apt[@]}")
  fi
  say "Installing ${missing[*]}"
  "${apt[@]}" update >&2
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null
}

# need_command COMMAND PACKAGE
need_command() { have "$1" || need_packages "$2"; }

# cached DIR COMMAND...: has `COMMAND... DIR` fill DIR, unless an earlier call got to the end. Callers may race.
cached() {
  local dir=$1
  [[ -e $dir.done ]] && [[ -d $dir ]] && return
  mkdir -p "$cache"
  (
    flock 9
    [[ -e $dir.done ]] && [[ -d $dir ]] && exit
    rm -rf "$dir" "$dir.done"
    "${@:2}" "$dir" >&2
    touch "$dir.done"
  ) 9>"$dir.lock"
}

# conda_create SPEC... DIR
conda_create() {
  local tool specs=("${@:1:$#-1}")
  for tool in micromamba mamba conda; do
    have "$tool" || continue
    say "Installing ${specs[*]} from conda-forge"
    "$tool" create --yes --quiet --prefix "${!#}" --override-channels --channel conda-forge "${specs[@]}"
    return
  done
  die "${specs[*]} must come from conda-forge, and none of micromamba, mamba and conda is on PATH" \
    "install micromamba: https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"
}

# maven_jars POM VERSION DIR: the runtime jars that POM depends on.
maven_jars() {
  need_command mvn maven
  say "Installing $(basename "$3") from Maven Central"
  mvn --batch-mode --quiet --file "$1" -Dwanted="$2" -DincludeScope=runtime -DoutputDirectory="$3" \
    org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies
}

# Debian 12 has only MariaDB's client, and a librdkafka that cannot log in to Kafka 4.
system_has_clients() {
  pkg-config --atleast-version=24 mysqlclient && pkg-config --atleast-version=2.14 rdkafka &&
    [[ -e $(pkg-config --variable=libdir mysqlclient)/libmysqlclient.a ]]
}

need_build_tools() {
  need_packages g++ cmake ninja-build pkg-config libssl-dev zlib1g-dev libzstd-dev liblz4-dev libsasl2-dev \
    libcurl4-openssl-dev libdeflate-dev libxxhash-dev libcctz-dev libfmt-dev libspdlog-dev libcli11-dev \
    libtomlplusplus-dev nlohmann-json3-dev librabbitmq-dev libboost-dev prometheus-cpp-dev libmimalloc-dev tzdata \
    libre2-dev ccache
  system_has_clients || cached "$cache/libraries" conda_create mysql-devel=8.4 librdkafka=2.14
  have ccache || return 0
  # With paths relative to the checkout, another checkout of the same sources compiles nothing. A test builds one.
  export CMAKE_CXX_COMPILER_LAUNCHER=ccache CCACHE_BASEDIR=$root CCACHE_DIR=${CCACHE_DIR:-$cache/ccache} CCACHE_DEPEND=1
}

# copy_mysql_licence DIR: conda keeps it with the downloaded package, and not in the environment.
copy_mysql_licence() {
  local package
  package=$(jq --raw-output .extracted_package_dir "$cache"/libraries/conda-meta/mysql-devel-*.json)
  install -D -m 644 "$package/info/licenses/LICENSE" "$1/LICENSE" ||
    die "MySQL's licence is no longer in conda's cache" "remove $cache/libraries, and run this again"
}

need_package_tools() {
  need_build_tools
  need_packages dpkg-dev file jq
  system_has_clients || cached "$cache/libraries/share/doc/mysql" copy_mysql_licence
}

# Puts docker-compose, kustomize, ruff and promtool on PATH.
need_validators() {
  need_command jq jq
  cached "$cache/checkers" conda_create docker-compose=5 kustomize=5 ruff
  PATH=$cache/checkers/bin:$PATH
  have promtool && return
  cached "$cache/prometheus" unpack_packages prometheus
  PATH=$PATH:$cache/prometheus/usr/bin
}

need_lint_tools() {
  need_packages clang-22 clang-format-22 clang-tidy-22 shellcheck
  need_validators
}

need_shop_tools() { need_packages libmysqlcppconn-dev; }

need_test_tools() {
  need_build_tools
  need_shop_tools
  need_packages libgtest-dev libgmock-dev librapidcheck-dev openssl curl
}

# need_mysql [VERSION]: sets $mysqld and $mysql to the server and the client.
need_mysql() {
  local mysql_version=${1:-$mysql_version}
  case $mysql_version in
    mariadb)
      need_mysql 8.4
      need_mariadb
      mysqld=$mariadb/usr/sbin/mariadbd
      return
      ;;
    5.7)
      need_mysql 8.4
      cached "$cache/mysql-5.7" conda_create mysql=5.7.20
      mysqld=$cache/mysql-5.7/bin/mysqld
      return
      ;;
  esac
  if have mysqld && have mysql && [[ $(mysqld --version) == *"Ver $mysql_version."* ]] &&
    # Ubuntu's AppArmor profile keeps its mysqld out of any other data directory.
    [[ ! -e /etc/apparmor.d/usr.sbin.mysqld ]]; then
    mysqld=$(command -v mysqld) mysql=$(command -v mysql)
    return
  fi
  local prefix=$cache/mysql-$mysql_version
  cached "$prefix" conda_create "mysql-server=$mysql_version" "mysql-client=$mysql_version"
  # shellcheck disable=SC2034 # for the caller
  mysqld=$prefix/bin/mysqld mysql=$prefix/bin/mysql
}

# Sets $spring_jars to their folder.
need_spring() {
  spring_jars=$cache/spring-$spring_boot_version
  need_command javac openjdk-17-jdk-headless
  cached "$spring_jars" maven_jars "$root/tests/spring/pom.xml" "$spring_boot_version"
}

# Sets $cloudevents_jars to their folder.
need_cloudevents() {
  cloudevents_jars=$cache/cloudevents-$cloudevents_version
  need_command javac openjdk-17-jdk-headless
  cached "$cloudevents_jars" maven_jars "$root/tests/cloudevents/pom.xml" "$cloudevents_version"
}

# Sets $kafka_jars to their folder.
need_kafka() {
  local version=${AFTERCOMMIT_KAFKA:-$kafka_version}
  kafka_jars=$cache/kafka-$version
  need_command java openjdk-17-jre-headless
  cached "$kafka_jars" maven_jars "$root/scripts/lib/kafka.pom.xml" "$version"
}

# unpack_packages PACKAGE... DIR: their files, without running their scripts.
unpack_packages() {
  local dir=${!#} file
  local apt=(apt-get -qq -o "Dir::State::Lists=$dir/apt/lists" -o "Dir::Cache=$dir/apt" -o "APT::Sandbox::User=$(id -un)")
  say "Unpacking $1"
  mkdir -p "$dir/apt/lists/partial"
  "${apt[@]}" update
  (cd "$dir/apt" && "${apt[@]}" download "${@:1:$#-1}")
  for file in "$dir"/apt/*.deb; do dpkg-deb --extract "$file" "$dir"; done
  rm -r "$dir/apt"
}

# Sets $mariadb to the folder of Debian's server.
need_mariadb() {
  mariadb=$cache/mariadb-debian
  cached "$mariadb" unpack_packages mariadb-{server-core,server,client-core} liburing2 libaio1 libnuma1 libpmem1 libndctl6 libdaxctl1 libkmod2
}

# unpack_rabbitmq DIR
unpack_rabbitmq() {
  unpack_packages rabbitmq-server erlang-{base,asn1,crypto,eldap,inets,mnesia,os-mon,parsetools,public-key} \
    erlang-{runtime-tools,ssl,syntax-tools,tools,xmerl} "$1"
  sed -i "s|ROOTDIR=/usr/lib/erlang|ROOTDIR='$1/usr/lib/erlang'|" "$1/usr/lib/erlang/bin/erl"
}

# Puts the server, its tools and Erlang on PATH. Debian's packages are only unpacked: installed, they start services.
need_rabbitmq() {
  local prefix=$cache/rabbitmq-${AFTERCOMMIT_RABBITMQ:-debian}
  if [[ -n ${AFTERCOMMIT_RABBITMQ:-} ]] || ! have apt-get; then
    cached "$prefix" conda_create "rabbitmq-server=${AFTERCOMMIT_RABBITMQ:-4}"
    export PATH=$prefix/lib/rabbitmq/sbin:$prefix/bin:$PATH
    return
  fi
  cached "$prefix" unpack_rabbitmq
  export PATH=$prefix/usr/lib/rabbitmq/bin:$prefix/usr/bin:$PATH
}
