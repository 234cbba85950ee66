#!/bin/sh
# The batch script of every attempt. Its argument is the path of the attempt's marks.
# It leaves MARKS.start and MARKS.exit, and may run only while its lease, MARKS.sh, exists.
_marks=$1

# A network file system asks its server when a file is opened, but may not when it is only tested.
opens() { true <"$1"; } 2>/dev/null

# A file system may be away for a while. The run waits longer than this before it tries elsewhere.
has_lease() {
    _tries=30
    until opens "$_marks.sh"; do
        _tries=$((_tries - 1))
        if [ "$_tries" = 0 ] || opens "$_marks.stop"; then return 1; fi
        sleep 1
    done
}

# The lease sets the command, the environment, _folder, _after and _limit, and defines `removable`
# and `outputs`, which call their arguments with those files.
has_lease || exit
. "$_marks.sh"
export ALLOTMENT_ATTEMPT="${_marks##*/}" ALLOTMENT_MACHINE="$SLURMD_NODENAME"
cd "$_folder" || exit

# Slurm takes a dependency on a job that it has forgotten for met, even if that job failed.
succeeded() { read -r _status <"${_marks%/*}/$1.exit" && [ "$_status" = 0 ]; } 2>/dev/null
for _earlier in $_after; do
    for _pause in 1 2 4 8 16 32; do succeeded "$_earlier" || sleep "$_pause"; done
    succeeded "$_earlier" || { echo "a job before this one has not succeeded"; exit 1; }
done

# The run removes the lease and then looks for this mark, so one of the two sees the other.
set -C
echo "$SLURMD_NODENAME" >"$_marks.start" || exit
set +C
has_lease || { echo lost >"$_marks.exit"; exit 1; }

_cause=
trap '_cause=${_cause:-cut}' TERM
trap _cause=lost USR1
trap _cause=overdue USR2
end_job() {
    trap '' TERM
    kill "-$1" $$
    kill -TERM -$$
    sleep 3
    echo "$2" >"$_marks.exit"
    kill -KILL -$$
}
# Slurm cannot end a job on a node that it has lost, so the job must end itself.
(while has_lease; do sleep 1; done; end_job USR1 lost) >/dev/null 2>&1 &
# Slurm's own limits are whole minutes.
if [ "$_limit" ]; then (sleep "$_limit" && end_job USR2 overdue) >/dev/null 2>&1 & fi

remove() { [ $# = 0 ] || rm -rf -- "$@"; }
removable remove && (exec "$@")
_status=$?
if [ "$_cause" ]; then
    echo "$_cause" >"$_marks.exit"
    kill -KILL -$$
fi
trap '' TERM
kill -TERM -$$

all_exist() {
    _index=0
    for _path; do
        [ -e "$_path" ] || { echo "missing $_index" >"$_marks.exit"; exit 1; }
        _index=$((_index + 1))
    done
}
if [ "$_status" = 0 ]; then outputs all_exist; fi
echo "$_status" >"$_marks.exit"
exit "$_status"
