package fakenode

import (
	"cmp"
	"maps"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/test/support/fakerunner"
)

// MoveTag makes an image's name stand for another image at the registry. As under a kubelet, a container gets what the
// node pulled last, unless its imagePullPolicy is Always.
func (n *Node) MoveTag(image, to string) {
	n.change(func(s *switches) { s.registry = with(s.registry, image, to) })
}

// pull returns the image that a container starts from.
func (n *Node) pull(c *corev1.Container) string {
	n.mu.Lock()
	defer n.mu.Unlock()
	s := &n.switches
	if current := cmp.Or(s.registry[c.Image], c.Image); s.pulled[c.Image] == "" || c.ImagePullPolicy == corev1.PullAlways {
		s.pulled = with(s.pulled, c.Image, current)
	}
	return s.pulled[c.Image]
}

func with(entries map[string]string, key, value string) map[string]string {
	changed := map[string]string{}
	maps.Copy(changed, entries)
	changed[key] = value
	return changed
}

// copiedRunner finds the runner that a container's command starts from a volume, which an init container of GitHub's
// image has filled.
func (w *worker) copiedRunner(c *container) *fakerunner.Copy {
	for _, mount := range c.spec.VolumeMounts {
		if !slices.Contains(c.spec.Command, path.Join(mount.MountPath, "run.sh")) {
			continue
		}
		for _, other := range w.containers {
			shares := slices.ContainsFunc(other.spec.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == mount.Name })
			if other.role == initContainer && shares && fakerunner.KindOf(other.image) == fakerunner.Official {
				return &fakerunner.Copy{Image: other.image, Dir: mount.MountPath}
			}
		}
	}
	return nil
}
