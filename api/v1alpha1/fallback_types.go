package v1alpha1

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/json"
)

// DefaultFallbackAfter is the default of Fallback.After.
const DefaultFallbackAfter = 2 * time.Minute

// LabelFallback is on each pod that has the fallback placement. It holds the versioned hash of that placement.
const LabelFallback = "garo.tietoevry.com/fallback"

// Fallback is a second placement for a pool's pods.
// +kubebuilder:validation:XValidation:rule="has(self.nodeSelector) || has(self.tolerations) || has(self.affinity)",message="say where pods go instead: set nodeSelector, tolerations or affinity. An empty value clears the template's."
type Fallback struct {
	// After is how long a pod must stay unschedulable before the pool falls back. Allow the time that a new node takes.
	// +kubebuilder:default="2m"
	// +kubebuilder:validation:XValidation:rule="self.matches('[1-9]')",message="after must be above zero, such as 2m"
	// +optional
	After Duration `json:"after,omitempty"`

	// NodeSelector replaces the template's nodeSelector, even if it is empty.
	// +optional
	NodeSelector map[string]string `json:"nodeSelector,omitzero"`

	// Tolerations replace the template's tolerations, even if the list is empty.
	// +optional
	Tolerations []corev1.Toleration `json:"tolerations,omitzero"`

	// Affinity replaces the template's affinity, even if it is empty.
	// +optional
	Affinity *corev1.Affinity `json:"affinity,omitempty"`

	// DecodeError says why a stored fallback could not be read.
	DecodeError string `json:"-"`
}

// UnmarshalJSON never fails, for the same reason as PodTemplate's.
func (f *Fallback) UnmarshalJSON(data []byte) error {
	type plain Fallback
	if err := json.Unmarshal(data, (*plain)(f)); err != nil {
		*f = Fallback{DecodeError: err.Error()}
	}
	return nil
}

// Placement is where a pool puts new pods.
type Placement string

const (
	// PlacementFirstChoice is the template's placement.
	PlacementFirstChoice Placement = "FirstChoice"
	// PlacementFallback is that of spec.fallback.
	PlacementFallback Placement = "Fallback"
)
