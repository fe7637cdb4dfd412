package flags

import (
	"errors"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/runneroperator/runner-operator/internal/cli/cluster"
)

// Pools holds the flags and the argument that several commands share: which pools, and which operator.
type Pools struct {
	AllNamespaces bool

	kubeFlags *genericclioptions.ConfigFlags
	operator  string
}

// AddPools adds those flags, and the optional argument POOL.
func AddPools(command *cobra.Command, kubeFlags *genericclioptions.ConfigFlags) *Pools {
	f := AddPoolSelection(command, kubeFlags)
	command.Flags().StringVar(&f.operator, "operator", "", "The operator's Deployment, as NAMESPACE/NAME (default: look for it)")
	AddSettings(command, cluster.APIURL, cluster.Hosts, cluster.AppAccess)
	return f
}

// AddPoolSelection adds only --all-namespaces and POOL, for a command that does not look for the operator.
func AddPoolSelection(command *cobra.Command, kubeFlags *genericclioptions.ConfigFlags) *Pools {
	f := &Pools{kubeFlags: kubeFlags}
	command.Flags().BoolVarP(&f.AllNamespaces, "all-namespaces", "A", false, "Take the pools of every namespace")
	command.ValidArgsFunction = completePool(kubeFlags)
	command.Args = func(command *cobra.Command, args []string) error {
		switch {
		case len(args) > 0 && f.AllNamespaces:
			return errors.New("a pool's name needs its namespace: use -n instead of -A")
		case len(args) > 0 && args[0] == "":
			// An unset variable in a script must not come to mean every pool.
			return errors.New("the pool's name is empty")
		default:
			return cobra.MaximumNArgs(1)(command, args)
		}
	}
	return f
}

// Connect connects to the cluster and looks for the operator.
func (f *Pools) Connect(command *cobra.Command) (*cluster.OperatorContext, error) {
	c, err := cluster.Connect(f.kubeFlags)
	if err != nil {
		return nil, err
	}
	return cluster.NewOperatorContext(command.Context(), c, Settings(command), f.operator)
}

// Selected returns the namespace and name of the pools to read. Each is empty for all.
func (f *Pools) Selected(currentNamespace string, args []string) (namespace, name string) {
	switch {
	case f.AllNamespaces:
		return "", ""
	case len(args) > 0:
		return currentNamespace, args[0]
	default:
		return currentNamespace, ""
	}
}
