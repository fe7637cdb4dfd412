package poolcheck

import (
	"maps"
	"net/netip"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
)

func (c *checker) metadata(at *field.Path, metadata v1alpha1.PodMetadata) {
	c.labels(at.Child("labels"), metadata.Labels)
	for _, key := range slices.Sorted(maps.Keys(metadata.Annotations)) {
		c.labelKey(at.Child("annotations").Key(key), strings.ToLower(key))
	}
}

func (c *checker) labels(at *field.Path, labels map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		c.labelKey(at.Key(key), key)
		c.labelValue(at.Key(key), labels[key])
	}
}

func (c *checker) labelKey(at *field.Path, key string) {
	if len(validation.IsQualifiedName(key)) > 0 {
		c.errorf(at, "is not a valid key: use up to 63 letters, digits, '-', '_' and '.', after an optional prefix such as acme.example/")
	}
}

func (c *checker) labelValue(at *field.Path, value string) {
	if len(validation.IsValidLabelValue(value)) > 0 {
		c.errorf(at, "is not a valid label value: use up to 63 letters, digits, '-', '_' and '.', with a letter or digit at each end")
	}
}

func (c *checker) podFields(at *field.Path, spec *corev1.PodSpec) {
	if !c.gar.Spec.Ephemeral {
		oneOf(c, at.Child("restartPolicy"), spec.RestartPolicy, "Always", "OnFailure", "Never")
	}
	oneOf(c, at.Child("dnsPolicy"), spec.DNSPolicy, "ClusterFirst", "ClusterFirstWithHostNet", "Default", "None")
	if spec.DNSPolicy == corev1.DNSNone && (spec.DNSConfig == nil || len(spec.DNSConfig.Nameservers) == 0) {
		c.errorf(at.Child("dnsPolicy"), "is None, so the pod has no name server: list one in dnsConfig.nameservers")
	}
	if spec.ServiceAccountName != "" {
		c.objectName(at.Child("serviceAccountName"), "ServiceAccount", spec.ServiceAccountName)
	}
	if spec.PriorityClassName != "" {
		c.objectName(at.Child("priorityClassName"), "PriorityClass", spec.PriorityClassName)
	}
	if spec.RuntimeClassName != nil {
		c.objectName(at.Child("runtimeClassName"), "RuntimeClass", *spec.RuntimeClassName)
	}
	if spec.Hostname != "" {
		c.shortName(at.Child("hostname"), spec.Hostname)
	}
	for i, secret := range spec.ImagePullSecrets {
		if secret.Name != "" && len(validation.IsDNS1123Subdomain(secret.Name)) > 0 {
			c.warnf(at.Child("imagePullSecrets").Index(i), "cannot be the name of a Secret, so images are pulled without it: use lowercase letters, digits, '-' and '.'")
		}
	}
	for i, alias := range spec.HostAliases {
		if _, err := netip.ParseAddr(alias.IP); err != nil {
			c.errorf(at.Child("hostAliases").Index(i).Child("ip"), "is not an IP address: give one such as 10.0.0.1")
		}
	}
	if ptr.Deref(spec.ActiveDeadlineSeconds, 1) < 1 {
		c.errorf(at.Child("activeDeadlineSeconds"), "is not above zero: remove it to have no deadline")
	}
	if len(spec.EphemeralContainers) > 0 {
		c.errorf(at.Child("ephemeralContainers"), "cannot be set on a new pod: move them to containers")
	}
	if spec.SecurityContext != nil {
		c.seccomp(at.Child("securityContext", "seccompProfile"), spec.SecurityContext.SeccompProfile)
		oneOf(c, at.Child("securityContext", "fsGroupChangePolicy"), ptr.Deref(spec.SecurityContext.FSGroupChangePolicy, ""), "OnRootMismatch", "Always")
	}
	if spec.Resources != nil {
		c.resources(at.Child("resources"), spec.Resources)
	}
}

func (c *checker) seccomp(at *field.Path, profile *corev1.SeccompProfile) {
	if profile == nil {
		return
	}
	oneOf(c, at.Child("type"), profile.Type, "RuntimeDefault", "Localhost", "Unconfined")
	if (profile.Type == corev1.SeccompProfileTypeLocalhost) != (profile.LocalhostProfile != nil) {
		c.errorf(at, "has only one of the type Localhost and localhostProfile: set both or neither")
	}
}

