package runner

import "time"

const (
	// ShortGrace is the grace period of a pod that can have no job.
	ShortGrace = 15 * time.Second
	// OfflineTimeout is how long a runner may be offline or unlisted and still count as usable.
	OfflineTimeout = time.Minute
	// SourceLag is how long a source of demand is given to name the job on a runner.
	SourceLag = time.Second

	// sourceTimeout is how long it is given if it has reported nothing since: a poll takes up to 3 s.
	sourceTimeout = 4 * time.Second
	// resultTimeout is how long it is given to report a job's result. A scale set can be 50 seconds late.
	resultTimeout = time.Minute
	// cacheLag is how long the informer may trail our own write before the API server is asked.
	cacheLag = 5 * time.Second
	// ambiguousWriteTimeout is how long a write that got no answer may still take effect: the API server queues it
	// for up to 15 seconds, and then works on it for up to 34 (requestTimeoutUpperBound).
	ambiguousWriteTimeout = 50 * time.Second

	// refusalHold is how long GitHub's refusal to remove a runner outweighs a list that calls it idle.
	refusalHold = 10 * time.Second
	// oneJobHold is the same for a one-job runner that was seen busy, and should never be idle again.
	oneJobHold = 2 * time.Minute
	// listLag is how long GitHub may go on listing a runner that has finished or been removed.
	listLag = 10 * time.Second
	// registerTime is how long a started container needs to register, and so how long GitHub's answer about one holds.
	registerTime = 10 * time.Second
	// restartTime is the same for a pod that the kubelet restarts as soon as its runner is removed.
	restartTime = time.Second
	// exitTimeout is how long a one-job runner may keep running after its job.
	exitTimeout = 45 * time.Second
	// abortTime is how long before its exit a runner that is being killed may report its job as failed.
	abortTime = 10 * time.Second
	// causeLag is how long after a container's exit the kubelet may report that it evicted the pod. It first stops
	// the sandbox, which takes seconds on a node under pressure.
	causeLag = 6 * time.Second
	// burstDelay is how long a busy label, or the deletion of an ended pod, gives way to a burst of starts.
	burstDelay = 3 * time.Second
)
