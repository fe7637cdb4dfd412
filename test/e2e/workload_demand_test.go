//go:build e2e

package e2e

import (
	"regexp"
	"testing"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

const byWebhook = "minRunners: 0, maxRunners: 3, ephemeral: true, reconciliationPeriod: 1h, scaling: {queue: {repositories: [web]}}"

func TestScaleSetRunsAJobFromZero(t *testing.T) {
	t.Parallel()
	o := sharedOperator(t)
	team := newTenant(t, o.gh, baseline)
	team.addPool("ci", byScaleSet)
	team.awaitCondition("ci", v1alpha1.ConditionReady)
	equal(t, "the pods of an idle pool", team.pods(), nil)

	inFlight := team.holdJob("ci")
	team.awaitBusyLabel(inFlight.pod())
	eventually(t, "the pod names its job", func() error {
		annotations := team.pod(inFlight.pod()).Annotations
		return expect(annotations[v1alpha1.AnnotationRepository] == team.org+"/web", annotations)
	})
	inFlight.finish()
	eventually(t, "the pool is back at zero", func() error { return expect(len(team.pods())+len(team.runners()) == 0, team.pods()) })
	team.deletePools()
}

func TestSignedWebhookThroughTheServiceRunsAJobFromZero(t *testing.T) {
	// Not parallel: it aims the fake GitHub's one hook, and hides the job queue.
	o := sharedOperator(t)
	team := newTenant(t, o.gh, baseline)
	team.addPool("ci", byWebhook)
	team.awaitCondition("ci", v1alpha1.ConditionReady)
	equal(t, "the pods of an idle pool", team.pods(), nil)

	// From here on, polling cannot find a job.
	must(t, o.gh.AddFault(t.Context(), fakegithub.Fault{Operation: fakegithub.OpListRuns, Path: team.org, Kind: fakegithub.Hang}))
	aim := func(url, secret string) {
		t.Helper()
		must(t, o.gh.SetWebhook(t.Context(), fakegithub.Webhook{URL: url + "/webhook", Secret: secret}))
	}
	deliveries := func() (settled fakegithub.Deliveries) {
		t.Helper()
		eventually(t, "every delivery is answered", func() (err error) {
			settled, err = o.gh.Deliveries(t.Context())
			must(t, err)
			return expect(settled.Pending == 0, settled)
		})
		return settled
	}
	eventually(t, "the Service has a route", func() error {
		before := deliveries()
		aim(o.webhookService()+":80", webhookSecret)
		aim(o.webhookService(), webhookSecret)
		return expect(deliveries().Failed == before.Failed, deliveries())
	})

	before := deliveries()
	team.awaitPodGone(team.runJob("ci", "true").RunnerName)
	// The Service picks a replica by chance, so the standby also gets its turn directly.
	aim("http://"+o.standby(t).Status.PodIP+":8082", webhookSecret)
	team.awaitPodGone(team.runJob("ci", "true").RunnerName)
	after := deliveries()
	if after.Failed != before.Failed || after.Accepted < before.Accepted+6 {
		t.Errorf("deliveries went from %+v to %+v, want three accepted for each job and no failure", before, after)
	}

	aim(o.webhookService(), "another-secret")
	if rejection := deliveries().LastFailure; !regexp.MustCompile(`: 4\d\d `).MatchString(rejection) {
		t.Errorf("a wrongly signed delivery got %q, want a 4xx", rejection)
	}
	aim(o.webhookService(), webhookSecret)
	must(t, o.gh.ClearFaults(t.Context()))
	team.deletePools()
	o.checkLog(t, newer)
}
