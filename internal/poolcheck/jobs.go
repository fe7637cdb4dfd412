package poolcheck

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/runneroperator/runner-operator/internal/podspec"
)

func (c *checker) kubernetesJobs() {
	jobs, at := c.gar.Spec.KubernetesJobs, field.NewPath("spec", "kubernetesJobs")
	if jobs == nil {
		return
	}
	if jobs.WorkVolume != nil {
		c.claim(at.Child("workVolume"), jobs.WorkVolume)
	}
	if jobs.Resources != nil {
		c.resources(at.Child("resources"), jobs.Resources)
	}
	if proxy := c.gar.Spec.Proxy; proxy != nil && proxy.SecretRef != nil {
		c.warnf(field.NewPath("spec", "proxy", "secretRef"), "is set beside kubernetesJobs, whose hooks write the proxy's login into the spec "+
			"of each job pod, for anyone who can read pods: use a proxy that needs no login from this namespace, or limit who can read its pods")
	}
	if podspec.HasOpaqueHookTemplate(c.gar, c.pod) {
		c.warnf(field.NewPath("spec", "podTemplateSpec"), "sets ACTIONS_RUNNER_CONTAINER_HOOK_TEMPLATE to a file that the operator cannot read, "+
			"so job pods get nothing from the pool, and a drain evicts them: mount the file from a configMap volume, and give its path as a plain value in env")
	}
}
