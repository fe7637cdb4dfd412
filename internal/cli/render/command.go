package render

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/cli/cluster"
	"github.com/runneroperator/runner-operator/internal/cli/flags"
	"github.com/runneroperator/runner-operator/internal/cli/manifest"
	"github.com/runneroperator/runner-operator/internal/cli/output"
	"github.com/runneroperator/runner-operator/internal/credentials"
)

// NewCommand returns the render command.
func NewCommand(kubeFlags *genericclioptions.ConfigFlags) *cobra.Command {
	command := &cobra.Command{
		Use:   "render -f FILE",
		Short: "Check pools offline, and print the pod that each would make",
		Long: `Print the pod that each pool in some files would make. It needs no cluster.

It rejects what the CRD's schema and rules would, unknown fields included, and a
pod that the API server would refuse or that cannot start, so it can check
manifests in CI. It warns of what is probably not meant.
Objects of other kinds are passed over.`,
		Example: `  # See a pool's pod
  kubectl gar render -f pool.yaml

  # Check every pool of a kustomization
  kustomize build . | kubectl gar render -f - > /dev/null`,
	}
	files, format := flags.AddFiles(command), flags.AddOutput(command, output.YAML, output.JSON)
	flags.AddSettings(command, cluster.RunnerImage, cluster.DockerImage, cluster.APIURL, cluster.Hosts)
	strict := command.Flags().Bool("strict", false, "Print no pods, and fail, if there is any warning")
	fallback := command.Flags().Bool("fallback", false, "Print the pod with the placement of spec.fallback, where a pool has one")
	command.RunE = func(command *cobra.Command, _ []string) error {
		objects, err := manifest.ReadPaths(*files, command.InOrStdin())
		if err != nil {
			return err
		}
		options, err := renderOptions(flags.Settings(command))
		if err != nil {
			return err
		}
		options.Namespace, options.Fallback = *kubeFlags.Namespace, *fallback
		renderer, err := New(options)
		if err != nil {
			return err
		}
		result, err := renderer.Render(command.Context(), objects)
		for _, diagnostic := range result.Diagnostics {
			command.PrintErrln(output.Line(diagnostic.String()))
		}
		if err != nil {
			return err
		}
		if *strict && slices.ContainsFunc(result.Diagnostics, func(d manifest.Diagnostic) bool { return d.Severity == manifest.Warning }) {
			return errors.New("there are warnings, and --strict is set: fix them, or leave out --strict")
		}
		return output.Objects(command.OutOrStdout(), *format, result.Pods)
	}
	return command
}

func renderOptions(given cluster.Settings) (Options, error) {
	policy, err := credentials.NewPolicy(credentials.Options{APIURL: given[cluster.APIURL], Hosts: given[cluster.Hosts]})
	webURL := func(gar *v1alpha1.GithubActionRunner) (string, error) {
		host, err := policy.HostOf(gar)
		if err != nil && !given.Knows(cluster.Hosts) {
			// Without the operator's list it is not known which hosts it allows, and nothing is sent to any.
			if open, openErr := credentials.NewPolicy(credentials.Options{Hosts: gar.Spec.GitHubURL}); openErr == nil {
				host, err = open.HostOf(gar)
			}
		}
		return host.Web, err
	}
	return Options{RunnerImage: given.Get(cluster.RunnerImage), DockerImage: given.Get(cluster.DockerImage), WebURL: webURL}, err
}
