package jobs

import "time"

// Stage is a part of a job's wait for a runner.
type Stage string

// Stages are in the order in which a job passes through them.
var Stages = [...]Stage{"no_pod", "scheduling", "image_pull", "runner_start", "assignment"}

// Wait splits the time from the job's queueing to its start by how far its pod had come. A stage that the pod had passed
// before the job was queued takes no time. It reports false if the times are not known.
func (r *Record) Wait() (stages [len(Stages)]time.Duration, known bool) {
	if r.QueuedAt.IsZero() || r.StartedAt.IsZero() || r.ContainerStartedAt.IsZero() {
		return stages, false
	}
	// The times come from three clocks, so each is kept between its neighbors.
	total, passed := between(r.QueuedAt, r.StartedAt), time.Duration(0)
	for i, end := range [len(Stages)]time.Time{r.PodCreatedAt, r.ScheduledAt, r.ContainerStartedAt, r.OnlineAt, r.StartedAt} {
		stages[i] = max(0, min(between(r.QueuedAt, end), total)-passed)
		passed += stages[i]
	}
	return stages, true
}
