package v1alpha1

// Labels and annotations of container jobs.
const (
	// LabelRunner marks a job pod, and holds the name of its runner. A job pod also has LabelPool and LabelBusy.
	LabelRunner = "garo.tietoevry.com/runner"

	// AnnotationHookTemplate holds, on a runner's pod, the template that the container hooks merge into its job pods.
	AnnotationHookTemplate = "garo.tietoevry.com/hook-template"
	// AnnotationHookScript holds, on a runner's pod, the script that fits that template to each job and starts the hooks.
	AnnotationHookScript = "garo.tietoevry.com/hook-script"
)
