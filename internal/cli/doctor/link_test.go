package doctor

import (
	"strings"
	"testing"

	"github.com/runneroperator/runner-operator/internal/github"
)

func TestALinkIsReadAsPeoplePasteIt(t *testing.T) {
	const web = "https://github.com/acme/web"
	run := Link{Host: "github.com", Repository: "acme/web", RunID: 12}
	job := Link{Host: "github.com", Repository: "acme/web", RunID: 12, JobID: 34}
	check := Link{Host: "github.com", Repository: "acme/web", JobID: 34}
	for text, want := range map[string]Link{
		web + "/actions/runs/12":                                           run,
		web + "/actions/runs/12/":                                          run,
		web + "/actions/runs/12?pr=7#summary-34":                           run,
		web + "/actions/runs/12/workflow":                                  run,
		web + "/actions/runs/12/attempts/2":                                {Host: "github.com", Repository: "acme/web", RunID: 12, Attempt: 2},
		web + "/actions/runs/12/job/34":                                    job,
		web + "/actions/runs/12/jobs/34":                                   job,
		web + "/actions/runs/12/job/34?pr=7#step:5:120":                    job,
		web + "/runs/34?check_suite_focus=true":                            check,
		web + "/pull/7/checks?check_run_id=34":                             check,
		web + "/commit/0a1b2c/checks/34/logs":                              check,
		"github.com/acme/web/actions/runs/12":                              run,
		"HTTPS://GitHub.com:443/acme/web/actions/runs/12":                  run,
		"https://me:secret@github.com/acme/web/actions/runs/12":            run,
		" " + web + "/actions/runs/12\r\n":                                 run,
		"<" + web + "/actions/runs/12|CI / build>":                         run,
		"[acme/web](" + web + "/actions/runs/12/job/34)":                   job,
		`"` + web + `/actions/runs/12".`:                                   run,
		"See " + web + "/actions/runs/12.":                                 run,
		"https://api.github.com/repos/acme/web/actions/jobs/34":            {Host: "api.github.com", Repository: "acme/web", JobID: 34},
		"https://git.acme.test:8443/api/v3/repos/acme/web/actions/runs/12": {Host: "git.acme.test:8443", Repository: "acme/web", RunID: 12},
		"http://[::1]:8080/acme/web/actions/runs/12":                       {Host: "[::1]:8080", Repository: "acme/web", RunID: 12},
		"https://github.com/repos/web.js/actions/runs/12":                  {Host: "github.com", Repository: "repos/web.js", RunID: 12},
	} {
		if got, err := ParseLink(text); got != want || err != nil {
			t.Errorf("%q gave %+v (%v), want %+v", text, got, err, want)
		}
	}
}

func TestWhatNamesNoJobOrRunIsRefusedWithoutBeingRepeated(t *testing.T) {
	for _, text := range []string{
		"ci/secret", "https://github.com/acme/secret", "https://github.com/acme/secret/pull/7/checks",
		"https://github.com/acme/secret/actions/workflows/ci.yml", "https://github.com/acme/secret/actions/runs/12x",
		"https://github.com/acme/secret/actions/runs/99999999999999999999", "https://github.com/secret/../actions/runs/12",
		"https://github.com/acme/secret%3Fx/actions/runs/12", "/acme/secret/actions/runs/12",
	} {
		if link, err := ParseLink(text); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q gave %+v (%v)", text, link, err)
		}
	}
}

func TestALinkIsOnlyOnItsOwnHost(t *testing.T) {
	public, _ := github.HostedAt("https://github.com")
	for host, want := range map[string]bool{
		"github.com": true, "www.github.com": true, "api.github.com": true, "github.com.acme.test": false, "github.com:8443": false,
	} {
		if got := (Link{Host: host}).isOn(public); got != want {
			t.Errorf("%s is on github.com: %t", host, got)
		}
	}
}
