package packaging

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/yaml"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/podspec"
)

// ymlBlock matches the manual's YAML that is not a manifest, such as a chart's values.
var ymlBlock = regexp.MustCompile("(?ms)^```yml\n(.*?)^```")

// section returns the text of a page under a second-level heading.
func section(t *testing.T, page, title string) string {
	t.Helper()
	_, text, found := strings.Cut(readFile(t, root+page), "\n## "+title+"\n")
	if !found {
		t.Fatalf("%s has no section %q", page, title)
	}
	text, _, _ = strings.Cut(text, "\n## ")
	return text
}

func podOf(t *testing.T, manifest string) *corev1.Pod {
	t.Helper()
	var pool v1alpha1.GithubActionRunner
	must(t, yaml.UnmarshalStrict([]byte(manifest), &pool))
	pod, err := podspec.Build(&pool, podspec.Inputs{RunnerImage: "runner"}, "pod")
	must(t, err)
	return pod
}

func TestTheChartsTakeTheValuesInTheManual(t *testing.T) {
	values := func(page, title string) string {
		return valuesFlag(t, ymlBlock.FindStringSubmatch(section(t, page, title))[1])
	}
	out, err := templatePools(t, values("docs/many-pools.md", "The chart"), values("docs/platform.md", "A pool for each team"))
	must(t, err)
	equal(t, "pools", parse(t, out).names("GithubActionRunner"), []string{"default/large", "default/polled", "default/small", "default/web"})
	kubectl(t, cluster(t), out, "create", "--dry-run=server", "--validate=strict", "--filename=-")

	operator := operatorPod(t, render(t, values("docs/platform.md", "One App for all teams")))
	equal(t, "APP_ACCESS", environment(t, operator)["APP_ACCESS"], "ci=acme,ci-docker=acme,labs=acme-labs")
}

func TestEveryFirstPoolRequestsResources(t *testing.T) {
	notes, err := helm(t, "install", "first", chart, "--dry-run=client", "--kubeconfig", cluster(t).AdminKubeconfig, "--set=crds.enabled=false")
	must(t, err)
	_, notes, _ = strings.Cut(notes, "<<EOF\n")
	notes, _, _ = strings.Cut(notes, "\nEOF")
	for source, manifest := range map[string]string{
		"the README":        yamlBlock.FindStringSubmatch(readFile(t, root+"README.md"))[1],
		"the tutorial":      yamlBlock.FindStringSubmatch(readFile(t, root+"docs/getting-started.md"))[1],
		"the sample":        readFile(t, root+"config/samples/autoscaled.yaml"),
		"the bundle":        strings.Trim(readCSV(t).Metadata.Annotations["alm-examples"], "[] \n"),
		"the chart's notes": notes,
	} {
		if requests := podOf(t, manifest).Spec.Containers[0].Resources.Requests; requests.Cpu().IsZero() || requests.Memory().IsZero() {
			t.Errorf("the runner of %s requests %v, so no autoscaler adds a node for it", source, requests)
		}
	}
}

func TestTheSampleNetworkPolicyLetsAptReachPublicMirrorsOnly(t *testing.T) {
	policy := find[networkingv1.NetworkPolicy](t, parse(t, readFile(t, root+"config/samples/network-policy.yaml")), "NetworkPolicy", "")
	var public []int
	for _, rule := range policy.Spec.Egress {
		if block := rule.To[0].IPBlock; block != nil && block.CIDR == "0.0.0.0/0" && slices.Contains(block.Except, "169.254.0.0/16") {
			for _, port := range rule.Ports {
				public = append(public, port.Port.IntValue())
			}
		}
	}
	equal(t, "ports that are open to public addresses", public, []int{80, 443})
}

func TestTheManualsLimitOnAJobsTimeIsThePods(t *testing.T) {
	fields := yamlBlock.FindStringSubmatch(section(t, "docs/platform.md", "Limiting a job's time"))[1]
	pod := podOf(t, poolHead+strings.ReplaceAll(fields, "\n", "\n  "))
	equal(t, "the hook waits for the job", podspec.WaitsForJob(pod), true)
	grace, deadline := *pod.Spec.TerminationGracePeriodSeconds, *pod.Spec.ActiveDeadlineSeconds
	equal(t, "the time that every job has", time.Duration(grace)*time.Second, 2*time.Hour)
	equal(t, "the time that no job exceeds", time.Duration(deadline+grace)*time.Second, 150*time.Minute)
}
