package podspec

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
)

// This file writes the template that the container hooks merge into job pods. The hooks add a template's containers,
// volumes, variables and mounts to their own, and let any other field replace theirs.

const (
	// hookDir holds the pod's two hook annotations as files.
	hookDir          = "/etc/runner-hooks"
	hookTemplateFile = hookDir + "/template.json"
	hookScriptFile   = hookDir + "/index.js"

	// jobContainer is how a template names the job's container, and that of a container action.
	jobContainer = "$job"
	// jobWorkDir is the work folder as job pods see it.
	jobWorkDir = "/__w"
	// hooksUser is who the init container of the hooks that copy runs as.
	hooksUser = 1001
)

//go:embed hooks/index.js
var hookSource string

// shareCAScript runs in the setup.
var shareCAScript = script("share-ca")

// hookScript lacks the comments, which every pod would otherwise carry.
var hookScript = regexp.MustCompile(`(?m)^\s*(//.*)?\n`).ReplaceAllString(hookSource, "")

// JobInputs is what the cluster contributes to the hooks' template.
type JobInputs struct {
	// OwnTemplate is the content of the ConfigMap key that OwnHookTemplate names, if it could be read.
	OwnTemplate string
	// NoAutoscalerHints is set where a policy refuses them on job pods.
	NoAutoscalerHints bool
}

// hookTemplate is the content of AnnotationHookTemplate.
type hookTemplate struct {
	Metadata v1alpha1.PodMetadata `json:"metadata"`
	// Spec is a PodSpec by field, because a field that is there and empty clears the hooks' own value.
	Spec map[string]json.RawMessage `json:"spec"`
	// Script is for hooks/index.js. The hooks ignore it.
	Script scriptSettings `json:"script"`
}

type scriptSettings struct {
	Version int      `json:"version"`
	Hooks   []string `json:"hooks,omitempty"`
	// CopiesWork is hooks.copyWork.
	CopiesWork bool `json:"copiesWork,omitempty"`
	// PullSecretsYield is set if the pull secrets give way to a job's own credentials, which they would replace.
	PullSecretsYield bool `json:"pullSecretsYield,omitempty"`
	// CABundle is the runner's bundle, which each job must find in the work folder.
	CABundle string `json:"caBundle,omitempty"`
	// Service is for service containers, which a template can only name one by one.
	Service serviceDefaults `json:"service,omitzero"`
}

type serviceDefaults struct {
	SecurityContext *corev1.SecurityContext `json:"securityContext,omitempty"`
	Lifecycle       *corev1.Lifecycle       `json:"lifecycle,omitempty"`
}

// jobBuilder holds the user's own template, which may be empty, while each feature adds its defaults.
type jobBuilder struct {
	*builder
	hookTemplate
	pod corev1.PodSpec
	job *corev1.Container
}

// addHookTemplate gives the hooks their template, through the pod's own annotations. It reads the runner's placement
// and grace period, so it comes after whatever sets those.
func (b *builder) addHookTemplate(meta *metav1.ObjectMeta) {
	if b.gar.Spec.KubernetesJobs == nil {
		return
	}
	j, merges := b.newJobBuilder()
	if !merges {
		if len(b.hooks.paths) > 0 {
			b.env.set(envHooks, text(b.hooks.paths[0]))
		}
		return
	}
	b.keepSpreadToRunners()
	j.mark(meta)
	j.followRunner()
	j.outlastEviction()
	j.applyPoolSettings()
	j.trustCA()

	files := map[string]string{hookTemplateFile: v1alpha1.AnnotationHookTemplate}
	metav1.SetMetaDataAnnotation(meta, v1alpha1.AnnotationHookTemplate, j.encode())
	for i := range b.runner.Env {
		if b.runner.Env[i].Name == envHookTemplate {
			b.runner.Env[i].Value = hookTemplateFile
		}
	}
	b.env.set(envHookTemplate, text(hookTemplateFile))
	if len(b.hooks.paths) > 0 {
		files[hookScriptFile] = v1alpha1.AnnotationHookScript
		metav1.SetMetaDataAnnotation(meta, v1alpha1.AnnotationHookScript, hookScript)
		b.env.set(envHooks, text(hookScriptFile))
	}
	b.mount(b.runner, hookDir, annotationVolume("runner-hooks", files))
}

