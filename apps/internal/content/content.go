// Package content gets at what is in a user's file: it undoes gzip, zip and a byte-order mark, within limits.
package content

import (
	"archive/zip"
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxZipEntries = 100_000

// IsGzip reports whether a file starts as gzip does.
func IsGzip(head []byte) bool { return bytes.HasPrefix(head, []byte("\x1f\x8b")) }

// IsZip reports whether a file starts as a zip does, and so also .xlsx and .kmz.
func IsZip(head []byte) bool {
	return bytes.HasPrefix(head, []byte("PK\x03\x04")) || bytes.HasPrefix(head, []byte("PK\x05\x06"))
}

// IsOldWorkbook reports whether a file starts as .xls does, or .xlsx with a password.
func IsOldWorkbook(head []byte) bool { return bytes.HasPrefix(head, []byte("\xd0\xcf\x11\xe0")) }

// Gunzip undoes gzip, if there is any. name is the file's, for messages.
// A caller may ignore an error from Peek, since the next read meets it again.
func Gunzip(name string, source io.Reader) (*bufio.Reader, error) {
	buffered := bufio.NewReader(&stickyReader{from: source})
	if head, _ := buffered.Peek(2); !IsGzip(head) {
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

// OpenZip reads a zip's directory.
func OpenZip(name string, data []byte) (*zip.Reader, error) {
	// The reader makes a large record of each entry in the zip's directory, however many the zip says that there are.
	if bytes.Count(data, []byte("PK\x01\x02")) > maxZipEntries {
		return nil, fmt.Errorf("%s is over the limit of %d files", name, maxZipEntries)
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // no path is used on disk
		return nil, fmt.Errorf("%s is a damaged zip file: %w", name, err)
	}
	return archive, nil
}

// ExpansionLimit returns how much may be unpacked from a compressed file. Real ones grow about tenfold.
func ExpansionLimit(packedBytes int) int64 { return max(16<<20, 100*int64(packedBytes)) }

// ReadAll reads a file that must not be over a limit.
func ReadAll(name string, source io.Reader, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(source, limit+1))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	} else if int64(len(data)) > limit {
		return nil, TooLarge(name, limit)
	}
	return data, nil
}

// TooLarge returns the error for something that is over a limit in bytes.
func TooLarge(name string, limit int64) error {
	return fmt.Errorf("%s is over the limit of %d MiB", name, limit>>20)
}

// AsUTF8 obeys a byte-order mark, and drops it.
func AsUTF8(source io.Reader) io.Reader {
	return transform.NewReader(source, unicode.BOMOverride(transform.Nop))
}

// Head is AsUTF8 for the start of a file, which may end inside a character.
func Head(head []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), head)
	return text
}
