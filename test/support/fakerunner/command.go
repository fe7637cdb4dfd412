package fakerunner

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"regexp"
	"strconv"
	"strings"
)

const (
	configScript = "config.sh"
	runScript    = "run.sh"
	inputPrefix  = "ACTIONS_RUNNER_INPUT_"
)

// No shell runs here. A script is read only for its calls of the runner's scripts, the inputs
// that it assigns, what it does with the file .runner, where its errors go, and how it reports a crash.
var (
	scriptCall  = regexp.MustCompile(`(?:^|[\s;&|("'])((?:[\w.${}/-]*/)?(?:config|run)\.sh)\b["']?([^;&|\n>]*)`)
	assignment  = regexp.MustCompile(`(` + inputPrefix + `\w+)=("[^"]*"|[^\s;]*)`)
	removal     = regexp.MustCompile(`\brm [^;&|\n]*\.runner\b`)
	crashReport = regexp.MustCompile(`(?s)message='([^']*)'.*?\bexit (\d+)`)
	keptErrors  = regexp.MustCompile(`(?s)exec 2>.*/dev/termination-log`)
	comment     = regexp.MustCompile(`(?m)^\s*#.*$`)
)

// command runs a container's command, or its arguments where the image has no entrypoint.
func (c *container) command(ctx context.Context, argv []string) int {
	calls, script := c.callsIn(argv)
	for _, call := range calls {
		if path.IsAbs(call[0]) && path.Dir(call[0]) != c.dir {
			return c.fail(exitNotFound, "%s: No such file or directory", call[0])
		}
	}
	config, run := calls[configScript], calls[runScript]
	if config == nil && run == nil {
		return c.idle(ctx)
	}
	if keptErrors.MatchString(script) {
		c.Errors = &lockedWriter{writer: io.MultiWriter(c.Errors, c.TerminationLog)}
	}
	if removal.MatchString(script) {
		c.State.remove()
	}
	_, configured := c.State.load()
	if guarded := strings.Contains(script, ".runner"); config != nil && (!configured || !guarded) {
		if code := c.configure(ctx, c.inputs(config[1:])); code != 0 || run == nil {
			return code
		}
	}
	if run == nil {
		return 0
	}
	c.Env[inputPrefix+"JITCONFIG"] = c.inputs(run[1:])["jitconfig"]
	code := c.runSh(ctx, c.Signals, c.Env["RUNNER_MANUALLY_TRAP_SIG"] != "")
	if report := crashReport.FindStringSubmatch(script); report != nil && c.crashed {
		code, _ = strconv.Atoi(report[2])
		fmt.Fprintln(c.TerminationLog, report[1])
	}
	return code
}

// callsIn returns the command line of each runner script that argv names.
func (c *container) callsIn(argv []string) (calls map[string][]string, script string) {
	if len(argv) > 0 {
		if name := path.Base(argv[0]); name == configScript || name == runScript {
			return map[string][]string{name: argv}, ""
		}
	}
	script = comment.ReplaceAllString(strings.ReplaceAll(strings.Join(argv, "\n"), "\\\n", " "), "")
	// That is all that config.sh does after its checks.
	script = strings.ReplaceAll(script, "bin/Runner.Listener configure", "./"+configScript)
	for _, m := range assignment.FindAllStringSubmatch(script, -1) {
		c.Env[m[1]] = c.expand(m[2])
	}
	calls = map[string][]string{}
	for _, m := range scriptCall.FindAllStringSubmatch(script, -1) {
		line := []string{m[1]}
		for word := range strings.FieldsSeq(m[2]) {
			line = append(line, c.expand(word))
		}
		if name := path.Base(m[1]); calls[name] == nil {
			calls[name] = line
		}
	}
	return calls, script
}

func (c *container) expand(word string) string {
	return os.Expand(strings.Trim(word, `"'`), func(reference string) string {
		name, fallback, _ := strings.Cut(reference, ":-")
		return cmp.Or(c.Env[name], c.Env[strings.TrimPrefix(fallback, "$")], fallback)
	})
}

// inputs are the runner's options, by lower-case name.
type inputs map[string]string

func (in inputs) isSet(name string) bool { return strings.EqualFold(in[name], "true") }

// with adds the options that have a value.
func (in inputs) with(more inputs) inputs {
	for name, value := range more {
		if value != "" {
			in[name] = value
		}
	}
	return in
}

// inputs reads options from the environment, then from the command line, which wins.
func (c *container) inputs(args []string) inputs {
	in := inputs{}
	for name, value := range c.Env {
		if option, ok := strings.CutPrefix(name, inputPrefix); ok {
			in[strings.ToLower(option)] = value
		}
	}
	for i, arg := range args {
		option, isOption := strings.CutPrefix(arg, "--")
		switch {
		case isOption && i+1 < len(args) && !strings.HasPrefix(args[i+1], "--"):
			in[option] = args[i+1]
		case isOption:
			in[option] = "true"
		case i == 0 && arg == "remove":
			in[arg] = "true"
		}
	}
	return in
}
