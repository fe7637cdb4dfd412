package kube

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/internal/podspec"
	"github.com/runneroperator/runner-operator/internal/runner"
	"github.com/runneroperator/runner-operator/internal/volumes"
)

// readCache adds to a pod that has been read what it shows of its cache volume.
func readCache(read *runner.Pod, pod *corev1.Pod, runnerStatus *corev1.ContainerStatus) {
	volume := podspec.CacheVolumeOf(pod)
	if volume == nil {
		return
	}
	read.Cache = volumes.Mount{
		Claim:   volume.PersistentVolumeClaim.ClaimName,
		Mounted: volumesMounted(pod),
		Used:    runnerStatus.State.Running != nil || ranAtAll(lastExit(runnerStatus), runnerStatus),
		Stopped: stoppedInOrder(read, pod, runnerStatus),
	}
	if scheduled := condition(pod, corev1.PodScheduled); scheduled.Status == corev1.ConditionFalse {
		read.Cache.Blamed, read.Cache.BlamedFor = blame(scheduled.Message, read.Cache.Claim)
	}
	if !read.Cache.Used {
		read.Cache.Fault = cacheFault(pod)
	}
	if fault := read.Cache.Fault; fault == volumes.Full || fault == volumes.Unwritable {
		// The pod is replaced at once, and nothing is wrong with the pool's spec.
		if read.Problem = nil; read.Phase == runner.Blocked {
			read.Phase = runner.Pending
		}
	}
}

// The words of the scheduler's volume plugins, which change between its releases.
var (
	namedClaim        = regexp.MustCompile(`(?i)persistentvolumeclaim "[^"]*"`)
	pinnedVolume      = regexp.MustCompile(`(?i)volume('s)? node affinity|volume zone|non-existent pv`)
	unboundClaim      = regexp.MustCompile(`(?i)unbound immediate|volumes to bind|enough free storage`)
	otherVolumeReason = regexp.MustCompile(`(?i)persistent ?volume|volumebinding`)
)

// blame reports whether the scheduler's message may be about a claim and, if it tells, what would be wrong with it.
func blame(message, claim string) (bool, volumes.Cause) {
	if strings.Contains(message, strconv.Quote(claim)) {
		return true, ""
	}
	message = namedClaim.ReplaceAllString(message, "")
	switch pinned, unbound := pinnedVolume.MatchString(message), unboundClaim.MatchString(message); {
	case pinned && unbound, strings.Contains(message, "volume count"):
		return true, ""
	case pinned:
		return true, volumes.Pinned
	case unbound:
		return true, volumes.Unbound
	default:
		return otherVolumeReason.MatchString(message), ""
	}
}

// volumesMounted is true once the kubelet has tried a container. It mounts the volumes first, and reports a failure
// to do so only in events.
func volumesMounted(pod *corev1.Pod) bool {
	tried := func(c corev1.ContainerStatus) bool {
		waiting := c.State.Waiting
		return waiting == nil || waiting.Reason != "ContainerCreating" && waiting.Reason != "PodInitializing"
	}
	return condition(pod, corev1.PodReadyToStartContainers).Status == corev1.ConditionTrue ||
		slices.ContainsFunc(pod.Status.InitContainerStatuses, tried) || slices.ContainsFunc(pod.Status.ContainerStatuses, tried)
}

// ranAtAll is false for the exit that the kubelet makes up for a container that it never created.
func ranAtAll(exit *corev1.ContainerStateTerminated, c *corev1.ContainerStatus) bool {
	return exit != nil && (exit.Reason != "ContainerStatusUnknown" || c.ContainerID != "")
}

// stoppedInOrder takes the kubelet's word: it sets a final phase only after the last container has stopped. A pod that
// is deleted by force never gets one.
func stoppedInOrder(read *runner.Pod, pod *corev1.Pod, runnerStatus *corev1.ContainerStatus) bool {
	if pod.Spec.NodeName == "" {
		// The API server binds no pod that is being deleted.
		return pod.DeletionTimestamp != nil
	}
	// A setup that is killed may leave half of a folder's files, which would hide the image's for good.
	for _, name := range []string{podspec.SetupContainer, podspec.DockerContainer} {
		if c := initStatus(pod, name); c != nil && ranAtAll(lastExit(c), c) && lastExit(c).ExitCode == exitKilled {
			return false
		}
	}
	// The control plane fails the pods of a node that is out of service, and leaves their containers' states as they were.
	docker := initStatus(pod, podspec.DockerContainer)
	if runnerStatus.State.Running != nil || runnerStatus.State.Terminated == nil && docker != nil && docker.State.Running != nil {
		return false
	}
	// The drain hook stops an idle runner before any signal does, so a signal most likely cut a job short.
	const firstSignalCode = 128
	killed := ranAtAll(lastExit(runnerStatus), runnerStatus) && (read.Cause != "" || read.ExitCode > firstSignalCode)
	return isOver(pod) && !killed && !read.NodeSilent && read.Cause != runner.NodeLost
}

// cacheFault returns what the init containers of a pod whose runner has not started found wrong with its volume.
func cacheFault(pod *corev1.Pod) volumes.Cause {
	if setup := initStatus(pod, podspec.SetupContainer); setup != nil && lastExit(setup) != nil {
		switch lastExit(setup).ExitCode {
		case podspec.ExitCacheFull:
			return volumes.Full
		case podspec.ExitCacheUnwritable:
			return volumes.Unwritable
		}
	}
	// A daemon whose startup probe keeps failing is stopped, and may exit 0.
	docker := initStatus(pod, podspec.DockerContainer)
	if docker != nil && lastExit(docker) != nil && docker.State.Running == nil && pod.DeletionTimestamp == nil && !isOver(pod) {
		return volumes.DockerFailed
	}
	return ""
}

func initStatus(pod *corev1.Pod, name string) *corev1.ContainerStatus {
	if i := slices.IndexFunc(pod.Status.InitContainerStatuses, func(c corev1.ContainerStatus) bool { return c.Name == name }); i >= 0 {
		return &pod.Status.InitContainerStatuses[i]
	}
	return nil
}
