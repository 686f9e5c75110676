//go:build unix

package app_test

import (
	"bufio"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/tandem-platform/tandem/internal/launch/launchtest"
)

func TestANodeOutlivesTheReaderOfItsLog(t *testing.T) {
	program := launchtest.Build(t, "github.com/tandem-platform/tandem/examples/counter/node")
	reader, writer, err := os.Pipe()
	must(t, err)
	node := exec.CommandContext(t.Context(), program, "--data", t.TempDir(), "--listen", ":0")
	node.Stderr = writer
	must(t, node.Start())
	must(t, writer.Close())
	_, err = bufio.NewReader(reader).ReadString('\n')
	must(t, err)
	must(t, reader.Close())
	must(t, node.Process.Signal(syscall.SIGTERM)) // it logs that it has stopped
	must(t, node.Wait())
}
