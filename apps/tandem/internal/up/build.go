package up

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/apps/tandem/internal/topology"
	"github.com/tandem-platform/tandem/model"
)

const helpTimeout = 10 * time.Second

// builder finds or builds apps' programs.
type builder struct {
	dir, scratch string
	log          io.Writer
}

// program returns the start of the command line of an app's nodes.
func (b builder) program(ctx context.Context, a topology.App) (command []string, err error) {
	if command = slices.Clone(a.Command); a.Package == "" {
		command[0], err = b.find(command[0])
	} else {
		b.warnIfStale(a.Package)
		command = make([]string, 1)
		command[0], err = b.build(ctx, a.Package)
	}
	if err != nil {
		return nil, explain(a, err)
	}
	return command, b.checkSettings(ctx, command, a.Flags)
}

func (b builder) find(program string) (path string, err error) {
	if path = program; filepath.Base(program) != program && !filepath.IsAbs(program) {
		if path, err = filepath.Abs(filepath.Join(b.dir, program)); err != nil {
			return "", err
		}
	}
	if path, err = exec.LookPath(path); err != nil {
		return "", fmt.Errorf("the command must start with a program on the PATH, or a path from this file's folder: %w", err)
	}
	return path, nil
}

func (b builder) build(ctx context.Context, pkg string) (string, error) {
	out, err := os.MkdirTemp(b.scratch, "bin")
	if err != nil {
		return "", err
	}
	// Given a folder, the go command builds only main packages.
	command := exec.CommandContext(ctx, "go", "build", "-o", out+string(filepath.Separator), "--", pkg)
	command.Dir, command.Stderr = b.dir, b.log
	command.Env = append(command.Environ(), "GOTMPDIR="+b.scratch) // an interrupted build does not clean up
	if err := command.Run(); err != nil {
		return "", fmt.Errorf("cannot build %q, which must be an app's main package with its generated code up to date: %w", pkg, err)
	}
	programs, err := os.ReadDir(out)
	if err != nil {
		return "", err
	} else if len(programs) != 1 {
		return "", fmt.Errorf("%q has %d programs; name one", pkg, len(programs))
	}
	return filepath.Join(out, programs[0].Name()), nil
}

var flagInHelp = regexp.MustCompile(`(?m)^\s+(?:-\w, )?--([\w-]+)`)

// checkSettings asks the program for its flags, since it may have some of its own.
func (b builder) checkSettings(ctx context.Context, program []string, flags []topology.Flag) error {
	if len(flags) == 0 || flags[0].Name == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, helpTimeout)
	defer cancel()
	command := exec.CommandContext(ctx, program[0], slices.Concat(program[1:], []string{"--help"})...)
	command.Dir, command.WaitDelay = b.dir, time.Second
	help, _ := command.CombinedOutput() // some programs exit with 2 after their help
	var known []string
	for _, match := range flagInHelp.FindAllStringSubmatch(string(help), -1) {
		known = append(known, strings.ToLower(match[1]))
	}
	if !slices.Contains(known, "listen") {
		return nil // that was not a node's help, so the node itself must judge
	}
	var problems model.Problems
	for _, flag := range flags {
		if !slices.Contains(known, flag.Name) {
			problems.Add(flag.Pos, "unknown setting %q; %s", flag.Name, model.Suggest(flag.Name, known))
		}
	}
	return problems.Err()
}
