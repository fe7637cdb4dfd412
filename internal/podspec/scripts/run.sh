# Runs the runner's run.sh, which is $0, and tells a crashed listener from a clean finish. run.sh exits 0 for both.
trap 'exit 143' TERM INT
# The runner prefers these to a JIT config, and they can only be left from another runner, in a volume or in the image.
rm -f "${0%/*}"/.runner_migrated "${0%/*}"/.credentials_migrated 2>/dev/null
# Without job control, a background command and every job's steps would ignore SIGINT, which is what stops them.
set -m
"$0" "$@" &
pid=$!
set +m
# Unless this variable is set, run.sh would die of the signal and not pass it on.
trap '[ -z "$RUNNER_MANUALLY_TRAP_SIG" ] || kill -TERM $pid 2>/dev/null' TERM INT
# A signal interrupts wait.
while wait $pid; code=$?; kill -0 $pid 2>/dev/null; do :; done
[ $code = 0 ] || exit $code
# A listener removes .runner after its one job, and when it is deregistered.
if [ -e "${0%/*}/.runner" ]; then
  # It also leaves the file when it is stopped, or gives up with an error. Those exits must stay 0: under
  # restartPolicy OnFailure, a runner that was deregistered as it started would register again. Only a listener that
  # crashed has logged no end since its start.
  last=$(grep -oh -e 'Listener] Version:' -e 'Listener] Runner execution' -e 'ERR  Listener]' -e '] Runner will be shutdown' \
    "${0%/*}"/_diag/Runner_*.log 2>/dev/null | tail -n 1)
  if [ "$last" = 'Listener] Version:' ]; then
    message='The process Runner.Listener crashed or was killed.'
    echo "$message" >&2
    exit 70
  fi
elif [ ! -e /dev/shm/runner-draining ]; then
  exit 0
fi
# The preStop hook may be running, and would die with the container. Let it release the sidecars and succeed.
trap 'exit 0' TERM INT
sleep 2 >/dev/null 2>&1 &
wait $!
exit 0
