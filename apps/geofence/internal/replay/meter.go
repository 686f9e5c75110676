package replay

import (
	"context"
	"fmt"
	"io"
	"os"
	"sync/atomic"
)

// meter reads a file and counts its bytes. It stops when a context ends, even if the file is a pipe with nothing to read.
type meter struct {
	*io.PipeReader
	size int64 // zero if unknown
	done atomic.Int64
}

func newMeter(ctx context.Context, source io.Reader) *meter {
	reader, writer := io.Pipe()
	m := &meter{PipeReader: reader}
	if file, isFile := source.(*os.File); isFile {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			m.size = info.Size()
		}
	}
	stop := context.AfterFunc(ctx, func() { writer.CloseWithError(context.Cause(ctx)) })
	go func() {
		defer stop()
		_, err := io.Copy(writer, source)
		writer.CloseWithError(err)
	}()
	return m
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.PipeReader.Read(p)
	m.done.Add(int64(n))
	return n, err
}

func share(done, total int64) string {
	if total == 0 {
		return ""
	}
	return fmt.Sprintf(" (%d%%)", 100*done/total)
}
