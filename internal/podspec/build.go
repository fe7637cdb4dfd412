// Package podspec turns a pool into the pod of one runner. It is pure: values in, values out.
package podspec

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/problem"
)

// Inputs is what a pod needs beyond its pool. None of it is hashed, so changing it replaces no pod.
type Inputs struct {
	RunnerImage string
	DockerImage string
	// WebURL is the web address of the pool's host.
	WebURL string
	// Provided holds the names that EnvSources define: each source's Prefix, followed by each of its keys.
	Provided map[string]bool
	// Fallback, if set, is the placement that this pod gets.
	Fallback *v1alpha1.Fallback
	// Jobs is for a pool with kubernetesJobs.
	Jobs JobInputs
}

// builder holds one pod while each feature adds its defaults.
type builder struct {
	gar  *v1alpha1.GithubActionRunner
	in   Inputs
	name string
	spec *corev1.PodSpec

	runner *corev1.Container
	env    *environment
	// garo is set for a template that registers its runner with no help from us.
	garo bool
	// launched is set when the runner's command is ours.
	launched bool
	// home is where the image has the runner installed.
	home string

	// daemon is the Docker sidecar, if the pool has one.
	daemon    *corev1.Container
	daemonEnv *environment
	setup     setup
	hooks     hooks
}

// Build returns the pod of one runner. Its errors are of type *problem.Problem.
func Build(gar *v1alpha1.GithubActionRunner, in Inputs, podName string) (*corev1.Pod, error) {
	if err := validate(gar); err != nil {
		return nil, err
	}
	if err := validateLaunch(gar, in); err != nil {
		return nil, err
	}
	if err := validateCache(gar); err != nil {
		return nil, err
	}
	b := newBuilder(gar, in, podName)
	b.launch()
	b.register()
	b.addDocker()
	b.addKubernetesJobs()
	b.addProxy()
	b.addCABundle()
	b.wrapSudo()
	b.addCache()
	b.protectJobs()
	b.restrict()
	meta := metadata(gar, podName, b.runner.Name)
	b.addHookTemplate(&meta)
	b.finish()
	pod := &corev1.Pod{ObjectMeta: meta, Spec: *b.spec}
	labelFallback(&pod.ObjectMeta, in.Fallback)
	return pod, nil
}

// Rename returns a copy of a pod from Build, as Build would have made it under another name.
func Rename(pod *corev1.Pod, podName string) *corev1.Pod {
	renamed := pod.DeepCopy()
	renamed.Name = podName
	renameHookTemplate(renamed, pod.Name)
	for _, variable := range RunnerContainer(&renamed.Spec).Env {
		if variable.Name != envJITConfig || variable.ValueFrom == nil {
			continue
		}
		if ref := variable.ValueFrom.SecretKeyRef; ref != nil && ref.Name == pod.Name {
			ref.Name = podName
		}
	}
	return renamed
}

func validate(gar *v1alpha1.GithubActionRunner) error {
	template := templateOf(gar)
	if template.DecodeError != "" {
		return problem.New(v1alpha1.ReasonInvalidSpec,
			"spec.podTemplateSpec cannot be read, so no pod is made: %s.", template.DecodeError).
			WithFix("Correct that value.")
	}
	if gar.Spec.UsesJIT() && template.Spec.NodeName != "" {
		return problem.New(v1alpha1.ReasonInvalidSpec,
			"A JIT pool cannot set spec.podTemplateSpec.spec.nodeName, so no pod is made.").
			WithFix("Use nodeSelector with kubernetes.io/hostname.")
	}
	if docker := anyContainer(&template.Spec, dockerName); docker != nil && docker.Image == "" && gar.Spec.Docker == nil {
		return problem.New(v1alpha1.ReasonInvalidSpec,
			"Container %q in spec.podTemplateSpec has no image, so no pod is made.", dockerName).
			WithFix("Set spec.docker to {} to have it completed, or remove the container.")
	}
	return nil
}

