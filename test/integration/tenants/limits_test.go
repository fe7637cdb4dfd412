package tenants

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

// list returns n items, each the format filled with its number.
func list(n int, format string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return "[" + strings.Join(items, ", ") + "]"
}

func TestAPoolWorksAtEachLimitAndIsRefusedPastIt(t *testing.T) {
	e := rigtest.Start(t)
	for i := range 200 {
		e.GitHub.AddRepo(fmt.Sprint("acme/repository-", i))
	}
	for name, tt := range map[string]struct {
		limit  int
		fields func(n int) string
	}{
		// GitHub allows 100, and the operator adds three.
		"labels": {97, func(n int) string {
			return "podTemplateSpec: {spec: {nodeSelector: {kubernetes.io/arch: amd64}}}, labels: " + list(n, "label-%d")
		}},
		"label-length": {255, func(n int) string { return "labels: [" + strings.Repeat("x", n) + "]" }},
		"schedules": {50, func(n int) string {
			return "scaling: {schedules: " + list(n, "{name: s%d, start: '0 8 * * *', duration: 1h}") + "}"
		}},
		"repositories": {200, func(n int) string { return "scaling: {queue: {repositories: " + list(n, "repository-%d") + "}}" }},
	} {
		manifest := func(n int) string { return pool(name, inAcme, withToken, "ephemeral: true, ", tt.fields(n)) }
		limit := fmt.Sprintf(" %d ", tt.limit)
		if err := e.Env.Apply(t.Context(), manifest(tt.limit+1)); !strings.Contains(fmt.Sprint(err), limit) {
			t.Errorf("too many %s gave %v", name, err)
		}
		if output, code := run(e, nil, manifest(tt.limit+1), "render", "-f", "-"); code != 1 || !strings.Contains(output, limit) {
			t.Errorf("rendering too many %s gave %d: %s", name, code, output)
		}
		e.Apply(manifest(tt.limit))
		e.WaitForReady(name, 1)
	}
}

func TestATemplatePastItsSizeMakesNoPod(t *testing.T) {
	e := rigtest.Start(t)
	manifest := func(name string, size int) string {
		return pool(name, inAcme, withToken, "podTemplateSpec: {spec: {containers: [{name: runner, env: [{name: FILL, value: "+strings.Repeat("x", size)+"}]}]}}")
	}
	e.Apply(manifest("fits", 255<<10) + manifest("large", 256<<10))
	refused(e, "large", v1alpha1.ReasonInvalidSpec, "256 KiB")
	e.WaitForReady("fits", 1)
	if len(e.Pods("large")) > 0 {
		t.Error("it has a pod")
	}
	if output, code := run(e, nil, manifest("large", 256<<10), "render", "-f", "-"); code != 1 || !strings.Contains(output, "256 KiB") {
		t.Errorf("render gave %d: %.500s", code, output)
	}
}

// Go would fail on the one, and with it on the list of all pools, and would take hours over the other.
func TestTheCRDRefusesAQuantityThatWouldStallEveryPool(t *testing.T) {
	e := rigtest.New(t)
	for _, quantity := range []string{"1e1.5", "1e-999999999"} {
		for _, field := range []string{
			"podTemplateSpec: {spec: {containers: [{name: runner, resources: {limits: {cpu: '%s'}}}]}}",
			"kubernetesJobs: {workVolume: {resources: {requests: {storage: '%s'}}}}",
		} {
			fields := fmt.Sprintf(field, quantity)
			if err := e.Env.Apply(t.Context(), pool("ci", inAcme, fields)); !strings.Contains(fmt.Sprint(err), "should match") {
				t.Errorf("%s gave %v", fields, err)
			}
		}
	}
}

// A slow machine can only lengthen the time, so this bound does not depend on speed.
func TestAPeriodUnderOneSecondCountsAsOneSecond(t *testing.T) {
	e := rigtest.Start(t)
	e.Apply(pool("ci", inAcme, withToken, "reconciliationPeriod: 1ms, minRunners: 0, scaling: {idleRunners: 0}"))
	e.WaitForCondition("ci", v1alpha1.ConditionReady, v1alpha1.ReasonAvailable)
	const reads = 6
	began := time.Now()
	e.GitHub.ResetRequests()
	e.WaitFor("GitHub to be read", func() bool { return e.GitHub.Counts().ByOperation[fakegithub.OpListRunners] >= reads })
	// The first read may have been in flight.
	if took := time.Since(began); took < (reads-3)*time.Second {
		t.Errorf("%d reads took %s", reads, took)
	}
}

func TestAReplyPastItsSizeIsRefusedAndStopsNoOtherPool(t *testing.T) {
	e := rigtest.Start(t, rigtest.Options{Options: rig.Options{GitHub: fakegithub.Options{Middleware: func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			// JSON allows spaces after a value, so only its size is wrong with this reply.
			if next.ServeHTTP(w, r); strings.Contains(r.URL.Path, "/wordy/") {
				_, _ = w.Write(bytes.Repeat([]byte(" "), 16<<20))
			}
		})
	}}}})
	e.GitHub.AddOrg("wordy")
	e.Apply(pool("wordy", "organization: wordy, ", withToken) + pool("ci", inAcme, withToken))
	refused(e, "wordy", v1alpha1.ReasonGitHubUnreachable, "larger than 16 MiB")
	e.WaitForReady("ci", 1)
}

func TestAWebhookBodyPastItsSizeIsRefused(t *testing.T) {
	const secret = "shared-with-github"
	e := rigtest.Start(t, rigtest.Options{Operator: rig.OperatorOptions{WebhookSecret: secret}})
	deliver := func(size int, key string, statesLength bool) string {
		body := "{}" + strings.Repeat(" ", size-len("{}"))
		mac := hmac.New(sha256.New, []byte(key))
		mac.Write([]byte(body))
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, "http://"+e.Operator.WebhookAddr+"/webhook", strings.NewReader(body))
		e.Must(err)
		if !statesLength {
			request.ContentLength = -1
		}
		request.Header = http.Header{
			"Content-Type": {"application/json"}, "X-Github-Event": {"ping"}, "X-Hub-Signature-256": {fmt.Sprintf("sha256=%x", mac.Sum(nil))},
			// A server that refuses a body unread would otherwise race the sending of it.
			"Expect": {"100-continue"},
		}
		transport := &http.Transport{ExpectContinueTimeout: time.Minute}
		defer transport.CloseIdleConnections()
		response, err := transport.RoundTrip(request)
		if err != nil {
			return err.Error()
		}
		defer response.Body.Close()
		text, _ := io.ReadAll(response.Body) // What is missing fails the comparison.
		return fmt.Sprint(response.StatusCode, " ", string(text))
	}
	e.WaitFor("a delivery of 1 MiB to be taken", func() bool { return strings.HasPrefix(deliver(1<<20, secret, true), "200") })
	for _, statesLength := range []bool{true, false} {
		if got := deliver(1<<20+1, secret, statesLength); !strings.HasPrefix(got, "413 the body is over 1 MiB") {
			t.Errorf("got %s", got)
		}
	}
	if got := deliver(100, "a guess", true); !strings.HasPrefix(got, "401") || strings.Contains(got, secret) {
		t.Errorf("a wrong signature gave %s", got)
	}
}
