package prune

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/cli/cluster"
	"github.com/runneroperator/runner-operator/internal/cli/flags"
	"github.com/runneroperator/runner-operator/internal/cli/output"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/runner"
)

type pruneCommand struct {
	pools  *flags.Pools
	scope  *scopeFlags
	format *output.Format

	prefix, podNamespace string
	yes                  bool
	maxWait              time.Duration
}

// NewCommand returns the prune command.
func NewCommand(kubeFlags *genericclioptions.ConfigFlags) *cobra.Command {
	command := &cobra.Command{
		Use:   "prune [POOL]",
		Short: "List, and remove, offline registrations that no pod backs",
		Long: `List the offline registrations that no pod backs, and remove them with --yes.

It takes a pool's own runners or, with --prefix, those that a deleted pool or
another operator left. It never touches a runner that is busy or online.`,
		Example: `  # List, then remove, what a pool has left behind
  kubectl gar prune ci
  kubectl gar prune ci --yes

  # What ARC left in the same scope, using that pool's credentials
  kubectl gar prune ci --prefix old-runners-

  # With no pool left, using the token in $GITHUB_TOKEN
  kubectl gar prune --prefix ci- --organization acme --github-url https://github.com`,
	}
	p := &pruneCommand{pools: flags.AddPools(command, kubeFlags), scope: addScopeFlags(command)}
	p.format = flags.AddOutput(command, output.Text, output.JSON, output.YAML)
	set := command.Flags()
	set.StringVar(&p.prefix, "prefix", "", "Take the runners whose names begin with this, instead of the pool's own")
	set.StringVar(&p.podNamespace, "pod-namespace", "", "With --prefix, the one namespace where those runners' pods would be (default: any)")
	set.BoolVar(&p.yes, "yes", false, "Remove them")
	set.DurationVar(&p.maxWait, "max-wait", 5*time.Minute, "How long to wait for GitHub's rate limit, in all, before giving up")
	command.PreRunE, command.RunE = p.validate, p.run
	return command
}

func (p *pruneCommand) validate(command *cobra.Command, args []string) error {
	scoped := p.scope.Used(command, "credentials-secret")
	switch {
	case command.Flags().Changed("prefix") && strings.TrimSpace(p.prefix) == "":
		return errors.New("--prefix is empty, which would take every runner")
	case scoped != "" && (len(args) > 0 || p.pools.AllNamespaces):
		return fmt.Errorf("--%s is for when no pool is left: a pool has its own scope and credentials", scoped)
	case p.prefix == "" && (scoped != "" || p.podNamespace != ""):
		return errors.New("add --prefix, to say which runners are meant")
	case p.prefix != "" && len(args) == 0:
		return p.scope.validate()
	default:
		return nil
	}
}

func (p *pruneCommand) run(command *cobra.Command, args []string) error {
	ctx := command.Context()
	opCtx, err := p.pools.Connect(command)
	if err != nil {
		return err
	}
	selections, errs := p.selections(command, opCtx, args)
	report, searched := Report{Runners: []Orphan{}}, false
	for _, selection := range selections {
		defer selection.Client.Close()
		orphans, err := Find(ctx, opCtx.Cluster, selection)
		if apierrors.IsForbidden(err) && selection.PodNamespace == "" {
			err = fmt.Errorf("%w. If their pods can be in one namespace only, name it with --pod-namespace", err)
		}
		report.Runners, errs, searched = append(report.Runners, orphans...), append(errs, err), searched || err == nil
	}
	if !searched {
		return errors.Join(errs...)
	}
	if p.yes {
		remover := Remover{Cluster: opCtx.Cluster, Progress: command.ErrOrStderr(), MaxWait: p.maxWait}
		errs = append(errs, remover.Remove(ctx, report.Runners))
	}
	errs = append(errs, output.Report(command.OutOrStdout(), *p.format, report))
	switch found := output.Count(len(report.Runners), "offline registration"); {
	case p.yes:
		command.PrintErrf("Removed %d of %s.\n", report.Count(Removed), found)
	case len(report.Runners) > 0:
		command.PrintErrf("Found %s without a pod in this cluster. To remove them, add --yes.\n", found)
	default:
		command.PrintErrln("Found no offline registration without a pod.")
	}
	return errors.Join(errs...)
}

// selections returns what can be searched, and why the rest cannot.
func (p *pruneCommand) selections(command *cobra.Command, opCtx *cluster.OperatorContext, args []string) ([]*Selection, []error) {
	ctx := command.Context()
	if p.prefix != "" && len(args) == 0 {
		client, err := p.scope.open(ctx, opCtx, flags.Settings(command))
		if err != nil {
			return nil, []error{err}
		}
		return []*Selection{p.byPrefix(client)}, nil
	}
	namespace, name := p.pools.Selected(opCtx.Namespace, args)
	pools, err := opCtx.Pools(ctx, namespace, name)
	if err == nil && len(pools) == 0 {
		err = errors.New("there is no pool here: look elsewhere with -n or -A, or use --prefix for the runners of one that is gone")
	}
	var selections []*Selection
	errs := []error{err}
	for _, gar := range pools {
		if selection, err := p.ofPool(ctx, opCtx, &gar); err != nil {
			errs = append(errs, fmt.Errorf("pool %s/%s: %w", gar.Namespace, gar.Name, err))
		} else {
			selections = append(selections, selection)
		}
	}
	return selections, errs
}

func (p *pruneCommand) ofPool(ctx context.Context, opCtx *cluster.OperatorContext, gar *v1alpha1.GithubActionRunner) (*Selection, error) {
	client, err := opCtx.Open(ctx, gar)
	switch {
	case err != nil:
		return nil, err
	case p.prefix != "":
		return p.byPrefix(client), nil
	default:
		return &Selection{Client: client, Includes: runner.NewNames(gar.Name, gar.UID).Owns, PodNamespace: gar.Namespace}, nil
	}
}

func (p *pruneCommand) byPrefix(client *github.Client) *Selection {
	return &Selection{Client: client, Includes: func(name string) bool { return strings.HasPrefix(name, p.prefix) }, PodNamespace: p.podNamespace}
}
