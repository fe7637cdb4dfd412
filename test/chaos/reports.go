package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// reports notes when GitHub told the operator which runner has a job. It reads what passes between the two, so that the
// judge of records does not take the operator's word for it.
type reports struct {
	mu sync.Mutex
	// heard is oldest first.
	heard []jobReport
	// runsRead holds, by path, when a single run was last read. Only the check before a rerun does that.
	runsRead sync.Map
}

type jobOnRunner struct {
	id     int64
	runner string
}

type jobReport struct {
	job   jobOnRunner
	at    time.Time
	ended bool
}

// reportTimes holds the first report of any kind, and the first of the job's end.
type reportTimes struct{ first, ended time.Time }

// poolEnd is when the pool whose runners have a prefix lost its finalizer.
type poolEnd struct {
	prefix string
	at     time.Time
}

func (r *recorder) recordPoolEnd(prefix string, at time.Time) {
	r.record(func(h *history) { h.poolEnds = append(h.poolEnds, poolEnd{prefix, at}) })
}

// read returns what was reported to each job's pool. A pool that no longer exists has no source to report to.
func (r *reports) read(ends []poolEnd) map[jobOnRunner]reportTimes {
	r.mu.Lock()
	defer r.mu.Unlock()
	times := map[jobOnRunner]reportTimes{}
	for _, heard := range r.heard {
		if slices.ContainsFunc(ends, func(end poolEnd) bool {
			return strings.HasPrefix(heard.job.runner, end.prefix) && heard.at.After(end.at)
		}) {
			continue
		}
		known := times[heard.job]
		if known.first = cmp.Or(known.first, heard.at); heard.ended {
			known.ended = cmp.Or(known.ended, heard.at)
		}
		times[heard.job] = known
	}
	return times
}

func (r *reports) add(job jobOnRunner, ended bool) {
	if job.runner == "" {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.heard = append(r.heard, jobReport{job, time.Now(), ended})
}

// addBody reads a run's jobs, a webhook's delivery or a scale set's message. One that was cut off reports nothing.
func (r *reports) addBody(body []byte) {
	type restJob struct {
		ID         int64
		Status     string
		RunnerName string `json:"runner_name"`
	}
	var read struct {
		Jobs      []restJob
		Delivered restJob `json:"workflow_job"`
		Body      string
	}
	var events []struct{ MessageType, JobID, RunnerName string }
	if json.Unmarshal(body, &read) != nil || read.Body != "" && json.Unmarshal([]byte(read.Body), &events) != nil {
		return
	}
	// The operator accepts every delivery, but only a queue reads them.
	if !slices.ContainsFunc(kinds, func(k kind) bool { return k.name == poolOf(read.Delivered.RunnerName) && k.has(scaleSet) }) {
		read.Jobs = append(read.Jobs, read.Delivered)
	}
	for _, job := range read.Jobs {
		r.add(jobOnRunner{job.ID, job.RunnerName}, job.Status == "completed")
	}
	for _, event := range events {
		r.add(jobOnRunner{jobNumber(event.JobID), event.RunnerName}, event.MessageType == "JobCompleted")
	}
}

// copiedReply keeps a copy of what is written to it.
type copiedReply struct {
	http.ResponseWriter
	body bytes.Buffer
}

func (c *copiedReply) Write(data []byte) (int, error) {
	c.body.Write(data)
	return c.ResponseWriter.Write(data)
}

func (c *copiedReply) Unwrap() http.ResponseWriter { return c.ResponseWriter }

// serve has GitHub answer a request, and notes the jobs in an answer that the operator still waited for.
func (r *reports) serve(gitHub http.Handler, out http.ResponseWriter, request *http.Request) {
	if request.Method != http.MethodGet || !r.isForSource(request.URL) {
		gitHub.ServeHTTP(out, request)
		return
	}
	reply := &copiedReply{ResponseWriter: out}
	if gitHub.ServeHTTP(reply, request); request.Context().Err() == nil {
		r.addBody(reply.body.Bytes())
	}
}

var runPath = regexp.MustCompile(`^(.*/actions/runs/\d+)(/jobs)?$`)

// isForSource tells a source's poll from the check before a rerun, which reads a run and then its jobs.
func (r *reports) isForSource(address *url.URL) bool {
	const checkTime = 5 * time.Second
	run := runPath.FindStringSubmatch(address.Path)
	switch {
	case run == nil:
		return strings.Contains(address.Path, "/queues/")
	case run[2] == "":
		r.runsRead.Store(run[1], time.Now())
		return false
	}
	readAt, wasRead := r.runsRead.Load(run[1])
	return !address.Query().Has("filter") && (!wasRead || time.Since(readAt.(time.Time)) > checkTime)
}

// relay passes deliveries on to the address that target gives, and notes those that are accepted.
func (r *reports) relay(target func() string) *httptest.Server {
	return httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		request.Body = io.NopCloser(bytes.NewReader(body))
		(&httputil.ReverseProxy{
			Rewrite: func(p *httputil.ProxyRequest) {
				p.Out.URL = &url.URL{Scheme: "http", Host: target(), Path: p.In.URL.Path}
			},
			ModifyResponse: func(reply *http.Response) error {
				if reply.StatusCode < http.StatusMultipleChoices {
					r.addBody(body)
				}
				return nil
			},
			ErrorHandler: func(out http.ResponseWriter, _ *http.Request, _ error) { out.WriteHeader(http.StatusBadGateway) },
		}).ServeHTTP(out, request)
	}))
}
