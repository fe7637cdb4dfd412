# Repeats the standard error in the termination message, because run.sh exits 0 after a fatal error, and the kubelet
# then keeps nothing of the log. A pod's status has more readers than its log, so credentials are left out.
exec 2> >(
  trap '' TERM INT
  while IFS= read -r line && [ "$line" != $'\4' ]; do
    [ -n "$line" ] || continue
    printf '%s\n' "$line" >&2
    [[ $line =~ ://[^\ ]*@ ]] && line=${line//"$BASH_REMATCH"/://[redacted]@}
    for secret in "$ACTIONS_RUNNER_INPUT_TOKEN" "$ACTIONS_RUNNER_INPUT_JITCONFIG" "$RUNNER_PROXY_PASSWORD"; do
      [ -z "$secret" ] || line=${line//"$secret"/[redacted]}
    done
    { printf '%s\n' "$line" >>/dev/termination-log; } 2>/dev/null
  done
)
relay=$!
# The container ends with this shell. An end mark is needed, since a process that is left behind keeps the pipe open.
trap 'printf "\n\4\n" >&2; wait $relay 2>/dev/null' EXIT