func newBuilder(gar *v1alpha1.GithubActionRunner, in Inputs, podName string) *builder {
	b := &builder{gar: gar, in: in, name: podName, spec: templateOf(gar).Spec.DeepCopy(), garo: isGARO(gar, in.Provided)}
	ApplyFallback(b.spec, in.Fallback)
	if gar.Spec.Docker != nil {
		b.daemon = b.takeContainer(dockerName)
		b.daemonEnv = newEnvironment(gar, b.daemon, in.Provided, dockerPrefix)
	}
	if len(b.spec.Containers) == 0 {
		b.spec.Containers = []corev1.Container{{Name: runnerName}}
	}
	b.runner = RunnerContainer(b.spec)
	b.env = newEnvironment(gar, b.runner, in.Provided, "")
	return b
}

// takeContainer returns the template's part of one of our init containers, wherever the template lists it.
func (b *builder) takeContainer(name string) *corev1.Container {
	taken := corev1.Container{Name: name}
	if found := anyContainer(b.spec, name); found != nil {
		taken = *found
	}
	b.spec.Containers = slices.DeleteFunc(b.spec.Containers, named(name))
	return &taken
}

// restrict applies what holds whatever the features.
func (b *builder) restrict() {
	if b.gar.Spec.Ephemeral {
		b.spec.RestartPolicy = corev1.RestartPolicyNever
		b.runner.RestartPolicy, b.runner.RestartPolicyRules = nil, nil
	} else if b.spec.RestartPolicy == "" && !b.garo {
		// A deregistered runner exits 0. Restarted, it would register again, and could take a job as its pod is deleted.
		b.spec.RestartPolicy = corev1.RestartPolicyOnFailure
	}
	namesAccount := b.spec.ServiceAccountName != "" || b.spec.DeprecatedServiceAccount != ""
	if b.spec.AutomountServiceAccountToken == nil && !namesAccount && !b.garo && b.gar.Spec.KubernetesJobs == nil {
		b.spec.AutomountServiceAccountToken = new(false)
	}
	gate := corev1.PodSchedulingGate{Name: v1alpha1.SchedulingGate}
	if b.gar.Spec.UsesJIT() && !slices.Contains(b.spec.SchedulingGates, gate) {
		b.spec.SchedulingGates = append(b.spec.SchedulingGates, gate)
	}
}

// finish orders the init containers: the copy and the setup first, and Docker last unless the template gives it a place.
func (b *builder) finish() {
	b.env.apply()
	if b.daemon != nil {
		b.daemonEnv.apply()
		if placed := container(b.spec.InitContainers, dockerName); placed != nil {
			*placed = *b.daemon
		} else {
			b.spec.InitContainers = append(b.spec.InitContainers, *b.daemon)
		}
	}
	b.addSetupContainer()
	b.addCopyContainer()
}

func metadata(gar *v1alpha1.GithubActionRunner, podName, runnerContainer string) metav1.ObjectMeta {
	template := templateOf(gar).Metadata
	meta := metav1.ObjectMeta{
		Name:            podName,
		Namespace:       gar.Namespace,
		Labels:          maps.Clone(template.Labels),
		Annotations:     maps.Clone(template.Annotations),
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(gar, v1alpha1.GroupVersion.WithKind(v1alpha1.Kind))},
	}
	// The controller acts on these, so a template copied from a live pod must not bring them along.
	delete(meta.Labels, v1alpha1.LabelBusy)
	delete(meta.Labels, v1alpha1.LabelRunner)
	delete(meta.Annotations, v1alpha1.AnnotationHookTemplate)
	delete(meta.Annotations, v1alpha1.AnnotationRunnerID)
	delete(meta.Annotations, v1alpha1.AnnotationGateLost)

	if _, chosen := meta.Labels[v1alpha1.LabelNoBackup]; !chosen {
		metav1.SetMetaDataLabel(&meta, v1alpha1.LabelNoBackup, "true")
	}
	metav1.SetMetaDataAnnotation(&meta, v1alpha1.AnnotationRunnerContainer, runnerContainer)
	metav1.SetMetaDataLabel(&meta, v1alpha1.LabelPool, gar.Name)
	metav1.SetMetaDataAnnotation(&meta, v1alpha1.AnnotationTemplateHash, Hash(gar))
	metav1.SetMetaDataAnnotation(&meta, v1alpha1.AnnotationRegistration, string(registration(gar)))
	addAutoscalerHints(gar, &meta)
	return meta
}

func registration(gar *v1alpha1.GithubActionRunner) v1alpha1.Registration {
	if gar.Spec.UsesJIT() {
		return v1alpha1.RegistrationJIT
	}
	return v1alpha1.RegistrationToken
}
