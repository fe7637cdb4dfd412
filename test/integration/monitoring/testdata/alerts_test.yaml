# For "promtool test rules". Each case has one sample a minute, and an evaluation before and after the alert is due.
rule_files: [../../../../config/monitoring/alerts.yaml]
tests:
  - name: an operator that stops answering is down, though not for a restart
    interval: 1m
    input_series:
      - {series: 'runner_operator_build_info{job="op",instance="a"}', values: 1x5 stale _x2 1x10 stale}
    alert_rule_test:
      - {eval_time: 8m, alertname: RunnerOperatorDown}
      - {eval_time: 19m, alertname: RunnerOperatorDown}
      - eval_time: 26m
        alertname: RunnerOperatorDown
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No runner-operator answers Prometheus, so pools may not scale.
              description: Running jobs continue. Look at the operator's pods and their logs.

  - name: one leader among the replicas is enough, and other programs' leases do not count
    interval: 1m
    input_series:
      - {series: 'runner_operator_build_info{namespace="ops",job="op",instance="a"}', values: 1x30}
      - {series: 'runner_operator_build_info{namespace="ops",job="op",instance="b"}', values: 1x30}
      - {series: 'leader_election_master_status{namespace="ops",job="op",instance="a"}', values: 1x10 0x20}
      - {series: 'leader_election_master_status{namespace="ops",job="op",instance="b"}', values: 0x30}
      - {series: 'leader_election_master_status{namespace="ops",job="other",instance="c"}', values: 0x30}
    alert_rule_test:
      - {eval_time: 14m, alertname: RunnerOperatorHasNoLeader}
      - eval_time: 17m
        alertname: RunnerOperatorHasNoLeader
        exp_alerts:
          - exp_labels: {severity: critical, namespace: ops, job: op}
            exp_annotations:
              summary: No replica of op holds the lease, so pools do not scale.
              description: Running jobs continue. Look in the operator's log for errors about the lease.

  - name: a fault alerts across a change of leader, and a limit that the user chose does not
    interval: 1m
    input_series:
      - {series: 'runner_operator_scaling_limited{instance="a",pool_namespace="ci",pool="web",reason="QuotaExceeded"}', values: 1x5 stale}
      - {series: 'runner_operator_scaling_limited{instance="b",pool_namespace="ci",pool="web",reason="QuotaExceeded"}', values: _x6 1x20}
      - {series: 'runner_operator_scaling_limited{pool_namespace="ci",pool="off",reason="Suspended"}', values: 1x20}
      - {series: 'runner_operator_scaling_limited{pool_namespace="ci",pool="night",reason="LimitedBySchedule"}', values: 1x20}
      - {series: 'runner_operator_scaling_limited{pool_namespace="ci",pool="full",reason="AtMaxRunners"}', values: 1x20}
    alert_rule_test:
      - {eval_time: 9m, alertname: RunnerPoolFailing}
      - eval_time: 11m
        alertname: RunnerPoolFailing
        exp_alerts:
          - exp_labels: {severity: warning, pool_namespace: ci, pool: web, reason: QuotaExceeded}
            exp_annotations:
              summary: Pool ci/web is held back by QuotaExceeded.
              description: The pool's condition ScalingLimited gives the cause and the fix.

  - name: a full pool alerts, even a scale set that sees no job wait
    interval: 1m
    input_series:
      - {series: 'runner_operator_scaling_limited{pool_namespace="ci",pool="web",reason="AtMaxRunners"}', values: 1x40}
      - {series: 'runner_operator_queued_jobs{pool_namespace="ci",pool="web"}', values: 3x40}
      - {series: 'runner_operator_queued_jobs{pool_namespace="ci",pool="blind"}', values: 0x40}
      - {series: 'runner_operator_scaling_limited{pool_namespace="ci",pool="blind",reason="AtMaxRunners"}', values: 1x40}
    alert_rule_test:
      - {eval_time: 29m, alertname: RunnerPoolFull}
      - {eval_time: 31m, alertname: RunnerJobsNotStarting}
      - eval_time: 31m
        alertname: RunnerPoolFull
        exp_alerts:
          - exp_labels: {severity: warning, pool_namespace: ci, pool: web}
            exp_annotations:
              summary: Pool ci/web has been at maxRunners for 30 minutes.
              description: Further jobs wait. Raise spec.maxRunners.
          - exp_labels: {severity: warning, pool_namespace: ci, pool: blind}
            exp_annotations:
              summary: Pool ci/blind has been at maxRunners for 30 minutes.
              description: Further jobs wait. Raise spec.maxRunners.

  - name: a queue that does not move alerts, and one that moves does not, even if no wait is known
    interval: 1m
    input_series:
      - {series: 'runner_operator_queued_jobs{pool_namespace="ci",pool="web"}', values: 2x30}
      - {series: 'runner_operator_jobs_started_total{pool_namespace="ci",pool="web"}', values: 7x30}
      - {series: 'runner_operator_queued_jobs{pool_namespace="ci",pool="lively"}', values: 2x30}
      - {series: 'runner_operator_jobs_started_total{pool_namespace="ci",pool="lively"}', values: 0+1x30}
      - {series: 'runner_operator_job_wait_seconds_count{pool_namespace="ci",pool="lively"}', values: 0x30}
      - {series: 'runner_operator_queued_jobs{pool_namespace="ci",pool="quiet"}', values: 0x30}
    alert_rule_test:
      - {eval_time: 14m, alertname: RunnerJobsNotStarting}
      - eval_time: 16m
        alertname: RunnerJobsNotStarting
        exp_alerts:
          - exp_labels: {severity: critical, pool_namespace: ci, pool: web}
            exp_annotations:
              summary: Jobs wait for pool ci/web, and none has started for 15 minutes.
              description: Run kubectl gar doctor on the pool. If runners are idle, check that their group may serve the repository.

  - name: a single lost job alerts at once, for a while
    interval: 1m
    input_series:
      - {series: 'runner_operator_lost_jobs_total{pool_namespace="ci",pool="web",cause="OOMKilled"}', values: 0x5 1x30}
      - {series: 'runner_operator_lost_jobs_total{pool_namespace="ci",pool="web",cause="Evicted"}', values: 0x35}
    alert_rule_test:
      - {eval_time: 5m, alertname: RunnerJobsLost}
      - {eval_time: 25m, alertname: RunnerJobsLost}
      - eval_time: 6m
        alertname: RunnerJobsLost
        exp_alerts:
          - exp_labels: {severity: warning, pool_namespace: ci, pool: web, cause: OOMKilled}
            exp_annotations:
              summary: Pool ci/web lost a job (OOMKilled).
              description: The pool's JobLost events name each job and the fix.

  - name: a count of jobs that keeps ageing is stale
    interval: 1m
    input_series:
      - {series: 'runner_operator_demand_age_seconds{pool_namespace="ci",pool="web"}', values: 0+60x30}
      - {series: 'runner_operator_demand_age_seconds{pool_namespace="ci",pool="polled"}', values: 59x30}
    alert_rule_test:
      - {eval_time: 14m, alertname: RunnerDemandStale}
      - eval_time: 17m
        alertname: RunnerDemandStale
        exp_alerts:
          - exp_labels: {severity: warning, pool_namespace: ci, pool: web}
            exp_annotations:
              summary: Pool ci/web has had no count of jobs for 15 minutes.
              description: It sees no new job, and does not shrink. Its condition ScalingLimited gives the cause.

  - name: a rate limit is low under a tenth
    interval: 1m
    input_series:
      - {series: 'runner_operator_github_rate_limit{pool_namespace="ci",pool="web"}', values: 5000x30}
      - {series: 'runner_operator_github_rate_remaining{pool_namespace="ci",pool="web"}', values: 500x10 499x20}
    alert_rule_test:
      - {eval_time: 14m, alertname: RunnerRateBudgetLow}
      - eval_time: 17m
        alertname: RunnerRateBudgetLow
        exp_alerts:
          - exp_labels: {severity: warning, pool_namespace: ci, pool: web}
            exp_annotations:
              summary: Pool ci/web has under a tenth of its GitHub rate limit left.
              description: Give the pool a credential of its own, or use a scale set or webhooks.

  - name: silence and server errors are failures, and a refusal to remove a busy runner is not
    interval: 1m
    input_series:
      - {series: 'runner_operator_github_requests_total{namespace="ops",job="op",code="200"}', values: 0+10x30}
      - {series: 'runner_operator_github_requests_total{namespace="ops",job="op",code="0"}', values: 0+2x30}
      - {series: 'runner_operator_github_requests_total{namespace="ops",job="op",code="502"}', values: 0+2x30}
      - {series: 'runner_operator_github_requests_total{namespace="lab",job="op",code="422"}', values: 0+10x30}
      - {series: 'runner_operator_github_requests_total{namespace="lab",job="op",code="502"}', values: 0+1x30}
    alert_rule_test:
      - {eval_time: 14m, alertname: RunnerGitHubRequestsFailing}
      - eval_time: 17m
        alertname: RunnerGitHubRequestsFailing
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ops, job: op}
            exp_annotations:
              summary: Over a quarter of the requests from op to GitHub fail.
              description: Check GitHub's status, and the operator's proxy, DNS and egress rules.

  - name: an ageing version and a slow deletion have alerts of their own
    interval: 1m
    input_series:
      - {series: 'runner_operator_scaling_limited{pool_namespace="ci",pool="old",reason="RunnerVersionAging"}', values: 1x130}
      - {series: 'runner_operator_scaling_limited{pool_namespace="ci",pool="web",reason="Deleting"}', values: 1x130}
    alert_rule_test:
      - {eval_time: 119m, alertname: RunnerPoolDeletionStuck}
      - {eval_time: 121m, alertname: RunnerPoolFailing}
      - eval_time: 1m
        alertname: RunnerVersionAging
        exp_alerts:
          - exp_labels: {severity: warning, pool_namespace: ci, pool: old}
            exp_annotations:
              summary: GitHub will soon refuse the runner version of pool ci/old.
              description: Set a current runner image in spec.podTemplateSpec.
      - eval_time: 121m
        alertname: RunnerPoolDeletionStuck
        exp_alerts:
          - exp_labels: {severity: warning, pool_namespace: ci, pool: web}
            exp_annotations:
              summary: Pool ci/web has been deleting for two hours.
              description: The pool's condition Ready says what it waits for.

  - name: one job that nobody takes alerts, and a stream of jobs that other runners take does not
    interval: 1m
    input_series:
      - {series: 'runner_operator_unserved_job_wait_seconds{namespace="ops",job="op",instance="a"}', values: 0+60x20}
      - {series: 'runner_operator_unserved_job_wait_seconds{namespace="ops",job="busy",instance="b"}', values: 120x20}
    alert_rule_test:
      - {eval_time: 14m, alertname: RunnerJobsUnserved}
      - eval_time: 17m
        alertname: RunnerJobsUnserved
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ops, job: op}
            exp_annotations:
              summary: A job that asks for a self-hosted runner fits no queue pool, and has waited for 15 minutes.
              description: The operator's log gives its URL, under "No pool serves a job". Run kubectl gar doctor with that URL.

  - name: a canary that keeps failing has an alert, even if its cause changes, and one that is soon fixed has none
    interval: 1m
    input_series:
      - {series: 'runner_operator_canary_failed{pool_namespace="ci",pool="web",reason="ImagePullFailed"}', values: 1 1 1 stale}
      - {series: 'runner_operator_canary_failed{pool_namespace="ci",pool="web",reason="StartsFailing"}', values: _ _ _ 1 1 1 1}
      - {series: 'runner_operator_canary_failed{pool_namespace="ci",pool="fixed",reason="PodRefused"}', values: 1 1 1 stale}
    alert_rule_test:
      - {eval_time: 4m, alertname: RunnerCanaryFailing}
      - eval_time: 6m
        alertname: RunnerCanaryFailing
        exp_alerts:
          - exp_labels: {severity: warning, pool_namespace: ci, pool: web}
            exp_annotations:
              summary: The new spec of pool ci/web brings no runner online.
              description: Jobs run on the last proven spec. The pool's condition Stalled gives the cause and the fix.
