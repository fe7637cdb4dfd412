package podspec

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/controlplane"
)

const samples = "../../config/samples"

type cluster struct{ *controlplane.ControlPlane }

func TestOnARealAPIServer(t *testing.T) {
	plane, err := controlplane.Start(t.Context(), controlplane.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(plane.Stop)
	c := cluster{plane}
	t.Run("whatever a template sets, the pod is valid", c.testRandomPods)
	t.Run("every pod without Docker passes baseline", c.testBaseline)
	t.Run("our containers pass restricted and a quota when the runner does", c.testRestricted)
	t.Run("each sample applies and gives a valid pod", c.testSamples)
	t.Run("storing a pool does not change its hash", c.testStoredHash)
}

// namespace makes a namespace that enforces a Pod Security level.
func (c cluster) namespace(t *testing.T, name, level string) string {
	t.Helper()
	if err := c.CreateNamespace(t.Context(), name); err != nil {
		t.Fatal(err)
	}
	c.kubectl(t, "label", "namespace", name, "pod-security.kubernetes.io/enforce="+level)
	return name
}

func (c cluster) kubectl(t *testing.T, args ...string) {
	t.Helper()
	if out, err := c.Kubectl(t.Context(), args...).CombinedOutput(); err != nil {
		t.Fatalf("kubectl %s: %v\n%s", args, err, out)
	}
}

func (c cluster) admit(t *testing.T, namespace string, pod *corev1.Pod) error {
	pod.Namespace = namespace
	return c.Client.Create(t.Context(), pod, client.DryRunAll)
}

// awaitEnforcement waits until admission, which has a cache of its own, refuses the Docker sidecar.
func (c cluster) awaitEnforcement(t *testing.T, namespace string) {
	t.Helper()
	eventually(t, "Pod Security to refuse Docker", func() bool {
		err := c.admit(t, namespace, build(t, poolOf(t, "docker: {}")))
		return err != nil && strings.Contains(err.Error(), "violates PodSecurity")
	})
}

func (c cluster) testRandomPods(t *testing.T) {
	namespace := c.namespace(t, "random", "privileged")
	for seed := range uint64(200) {
		gar, sourceData := randomPool(t, seed)
		if err := c.admit(t, namespace, build(t, gar, sourceData...)); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}

func (c cluster) testBaseline(t *testing.T) {
	namespace := c.namespace(t, "baseline", "baseline")
	c.awaitEnforcement(t, namespace)
	for name, spec := range combinations() {
		gar := poolOf(t, spec)
		if err := c.admit(t, namespace, build(t, gar)); (err == nil) != (gar.Spec.Docker == nil) {
			t.Errorf("%s: admission says %v", name, err)
		}
	}
}

func (c cluster) testRestricted(t *testing.T) {
	namespace := c.namespace(t, "restricted", "restricted")
	c.awaitEnforcement(t, namespace)
	c.kubectl(t, "-n", namespace, "create", "serviceaccount", "openshift-runner")
	c.kubectl(t, "-n", namespace, "create", "quota", "compute", "--hard=limits.cpu=1,limits.memory=1Gi")
	resources := templateRunner(poolOf(t, withRunner("resources: {limits: {cpu: 1, memory: 1Gi}}"))).Resources

	for _, sample := range []string{"restricted.yaml", "openshift.yaml"} {
		documents := strings.Split(readFile(t, filepath.Join(samples, sample)), "\n---\n")
		template := poolFile(t, writeFile(t, t.TempDir(), sample, documents[len(documents)-1])).Spec.PodTemplateSpec
		bare := poolOf(t, "")
		bare.Spec.PodTemplateSpec = template.DeepCopy()
		eventually(t, "the quota to refuse a pod with no limits", func() bool {
			err := c.admit(t, namespace, build(t, bare))
			return err != nil && strings.Contains(err.Error(), "must specify limits.cpu")
		})
		template.Spec.Containers[0].Resources = resources
		for name, spec := range combinations() {
			gar := poolOf(t, spec)
			gar.Spec.PodTemplateSpec = template
			if gar.Spec.Docker != nil {
				continue
			}
			if err := c.admit(t, namespace, build(t, gar)); err != nil {
				t.Errorf("%s with %s: %v", sample, name, err)
			}
		}
	}
}

func (c cluster) testSamples(t *testing.T) {
	namespace := c.namespace(t, "samples", "privileged")
	c.kubectl(t, "-n", namespace, "apply", "--validate=strict", "-k", samples)
	var pools v1alpha1.GithubActionRunnerList
	if err := c.Client.List(t.Context(), &pools, client.InNamespace(namespace)); err != nil {
		t.Fatal(err)
	}
	inFiles := 0
	for _, file := range must(filepath.Glob(samples + "/*.yaml")) {
		inFiles += strings.Count(string(must(os.ReadFile(file))), "\nkind: GithubActionRunner\n")
	}
	if len(pools.Items) != inFiles || inFiles == 0 {
		t.Errorf("the kustomization gives %d pools, and the files in its folder hold %d", len(pools.Items), inFiles)
	}
	for _, gar := range pools.Items {
		if err := c.admit(t, namespace, build(t, &gar)); err != nil {
			t.Errorf("%s: %v", gar.Name, err)
		}
	}
	c.kubectl(t, "-n", namespace, "auth", "can-i", "create", "pods", "--subresource=exec", "--as=system:serviceaccount:samples:container-jobs")
}

func (c cluster) testStoredHash(t *testing.T) {
	namespace := c.namespace(t, "stored", "privileged")
	c.kubectl(t, "-n", namespace, "apply", "-f", "testdata/garo")
	for _, file := range must(filepath.Glob("testdata/garo/*.yaml")) {
		applied, stored := poolFile(t, file), &v1alpha1.GithubActionRunner{}
		if err := c.Client.Get(t.Context(), types.NamespacedName{Namespace: namespace, Name: applied.Name}, stored); err != nil {
			t.Fatal(err)
		}
		if Hash(stored) != Hash(applied) {
			t.Errorf("%s: the hash changed", file)
		}
		if err := c.admit(t, namespace, build(t, stored)); err != nil {
			t.Errorf("%s: %v", file, err)
		}
	}
}
