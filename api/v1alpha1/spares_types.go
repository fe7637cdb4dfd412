package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// SparesStatus is what scaling.idleWindow makes of the recent demand.
type SparesStatus struct {
	// Desired is the number of spare runners that the pool should have now, on top of jobs.
	Desired int `json:"desired"`

	// Message says why.
	// +kubebuilder:validation:MaxLength=512
	Message string `json:"message"`
}

// BurstsHint sums up bursts of jobs that came close together.
type BurstsHint struct {
	// LastJobTime is when the last of their jobs came.
	LastJobTime metav1.Time `json:"lastJobTime"`

	// Jobs is the number of their jobs.
	Jobs int64 `json:"jobs"`

	// SizeSum adds up, for each of those jobs, the size of its burst.
	SizeSum int64 `json:"sizeSum"`
}
