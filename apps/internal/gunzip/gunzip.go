// Package gunzip lets a reader of users' files take them gzipped or not.
package gunzip

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
)

const magic = "\x1f\x8b"

// Needed reports whether a file starts as gzip does.
func Needed(head []byte) bool { return bytes.HasPrefix(head, []byte(magic)) }

// Open undoes gzip, if there is any. name is the file's, for messages.
// A caller may ignore an error from Peek, since the next read meets it again.
func Open(name string, source io.Reader) (*bufio.Reader, error) {
	buffered := bufio.NewReader(&stickyReader{from: source})
	if head, _ := buffered.Peek(len(magic)); !Needed(head) {
		return buffered, nil
	}
	inner, err := gzip.NewReader(buffered)
	if err != nil {
		return nil, fmt.Errorf("%s is a damaged gzip file: %w", name, err)
	}
	return bufio.NewReader(inner), nil
}

// stickyReader repeats its first error.
type stickyReader struct {
	from io.Reader
	err  error
}

func (s *stickyReader) Read(p []byte) (n int, _ error) {
	if s.err == nil {
		n, s.err = s.from.Read(p)
	}
	return n, s.err
}
