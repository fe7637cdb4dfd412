# Follows wait-for-job.sh at once, because a job that arrives in between is lost. The kubelet's SIGTERM comes later,
# and some entrypoints never pass it on, so the listener would take new jobs for the whole grace period.
if pids Runner.Listener && kill -TERM $found 2>/dev/null; then
  # GitHub assigns jobs to a runner until it closes its session, which the listener tries for 30 seconds. An
  # entrypoint that exits on SIGTERM would cut that short.
  stopped=$found waited=0
  while [ "$waited" -lt 300 ] && pids Runner.Listener && [ "$found" = "$stopped" ]; do nap; done
  # run.sh exits 0 just after its listener, unless the kubelet's SIGTERM reaches it first.
  nap
fi
