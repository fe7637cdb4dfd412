// Package cli tests the commands as a user runs them: the real binary, against a real API server and operator.
package cli

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/runneroperator/runner-operator/internal/cli/doctor"
	"github.com/runneroperator/runner-operator/internal/cli/verdict"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

const samples = "../../../internal/cli/testdata/"

func TestMain(m *testing.M) { rigtest.Main(m) }

// pool returns a manifest with more fields in its spec.
func pool(name, fields string) string {
	return "apiVersion: garo.tietoevry.com/v1alpha1\nkind: GithubActionRunner\nmetadata: {name: " + name + "}\n" +
		"spec: {organization: acme, maxRunners: 3, reconciliationPeriod: 1s, " + fields + "}\n---\n"
}

const withToken = "tokenRef: {name: github, key: token}, "

// shell is where a user runs commands.
type shell struct {
	*rigtest.Env
	kubeconfig, stdin string
	variables         []string
}

// admin returns the shell of an admin who has set the operator's GITHUB_V3_API_URL.
func admin(e *rigtest.Env) shell {
	return shell{Env: e, kubeconfig: e.Cluster.AdminKubeconfig, variables: []string{"GITHUB_V3_API_URL=" + e.GitHub.APIURL}}
}

// as returns the shell of a user who has only these permissions, in the test's namespace.
func (s shell) as(rules ...rbacv1.PolicyRule) shell {
	name := s.Namespace + "-user"
	s.Create(&rbacv1.Role{ObjectMeta: metav1.ObjectMeta{Name: name}, Rules: rules})
	s.Create(&rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		RoleRef:    rbacv1.RoleRef{Kind: "Role", Name: name}, Subjects: []rbacv1.Subject{{Kind: "User", Name: name}},
	})
	var err error
	s.kubeconfig, err = s.Cluster.Kubeconfig(s.Namespace, name)
	s.Must(err)
	s.WaitFor("the user's permissions", func() bool {
		return s.Cluster.Kubectl(s.T.Context(), "auth", "can-i", "get", "gar", "-n", s.Namespace, "--as", name).Run() == nil
	})
	return s
}

func mayRead(resources ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{"*"}, Resources: resources, Verbs: []string{"get", "list"}}
}

func (s shell) with(variables ...string) shell {
	s.variables = slices.Concat(s.variables, variables)
	return s
}

func (s shell) withoutVariables() shell {
	s.variables = nil
	return s
}

func (s shell) piping(stdin string) shell {
	s.stdin = stdin
	return s
}

type outcome struct {
	code           int
	stdout, stderr string
}

// run runs a command of the binary in the test's namespace.
func (s shell) run(args ...string) outcome {
	s.T.Helper()
	binary, err := s.Cluster.OperatorBinary(s.T.Context())
	s.Must(err)
	return s.exec(binary, slices.Concat(args, []string{"-n", s.Namespace})...)
}

// exec fails the test if the program prints any of GitHub's secrets.
func (s shell) exec(program string, args ...string) outcome {
	s.T.Helper()
	command := s.Command(s.kubeconfig, s.variables, program, args...)
	var stdout, stderr strings.Builder
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(s.stdin), &stdout, &stderr
	if err := command.Run(); command.ProcessState == nil {
		s.T.Fatal(err)
	}
	for _, secret := range s.GitHub.Secrets() {
		if strings.Contains(stdout.String()+stderr.String(), secret) {
			s.T.Errorf("%v printed a secret", args)
		}
	}
	return outcome{command.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// succeed runs a command that must exit with 0.
func (s shell) succeed(args ...string) outcome {
	s.T.Helper()
	got := s.run(args...)
	if got.code != 0 {
		s.T.Fatalf("%v gave %+v", args, got)
	}
	return got
}

func decode[T any](t *testing.T, got outcome) T {
	t.Helper()
	var value T
	if err := json.Unmarshal([]byte(got.stdout), &value); err != nil {
		t.Fatalf("%v in %+v", err, got)
	}
	return value
}

// diagnosis is doctor's report, with every finding in one list.
type diagnosis struct {
	doctor.Report
	t        *testing.T
	findings []doctor.Finding
}

// doctor also checks what holds for every report: each finding has its fix, and the exit code shows a fault.
func (s shell) doctor(args ...string) diagnosis {
	s.T.Helper()
	got := s.run(append([]string{"doctor", "-o", "json"}, args...)...)
	d := diagnosis{Report: decode[doctor.Report](s.T, got), t: s.T}
	d.findings = d.Cluster
	for _, job := range d.Jobs {
		d.findings = append(d.findings, job.Findings...)
	}
	for _, pool := range d.Pools {
		d.findings = append(d.findings, pool.Findings...)
	}
	for _, finding := range d.findings {
		if (finding.Status == verdict.OK) != (finding.Fix == "") {
			s.T.Errorf("a fix must come with all but a good finding: %+v", finding)
		}
	}
	if got.code != min(d.Count(verdict.Fault), 1) {
		s.T.Errorf("exit code %d with findings %+v", got.code, d.findings)
	}
	return d
}

// has fails the test unless a check has this status, with text in its reason, message or fix.
func (d diagnosis) has(check string, status verdict.Status, text string) diagnosis {
	d.t.Helper()
	if !slices.ContainsFunc(d.findings, func(f doctor.Finding) bool {
		return f.Check == check && f.Status == status && strings.Contains(string(f.Reason)+" "+f.Message+" "+f.Fix, text)
	}) {
		d.t.Errorf("no %s of check %s says %q, in %+v", status, check, text, d.findings)
	}
	return d
}

// count fails the test unless a check has this many findings.
func (d diagnosis) count(check string, want int) diagnosis {
	d.t.Helper()
	if got := slices.DeleteFunc(slices.Clone(d.findings), func(f doctor.Finding) bool { return f.Check != check }); len(got) != want {
		d.t.Errorf("check %s has the findings %+v, want %d", check, got, want)
	}
	return d
}

func (d diagnosis) hasNoFault() diagnosis {
	d.t.Helper()
	if d.Count(verdict.Fault) > 0 {
		d.t.Errorf("found faults in %+v", d.findings)
	}
	return d
}
