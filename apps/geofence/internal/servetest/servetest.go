// Package servetest runs a real `geofence serve` for a test.
package servetest

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
)

var (
	consoleLine = regexp.MustCompile(`Web page and API +(\S+)`)
	devicesLine = regexp.MustCompile(`Devices +(https?://\S+)`)
)

// Server is the running system. It is stopped when its test ends.
type Server struct {
	Console string // the URL of the page and the API, with no slash at its end
	Devices string // likewise, for fixes
	Dir     string // its data
	Program string // the geofence that was built

	t       *testing.T
	under   []string
	flags   []string
	log     *launchtest.Log
	group   *launch.Group
	process *launch.Process
}

// Start builds geofence, serves a new folder on free ports with any further flags, and waits until it is ready.
func Start(t *testing.T, flags ...string) *Server {
	t.Helper()
	return StartUnder(t, nil, flags...)
}

// StartUnder is Start under a command that sets limits, which each of the system's processes inherits.
func StartUnder(t *testing.T, under []string, flags ...string) *Server {
	t.Helper()
	s := &Server{t: t, under: under, flags: flags, Dir: t.TempDir(), Program: launchtest.Build(t, "github.com/tandem-platform/tandem/apps/geofence")}
	t.Cleanup(func() {
		if s.Stop(); t.Failed() {
			t.Log(s.Log())
		}
	})
	s.Restart()
	return s
}

// Restart serves the same folder again, after Stop or Kill. The URLs change.
func (s *Server) Restart() {
	s.t.Helper()
	s.log = new(launchtest.Log)
	group, running := launch.NewGroup(context.Background(), s.log)
	command := slices.Concat(s.under, []string{s.Program, "serve", "--data", s.Dir, "--http", ":0", "--devices", ":0"}, s.flags)
	process, err := group.Start("serve", nil, command[0], command[1:]...)
	if err != nil {
		s.t.Fatal(err)
	}
	s.group, s.process = group, process
	if err := launch.Until(running, "serve to be ready", func() bool { return strings.Contains(s.Log(), "serve: Ready.") }); err != nil {
		s.t.Fatal(err)
	}
	s.Console, s.Devices = s.printed(consoleLine), s.printed(devicesLine)
}

// printed returns nothing for a port that a flag has closed.
func (s *Server) printed(line *regexp.Regexp) string {
	if parts := line.FindStringSubmatch(s.Log()); parts != nil {
		return parts[1]
	}
	return ""
}

// Stop stops it in good order, if it is running, and fails the test if it does not go quietly.
func (s *Server) Stop() {
	s.t.Helper()
	if s.process != nil {
		if err := s.process.Stop(); err != nil {
			s.t.Error(err)
		}
		s.Kill()
	}
}

// Kill sends SIGKILL to serve, if it is running. Its nodes end with it, a moment later.
func (s *Server) Kill() {
	if s.process != nil {
		s.group.Close()
		s.process = nil
	}
}

// Log returns what it has written to stderr since it last started.
func (s *Server) Log() string {
	return s.log.String()
}