// newJobBuilder fails if the pool has a template of its own that we have not read. The hooks then get that one alone.
func (b *builder) newJobBuilder() (*jobBuilder, bool) {
	j := &jobBuilder{builder: b}
	if b.env.has(envHookTemplate) {
		var err error
		if j.hookTemplate, j.pod, err = parseHookTemplate(b.in.Jobs.OwnTemplate); err != nil {
			return nil, false
		}
	}
	j.Script = scriptSettings{Version: 1, Hooks: b.hooks.paths, CopiesWork: b.hooks.copyWork}
	if container(j.pod.Containers, jobContainer) == nil {
		j.pod.Containers = append(j.pod.Containers, corev1.Container{Name: jobContainer})
	}
	j.job = container(j.pod.Containers, jobContainer)
	return j, true
}

// sets reports whether the user's own template has one of these fields, even an empty one.
func (j *jobBuilder) sets(fields ...string) bool {
	return slices.ContainsFunc(fields, func(name string) bool { return j.Spec[name] != nil })
}

// mark makes a job pod busy from its first moment, so that protecting it costs no write.
func (j *jobBuilder) mark(runner *metav1.ObjectMeta) {
	labels, annotations := map[string]string{v1alpha1.LabelNoBackup: runner.Labels[v1alpha1.LabelNoBackup]}, map[string]string{}
	maps.Copy(labels, j.Metadata.Labels)
	labels[v1alpha1.LabelPool], labels[v1alpha1.LabelBusy], labels[v1alpha1.LabelRunner] = j.gar.Name, "true", runner.Name
	if !j.in.Jobs.NoAutoscalerHints {
		annotations = JobAutoscalerHints(j.gar)
	}
	maps.Copy(annotations, j.Metadata.Annotations)
	j.Metadata = v1alpha1.PodMetadata{Labels: labels, Annotations: annotations}
}

// JobAutoscalerHints returns the annotations that a busy runner has for node autoscalers, the template's included.
func JobAutoscalerHints(gar *v1alpha1.GithubActionRunner) map[string]string {
	ours, hints := AutoscalerHints(gar, true), map[string]string{}
	for _, key := range []string{safeToEvict, doNotDisrupt} {
		hints[key] = ptr.Deref(ours[key], templateOf(gar).Metadata.Annotations[key])
	}
	return hints
}

// followRunner takes over the runner's placement as a whole or not at all: added to another, it might match no node.
func (j *jobBuilder) followRunner() {
	runner := j.spec
	if !j.sets("nodeName", "nodeSelector", "affinity") {
		j.pod.NodeSelector, j.pod.NodeName = runner.NodeSelector, runner.NodeName
		// With the scheduler, it is the hooks' own affinity that keeps a job pod on the node of the work volume.
		pinned := !j.hooks.copyWork && (j.env.has(envUseScheduler) || j.gar.Spec.KubernetesJobs.Resources != nil)
		if runner.Affinity != nil && runner.Affinity.NodeAffinity != nil && !pinned {
			j.pod.Affinity = &corev1.Affinity{NodeAffinity: runner.Affinity.NodeAffinity}
		}
	}
	j.pod.Tolerations = union(j.pod.Tolerations, runner.Tolerations)
	if !j.sets("priorityClassName", "priority") {
		j.pod.PriorityClassName = runner.PriorityClassName
	}
	// Pull secrets replace a job's own credentials. The user's template does that already, and our script prevents it.
	if own := j.sets("imagePullSecrets"); own || len(j.hooks.paths) > 0 {
		j.pod.ImagePullSecrets = union(j.pod.ImagePullSecrets, runner.ImagePullSecrets)
		j.Script.PullSecretsYield = !own && len(j.pod.ImagePullSecrets) > 0
	}
}

// outlastEviction lets a job finish in a pod that no budget holds. The hooks delete the pod with no grace period when
// the job ends, which cuts the sleep short.
func (j *jobBuilder) outlastEviction() {
	seconds := j.spec.TerminationGracePeriodSeconds
	if ptr.Deref(j.gar.Spec.DisruptionBudget, true) || ptr.Deref(seconds, 0) <= 0 || j.sets("terminationGracePeriodSeconds") {
		return
	}
	wait := &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: *seconds}}}
	j.pod.TerminationGracePeriodSeconds = seconds
	j.job.Lifecycle, j.Script.Service.Lifecycle = cmp.Or(j.job.Lifecycle, wait), wait
}

