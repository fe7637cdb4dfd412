package v1alpha1

// Labels and annotations of container jobs.
const (
	// LabelRunner marks a job pod, and holds the name of its runner. A job pod also has LabelPool and LabelBusy.
	LabelRunner = "garo.tietoevry.com/runner"
)
