package cache

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/internal/cli/cluster"
	"github.com/runneroperator/runner-operator/internal/cli/flags"
	"github.com/runneroperator/runner-operator/internal/cli/output"
	"github.com/runneroperator/runner-operator/internal/kube"
)

type cacheCommand struct {
	kubeFlags *genericclioptions.ConfigFlags
	pools     *flags.Pools
	format    *output.Format

	clear   bool
	volumes []string
}

// NewCommand returns the cache command.
func NewCommand(kubeFlags *genericclioptions.ConfigFlags) *cobra.Command {
	command := &cobra.Command{
		Use:   "cache [POOL]",
		Short: "List, and clear, the cache volumes of pools",
		Long: `List the cache volumes of pools, and clear those of one pool with --clear.

No new pod gets a cleared volume. The operator deletes it once no job uses it,
and replaces an idle runner that holds it. Running jobs finish undisturbed.`,
		Example: `  # Every volume in the namespace, with its age, last use and holder
  kubectl gar cache

  # Start the pool's next jobs cold, or drop only one volume
  kubectl gar cache ci --clear
  kubectl gar cache ci --clear --volume ci-b9c9b02f-cache-cx9kt4`,
	}
	c := &cacheCommand{kubeFlags: kubeFlags, pools: flags.AddPoolSelection(command, kubeFlags)}
	c.format = flags.AddOutput(command, output.Text, output.JSON, output.YAML)
	command.Flags().BoolVar(&c.clear, "clear", false, "Have the operator delete the pool's volumes, each once no job uses it")
	command.Flags().StringArrayVar(&c.volumes, "volume", nil, "Take only this volume. May be repeated")
	command.PreRunE, command.RunE = c.validate, c.run
	return command
}

func (c *cacheCommand) validate(_ *cobra.Command, args []string) error {
	if c.clear && len(args) == 0 {
		return errors.New("--clear needs the name of a pool")
	}
	return nil
}

func (c *cacheCommand) run(command *cobra.Command, args []string) error {
	ctx := command.Context()
	k8s, err := cluster.Connect(c.kubeFlags)
	if err != nil {
		return err
	}
	namespace, name := c.pools.Selected(k8s.Namespace, args)
	pools, err := k8s.Pools(ctx, namespace, name)
	if err != nil {
		return err
	}
	report, listErr := List(ctx, k8s, pools)
	if err := report.keepOnly(c.volumes); err != nil {
		return errors.Join(listErr, err)
	}
	var clearErr error
	if c.clear {
		clearErr = clearAll(ctx, k8s, report.Volumes)
	}
	report.showNamespace = c.pools.AllNamespaces
	printErr := output.Report(command.OutOrStdout(), *c.format, report)

	switch {
	case listErr != nil || clearErr != nil:
	case len(report.Volumes) == 0 && name != "" && pools[0].Spec.Cache == nil:
		command.PrintErrf("Pool %s has no cache. To give it one, set spec.cache.\n", name)
	case len(report.Volumes) == 0:
		command.PrintErrln("Found no cache volume. A pool with spec.cache makes one for its first pod.")
	case c.clear:
		command.PrintErrf("Cleared %s. The operator deletes each once no job uses it.\n", output.Count(len(report.Volumes), "volume"))
	}
	return errors.Join(listErr, clearErr, printErr)
}

// keepOnly narrows a report to the named volumes, if any are named. A wrong name is an error, so that nothing is cleared.
func (r *Report) keepOnly(names []string) error {
	for _, name := range names {
		if !slices.ContainsFunc(r.Volumes, func(v Volume) bool { return v.Name == name }) {
			return fmt.Errorf("there is no cache volume %q here: leave out --volume and --clear to list those that there are", name)
		}
	}
	r.Volumes = slices.DeleteFunc(r.Volumes, func(v Volume) bool { return len(names) > 0 && !slices.Contains(names, v.Name) })
	return nil
}

func clearAll(ctx context.Context, c client.Writer, volumes []Volume) error {
	for i := range volumes {
		volume := &volumes[i]
		if volume.State == Deleting || volume.State == Cleared {
			continue
		}
		if err := kube.ClearVolume(ctx, c, volume.claim); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("clearing volume %s: %w", volume.Name, err)
		}
		volume.State = Cleared
	}
	return nil
}
