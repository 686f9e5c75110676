package replay

import (
	"context"
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"github.com/tandem-platform/tandem/apps/internal/cli"
)

// meter reads a file and counts its bytes. It stops when a context ends, even if the file is a pipe with nothing to read.
type meter struct {
	io.ReadCloser
	size int64 // zero if unknown
	done atomic.Int64
}

func newMeter(ctx context.Context, source io.Reader) *meter {
	m := &meter{ReadCloser: cli.Interruptible(ctx, source)}
	if file, isFile := source.(*os.File); isFile {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			m.size = info.Size()
		}
	}
	return m
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.ReadCloser.Read(p)
	m.done.Add(int64(n))
	return n, err
}

func share(done, total int64) string {
	if total == 0 {
		return ""
	}
	return fmt.Sprintf(" (%d%%)", 100*done/total)
}