func (c *checker) volumes(at *field.Path, volumes []corev1.Volume) {
	for i, volume := range volumes {
		at := at.Index(i)
		c.shortName(at.Child("name"), volume.Name)
		switch {
		case slices.ContainsFunc(volumes[:i], func(v corev1.Volume) bool { return v.Name == volume.Name }):
			c.errorf(at.Child("name"), "is also the name of another volume: give each a name of its own")
		case countSet(volume.VolumeSource) > 1:
			c.errorf(at, "has more than one source: keep one")
		case volume.Secret != nil:
			c.objectName(at.Child("secret", "secretName"), "Secret", volume.Secret.SecretName)
			c.fileModes(at.Child("secret"), volume.Secret.DefaultMode, volume.Secret.Items)
		case volume.ConfigMap != nil:
			c.objectName(at.Child("configMap", "name"), "ConfigMap", volume.ConfigMap.Name)
			c.fileModes(at.Child("configMap"), volume.ConfigMap.DefaultMode, volume.ConfigMap.Items)
		case volume.PersistentVolumeClaim != nil:
			c.objectName(at.Child("persistentVolumeClaim", "claimName"), "PersistentVolumeClaim", volume.PersistentVolumeClaim.ClaimName)
		case volume.HostPath != nil && volume.HostPath.Path == "":
			c.errorf(at.Child("hostPath", "path"), "is missing: give a path on the node")
		case volume.HostPath != nil:
			oneOf(c, at.Child("hostPath", "type"), ptr.Deref(volume.HostPath.Type, ""),
				"DirectoryOrCreate", "Directory", "FileOrCreate", "File", "Socket", "CharDevice", "BlockDevice")
		case volume.EmptyDir != nil && volume.EmptyDir.SizeLimit != nil:
			c.bytes(at.Child("emptyDir", "sizeLimit"), *volume.EmptyDir.SizeLimit, c.warnf)
		case volume.Ephemeral != nil:
			claim, at := ptr.Deref(volume.Ephemeral.VolumeClaimTemplate, corev1.PersistentVolumeClaimTemplate{}).Spec, at.Child("ephemeral", "volumeClaimTemplate", "spec")
			c.claim(at, &claim)
			if len(claim.AccessModes) == 0 {
				c.errorf(at.Child("accessModes"), "is missing: add [ReadWriteOnce]")
			}
		case volume.Projected != nil:
			c.projections(at.Child("projected", "sources"), volume.Projected.Sources)
			c.fileModes(at.Child("projected"), volume.Projected.DefaultMode, nil)
		}
	}
}

// fileModes finds a mode that was meant to be octal, such as 755.
func (c *checker) fileModes(at *field.Path, defaultMode *int32, items []corev1.KeyToPath) {
	check := func(at *field.Path, mode *int32) {
		if mode != nil && (*mode < 0 || *mode > 0o777) {
			c.errorf(at, "is not a file mode: write it in octal with a leading zero, such as 0755, or in decimal up to 511")
		}
	}
	check(at.Child("defaultMode"), defaultMode)
	for i, item := range items {
		check(at.Child("items").Index(i).Child("mode"), item.Mode)
	}
}

func (c *checker) projections(at *field.Path, sources []corev1.VolumeProjection) {
	for i, source := range sources {
		if source.Secret != nil {
			c.objectName(at.Index(i).Child("secret", "name"), "Secret", source.Secret.Name)
		}
		if source.ConfigMap != nil {
			c.objectName(at.Index(i).Child("configMap", "name"), "ConfigMap", source.ConfigMap.Name)
		}
	}
}

func (c *checker) claim(at *field.Path, claim *corev1.PersistentVolumeClaimSpec) {
	if size := claim.Resources.Requests.Storage(); size.Sign() > 0 {
		c.bytes(at.Child("resources", "requests", "storage"), *size, c.warnf)
	} else {
		c.errorf(at, "asks for no storage: set resources.requests.storage, such as 10Gi")
	}
	for i, mode := range claim.AccessModes {
		oneOf(c, at.Child("accessModes").Index(i), mode, "ReadWriteOnce", "ReadWriteOncePod", "ReadWriteMany", "ReadOnlyMany")
	}
}

// countSet counts the members that are set in one of Kubernetes' unions, which are structs of pointers.
func countSet[Union any](union Union) (count int) {
	for _, member := range reflect.ValueOf(union).Fields() {
		if member.Kind() == reflect.Pointer && !member.IsNil() {
			count++
		}
	}
	return count
}
