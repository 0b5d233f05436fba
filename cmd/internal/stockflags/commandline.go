package stockflags

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/reeve-k8s/reeve/staging/stockpod"
)

// longestCommandLine is far more than any unit file holds.
const longestCommandLine = 1 << 20

// ReadCommandLine reads stock's flags from a file, or for "-" from input, that holds its command line,
// its systemd unit or its static pod's manifest.
func ReadCommandLine(input io.Reader, source string) (stockpod.Command, error) {
	if source != "-" {
		file, err := os.Open(source) //nolint:gosec // the user names it
		if err != nil {
			return nil, err
		}
		defer file.Close()
		input = file
	}
	content, err := io.ReadAll(io.LimitReader(input, longestCommandLine+1))
	if err != nil {
		return nil, err
	} else if len(content) > longestCommandLine {
		return nil, errors.New("it is larger than 1 MiB")
	}
	return parseCommandLine(string(content))
}

func parseCommandLine(text string) (stockpod.Command, error) {
	var pod corev1.Pod
	var command stockpod.Command
	if yaml.Unmarshal([]byte(text), &pod) == nil && len(pod.Spec.Containers) > 0 {
		command = stockpod.CommandOf(&pod)
	} else {
		text = commandLineIn(text)
		command = stockpod.NewCommand(text)
	}
	if i := slices.IndexFunc(command, func(word string) bool { return strings.HasPrefix(word, "$") && word != "$" }); i >= 0 {
		return nil, fmt.Errorf("%s may hold flags: paste the command line of the process instead, from 'pgrep -ax kube-controller'", command[i])
	}
	switch {
	case command.Values("kube-controller-manager-arg") != nil:
		return nil, errors.New("this starts k3s, which adds flags of its own: paste the line 'Running kube-controller-manager' from its log instead")
	case len(processLine.FindAllString(text, 2)) > 1:
		return nil, errors.New("it lists several processes: keep one line")
	case !slices.ContainsFunc(command, func(word string) bool { return strings.HasPrefix(word, "--") }):
		return nil, errors.New("it has no flags")
	case !strings.Contains(text, stockpod.Program) && !strings.HasPrefix(command[0], "-"):
		return nil, errors.New("it does not start " + stockpod.Program)
	case slices.ContainsFunc(command, func(word string) bool { return strings.HasPrefix(word, "[") || strings.HasSuffix(word, ",") }):
		return nil, errors.New("it is neither a command line nor a whole Pod")
	}
	return command, nil
}

// processLine begins a line of pgrep's.
var processLine = regexp.MustCompile(`(?m)^\d+ \S`)

// commandLineIn drops comments, joins continued lines, and takes the command out of a unit.
func commandLineIn(text string) string {
	var kept strings.Builder
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "#") || strings.HasPrefix(line, ";") {
			continue
		}
		line, _, _ = strings.Cut(line, " #")
		if start, continues := strings.CutSuffix(line, `\`); continues {
			kept.WriteString(start + " ")
		} else {
			kept.WriteString(line + "\n")
		}
	}
	text = kept.String()
	// Of a unit and its drop-ins, the last command counts.
	for line := range strings.Lines(text) {
		if key, command, _ := strings.Cut(line, "="); strings.TrimSpace(key) == "ExecStart" {
			text = command
		}
	}
	return text
}
