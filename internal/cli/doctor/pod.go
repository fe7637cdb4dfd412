package doctor

import (
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/cli/cluster"
	"github.com/runneroperator/runner-operator/internal/cli/verdict"
	"github.com/runneroperator/runner-operator/internal/kube"
	"github.com/runneroperator/runner-operator/internal/podspec"
	"github.com/runneroperator/runner-operator/internal/poolcheck"
	"github.com/runneroperator/runner-operator/internal/quota"
	"github.com/runneroperator/runner-operator/internal/runner"
)

// checkPod builds the pool's next pod, and asks whether the cluster would take it and could start it.
func (e *examination) checkPod(ctx context.Context) {
	settings := e.opCtx.SettingsFor(ctx, e.gar.Namespace)
	// The host is only the value of some variables, which admission does not check.
	host, _ := e.opCtx.HostOf(ctx, e.gar)
	inputs := podspec.Inputs{RunnerImage: settings.Get(cluster.RunnerImage), DockerImage: settings.Get(cluster.DockerImage), WebURL: host.Web}
	inputs.Provided = map[string]bool{}
	for _, source := range kube.EnvFromReferences(podspec.EnvSources(e.gar)) {
		data, _ := e.opCtx.Data(ctx, source.Kind, e.gar.Namespace, source.Name) // checkReferences reports the error.
		for key := range data {
			inputs.Provided[source.Prefix+key] = true
		}
	}
	inputs.Jobs = e.readJobInputs(ctx)
	pod, err := podspec.Build(e.gar, inputs, runner.NewNames(e.gar.Name, e.gar.UID).New())
	if err != nil {
		e.failed("pod", err)
		return
	}
	// These are never faults: the dry run shows whether this cluster's admission completes the pod.
	for _, finding := range poolcheck.Check(e.gar, pod) {
		e.add(findingOf("spec", verdict.Warning, finding.Problem()))
	}
	e.checkVersion(pod)
	e.checkReferences(ctx, pod)
	e.checkJobPod(ctx, pod)
	e.dryRun(ctx, pod)
	e.checkFallback(ctx, inputs, pod.Name)
}

func (e *examination) dryRun(ctx context.Context, pod *corev1.Pod) {
	const check = "pod"
	// Setting an owner can take a permission that only the operator needs.
	pod.OwnerReferences[0].BlockOwnerDeletion = nil
	err := kube.CreatePod(ctx, e.opCtx, e.gar, pod, client.DryRunAll)
	var answer apierrors.APIStatus
	switch {
	case err == nil:
		e.ok(check, "The API server accepts the pool's pod in a dry run.")
	case !errors.As(err, &answer) || apierrors.IsForbidden(err) && strings.Contains(err.Error(), "cannot create resource"):
		e.readFailed(check, "try the pod in a dry run", err)
	case kube.QuotaRefusal(err) == quota.Full:
		// The pool may have all the runners that it needs. If not, its status says so.
		e.add(Finding{check, verdict.Warning, v1alpha1.ReasonQuotaExceeded, fmt.Sprintf("The quota has no room for another runner: %v.", err),
			"Raise the ResourceQuota, or lower the pod's requests or maxRunners."})
	default:
		e.add(Finding{check, verdict.Fault, v1alpha1.ReasonPodRefused, fmt.Sprintf("The API server refuses the pool's pod: %v.", err), e.admissionFix(err)})
	}
}

func (e *examination) admissionFix(err error) string {
	switch text := err.Error(); {
	case strings.Contains(text, "privileged") && e.gar.Spec.Docker != nil:
		return "The Docker sidecar needs privilege: allow that in this namespace, or use spec.kubernetesJobs instead of spec.docker."
	case strings.Contains(text, "service account"):
		return "Create the service account, or correct serviceAccountName in spec.podTemplateSpec."
	default:
		return "Change spec.podTemplateSpec or the policy. The render command prints the whole pod."
	}
}

func (e *examination) checkReferences(ctx context.Context, pod *corev1.Pod) {
	const check = "config"
	for _, reference := range kube.References(&pod.Spec) {
		madeByOperator := reference.Kind == kube.Secret && (reference.Name == pod.Name || reference.Name == e.gar.RegistrationSecretName())
		if reference.Optional || madeByOperator {
			continue
		}
		data, err := e.opCtx.Data(ctx, reference.Kind, e.gar.Namespace, reference.Name)
		_, hasKey := data[reference.Key]
		missing := func(message, fix string) {
			e.add(Finding{check, verdict.Fault, v1alpha1.ReasonConfigMissing, message, fix})
		}
		switch {
		case apierrors.IsNotFound(err) && strings.HasSuffix(reference.Name, "-regtoken"):
			missing(fmt.Sprintf("The pod reads %s, which does not exist.", reference),
				fmt.Sprintf("This pool's registration token is in %q: use that name.", e.gar.RegistrationSecretName()))
		case apierrors.IsNotFound(err):
			missing(fmt.Sprintf("The pod reads %s, which does not exist.", reference), "Create it in the pool's namespace, or correct the name.")
		case err != nil:
			e.readFailed(check, "read "+reference.String(), err)
		case reference.Key != "" && !hasKey:
			missing(fmt.Sprintf("The pod reads key %q of %s, which has no such key.", reference.Key, reference), "Add the key, or correct its name.")
		}
	}
}
