# Prometheus rules for runner-operator. docs/monitoring.md gives the fix for each.
# Rules about pools drop the instance, so that a change of leader neither repeats an alert nor restarts its clock.
groups:
  - name: runner-operator
    rules:
      - alert: RunnerOperatorDown
        expr: absent(runner_operator_build_info)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No runner-operator answers Prometheus, so pools may not scale.
          description: Running jobs continue. Look at the operator's pods and their logs.

      - alert: RunnerOperatorHasNoLeader
        expr: max by (namespace, job) (leader_election_master_status and on (job, instance) runner_operator_build_info) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica of {{ $labels.job }} holds the lease, so pools do not scale.
          description: Running jobs continue. Look in the operator's log for errors about the lease.

      - alert: RunnerPoolFailing
        expr: >-
          max by (pool_namespace, pool, reason) (runner_operator_scaling_limited{
            reason!~"AtMaxRunners|LimitedBySchedule|Suspended|RateBudgetLow|RunnerVersionAging|Deleting"})
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Pool {{ $labels.pool_namespace }}/{{ $labels.pool }} is held back by {{ $labels.reason }}.
          description: The pool's condition ScalingLimited gives the cause and the fix.

      - alert: RunnerCanaryFailing
        # The reason is dropped, so that a second bad spec does not restart the clock.
        expr: max by (pool_namespace, pool) (runner_operator_canary_failed)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The new spec of pool {{ $labels.pool_namespace }}/{{ $labels.pool }} brings no runner online.
          description: Jobs run on the last proven spec. The pool's condition Stalled gives the cause and the fix.

      - alert: RunnerPoolFull
        # This asks for no queued job, because a full scale set is not told of those that wait.
        expr: max by (pool_namespace, pool) (runner_operator_scaling_limited{reason="AtMaxRunners"})
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Pool {{ $labels.pool_namespace }}/{{ $labels.pool }} has been at maxRunners for 30 minutes.
          description: Further jobs wait. Raise spec.maxRunners.

      - alert: RunnerJobsNotStarting
        expr: >-
          max by (pool_namespace, pool) (runner_operator_queued_jobs) > 0
          unless on (pool_namespace, pool) increase(runner_operator_jobs_started_total[5m]) > 0
          unless on (pool_namespace, pool) runner_operator_scaling_limited{reason=~"AtMaxRunners|LimitedBySchedule|Suspended|Deleting"}
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: Jobs wait for pool {{ $labels.pool_namespace }}/{{ $labels.pool }}, and none has started for 15 minutes.
          description: Run kubectl gar doctor on the pool. If runners are idle, check that their group may serve the repository.

      - alert: RunnerJobsUnserved
        expr: max by (namespace, job) (runner_operator_unserved_job_wait_seconds) > 900
        labels: {severity: warning}
        annotations:
          summary: A job that asks for a self-hosted runner fits no queue pool, and has waited for 15 minutes.
          description: The operator's log gives its URL, under "No pool serves a job". Run kubectl gar doctor with that URL.

      - alert: RunnerJobsLost
        expr: sum by (pool_namespace, pool, cause) (increase(runner_operator_lost_jobs_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Pool {{ $labels.pool_namespace }}/{{ $labels.pool }} lost a job ({{ $labels.cause }}).
          description: The pool's JobLost events name each job and the fix.

      - alert: RunnerDemandStale
        expr: min by (pool_namespace, pool) (runner_operator_demand_age_seconds) > 600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Pool {{ $labels.pool_namespace }}/{{ $labels.pool }} has had no count of jobs for 15 minutes.
          description: It sees no new job, and does not shrink. Its condition ScalingLimited gives the cause.

      - alert: RunnerRateBudgetLow
        expr: min by (pool_namespace, pool) (runner_operator_github_rate_remaining / runner_operator_github_rate_limit) < 0.1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Pool {{ $labels.pool_namespace }}/{{ $labels.pool }} has under a tenth of its GitHub rate limit left.
          description: Give the pool a credential of its own, or use a scale set or webhooks.

      - alert: RunnerGitHubRequestsFailing
        expr: >-
          sum by (namespace, job) (rate(runner_operator_github_requests_total{code=~"0|5.."}[10m]))
          / sum by (namespace, job) (rate(runner_operator_github_requests_total[10m])) > 0.25
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Over a quarter of the requests from {{ $labels.job }} to GitHub fail.
          description: Check GitHub's status, and the operator's proxy, DNS and egress rules.

      - alert: RunnerVersionAging
        expr: max by (pool_namespace, pool) (runner_operator_scaling_limited{reason="RunnerVersionAging"})
        labels: {severity: warning}
        annotations:
          summary: GitHub will soon refuse the runner version of pool {{ $labels.pool_namespace }}/{{ $labels.pool }}.
          description: Set a current runner image in spec.podTemplateSpec.

      - alert: RunnerPoolDeletionStuck
        expr: max by (pool_namespace, pool) (runner_operator_scaling_limited{reason="Deleting"})
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: Pool {{ $labels.pool_namespace }}/{{ $labels.pool }} has been deleting for two hours.
          description: The pool's condition Ready says what it waits for.
