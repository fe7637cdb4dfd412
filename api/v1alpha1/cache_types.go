package v1alpha1

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Cache is a set of volumes that pass from pod to pod. Every job of the pool can read and change what the others wrote.
type Cache struct {
	// Volume is the claim of each volume. Its accessModes default to ReadWriteOnce.
	// +kubebuilder:validation:XValidation:rule="self.?resources.?requests['storage'].hasValue()",message="give the volume a size, such as resources: {requests: {storage: 50Gi}}"
	// +kubebuilder:validation:XValidation:rule="!has(self.volumeName)",message="each runner needs a volume of its own: remove volumeName, and choose volumes by storageClassName or selector"
	// +kubebuilder:validation:XValidation:rule="self.?volumeMode.orValue('Filesystem') == 'Filesystem'",message="a cache holds files: remove volumeMode"
	// +required
	Volume corev1.PersistentVolumeClaimSpec `json:"volume"`

	// Paths are the folders of the runner container to keep. The tool cache is always kept, and so is Docker's data in a pool with docker.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=255
	// +kubebuilder:validation:items:XValidation:rule="self.matches('^(/[A-Za-z0-9._@+-]+)+/?$') && !self.matches('/[.][.]?(/|$)')",message="a path is absolute, such as /home/runner/.cache, and has no ~, variable, wildcard, space or .."
	// +listType=atomic
	// +optional
	Paths []string `json:"paths,omitempty"`

	// MaxAge is how long a volume is reused. One that goes unused for half as long is deleted too.
	// +kubebuilder:default="168h"
	// +kubebuilder:validation:XValidation:rule="self.matches('[1-9]')",message="maxAge must be above zero, such as 168h"
	// +optional
	MaxAge Duration `json:"maxAge,omitempty"`
}

// DefaultCacheMaxAge is the default of Cache.MaxAge.
const DefaultCacheMaxAge = 168 * time.Hour

// CacheStatus reports on a pool's cache volumes.
type CacheStatus struct {
	// InUse is the number of volumes that a pod holds.
	// +optional
	InUse int `json:"inUse"`

	// Free is the number of volumes that wait for the next pod.
	// +optional
	Free int `json:"free"`

	// Deleting is the number of volumes that are being deleted.
	// +optional
	Deleting int `json:"deleting"`

	// WarmStarts counts the runners that came online with a used volume, since the operator started.
	// +optional
	WarmStarts int `json:"warmStarts"`

	// ColdStarts counts those that came online with a new volume, or with none.
	// +optional
	ColdStarts int `json:"coldStarts"`
}

// MaxHintedReleases is the most releases that the hints hold.
const MaxHintedReleases = 250

// CacheRelease says that a runner's pod is gone, and left its cache volume in good order.
type CacheRelease struct {
	// Runner is the name of the pod.
	// +kubebuilder:validation:MaxLength=63
	Runner string `json:"runner"`

	// LastUsed is when the volume was last in use. It is unset if no pod has started on it.
	// +optional
	LastUsed metav1.Time `json:"lastUsed,omitzero"`
}

// The label and the annotations of a cache volume's claim.
const (
	// LabelCache holds the versioned hash of the settings that the volume was made for.
	LabelCache = "garo.tietoevry.com/cache"
	// AnnotationCacheHolder names the last pod that the volume was leased to.
	AnnotationCacheHolder = "garo.tietoevry.com/cache-holder"
	// AnnotationCacheCleared, whatever its value, asks the operator to delete the volume once no job uses it.
	AnnotationCacheCleared = "garo.tietoevry.com/cache-cleared"
)
