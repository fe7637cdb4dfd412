package volumes

import (
	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/problem"
)

// What a pool does while it has a problem with its volumes.
const (
	freshInstead = "It was discarded, and pods start on new volumes for a few minutes."
	emptyInstead = "It was discarded, and a pod that finds no used volume starts with an empty cache."
	keptForNow   = "It is kept unless that happens again, and pods start without the older volumes for a few minutes."
)

var stuckProblems = map[Cause]struct{ what, fix string }{
	Pinned: {
		"tied its pod to a node or zone that has no room for it",
		"If this recurs, use storage that more nodes can attach, with volumeBindingMode: WaitForFirstConsumer.",
	},
	Unbound: {
		"was not bound within a minute",
		"Check that the storage class in spec.cache.volume exists, and that its provisioner runs and has room.",
	},
	Unmountable: {
		"was not mounted in time",
		"Look for FailedAttachVolume and FailedMount among the namespace's events. If the image is only slow to pull, raise spec.startTimeout.",
	},
	Full: {
		"was nearly full, although it was new or the last one tried was full too",
		"Where volumes share a file system, as on NFS or local-path, free over 15% of it. Otherwise, ask for more storage in spec.cache.volume.",
	},
	Unwritable: {
		"cannot be written by the runner's user",
		"Use storage that honors the pod's fsGroup, or whose folders any user may write.",
	},
	DockerFailed: {
		"holds data on which Docker did not start",
		"If this recurs, read the log of the container docker, and use block storage such as ext4 or xfs.",
	},
	FailedStarts: {
		"was held by two runners in a row that did not start, while another runner did",
		"If this recurs, read the pool's events for why they failed, and check the storage class and spec.cache.paths.",
	},
}

func stuckProblem(cause Cause, instead string) *problem.Problem {
	stuck := stuckProblems[cause]
	return problem.New(v1alpha1.ReasonCacheUnavailable, "A cache volume %s. %s", stuck.what, instead).WithFix("%s", stuck.fix)
}

var noNodeProblem = problem.New(v1alpha1.ReasonCacheUnavailable,
	"A pod with a cache volume found no node for a long time. The volume is kept, and pods start without the older ones for a few minutes.").
	WithFix("Add nodes, or lower spec.maxRunners to what the cluster can hold.")

// coldProblem explains a failed call for which pods start with no volume.
func coldProblem(failed *problem.Problem) *problem.Problem {
	return problem.New(v1alpha1.ReasonCacheUnavailable, "%s Pods start with an empty cache meanwhile.", failed.Message).WithFix("%s", failed.Fix)
}
