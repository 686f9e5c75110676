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

	"github.com/tandem-platform/tandem/apps/internal/content"
	"github.com/tandem-platform/tandem/apps/internal/parts"
)

const (
	maxDocumentBytes = 512 << 20 // of a file that is read whole
	maxUploadBytes   = 128 << 20 // the same, for what is unpacked from an upload
	sniffBytes       = 16 << 10
)

// Source is a file of routes or zones, or a GTFS folder.
type Source struct {
	Choices parts.Choices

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
		return Source{}, content.TooLarge(path, maxDocumentBytes)
	}
	data, err := content.ReadAll(path, file, maxDocumentBytes)
	return Source{name: path, data: data, maxUnpacked: maxDocumentBytes, allowance: fileAllowance}, err
}

// FromBytes is for an upload. The name is for messages, and for what the file leaves unnamed.
func FromBytes(name string, data []byte) Source {
	return Source{name: name, data: data, maxUnpacked: maxUploadBytes, allowance: uploadAllowance}
}

func (s Source) unpacked() ([]byte, error) {
	if !content.IsGzip(s.data) {
		return s.data, nil
	}
	unpacked, err := content.Gunzip(s.name, bytes.NewReader(s.data))
	if err != nil {
		return nil, err
	}
	return content.ReadAll(s.name+", unpacked,", unpacked, min(s.maxUnpacked, content.ExpansionLimit(len(s.data))))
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
	foreign // binary, or some other XML
	zipped
	workbook
	jsonText
	gpxText
	kmlText
	nmeaText
	realtimeFeed
)

var (
	jsonStart    = regexp.MustCompile(`^[\s\x1e]*(\{|\[\s*[\[\]{])`)
	workbookPart = regexp.MustCompile(`\[Content_Types\]\.xml|_rels/|docProps/|xl/\w+(?:\.xml|/)`)
	xmlRoot      = regexp.MustCompile(`(?i)<(?:\w+:)?(?:(gpx)|kml|Document|Folder|Placemark)[\s>/]`)
	// A feed's header comes first, and has the version first.
	realtimeStart = regexp.MustCompile(`(?s)^\n.\n\x03\d\.\d|^\s*\{.*"gtfs_?[rR]ealtime_?[vV]ersion"|^\s*\{\s*"entity"\s*:`)
	nmeaSentence  = regexp.MustCompile(`\$[A-Z]{2}(?:RMC|GGA|GLL|GNS|GSA|GSV|VTG|ZDA|TXT),`)
)

// sniff tells a file's format from its start.
func sniff(head []byte) format {
	head = head[:min(len(head), sniffBytes)]
	text := bytes.TrimSpace(content.Head(head))
	switch {
	case content.IsOldWorkbook(head), content.IsZip(head) && workbookPart.Match(head):
		return workbook
	case content.IsZip(head):
		return zipped
	case realtimeStart.Match(head), realtimeStart.Match(text):
		return realtimeFeed
	case len(text) == 0:
		return blank
	case jsonStart.Match(text):
		return jsonText
	case text[0] == '<':
		return sniffXML(text)
	case nmeaSentence.Match(text):
		return nmeaText
	case bytes.IndexByte(text[:min(len(text), 100)], 0) >= 0:
		return foreign
	}
	return plainText
}

func sniffXML(text []byte) format {
	switch root := xmlRoot.FindSubmatch(text); {
	case root == nil:
		return foreign
	case root[1] != nil:
		return gpxText
	}
	return kmlText
}

// unpack undoes gzip, if there is any, and tells the format of what is left.
func unpack(name string, source io.Reader) (io.Reader, format, error) {
	unpacked, err := content.Gunzip(name, source)
	if err != nil {
		return nil, 0, err
	}
	buffered := bufio.NewReaderSize(unpacked, 4*sniffBytes)
	head, err := buffered.Peek(sniffBytes)
	if err != nil && err != io.EOF { //nolint:errorlint // readers return it bare
		return nil, 0, fmt.Errorf("%s: %w", name, err)
	}
	return buffered, sniff(head), nil
}
