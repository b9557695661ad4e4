# What every test script can use. The first command that fails ends the script.

unset BASH_ENV
set -Eeuo pipefail
trap 'echo "line $LINENO: $BASH_COMMAND" >&2' ERR

complain() {
    echo "line ${BASH_LINENO[-2]}: $*" >&2
    exit 1
}

# fails TEXT COMMAND...: the command exits with status 1, and says TEXT.
fails() {
    local text=$1 said status=0
    shift
    said=$("$@" 2>&1) || status=$?
    [[ $status == 1 && $said == *"$text"* ]] || complain "status $status, and: $said"
}

# prints TEXT COMMAND...: the command succeeds, and prints just TEXT.
prints() {
    local text=$1 said
    shift
    said=$("$@")
    [[ $said == "$text" ]] || complain "it printed: $said"
}

# has TEXT COMMAND... and lacks TEXT COMMAND...: the command succeeds, and its output does or does not hold TEXT.
has() {
    local text=$1 said
    shift
    said=$("$@" 2>&1) && [[ $said == *"$text"* ]] || complain "no '$text' in: $said"
}

lacks() {
    local text=$1 said
    shift
    said=$("$@" 2>&1) && [[ $said != *"$text"* ]] || complain "a failure, or '$text', in: $said"
}
