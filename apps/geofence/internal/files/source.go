// Package files reads routes, zones and positions from users' files. It tells
// a file's format by its content.
package files

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tandem-platform/tandem/apps/internal/gunzip"
	"github.com/tandem-platform/tandem/apps/internal/table"
)

const (
	maxDocumentBytes = 512 << 20 // of a file that is read whole
	maxUploadBytes   = 128 << 20 // the same, for what is unpacked from an upload
	sniffBytes       = 16 << 10
)

// Source is a file of routes or zones, or a GTFS folder.
type Source struct {
	name        string
	data        []byte
	folder      bool
	maxUnpacked int64
	allowance   int64
}

// Open reads a file, or notes a GTFS folder.
func Open(path string) (Source, error) {
	file, err := os.Open(path)
	if err != nil {
		return Source{}, err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || info.IsDir() {
		return Source{name: path, folder: true, allowance: fileAllowance}, err
	} else if info.Size() > maxDocumentBytes {
		return Source{}, tooLarge(path, maxDocumentBytes)
	}
	data, err := readWhole(path, file, maxDocumentBytes)
	return fromFile(path, data), err
}

func fromFile(name string, data []byte) Source {
	return Source{name: name, data: data, maxUnpacked: maxDocumentBytes, allowance: fileAllowance}
}

// FromBytes is for an upload. The name is for messages, and for what the file leaves unnamed.
func FromBytes(name string, data []byte) Source {
	return Source{name: name, data: data, maxUnpacked: maxUploadBytes, allowance: uploadAllowance}
}

func (s Source) unpacked() ([]byte, error) {
	if !gunzip.Needed(s.data) {
		return s.data, nil
	}
	content, err := gunzip.Open(s.name, bytes.NewReader(s.data))
	if err != nil {
		return nil, err
	}
	return readWhole(s.name+", unpacked,", content, min(s.maxUnpacked, expansionLimit(len(s.data))))
}

func readWhole(name string, source io.Reader, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(source, limit+1))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	} else if int64(len(data)) > limit {
		return nil, tooLarge(name, limit)
	}
	return data, nil
}

func tooLarge(name string, limit int64) error {
	return fmt.Errorf("%s is over the limit of %d MiB", name, limit>>20)
}

// Stem returns a file's name without its folder and extension, fit to be an id.
func Stem(name string) string {
	base := strings.TrimSuffix(filepath.Base(name), ".gz")
	if stem := tidy(strings.TrimSuffix(base, filepath.Ext(base))); stem != "" {
		return shorten(stem, 100)
	}
	return "unnamed"
}

type format int

const (
	plainText format = iota
	blank
	binary
	zipped
	workbook
	jsonText
	gpxText
	kmlText
	otherXML
	nmeaText
)

var (
	jsonStart    = regexp.MustCompile(`^[\s\x1e]*(\{|\[\s*[\[\]{])`)
	xmlRoot      = regexp.MustCompile(`(?i)<(?:\w+:)?(?:(gpx)|kml|Document|Folder|Placemark)[\s>/]`)
	nmeaSentence = regexp.MustCompile(`\$[A-Z]{2}(?:RMC|GGA|GLL|GNS|GSA|GSV|VTG|ZDA|TXT),`)
)

// sniff tells a file's format from its start.
func sniff(head []byte) format {
	head = head[:min(len(head), sniffBytes)]
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), head) // a cut character at the end does not matter
	text = bytes.TrimSpace(text)
	switch {
	case bytes.HasPrefix(head, []byte("PK\x03\x04")), bytes.HasPrefix(head, []byte("PK\x05\x06")):
		return zipped
	case table.IsWorkbook(head):
		return workbook
	case len(text) == 0:
		return blank
	case jsonStart.Match(text):
		return jsonText
	case text[0] == '<':
		return sniffXML(text)
	case nmeaSentence.Match(text):
		return nmeaText
	case bytes.IndexByte(text[:min(len(text), 100)], 0) >= 0:
		return binary
	}
	return plainText
}

func sniffXML(text []byte) format {
	if root := xmlRoot.FindSubmatch(text); root == nil {
		return otherXML
	} else if root[1] != nil {
		return gpxText
	}
	return kmlText
}

// unpack undoes gzip, if there is any, and tells the format of what is left.
func unpack(name string, source io.Reader) (io.Reader, format, error) {
	content, err := gunzip.Open(name, source)
	if err != nil {
		return nil, 0, err
	}
	buffered := bufio.NewReaderSize(content, 4*sniffBytes)
	head, err := buffered.Peek(sniffBytes)
	if err != nil && err != io.EOF { //nolint:errorlint // readers return it bare
		return nil, 0, fmt.Errorf("%s: %w", name, err)
	}
	return buffered, sniff(head), nil
}

// asUTF8 obeys a byte-order mark, and drops it.
func asUTF8(source io.Reader) io.Reader {
	return transform.NewReader(source, unicode.BOMOverride(transform.Nop))
}
