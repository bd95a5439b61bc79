# shellcheck shell=bash
# A scratch folder, $scratch, and servers in the background. All of it goes when the script ends, on Ctrl-C too.

# shellcheck source=scripts/lib/install.sh
source "$(dirname "${BASH_SOURCE[0]}")/install.sh"

scratch=$(mktemp -d -t aftercommit.XXXXXX)

clean_up() {
  local pid
  trap '' INT TERM
  for pid in $(jobs -p); do kill -KILL -- "-$pid" "$pid" || true; done
  wait
  rm -rf "$scratch"
} 2>/dev/null
trap clean_up EXIT
trap 'exit 130' INT
trap 'exit 143' TERM

listening() { (: <"/dev/tcp/127.0.0.1/$1") 2>/dev/null; }

# pick_ports VARIABLE...: distinct free ports, below those that the kernel gives to outgoing connections.
pick_ports() {
  local name
  : "${last_port:=$((20000 + RANDOM % 10000))}"
  for name; do
    while listening $((++last_port)); do :; done
    printf -v "$name" %d "$last_port"
  done
}

# background NAME COMMAND...: in a process group of its own, with its errors in $scratch/NAME.log and its id in
# $scratch/NAME.pid.
background() {
  setsid setpriv --pdeathsig KILL "${@:2}" 2>>"$scratch/$1.log" &
  echo $! >"$scratch/$1.pid"
}

# await NAME COMMAND...: until COMMAND succeeds. Gives up if what `background NAME` started ends, or after two minutes.
await() {
  local deadline=$((SECONDS + 120))
  until "${@:2}" &>/dev/null; do
    if ! kill -0 "$(<"$scratch/$1.pid")" 2>/dev/null || ((SECONDS > deadline)); then
      tail -n 20 "$scratch/$1.log" >&2
      die "$1 did not get ready" "see its log above"
    fi
    sleep 0.1
  done
}

# await_log NAME TEXT
await_log() { await "$1" grep -qF "$2" "$scratch/$1.log"; }

# start_server mysql|kafka|rabbitmq NAME PORT [ARGUMENT]...: as scripts/server, without waiting for it.
start_server() { background "$2" "$root/scripts/server" "$1" "$scratch/$2" "${@:3}" >>"$scratch/$2.log"; }

# sql PORT STATEMENTS: prints the bare values.
sql() { "$root/scripts/server" sql "$1" --batch --skip-column-names --execute "$2"; }
