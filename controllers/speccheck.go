package controllers

import (
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/tasks"
)

// specChecks are the checks of what one spec's pods need. The serving spec has a set, and a candidate another.
type specChecks struct {
	group        tasks.GroupCheck
	jobRole      tasks.JobRoleCheck
	jobAdmission tasks.JobAdmissionCheck
	volumes      tasks.VolumeCheck
}

// syncSpecChecks starts the checks of a spec's pod. Its volumes are checked only while a pod is slow to start.
func (r *Reconciler) syncSpecChecks(p *poolState, spec *parsedSpec, checks *specChecks, slowPod bool, busy int) {
	if spec.template == nil {
		return
	}
	if spec.gar.Spec.KubernetesJobs != nil {
		checks.jobRole.Sync(p.scheduler, r.kube, spec.template)
		checks.jobAdmission.Sync(p.scheduler, r.kube, spec.gar, spec.template, busy)
	}
	if slowPod {
		checks.volumes.Sync(p.scheduler, r.objects, spec.gar, spec.template)
	}
}

// problems returns what syncSpecChecks has found. Entries may be nil.
func (c *specChecks) problems(spec *parsedSpec, slowPod bool) (found []*problem.Problem) {
	if spec.template != nil && spec.gar.Spec.KubernetesJobs != nil {
		found = append(found, c.jobRole.Problem(spec.template), c.jobPodRefusal())
	}
	if slowPod {
		found = append(found, c.volumes.Problem(spec.template))
	}
	return found
}
