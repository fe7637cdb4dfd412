// Package flags holds the flags that several commands share, and their shell completion.
package flags

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/runneroperator/runner-operator/internal/cli/cluster"
	"github.com/runneroperator/runner-operator/internal/cli/output"
)

// formatFlag is --output. It refuses a format that the command lacks.
type formatFlag struct {
	value   *output.Format
	allowed []string
}

func (f formatFlag) String() string { return string(*f.value) }
func (f formatFlag) Type() string   { return "string" }

func (f formatFlag) Set(value string) error {
	if !slices.Contains(f.allowed, value) {
		return fmt.Errorf("use one of %s", strings.Join(f.allowed, ", "))
	}
	*f.value = output.Format(value)
	return nil
}

// AddOutput adds --output, whose default is the first of the formats.
func AddOutput(command *cobra.Command, formats ...output.Format) *output.Format {
	flag := formatFlag{value: new(formats[0])}
	for _, format := range formats {
		flag.allowed = append(flag.allowed, string(format))
	}
	command.Flags().VarP(flag, "output", "o", "Output format: "+strings.Join(flag.allowed, ", "))
	must(command.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(flag.allowed, cobra.ShellCompDirectiveNoFileComp)))
	return flag.value
}

// AddFiles adds --filename, as the command's only source of input.
func AddFiles(command *cobra.Command) *[]string {
	files := command.Flags().StringArrayP("filename", "f", nil, "A file, a folder of files, or - for stdin. May be repeated")
	must(command.MarkFlagRequired("filename"))
	must(command.MarkFlagFilename("filename", "yaml", "yml", "json"))
	command.ValidArgsFunction = cobra.NoFileCompletions
	command.Args = func(_ *cobra.Command, args []string) error {
		if len(args) > 0 {
			return fmt.Errorf("unexpected argument %q: put -f before each file", args[0])
		}
		return nil
	}
	return files
}

// must panics on an error in the definition of a flag, which any run of any command would show.
func must(err error) {
	if err != nil {
		panic(err)
	}
}

// AddSettings adds flags that repeat the operator's own.
func AddSettings(command *cobra.Command, settings ...cluster.Setting) {
	usage := map[cluster.Setting]string{
		cluster.APIURL:      "The REST address of the operator's GitHub",
		cluster.Hosts:       "The further GitHub hosts that the operator allows",
		cluster.AppAccess:   "The namespace=owner pairs that may use the operator's App",
		cluster.RunnerImage: "The operator's default runner image",
		cluster.DockerImage: "The operator's default Docker image",
	}
	for _, setting := range settings {
		command.Flags().String(setting.Flag, "", fmt.Sprintf("%s (or $%s)", usage[setting], setting.Variable))
	}
}

// Settings returns the operator's settings that the user gave, by those flags or by variables.
func Settings(command *cobra.Command) cluster.Settings {
	return cluster.Given(func(name string) (string, bool) {
		value, _ := command.Flags().GetString(name)
		return value, value != ""
	})
}
