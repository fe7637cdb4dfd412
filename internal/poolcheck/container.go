package poolcheck

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

func (c *checker) containers(at *field.Path, template *corev1.PodSpec) {
	built, seen := slices.Concat(c.pod.InitContainers, c.pod.Containers), map[string]bool{}
	check := func(at *field.Path, own *corev1.Container) {
		if seen[own.Name] {
			// The operator makes one container of those that it completes, so only the pod shows a clash.
			if slices.ContainsFunc(c.pod.Containers, func(b corev1.Container) bool { return b.Name == own.Name }) {
				c.errorf(at.Child("name"), "is also the name of another container: give each a name of its own")
			}
			return
		}
		seen[own.Name] = true
		if i := slices.IndexFunc(built, func(b corev1.Container) bool { return b.Name == own.Name }); i >= 0 {
			c.container(at, own, &built[i])
			if i < len(c.pod.InitContainers) {
				c.initContainer(at, &built[i])
			}
		}
	}
	for i := range template.Containers {
		check(at.Child("containers").Index(i), &template.Containers[i])
	}
	for i := range template.InitContainers {
		check(at.Child("initContainers").Index(i), &template.InitContainers[i])
	}
}

// container checks what the template says of a container. built is the same container with the operator's defaults.
func (c *checker) container(at *field.Path, own, built *corev1.Container) {
	c.shortName(at.Child("name"), own.Name)
	switch {
	case built.Image == "":
		c.errorf(at, "has no image, and only the runner and spec.docker's daemon have a default: set its image")
	case strings.ContainsAny(built.Image, " \t\n") || strings.Contains(built.Image, "://"):
		c.errorf(at.Child("image"), "is not an image's name: write it as registry/name:tag, with no space and no https://")
	case hasCapitalInName(own.Image):
		c.warnf(at.Child("image"), "has a capital letter in its name, so no node can pull it: write all but the tag in lower case")
	}
	oneOf(c, at.Child("imagePullPolicy"), own.ImagePullPolicy, "Always", "IfNotPresent", "Never")
	oneOf(c, at.Child("terminationMessagePolicy"), own.TerminationMessagePolicy, "File", "FallbackToLogsOnError")
	c.resources(at.Child("resources"), &own.Resources)
	c.variables(at, own)
	c.mounts(at, own, built)
	c.security(at.Child("securityContext"), built.SecurityContext)
	for i, port := range own.Ports {
		at := at.Child("ports").Index(i)
		oneOf(c, at.Child("protocol"), port.Protocol, "TCP", "UDP", "SCTP")
		if len(validation.IsValidPortNum(int(port.ContainerPort))) > 0 {
			c.errorf(at.Child("containerPort"), "is out of range: use 1 to 65535")
		}
		if port.Name != "" && len(validation.IsValidPortName(port.Name)) > 0 {
			c.errorf(at.Child("name"), "is not a valid port name: use up to 15 lowercase letters, digits and '-'")
		}
	}
	c.probe(at.Child("startupProbe"), built.StartupProbe)
	c.probe(at.Child("livenessProbe"), built.LivenessProbe)
	c.probe(at.Child("readinessProbe"), built.ReadinessProbe)
	c.succeedsOnce(at.Child("startupProbe"), built.StartupProbe)
	c.succeedsOnce(at.Child("livenessProbe"), built.LivenessProbe)
}

// hasCapitalInName looks at the part of an image's name between its registry and its tag, unless a tool is yet to
// fill in a variable.
func hasCapitalInName(image string) bool {
	if _, rest, hasRegistry := strings.Cut(image, "/"); hasRegistry && !strings.Contains(image, "$") {
		name, _, _ := strings.Cut(rest, ":")
		return name != strings.ToLower(name)
	}
	return false
}

func (c *checker) succeedsOnce(at *field.Path, probe *corev1.Probe) {
	if probe != nil && probe.SuccessThreshold > 1 {
		c.errorf(at.Child("successThreshold"), "is above 1, which only a readinessProbe allows: remove it")
	}
}

