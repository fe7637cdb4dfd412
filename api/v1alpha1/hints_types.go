package v1alpha1

import (
	"k8s.io/apimachinery/pkg/api/equality"
)

const (
	// HintsVersion is the version of the hints that this release writes and reads.
	HintsVersion = 1
	// MaxHintedRepositories is the most repositories that the hints name.
	MaxHintedRepositories = 50
)

// StatusHints are facts that GitHub cannot give again after a restart. Each is optional, and independent of the others.
type StatusHints struct {
	// Version is the format of the hints. The operator ignores those of a version that it does not know.
	Version int `json:"version"`

	// Repositories lists, as owner/name, the repositories that have jobs for a queue pool with no list of its own. They are polled after a restart.
	// +kubebuilder:validation:MaxItems=50
	// +kubebuilder:validation:items:MaxLength=201
	// +listType=atomic
	// +optional
	Repositories []string `json:"repositories,omitempty"`

	// CacheReleases vouch for the free cache volumes. After a restart, a volume with no pod and no entry here is discarded.
	// +kubebuilder:validation:MaxItems=250
	// +listType=atomic
	// +optional
	CacheReleases []CacheRelease `json:"cacheReleases,omitempty"`

	// Runner is the version of the pool's runners, which GitHub gives only while one is online.
	// +optional
	Runner *RunnerHint `json:"runner,omitempty"`

	// Yielding is set while a scale set asks for fewer jobs because of yieldAfter, so that a restart does not reopen it.
	// +optional
	Yielding bool `json:"yielding,omitempty"`

	// Bursts is the recent demand that scaling.idleWindow follows.
	// +kubebuilder:validation:MaxItems=20
	// +listType=atomic
	// +optional
	Bursts []BurstsHint `json:"bursts,omitempty"`

	// ProvenSpecStored is set while the pool may have a ControllerRevision, so that it is deleted once the pool is Rolling.
	// +optional
	ProvenSpecStored bool `json:"provenSpecStored,omitempty"`

	// Reruns lists the lost jobs that wait for their rerun.
	// +kubebuilder:validation:MaxItems=256
	// +listType=atomic
	// +optional
	Reruns []OwedRerun `json:"reruns,omitempty"`
}

// RunnerHint is the runner version that a spec last started.
type RunnerHint struct {
	// Version is the runner's release.
	// +kubebuilder:validation:MaxLength=32
	Version string `json:"version"`

	// TemplateHash is the hash of that spec.
	// +kubebuilder:validation:MaxLength=64
	TemplateHash string `json:"templateHash"`
}

// NewHints returns facts as hints of this release's version, or nil if there are none.
func NewHints(facts StatusHints) *StatusHints {
	if facts.Version = HintsVersion; equality.Semantic.DeepEqual(facts, StatusHints{Version: HintsVersion}) {
		return nil
	}
	return &facts
}

// Known returns the hints, or empty ones if they are nil or of another version.
func (h *StatusHints) Known() StatusHints {
	if h == nil || h.Version != HintsVersion {
		return StatusHints{}
	}
	return *h
}
