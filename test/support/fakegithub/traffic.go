package fakegithub

import (
	"context"
	"crypto/tls"
	"maps"
	"net"
	"net/http"
	"slices"
	"time"
)

// The operations, as they appear in Request, Counts and Fault.
const (
	OpListRunners       = "list-runners"
	OpGetRunner         = "get-runner"
	OpDeleteRunner      = "delete-runner"
	OpRegistrationToken = "registration-token"
	OpGenerateJIT       = "generate-jitconfig"
	OpListLabels        = "list-runner-labels"
	OpAddLabels         = "add-runner-labels"
	OpSetLabels         = "set-runner-labels"
	OpRemoveLabels      = "remove-runner-labels"
	OpGetRepo           = "get-repository"
	OpListGroups        = "list-runner-groups"
	OpDeprecation       = "get-deprecation"
	OpListRuns          = "list-runs"
	OpListJobs          = "list-jobs"
	OpGetRun            = "get-run"
	OpGetJob            = "get-job"
	OpRerunJob          = "rerun-job"
	OpRerunFailedJobs   = "rerun-failed-jobs"
	OpGroupRepos        = "list-group-repositories"
	OpListRepos         = "list-repositories"
	OpGetInstallation   = "get-installation"
	OpInstallationToken = "installation-token"
	OpRateLimit         = "rate-limit"
	OpUnknown           = "unknown"

	OpSignIn         = "scaleset-sign-in"
	OpGetGroup       = "scaleset-get-group"
	OpGetScaleSet    = "scaleset-get"
	OpCreateScaleSet = "scaleset-create"
	OpUpdateScaleSet = "scaleset-update"
	OpDeleteScaleSet = "scaleset-delete"
	OpCreateSession  = "scaleset-create-session"
	OpRefreshSession = "scaleset-refresh-session"
	OpDeleteSession  = "scaleset-delete-session"
	OpPoll           = "scaleset-poll"
	OpAcknowledge    = "scaleset-acknowledge"
	OpAcquireJobs    = "scaleset-acquire-jobs"
	OpListOffers     = "scaleset-list-acquirable-jobs"
	OpScaleSetJIT    = "scaleset-generate-jitconfig"
	OpGetAgent       = "scaleset-get-agent"
	OpDeleteAgent    = "scaleset-delete-agent"

	opConnect = "runner-connect"
)

const logSize = 10000

// Request is an entry in the request log.
type Request struct {
	Time                  time.Time
	Method, Host          string
	Path, Query           string // the path is without /api/v3
	Operation             string
	Credential, UserAgent string
	Status                int // 0 when no reply was sent
	SpentQuota, Faulted   bool
	RateLimited           bool
	RetryAt               time.Time // when the limit that refused it ends
	FromRunner            bool
}

// Counts sums up finished requests. Those of runners count only in RunnerSide.
type Counts struct {
	Total, QuotaSpent, NotModified, RateLimited int
	ByOperation                                 map[string]int
	InFlight, PeakConcurrency                   int // long polls aside
	RunnerSide                                  int
}

type traffic struct {
	counts Counts
	log    []Request // a ring, once full
}

// Counts returns the sums since the start or ResetRequests.
func (s *Server) Counts() Counts {
	defer s.lock()()
	counts := s.traffic.counts
	counts.ByOperation = maps.Clone(counts.ByOperation)
	return counts
}

// Requests returns the last 10,000 finished requests, oldest first, without those of runners.
func (s *Server) Requests() []Request {
	defer s.lock()()
	log, oldest := s.traffic.log, s.traffic.counts.Total%logSize
	return slices.Concat(log[oldest:], log[:oldest])
}

// ResetRequests empties the log and the counts.
func (s *Server) ResetRequests() {
	defer s.lock()()
	s.traffic = traffic{counts: Counts{InFlight: s.traffic.counts.InFlight}}
}

func (s *Server) begin(c *call) (f *Fault, latency time.Duration) {
	defer s.lock()()
	if c.entry.FromRunner {
		return nil, 0
	}
	counts := &s.traffic.counts
	counts.InFlight += count(c.entry.Operation != OpPoll)
	counts.PeakConcurrency = max(counts.PeakConcurrency, counts.InFlight)
	if t := s.liveToken(c.entry.Credential); t != nil {
		c.rateLimit = s.rateLimitOf(t, coreResource)
		c.rateLimit.inFlight++
	}
	f = s.faultFor(c.entry)
	c.entry.Faulted, c.replyLost = f != nil, f != nil && (f.Kind == LoseReply || f.Kind == CutBody)
	return f, s.settings.Latency
}

func (s *Server) end(c *call) {
	defer s.lock()()
	t, entry := &s.traffic, c.entry
	if entry.FromRunner {
		t.counts.RunnerSide++
		return
	}
	if c.rateLimit != nil {
		c.rateLimit.inFlight--
	}
	if len(t.log) < logSize {
		t.log = append(t.log, entry)
	} else {
		t.log[t.counts.Total%logSize] = entry
	}
	if t.counts.ByOperation == nil {
		t.counts.ByOperation = map[string]int{}
	}
	t.counts.Total++
	t.counts.ByOperation[entry.Operation]++
	t.counts.InFlight -= count(entry.Operation != OpPoll)
	t.counts.QuotaSpent += count(entry.SpentQuota)
	t.counts.RateLimited += count(entry.RateLimited)
	t.counts.NotModified += count(entry.Status == http.StatusNotModified)
}

// ownTransport can dial only addr, which is why it need not check the certificate.
func ownTransport(addr string) *http.Transport {
	return &http.Transport{
		DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, addr)
		},
		TLSClientConfig:     &tls.Config{InsecureSkipVerify: true},
		MaxIdleConnsPerHost: 64,
		ReadBufferSize:      1024,
		WriteBufferSize:     1024,
	}
}
