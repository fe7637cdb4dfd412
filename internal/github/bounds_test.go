package github

import (
	"strings"
	"testing"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

func TestAListThatNeverEndsIsGivenUp(t *testing.T) {
	f := newFixture(t)
	f.AddFault(fakegithub.Fault{Kind: fakegithub.ForeignLink, URL: f.URL})
	wantProblem(t, listError(t, f.open(acme)), v1alpha1.ReasonGitHubUnreachable, "more than 1000 pages")
	if got := f.Counts().Total; got != 1000 {
		t.Errorf("%d pages were read", got)
	}
}

func TestATokenMayHave4096Bytes(t *testing.T) {
	for size, fits := range map[int]bool{4096: true, 4097: false} {
		if _, err := ParseToken(strings.Repeat("x", size)); (err == nil) != fits {
			t.Errorf("%d bytes gave %v", size, err)
		}
	}
}
