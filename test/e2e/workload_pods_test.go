//go:build e2e

package e2e

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

func TestSidecarsOfADeletedPodServeItsJobToTheEnd(t *testing.T) {
	t.Parallel()
	team := newTenant(t, sharedOperator(t).gh, privileged)
	team.addPool("ci", byScaleSet+`, docker: {}, podTemplateSpec: {spec: {containers: [{name: runner},
  {name: plain, image: "`+busyboxImage+`", command: [sh, -c, "trap exit TERM; httpd -f -p 8000 -h /etc & wait"]}]}}`)
	inFlight := team.holdJob("ci")
	pod := inFlight.pod()

	team.kubectl("delete", "pod", pod, "--wait=false")
	// A plain sidecar's hook always waits for three seconds.
	inFlight.awaitPreStop(6 * time.Second)
	team.kubectl("exec", pod, "--container=runner", "--", "docker", "version")
	team.kubectl("exec", pod, "--container=runner", "--", "curl", "--fail", "http://127.0.0.1:8000/hostname")
	inFlight.finish()
	team.awaitPodGone(pod)
	team.deletePools()
}

func TestPodWithNoShellStopsLongBeforeItsGracePeriod(t *testing.T) {
	t.Parallel()
	team := newTenant(t, sharedOperator(t).gh, baseline)
	// The operator's own command needs bash, as the real run.sh does.
	team.addPool("ci", singleUse+`, podTemplateSpec: {spec: {containers: [
  {name: runner, image: "`+shellLessImage+`", command: [/home/runner/run.sh]}]}}`)
	team.awaitOnline(1)
	pod := team.pods()[0]

	team.kubectl("delete", "pod", pod, "--wait=false")
	team.awaitPodGone(pod)
	team.queue("ci", fakegithub.JobSpec{}).awaitSuccess()
	team.deletePools()
}

func TestRestrictedSampleRunsAJob(t *testing.T) {
	t.Parallel()
	team := newTenant(t, sharedOperator(t).gh, restricted)
	sample := readFile(t, filepath.Join(checkout, "config", "samples", "restricted.yaml"))
	team.applyPool(strings.Replace(sample, "organization: acme", "organization: "+team.org, 1))

	done := team.runJob("restricted", `echo "user $(id -u)"; test -e /var/run/secrets/kubernetes.io || echo 'no token'`)
	contains(t, "the job's output", done.Output, "user 1001", "no token")
	team.deletePools()
}
