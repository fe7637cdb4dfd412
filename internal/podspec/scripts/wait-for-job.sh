# Waits while the runner has a job. It needs a shell and sleep, and grep to see a job that has no worker yet.
# pids sets $found to the live processes of a name.
pids() {
  found=
  for dir in /proc/[0-9]*; do
    read -r name <"$dir/comm" && [ "$name" = "$1" ] &&
      read -r pid name state rest <"$dir/stat" && [ "$state" != Z ] && found="$found $pid"
  done 2>/dev/null
  [ -n "$found" ]
}
# nap adds the tenths of a second that it slept to $waited.
nap() {
  if sleep 0.2 2>/dev/null; then waited=$((waited + 2)); else sleep 1; waited=$((waited + 10)); fi
}
# A listener acknowledges, acquires and renews a job before it starts the worker, and never reports a job that it
# loses in between. Only its log shows these steps. The last line does not settle it, because a long-lived runner
# logs the end of one job after the start of the next.
listener_has_job() {
  pids Runner.Listener || return 1
  pid=${found##* }
  # The log is beside bin, in a path that may be relative to the listener's directory.
  cd "/proc/$pid/cwd"
  read -r command <"/proc/$pid/cmdline"
  acquiring=0 running=0
  for word in $(grep -oh -e 'Listener] Version:' -e '] Acknowledging runner request' -e '] Skipping message Job' \
    -e '] Caught exception from acquiring' -e 'event. JobState: [A-Za-z]*' "${command%%bin/Runner.Listener*}"_diag/Runner_*.log); do
    case $word in
    Version:) acquiring=0 running=0 ;;
    Acknowledging) acquiring=1 ;;
    Skipping | Caught) acquiring=0 ;;
    Busy) acquiring=0 running=$((running + 1)) ;;
    Online) running=$((running > 0 ? running - 1 : 0)) ;;
    esac
  done
  [ $((acquiring + running)) -gt 0 ]
} 2>/dev/null
# The containers of a pod share /dev/shm. Plain sidecars wait while this file keeps changing.
beat=/dev/shm/runner-draining
count=0 waited=0
# A job gets a minute to start its worker. GitHub gives a job that nobody picks up to another runner after as long.
while { pids Runner.Worker && waited=0; } || { [ "$waited" -lt 600 ] && listener_has_job; }; do
  count=$((count + 1))
  { echo "$count" >"$beat"; } 2>/dev/null
  nap
done
[ ! -e "$beat" ] || rm -f "$beat" 2>/dev/null || true
