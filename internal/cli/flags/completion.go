package flags

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/runneroperator/runner-operator/internal/cli/cluster"
)

// completionTimeout bounds how long a shell hangs on a cluster that does not answer.
const completionTimeout = 5 * time.Second

// CompleteKubeFlags adds completion to --context and --namespace.
func CompleteKubeFlags(root *cobra.Command, kubeFlags *genericclioptions.ConfigFlags) {
	must(root.RegisterFlagCompletionFunc("context", func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		config, _ := kubeFlags.ToRawKubeConfigLoader().RawConfig()
		return slices.Sorted(maps.Keys(config.Contexts)), cobra.ShellCompDirectiveNoFileComp
	}))
	must(root.RegisterFlagCompletionFunc("namespace", fromCluster(kubeFlags, func(ctx context.Context, c *cluster.Cluster, _ []string) (names []string) {
		var namespaces corev1.NamespaceList
		_ = c.List(ctx, &namespaces) // A completion has nowhere to show an error.
		for _, namespace := range namespaces.Items {
			names = append(names, namespace.Name)
		}
		return names
	})))
}

func completePool(kubeFlags *genericclioptions.ConfigFlags) cobra.CompletionFunc {
	return fromCluster(kubeFlags, func(ctx context.Context, c *cluster.Cluster, args []string) (names []string) {
		if len(args) > 0 {
			return nil
		}
		pools, _ := c.Pools(ctx, c.Namespace, "")
		for _, pool := range pools {
			names = append(names, pool.Name)
		}
		return names
	})
}

func fromCluster(kubeFlags *genericclioptions.ConfigFlags, names func(context.Context, *cluster.Cluster, []string) []string) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		c, err := cluster.Connect(kubeFlags)
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		ctx, cancel := context.WithTimeout(command.Context(), completionTimeout)
		defer cancel()
		return names(ctx, c, args), cobra.ShellCompDirectiveNoFileComp
	}
}
