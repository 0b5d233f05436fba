package fakekubelet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing/fstest"
	"time"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"
)

const (
	exitUsage    = 2
	exitNotFound = 127
	exitKilled   = 137
)

// shell runs the commands of one container. Each handler is its own, so none reaches the machine's files or programs.
type shell struct {
	files files
	env   []string
}

type streams struct {
	in       io.Reader
	out, err io.Writer
}

var programs = strings.Fields("sh bash true false test echo sleep touch cat mv rm expr")

func knows(program string) bool { return slices.Contains(programs, path.Base(program)) }

// run returns the command's exit code.
func (sh *shell) run(ctx context.Context, command []string, s streams) int {
	args := command[1:]
	switch program := path.Base(command[0]); program {
	case "sh", "bash":
		flag := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-") && strings.Contains(arg, "c") })
		if flag < 0 || flag == len(args)-1 {
			return exitUsage
		}
		return sh.interpret(ctx, args[flag+1], nil, s)
	case "true", "false", "test", "echo": // the interpreter has these
		return sh.interpret(ctx, program+` "$@"`, args, s)
	case "sleep":
		return sleep(ctx, args)
	case "expr":
		return sh.interpret(ctx, "echo $(("+strings.Join(args, " ")+"))", nil, s)
	case "touch", "cat", "mv", "rm":
		return sh.runOnFiles(program, slices.DeleteFunc(slices.Clone(args), isFlag), s)
	}
	_, _ = fmt.Fprintln(s.err, command[0]+": not found")
	return exitNotFound
}

func isFlag(arg string) bool { return strings.HasPrefix(arg, "-") }

func sleep(ctx context.Context, args []string) int {
	seconds, err := strconv.ParseFloat(strings.Join(args, " "), 64)
	if err != nil {
		return exitUsage
	}
	const year = 365 * 24 * 60 * 60 // for "infinity"
	if !pause(ctx, time.Duration(min(seconds, year)*float64(time.Second))) {
		return exitKilled
	}
	return 0
}

func (sh *shell) runOnFiles(program string, names []string, s streams) int {
	var target string
	if program == "mv" && len(names) > 0 {
		names, target = names[:len(names)-1], names[len(names)-1]
	}
	for _, name := range names {
		content, exists := sh.files.read(name)
		switch {
		case program == "touch":
			sh.files.append(name, nil)
		case !exists:
			_, _ = fmt.Fprintf(s.err, "%s: %s: No such file or directory\n", program, name)
			return 1
		case program == "cat":
			_, _ = s.out.Write(content) // a reader that has gone changes nothing here
		case program == "rm":
			sh.files.remove(name)
		default:
			moved := target
			if strings.HasSuffix(target, "/") {
				moved += path.Base(name)
			}
			sh.files.remove(name)
			sh.files.remove(moved)
			sh.files.append(moved, content)
		}
	}
	return 0
}

func (sh *shell) interpret(ctx context.Context, script string, args []string, s streams) int {
	parsed, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return exitUsage
	}
	runner, err := interp.New(
		interp.Dir("/"), interp.Env(expand.ListEnviron(sh.env...)), interp.StdIO(s.in, s.out, s.err),
		interp.Params(append([]string{"--"}, args...)...),
		interp.ExecHandlers(func(interp.ExecHandlerFunc) interp.ExecHandlerFunc { return sh.exec }),
		interp.OpenHandler(sh.open), interp.StatHandler(sh.stat),
		interp.ReadDirHandler2(func(context.Context, string) ([]fs.DirEntry, error) { return nil, nil }),
		interp.AccessHandler(func(ctx context.Context, name string, _ interp.AccessMode) error {
			_, err := sh.stat(ctx, name, true)
			return err
		}),
	)
	if err == nil {
		err = runner.Run(ctx, parsed)
	}
	status, exited := errors.AsType[interp.ExitStatus](err)
	switch {
	case ctx.Err() != nil:
		return exitKilled
	case err != nil && !exited:
		return exitUsage
	}
	return int(status)
}

func (sh *shell) exec(ctx context.Context, command []string) error {
	caller := interp.HandlerCtx(ctx)
	code := sh.run(ctx, command, streams{in: caller.Stdin, out: caller.Stdout, err: caller.Stderr})
	if code == exitNotFound {
		pause(ctx, time.Second) // or a script that retries it would spin
	}
	if code != 0 {
		return interp.ExitStatus(code)
	}
	return nil
}

func (sh *shell) open(_ context.Context, name string, flag int, _ fs.FileMode) (io.ReadWriteCloser, error) {
	if _, exists := sh.files.read(name); !exists && flag&os.O_CREATE == 0 {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	if flag&os.O_TRUNC != 0 {
		sh.files.remove(name)
	}
	return sh.files.open(name), nil
}

func (sh *shell) stat(_ context.Context, name string, _ bool) (fs.FileInfo, error) {
	content, exists := sh.files.read(name)
	if !exists {
		return nil, fs.ErrNotExist
	}
	return fstest.MapFS{"file": {Data: content}}.Stat("file")
}