func (c *checker) initContainer(at *field.Path, built *corev1.Container) {
	sidecar := ptr.Deref(built.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways
	if !sidecar && (built.Lifecycle != nil || cmp.Or(built.StartupProbe, built.LivenessProbe, built.ReadinessProbe) != nil) {
		c.errorf(at, "has a probe or a lifecycle hook, which an init container cannot have: remove it, or set restartPolicy to Always for a sidecar")
	}
}

func (c *checker) probe(at *field.Path, probe *corev1.Probe) {
	if probe != nil && countSet(probe.ProbeHandler) != 1 {
		c.errorf(at, "needs exactly one handler: set one of exec, httpGet, tcpSocket and grpc")
	}
}

func (c *checker) security(at *field.Path, own *corev1.SecurityContext) {
	own = cmp.Or(own, &corev1.SecurityContext{})
	pod := cmp.Or(c.pod.SecurityContext, &corev1.PodSecurityContext{})
	c.seccomp(at.Child("seccompProfile"), own.SeccompProfile)
	if ptr.Deref(own.Privileged, false) && !ptr.Deref(own.AllowPrivilegeEscalation, true) {
		c.errorf(at, "is privileged but forbids privilege escalation: remove privileged or allowPrivilegeEscalation")
	}
	if ptr.Deref(cmp.Or(own.RunAsNonRoot, pod.RunAsNonRoot), false) && ptr.Deref(cmp.Or(own.RunAsUser, pod.RunAsUser), 1) == 0 {
		c.errorf(at, "combines runAsNonRoot with user 0, so the container never starts: set runAsNonRoot to false on it, or choose another runAsUser")
	}
}

func (c *checker) mounts(at *field.Path, own, built *corev1.Container) {
	volume := func(at *field.Path, name string) {
		if !slices.ContainsFunc(c.pod.Volumes, func(v corev1.Volume) bool { return v.Name == name }) {
			c.errorf(at, "names the volume %q, which the pod does not have: add it to spec.podTemplateSpec.spec.volumes, or correct the name", name)
		}
	}
	for i, device := range own.VolumeDevices {
		volume(at.Child("volumeDevices").Index(i), device.Name)
	}
	for i, mount := range own.VolumeMounts {
		at := at.Child("volumeMounts").Index(i)
		volume(at, mount.Name)
		propagation, subPath := ptr.Deref(mount.MountPropagation, ""), cmp.Or(mount.SubPath, mount.SubPathExpr)
		oneOf(c, at.Child("mountPropagation"), propagation, "None", "HostToContainer", "Bidirectional")
		switch {
		case mount.MountPath == "":
			c.errorf(at, "has no mountPath: say where the volume goes")
		case slices.ContainsFunc(own.VolumeMounts[:i], func(m corev1.VolumeMount) bool { return m.MountPath == mount.MountPath }):
			c.errorf(at, "repeats an earlier mountPath: keep one of the two")
		case mount.SubPath != "" && mount.SubPathExpr != "":
			c.errorf(at, "has both subPath and subPathExpr: keep one")
		case path.IsAbs(subPath) || slices.Contains(strings.Split(subPath, "/"), ".."):
			c.errorf(at, "has a subPath outside its volume: use a relative path with no '..'")
		case propagation == corev1.MountPropagationBidirectional && (built.SecurityContext == nil || !ptr.Deref(built.SecurityContext.Privileged, false)):
			c.errorf(at, "is Bidirectional in a container that is not privileged: use HostToContainer")
		}
	}
}

var podField = regexp.MustCompile(`^(metadata\.(name|namespace|uid|(labels|annotations)\['.+'\])|spec\.(nodeName|host|serviceAccountName)|status\.(host|pod)IPs?)$`)

func (c *checker) variables(at *field.Path, container *corev1.Container) {
	for i, source := range container.EnvFrom {
		switch at := at.Child("envFrom").Index(i); {
		case countSet(source) != 1:
			c.errorf(at, "needs exactly one source: set secretRef or configMapRef")
		case source.SecretRef != nil:
			c.objectName(at.Child("secretRef", "name"), "Secret", source.SecretRef.Name)
		case source.ConfigMapRef != nil:
			c.objectName(at.Child("configMapRef", "name"), "ConfigMap", source.ConfigMapRef.Name)
		}
	}
	for i, variable := range container.Env {
		at := at.Child("env").Index(i)
		if len(validation.IsRelaxedEnvVarName(variable.Name)) > 0 {
			c.errorf(at.Child("name"), "is not a variable's name: use printable characters other than '=', and put the value in value")
		}
		switch from, at := variable.ValueFrom, at.Child("valueFrom"); {
		case from == nil:
		case variable.Value != "":
			c.errorf(at, "cannot stand beside value: keep one of the two")
		case countSet(*from) != 1:
			c.errorf(at, "needs exactly one source: set one of secretKeyRef, configMapKeyRef, fieldRef and resourceFieldRef")
		case from.SecretKeyRef != nil:
			c.objectName(at.Child("secretKeyRef", "name"), "Secret", from.SecretKeyRef.Name)
			c.key(at.Child("secretKeyRef", "key"), from.SecretKeyRef.Key)
		case from.ConfigMapKeyRef != nil:
			c.objectName(at.Child("configMapKeyRef", "name"), "ConfigMap", from.ConfigMapKeyRef.Name)
			c.key(at.Child("configMapKeyRef", "key"), from.ConfigMapKeyRef.Key)
		case from.FieldRef != nil && !podField.MatchString(from.FieldRef.FieldPath):
			c.errorf(at.Child("fieldRef", "fieldPath"), "is not a field that a variable can read: use one such as metadata.name, spec.nodeName or status.podIP")
		}
	}
}
