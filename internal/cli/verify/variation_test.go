package verify

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/cli/verdict"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

// These tests give GitHub habits that the fake lacks, and that no source rules out.

// sent returns the fields of a request that the tests look at, and leaves its body to be read again.
func sent(r *http.Request) (fields struct{ Name, OwnerName string }) {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	_ = json.Unmarshal(body, &fields)
	return fields
}

// editing changes the text of GitHub's reply, and keeps its headers.
func editing(edit func(string) string) interceptor {
	return func(w http.ResponseWriter, r *http.Request, github http.Handler) {
		reply := httptest.NewRecorder()
		github.ServeHTTP(reply, r)
		for name, values := range reply.Header() {
			w.Header()[name] = values
		}
		w.Header().Del("Content-Length")
		answering(reply.Code, edit(reply.Body.String()))(w, r, nil)
	}
}

func TestTheLabelsOfAJITRegistrationMayBeReadOnly(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		f.on(http.MethodGet, "runners$", editing(strings.NewReplacer(`-label","type":"custom"`, `-label","type":"read-only"`).Replace))
		f.want(f.verify(Options{}), "runner-labels", verdict.OK, "restored")
		f.AddFault(fakegithub.Fault{Operation: fakegithub.OpAddLabels, Status: http.StatusUnprocessableEntity})
		f.want(f.verify(Options{}), "runner-labels", verdict.Unchecked, "no custom label")
		f.wantNothingLeft()
	})
}

func TestTheDefaultGroupNeedsNoListOfGroups(t *testing.T) {
	for _, status := range []int{http.StatusForbidden, http.StatusNotFound} {
		onFakeClock(t, func(f *fixture) {
			f.on(http.MethodGet, "runner-groups$", answering(status, `{"message":"No"}`))
			report := f.verify(Options{})
			f.want(report, "group", verdict.Unchecked, "needs no list")
			f.wantNoFault(report)
			f.want(f.verify(Options{Group: "hush-group"}), "group", verdict.Fault, "")
		})
	}
}

func TestAHostWithoutJITFailsOnlyAPoolThatNeedsIt(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		f.AddFault(fakegithub.Fault{Operation: fakegithub.OpGenerateJIT, Status: http.StatusNotFound})
		for _, tt := range []struct {
			spec v1alpha1.GithubActionRunnerSpec
			want verdict.Status
		}{
			{v1alpha1.GithubActionRunnerSpec{}, verdict.Warning},
			{v1alpha1.GithubActionRunnerSpec{Ephemeral: true}, verdict.Fault},
			{v1alpha1.GithubActionRunnerSpec{Ephemeral: true, Scaling: &v1alpha1.Scaling{ScaleSet: &v1alpha1.ScaleSet{}}}, verdict.Warning},
		} {
			f.want(f.verify(Options{Pool: &v1alpha1.GithubActionRunner{Spec: tt.spec}}), "jit", tt.want, "404")
		}
	})
}

func TestRunnerNamesNeedBeNoLongerThanAPools(t *testing.T) {
	for longest, want := range map[int]verdict.Status{54: verdict.OK, 53: verdict.Fault} {
		onFakeClock(t, func(f *fixture) {
			f.on(http.MethodPost, "generate-jitconfig$", func(w http.ResponseWriter, r *http.Request, github http.Handler) {
				if len(sent(r).Name) > longest {
					w.WriteHeader(http.StatusUnprocessableEntity)
				} else {
					github.ServeHTTP(w, r)
				}
			})
			f.want(f.verify(Options{}), "runner-name-length", want, "")
		})
	}
}

// GitHub might let an owner take its own session over. A pool relies only on its refusing another owner.
func TestEachSessionHasAnotherOwner(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		var owners []string
		f.on(http.MethodPost, "sessions$", func(w http.ResponseWriter, r *http.Request, github http.Handler) {
			owners = append(owners, sent(r).OwnerName)
			github.ServeHTTP(w, r)
		})
		f.want(f.verify(Options{}), "session", verdict.OK, "409")
		if slices.Sort(owners); len(slices.Compact(slices.Clone(owners))) != len(owners) {
			t.Errorf("the owners were %q", owners)
		}
	})
}

func TestALostSessionIsReplacedAsAPoolReplacesIt(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		expired := answering(http.StatusBadRequest, `{"typeName":"RunnerScaleSetSessionExpiredException"}`)
		f.on(http.MethodGet, "queues/", func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
			f.intercept = nil
			expired(w, r, nil)
		})
		f.wantAllPassed(f.verify(withJob))
		f.on(http.MethodGet, "queues/", expired)
		f.want(f.verify(Options{}), "long-poll", verdict.Fault, "400")
		f.wantNothingLeft()
	})
}

func TestASetsNameMayTakeAWhileToBeFree(t *testing.T) {
	for delay, want := range map[time.Duration]verdict.Status{10 * time.Second: verdict.Warning, time.Hour: verdict.Fault} {
		onFakeClock(t, func(f *fixture) {
			var first string
			var free time.Time
			f.on(http.MethodPost, "runnerscalesets$", func(w http.ResponseWriter, r *http.Request, github http.Handler) {
				name := sent(r).Name
				if name == first && free.IsZero() {
					free = time.Now().Add(delay)
				}
				if first = cmp.Or(first, name); time.Now().Before(free) {
					w.WriteHeader(http.StatusConflict)
				} else {
					github.ServeHTTP(w, r)
				}
			})
			f.want(f.verify(Options{}), "set-deletion", want, "")
			f.wantNothingLeft()
		})
	}
}

func TestALongLabelThatIsDroppedWasNotAccepted(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		f.on(http.MethodPost, "runnerscalesets$", editing(func(reply string) string {
			var set map[string]json.RawMessage
			var labels []struct{ Name string }
			if json.Unmarshal([]byte(reply), &set) != nil || json.Unmarshal(set["labels"], &labels) != nil {
				return reply
			}
			set["labels"], _ = json.Marshal(slices.DeleteFunc(labels, func(l struct{ Name string }) bool { return len(l.Name) > 64 }))
			edited, _ := json.Marshal(set)
			return string(edited)
		}))
		f.want(f.verify(Options{}), "set-name-length", verdict.OK, "a label of 64")
	})
}

func TestTheCleanUpDoesNotPassOverWhatOutlivedItsDeletion(t *testing.T) {
	for path, deletions := range map[string]int{`runners/\d+$`: 1, "agents/": 1, `runnerscalesets/\d+$`: 2} {
		onFakeClock(t, func(f *fixture) {
			f.on(http.MethodDelete, path, ignoringAfter(deletions))
			f.want(f.verify(Options{}), "clean-up", verdict.Unchecked, "may remain")
		})
	}
}
