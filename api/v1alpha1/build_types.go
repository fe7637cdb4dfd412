package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
)

// Docker is the daemon beside each runner. Anything not set here is a partial container named "docker" in the template.
type Docker struct {
	// Image is the daemon's image. The default is the operator's --docker-image.
	// +kubebuilder:validation:MaxLength=512
	// +optional
	Image string `json:"image,omitempty"`

	// MTU applies to every Docker network, including those that jobs create. The default is the pod's own.
	// +kubebuilder:validation:Minimum=576
	// +kubebuilder:validation:Maximum=65535
	// +optional
	MTU *int32 `json:"mtu,omitempty"`

	// RegistryMirrors are the URLs of Docker Hub mirrors.
	// +kubebuilder:validation:MaxItems=20
	// +kubebuilder:validation:items:MaxLength=512
	// +kubebuilder:validation:items:XValidation:rule="self.matches('^https?://[^@ ]+$')",message="a mirror is a URL with no credentials, such as https://mirror.acme.example"
	// +listType=atomic
	// +optional
	RegistryMirrors []string `json:"registryMirrors,omitempty"`
}

// KubernetesJobs runs container jobs as pods. The runner's service account needs the job Role.
type KubernetesJobs struct {
	// WorkVolume is the claim that the runner shares with its job pods. Without it, the hooks copy the work folder.
	// +optional
	WorkVolume *corev1.PersistentVolumeClaimSpec `json:"workVolume,omitempty"`

	// Resources are those of the job's container, and of each container action. Service containers get none.
	// +optional
	Resources *corev1.ResourceRequirements `json:"resources,omitempty"`

	// SecurityContext is that of each container in a job pod. Without it, a container runs as its image's user.
	// +optional
	SecurityContext *corev1.SecurityContext `json:"securityContext,omitempty"`

	// PodSecurityContext is that of a job pod.
	// +optional
	PodSecurityContext *corev1.PodSecurityContext `json:"podSecurityContext,omitempty"`
}

// Proxy is the way out of the cluster for runners and Docker.
// +kubebuilder:validation:XValidation:rule="has(self.http) || has(self.https)",message="set proxy.http, proxy.https or both"
type Proxy struct {
	// HTTP is the proxy's URL for http:// requests.
	// +optional
	HTTP ProxyURL `json:"http,omitempty"`

	// HTTPS is the proxy's URL for https:// requests.
	// +optional
	HTTPS ProxyURL `json:"https,omitempty"`

	// NoProxy lists the hosts, domains and ranges that are reached directly.
	// +kubebuilder:validation:MaxItems=200
	// +kubebuilder:validation:items:MaxLength=255
	// +listType=atomic
	// +optional
	NoProxy []string `json:"noProxy,omitempty"`

	// SecretRef names a Secret with the proxy's login, URL-encoded, in the keys username and password.
	// +optional
	SecretRef *SecretRef `json:"secretRef,omitempty"`
}

// ProxyURL is a proxy's address, without credentials.
// +kubebuilder:validation:MaxLength=255
// +kubebuilder:validation:XValidation:rule="self.matches('^https?://[^/@ ]+/?$')",message="a proxy is a URL such as http://proxy.acme.example:3128: put its login in proxy.secretRef"
type ProxyURL string