func (j *jobBuilder) applyPoolSettings() {
	jobs := j.gar.Spec.KubernetesJobs
	j.pod.SecurityContext = cmp.Or(j.pod.SecurityContext, jobs.PodSecurityContext)
	j.job.SecurityContext, j.Script.Service.SecurityContext = cmp.Or(j.job.SecurityContext, jobs.SecurityContext), jobs.SecurityContext
	if own := j.job.Resources; jobs.Resources != nil && len(own.Requests)+len(own.Limits) == 0 {
		j.job.Resources = *jobs.Resources
	}
	if j.hooks.copyWork && !j.sets("initContainers") && (jobs.Resources != nil || jobs.SecurityContext != nil || jobs.PodSecurityContext != nil) {
		j.replaceInitContainer()
	}
}

// replaceInitContainer does the work of the hooks' own init container, to which a template cannot add anything.
func (j *jobBuilder) replaceInitContainer() {
	security := cmp.Or(j.gar.Spec.KubernetesJobs.SecurityContext.DeepCopy(), &corev1.SecurityContext{})
	if security.RunAsUser == nil && ptr.Deref(j.pod.SecurityContext, corev1.PodSecurityContext{}).RunAsUser == nil {
		security.RunAsUser = new(int64(hooksUser))
	}
	j.pod.InitContainers = []corev1.Container{{
		Name: "fs-init", Image: j.hooks.image, SecurityContext: security,
		Command:      []string{"cp", "-R", officialHome + "/externals/.", "/mnt/externals"},
		VolumeMounts: []corev1.VolumeMount{{Name: "externals", MountPath: "/mnt/externals"}},
		Resources:    corev1.ResourceRequirements{Requests: withoutDevices(j.job.Resources.Requests), Limits: withoutDevices(j.job.Resources.Limits)},
	}}
	// The container runtime would create the hooks' working directory as root. Each step changes to its own anyway.
	j.job.WorkingDir = cmp.Or(j.job.WorkingDir, jobWorkDir)
}

// trustCA puts the runner's bundle into the work folder, which both kinds of hooks give to every job pod. The pool's
// ConfigMap would not do, because it lacks the public roots.
func (j *jobBuilder) trustCA() {
	if j.gar.Spec.CABundleRef == nil {
		return
	}
	j.Script.CABundle = bundleFile
	// The setup runs before the template's init containers, which may be what makes the volume writable, and it lacks
	// the variables of a subPathExpr. Our script then makes the copy alone.
	templatePrepares := len(j.spec.InitContainers) > 0 || j.hooks.work.SubPathExpr != ""
	if !templatePrepares || len(j.hooks.paths) == 0 {
		share(&j.setup.defaults, "/setup/work", j.hooks.work)
		j.setup.add(shareCAScript)
	}
	env := newEnvironment(j.gar, j.job, nil, "")
	env.trust(jobWorkDir + "/_runner_ca/ca-certificates.crt")
	env.apply()
}

// encode keeps the fields of the user's own template that are empty, or that our Kubernetes types lack.
func (j *jobBuilder) encode() string {
	if j.Spec == nil {
		j.Spec = map[string]json.RawMessage{}
	}
	// These types always marshal, and decoding into a map keeps its other entries.
	spec, _ := json.Marshal(j.pod)
	_ = json.Unmarshal(spec, &j.Spec)
	encoded, _ := json.Marshal(j.hookTemplate)
	return string(encoded)
}

// renameHookTemplate has the job pods of a renamed pod name their runner.
func renameHookTemplate(pod *corev1.Pod, oldName string) {
	if template, found := pod.Annotations[v1alpha1.AnnotationHookTemplate]; found {
		label := func(runner string) string { return quote(v1alpha1.LabelRunner) + ":" + quote(runner) }
		pod.Annotations[v1alpha1.AnnotationHookTemplate] = strings.Replace(template, label(oldName), label(pod.Name), 1)
	}
}

// annotationVolume holds annotations of its own pod, by the path of their file.
func annotationVolume(name string, files map[string]string) corev1.Volume {
	source := &corev1.DownwardAPIVolumeSource{}
	for _, file := range slices.Sorted(maps.Keys(files)) {
		source.Items = append(source.Items, corev1.DownwardAPIVolumeFile{
			Path: path.Base(file), FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.annotations['" + files[file] + "']"},
		})
	}
	return corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{DownwardAPI: source}}
}

func union[T any](own, more []T) []T {
	for _, item := range more {
		if !slices.ContainsFunc(own, func(other T) bool { return equality.Semantic.DeepEqual(item, other) }) {
			own = append(own, item)
		}
	}
	return own
}
